//! Each week's progression index and model-free trend.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::week::{self, SourceDay};
use crate::domain::calendar::add_days;
use crate::learn::stats::{Estimate, mean};
use crate::progression::{self, Model, Series, StepDay, StepWeek, step_weeks};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeekProgress {
    pub monday: Date,
    pub source: String,
    pub recorded_days: u8,
    pub mean_minutes: Option<f64>,
    /// The id of the model that was installed, if one was.
    pub model: Option<String>,
    pub index: Option<f64>,
    pub provisional: bool,
    pub baseline_minutes: Option<f64>,
    /// The first and the last day of the baseline's weeks.
    pub baseline_dates: Option<[Date; 2]>,
    /// Of the latest four weeks from the first four, in minutes a day.
    pub change_minutes: Option<Estimate>,
    pub steps: Option<StepWeek>,
}

/// Whether the latest weeks have a trend in steps and none in minutes.
pub fn is_shown_in_steps(weeks: &[WeekProgress]) -> bool {
    let latest = &weeks[weeks.len().saturating_sub(2)..];
    latest.iter().all(|week| week.change_minutes.is_none())
        && latest.iter().filter_map(|week| week.steps.as_ref()).any(|steps| steps.change.is_some())
}

pub fn progress(
    source_days: &[SourceDay],
    step_days: &[StepDay],
    model: Option<&Model>,
) -> Result<Vec<WeekProgress>> {
    let mut weeks = week::weeks(source_days);
    let steps = step_weeks(step_days);
    let with_minutes = BTreeSet::from_iter(weeks.iter().map(|week| week.monday));
    let steps_only = steps.keys().filter(|monday| !with_minutes.contains(monday));
    weeks.extend(steps_only.map(|&monday| week::Week { monday, source: String::new(), minutes: [None; 7] }));
    weeks.sort_by_key(|week| week.monday);
    let iso = |week: &week::Week| {
        let date = week.monday.iso_week_date();
        Ok(progression::Week::iso(date.year(), date.week() as u16, week.minutes)?.with_source(&week.source))
    };
    if weeks.is_empty() {
        return Ok(Vec::new());
    }
    let series = Series::new(weeks.iter().map(iso).collect::<Result<_>>()?)?;
    let scores = model.map(|model| model.score(&series));
    let trends = progression::trend(&series);
    let mondays: Vec<Date> = weeks.iter().map(|week| week.monday).collect();
    let progress = |(at, week): (usize, week::Week)| {
        let score = scores.as_ref().map(|scores| scores[at]);
        let recorded: Vec<f64> = week.minutes.into_iter().flatten().collect();
        WeekProgress {
            monday: week.monday,
            steps: steps.get(&week.monday).cloned(),
            source: week.source,
            recorded_days: recorded.len() as u8,
            mean_minutes: mean(&recorded),
            model: model.map(|model| model.id().to_owned()),
            index: score.and_then(|score| score.index),
            provisional: score.is_some_and(|score| score.provisional),
            baseline_minutes: trends[at].map(|trend| trend.baseline_minutes),
            baseline_dates: trends[at].map(|trend| {
                [mondays[trend.baseline_weeks[0]], add_days(mondays[trend.baseline_weeks[1]], 6)]
            }),
            change_minutes: trends[at].map(|trend| trend.change_minutes),
        }
    };
    Ok(weeks.into_iter().enumerate().map(progress).collect())
}
