//! Each measure against the time since a dose.
//!
//! The unit is the dose: each gives one value for each half hour after it, until the next dose.

use serde::Serialize;

use super::adherence::Dose;
use super::minute::{Minute, level};
use super::usual::LEAST_MINUTES;
use crate::domain::time::{MINUTE, Micros};
use crate::learn::stats::quartiles;
use crate::measures::{Measure, charted};

pub const BIN_MINUTES: usize = 30;
pub const BINS: usize = 12;
/// A median of fewer doses is not shown.
pub const LEAST_DOSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    pub from_minute: usize,
    pub doses: usize,
    /// The lower quartile, the median and the upper quartile over the doses.
    pub quartiles: Option<[f64; 3]>,
}

#[derive(Clone, Serialize)]
pub struct Curve {
    pub measure: &'static Measure,
    pub bins: Vec<Bin>,
}

#[derive(Clone, Serialize)]
pub struct Response {
    /// Doses with data after them.
    pub recorded_doses: usize,
    pub scheduled_doses: usize,
    /// One for each measure that is charted, in the order of the table.
    pub curves: Vec<Curve>,
}

impl Curve {
    pub fn has_values(&self) -> bool {
        self.bins.iter().any(|bin| bin.quartiles.is_some())
    }
}

impl Response {
    pub fn curve(&self, measure: &Measure) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.measure.key == measure.key)
    }
}

/// `timeline` holds consecutive minutes from `start`.
pub fn response(start: Micros, timeline: &[Minute], doses: &[Dose]) -> Response {
    let place = |t: Micros| (t - start).div_euclid(MINUTE).clamp(0, timeline.len() as i64) as usize;
    let mut has_data = vec![false; doses.len()];
    let mut curves = Vec::new();

    for measure in charted() {
        let mut bins: [Vec<f64>; BINS] = Default::default();
        for (index, dose) in doses.iter().enumerate() {
            let end = doses.get(index + 1).map_or(timeline.len(), |next| place(next.t));
            let edge = |bin: usize| place(dose.t + (bin * BIN_MINUTES) as i64 * MINUTE).min(end);
            for (bin, values) in bins.iter_mut().enumerate() {
                let value = level(measure, &timeline[edge(bin)..edge(bin + 1)], LEAST_MINUTES);
                has_data[index] |= value.is_some();
                values.extend(value);
            }
        }
        curves.push(Curve {
            measure,
            bins: bins.iter().enumerate().map(|(index, values)| bin(index, values)).collect(),
        });
    }
    let with_data = |recorded: bool| {
        doses.iter().zip(&has_data).filter(|(dose, has_data)| **has_data && dose.recorded == recorded).count()
    };
    Response { recorded_doses: with_data(true), scheduled_doses: with_data(false), curves }
}

fn bin(index: usize, values: &[f64]) -> Bin {
    let quartiles = quartiles(values).filter(|_| values.len() >= LEAST_DOSES);
    Bin { from_minute: index * BIN_MINUTES, doses: values.len(), quartiles }
}
