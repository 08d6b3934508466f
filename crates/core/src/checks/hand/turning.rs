//! A movement to and fro about one axis, from a gyroscope in any orientation.
//!
//! Angular speed about the main axis is summed to an angle. A stroke runs from one of the angle's
//! reversals to the next, and two strokes make a cycle.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::series::Series;
use super::trend::{decrement, irregularity};
use crate::learn::stats::sd;
use crate::signal::decimal::rounded;
use crate::signal::order::median;
use crate::signal::spline;

const GRID_HZ: f64 = 200.0;
/// A fifth of the slowest patient's speed in the public recordings, and far above a gyroscope's noise.
const MIN_SPEED_DEG_S: f64 = 5.0;
/// A reversal counts once the angle has come back by this share of a usual stroke.
const REVERSAL_SHARE: f64 = 0.2;
/// The least that it must come back, however small the strokes.
const MIN_REVERSAL_DEG: f64 = 2.0;
/// Three cycles.
const MIN_STROKES: usize = 6;
/// Below this share of its RMS speed, the hand stands still.
const STILL_SHARE: f64 = 0.15;
/// Standing still is a pause if it lasts this long, and half a usual cycle.
const MIN_PAUSE_SECONDS: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turning {
    /// One over the median cycle, of those without a pause.
    pub hz: f64,
    /// RMS about the main axis.
    pub speed_deg_s: f64,
    /// The median, end to end.
    pub amplitude_deg: f64,
    /// The share of the amplitude that is lost from the start to the end.
    pub decrement: Option<f64>,
    /// Of the cycles without a pause.
    pub irregularity: Option<f64>,
    pub pauses: u32,
}

struct Stroke {
    degrees: f64,
    /// When it is half done, which is sharper than its ends.
    middle_s: f64,
}

impl Turning {
    /// `rotation` is in degrees a second.
    pub fn of(rotation: &Series) -> Result<Turning, Fault> {
        let rotation = rotation.usable()?;
        let speeds = spline::evenly(&rotation.seconds, &rotation.along_main_axis(), GRID_HZ);
        let speed_deg_s = sd(&speeds).filter(|&speed| speed >= MIN_SPEED_DEG_S).ok_or(Fault::Still)?;
        let strokes = strokes(&speeds);
        if strokes.len() < MIN_STROKES {
            return Err(Fault::TooFewCycles);
        }

        let cycles: Vec<Range<f64>> =
            strokes.windows(3).map(|three| three[0].middle_s..three[2].middle_s).collect();
        let usual_cycle = median(&Vec::from_iter(cycles.iter().map(length))).ok_or(Fault::TooFewCycles)?;
        let moving: Vec<f64> = (0..speeds.len())
            .filter(|&at| speeds[at].abs() > STILL_SHARE * speed_deg_s)
            .map(|at| at as f64 / GRID_HZ)
            .collect();
        let pauses: Vec<Range<f64>> = moving
            .windows(2)
            .map(|pair| pair[0]..pair[1])
            .filter(|still| length(still) >= MIN_PAUSE_SECONDS.max(usual_cycle / 2.0))
            .collect();
        let is_unbroken = |cycle: &&Range<f64>| !pauses.iter().any(|pause| cycle.contains(&pause.start));
        let unbroken: Vec<f64> = cycles.iter().filter(is_unbroken).map(length).collect();

        // A movement fades as it is repeated, so the clock of its decrement stops during a pause.
        let moved = |second: f64| {
            second - pauses.iter().filter(|pause| pause.start < second).map(length).sum::<f64>()
        };
        // A gyroscope's bias lengthens one stroke by as much as it shortens the next.
        let amplitudes: Vec<(f64, f64)> = strokes
            .windows(2)
            .map(|two| {
                (
                    moved(two[0].middle_s).midpoint(moved(two[1].middle_s)),
                    two[0].degrees.midpoint(two[1].degrees),
                )
            })
            .collect();
        let degrees: Vec<f64> = amplitudes.iter().map(|&(_, degrees)| degrees).collect();
        Ok(Turning {
            hz: rounded(1.0 / median(&unbroken).unwrap_or(usual_cycle), 3),
            speed_deg_s: rounded(speed_deg_s, 1),
            amplitude_deg: rounded(median(&degrees).ok_or(Fault::TooFewCycles)?, 1),
            decrement: decrement(&amplitudes, moving[0]..moved(moving[moving.len() - 1])),
            irregularity: irregularity(&unbroken),
            pauses: pauses.len() as u32,
        })
    }
}

fn length(span: &Range<f64>) -> f64 {
    span.end - span.start
}

fn strokes(speeds: &[f64]) -> Vec<Stroke> {
    let mut angles = Vec::with_capacity(speeds.len());
    let mut angle = 0.0;
    for speed in speeds {
        angle += speed / GRID_HZ;
        angles.push(angle);
    }
    let stroke = |ends: &[usize]| {
        let path = &angles[ends[0]..=ends[1]];
        let from = path[0];
        let to = path[path.len() - 1];
        let done = |at: usize| (path[at] - from) / (to - from);
        let after = (1..path.len()).find(|&at| done(at) >= 0.5).unwrap_or(1);
        let overshoot = (done(after) - 0.5) / (done(after) - done(after - 1));
        Stroke { degrees: (to - from).abs(), middle_s: ((ends[0] + after) as f64 - overshoot) / GRID_HZ }
    };
    let least_deg = MIN_REVERSAL_DEG.max(REVERSAL_SHARE * usual_sweep(speeds));
    reversals(&angles, least_deg).windows(2).map(stroke).collect()
}

/// Half of all the turning is done in sweeps at least this wide, so small wobbles do not lower it.
fn usual_sweep(speeds: &[f64]) -> f64 {
    let mut sweeps: Vec<f64> = speeds
        .chunk_by(|a, b| (*a > 0.0) == (*b > 0.0))
        .map(|sweep| sweep.iter().sum::<f64>().abs() / GRID_HZ)
        .collect();
    sweeps.sort_by(f64::total_cmp);
    let mut left = sweeps.iter().sum::<f64>() / 2.0;
    for sweep in sweeps {
        left -= sweep;
        if left <= 0.0 {
            return sweep;
        }
    }
    0.0
}

/// The places of the highs and lows that the angle both reaches and leaves by more than `least_deg`.
fn reversals(angles: &[f64], least_deg: f64) -> Vec<usize> {
    let mut found = Vec::new();
    let mut is_rising = None;
    let mut low = 0;
    let mut high = 0;
    for (at, &angle) in angles.iter().enumerate() {
        if angle > angles[high] {
            high = at;
        }
        if angle < angles[low] {
            low = at;
        }
        if is_rising != Some(true) && angle - angles[low] > least_deg {
            if is_rising.is_some() {
                found.push(low);
            }
            is_rising = Some(true);
            high = at;
        } else if is_rising != Some(false) && angles[high] - angle > least_deg {
            if is_rising.is_some() {
                found.push(high);
            }
            is_rising = Some(false);
            low = at;
        }
    }
    found
}
