//! Weeks: days against the time of day, walking, and progression.

use maud::html;
use steady_core::domain::calendar::{add_days, days_between};
use steady_core::measures::{Measure, charted, tremor, walking};

use super::Page;
use super::layout::{date_field, responsive, sensor_field};
use crate::query::period::{self, Period};
use crate::query::reader::Reader;
use crate::query::weeks::{index_provenance, progress_until};
use crate::report::charts::weeks;
use crate::report::{self, words};
use crate::web::person::Person;

const DAYS: i64 = 28;
/// Of a longer period, only the last four weeks are shown.
const MOST_DAYS: i64 = 62;
const DAYS_HEIGHT: u32 = 560;
const HEIGHT: u32 = 260;

pub async fn page(mut person: Person) -> Page {
    person.catch_up().await?;
    let reader = person.reader();
    let Reader { store, subject, .. } = reader;
    let latest = store.latest_dates(subject.id, person.today(), 1).await?.pop().unwrap_or(person.today());
    let last = person.asked_date("to")?.unwrap_or(latest);
    let first =
        person.asked_date("from")?.filter(|first| (0..MOST_DAYS).contains(&days_between(*first, last)));
    let dates = period::checked(first.unwrap_or(add_days(last, 1 - DAYS)), last)?;
    let days = days_between(*dates.start(), last) + 1;
    let period = Period::load(&reader, dates.clone()).await?;
    let track = period.track_or_first(person.asked("device")).await?;
    let can_take = |measure: &&Measure| track.as_ref().is_none_or(|track| track.can_take(measure));
    let measures: Vec<&Measure> = charted().filter(can_take).collect();
    let of_key = |key| measures.iter().copied().find(|measure| Some(measure.key) == key);
    let measure =
        of_key(person.asked("measure")).or(of_key(Some(tremor::SHARE.key))).unwrap_or(&walking::SHARE);
    let progress = progress_until(store, subject.id, last).await?;
    let model = store.progression_model().await?;
    let slots = period.diary.slots();
    let device = track.as_ref().map(|track| track.device.name.as_str());
    let ending = |last| {
        let first = add_days(last, 1 - days);
        format!(
            "{}?from={first}&to={last}&measure={}&device={}",
            person.link("weeks"),
            measure.key,
            device.unwrap_or("")
        )
    };
    let body = html! {
        .stepper {
            a.button href=(ending(add_days(last, -days))) aria-label="Earlier" { "←" }
            h2 { (words::dates(*dates.start(), last)) }
            @if last < latest { a.button href=(ending(add_days(last, days).min(latest))) aria-label="Later" { "→" } } @else { span {} }
        }
        section.card {
            @if let Some(text) = words::other_sensor(person.asked("device"), track.as_ref()) { p.attention { (text) } }
            p { (words::coverage(&period, track.as_ref())) @if let Some(track) = &track { " " (words::tremor(track)) } }
            @if let Some(track) = &track {
                @if let Some(text) = words::left_out(&track.left_out()) { p.attention { (text) } }
                (responsive(|width| {
                    let plot = weeks::days_by_hour(track, &dates, measure, &subject.calendar, width, DAYS_HEIGHT);
                    weeks::with_marks(plot, &dates, subject, &slots, period.diary.entries())
                }))
                @if let Some(caveat) = measure.caveat { p.muted { (caveat) } }
            }
            form.row action=(person.link("weeks")) {
                label.grow {
                    "Measure"
                    select name="measure" { @for choice in &measures { option value=(choice.key) selected[choice.key == measure.key] { (choice.title) } } }
                }
                (date_field("Up to", "to", Some(last)))
                (sensor_field(&period, device))
                button { "Show" }
            }
        }
        section.card {
            p { (report::walking::median_day(&period.rows)) }
            @if period.rows.iter().any(|row| row.ambulatory_minutes.is_some()) { (responsive(|width| weeks::walking(&period.rows, &dates, width, HEIGHT))) }
        }
        section.card {
            h2 { "Over the months" }
            p { (report::walking::trend(&progress)) }
            (responsive(|width| weeks::trend(&progress, width, HEIGHT)))
            (responsive(|width| weeks::index(&progress, width, HEIGHT)))
            p.muted { (index_provenance(model.as_ref())) }
        }
    };
    Ok(person.page("weeks", body))
}
