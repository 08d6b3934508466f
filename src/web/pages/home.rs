//! Home: how each person is, and then what needs attention.

use axum::response::Html;
use futures_util::{StreamExt, TryStreamExt, stream};
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::time::Instant;

use super::diary::NO_ALARM;
use super::visitor::Visitor;
use super::{Page, home_card, live};
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::tls::Identity;
use crate::store::{Key, Running};
use crate::web::Problem;
use crate::web::app::CATCH_UP_TIMEOUT;
use crate::web::person::Person;

const PEOPLE_A_PAGE: usize = 12;
/// One person's card is drawn while the next person's results are brought up to date.
const CARDS_AT_ONCE: usize = 2;
const LOW_DISK_BYTES: u64 = 500_000_000;
const REFRESH_SECONDS: u32 = 15;

pub async fn page(visitor: Visitor) -> Page {
    let source =
        format!("/now?after={}", utf8_percent_encode(visitor.asked("after").unwrap_or(""), NON_ALPHANUMERIC));
    let body = html! {
        (live::refreshing(&source, REFRESH_SECONDS, now(&visitor).await?))
        p.muted { (NO_ALARM) }
    };
    Ok(visitor.page("Home", body))
}

pub async fn fragment(visitor: Visitor) -> Page {
    Ok(Html(now(&visitor).await?.into_string()))
}

async fn now(visitor: &Visitor) -> Result<Markup, Problem> {
    let after = visitor.asked("after").unwrap_or("");
    let mut subjects = visitor.store().subjects().await?;
    subjects.retain(|subject| visitor.caller.may_see(&subject.name) && subject.name.as_str() > after);
    let next = subjects.get(PEOPLE_A_PAGE).map(|_| subjects[PEOPLE_A_PAGE - 1].name.clone());

    let deadline = Instant::now() + CATCH_UP_TIMEOUT;
    let mut drawing = Vec::new();
    for subject in subjects.into_iter().take(PEOPLE_A_PAGE) {
        drawing.push(card(Person::new(visitor.app.clone(), visitor.caller.clone(), subject), deadline));
    }
    let cards: Vec<Markup> = stream::iter(drawing).buffered(CARDS_AT_ONCE).try_collect().await?;
    let running: Running = visitor.store().get(Key::Running).await?.unwrap_or_default();
    Ok(html! {
        @for text in faults(&visitor.app.hub) { p.attention { (text) } }
        @if cards.is_empty() { (first_steps(visitor, &running)) }
        @for card in cards { (card) }
        @if let Some(next) = next { a.button href={ "/?after=" (next) } { "More people" } }
    })
}

async fn card(mut person: Person, deadline: Instant) -> Result<Markup, Problem> {
    person.catch_up_until(deadline).await?;
    home_card::card(&person).await
}

fn faults(hub: &Hub) -> impl Iterator<Item = &'static str> {
    let faults = [
        (
            Identity::own_expires_soon(hub.store.dir()),
            "The hub's certificate is about to expire. Run `steady network open --renew` on the hub.",
        ),
        (
            !hub.health.works(Part::Store),
            "The hub cannot store data. Its disk may be full or failing; `steady status` on the hub says more.",
        ),
        (
            !hub.health.works(Part::Webhook),
            "An alert could not be sent. Check the address under Settings, and the hub's internet connection.",
        ),
        (
            !hub.health.works(Part::Mqtt),
            "The hub cannot reach its MQTT broker. Check that the broker is running.",
        ),
        (
            hub.store.free_bytes().is_some_and(|free| free < LOW_DISK_BYTES),
            "The hub's disk is nearly full. Free some space.",
        ),
    ];
    faults.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text)
}

fn first_steps(visitor: &Visitor, running: &Running) -> Markup {
    html! {
        section.card {
            h2 { "No one is here yet" }
            @if visitor.caller.is_admin() {
                p { "Begin with the person who has Parkinson's. Their medicines and sensor come next." }
                a.button.main href="/settings/people" { "Add a person" }
            } @else if visitor.name().is_some() {
                p { "Ask the hub's administrator to add a person. " code { "sudo steady setup" } " on the hub makes an administrator." }
            } @else {
                p { "To add people, medicines and devices from a phone, run this on the hub:" }
                pre { "sudo steady setup" }
                p { "Or first see it work, with a simulated wearer:" }
                pre { "steady simulate --broker " (running.mqtt) }
            }
        }
    }
}
