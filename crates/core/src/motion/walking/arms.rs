//! Synthetic rhythmic movement that is not walking: waving, sweeping, reaching, a swaying vehicle.
//!
//! It has the rate of steps, and the recordings that may be fitted on hold little of it.

use std::f32::consts::TAU;
use std::ops::Range;

use rand::RngExt;
use rand::rngs::StdRng;

use super::vectors::{
    Vector, any_direction, high_passed, log_uniform, mix, normal, point, rms, turned, wander, window_of,
};
use crate::motion::analysis::SLOW_BINS;
use crate::motion::window::Window;
use crate::signal::resample::RATE_HZ;
use crate::signal::spectrum::POINTS;

pub const ANY_RHYTHM_HZ: Range<f32> = 0.35..3.0;
/// With gravity, slower swings are like those of real chores, and like climbing stairs by a rail.
pub const BRISK_RHYTHM_HZ: Range<f32> = 0.6..3.0;

const METRES_PER_SECOND2_IN_A_G: f32 = 9.81;
const ALONG_THE_ARM: Vector = [1.0, 0.0, 0.0];
const THROUGH_THE_JOINT: Vector = [0.0, 0.0, 1.0];

/// One movement, as two kinds of device give it.
pub struct Recorded {
    pub with_gravity: Window,
    pub without_gravity: Window,
}

fn seconds(n: usize) -> f32 {
    n as f32 / RATE_HZ
}

/// A forearm that swings about a joint and twists, in any plane, with some of a chore's roughness.
pub fn swinging_arm(rhythm_hz: Range<f32>, chore: &Window, rng: &mut StdRng) -> Recorded {
    let hz = log_uniform(rhythm_hz, rng);
    let [start, twist_lag, shift_lag] = [(); 3].map(|()| rng.random_range(0.0..TAU));
    let drift = wander(0.8, rng);
    let swell = wander(0.3, rng);
    // The higher, the longer the arm dwells at each end.
    let squareness: f32 = rng.random_range(0.2..2.2);
    let lopsidedness = rng.random_range(-0.4..0.4);
    let reach_radians = f32::min(rng.random_range(0.15..1.3), rng.random_range(0.3..1.2) / hz.powf(1.3));
    let twist_radians = reach_radians * rng.random_range(-1.0..1.0) * rng.random::<f32>();
    let arm_metres = rng.random_range(0.15..0.55);
    let joint_shift_metres: Vector = std::array::from_fn(|_| reach_radians * rng.random_range(-0.12..0.12));

    let phase = |t: f32| TAU * hz * t + start + drift(t);
    let angle = |t: f32| {
        let swing = (phase(t) + lopsidedness * phase(t).sin()).sin();
        reach_radians * (1.0 + swell(t)) * (squareness * swing).tanh() / squareness.tanh()
    };
    let wrist = |t: f32| {
        let arm = turned(ALONG_THE_ARM, THROUGH_THE_JOINT, angle(t));
        mix(&[(arm_metres, arm), ((phase(t) + shift_lag).sin(), joint_shift_metres)])
    };
    let as_sensed = |vector: Vector, t: f32| {
        turned(
            turned(vector, THROUGH_THE_JOINT, -angle(t)),
            ALONG_THE_ARM,
            -twist_radians * (phase(t) + twist_lag).sin(),
        )
    };
    let smooth = window_of(|n| {
        let t = seconds(n);
        let dt = seconds(1);
        let scale = 1.0 / (dt * dt * METRES_PER_SECOND2_IN_A_G);
        as_sensed(mix(&[(scale, wrist(t + dt)), (-2.0 * scale, wrist(t)), (scale, wrist(t - dt))]), t)
    });
    let roughness = high_passed(chore, SLOW_BINS, |_| 1.0);
    let roughness_gain = (rng.random_range(0.05..0.7) * rms(&smooth) / rms(&roughness)).min(1.0);
    let without_gravity =
        window_of(|n| mix(&[(1.0, point(&smooth, n)), (roughness_gain, point(&roughness, n))]));
    let up = any_direction(rng);
    let with_gravity =
        window_of(|n| mix(&[(1.0, point(&without_gravity, n)), (1.0, as_sensed(up, seconds(n)))]));
    Recorded { with_gravity, without_gravity }
}

/// A seat that rocks, more from side to side than up and down.
pub fn swaying(rng: &mut StdRng) -> Recorded {
    let hz = log_uniform(0.4..2.5, rng);
    let drift = wander(1.0, rng);
    let mut sizes_g: Vector = std::array::from_fn(|_| rng.random_range(0.0..0.25));
    if hz > 1.1 {
        sizes_g[2] *= 0.2;
    }
    let lags: Vector = std::array::from_fn(|_| rng.random_range(0.0..TAU));
    let rattle_g = rng.random_range(0.0..0.04);
    let without_gravity = window_of(|n| {
        let phase = TAU * hz * seconds(n) + drift(seconds(n));
        std::array::from_fn(|axis| sizes_g[axis] * (phase + lags[axis]).sin() + rattle_g * normal(rng))
    });
    let with_gravity = window_of(|n| mix(&[(1.0, point(&without_gravity, n)), (1.0, [0.0, 0.0, 1.0])]));
    Recorded { with_gravity, without_gravity }
}

/// A second or two of a chore, done over and over, and often ending in a touch. It has no gravity.
pub fn repeated_gesture(chore: &Window, rng: &mut StdRng) -> Window {
    let hz = rng.random_range(0.5..1.15);
    let drift = wander(0.12, rng);
    let chore = high_passed(chore, 6, |_| 1.0);
    let first_point = rng.random_range(0.0..70.0);
    let part_of_cycle = |n: usize| (hz * seconds(n) + drift(seconds(n))).rem_euclid(1.0);
    let repeated = window_of(|n| point(&chore, (first_point + part_of_cycle(n) * RATE_HZ / hz) as usize));

    let sweep_gain = rng.random_range(0.0..1.5) * rms(&repeated);
    let harmonics = [1.0f32, 2.0, 3.0].map(|multiple| {
        let sizes: Vector = std::array::from_fn(|_| sweep_gain * normal(rng) / multiple.sqrt());
        (multiple, sizes, rng.random_range(0.0..TAU))
    });
    let swept = window_of(|n| {
        let sweeps =
            harmonics.map(|(multiple, sizes, lag)| ((TAU * multiple * part_of_cycle(n) + lag).sin(), sizes));
        mix(&[(1.0, point(&repeated, n)), (1.0, mix(&sweeps))])
    });
    let unrepeated_gain = rng.random_range(0.0..0.9) * rms(&swept) / rms(&chore);
    let varied =
        window_of(|n| mix(&[(1.0, point(&swept, n)), (unrepeated_gain, point(&chore, POINTS - 1 - n))]));

    let gain = log_uniform(0.06..0.4, rng) / rms(&varied);
    let touch_g = if rng.random_bool(0.6) { rng.random_range(0.1..1.0) } else { 0.0 };
    let touch_direction = any_direction(rng);
    let touch_lag: f32 = rng.random();
    let ringing_hz = rng.random_range(5.0..9.0);
    let ringing_seconds = rng.random_range(0.04..0.15);
    let touching = window_of(|n| {
        let since = (hz * seconds(n) + touch_lag).fract() / hz;
        let ringing =
            (-since / ringing_seconds).exp() * (TAU * ringing_hz * since).sin() * (1.0 + 0.3 * normal(rng));
        mix(&[(gain, point(&varied, n)), (touch_g * ringing, touch_direction)])
    });
    high_passed(&touching, 3, |_| 0.7)
}
