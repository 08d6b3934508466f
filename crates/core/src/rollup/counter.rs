//! The readings of a step counter, with its resets, corrections, dips and jumps.

use super::steps::Interval;
use crate::domain::activity::MAX_STEPS_A_SECOND;
use crate::domain::calendar::Calendar;
use crate::domain::device::Counter;
use crate::domain::time::{DAY, HOUR, Micros, SECOND};

/// A dip that has not recovered within this was a reset.
pub const LONGEST_DIP: Micros = 3 * HOUR;
/// A late sync can bring this many steps at once.
const MOST_IN_A_SYNC: u32 = 30_000;
/// A total that falls below this share of the highest was reset.
const RESET_SHARE: f64 = 0.5;
/// From one day to the next this share is enough, as in Home Assistant.
const OVERNIGHT_RESET_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub t: Micros,
    pub total: u32,
}

#[derive(Debug, Default)]
pub struct Steps {
    pub intervals: Vec<Interval>,
    /// When it rose by more than anyone can walk. Those steps do not count.
    pub jumps: Vec<Micros>,
}

/// `readings` are in order of time.
pub fn between(readings: &[Reading], counter: Counter, calendar: &Calendar) -> Steps {
    // A reading at midnight closes the day before.
    let date = |reading: &Reading| calendar.date(reading.t - 1);
    let mut steps = Steps::default();
    // The time of the last reading that was believed, and the highest total since the last reset.
    let mut last: Option<Reading> = None;
    for (index, reading) in readings.iter().enumerate() {
        let is_same_day = last.is_some_and(|last| date(&last) == date(reading));
        if counter == Counter::Daily && !is_same_day {
            last = Some(Reading { t: calendar.day(date(reading)).start, total: 0 });
        }
        let Some(before) = last.replace(*reading) else { continue };
        let walkable = ((reading.t - before.t) / SECOND)
            .saturating_mul(MAX_STEPS_A_SECOND.into())
            .min(u32::MAX.into()) as u32;
        let mut from = before.total;
        if reading.total < before.total {
            let later = readings[index..]
                .iter()
                .take_while(|later| later.t <= reading.t + LONGEST_DIP && date(later) == date(reading));
            if is_same_day && recovers(later, before.total) {
                last = Some(before);
                continue;
            }
            if is_reset(before.total, reading.total, is_same_day, walkable) {
                from = 0;
            }
        }
        let added = reading.total.saturating_sub(from);
        if added > walkable.saturating_add(MOST_IN_A_SYNC) {
            steps.jumps.push(reading.t);
            continue;
        }
        last = Some(Reading { t: reading.t, total: reading.total.max(from) });
        if reading.t - before.t <= DAY + HOUR {
            steps.intervals.push(Interval { start: before.t, end: reading.t, steps: added });
        }
    }
    steps
}

/// Whether it comes back to `highest` in one leap, as it would not by walking after a reset.
fn recovers<'a>(mut later: impl Iterator<Item = &'a Reading>, highest: u32) -> bool {
    let Some(lowest) = later.next().map(|reading| reading.total) else { return false };
    let mut previous = lowest;
    for reading in later {
        if reading.total >= highest {
            return reading.total - previous >= (highest - lowest) / 2;
        }
        previous = reading.total;
    }
    false
}

/// Otherwise it was corrected, and no step counts until it passes its highest total again.
fn is_reset(highest: u32, total: u32, is_same_day: bool, walkable: u32) -> bool {
    let share = f64::from(total) / f64::from(highest);
    share < RESET_SHARE || (share < OVERNIGHT_RESET_SHARE && !is_same_day && total <= walkable)
}
