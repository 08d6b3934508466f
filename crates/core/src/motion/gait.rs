//! Orientation-free features of walking: intensity, rhythm, and how the body bounces.
//!
//! Steps change the length of the acceleration vector, whereas most hand chores only turn it.
//! That needs gravity in the signal; without it, there are only [`MovementFeatures`].

use std::ops::RangeInclusive;

use multiversion::multiversion;

use super::analysis::{Analysis, BIN_HZ, Channels, MOVEMENT, SLOW_BINS, TINY, Tools, squared_length};
use super::window::Window;
use crate::signal::lanes::{arg_max, dot, sum};
use crate::signal::moments::Moments;
use crate::signal::resample::RATE_HZ;
use crate::signal::spectrum::{PADDED, POINTS};

/// The number of [`MovementFeatures`].
pub(crate) const WITHOUT_GRAVITY: usize = 26;
/// The number of [`BounceFeatures`].
const BOUNCE_FEATURES: usize = 18;
const WITH_GRAVITY: usize = WITHOUT_GRAVITY + BOUNCE_FEATURES;

/// Even a shuffle with no arm swing moves the wrist by more than this below 3.3 Hz, in g.
const MIN_WALKING_G: f32 = 0.04;
/// A signal whose mean is shorter than this has had gravity taken out.
const MIN_GRAVITY_G: f32 = 0.4;
/// 72 to 198 steps a minute.
const STEP_BINS: RangeInclusive<usize> = 12..=33;
/// Up to 0.3 Hz, where the arm changes its posture.
const POSTURE_BINS: RangeInclusive<usize> = 1..=3;
/// From there up to the high-pass at 0.75 Hz.
const SWAY_BINS: RangeInclusive<usize> = 4..=SLOW_BINS - 1;
/// The autocorrelation is kept for this many lags: a little over 2 s.
const LAGS: usize = 56;
/// A step lasts 0.27 to 0.82 s.
const STEP_LAGS: RangeInclusive<usize> = 7..=21;
/// A stride lasts 0.6 to 2 s.
const STRIDE_LAGS: RangeInclusive<usize> = 15..=51;
/// Most steps last 0.4 to 0.75 s.
const USUAL_STEP_LAGS: RangeInclusive<usize> = 10..=19;
/// Most strides last 0.8 to 1.3 s.
const USUAL_STRIDE_LAGS: RangeInclusive<usize> = 20..=33;
/// The autocorrelation's trough is sought in this many lags: about 1.5 s.
const TROUGH_LAGS: usize = 40;
/// Half-octave bands from 0.8 to 10 Hz.
const BAND_EDGES: [usize; 8] = [8, 13, 18, 24, 33, 46, 66, 101];
/// Keeps the logarithm of no power finite.
const LOG_FLOOR: f32 = 1e-7;
/// Bounds [`BounceFeatures::step_power_ratio`], whose denominator can be next to nothing.
const MAX_STEP_POWER_RATIO: f32 = 2.0;

/// Features of the three axes together, which need no gravity.
struct MovementFeatures {
    /// Of the power from 0.8 to 10 Hz.
    log_power: f32,
    /// See [`Analysis::steadiness`].
    steadiness: f32,
    /// See [`Analysis::burstiness`].
    log_burstiness: f32,
    /// The RMS in each band of [`BAND_EDGES`], over that in all of them.
    band_shares: [f32; 7],
    /// Of the power in [`POSTURE_BINS`].
    log_posture_power: f32,
    /// Of the power in [`SWAY_BINS`].
    log_sway_power: f32,
    /// The autocorrelation at the lag of a stride.
    stride_regularity: f32,
    /// The lag at which the autocorrelation peaks, within [`STRIDE_LAGS`].
    stride_seconds: f32,
    /// The autocorrelation at half a stride. It is negative for a swinging arm.
    step_regularity: f32,
    /// The lowest autocorrelation within [`TROUGH_LAGS`].
    autocorrelation_trough: f32,
    /// The sum of the squared covariance shares: 1 along a line, 1/3 if alike in all directions.
    linearity: f32,
    /// The cube root of their determinant: 0 within a plane, 1/3 if alike in all directions.
    sphericity: f32,
    /// The tallest peak within [`STEP_BINS`].
    step_hz: f32,
    /// The power at that peak's top, over that of all movement.
    step_share: f32,
    /// The highest autocorrelation within [`USUAL_STEP_LAGS`], and within [`USUAL_STRIDE_LAGS`].
    usual_regularities: [f32; 2],
    /// The autocorrelation of the size of the jerk: at a stride, at half of one, and at its highest within
    /// [`USUAL_STEP_LAGS`]. Feet strike twice a stride, and a hand that reaches for something once a cycle.
    impact_regularities: [f32; 3],
    /// Of the SD of that size over its mean.
    log_impact_contrast: f32,
}

/// Features of the bounce, which is the length of the acceleration vector, and of the vertical.
struct BounceFeatures {
    /// The RMS of the bounce, over that of all movement.
    share: f32,
    /// The mean length of the vector.
    mean_g: f32,
    /// The length of the mean vector, which falls as the arm turns.
    gravity_g: f32,
    /// The RMS in each of the bands up to 4.5 Hz, over that of the whole bounce.
    band_shares: [f32; 5],
    /// The bounce's tallest peak within [`STEP_BINS`].
    step_hz: f32,
    /// The power at that peak's top, over that of the whole bounce.
    step_share: f32,
    /// Of the power at that peak's top.
    log_step_power: f32,
    /// The power at that peak's top, over that of the three axes at the same frequency.
    step_power_ratio: f32,
    /// The RMS of the three axes at half the step rate, over that of all movement.
    arm_swing_share: f32,
    /// Of the high-passed bounce, which heel strikes make lopsided.
    skewness: f32,
    /// The bounce's highest autocorrelation within [`STEP_LAGS`].
    step_regularity: f32,
    /// Its autocorrelation at twice that lag.
    stride_regularity: f32,
    /// The share of the variance that lies along gravity.
    vertical_share: f32,
    /// The length of the covariance between vertical movement and each axis, over the variance.
    vertical_coupling: f32,
}

impl MovementFeatures {
    /// In the order of the model file's inputs.
    fn write(&self, inputs: &mut [f32]) {
        concatenate(
            inputs,
            &[
                &[self.log_power, self.steadiness, self.log_burstiness],
                &self.band_shares,
                &[self.log_posture_power, self.log_sway_power],
                &[
                    self.stride_regularity,
                    self.stride_seconds,
                    self.step_regularity,
                    self.autocorrelation_trough,
                ],
                &[self.linearity, self.sphericity],
                &[self.step_hz, self.step_share],
                &self.usual_regularities,
                &self.impact_regularities,
                &[self.log_impact_contrast],
            ],
        );
    }
}

impl BounceFeatures {
    /// In the order of the model file's inputs, where they follow the [`MovementFeatures`].
    fn write(&self, inputs: &mut [f32]) {
        concatenate(
            inputs,
            &[
                &[self.share, self.mean_g, self.gravity_g],
                &self.band_shares,
                &[self.step_hz, self.step_share, self.log_step_power, self.step_power_ratio],
                &[self.arm_swing_share, self.skewness],
                &[self.step_regularity, self.stride_regularity],
                &[self.vertical_share, self.vertical_coupling],
            ],
        );
    }
}

#[inline(always)]
fn concatenate(mut out: &mut [f32], parts: &[&[f32]]) {
    for part in parts {
        let (head, rest) = out.split_at_mut(part.len());
        head.copy_from_slice(part);
        out = rest;
    }
    debug_assert!(out.is_empty());
}

pub struct Gait {
    inputs: [f32; WITH_GRAVITY],
    pub(crate) has_gravity: bool,
    pub steps_per_minute: f32,
}

impl Gait {
    /// `None` for movement too small to be walking.
    pub fn of(window: &Window, analysis: &Analysis, tools: &mut Tools) -> Option<Gait> {
        let power = analysis.axes.band(*MOVEMENT.start()..=*STEP_BINS.end());
        if power >= MIN_WALKING_G * MIN_WALKING_G { Some(measure(window, analysis, tools)) } else { None }
    }

    /// The inputs of the walking model, which scales them in place.
    pub(crate) fn features(&mut self) -> &mut [f32] {
        let count = if self.has_gravity { WITH_GRAVITY } else { WITHOUT_GRAVITY };
        &mut self.inputs[..count]
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn measure(window: &Window, analysis: &Analysis, tools: &mut Tools) -> Gait {
    let axes = &analysis.axes;
    let totals = Totals {
        power: axes.band(MOVEMENT) + TINY,
        covariance: covariance_shares(analysis),
        gravity_g: dot(&axes.mean, &axes.mean).sqrt(),
    };
    let mut inputs = [0.0; WITH_GRAVITY];
    let movement = movement_features(analysis, &totals, tools);
    movement.write(&mut inputs[..WITHOUT_GRAVITY]);
    let mut step_hz = movement.step_hz;

    let has_gravity = totals.gravity_g > MIN_GRAVITY_G;
    if has_gravity {
        let bounce = bounce_features(window, analysis, &totals, tools);
        bounce.write(&mut inputs[WITHOUT_GRAVITY..]);
        step_hz = bounce.step_hz;
    }
    Gait { inputs, has_gravity, steps_per_minute: step_hz * 60.0 }
}

/// What both groups of features are measured against.
struct Totals {
    /// From 0.8 to 10 Hz, in g². Never zero.
    power: f32,
    /// The covariance matrix over its trace.
    covariance: [[f32; 3]; 3],
    /// The length of the mean vector.
    gravity_g: f32,
}

#[inline(always)]
fn movement_features(analysis: &Analysis, totals: &Totals, tools: &mut Tools) -> MovementFeatures {
    let axes = &analysis.axes;
    let pairs = axes.spectra.each_ref().map(|spectrum| (spectrum, spectrum));
    let regularity = autocorrelation(tools.transformer.correlation(pairs));
    // The slight tilt prefers one stride to two.
    let tilted: [f32; LAGS] = std::array::from_fn(|lag| regularity[lag] * (1.0 - lag as f32 / PADDED as f32));
    let stride_lag = peak_in(&tilted, STRIDE_LAGS);
    let step_bin = peak_in(&axes.power, STEP_BINS);
    let covariances = totals.covariance.as_flattened();
    let (impacts, mean_impact) = impacts(analysis);
    let impact_energy = dot(&impacts, &impacts) + TINY;
    let mut usual_impact_regularity = -1.0f32;
    for lag in USUAL_STEP_LAGS {
        usual_impact_regularity = usual_impact_regularity.max(regularity_at(lag, &impacts, impact_energy));
    }
    MovementFeatures {
        log_power: log(totals.power),
        steadiness: analysis.steadiness,
        log_burstiness: log(analysis.burstiness),
        band_shares: band_shares(axes, totals.power),
        log_posture_power: log(axes.cosine_band(POSTURE_BINS)),
        log_sway_power: log(axes.cosine_band(SWAY_BINS)),
        stride_regularity: regularity[stride_lag],
        stride_seconds: stride_lag as f32 / RATE_HZ,
        step_regularity: regularity[stride_lag / 2],
        autocorrelation_trough: regularity[..TROUGH_LAGS].iter().fold(1.0, |lowest, value| value.min(lowest)),
        linearity: dot(covariances, covariances),
        sphericity: determinant(totals.covariance).max(0.0).cbrt(),
        step_hz: step_bin as f32 * BIN_HZ,
        step_share: axes.power[step_bin] / totals.power,
        usual_regularities: [USUAL_STEP_LAGS, USUAL_STRIDE_LAGS]
            .map(|lags| regularity[peak_in(&regularity, lags)]),
        impact_regularities: [
            regularity_at(stride_lag, &impacts, impact_energy),
            regularity_at(stride_lag / 2, &impacts, impact_energy),
            usual_impact_regularity,
        ],
        log_impact_contrast: log((impact_energy / POINTS as f32).sqrt() / (mean_impact + TINY)),
    }
}

/// The autocorrelation at one lag of a signal whose sum of squares is `energy`.
#[inline(always)]
fn regularity_at(lag: usize, signal: &[f32; POINTS], energy: f32) -> f32 {
    dot(&signal[lag..], &signal[..POINTS - lag]) / energy * POINTS as f32 / (POINTS - lag) as f32
}

/// The size of the jerk about its mean, and that mean.
#[inline(always)]
fn impacts(analysis: &Analysis) -> ([f32; POINTS], f32) {
    let mut sizes = [0.0; POINTS];
    for axis in &analysis.axes.fast {
        for (size, pair) in sizes[1..].iter_mut().zip(axis.windows(2)) {
            *size += (pair[1] - pair[0]) * (pair[1] - pair[0]);
        }
    }
    sizes.iter_mut().for_each(|size: &mut f32| *size = size.sqrt());
    let mean = sum(&sizes) / POINTS as f32;
    sizes.iter_mut().for_each(|size| *size -= mean);
    (sizes, mean)
}

#[inline(always)]
fn bounce_features(
    window: &Window,
    analysis: &Analysis,
    totals: &Totals,
    tools: &mut Tools,
) -> BounceFeatures {
    let axes = &analysis.axes;
    let mut length = squared_length(&window.xyz);
    for value in &mut length {
        *value = value.sqrt();
    }
    let mut bounce = Channels::<1>::default();
    bounce.load(&[length], tools);
    let bounce_power = bounce.band(MOVEMENT) + TINY;

    let step_bin = peak_in(&bounce.power, STEP_BINS);
    let step_power = bounce.power[step_bin];
    let arm_swing_power = axes.power[step_bin.div_ceil(2)];

    let spectrum = &bounce.spectra[0];
    let regularity = autocorrelation(tools.transformer.correlation([(spectrum, spectrum)]));
    let step_lag = peak_in(&regularity, STEP_LAGS);

    let up = axes.mean.map(|g| g / totals.gravity_g);
    let vertical_covariance = totals.covariance.map(|row| dot(&row, &up));
    BounceFeatures {
        share: (bounce_power / totals.power).sqrt(),
        mean_g: bounce.mean[0],
        gravity_g: totals.gravity_g,
        band_shares: band_shares(&bounce, bounce_power),
        step_hz: step_bin as f32 * BIN_HZ,
        step_share: step_power / bounce_power,
        log_step_power: log(step_power),
        step_power_ratio: (step_power / (axes.power[step_bin] + TINY)).min(MAX_STEP_POWER_RATIO),
        arm_swing_share: (arm_swing_power / totals.power).sqrt(),
        skewness: Moments::of(&bounce.fast[0]).skewness,
        step_regularity: regularity[step_lag],
        stride_regularity: regularity[2 * step_lag],
        vertical_share: dot(&vertical_covariance, &up),
        vertical_coupling: dot(&vertical_covariance, &vertical_covariance).sqrt(),
    }
}

#[inline(always)]
fn log(value: f32) -> f32 {
    (value + LOG_FLOOR).ln()
}

#[inline(always)]
fn determinant([a, b, c]: [[f32; 3]; 3]) -> f32 {
    a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
}

#[inline(always)]
fn peak_in(values: &[f32], range: RangeInclusive<usize>) -> usize {
    range.start() + arg_max(&values[range.clone()])
}

/// The RMS in each of the lowest `BANDS` bands, over the root of `total`.
#[inline(always)]
fn band_shares<const N: usize, const BANDS: usize>(channels: &Channels<N>, total: f32) -> [f32; BANDS] {
    std::array::from_fn(|band| (channels.band(BAND_EDGES[band]..=BAND_EDGES[band + 1] - 1) / total).sqrt())
}

/// Normalised, and corrected for the shrinking overlap.
#[inline(always)]
fn autocorrelation(lags: [f32; PADDED]) -> [f32; LAGS] {
    let scale = POINTS as f32 / (lags[0] + TINY);
    std::array::from_fn(|lag| lags[lag] * scale / (POINTS - lag) as f32)
}

/// The covariance matrix over its trace.
#[inline(always)]
fn covariance_shares(analysis: &Analysis) -> [[f32; 3]; 3] {
    let [x, y, z] = &analysis.axes.fast;
    let scale = 1.0 / (analysis.energy * POINTS as f32 + TINY);
    let xx = dot(x, x) * scale;
    let yy = dot(y, y) * scale;
    let zz = dot(z, z) * scale;
    let xy = dot(x, y) * scale;
    let xz = dot(x, z) * scale;
    let yz = dot(y, z) * scale;
    [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]
}
