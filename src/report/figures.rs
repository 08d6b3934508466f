//! A period's figures, each beside that of another period.

use maud::{Markup, html};
use steady_core::domain::diary::MotorState;
use steady_core::domain::event::EntryKind;
use steady_core::domain::time::Micros;
use steady_core::learn::stats::median;
use steady_core::measures::tremor;
use steady_core::rollup::adherence::Adherence;
use steady_core::rollup::motor::{Estimator, LEAST_DAYS, LEAST_HALF_HOURS, Lack, Target};
use steady_core::rollup::night::Sleep;

use super::{walking, words};
use crate::query::review::Review;

/// Its name, and its value in a period.
type Row<'a> = (&'static str, &'a dyn Fn(&Review) -> Option<String>);

/// To five minutes: an estimate is no finer.
pub fn roughly(minutes: f64) -> String {
    words::duration((minutes / 5.0).round() * 5.0)
}

/// Figures that `review` lacks have no row. Those of another sensor, place or source are not set beside it.
pub fn table(review: &Review, other: &Review, now: Micros) -> Markup {
    let night = |own: &Review, of: fn(&Sleep) -> f64| median(&Vec::from_iter(own.sleeps.iter().map(of)));
    let events = |own: &Review, kind| {
        let diary = &own.period.diary;
        (!diary.entries().is_empty()).then(|| diary.entries_of(kind).count().to_string())
    };
    let source = walking::main_source(&review.period.rows).map(|days| days.source);
    let is_like = |own: &Review| {
        own.track
            .as_ref()
            .zip(review.track.as_ref())
            .is_some_and(|(own, main)| own.setup.is_like(&main.setup, &tremor::SHARE))
    };
    let rows: [Row; 15] = [
        ("Full days of diary", &|own| {
            Some(own.full_diary_days().count()).filter(|days| *days > 0).map(|days| days.to_string())
        }),
        ("Off, a day", &|own| own.diary_minutes(MotorState::Off).map(roughly)),
        ("On", &|own| own.diary_minutes(MotorState::On).map(roughly)),
        ("On with dyskinesia", &|own| own.diary_minutes(MotorState::OnDyskinesia).map(roughly)),
        ("On, troublesome dyskinesia", &|own| own.diary_minutes(MotorState::OnTroublesome).map(roughly)),
        ("Off, estimated", &|own| own.estimated_minutes(Target::Off).map(roughly)),
        ("Dyskinesia, estimated", &|own| own.estimated_minutes(Target::Dyskinesia).map(roughly)),
        ("Tremor, of time judged", &|own| {
            let tremor = own.track.as_ref()?.tremor().filter(|_| is_like(own))?;
            Some(words::percent(tremor.share))
        }),
        ("Walking, median day", &|own| {
            let days = walking::main_source(&own.period.rows).filter(|days| Some(days.source) == source)?;
            median(&days.minutes).map(words::duration)
        }),
        ("Sleep, median night", &|own| night(own, |sleep| sleep.sleep_minutes).map(roughly)),
        ("Times up, median night", &|own| {
            night(own, |sleep| sleep.times_up as f64).map(|times| format!("{times:.0}"))
        }),
        ("Turns, median night", &|own| {
            night(own, |sleep| sleep.turns as f64).map(|turns| format!("{turns:.0}"))
        }),
        ("Falls recorded", &|own| events(own, EntryKind::Fall)),
        ("Freezes recorded", &|own| events(own, EntryKind::Freeze)),
        ("Doses late or skipped", &|own| {
            let counts = Adherence::of(&own.slots, now);
            let answered = counts.taken + counts.late + counts.skipped;
            (answered > 0).then(|| format!("{} of {answered}", counts.late + counts.skipped))
        }),
    ];
    let heading = |own: &Review| {
        format!("{} to {}", own.dates().start().strftime("%-d %b"), own.dates().end().strftime("%-d %b"))
    };
    html! {
        table.figures {
            thead { tr { td {} th scope="col" { (heading(review)) } th scope="col" { (heading(other)) } } }
            tbody {
                @for (name, value) in rows {
                    @if let Some(own) = value(review) { tr { th scope="row" { (name) } td { (own) } td { (value(other).unwrap_or("–".into())) } } }
                }
            }
        }
    }
}

/// How well an estimate agrees with the diary, or what it still needs.
pub fn estimate(target: Target, fitted: &Result<Estimator, Lack>) -> String {
    let state = match target {
        Target::Off => "off",
        Target::Dyskinesia => "with dyskinesia",
    };
    let why = match fitted {
        Ok(model) => {
            return format!(
                "Time {state} is estimated from movement by a model of {} of this person's diary. On days that it had not seen, it \
                 found {} of the half hours {state}, and rightly passed {} of the others.",
                words::count(model.days, "day"),
                words::percent(model.found),
                words::percent(model.cleared)
            );
        }
        Err(Lack::Days { so_far }) => {
            format!("that needs {LEAST_DAYS} days of diary with the sensor worn, and there are {so_far}")
        }
        Err(Lack::Examples { with, without }) => {
            format!(
                "the diary needs {LEAST_HALF_HOURS} half hours {state} and as many others, and has {with} and {without}"
            )
        }
        Err(Lack::Agreement) => "movement does not yet agree well enough with the diary".into(),
        Err(Lack::MoreThanTheClock) => "movement tells no more than the time of day does".into(),
    };
    format!("Time {state} is not estimated from movement: {why}.")
}
