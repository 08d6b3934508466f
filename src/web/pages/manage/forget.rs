//! Forgetting a device's data or a range of time. It says how much, and asks first.

use std::ops::Range;

use axum::response::{IntoResponse, Response};
use jiff::civil::Time;
use maud::html;
use steady_core::domain::time::Micros;

use crate::derive;
use crate::manage::forgetting::in_words;
use crate::platform::system::on_own_thread;
use crate::report::clock;
use crate::store::Amounts;
use crate::web::Problem;
use crate::web::pages::form::{Filled, Sending, conflict, hidden, needed};
use crate::web::pages::{Outcome, Page};
use crate::web::person::Person;

const CHOICES: [&str; 5] = ["device", "from", "from_time", "to", "to_time"];

pub async fn page(person: Person) -> Page {
    render(&person, &Filled::default()).await
}

async fn render(person: &Person, filled: &Filled) -> Page {
    let devices = person.store().devices_of(person.subject.id).await?;
    let names = devices.iter().map(|device| (device.name.as_str(), device.name.as_str()));
    let form = filled.form("forget");
    let fields = html! {
        (form.select("device", "Device", "", [("", "All devices")].into_iter().chain(names)))
        .row { (form.input("date", "from", "From")) (form.input("time", "from_time", "At").hint("Optional")) }
        .row { (form.input("date", "to", "Through")) (form.input("time", "to_time", "Until").hint("Optional")) }
        button { "See what would go" }
    };
    let body = html! {
        section.card.column {
            h2 { "Forget some data" }
            p { "For when someone else wore the sensor, or its clock was wrong. Without dates, all time is meant. The diary stays." }
            (form.post(&person.link("forget"), fields))
        }
    };
    Ok(person.titled_page("", "Forget", body))
}

pub async fn submit(person: Person, mut filled: Filled) -> Response {
    let outcome = forget(&person, &filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, &filled).await),
    }
}

fn span(person: &Person, filled: &Filled) -> Result<Range<Micros>, Problem> {
    let calendar = &person.subject.calendar;
    let start = match (filled.date("from")?, filled.time("from_time")?) {
        (None, None) => Micros::MIN,
        (date, time) => calendar.instant(needed(date, "from")?.to_datetime(time.unwrap_or(Time::MIN))),
    };
    let end = match (filled.date("to")?, filled.time("to_time")?) {
        (None, None) => Micros::MAX,
        (Some(date), None) => calendar.day(date).end,
        (date, Some(time)) => calendar.instant(needed(date, "to")?.to_datetime(time)),
    };
    if start >= end {
        return Err(Problem::in_field("to", "the end is not after the start"));
    }
    Ok(start..end)
}

async fn forget(person: &Person, filled: &Filled) -> Outcome {
    let span = span(person, filled)?;
    let device = filled.given("device");
    let devices = person.store().devices_of(person.subject.id).await?;
    if device.as_ref().is_some_and(|name| devices.iter().all(|device| device.name != *name)) {
        return Err(Problem::in_field("device", "there is no such device"));
    }
    let store = person.store().clone();
    let subject = person.subject.clone();
    let now = person.now;
    let chosen = span.clone();
    let is_confirmed = filled.has("confirmed");
    person.app.intake.queue.flush().await;
    let work = on_own_thread(async move {
        let (forgetting, amounts) =
            derive::plan_forgetting(&store, &subject, device.as_deref(), chosen, now).await?;
        if is_confirmed {
            derive::forget(&store, &forgetting, now).await?;
        }
        anyhow::Ok(amounts)
    });
    let amounts = work.await.map_err(anyhow::Error::from)??;
    if amounts == Amounts::default() {
        return Err(conflict("there is no such data, so nothing would be deleted"));
    }
    if is_confirmed {
        return Ok(person.confirm(
            "settings",
            format!("Deleted {}. Backups and downloads still hold that data.", in_words(amounts)),
        ));
    }
    let moment = |t| clock::moment(&person.subject.calendar, t, now);
    let body = html! {
        section.card {
            h2 { "Delete this?" }
            p.attention role="alert" {
                "This deletes " (in_words(amounts)) " of " (filled.given("device").unwrap_or("all devices".into()))
                @if span.start > Micros::MIN { ", from " (moment(span.start)) }
                @if span.end < Micros::MAX { ", until " (moment(span.end)) }
                ". All that was computed from them goes too. It cannot be undone."
            }
            (filled.form("confirm").wrap(&person.link("forget"), Sending::Onwards, html! {
                @for name in CHOICES { (hidden(name, filled.get(name))) }
                label.check { input type="checkbox" name="confirmed" value="yes" required; span { "Yes, delete it for good" } }
                a.button href=(person.link("settings")) { "Keep it" }
                button.quiet { "Delete" }
            }))
        }
    };
    Ok(person.titled_page("", "Forget", body).into_response())
}
