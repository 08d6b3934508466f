//! Unevenly timed samples to one analysis rate, 2.5 s at a time.
//!
//! Each output is a weighted mean of the samples around it. A sample's weight is a windowed sinc of
//! its distance, which removes what would alias, times the stretch of time that it stands for,
//! which evens out jitter. Dividing by the summed weights keeps gravity from leaking into movement.

use std::f64::consts::PI;
use std::sync::LazyLock;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::lanes::multiply_add;
use super::order::lower_median;
use crate::domain::sample::{COUNTS_PER_G, Sample};
use crate::domain::time::{MILLISECOND, Micros, SECOND};
use crate::signal::quality::Quality;

/// Makes a 5 s window 128 points. Everything measured lies below 10 Hz, which a 20 Hz sensor also
/// holds, so results do not depend on the sensor's rate.
pub const RATE_HZ: f32 = 25.6;
pub const BLOCK_POINTS: usize = 64;
pub(crate) const BLOCK_SPAN: Micros = 2500 * MILLISECOND;
/// A block is a function of the samples in its span and this much either side.
pub(crate) const MARGIN: Micros = 375 * MILLISECOND;

const CUTOFF_HZ: f64 = 10.4;
const KAISER_BETA: f64 = 4.5;
/// The kernel reaches this many output periods either way.
const REACH: usize = 8;
/// Sample times are rounded to this fraction of an output period: 0.3 ms.
const PHASES: usize = 128;
/// The sinc cannot span a longer interval, so one is crossed by a straight line.
const LONGEST_INTERVAL: Micros = 60 * MILLISECOND;
/// Time further than this from every sample is a hole. Also the spacing of points on such a line.
const NEAR: Micros = 40 * MILLISECOND;
/// Outputs are accumulated from this many periods before the block, so that no index is negative.
const LEAD: usize = 32;

#[derive(Clone)]
pub struct Block {
    /// In g. Point `j` lies at the middle of the `j`th period of the span.
    pub xyz: [[f32; BLOCK_POINTS]; 3],
    /// Samples within the span.
    pub samples: usize,
    pub holes: Micros,
    pub quality: Quality,
}

/// The samples on their way into the kernel, in columns so that each step vectorises.
#[derive(Default)]
struct Points {
    /// Since the block's start.
    times: Vec<i32>,
    /// x, y and z less the first sample's.
    axes: [Vec<f32>; 3],
}

type Kernel = [[f32; 4 * REACH]; PHASES];

/// For each phase, the kernel's 16 taps between zeros, so that any 24 wide slice can be read.
static KERNEL: LazyLock<Kernel> = LazyLock::new(|| {
    let row = |phase: usize| {
        std::array::from_fn(|tap| kernel(phase as f64 / PHASES as f64 + 15.0 - tap as f64) as f32)
    };
    std::array::from_fn(row)
});

fn kernel(periods: f64) -> f64 {
    let edge = periods / REACH as f64;
    if edge.abs() >= 1.0 {
        return 0.0;
    }
    let angle = 2.0 * PI * CUTOFF_HZ * periods / f64::from(RATE_HZ);
    let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
    let half = KAISER_BETA * (1.0 - edge * edge).sqrt() / 2.0;
    let bessel_terms = (1..20).scan(1.0, |term, k| {
        *term *= (half / f64::from(k)).powi(2);
        Some(*term)
    });
    sinc * (1.0 + bessel_terms.sum::<f64>())
}

/// Holds only scratch space.
#[derive(Default)]
pub struct Resampler {
    counts: [Vec<i32>; 3],
    points: Points,
    /// Of each point, in phases since [`LEAD`] periods before the block.
    positions: Vec<u32>,
    /// The time that each point stands for, twice over.
    weights: Vec<f32>,
}

impl Resampler {
    /// `parts` are the samples within [`MARGIN`] of the block, in rising order of time.
    pub fn block(&mut self, start: Micros, parts: [&[Sample]; 2]) -> Option<Block> {
        block(self, start, parts)
    }

    #[inline(always)]
    fn load(&mut self, start: Micros, parts: [&[Sample]; 2]) {
        let length = parts[0].len() + parts[1].len();
        let [x, y, z] = &mut self.counts;
        let mut columns = [&mut self.points.times, x, y, z].map(|column| {
            column.resize(length, 0);
            &mut column[..]
        });
        for part in parts {
            let [t, x, y, z] = columns.map(|column| column.split_at_mut(part.len()));
            for (at, sample) in part.iter().enumerate() {
                t.0[at] = (sample.t - start) as i32;
                [x.0[at], y.0[at], z.0[at]] = sample.xyz;
            }
            columns = [t.1, x.1, y.1, z.1];
        }
        for (values, counts) in self.points.axes.iter_mut().zip(&self.counts) {
            values.resize(length, 0.0);
            let first = counts[0];
            values.iter_mut().zip(counts).for_each(|(value, count)| *value = (count - first) as f32);
        }
    }

    /// Places and weighs each point, and multiplies its values by its weight.
    #[inline(always)]
    fn weigh(&mut self) {
        let Points { times, axes } = &mut self.points;
        self.positions.resize(times.len(), 0);
        self.positions.iter_mut().zip(&*times).for_each(|(position, &t)| *position = position_of(t));

        let last = times.len() - 1;
        self.weights.resize(times.len(), 0.0);
        self.weights[0] = (times[1] - times[0]) as f32;
        for (weight, (before, after)) in self.weights[1..].iter_mut().zip(times.iter().zip(&times[2..])) {
            *weight = (after - before) as f32;
        }
        self.weights[last] = (times[last] - times[last - 1]) as f32;
        for values in axes {
            values.iter_mut().zip(&self.weights).for_each(|(value, weight)| *value *= weight);
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn block(resampler: &mut Resampler, start: Micros, parts: [&[Sample]; 2]) -> Option<Block> {
    let first = parts.iter().find_map(|part| part.first())?;
    resampler.load(start, parts);
    let quality = Quality::of(resampler.counts.each_ref().map(Vec::as_slice));
    let within = |t: i32| u32::from((0..BLOCK_SPAN as i32).contains(&t));
    let samples = resampler.points.times.iter().map(|&t| within(t)).sum::<u32>() as usize;
    let holes = resampler.points.bridge();
    resampler.weigh();
    let sums = accumulate(resampler, &KERNEL);
    let mut xyz = [[0.0; BLOCK_POINTS]; 3];
    for (axis, points) in xyz.iter_mut().enumerate() {
        for (j, point) in points.iter_mut().enumerate() {
            *point =
                (sums[axis][LEAD + j] / sums[3][LEAD + j] + first.xyz[axis] as f32) / COUNTS_PER_G as f32;
        }
    }
    Some(Block { xyz, samples, holes, quality })
}

fn is_long(from: i32, to: i32) -> bool {
    to - from > LONGEST_INTERVAL as i32
}

impl Points {
    /// Holds the end values out to the margins, crosses long intervals, and measures the holes.
    /// It leaves at least two points.
    #[inline(always)]
    fn bridge(&mut self) -> Micros {
        let from = -MARGIN as i32;
        let to = (BLOCK_SPAN + MARGIN) as i32;
        if is_long(from, self.times[0]) {
            self.times.insert(0, from);
            self.axes.iter_mut().for_each(|values| values.insert(0, values[0]));
        }
        let last = self.times.len() - 1;
        if is_long(self.times[last], to) {
            self.times.push(to);
            self.axes.iter_mut().for_each(|values| values.push(values[last]));
        }
        let intervals = self.times.iter().zip(&self.times[1..]);
        if !intervals.fold(false, |any, (&from, &to)| any | is_long(from, to)) {
            return 0;
        }
        (1..self.times.len()).rev().map(|at| self.cross(at)).sum()
    }

    /// If the interval before a point is long, lays points on a line across it. Returns the hole in it.
    fn cross(&mut self, at: usize) -> Micros {
        let from = self.times[at - 1];
        let to = self.times[at];
        if !is_long(from, to) {
            return 0;
        }
        let steps = (to - from + NEAR as i32 - 1) / NEAR as i32;
        self.times.splice(at..at, (1..steps).map(|step| from + (to - from) * step / steps));
        for values in &mut self.axes {
            let before = values[at - 1];
            let rise = values[at] - before;
            values.splice(at..at, (1..steps).map(|step| before + rise * (step as f32 / steps as f32)));
        }
        ((Micros::from(to) - NEAR).min(BLOCK_SPAN) - (Micros::from(from) + NEAR).max(0)).max(0)
    }
}

/// The nearest phase, counted from the middle of the period [`LEAD`] before the block.
#[inline(always)]
fn position_of(t: i32) -> u32 {
    /// Divides both a block's phases and half its span, which keeps the product within 32 bits.
    const COMMON_FACTOR: u32 = 16;
    const PHASES_A_BLOCK: u32 = (BLOCK_POINTS * PHASES) as u32 / COMMON_FACTOR;
    const SPAN: u32 = BLOCK_SPAN as u32 / COMMON_FACTOR;
    let since_lead = (t + (BLOCK_SPAN * LEAD as Micros / BLOCK_POINTS as Micros) as i32) as u32;
    (since_lead * PHASES_A_BLOCK + SPAN / 2) / SPAN - PHASES as u32 / 2
}

const PADDED: usize = BLOCK_POINTS + 2 * LEAD;

/// Sums of weighted x, y, z and of the weights. Points are taken eight output periods at a time:
/// together they touch only 24 outputs, whose sums stay in registers.
#[multiversion(targets("x86_64+avx2+fma"))]
fn accumulate(weighed: &Resampler, kernel: &Kernel) -> [[f32; PADDED]; 4] {
    let has_fma = target_cfg_f!(target_feature = "fma");
    let positions = &weighed.positions[..];
    let [x, y, z] = &weighed.points.axes;
    let [x, y, z, weights] = [x, y, z, &weighed.weights].map(|column| &column[..positions.len()]);
    let mut sums = [[0.0; PADDED]; 4];
    let mut at = 0;
    while at < positions.len() {
        let group = positions[at] as usize / (PHASES * REACH);
        let group_end = (group + 1) * PHASES * REACH;
        let mut local = [[[0.0f32; REACH]; 3]; 4];
        while at < positions.len() && (positions[at] as usize) < group_end {
            let position = positions[at] as usize;
            let taps = &kernel[position % PHASES][REACH - 1 - position / PHASES % REACH..][..3 * REACH];
            let taps = taps.as_chunks::<REACH>().0;
            // Written out, since the compiler keeps the sums in memory if it has a loop to index them in.
            spread(has_fma, &mut local[0], taps, x[at]);
            spread(has_fma, &mut local[1], taps, y[at]);
            spread(has_fma, &mut local[2], taps, z[at]);
            spread(has_fma, &mut local[3], taps, weights[at]);
            at += 1;
        }
        for (sums, local) in sums.iter_mut().zip(local) {
            sums[(group - 1) * REACH..][..3 * REACH]
                .iter_mut()
                .zip(local.as_flattened())
                .for_each(|(sum, add)| *sum += add);
        }
    }
    sums
}

#[inline(always)]
fn spread(has_fma: bool, sums: &mut [[f32; REACH]; 3], taps: &[[f32; REACH]], value: f32) {
    for lane in 0..REACH {
        sums[0][lane] = multiply_add(has_fma, taps[0][lane], value, sums[0][lane]);
        sums[1][lane] = multiply_add(has_fma, taps[1][lane], value, sums[1][lane]);
        sums[2][lane] = multiply_add(has_fma, taps[2][lane], value, sums[2][lane]);
    }
}

/// The rate of sorted samples while they flow: pauses longer than two minutes, or than ten usual
/// intervals in a stream of at least 1 Hz, do not count.
pub fn rate_hz(samples: &[Sample]) -> Option<f64> {
    let recent = &samples[samples.len().saturating_sub(256)..];
    let intervals = || recent.windows(2).map(|pair| pair[1].t - pair[0].t);
    let usual = lower_median(intervals().map(|interval| interval as f64))?;
    let pause = ((10.0 * usual) as Micros).clamp(SECOND / 4, 120 * SECOND);
    let flowing = || intervals().filter(|&interval| interval <= pause);
    let span: Micros = flowing().sum();
    (span > 0).then(|| flowing().count() as f64 * SECOND as f64 / span as f64)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::domain::sample::Unit;

    fn tone(hz: f64, seconds: f64) -> f64 {
        0.2 * (2.0 * PI * hz * seconds).sin()
    }

    /// A tone across gravity. Each sample is up to `jitter` of a period early or late.
    fn sampled(hz: f64, tone_hz: f64, jitter: f64, seed: u64) -> Vec<Sample> {
        let mut rng = StdRng::seed_from_u64(seed);
        (-400..1600)
            .map(|i| (f64::from(i) + jitter * rng.random_range(-1.0..1.0)) / hz)
            .filter(|seconds| (-0.375..2.875).contains(seconds))
            .map(|seconds| {
                Sample::new((seconds * 1e6) as Micros, [tone(tone_hz, seconds), 0.0, 1.0], Unit::G).unwrap()
            })
            .collect()
    }

    /// Each output's time in seconds, and its x.
    fn resampled(samples: &[Sample]) -> Vec<(f64, f64)> {
        let block = Resampler::default().block(0, [samples, &[]]).unwrap();
        assert!(block.xyz[2].iter().all(|&z| z == 1.0), "gravity must come through exactly");
        (0..).zip(block.xyz[0]).map(|(j, x)| ((f64::from(j) + 0.5) / 25.6, x.into())).collect()
    }

    #[test]
    fn a_tremor_keeps_its_amplitude_and_phase_at_every_rate() {
        for hz in [20.0, 25.0, 32.0, 50.0, 52.0, 100.0, 400.0] {
            assert!(
                resampled(&sampled(hz, 6.0, 0.0, 0)).iter().all(|&(t, x)| (x - tone(6.0, t)).abs() < 0.004),
                "{hz} Hz"
            );
        }
    }

    #[test]
    fn jitter_costs_a_tremor_no_amplitude_and_adds_less_noise_than_straight_lines_would() {
        for jitter in [0.1, 0.2, 0.4] {
            // The truth, our value, and that of a straight line between the nearest samples.
            let mut points = Vec::new();
            for samples in (0..30).map(|seed| sampled(50.0, 6.0, jitter, seed)) {
                points.extend(resampled(&samples).into_iter().map(|(t, x)| {
                    let next = samples.partition_point(|sample| sample.t as f64 <= t * 1e6);
                    let a = samples[next - 1];
                    let b = samples[next];
                    [
                        tone(6.0, t),
                        x,
                        a.g()[0] + (b.g()[0] - a.g()[0]) * (t * 1e6 - a.t as f64) / (b.t - a.t) as f64,
                    ]
                }));
            }
            let total = |term: fn(&[f64; 3]) -> f64| points.iter().map(term).sum::<f64>();
            let gain = total(|[truth, x, _]| x * truth) / total(|[truth, ..]| truth * truth);
            assert!((gain - 1.0).abs() < 0.02, "a gain of {gain} at {jitter}");
            let ours = total(|[truth, x, _]| (x - truth).powi(2));
            assert!(ours < total(|[truth, _, straight]| (straight - truth).powi(2)), "at {jitter}");
        }
    }

    #[test]
    fn a_vibration_does_not_alias_into_the_tremor_band() {
        for (hz, tone_hz) in [(100.0, 20.6), (400.0, 56.2)] {
            assert!(resampled(&sampled(hz, tone_hz, 0.0, 0)).iter().all(|(_, x)| x.abs() < 0.003));
        }
    }
}
