//! One device's night, from noon to noon.

use std::ops::Range;

use jiff::civil::Date;
use serde::Serialize;

use super::minute::{Minute, State, Stirring};
use crate::domain::calendar::{Calendar, add_days};
use crate::domain::time::{MINUTE, Micros};
use crate::signal::decimal::rounded;

/// The night runs from the first sleep of this length to the end of the last.
const SLEEP_MINUTES: usize = 10;
/// Walks this far apart are two times up.
const BETWEEN_RISINGS_MINUTES: usize = 10;
/// Changes of posture this close together are one turn.
const ONE_TURN_MINUTES: usize = 2;
/// A dropped link of up to this long does not end a still spell.
const GAP_MINUTES: usize = 2;
/// A complete night was worn for this share of the hours outside the waking ones.
const COMPLETE_SHARE: f64 = 0.7;
/// And for this share of the time from falling asleep to waking.
const COMPLETE_SLEEP_SHARE: f64 = 0.85;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Night {
    /// The evening's.
    pub date: Date,
    /// `None` if no sleep was found.
    pub sleep: Option<Sleep>,
    /// Outside the waking hours.
    pub worn_minutes: f64,
    pub complete: bool,
}

/// All counts are from `onset` to `wake`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sleep {
    pub onset: Micros,
    pub wake: Micros,
    pub sleep_minutes: f64,
    pub awake_minutes: f64,
    pub times_up: usize,
    /// Lasting changes of the arm's posture, as turning over makes.
    pub turns: usize,
    pub longest_still_minutes: usize,
}

/// The nights that one device's days touch. `timelines` are in order of date.
pub fn nights(timelines: &[(Date, impl AsRef<[Minute]>)], calendar: &Calendar) -> Vec<Night> {
    let evenings = evenings_beside(timelines.iter().map(|(date, _)| *date));
    evenings.into_iter().filter_map(|evening| of_evening(evening, timelines, calendar)).collect()
}

/// The evenings whose nights touch `dates`, which are in order.
pub fn evenings_beside(dates: impl IntoIterator<Item = Date>) -> Vec<Date> {
    let mut evenings: Vec<Date> = dates.into_iter().flat_map(|date| [add_days(date, -1), date]).collect();
    evenings.dedup();
    evenings
}

/// The night that begins on the evening of `date`. `timelines` are in order of date.
pub fn of_evening(
    date: Date,
    timelines: &[(Date, impl AsRef<[Minute]>)],
    calendar: &Calendar,
) -> Option<Night> {
    let noon = |date: Date| calendar.instant(date.at(12, 0, 0, 0));
    let span = noon(date)..noon(add_days(date, 1));
    night(date, span.start, &minutes_within(&span, timelines, calendar), calendar)
}

/// Each minute of `span`, from the days that hold it. `timelines` are in order of date.
pub fn minutes_within(
    span: &Range<Micros>,
    timelines: &[(Date, impl AsRef<[Minute]>)],
    calendar: &Calendar,
) -> Vec<Minute> {
    let dates = calendar.dates_of(span);
    let mut minutes = vec![Minute::default(); ((span.end - span.start) / MINUTE) as usize];
    for (date, timeline) in timelines.iter().filter(|(date, _)| dates.contains(date)) {
        for (start, minute) in calendar.minute_starts(*date).zip(timeline.as_ref()) {
            if span.contains(&start) {
                minutes[((start - span.start) / MINUTE) as usize] = *minute;
            }
        }
    }
    minutes
}

/// `None` if the sensor was not on the arm outside the waking hours.
fn night(date: Date, start: Micros, minutes: &[Minute], calendar: &Calendar) -> Option<Night> {
    let time_of = |index: usize| start + index as Micros * MINUTE;
    let at_night: Vec<&Minute> = (0..minutes.len())
        .filter(|&index| !calendar.is_waking(time_of(index)))
        .map(|index| &minutes[index])
        .collect();
    let worn_minutes = time(at_night.iter().copied(), |minute| minute.asleep.is_some());
    if worn_minutes == 0.0 {
        return None;
    }
    let was_worn = worn_minutes >= COMPLETE_SHARE * at_night.len() as f64;

    let known: Vec<usize> =
        (0..minutes.len()).filter(|&index| minutes[index].state != State::Missing).collect();
    let is_asleep = |index: &usize| minutes[*index].asleep == Some(true);
    let is_long_sleep = |run: &&[usize]| run.iter().all(is_asleep);
    let first = known.windows(SLEEP_MINUTES).find(is_long_sleep);
    let Some((first, last)) = first.zip(known.windows(SLEEP_MINUTES).rfind(is_long_sleep)) else {
        return Some(Night { date, sleep: None, worn_minutes, complete: was_worn });
    };
    let onset = first[0];
    let wake = last[SLEEP_MINUTES - 1] + 1;
    let in_bed = &minutes[onset..wake];
    let sleep = Sleep {
        onset: time_of(onset),
        wake: time_of(wake),
        sleep_minutes: time(in_bed, |minute| minute.asleep == Some(true)),
        awake_minutes: time(in_bed, |minute| minute.state.is_worn() && minute.asleep != Some(true)),
        times_up: episodes(in_bed, BETWEEN_RISINGS_MINUTES, |minute| minute.walking_windows() > Some(1)),
        turns: episodes(in_bed, ONE_TURN_MINUTES, |minute| minute.stirring == Stirring::Turned),
        longest_still_minutes: longest_still(in_bed),
    };
    // A night that is still going on, or whose data stops in its sleep, has no known end.
    let has_ended = known.last() >= Some(&wake) || calendar.is_waking(sleep.wake);
    let was_seen = sleep.sleep_minutes + sleep.awake_minutes >= COMPLETE_SLEEP_SHARE * in_bed.len() as f64;
    Some(Night { date, sleep: Some(sleep), worn_minutes, complete: was_worn && was_seen && has_ended })
}

/// The time that the minutes of which `holds` is true stand for.
fn time<'a>(minutes: impl IntoIterator<Item = &'a Minute>, holds: impl Fn(&Minute) -> bool) -> f64 {
    rounded(minutes.into_iter().filter(|minute| holds(minute)).map(Minute::seen_minutes).sum(), 1)
}

/// The groups of minutes of which `holds` is true, more than `apart` minutes from one another.
fn episodes(minutes: &[Minute], apart: usize, holds: impl Fn(&Minute) -> bool) -> usize {
    let found: Vec<usize> = (0..minutes.len()).filter(|&index| holds(&minutes[index])).collect();
    found.chunk_by(|a, b| b - a <= apart).count()
}

fn longest_still(minutes: &[Minute]) -> usize {
    let longest_in = |spell: &[Minute]| {
        let still: Vec<usize> = (0..spell.len()).filter(|&index| spell[index].state.is_worn()).collect();
        still.chunk_by(|a, b| b - a <= GAP_MINUTES + 1).map(|run| run[run.len() - 1] - run[0] + 1).max()
    };
    minutes.split(|minute| minute.stirring != Stirring::Still).filter_map(longest_in).max().unwrap_or(0)
}
