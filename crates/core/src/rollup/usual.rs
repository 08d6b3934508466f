//! A person's usual range of a measure, by the half hour.

use serde::Serialize;

use super::minute::{Minute, level};
use crate::domain::diary::HALF_HOUR_MINUTES;
use crate::learn::stats::quantile;
use crate::measures::Measure;

/// A half hour needs this many minutes with the measure to give a value.
pub const LEAST_MINUTES: usize = 5;
/// About a day's worth.
const LEAST_HALF_HOURS: usize = 16;
/// A range is never taken as narrower than ±10%, or a person who hardly varies would seem to swing.
const LEAST_HALF_WIDTH: f64 = 0.1;

/// Four in five half hours lie within `median ± half_width`, or would if they lay evenly about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Usual {
    pub median: f64,
    pub half_width: f64,
}

impl Usual {
    /// `None` from too few half hours.
    pub fn of<'a>(measure: &Measure, days: impl IntoIterator<Item = &'a [Minute]>) -> Option<Usual> {
        let half_hours = days.into_iter().flat_map(|minutes| minutes.chunks(HALF_HOUR_MINUTES));
        let levels: Vec<f64> =
            half_hours.filter_map(|minutes| level(measure, minutes, LEAST_MINUTES)).collect();
        let half_width = (quantile(&levels, 0.9)? - quantile(&levels, 0.1)?) / 2.0;
        let usual = Usual { median: quantile(&levels, 0.5)?, half_width: half_width.max(LEAST_HALF_WIDTH) };
        (levels.len() >= LEAST_HALF_HOURS).then_some(usual)
    }

    /// 0 at the median, and ±1 at the ends of the usual range.
    pub fn relate(self, value: f64) -> f64 {
        (value - self.median) / self.half_width
    }
}
