//! One person's weeks, and which of them can be used.

use anyhow::{Result, bail, ensure};
use jiff::civil::{Date, ISOWeekDate, Weekday, date};

use super::constants::DAYS;
use crate::domain::calendar::days_between;

pub(super) const MINUTES_A_DAY: f64 = 1440.0;
/// Three recorded days are the fewest that are commonly taken to stand for a week's activity.
pub(super) const MIN_RECORDED_DAYS: u8 = 3;
/// Longer gaps are masked, as the method proposes.
const MAX_INTERPOLATED_DAYS: usize = 2;
/// Thirty years. The network's working memory grows by 40 kB a week.
const MAX_WEEKS: usize = 1600;
/// ISO weeks are counted from this.
const A_MONDAY: Date = date(2001, 1, 1);

/// Ambulatory minutes from Monday to Sunday. `None` is a day that was not recorded.
pub(super) type Minutes = [Option<f64>; DAYS];

#[derive(Clone, Debug, PartialEq)]
pub struct Week {
    /// The ISO year, unless the weeks are merely counted.
    pub year: Option<i16>,
    pub number: u16,
    pub minutes: Minutes,
    /// What measured the minutes; may be empty. Each source has a series of its own, which continues across gaps.
    pub source: String,
    /// Consecutive weeks differ by one.
    pub(super) ordinal: i32,
}

impl Week {
    pub fn iso(year: i16, number: u16, minutes: Minutes) -> Result<Self> {
        let monday =
            i8::try_from(number).ok().and_then(|week| ISOWeekDate::new(year, week, Weekday::Monday).ok());
        let Some(monday) = monday else { bail!("the ISO year {year} has no week {number}") };
        let days = days_between(A_MONDAY, monday.date());
        Ok(Self { year: Some(year), ordinal: (days / 7) as i32, ..Self::counted(number, minutes) })
    }

    /// A week that is known only by its place in a count.
    pub fn counted(number: u16, minutes: Minutes) -> Self {
        Self { year: None, number, minutes, source: String::new(), ordinal: number.into() }
    }

    pub fn with_source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }

    pub fn recorded_days(&self) -> u8 {
        self.minutes.iter().flatten().count() as u8
    }

    /// The mean of the recorded days.
    pub(super) fn mean_minutes(&self) -> f64 {
        self.minutes.iter().flatten().sum::<f64>() / f64::from(self.recorded_days())
    }

    pub(super) fn name(&self) -> String {
        let of_year = self.year.map(|year| format!(" of {year}"));
        format!("week {}{}", self.number, of_year.unwrap_or_default())
    }
}

/// Weeks in order, none twice. Any may be absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    weeks: Vec<Week>,
}

/// A week with enough recorded days.
#[derive(Clone, Debug)]
pub(super) struct Usable {
    /// Its place in the series.
    pub at: usize,
    /// Calendar weeks since the first usable week of its stretch.
    pub elapsed: usize,
    /// With short gaps interpolated.
    pub minutes: Minutes,
}

impl Series {
    /// Takes the weeks in any order.
    pub fn new(mut weeks: Vec<Week>) -> Result<Self> {
        ensure!(weeks.len() <= MAX_WEEKS, "{} weeks are more than the limit of {MAX_WEEKS}", weeks.len());
        weeks.sort_by_key(|week| week.ordinal);
        for pair in weeks.windows(2) {
            ensure!(pair[0].year.is_some() == pair[1].year.is_some(), "only some of the weeks have a year");
            ensure!(pair[0].ordinal != pair[1].ordinal, "{} is given twice", pair[0].name());
        }
        for week in &weeks {
            let possible =
                week.minutes.iter().flatten().all(|minutes| (0.0..=MINUTES_A_DAY).contains(minutes));
            ensure!(possible, "{} has a day outside 0–{MINUTES_A_DAY} minutes", week.name());
        }
        Ok(Self { weeks })
    }

    pub fn weeks(&self) -> &[Week] {
        &self.weeks
    }

    /// The usable weeks of each source, in the order in which the sources first appear. No stretch is empty.
    pub(super) fn stretches(&self) -> Vec<Vec<Usable>> {
        let mut by_source: Vec<Vec<usize>> = Vec::new();
        for at in (0..self.weeks.len()).filter(|&at| self.weeks[at].recorded_days() >= MIN_RECORDED_DAYS) {
            match by_source.iter_mut().find(|places| self.weeks[places[0]].source == self.weeks[at].source) {
                Some(places) => places.push(at),
                None => by_source.push(vec![at]),
            }
        }
        let stretches = by_source.iter().map(|places| {
            let elapsed = |at: usize| (self.weeks[at].ordinal - self.weeks[places[0]].ordinal) as usize;
            places
                .iter()
                .map(|&at| Usable { at, elapsed: elapsed(at), minutes: self.interpolated(at) })
                .collect()
        });
        stretches.collect()
    }

    /// Bridges short gaps from the week itself and the one before it, never the one after: else
    /// more walking on a Monday could reach back into the state that weighs its own week.
    fn interpolated(&self, at: usize) -> Minutes {
        let week = &self.weeks[at];
        let before = self.weeks[..at].last();
        let before =
            before.filter(|before| before.ordinal + 1 == week.ordinal && before.source == week.source);
        let mut days = [before.map_or([None; DAYS], |before| before.minutes), week.minutes].concat();
        let recorded: Vec<(usize, f64)> = (0..days.len()).filter_map(|day| Some((day, days[day]?))).collect();
        for pair in recorded.windows(2) {
            let (first, from) = pair[0];
            let (last, to) = pair[1];
            if last - first > MAX_INTERPOLATED_DAYS + 1 {
                continue;
            }
            for (step, day) in days[first..last].iter_mut().enumerate().skip(1) {
                let share = step as f64 / (last - first) as f64;
                *day = Some(from * (1.0 - share) + to * share);
            }
        }
        std::array::from_fn(|day| days[DAYS + day])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A negative value is a missing day.
    fn week(number: u16, minutes: [i32; DAYS]) -> Week {
        Week::counted(number, minutes.map(|minutes| (minutes >= 0).then_some(minutes.into())))
    }

    fn filled(weeks: Vec<Week>) -> Vec<[i32; DAYS]> {
        let usable = Series::new(weeks).unwrap().stretches().concat();
        usable.iter().map(|week| week.minutes.map(|day| day.map_or(-1, |day| day.round() as i32))).collect()
    }

    #[test]
    fn gaps_of_two_days_are_bridged_and_longer_ones_masked() {
        assert_eq!(filled(vec![week(1, [10, -1, -1, 40, 0, -1, 8])]), [[10, 20, 30, 40, 0, 4, 8]]);
        assert_eq!(filled(vec![week(1, [-1, 5, -1, -1, -1, 9, 9])]), [[-1, 5, -1, -1, -1, 9, 9]]);
    }

    #[test]
    fn a_gap_is_bridged_from_the_adjacent_week_before_and_never_from_the_next() {
        let first = [1, 1, 1, 1, 1, 30, -1];
        let second = [-1, 60, 1, 1, 1, 1, 1];
        assert_eq!(filled(vec![week(1, first), week(2, second)]), [first, [50, 60, 1, 1, 1, 1, 1]]);
        assert_eq!(filled(vec![week(1, first), week(3, second)]), [first, second]);
        assert_eq!(filled(vec![week(1, first), week(2, second).with_source("ring")]), [first, second]);
    }

    #[test]
    fn weeks_are_consecutive_across_short_and_long_years() {
        let ordinal = |year, number| Week::iso(year, number, [None; DAYS]).unwrap().ordinal;
        assert_eq!(ordinal(2021, 1) - ordinal(2020, 52), 2);
        assert_eq!(ordinal(2022, 1) - ordinal(2021, 52), 1);
        assert_eq!(ordinal(2001, 1) - ordinal(2000, 52), 1);
        assert!(Week::iso(2021, 53, [None; DAYS]).is_err());
    }

    #[test]
    fn a_repeated_week_or_an_impossible_day_is_refused() {
        assert!(Series::new(vec![week(2, [1; DAYS]), week(1, [1; DAYS]), week(2, [1; DAYS])]).is_err());
        assert!(Series::new(vec![week(1, [1441; DAYS])]).is_err());
        assert!(Series::new(vec![Week::counted(1, [Some(f64::NAN); DAYS])]).is_err());
    }
}
