//! What a few seconds of raw samples say of their sensor. Resampling would hide all of it.

use crate::domain::sample::COUNTS_PER_G;

/// No sensor's range ends below ±1.5 g, and a coarse one that lies still repeats values near 1 g.
const LEAST_RANGE_COUNTS: i32 = (1.45 * COUNTS_PER_G) as i32;
/// Samples are clipped if one in this many repeats the one before it at their extreme.
const CLIPPED_ONE_IN: usize = 25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quality {
    /// The least change of an axis from one sample to the next, in counts up to 255; 0 for none.
    pub step: u8,
    /// A bit for each axis that never changed.
    pub constant_axes: u8,
    pub is_clipped: bool,
}

impl Quality {
    /// `axes` hold the counts of the same samples, of which there is at least one.
    #[inline(always)]
    pub fn of(axes: [&[i32]; 3]) -> Quality {
        // One less than the step, so that no change wraps round to the largest number.
        let mut steps = [u32::MAX; 3];
        let mut extreme = 0;
        for (step, counts) in steps.iter_mut().zip(axes) {
            for (before, count) in counts.iter().zip(&counts[1..]) {
                *step = (*step).min(before.abs_diff(*count).wrapping_sub(1));
                extreme = extreme.max(count.abs());
            }
        }
        Quality {
            step: steps[0].min(steps[1]).min(steps[2]).wrapping_add(1).min(255) as u8,
            constant_axes: (0..3).map(|axis| u8::from(steps[axis] == u32::MAX) << axis).sum(),
            is_clipped: extreme >= LEAST_RANGE_COUNTS
                && CLIPPED_ONE_IN * repeats_at(extreme, axes) >= axes[0].len(),
        }
    }

    /// Of two stretches together.
    pub fn and(self, other: Quality) -> Quality {
        Quality {
            step: self.step.wrapping_sub(1).min(other.step.wrapping_sub(1)).wrapping_add(1),
            constant_axes: self.constant_axes & other.constant_axes,
            is_clipped: self.is_clipped || other.is_clipped,
        }
    }

    pub fn step_g(self) -> f32 {
        f32::from(self.step) / COUNTS_PER_G as f32
    }
}

/// How many samples repeat the one before on an axis that is at `extreme`.
#[inline(always)]
fn repeats_at(extreme: i32, axes: [&[i32]; 3]) -> usize {
    // The two ends of a range differ by a count or two.
    let least = extreme - extreme / 32;
    let length = axes[0].len();
    let [x, y, z] = axes.map(|counts| &counts[..length]);
    let repeats = |counts: &[i32], at: usize| (counts[at - 1] == counts[at]) & (counts[at].abs() >= least);
    (1..length).map(|at| u32::from(repeats(x, at) | repeats(y, at) | repeats(z, at))).sum::<u32>() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(axes: impl Fn(f64) -> [f64; 3]) -> Quality {
        let counts = |axis: usize| {
            Vec::from_iter((0..160).map(|n| (axes(f64::from(n) / 50.0)[axis] * COUNTS_PER_G) as i32))
        };
        Quality::of([&counts(0), &counts(1), &counts(2)])
    }

    #[test]
    fn a_coarse_sensor_shows_its_step_and_a_dead_axis_is_named() {
        let quality = of(|seconds| [(32.0 * seconds.sin()).round() / 32.0, 0.25, 1.0]);
        assert_eq!(quality, Quality { step: 128, constant_axes: 0b110, is_clipped: false });
    }

    #[test]
    fn only_a_swing_that_flattens_at_its_extreme_is_clipped() {
        let swing = |seconds: f64| 3.0 * (9.0 * seconds).sin();
        assert!(of(|seconds| [swing(seconds).clamp(-2.0, 2.0), 0.0, 1.0]).is_clipped);
        assert!(!of(|seconds| [swing(seconds), 0.0, 1.0]).is_clipped);
    }
}
