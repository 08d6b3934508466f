//! What a simulated person does, and when.

use jiff::civil::{Time, time};

use super::chance;
use crate::domain::calendar::{Calendar, minute_of_day};
use crate::domain::time::{DAY, MINUTE, Micros, SECOND};

pub const DOSES: [Time; 4] = [time(8, 0, 0, 0), time(12, 0, 0, 0), time(16, 0, 0, 0), time(20, 0, 0, 0)];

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
            Routine::Tour => TOUR[(t.div_euclid(self.step()) + (seed % 7) as i64).rem_euclid(7) as usize],
            Routine::Daily(daily) => daily.episode(seed, t),
        }
    }
}

impl Daily {
    pub fn episode(&self, seed: u64, t: Micros) -> Episode {
        let (minute, now) = (t.div_euclid(MINUTE), minute_of_day(self.calendar.local(t).time()));
        match now {
            375..465 => return Episode::of(Doing::Charging),
            ..375 | 1380.. if minute % 23 == 0 || now == 374 => return Episode::of(Doing::Turning),
            ..375 | 1380.. => return Episode::of(Doing::Sleeping),
            _ => {}
        }
        let since_dose =
            DOSES.iter().map(|dose| (now - minute_of_day(*dose)).rem_euclid(1440)).min().unwrap_or(0);
        let (off, peak) = match self.wears_off_after_minutes {
            Some(holds) => (since_dose < 30 || since_dose >= holds, (60..105).contains(&since_dose)),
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
