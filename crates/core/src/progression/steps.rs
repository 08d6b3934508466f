//! The model-free trend in steps, for devices that give no minutes of walking.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::series::MIN_RECORDED_DAYS;
use super::trend::{WeeklyMean, changes};
use crate::domain::activity::LEAST_CARRIED;
use crate::domain::calendar::{days_between, monday_of};
use crate::learn::stats::{self, Estimate};

/// One device's steps on one day.
pub struct StepDay<'a> {
    pub device: &'a str,
    pub date: Date,
    pub steps: u32,
}

/// All in steps a recorded day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepWeek {
    pub device: String,
    pub mean: f64,
    /// Of this device's first four weeks.
    pub baseline: Option<f64>,
    /// Of its latest four weeks from those.
    pub change: Option<Estimate>,
}

/// By Monday. A device is compared only with itself, and each week shows the longest trend that reaches it.
pub fn step_weeks(days: &[StepDay]) -> BTreeMap<Date, StepWeek> {
    let mut devices: BTreeMap<&str, BTreeMap<Date, Vec<f64>>> = BTreeMap::new();
    for day in days.iter().filter(|day| day.steps >= LEAST_CARRIED) {
        devices.entry(day.device).or_default().entry(monday_of(day.date)).or_default().push(day.steps.into());
    }
    for weeks in devices.values_mut() {
        weeks.retain(|_, days| days.len() >= MIN_RECORDED_DAYS.into());
    }
    let mut oldest_first = Vec::from_iter(devices);
    oldest_first.sort_by_key(|(_, weeks)| weeks.keys().next().copied());

    let mut chosen: BTreeMap<Date, StepWeek> = BTreeMap::new();
    for (device, weeks) in oldest_first {
        let Some(&first) = weeks.keys().next() else { continue };
        let weekly_mean = |(&monday, days): (&Date, &Vec<f64>)| WeeklyMean {
            elapsed: days_between(first, monday) as usize / 7,
            mean: stats::mean(days).unwrap_or_default(),
        };
        let means = Vec::from_iter(weeks.iter().map(weekly_mean));
        for ((&monday, week), trend) in weeks.keys().zip(&means).zip(changes(&means)) {
            if chosen.get(&monday).is_none_or(|older| older.change.is_none() && trend.is_some()) {
                let baseline = trend.as_ref().map(|trend| trend.baseline);
                let change = trend.map(|trend| trend.change);
                chosen.insert(monday, StepWeek { device: device.into(), mean: week.mean, baseline, change });
            }
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::calendar::add_days;

    const MONDAY: Date = Date::constant(2024, 1, 1);

    #[test]
    fn a_new_device_is_no_change_and_a_day_in_a_drawer_is_no_decline() {
        let day = |device, day, steps| StepDay { device, date: add_days(MONDAY, day), steps };
        let phone = (0..70).map(|at| {
            day(
                "phone",
                at,
                if at % 7 == 6 {
                    12
                } else if at < 28 {
                    6000
                } else {
                    5000
                },
            )
        });
        let watch = (35..105).map(|at| day("a-watch", at, 9000));
        let weeks = Vec::from_iter(step_weeks(&Vec::from_iter(phone.chain(watch))).into_values());
        let shown =
            |week: usize| (weeks[week].device.as_str(), weeks[week].change.map(|change| change.value));
        assert_eq!(
            [6, 9, 10, 14].map(shown),
            [("phone", None), ("phone", Some(-1000.0)), ("a-watch", None), ("a-watch", Some(0.0))]
        );
    }
}
