//! Minutes as rows.

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::Calendar;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::time::Micros;
use steady_core::measures::{Figure, LEADING, MEASURES, Measure};
use steady_core::rollup::minute::Minute;

use crate::store::Store;

type Column = (&'static str, Option<Figure>);

fn of_measures(minute: &Minute, measures: &'static [&'static Measure]) -> impl Iterator<Item = Column> {
    measures.iter().flat_map(|measure| {
        let tally = minute.tally(measure);
        measure.minute_columns.iter().map(move |&(name, statistic)| (name, tally.figure(statistic)))
    })
}

/// The columns that come before a table's own last ones, each with its value.
pub fn leading_columns(minute: &Minute) -> impl Iterator<Item = Column> {
    let head = [
        ("state", Some(Figure::Word(minute.state.name()))),
        ("windows", Some(Figure::Count(minute.windows))),
        ("walking_windows", minute.walking_windows().map(Figure::Count)),
    ];
    head.into_iter().chain(of_measures(minute, &MEASURES[..LEADING]))
}

pub fn trailing_columns(minute: &Minute) -> impl Iterator<Item = Column> {
    let head = [
        ("asleep", minute.asleep.map(Figure::Flag)),
        ("problem", minute.problem.map(|problem| Figure::Word(problem.name()))),
    ];
    head.into_iter().chain(of_measures(minute, &MEASURES[LEADING..]))
}

/// Each minute of a day with its start, or none if the day has no window.
pub async fn of_day(
    store: &Store,
    device: DeviceId,
    calendar: &Calendar,
    date: Date,
) -> Result<Vec<(Micros, Minute)>> {
    let Some((_, minutes)) = store.timelines(device, &(date..=date)).await?.pop() else {
        return Ok(Vec::new());
    };
    Ok(calendar.minute_starts(date).zip(minutes).collect())
}
