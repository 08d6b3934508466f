//! Diary: a grid that fills in a day afterwards, half hour by half hour.

use std::ops::Range;

use axum::response::Response;
use jiff::civil::Date;
use maud::html;
use steady_core::domain::calendar::add_days;
use steady_core::domain::diary::{HALF_HOUR, MotorState, states_by_half_hour};
use steady_core::domain::event::Entry;
use steady_core::domain::time::Micros;

use super::diary::STATES_EXPLAINED;
use super::form::{Filled, hidden, needed};
use super::{Outcome, Page, record};
use crate::ingest::diary;
use crate::report::{clock, words};
use crate::store::Edit;
use crate::web::Problem;
use crate::web::person::Person;

/// Short enough for six in a row on a phone.
fn short_title(state: MotorState) -> &'static str {
    match state {
        MotorState::Asleep => "Sleep",
        MotorState::Off => "Off",
        MotorState::On => "On",
        MotorState::OnDyskinesia => "On+",
        MotorState::OnTroublesome => "On++",
    }
}

/// The starts of the day's half hours that have begun.
fn starts(person: &Person, date: Date) -> impl Iterator<Item = Micros> {
    person.subject.calendar.day(date).step_by(HALF_HOUR as usize).take_while(|&start| start <= person.now)
}

pub async fn page(person: Person) -> Page {
    render(&person, person.asked_date("date")?.unwrap_or(person.today()), &Filled::default()).await
}

async fn render(person: &Person, date: Date, filled: &Filled) -> Page {
    let calendar = &person.subject.calendar;
    let day = calendar.day(date);
    let states = states_by_half_hour(person.diary(date..=date).await?.reaching(&day), &day);
    let [stretch, grid] = ["stretch", "grid"].map(|id| filled.form(id));
    let stretch_fields = html! {
        (hidden("date", date))
        (stretch.input("time", "from", "From").required())
        (stretch.input("time", "to", "To").required())
        (stretch.select("state", "How", "asleep", MotorState::ALL.map(|state| (state.name(), state.title()))))
        button { "Fill in" }
    };
    let choices = MotorState::ALL.map(|state| (state.name(), short_title(state), state.title()));
    let grid_fields = html! {
        (hidden("date", date))
        @for (index, (start, state)) in starts(person, date).zip(&states).enumerate() {
            @let name = format!("half-{index}");
            @let known = state.map_or("", MotorState::name);
            fieldset.half {
                legend { (clock::at(calendar, start)) " to " (clock::at(calendar, start + HALF_HOUR)) }
                (grid.remembered(&format!("was-{index}"), known))
                @for (value, short, title) in choices.into_iter().chain([("", "?", "Not known")]) {
                    label {
                        input type="radio" name=(name) value=(value) aria-label=(title) checked[grid.is_checked(&name, value, value == known)];
                        span aria-hidden="true" { (short) }
                    }
                }
            }
        }
        button.main.sticky { "Save the half hours" }
    };
    let body = html! {
        (person.day_stepper("diary", date))
        @if date > person.today() { p.card { "This day has not come yet." } } @else {
            section.card {
                h2 { "A stretch of time" }
                (stretch.post(&person.link("diary"), stretch_fields))
            }
            section.card {
                h2 { "Each half hour" }
                p { "Choose how most of it was. " b { "On+" } " is on with extra movement, " b { "On++" } " with troublesome movement, and " b { "?" } " not known." }
                p.muted { (STATES_EXPLAINED) }
                (grid.post(&person.link("diary"), grid_fields))
            }
        }
    };
    Ok(person.page("diary", body))
}

pub async fn submit(person: Person, mut filled: Filled) -> Result<Response, Problem> {
    let date = needed(filled.date("date")?, "date")?;
    let outcome = save(&person, date, &filled).await;
    Ok(match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, date, &filled).await),
    })
}

struct Change {
    span: Range<Micros>,
    /// `None` clears it.
    state: Option<MotorState>,
}

fn changed_half_hours(person: &Person, date: Date, filled: &Filled) -> Vec<Change> {
    let mut changes = Vec::new();
    for (index, start) in starts(person, date).enumerate() {
        let chosen = filled.get(&format!("half-{index}"));
        if chosen == filled.get(&format!("was-{index}")) {
            continue;
        }
        changes.push(Change { span: start..start + HALF_HOUR, state: chosen.parse().ok() });
    }
    changes
}

/// One that runs across midnight began the evening before, if it could not have ended yet otherwise.
fn stretch(person: &Person, date: Date, filled: &Filled) -> Result<Change, Problem> {
    let from = needed(filled.time("from")?, "from")?;
    let to = needed(filled.time("to")?, "to")?;
    let span_from = |date: Date| {
        let last = if to < from { add_days(date, 1) } else { date };
        person.subject.calendar.instant(date.to_datetime(from))
            ..person.subject.calendar.instant(last.to_datetime(to))
    };
    let span =
        if to < from && date == person.today() { span_from(add_days(date, -1)) } else { span_from(date) };
    if span.is_empty() {
        return Err(Problem::in_field("to", "the end must differ from the start"));
    }
    if span.end > person.now + HALF_HOUR {
        return Err(Problem::in_field("to", "that time is in the future; choose an earlier one"));
    }
    Ok(Change { span, state: Some(needed(filled.choice("state")?, "state")?) })
}

async fn save(person: &Person, date: Date, filled: &Filled) -> Outcome {
    let changes = if filled.get("form_id") == "stretch" {
        vec![stretch(person, date, filled)?]
    } else {
        changed_half_hours(person, date, filled)
    };
    let page = format!("diary?date={date}");
    let calendar = &person.subject.calendar;
    let moment = |t| clock::moment(calendar, t, person.now);
    let text = match &changes[..] {
        [] => return Ok(person.confirm(&page, "Nothing was changed.")),
        [Change { span, state: Some(state) }] => {
            format!("Recorded: {} from {} to {}.", state.title(), moment(span.start), moment(span.end))
        }
        _ => format!("Saved {} of {}.", words::count(changes.len(), "half hour"), words::date(date)),
    };
    let _turn = person.app.diary_turn.lock().await;
    let known = record::around(person, changes[0].span.start).await?;
    let spans: Vec<Range<Micros>> = changes.iter().map(|change| change.span.clone()).collect();
    let mut edits = diary::clear_states(&known, &spans);
    edits.extend(
        changes.into_iter().filter_map(|Change { span, state }| Some(Edit::Add(Entry::state(span, state?)))),
    );
    record::apply(person, &edits, &page, text).await
}
