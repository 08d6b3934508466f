//! The minutes around each dose.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::{Date, Time};

use crate::domain::calendar::{Calendar, minute_of_day};
use crate::domain::time::{MINUTE, Micros};
use crate::learn::stats::{Estimate, mean, variance};
use crate::rollup::adherence::Dose;

/// A dose is followed until the next, and for no longer than this.
pub const LONGEST_MINUTES: usize = 360;
/// The level before a dose is that of this many minutes.
const BEFORE_MINUTES: usize = 45;
/// A level needs this many minutes with a value.
const LEAST_MINUTES: usize = 4;
/// Without a regimen, doses recorded this close together on the clock are the same dose of the day.
const SAME_DOSE_MINUTES: i32 = 45;
/// Fewer such doses make no usual time.
const LEAST_SAME_DOSES: usize = 3;
/// A usual time is rounded down to this.
const USUAL_TIME_STEP_MINUTES: i8 = 5;

/// One dose. In its values, higher is poorer.
pub struct Episode<'a> {
    pub date: Date,
    /// When it is due, or usually taken. `None` for a dose beyond the regimen.
    pub time: Option<Time>,
    /// By how many minutes it came after that time.
    pub lateness: i64,
    pub before: &'a [Option<f64>],
    /// From the dose onwards, past the next.
    pub onwards: &'a [Option<f64>],
    /// Until the next dose.
    pub length: usize,
}

fn level(minutes: &[Option<f64>]) -> Option<f64> {
    let (sum, count) =
        minutes.iter().flatten().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count >= LEAST_MINUTES).then(|| sum / count as f64)
}

impl Episode<'_> {
    pub fn minutes(&self, span: &Range<usize>) -> &[Option<f64>] {
        &self.onwards[span.start.min(self.length)..span.end.min(self.length)]
    }

    pub fn level(&self, span: &Range<usize>) -> Option<f64> {
        level(self.minutes(span))
    }

    pub fn level_before(&self) -> Option<f64> {
        level(self.before)
    }
}

/// For doses that no regimen explains, the time around which each lies.
fn usual_times(taken: &[Time]) -> impl Fn(Time) -> Option<Time> + use<> {
    let mut sorted = taken.to_vec();
    sorted.sort();
    let groups = sorted
        .chunk_by(|a, b| minute_of_day(*b) - minute_of_day(*a) < SAME_DOSE_MINUTES)
        .filter(|group| group.len() >= LEAST_SAME_DOSES);
    let groups: Vec<[Time; 3]> =
        groups.map(|group| [group[0], group[group.len() / 2], group[group.len() - 1]]).collect();
    move |time| {
        let [_, usual, _] = groups.iter().find(|[first, _, last]| (*first..=*last).contains(&time))?;
        Time::new(usual.hour(), usual.minute() / USUAL_TIME_STEP_MINUTES * USUAL_TIME_STEP_MINUTES, 0, 0).ok()
    }
}

pub fn of<'a>(
    start: Micros,
    series: &'a [Option<f64>],
    doses: &[Dose],
    calendar: &Calendar,
) -> Vec<Episode<'a>> {
    let place = |t: Micros| (t - start).div_euclid(MINUTE).clamp(0, series.len() as i64) as usize;
    let clock = |t: Micros| calendar.local(t).time();
    let has_regimen = doses.iter().any(|dose| dose.due.is_some());
    let usual_time =
        usual_times(&Vec::from_iter(doses.iter().filter(|_| !has_regimen).map(|dose| clock(dose.t))));
    let episode = |(index, dose): (usize, &Dose)| {
        let at = place(dose.t);
        let next = doses.get(index + 1).map_or(series.len(), |next| place(next.t));
        let time = dose.due.map(clock).or_else(|| usual_time(clock(dose.t)));
        let by_the_clock = time.map_or(0, |time| minute_of_day(clock(dose.t)) - minute_of_day(time));
        Episode {
            date: calendar.date(dose.due.unwrap_or(dose.t)),
            time,
            lateness: dose.due.map_or(by_the_clock.into(), |due| (dose.t - due) / MINUTE),
            before: &series[at.saturating_sub(BEFORE_MINUTES)..at],
            onwards: &series[at..],
            length: (next - at).min(LONGEST_MINUTES),
        }
    };
    doses.iter().enumerate().filter(|(_, dose)| dose.t >= start).map(episode).collect()
}

/// Those of each dose time.
pub fn by_time<'a, 'm>(
    episodes: impl IntoIterator<Item = &'a Episode<'m>>,
) -> BTreeMap<Time, Vec<&'a Episode<'m>>> {
    let mut by_time: BTreeMap<Time, Vec<&Episode>> = BTreeMap::new();
    for episode in episodes {
        if let Some(time) = episode.time {
            by_time.entry(time).or_default().push(episode);
        }
    }
    by_time
}

/// The mean of some quantity, with the day as the unit: the doses of one day are not independent.
#[derive(Clone, Copy, Debug)]
pub struct DailyMean {
    pub value: f64,
    pub standard_error: f64,
    pub days: usize,
}

impl DailyMean {
    /// Fewer show nothing.
    pub const LEAST_DAYS: usize = 3;

    /// Days that agree more closely than `least_sd` do so by chance.
    pub fn of(
        episodes: &[&Episode],
        least_sd: f64,
        quantity: impl Fn(&Episode) -> Option<f64>,
    ) -> Option<DailyMean> {
        let of_day =
            |day: &[&Episode]| mean(&day.iter().filter_map(|episode| quantity(episode)).collect::<Vec<_>>());
        let values: Vec<f64> = episodes.chunk_by(|a, b| a.date == b.date).filter_map(of_day).collect();
        let standard_error = (variance(&values)?.max(least_sd * least_sd) / values.len() as f64).sqrt();
        (values.len() >= DailyMean::LEAST_DAYS).then_some(DailyMean {
            value: mean(&values)?,
            standard_error,
            days: values.len(),
        })
    }

    pub fn interval(self, confidence: f64) -> Option<Estimate> {
        Estimate::student(self.value, self.standard_error, (self.days - 1) as f64, confidence)
    }

    /// Whether its interval lies wholly above 0.
    pub fn is_positive(self, confidence: f64) -> bool {
        self.interval(confidence).is_some_and(|interval| interval.low > 0.0)
    }
}
