//! Faults that make a sensor's numbers wrong. Their time is left out, and the day says why.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::sensor::distance;
use crate::learn::stats::median;
use crate::measures::walking;
use crate::motion::result::WindowResult;

/// A verdict on the sensor holds for this many minutes either side of its evidence.
pub(super) const REACH: usize = 60;
/// Minutes in which the arm plainly moved and one axis did not.
const STUCK_LEAST_MINUTES: usize = 3;
/// A turn of 9°, which no axis of a real arm can sit out to the last count.
const STUCK_TURN_G: f32 = 0.15;
/// Nor can one sit out movement of this size.
const STUCK_MOTION_G: f32 = 0.06;
/// At rest an uncalibrated sensor reads within this.
const TRUE_GRAVITY_G: RangeInclusive<f64> = 0.7..=1.26;
/// Or under this, if the device takes gravity out.
const NO_GRAVITY_G: f64 = 0.08;
/// A window is calm if its RMS is under this, plus a tenth of its mean.
const CALM_G: f32 = 0.02;
/// The scale is judged from this many of the nearest minutes with calm windows.
const SCALE_MINUTES: usize = 5;

/// The numbers are stored.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::FromRepr,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Problem {
    ClockReset = 1,
    WrongRate = 2,
    StuckAxis = 3,
    WrongScale = 4,
    Clipping = 5,
    CounterJump = 6,
}

impl Problem {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What is wrong, and what to do.
    pub fn advice(self) -> &'static str {
        match self {
            Problem::ClockReset => "its clock had reset to the year 2000. Set its clock",
            Problem::WrongRate => {
                "it samples at another rate than its messages state. Correct the rate in its settings"
            }
            Problem::StuckAxis => "one of its axes was stuck. Restart it, or replace it",
            Problem::WrongScale => "at rest it did not read 1 g. Check the unit and range in its settings",
            Problem::Clipping => "movement went beyond its range. Set a range of ±8 g",
            Problem::CounterJump => "its step counter jumped by more than anyone can walk. Restart it",
        }
    }
}

/// For each of a row of consecutive minutes.
pub fn of_minutes(minutes: &[&[WindowResult]]) -> Vec<Option<Problem>> {
    let stuck = stuck(minutes);
    let wrongly_scaled = wrongly_scaled(minutes);
    let problem = |index: usize| match minutes[index] {
        [] => None,
        _ if stuck[index] => Some(Problem::StuckAxis),
        _ if wrongly_scaled[index] => Some(Problem::WrongScale),
        windows => is_clipped(windows).then_some(Problem::Clipping),
    };
    (0..minutes.len()).map(problem).collect()
}

/// Running clips a narrow sensor too, and is still recognised, so it stays.
fn is_clipped(windows: &[WindowResult]) -> bool {
    let clipped = windows.iter().filter(|window| window.quality.is_clipped).count();
    2 * clipped > windows.len() && 2 * walking::count(windows) < windows.len()
}

fn stuck(minutes: &[&[WindowResult]]) -> Vec<bool> {
    let constant_axes = |windows: &[WindowResult]| {
        windows.iter().fold(0b111, |axes, window| axes & window.quality.constant_axes)
    };
    let is_evidence = |windows: &[WindowResult]| {
        let turned =
            windows.iter().any(|window| distance(window.posture_g, windows[0].posture_g) >= STUCK_TURN_G);
        // A tremor, or a gentle sway, can lie across one axis and leave it alone.
        let moving = windows
            .iter()
            .filter(|window| window.motion_g >= STUCK_MOTION_G && window.tremor.is_none())
            .count();
        turned || (constant_axes(windows).count_ones() == 1 && 2 * moving > windows.len())
    };
    let mut stuck = vec![false; minutes.len()];
    for axis in 0..3 {
        let is_constant = |windows: &[WindowResult]| constant_axes(windows) >> axis & 1 == 1;
        let mut first = 0;
        for run in minutes.chunk_by(|a, b| is_constant(a) == is_constant(b)) {
            if is_constant(run[0]) {
                let evidence: Vec<usize> = (0..run.len()).filter(|&index| is_evidence(run[index])).collect();
                for group in evidence.windows(STUCK_LEAST_MINUTES) {
                    let near = group[STUCK_LEAST_MINUTES - 1].saturating_sub(REACH)
                        ..run.len().min(group[0] + REACH + 1);
                    for index in near {
                        stuck[first + index] = true;
                    }
                }
            }
            first += run.len();
        }
    }
    stuck
}

fn wrongly_scaled(minutes: &[&[WindowResult]]) -> Vec<bool> {
    let is_wrong_at_rest = |windows: &[WindowResult]| {
        let calm_gravity = |window: &WindowResult| {
            let gravity = window.posture_g.iter().map(|g| g * g).sum::<f32>().sqrt();
            let size = window.length.map_or(gravity, |length| length.mean_g);
            (window.motion_g < CALM_G + 0.1 * size).then_some(f64::from(gravity))
        };
        let gravity = median(&windows.iter().filter_map(calm_gravity).collect::<Vec<_>>())?;
        Some(gravity > NO_GRAVITY_G && !TRUE_GRAVITY_G.contains(&gravity))
    };
    let verdicts: Vec<Option<bool>> = minutes.iter().map(|windows| is_wrong_at_rest(windows)).collect();
    if !verdicts.contains(&Some(true)) {
        return vec![false; minutes.len()];
    }
    let by_the_nearest = |index: usize| {
        let outwards = (1..=REACH).flat_map(|away| [index.wrapping_sub(away), index + away]);
        let nearest: Vec<bool> = [index]
            .into_iter()
            .chain(outwards)
            .filter_map(|at| *verdicts.get(at)?)
            .take(SCALE_MINUTES)
            .collect();
        2 * nearest.iter().filter(|is_wrong| **is_wrong).count() > nearest.len()
    };
    (0..minutes.len()).map(by_the_nearest).collect()
}
