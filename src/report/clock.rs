//! Times of day in words, as the subject's clocks show them.

use jiff::civil::Time;
use steady_core::domain::calendar::{Calendar, days_between};
use steady_core::domain::time::Micros;

use super::words;

pub use steady_core::domain::calendar::hours_and_minutes as time;

pub fn times(times: &[Time], separator: &str) -> String {
    times.iter().copied().map(time).collect::<Vec<_>>().join(separator)
}

pub fn at(calendar: &Calendar, t: Micros) -> String {
    time(calendar.local(t).time())
}

/// With its day, unless that is today.
pub fn moment(calendar: &Calendar, t: Micros, now: Micros) -> String {
    let time = at(calendar, t);
    match days_between(calendar.date(now), calendar.date(t)) {
        0 => time,
        -1 => format!("{time} yesterday"),
        1 => format!("{time} tomorrow"),
        _ => format!("{time} on {}", words::date(calendar.date(t))),
    }
}
