//! Day: the timeline, and the diary under it.

use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::domain::calendar::add_days;
use steady_core::domain::diary::states_by_minute;
use steady_core::domain::time::UnixMinute;
use steady_core::measures::{self, NOT_VALIDATED, tremor};
use steady_core::rollup::adherence;
use steady_core::rollup::day::Movement;
use steady_core::rollup::summary::Summary;

use super::diary::DiaryForms;
use super::form::Filled;
use super::layout::{fact, responsive};
use super::{Page, night};
use crate::query::days::DayRow;
use crate::query::period::Period;
use crate::query::reader::Reader;
use crate::query::today;
use crate::report::charts::day::LaneChart;
use crate::report::words;
use crate::web::person::Person;

const SURPRISES_EXPLAINED: &str = "A surprise says how unlike symptom-free movement a moment was. Any unusual activity raises it, \
    and a low one does not mean that there was no symptom.";

pub async fn page(mut person: Person) -> Page {
    let date = person.asked_date("date")?.unwrap_or(person.today());
    render(&mut person, date, &Filled::default()).await
}

pub async fn render(person: &mut Person, date: Date, filled: &Filled) -> Page {
    if date > person.today() {
        return Ok(person.page(
            "day",
            html! { (person.day_stepper("day", date)) p.card { "This day has not come yet." } },
        ));
    }
    person.catch_up().await?;
    let person = &*person;
    let reader = person.reader();
    let Reader { store, subject, .. } = reader;
    let span = subject.calendar.day(date);
    let period = Period::load(&reader, date..=date).await?;
    let slots = period.diary.slots();
    let entries = period.diary.reaching(&span);
    let listed = store.entries(subject.id, span.clone()).await?;
    let mut sensors = Vec::new();
    for device in &period.sensors {
        let row = period.rows.iter().find(|row| row.is_of(&device.name));
        let minutes = today::drawn_minutes(&period, device).await?;
        sensors.extend(row.zip(minutes).map(|(row, minutes)| (device, row, minutes)));
    }
    let earlier = store.latest_dates(subject.id, add_days(date, -1), 1).await?.pop();
    let doses = adherence::doses(&slots);
    let chart = LaneChart {
        title: format!("Timeline of {}", words::date(date)),
        span: span.clone(),
        now: person.now,
        calendar: &subject.calendar,
        doses: &doses,
        entries,
    };
    let plain = Vec::from_iter(measures::plain());
    let surprises = Vec::from_iter(measures::surprises());
    let this_minute = UnixMinute::of(person.now);
    let state_now = states_by_minute(entries, &(this_minute.start()..this_minute.end()))[0];
    let night_card = night::card(person, &period).await?;
    let forms = DiaryForms { person, date, filled };
    let body = html! {
        (person.day_stepper("day", date))
        @if date == person.today() { (forms.now(state_now)) }
        @if sensors.is_empty() {
            section.card {
                p { "No sensor streamed on this day." }
                @if let Some(row) = period.rows.first() { dl.facts { (walking(row)) } }
                @if chart.has_diary() { (responsive(|width| chart.plot(&[], &[], width))) }
                @if let Some(earlier) = earlier {
                    a.button href={ (person.link("day")) "?date=" (earlier) } { "Go to " (words::date(earlier)) ", which has data" }
                }
            }
        }
        @for (device, row, minutes) in &sensors {
            section.card {
                h2 { (device.name) " " span.muted { "(" (device.fitting.at(span.end - 1)) ")" } }
                (facts(row))
                @if row.movement.as_ref().is_some_and(Movement::has_changed) { p.attention { "The sensor's place or the way of measuring changed during this day, so some figures cover only a part of it." } }
                (responsive(|width| chart.plot(minutes, &plain, width)))
                details #{ "surprises-" (device.name) } {
                    summary { "The surprises, for specialists" }
                    p { (SURPRISES_EXPLAINED) " " (NOT_VALIDATED) }
                    (responsive(|width| chart.plot(minutes, &surprises, width)))
                }
            }
        }
        (night_card)
        (forms.doses(&slots))
        (forms.additions())
        (forms.entries(&listed))
    };
    Ok(person.page("day", body))
}

fn facts(row: &DayRow) -> Markup {
    let time = |minutes: Option<f64>| words::duration(minutes.unwrap_or(0.0));
    let tremor = row.movement.as_ref().and_then(|day| day.summary(&tremor::SHARE));
    html! {
        dl.facts {
            (fact("Worn", time(row.wear_minutes())))
            div {
                dt { "Tremor" }
                dd {
                    @match tremor.and_then(Summary::share) {
                        Some(share) => { (words::percent(share)) small { " of " (time(tremor.and_then(|tremor| tremor.judged_minutes))) " judged" } }
                        None => "Not judged",
                    }
                }
            }
            (walking(row))
            (fact("Asleep or still", time(row.movement.as_ref().map(|day| day.immobile))))
        }
    }
}

fn walking(row: &DayRow) -> Markup {
    html! {
        @if let Some(minutes) = row.walking_minutes {
            div { dt { "Walking seen" } dd { (words::duration(minutes)) @if !row.complete { small { " in an incomplete day" } } } }
        }
        @if let Some(steps) = row.steps { (fact("Steps", steps)) }
    }
}
