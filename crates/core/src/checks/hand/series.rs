//! Three axes of one sensor, sampled as unevenly as a browser does it.

use super::fault::Fault;
use crate::learn::stats::variance;
use crate::signal::order::median;

pub(super) const MAX_SECONDS: f64 = 300.0;
/// The widest gyroscopes span ±4000.
pub(super) const MAX_DEG_S: f64 = 5000.0;
const MIN_SECONDS: f64 = 4.0;
/// Five samples to a cycle of the fastest hand.
const MIN_RATE_HZ: f64 = 25.0;
/// A longer gap could hide a whole cycle.
const MAX_GAP_SECONDS: f64 = 0.2;
/// An interval of this many usual ones is a gap.
const GAP_INTERVALS: f64 = 2.5;
/// The share of the time that may lie in gaps.
const MAX_LOST: f64 = 0.1;
/// Samples that a busy browser hands over in a bunch have nearly one time and different values, which
/// would throw a curve through them far out. One within this share of the mean interval is passed over.
const BUNCHED: f64 = 0.4;
/// These raise a matrix to the power 4096, which parts even axes whose variances are within 1%.
const SQUARINGS: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Series {
    /// They do not go back.
    pub(super) seconds: Vec<f64>,
    pub(super) xyz: Vec<[f64; 3]>,
}

impl FromIterator<(f64, [f64; 3])> for Series {
    fn from_iter<I: IntoIterator<Item = (f64, [f64; 3])>>(samples: I) -> Series {
        let (seconds, xyz) = samples.into_iter().unzip();
        Series { seconds, xyz }
    }
}

impl Series {
    /// The samples that can be measured, with times that rise from 0.
    pub(super) fn usable(&self) -> Result<Series, Fault> {
        let (Some(first), Some(last)) = (self.seconds.first(), self.seconds.last()) else {
            return Err(Fault::TooShort);
        };
        let length = last - first;
        if length < MIN_SECONDS {
            return Err(Fault::TooShort);
        }
        let least_interval = BUNCHED * length / self.seconds.len() as f64;
        let mut kept = Series::default();
        for (second, xyz) in self.seconds.iter().map(|second| second - first).zip(&self.xyz) {
            if kept.seconds.last().is_none_or(|previous| second - previous >= least_interval) {
                kept.seconds.push(second);
                kept.xyz.push(*xyz);
            }
        }
        let intervals: Vec<f64> = kept.seconds.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let usual = median(&intervals).ok_or(Fault::TooShort)?;
        if usual > 1.001 / MIN_RATE_HZ {
            return Err(Fault::RateTooLow);
        }
        let gap = (GAP_INTERVALS * usual).max(1.0 / MIN_RATE_HZ);
        let lost: f64 = intervals.iter().filter(|&&interval| interval > gap).sum();
        if lost > MAX_LOST * length || intervals.iter().any(|&interval| interval > MAX_GAP_SECONDS) {
            return Err(Fault::LostSamples);
        }
        Ok(kept)
    }

    pub(super) fn axis(&self, axis: usize) -> Vec<f64> {
        self.xyz.iter().map(|xyz| xyz[axis]).collect()
    }

    /// The RMS length of the vector about its mean.
    pub(super) fn spread(&self) -> Option<f64> {
        (0..3).map(|axis| variance(&self.axis(axis))).sum::<Option<f64>>().map(f64::sqrt)
    }

    /// Each sample's part along the direction in which the samples vary most.
    pub(super) fn along_main_axis(&self) -> Vec<f64> {
        let count = self.xyz.len() as f64;
        let centre: [f64; 3] = std::array::from_fn(|axis| self.axis(axis).iter().sum::<f64>() / count);
        let product = |a: usize, b: usize| -> f64 {
            self.xyz.iter().map(|xyz| (xyz[a] - centre[a]) * (xyz[b] - centre[b])).sum()
        };
        let mut scatter: Matrix = std::array::from_fn(|a| std::array::from_fn(|b| product(a, b)));
        // In a high power of the matrix, every row points along its first eigenvector.
        for _ in 0..SQUARINGS {
            scatter = squared_to_scale(&scatter);
        }
        let longest = scatter.into_iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b))).unwrap_or_default();
        let length = dot(&longest, &longest).sqrt().max(f64::MIN_POSITIVE);
        self.xyz.iter().map(|xyz| dot(xyz, &longest) / length).collect()
    }
}

type Matrix = [[f64; 3]; 3];

fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The square of a symmetric matrix, scaled so that squaring it again does not overflow.
fn squared_to_scale(matrix: &Matrix) -> Matrix {
    let trace = matrix.iter().map(|row| dot(row, row)).sum::<f64>().max(f64::MIN_POSITIVE);
    matrix.map(|row| matrix.map(|column| dot(&row, &column) / trace))
}
