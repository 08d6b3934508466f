//! One person's card on Home.

use maud::{Markup, html};
use steady_core::domain::calendar::add_days;
use steady_core::domain::time::{DAY, Micros};
use steady_core::rollup::adherence::{LATEST_NAMED, Slot, Status};

use super::layout::fact;
use super::night;
use crate::attention::ago;
use crate::query::devices::DeviceState;
use crate::query::today::{self, SoFar};
use crate::query::wearing::{self, Wearing};
use crate::query::{diary, nights};
use crate::report::{clock, words};
use crate::web::Problem;
use crate::web::person::Person;

fn moment(person: &Person, t: Micros) -> String {
    clock::moment(&person.subject.calendar, t, person.now)
}

pub async fn card(person: &Person) -> Result<Markup, Problem> {
    let subject = &person.subject;
    let now = person.now;
    let today = person.today();
    let reader = person.reader();
    let devices = person.device_states().await?;
    let slots = person.diary(add_days(today, -1)..=add_days(today, 1)).await?.slots();
    let so_far = today::so_far(&reader, now).await?;
    let wearing = wearing::of_subject(&reader, now).await?;
    let last_night = nights::before(&reader, today).await?;
    let notices = notices(person, wearing, &slots, &devices).await?;
    Ok(html! {
        section.card {
            h2 { (subject.title()) }
            (person.recomputing_notice())
            p.lead { (wear_in_words(person, wearing, !devices.is_empty())) }
            (doses(person, &slots))
            h3 { "Today so far" }
            @if so_far.iter().all(|one| one.today.is_none()) { p { "Too little has been measured to say." } } @else {
                dl.facts { @for one in &so_far { (fact(one.measure.title, against_usual(one))) } }
            }
            h3 { "Last night" }
            @match &last_night {
                Some((_, night)) => (night::facts(person, night)),
                None => p { "It was not measured." },
            }
            @if !notices.is_empty() { h3 { "Needs attention" } }
            @for notice in notices { p.attention { (notice) } }
            @for device in &devices { p.muted { (device_in_words(device, now)) } }
            (person.zone_note())
            (person.tabs(""))
            @if person.caller.is_admin() { a.button href=(person.link("settings")) { "Devices and settings" } }
        }
    })
}

fn wear_in_words(person: &Person, wearing: Option<Wearing>, has_device: bool) -> String {
    match wearing {
        Some(Wearing::Worn) => "● The sensor is worn now".into(),
        Some(Wearing::NotWorn { since }) => format!("○ Not worn since {}", moment(person, since)),
        Some(Wearing::Silent { since }) => {
            format!("○ Nothing from the sensor since {}", moment(person, since))
        }
        Some(Wearing::Unmeasured { since }) => {
            format!("○ The sensor is sending, but nothing has been measured since {}", moment(person, since))
        }
        None if has_device => "○ No sensor is sending movement".into(),
        None => "○ No device yet".into(),
    }
}

/// The medicines of `slots`, and their time.
fn together<'a>(person: &Person, t: Micros, slots: impl Iterator<Item = &'a Slot>) -> Markup {
    let named = slots.filter(|slot| !slot.medicine.name.is_empty());
    let names: Vec<String> = named.map(|slot| slot.medicine.title()).collect();
    html! { (moment(person, t)) small { (names.join(", ")) } }
}

fn doses(person: &Person, slots: &[Slot]) -> Markup {
    let awaited = || slots.iter().filter(|slot| slot.status(person.now) == Status::Awaited);
    let last = slots.iter().filter_map(Slot::taken).max();
    let last = last.map(|t| together(person, t, slots.iter().filter(|slot| slot.taken() == Some(t))));
    let next = awaited().filter_map(|slot| slot.due).min();
    let next = next.map(|t| together(person, t, awaited().filter(|slot| slot.due == Some(t))));
    html! {
        dl.facts {
            (fact("Last dose recorded", last.unwrap_or(html! { "None today or yesterday" })))
            (fact("Next dose due", next.unwrap_or(html! { "None is set" })))
        }
    }
}

fn against_usual(SoFar { measure, today, usual }: &SoFar) -> Markup {
    let Some(today) = *today else { return html! { "Not known yet" } };
    // A share is judged in the whole per cents that are shown.
    let today = if measure.is_share() { today.round() } else { today };
    let usual = usual
        .clone()
        .map(|usual| if measure.is_share() { usual.start().floor()..=usual.end().ceil() } else { usual });
    html! {
        @match &usual {
            None => "Usual not known yet",
            Some(usual) if today < *usual.start() => "Less than usual",
            Some(usual) if today > *usual.end() => "More than usual",
            Some(_) => "As usual",
        }
        @if measure.is_share() {
            small {
                (format!("{today:.0}% of the time measured"))
                @if let Some(usual) = &usual { (format!("; usually {:.0} to {:.0}% by now", usual.start(), usual.end())) }
            }
        }
    }
}

async fn notices(
    person: &Person,
    wearing: Option<Wearing>,
    slots: &[Slot],
    devices: &[DeviceState],
) -> Result<Vec<String>, Problem> {
    let store = person.store();
    let subject = &person.subject;
    let now = person.now;
    let mut notices = Vec::new();
    for t in diary::recent_falls(store, subject, now).await? {
        notices.push(format!("A fall was entered for {}.", moment(person, t)));
    }
    // Someone who never records doses need not be told of each.
    let keeps_record = slots.iter().any(|slot| slot.answer.is_some());
    for slot in slots.iter().filter(|slot| keeps_record && slot.status(now) == Status::NotRecorded) {
        if let Some(due) = slot.due.filter(|due| now - due <= LATEST_NAMED) {
            notices.push(format!(
                "{}, due at {}, is not recorded.",
                slot.medicine.title(),
                moment(person, due)
            ));
        }
    }
    if let Some(since) = wearing.and_then(|wearing| wearing.left_off(subject, now)) {
        notices.push(format!(
            "The sensor has been off or silent since {}. Check that it is charged, worn and near the hub.",
            moment(person, since)
        ));
    }
    if let Some((count, why)) = store.refusals_since(&subject.name, now - DAY).await? {
        notices.push(format!(
            "The hub refused {} in the last day. The latest: {why}.",
            words::count(count as usize, "message")
        ));
    }
    for device in devices {
        notices.extend(device.attention.iter().map(|notice| format!("{}: {}", device.device, notice.text)));
    }
    Ok(notices)
}

fn device_in_words(device: &DeviceState, now: Micros) -> String {
    let mut facts = vec![match device.last_data {
        Some(t) => format!("last data {}", ago(t.as_microsecond(), now)),
        None => "no data yet".into(),
    }];
    facts.extend(
        device.wear_minutes_today.map(|minutes| format!("worn for {} today", words::duration(minutes))),
    );
    facts.extend(device.battery_percent.map(|percent| format!("battery {percent}%")));
    format!("{} ({}): {}.", device.device, device.worn_at, facts.join(", "))
}
