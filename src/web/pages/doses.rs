//! Doses: whether each holds, for one regimen or several side by side.

use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::domain::calendar::add_days;
use steady_core::domain::event::EntryKind;
use steady_core::measures::slowness::PERSONAL;
use steady_core::measures::{self, Measure, NOT_VALIDATED};
use steady_core::rollup::dose::Curve;
use steady_core::rollup::motor::Target;

use super::Page;
use super::layout::period_fields;
use crate::query::doses::{self, DoseView};
use crate::query::period::Period;
use crate::query::states::Estimators;
use crate::query::track::Setup;
use crate::report::charts::{PAIRED, dose};
use crate::report::{clock, figures, verdicts, words};
use crate::web::person::Person;

const OTHER_SENSOR: &str = "This sensor has no data in the other period, and two sensors are never compared.";
/// "Before and after" takes this many days on each side of a change.
const DAYS_BESIDE_A_CHANGE: i64 = 14;
const MOST_CHANGES: usize = 4;
const MOST_NOTES: usize = 10;
const CURVE_HEIGHT: u32 = 250;

pub async fn page(mut person: Person) -> Page {
    person.catch_up().await?;
    let subject = &person.subject;
    let reader = person.reader();
    let period = Period::load(&reader, person.asked_dates().await?).await?;
    let beside = person.asked_beside(&period.dates)?;
    let mut track = period.track_or_first(person.asked("device")).await?;
    let mut views = doses::views(&period, track.as_ref()).await?;
    let mut notices = Vec::from_iter(words::other_sensor(person.asked("device"), track.as_ref()));
    let notes = Vec::from_iter(period.diary.entries_of(EntryKind::Note));
    let estimators = match &track {
        Some(track) => Some(Estimators::fit(&reader, &track.device).await?),
        None => None,
    };
    if let Some(dates) = &beside {
        let other = Period::load(&reader, dates.clone()).await?;
        let other_track = match &track {
            Some(track) => track.over(&reader, &other.rows).await?,
            None => other.track_or_first(person.asked("device")).await?,
        };
        if other_track.is_none() && !other.sensors.is_empty() {
            notices.push(OTHER_SENSOR.into());
        }
        views.extend(doses::views(&other, other_track.as_ref()).await?);
        track = track.or(other_track);
    }
    views.sort_by_key(|view| view.from);
    let device = track.as_ref().map(|track| track.device.name.as_str());
    let has_doses = !subject.profile.regimens.is_empty() || views.iter().any(|view| !view.signs().is_empty());
    let body = html! {
        form.card action=(person.link("doses")) {
            (period_fields(&period, beside.as_ref(), device))
            (changes(&person, device))
        }
        section.card {
            h2 { "Does each dose hold?" }
            @for notice in notices { p.attention role="status" { (notice) } }
            p.muted { @match &track { Some(track) => { "From " (words::sensor(track)) "." }, None => "No sensor streamed in this period." } }
            @if !has_doses { p { "steady knows of no doses. Record them on the Day page, or see " a href=(person.link("medicines")) { "Medicines" } "." } }
            @for view in &views {
                h3 { (words::dates(view.from, view.to)) @if !view.dose_times().is_empty() { ", doses at " (clock::times(&view.dose_times(), ", ")) } }
                @for sentence in verdicts::sentences(view) { p { (sentence) } }
                @if let Some(text) = words::left_out(&view.left_out) { p { (text) } }
                (verdicts::table(view, &[]))
            }
            @if views.iter().any(|view| !view.signs().is_empty()) { p.muted { (verdicts::TERMS) } }
        }
        (curves(&views))
        @if let Some(estimators) = estimators {
            section.card {
                h2 { "Time off" }
                @for target in Target::ALL { p { (figures::estimate(target, &estimators.fitted[target])) } }
            }
        }
        @if !notes.is_empty() {
            section.card {
                h2 { "Notes" }
                @for note in notes.iter().rev().take(MOST_NOTES) { p { b { (clock::moment(&subject.calendar, note.t, person.now)) } " " (note.text) } }
            }
        }
    };
    Ok(person.page("doses", body))
}

/// A link to the days on each side of each of the last changes of regimen.
fn changes(person: &Person, device: Option<&str>) -> Markup {
    let starts: Vec<Date> = person
        .subject
        .profile
        .regimens
        .iter()
        .map(|regimen| regimen.since)
        .filter(|since| *since <= person.today())
        .collect();
    let link = |index: usize| {
        let since = starts[index];
        let first = add_days(since, -DAYS_BESIDE_A_CHANGE).max(starts[index - 1]);
        let end = starts.get(index + 1).map_or(person.today(), |next| add_days(*next, -1));
        let last = add_days(since, DAYS_BESIDE_A_CHANGE - 1).min(end);
        format!(
            "{}?from={since}&to={last}&other_from={first}&other_to={}&device={}",
            person.link("doses"),
            add_days(since, -1),
            device.unwrap_or("")
        )
    };
    html! {
        .row { @for index in (1..starts.len()).rev().take(MOST_CHANGES) { a.button href=(link(index)) { "Before and after " (words::date(starts[index])) } } }
    }
}

fn curves(views: &[DoseView]) -> Markup {
    let measured: Vec<(&DoseView, &Setup)> =
        views.iter().filter_map(|view| Some((view, view.setup.as_ref()?))).collect();
    let curves = |measure| {
        measured.iter().filter_map(|(view, _)| view.response.curve(measure)).collect::<Vec<&Curve>>()
    };
    let is_comparable =
        |measure: &Measure| measured.iter().all(|(_, setup)| setup.is_like(measured[0].1, measure));
    let mut plain = Vec::from_iter(measures::plain());
    let mut surprises = Vec::from_iter(measures::surprises());
    let unlike: Vec<&Measure> =
        plain.iter().chain(&surprises).copied().filter(|measure| !is_comparable(measure)).collect();
    for measures in [&mut plain, &mut surprises] {
        measures.retain(|measure| {
            is_comparable(measure) && curves(measure).iter().any(|curve| curve.has_values())
        });
    }
    let plots = |measures: &[&'static Measure]| {
        html! {
            .pair {
                @for measure in measures {
                    @for ((view, _), curve) in measured.iter().zip(curves(measure)) {
                        @let plot = dose::curve(curve, &curves(measure), PAIRED, CURVE_HEIGHT);
                        @if views.len() > 1 { (plot.note(words::dates(view.from, view.to))) } @else { (plot) }
                    }
                }
            }
        }
    };
    html! {
        @if !plain.is_empty() || !unlike.is_empty() {
            section.card {
                h2 { "Between doses" }
                @if !unlike.is_empty() {
                    p.attention role="alert" {
                        "These cannot be compared, since the sensor's place or the way of measuring changed between the periods: " (words::titles(&unlike)) "."
                    }
                }
                (plots(&plain))
                p.muted { (dose::LEGEND) " " (PERSONAL) }
                @if !surprises.is_empty() { details { summary { "Surprises, for specialists" } (plots(&surprises)) p.muted { (NOT_VALIDATED) } } }
            }
        }
    }
}
