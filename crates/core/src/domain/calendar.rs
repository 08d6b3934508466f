//! A subject's local days and waking hours.

use std::ops::{Range, RangeInclusive};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time, time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::domain::dated::Dated;
use crate::domain::time::{MINUTE, Micros, timestamp};

/// `days` later, or earlier if negative.
pub fn add_days(date: Date, days: i64) -> Date {
    date.saturating_add(jiff::SignedDuration::from_hours(24 * days))
}

pub fn days_between(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_hours() / 24
}

pub fn dates(first: Date, last: Date) -> impl DoubleEndedIterator<Item = Date> {
    (0..=days_between(first, last)).map(move |days| add_days(first, days))
}

pub fn monday_of(date: Date) -> Date {
    add_days(date, -i64::from(date.weekday().to_monday_zero_offset()))
}

/// By the clock, from 0 to 1439.
pub fn minute_of_day(time: Time) -> i32 {
    i32::from(time.hour()) * 60 + i32::from(time.minute())
}

/// Such as "08:00".
pub fn hours_and_minutes(time: Time) -> String {
    time.strftime("%H:%M").to_string()
}

/// The hours in which a person is usually up. They may run across midnight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waking {
    pub from: Time,
    pub to: Time,
}

impl Default for Waking {
    fn default() -> Waking {
        Waking { from: time(8, 0, 0, 0), to: time(22, 0, 0, 0) }
    }
}

impl Waking {
    fn contains(self, time: Time) -> bool {
        match self.from < self.to {
            true => self.from <= time && time < self.to,
            false => self.from <= time || time < self.to,
        }
    }
}

/// Days follow one another without gap or overlap, also across a change of zone. A day begins when
/// the subject's clocks first reach its date, so the day of a journey is longer or shorter.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: Dated<TimeZone>,
    pub waking: Dated<Waking>,
}

impl Calendar {
    /// With the usual waking hours.
    pub fn in_zone(zone: TimeZone) -> Calendar {
        Calendar { zone: Dated::always(zone), waking: Dated::default() }
    }

    /// What the subject's clocks showed.
    pub fn local(&self, t: Micros) -> DateTime {
        self.zone.at(t).to_datetime(timestamp(t))
    }

    /// The day that `t` lies in.
    pub fn date(&self, t: Micros) -> Date {
        let begun = self.zone.periods().filter(|(span, _)| span.start <= t);
        let reached = begun.map(|(span, zone)| zone.to_datetime(timestamp(t.min(span.end - 1))).date());
        reached.max().unwrap_or(Date::MIN)
    }

    /// A time that the clocks skipped is taken as after the change, and a repeated one as the first.
    pub fn instant(&self, local: DateTime) -> Micros {
        let beyond = if local.year() < 0 { Timestamp::MIN } else { Timestamp::MAX };
        for (span, zone) in self.zone.periods() {
            let t = zone.to_timestamp(local).unwrap_or(beyond).as_microsecond();
            if t < span.end {
                return t.max(span.start);
            }
        }
        beyond.as_microsecond()
    }

    /// 24 hours long, unless the clocks or the zone changed.
    pub fn day(&self, date: Date) -> Range<Micros> {
        self.instant(date.into())..self.instant(add_days(date, 1).into())
    }

    /// From the start of the first day to the end of the last.
    pub fn span(&self, dates: &RangeInclusive<Date>) -> Range<Micros> {
        self.day(*dates.start()).start..self.day(*dates.end()).end
    }

    /// The start of each of a day's minutes.
    pub fn minute_starts(&self, date: Date) -> impl Iterator<Item = Micros> + use<> {
        self.day(date).step_by(MINUTE as usize)
    }

    /// The days that hold any of `span`.
    pub fn dates_of(&self, span: &Range<Micros>) -> RangeInclusive<Date> {
        self.date(span.start)..=self.date(span.end - 1)
    }

    pub fn is_waking(&self, t: Micros) -> bool {
        self.waking.at(t).contains(self.local(t).time())
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use jiff::tz::offset;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::domain::dated::Since;
    use crate::domain::time::{DAY, HOUR};

    #[test]
    fn a_journey_west_lengthens_its_own_day_and_no_earlier_one() {
        let home = Calendar::in_zone(TimeZone::fixed(offset(1)));
        let mut away = home.clone();
        away.zone
            .set(TimeZone::fixed(offset(-5)), Since::Time(home.instant(date(2026, 1, 6).at(3, 0, 0, 0))));
        assert_eq!(away.day(date(2026, 1, 5)), home.day(date(2026, 1, 5)));
        let journey = away.day(date(2026, 1, 6));
        assert_eq!(journey.end - journey.start, 30 * HOUR);
    }

    #[test]
    fn every_instant_lies_in_one_day_whatever_the_journeys() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..200 {
            let mut calendar = Calendar::in_zone(TimeZone::UTC);
            let mut since = 0;
            for _ in 0..4 {
                since += rng.random_range(0..2 * DAY);
                calendar.zone.set(TimeZone::fixed(offset(rng.random_range(-12..=14))), Since::Time(since));
            }
            for t in (-DAY..9 * DAY).step_by(HOUR as usize / 3) {
                assert!(calendar.day(calendar.date(t)).contains(&t), "{t} in {calendar:?}");
            }
        }
    }
}
