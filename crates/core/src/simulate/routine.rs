//! What a simulated person does, and when.

use std::ops::Range;

use jiff::civil::{Time, time};

use super::chance;
use crate::domain::calendar::{Calendar, minute_of_day};
use crate::domain::time::{DAY, MINUTE, Micros, SECOND};

pub const DOSES: [Time; 4] = [time(8, 0, 0, 0), time(12, 0, 0, 0), time(16, 0, 0, 0), time(20, 0, 0, 0)];

// Minutes of the day.
const CHARGING_FROM: i32 = 6 * 60 + 15;
const UP_FROM: i32 = 7 * 60 + 45;
const ASLEEP_FROM: i32 = 23 * 60;

const TURNS_EVERY_MINUTES: i64 = 23;
/// A dose begins to work after this long.
const ONSET_MINUTES: i32 = 30;
/// The time after a dose in which it may bring dyskinesia.
const PEAK_MINUTES: Range<i32> = 60..105;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doing {
    /// The sensor lies on a table.
    Charging,
    Sleeping,
    /// A minute of sleep with a turn in it.
    Turning,
    Sitting,
    Chore,
    Walking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Episode {
    pub doing: Doing,
    pub tremor: bool,
    pub dyskinesia: bool,
    /// Slower and smaller movement.
    pub slow: bool,
}

impl Episode {
    const fn of(doing: Doing) -> Episode {
        Episode { doing, tremor: false, dyskinesia: false, slow: false }
    }
}

#[derive(Clone, Debug)]
pub enum Routine {
    /// Half a minute of each thing in turn, whatever the hour.
    Tour,
    Daily(Daily),
}

/// Asleep from 23:00, the sensor charging from 06:15, up at 07:45, with four doses a day.
#[derive(Clone, Debug)]
pub struct Daily {
    pub calendar: Calendar,
    /// How long a dose holds. With `None`, symptoms come at random.
    pub wears_off_after_minutes: Option<i32>,
    /// The share of waking time spent walking.
    pub walking_share: f32,
    pub has_tremor: bool,
}

impl Routine {
    /// How long each episode lasts.
    pub fn step(&self) -> Micros {
        match self {
            Routine::Tour => 30 * SECOND,
            Routine::Daily(_) => MINUTE,
        }
    }

    pub fn episode(&self, seed: u64, t: Micros) -> Episode {
        const TOUR: [Episode; 7] = [
            Episode::of(Doing::Sitting),
            Episode { tremor: true, ..Episode::of(Doing::Sitting) },
            Episode::of(Doing::Chore),
            Episode::of(Doing::Walking),
            Episode { dyskinesia: true, ..Episode::of(Doing::Sitting) },
            Episode { slow: true, ..Episode::of(Doing::Chore) },
            Episode { tremor: true, ..Episode::of(Doing::Sitting) },
        ];
        match self {
            Routine::Tour => {
                let first = (seed % TOUR.len() as u64) as i64;
                TOUR[(first + t.div_euclid(self.step())).rem_euclid(TOUR.len() as i64) as usize]
            }
            Routine::Daily(daily) => daily.episode(seed, t),
        }
    }
}

impl Daily {
    pub fn episode(&self, seed: u64, t: Micros) -> Episode {
        let minute = t.div_euclid(MINUTE);
        let now = minute_of_day(self.calendar.local(t).time());
        match now {
            CHARGING_FROM..UP_FROM => return Episode::of(Doing::Charging),
            ..CHARGING_FROM | ASLEEP_FROM..
                if minute % TURNS_EVERY_MINUTES == 0 || now == CHARGING_FROM - 1 =>
            {
                return Episode::of(Doing::Turning);
            }
            ..CHARGING_FROM | ASLEEP_FROM.. => return Episode::of(Doing::Sleeping),
            _ => {}
        }
        let since_dose =
            DOSES.iter().map(|dose| (now - minute_of_day(*dose)).rem_euclid(1440)).min().unwrap_or(0);
        // Dividing the minute makes a draw hold for that many of them.
        let (off, peak) = match self.wears_off_after_minutes {
            Some(holds) => {
                (since_dose < ONSET_MINUTES || since_dose >= holds, PEAK_MINUTES.contains(&since_dose))
            }
            None => (chance(seed, minute / 20, 1) < 0.3, chance(seed, minute / 20, 2) < 0.1),
        };
        let walking_share = self.walking_share * (0.7 + 0.6 * chance(seed, t.div_euclid(DAY), 3));
        let doing = if chance(seed, minute / 3, 4) < walking_share {
            Doing::Walking
        } else if chance(seed, minute / 2, 5) < 0.4 || minute % 12 == 0 {
            Doing::Chore
        } else {
            Doing::Sitting
        };
        Episode {
            doing,
            tremor: self.has_tremor
                && doing == Doing::Sitting
                && chance(seed, minute / 4, 6) < if off { 0.75 } else { 0.08 },
            dyskinesia: peak && !off && doing != Doing::Walking && chance(seed, minute / 5, 7) < 0.7,
            slow: off,
        }
    }
}
