//! The trend that needs no model: recent walking against the person's own first weeks.

use super::constants::CONFIDENCE;
use super::series::{Series, Usable};
use crate::learn::stats::{self, Estimate};

/// Usable weeks on each side: a month evens out a holiday or a cold.
const WEEKS_A_SIDE: usize = 4;
/// The recent weeks must lie within this many calendar weeks, or they are not recent.
const RECENT_SPAN_WEEKS: usize = 8;

/// All in ambulatory minutes a recorded day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    /// The mean of the first four usable weeks from the present source.
    pub baseline_minutes: f64,
    /// The places in the series of the first and the last of those weeks.
    pub baseline_weeks: [usize; 2],
    /// The latest four weeks less the baseline, so below zero is less walking. The 95% interval is
    /// Welch's over weekly means: it allows for chance from week to week, and not for the season.
    pub change_minutes: Estimate,
}

/// The trend as of each of `series.weeks()`. There is none for a week with fewer than three recorded
/// days, before the eighth usable week from one source, or just after a long absence.
pub fn trend(series: &Series) -> Vec<Option<Trend>> {
    let mut trends = vec![None; series.weeks().len()];
    for stretch in series.stretches() {
        let mean = |week: &Usable| WeeklyMean {
            elapsed: week.elapsed,
            mean: series.weeks()[week.at].mean_minutes(),
        };
        for (week, change) in stretch.iter().zip(changes(&Vec::from_iter(stretch.iter().map(mean)))) {
            trends[week.at] = change.map(|Change { baseline, change }| Trend {
                baseline_minutes: baseline,
                baseline_weeks: [stretch[0].at, stretch[WEEKS_A_SIDE - 1].at],
                change_minutes: change,
            });
        }
    }
    trends
}

/// One usable week of one source, in any unit.
pub(super) struct WeeklyMean {
    /// Calendar weeks since the source's first.
    pub elapsed: usize,
    pub mean: f64,
}

/// A [`Trend`] in any unit.
pub(super) struct Change {
    pub baseline: f64,
    pub change: Estimate,
}

/// As of each of `weeks`.
pub(super) fn changes(weeks: &[WeeklyMean]) -> impl Iterator<Item = Option<Change>> {
    let means: Vec<f64> = weeks.iter().map(|week| week.mean).collect();
    (0..weeks.len()).map(move |last| {
        let first = (last + 1).checked_sub(WEEKS_A_SIDE).filter(|&first| first >= WEEKS_A_SIDE)?;
        let is_recent = weeks[last].elapsed - weeks[first].elapsed < RECENT_SPAN_WEEKS;
        is_recent.then(|| compare(&means[..WEEKS_A_SIDE], &means[first..=last]))?
    })
}

fn compare(first_weeks: &[f64], latest_weeks: &[f64]) -> Option<Change> {
    let baseline = stats::mean(first_weeks)?;
    let value = stats::mean(latest_weeks)? - baseline;
    let change = match stats::welch(latest_weeks, first_weeks) {
        Some(test) => test.interval(CONFIDENCE)?,
        None => Estimate { value, low: value, high: value },
    };
    Some(Change { baseline, change })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::learn::validate::seeded;
    use crate::progression::Week;

    fn week(number: u16, minutes: f64) -> Week {
        Week::counted(number, [Some(minutes); 7])
    }

    fn weeks_with_a_trend(weeks: Vec<Week>) -> Vec<u16> {
        let series = Series::new(weeks).unwrap();
        series
            .weeks()
            .iter()
            .zip(trend(&series))
            .filter_map(|(week, trend)| trend.and(Some(week.number)))
            .collect()
    }

    #[test]
    fn the_change_is_from_the_first_four_weeks_to_the_latest_four() {
        let minutes = [40.0, 42.0, 38.0, 40.0, 99.0, 30.0, 32.0, 28.0, 30.0];
        let series =
            Series::new((1..).zip(minutes).map(|(number, minutes)| week(number, minutes)).collect()).unwrap();
        let latest = trend(&series)[8].unwrap();
        assert_eq!((latest.baseline_minutes, latest.change_minutes.value), (40.0, -10.0));
        // Student's t at 6 degrees of freedom is 2.4469, and the standard error is √(4/3).
        assert!((latest.change_minutes.high - (-10.0 + 2.8255)).abs() < 1e-3);
    }

    #[test]
    fn no_trend_runs_across_a_change_of_source_or_just_after_an_absence() {
        let changed =
            (1..=17).map(|number| week(number, 30.0).with_source(if number < 10 { "a" } else { "b" }));
        assert_eq!(weeks_with_a_trend(changed.collect()), [8, 9, 17]);
        assert_eq!(
            weeks_with_a_trend((1..=8).chain(30..=33).map(|number| week(number, 30.0)).collect()),
            [8, 33]
        );
    }

    #[test]
    fn a_week_from_another_source_leaves_the_baseline_where_it_was() {
        let of_number = |number| match number {
            ..=6 => week(number, 80.0).with_source("watch"),
            7 => week(number, 20.0).with_source("phone"),
            _ => week(number, 40.0).with_source("watch"),
        };
        let latest = trend(&Series::new((1..=16).map(of_number).collect()).unwrap())[15].unwrap();
        assert_eq!(
            (latest.baseline_minutes, latest.baseline_weeks, latest.change_minutes.value),
            (80.0, [0, 3], -40.0)
        );
    }

    #[test]
    fn steady_walking_seldom_shows_a_change() {
        let mut random = seeded(6, 0);
        let alarms = (0..1000).filter(|_| {
            let weeks =
                (1..=8).map(|at| Week::counted(at, [(); 7].map(|()| Some(random.random_range(10.0..60.0)))));
            !trend(&Series::new(weeks.collect()).unwrap())[7].unwrap().change_minutes.contains(0.0)
        });
        assert!((20..=65).contains(&alarms.count()));
    }
}
