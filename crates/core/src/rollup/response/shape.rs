//! The times of onset and wearing-off that fit the mean curve of some doses best.

use std::ops::Range;

use super::episodes::{DailyMean, Episode, LONGEST_MINUTES};

const STEP_MINUTES: usize = 15;
/// A dose that has not begun to work by then has failed.
const LATEST_ONSET_STEP: usize = 8;
/// Neither a good spell nor a poor one is shorter than half an hour.
const LEAST_STEPS: usize = 2;
/// A later fit must be better by this ratio, so that rounding errors break no tie.
const BEYOND_ROUNDING: f64 = 1.0 + 1e-9;

/// The mean curve, by steps of a quarter of an hour.
pub struct Curve {
    /// Of the minutes' values before each step.
    totals: Vec<Total>,
}

#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    count: f64,
}

impl Total {
    fn mean(self) -> f64 {
        self.sum / self.count
    }
}

/// In minutes after the dose.
#[derive(Clone, Debug)]
pub struct Shape {
    pub good: Range<usize>,
    /// Up to the end of the curve.
    pub late: Range<usize>,
}

impl Curve {
    /// It ends where under half of the days have data. `None` if that is within the first hour.
    pub fn of(episodes: &[&Episode]) -> Option<Curve> {
        let days_with = |span: &Range<usize>| {
            let has_data = |episode: &&Episode| episode.minutes(span).iter().any(Option::is_some);
            episodes.chunk_by(|a, b| a.date == b.date).filter(|day| day.iter().any(has_data)).count()
        };
        let least_days = days_with(&(0..LONGEST_MINUTES)).div_ceil(2).max(DailyMean::LEAST_DAYS);
        let span = |step: usize| step * STEP_MINUTES..(step + 1) * STEP_MINUTES;
        let steps =
            1 + (0..LONGEST_MINUTES / STEP_MINUTES).rfind(|step| days_with(&span(*step)) >= least_days)?;
        let mut total = Total::default();
        let mut totals = vec![total];
        for step in 0..steps {
            for value in episodes.iter().flat_map(|episode| episode.minutes(&span(step))).flatten() {
                total.sum += value;
                total.count += 1.0;
            }
            totals.push(total);
        }
        (steps >= 2 * LEAST_STEPS).then_some(Curve { totals })
    }

    fn steps(&self) -> usize {
        self.totals.len() - 1
    }

    pub fn minutes(&self) -> usize {
        self.steps() * STEP_MINUTES
    }

    /// `None` if those steps have no value.
    fn part(&self, steps: Range<usize>) -> Option<Total> {
        let start = self.totals[steps.start];
        let end = self.totals[steps.end];
        (end.count > start.count)
            .then_some(Total { sum: end.sum - start.sum, count: end.count - start.count })
    }

    pub fn level(&self, minutes: &Range<usize>) -> Option<f64> {
        let step = |minute: usize| (minute / STEP_MINUTES).min(self.steps());
        self.part(step(minutes.start)..step(minutes.end)).map(Total::mean)
    }

    /// The last half hour.
    pub fn end(&self) -> Range<usize> {
        self.minutes() - LEAST_STEPS * STEP_MINUTES..self.minutes()
    }

    /// How much of the curve's variance a level for each part explains, but for a constant.
    fn explained(&self, parts: &[Range<usize>]) -> f64 {
        parts
            .iter()
            .filter_map(|steps| self.part(steps.clone()))
            .map(|part| part.mean() * part.mean() * part.count)
            .sum()
    }

    /// The time before the onset may be poor or good, as the dose before has left it. `None` if the curve
    /// is nowhere poorer at its end than earlier.
    pub fn wearing_off(&self) -> Option<Shape> {
        let steps = self.steps();
        let mut best: Option<(f64, Shape)> = None;
        for onset in 0..=LATEST_ONSET_STEP {
            for off in onset + LEAST_STEPS..=steps - LEAST_STEPS {
                if !self.has_dip(onset..off) {
                    continue;
                }
                let explained = self.explained(&[0..onset, onset..off, off..steps]);
                if best.as_ref().is_none_or(|(most, _)| explained > most * BEYOND_ROUNDING) {
                    let good = onset * STEP_MINUTES..off * STEP_MINUTES;
                    best = Some((explained, Shape { late: good.end..self.minutes(), good }));
                }
            }
        }
        best.map(|(_, shape)| shape)
    }

    /// Whether it is poorer after these steps than in them, and no better before.
    fn has_dip(&self, good: Range<usize>) -> bool {
        let mean = |steps| self.part(steps).map(Total::mean);
        let Some(level) = mean(good.clone()) else { return false };
        mean(good.end..self.steps()).is_some_and(|late| late > level)
            && mean(0..good.start).is_none_or(|early| early >= level)
    }

    /// From where it falls furthest to its end, if it does not rise again.
    pub fn lasting(&self) -> Range<usize> {
        let steps = self.steps();
        let falls = |onset: &usize| {
            self.part(0..*onset)
                .zip(self.part(*onset..steps))
                .is_some_and(|(early, later)| early.mean() > later.mean())
        };
        let explained = |onset: &usize| self.explained(&[0..*onset, *onset..steps]);
        let onset = (1..=LATEST_ONSET_STEP.min(steps - LEAST_STEPS))
            .filter(falls)
            .max_by(|a, b| explained(a).total_cmp(&explained(b)));
        onset.unwrap_or(0) * STEP_MINUTES..self.minutes()
    }
}
