//! Adding a person, and their settings.

use axum::response::Response;
use maud::{Markup, html};
use steady_core::domain::calendar::Waking;
use steady_core::domain::dated::Since;
use steady_core::domain::subject::Profile;

use crate::manage::people::{self, Changes};
use crate::platform::system;
use crate::report::clock;
use crate::web::Problem;
use crate::web::pages::form::{Filled, Form, Sending, needed};
use crate::web::pages::visitor::Visitor;
use crate::web::pages::{Outcome, Page};
use crate::web::person::Person;

/// The zones that are named for places, and `present`.
fn zones(present: &str) -> Vec<String> {
    const REGIONS: [&str; 9] = [
        "Africa/",
        "America/",
        "Antarctica/",
        "Asia/",
        "Atlantic/",
        "Australia/",
        "Europe/",
        "Indian/",
        "Pacific/",
    ];
    let mut zones: Vec<String> = jiff::tz::db().available().map(|name| name.to_string()).collect();
    zones.retain(|name| REGIONS.iter().any(|region| name.starts_with(region)));
    zones.extend(["UTC".into(), present.into()]);
    zones.sort();
    zones.dedup();
    zones
}

fn fields(form: &Form, profile: &Profile) -> Markup {
    let zone = profile.zone.latest();
    let waking = profile.waking.latest();
    html! {
        (form.input("text", "name", "Name").value(profile.name.as_deref().unwrap_or("")))
        (form.select("zone", "Time zone", zone, zones(zone).iter().map(|name| (name, name.replace('_', " ")))))
        (form.input("time", "from", "Usually up from").value(clock::time(waking.from)).required())
        (form.input("time", "to", "Until").value(clock::time(waking.to)).required())
    }
}

fn waking(filled: &Filled) -> Result<Waking, Problem> {
    people::waking(needed(filled.time("from")?, "from")?, needed(filled.time("to")?, "to")?)
        .map_err(|why| Problem::in_field("to", why))
}

pub async fn new_page(visitor: Visitor) -> Page {
    render_new(&visitor, &Filled::default()).await
}

async fn render_new(visitor: &Visitor, filled: &Filled) -> Page {
    let form = filled.form("new-person");
    let fields = html! { (fields(&form, &Profile::in_zone(&visitor.app.hub.config().zone()))) button.main { "Add this person" } };
    Ok(visitor.page(
        "Add a person",
        html! { .card.column { (form.wrap("/settings/people", Sending::Onwards, fields)) } },
    ))
}

pub async fn submit_new(visitor: Visitor, mut filled: Filled) -> Response {
    let outcome = add(&visitor, &filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render_new(&visitor, &filled).await),
    }
}

async fn add(visitor: &Visitor, filled: &Filled) -> Outcome {
    let changes = Changes {
        name: filled.given("name"),
        zone: Some(needed(filled.read("zone", people::parse_zone)?, "zone")?),
        waking: Some(waking(filled)?),
        ..Changes::default()
    };
    let subject = people::add(visitor.store(), changes, system::now()).await?;
    Ok(visitor
        .confirm(&format!("/people/{}/settings", subject.name), format!("Added {}.", filled.get("name"))))
}

pub async fn page(person: Person) -> Page {
    render(&person, &Filled::default()).await
}

async fn render(person: &Person, filled: &Filled) -> Page {
    let form = filled.form("profile");
    let fields = html! {
        (fields(&form, &person.subject.profile))
        (form.checkbox("always", "yes", "The zone or hours were wrong, so correct earlier days too", false))
        button { "Save" }
    };
    let body = html! {
        section.card {
            h2 { "Set up" }
            .choices {
                a.button href=(person.link("medicines")) { "Set medicines" }
                a.button href=(person.link("devices")) { "Add or remove a device" }
                a.button href=(person.link("upload")) { "Upload a file" }
                a.button href="/settings/alerts" { "Choose alerts" }
            }
        }
        section.card.column { h2 { "Name and hours" } (form.post(&person.link("settings"), fields)) }
        section.card {
            h2 { "Their data" }
            p { "The download is a ZIP file of tables, with everything about them. Their id in it, and in commands, is " code { (person.subject.name) } "." }
            (filled.form("download").wrap(&person.link("download"), Sending::Onwards, html! {
                button { "Download their data" }
                a.button href=(person.link("forget")) { "Forget some data" }
            }))
        }
    };
    Ok(person.titled_page("", "Settings", body))
}

pub async fn submit(person: Person, mut filled: Filled) -> Response {
    let outcome = change(&person, &filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, &filled).await),
    }
}

async fn change(person: &Person, filled: &Filled) -> Outcome {
    let profile = &person.subject.profile;
    let is_correction = filled.has("always");
    let keeps_zone = !is_correction && filled.get("zone") == profile.zone.latest();
    let changes = Changes {
        name: Some(filled.get("name").into()),
        zone: if keeps_zone { None } else { filled.read("zone", people::parse_zone)? },
        waking: Some(waking(filled)?),
        since: is_correction.then_some(Since::Always),
        ..Changes::default()
    };
    people::change(person.store(), &person.subject, changes, person.now).await?;
    Ok(person.confirm(
        "settings",
        if is_correction { "Saved, for earlier days too." } else { "Saved, from now on." },
    ))
}
