//! A sensor's offsets and gains, from its still windows (van Hees and others, J Appl Physiol 2014),
//! and ENMO, which a few per cent of error in either would swamp.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::learn::stats::mean;
use crate::motion::result::WindowResult;
use crate::signal::decimal::rounded;

type Point = [f64; 3];

/// Still windows within a cell of this size are one point, or a night in one posture would outweigh the rest.
const CELL_G: f32 = 0.1;
/// Each axis must have been seen beyond this on both sides.
const COVERAGE_G: f64 = 0.3;
/// Twice the number of parameters.
const LEAST_POINTS: usize = 12;
/// Of the fit, which converges slowly.
const ROUNDS: usize = 200;
/// A shorter mean has had gravity taken out.
const LEAST_GRAVITY_G: f64 = 0.4;

/// A true value is `gain * value + offset_g`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub offset_g: [f64; 3],
    pub gain: [f64; 3],
    /// How far the still windows are from 1 g once it is applied.
    pub error_g: f64,
}

fn length(point: Point) -> f64 {
    point.iter().map(|g| g * g).sum::<f64>().sqrt()
}

impl Calibration {
    pub const NONE: Calibration = Calibration { offset_g: [0.0; 3], gain: [1.0; 3], error_g: 0.0 };

    /// Where gravity pointed. The posture gives the direction, and the finer length the size.
    pub(super) fn points(still: &[&WindowResult]) -> Vec<Point> {
        let mut cells: BTreeMap<[i32; 3], (Point, f64)> = BTreeMap::new();
        for run in still.chunk_by(|a, b| a.posture_g == b.posture_g) {
            let posture = run[0].posture_g.map(f64::from);
            if length(posture) < LEAST_GRAVITY_G {
                continue;
            }
            let lengths: f64 =
                run.iter().filter_map(|window| window.length).map(|own| f64::from(own.mean_g)).sum();
            let (sum, count) =
                cells.entry(run[0].posture_g.map(|g| (g / CELL_G).round() as i32)).or_default();
            for axis in 0..3 {
                sum[axis] += posture[axis] * lengths / length(posture);
            }
            *count += run.len() as f64;
        }
        cells.into_values().map(|(sum, count)| sum.map(|g| g / count)).collect()
    }

    fn apply(&self, point: Point) -> Point {
        std::array::from_fn(|axis| self.gain[axis] * point[axis] + self.offset_g[axis])
    }

    pub(super) fn error_g(&self, points: &[Point]) -> Option<f64> {
        let errors: Vec<f64> = points.iter().map(|point| (length(self.apply(*point)) - 1.0).abs()).collect();
        mean(&errors).map(|error| rounded(error, 4))
    }

    /// Regresses each axis on the nearest points of the unit sphere, over and over.
    pub(super) fn fit(points: &[Point]) -> Option<Calibration> {
        let is_covered = |axis: usize| {
            [-1.0, 1.0].iter().all(|side| points.iter().any(|point| side * point[axis] > COVERAGE_G))
        };
        if points.len() < LEAST_POINTS || !(0..3).all(is_covered) {
            return None;
        }
        let count = points.len() as f64;
        let centre: Point =
            std::array::from_fn(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / count);
        let spread: Point =
            std::array::from_fn(|axis| points.iter().map(|point| (point[axis] - centre[axis]).powi(2)).sum());
        let mut fit = Calibration::NONE;
        for _ in 0..ROUNDS {
            let mut sums = [0.0; 3];
            let mut products = [0.0; 3];
            for point in points {
                let corrected = fit.apply(*point);
                let scale = length(corrected).recip();
                for axis in 0..3 {
                    sums[axis] += corrected[axis] * scale;
                    products[axis] += corrected[axis] * scale * (point[axis] - centre[axis]);
                }
            }
            fit.gain = std::array::from_fn(|axis| products[axis] / spread[axis]);
            fit.offset_g = std::array::from_fn(|axis| sums[axis] / count - fit.gain[axis] * centre[axis]);
        }
        let error_g = fit.error_g(points)?;
        Some(Calibration {
            offset_g: fit.offset_g.map(|g| rounded(g, 4)),
            gain: fit.gain.map(|gain| rounded(gain, 4)),
            error_g,
        })
    }

    /// The mean of the vector's length less 1 g, counting less as 0. The length is taken as normal about
    /// its corrected mean, which is exact when that mean is 1 g or far from it.
    pub(super) fn enmo_g(&self, window: &WindowResult) -> Option<f64> {
        let own = window.length?;
        let posture = window.posture_g.map(f64::from);
        let correction = if length(posture) > LEAST_GRAVITY_G {
            length(self.apply(posture)) / length(posture)
        } else {
            1.0
        };
        let excess = f64::from(own.mean_g) * correction - 1.0;
        let sd = f64::from(own.deviation_g) * correction * std::f64::consts::FRAC_PI_2.sqrt();
        if excess.abs() >= 4.0 * sd {
            return Some(excess.max(0.0));
        }
        let normal = Normal::standard();
        Some(sd * normal.pdf(excess / sd) + excess * normal.cdf(excess / sd))
    }
}
