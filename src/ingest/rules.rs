//! What is asked of the time in any record, whichever way it came in.

use steady_core::domain::activity::Activity;
use steady_core::domain::sample::time_span;
use steady_core::domain::time::{CLOCK_TOLERANCE, HOUR, Micros};
use steady_core::wire::message;
use steady_core::wire::record::{Record, Refusal};

/// When something dated `t` may be taken in, if that is not yet.
pub fn held_until(t: Micros, now: Micros) -> Option<Micros> {
    Some(t - CLOCK_TOLERANCE).filter(|&due| due > now)
}

/// The latest instant that a record speaks of, if it has one. A time that cannot be true is refused.
pub fn checked_time(record: &Record) -> Result<Option<Micros>, Refusal> {
    /// A date begins first in the zone this far ahead of UTC.
    const EARLIEST_ZONE: Micros = 14 * HOUR;
    let (earliest, latest) = match record {
        Record::Accel(samples) => match time_span(samples) {
            Some(span) => span.into_inner(),
            None => return Ok(None),
        },
        Record::Activity(Activity::Daily { date, .. }) => {
            return Ok(steady_core::files::time::at_offset((*date).into(), jiff::tz::Offset::UTC)
                .map(|t| t - EARLIEST_ZONE));
        }
        Record::Activity(Activity::Interval { t, .. } | Activity::Counter { t, .. }) => (*t, *t),
        Record::Event(event) => (event.t, event.t),
        Record::Battery { .. } => return Ok(None),
    };
    message::check_time(earliest).and(message::check_time(latest)).map(Some)
}
