//! Two targets on a screen, tapped in turn.

use serde::{Deserialize, Serialize};

use super::attempt::{Taps, Target};
use super::fault::Fault;
use super::trend::{decrement, irregularity};
use crate::signal::decimal::rounded;
use crate::signal::order::median;

/// Three times there and back.
const MIN_HITS: usize = 6;
/// No finger crosses to the other target so soon: it is two fingers, or the flat of the hand.
const MIN_INTERVAL_SECONDS: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tapping {
    /// Hits a second, from the first hit to the task's end.
    pub hz: f64,
    pub irregularity: Option<f64>,
    /// The share of the rate that is lost from the first hit to the last.
    pub decrement: Option<f64>,
    /// Taps beside the targets, or on the same one again.
    pub misses: u32,
}

impl Tapping {
    pub(super) fn of(taps: &Taps) -> Result<Tapping, Fault> {
        let mut hits: Vec<f64> = Vec::new();
        let mut last_target = Target::Neither;
        for (ms, &target) in taps.ms.iter().zip(&taps.target) {
            let second = ms / 1000.0;
            let is_apart = hits.last().is_none_or(|last| second - last >= MIN_INTERVAL_SECONDS);
            if target != Target::Neither && target != last_target && is_apart {
                hits.push(second);
                last_target = target;
            }
        }
        if hits.len() < MIN_HITS {
            return Err(Fault::TooFewTaps);
        }
        let first = hits[0];
        let last = hits[hits.len() - 1];
        let intervals: Vec<f64> = hits.windows(2).map(|two| two[1] - two[0]).collect();
        let rates: Vec<(f64, f64)> =
            hits.windows(2).map(|two| (two[0].midpoint(two[1]), 1.0 / (two[1] - two[0]))).collect();
        // A hand that stops early is slower for it, but not one whose next tap was not yet due.
        let end = last.max(taps.seconds - median(&intervals).ok_or(Fault::TooFewTaps)?);
        Ok(Tapping {
            hz: rounded(intervals.len() as f64 / (end - first), 3),
            irregularity: irregularity(&intervals),
            decrement: decrement(&rates, first..last),
            misses: (taps.ms.len() - hits.len()) as u32,
        })
    }
}
