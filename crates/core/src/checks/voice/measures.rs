//! The 26 measures: their names, and their values from a contour and its periods.

use super::peak::parabola;
use super::periods::{Periods, from_average, step, step_db};
use super::pitch::Contour;
use crate::learn::stats::{mean, median, sd};

pub const COUNT: usize = 26;

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    /// Its column's heading.
    pub name: &'static str,
    /// Empty for a count or a ratio.
    pub unit: &'static str,
}

const fn named(name: &'static str, unit: &'static str) -> Measure {
    Measure { name, unit }
}

/// In the order of the table of Sakar and others (2013).
pub const MEASURES: [Measure; COUNT] = [
    named("Jitter(%)", "%"),
    named("Jitter(Abs)", "s"),
    named("Jitter(RAP)", "%"),
    named("Jitter(PPQ5)", "%"),
    named("Jitter(DDP)", "%"),
    named("Shimmer(%)", "%"),
    named("Shimmer(Abs)", "dB"),
    named("Shimmer(APQ3)", "%"),
    named("Shimmer(APQ5)", "%"),
    named("Shimmer(APQ11)", "%"),
    named("Shimmer(DD)", "%"),
    named("Harmonicity", ""),
    named("NHR", ""),
    named("HNR", "dB"),
    named("MedianPitch", "Hz"),
    named("MeanPitch", "Hz"),
    named("StdDevPitch", "Hz"),
    named("MinPitch", "Hz"),
    named("MaxPitch", "Hz"),
    named("NumPulses", ""),
    named("NumPeriods", ""),
    named("MeanPeriod", "s"),
    named("StdDevPeriod", "s"),
    named("FractionUnvoicedFrames", "%"),
    named("NumVoiceBreaks", ""),
    named("DegreeVoiceBreaks", "%"),
];

/// A measure worth following in one person.
#[derive(Clone, Copy, Debug)]
pub struct Trend {
    /// Its place in [`MEASURES`] and in a check's values.
    pub index: usize,
    pub title: &'static str,
    pub explanation: &'static str,
}

pub const PITCH: Trend = Trend { index: 14, title: "Pitch", explanation: "How high the voice is." };

/// These depend neither on a recording's length nor on a few stray frames.
pub const TRENDS: [Trend; 4] = [
    PITCH,
    Trend {
        index: 0,
        title: "Unevenness of pitch",
        explanation: "Jitter: how much each vibration differs in length from the last. Lower is steadier.",
    },
    Trend {
        index: 5,
        title: "Unevenness of loudness",
        explanation: "Shimmer: how much each vibration differs in strength from the last. Lower is steadier.",
    },
    Trend {
        index: 13,
        title: "Clearness",
        explanation: "How far the tone stands above breath and noise, the room's included. Higher is clearer.",
    },
];

/// A correlation is known no closer to 0 or 1 than this, which caps a frame's HNR at 70 dB.
const RESOLUTION: f64 = 1e-7;

pub(super) fn all(contour: &Contour, periods: &Periods, seconds: f64) -> [Option<f64>; COUNT] {
    let percent = |part: Option<f64>, whole: Option<f64>| Some(100.0 * part? / whole?);
    let lengths_s = periods.lengths_s();
    let period_s = mean(&lengths_s);
    let amplitude = periods.mean_amplitude();
    let jitter_s = periods.jitter(step);
    let rap = percent(periods.jitter::<3>(from_average), period_s);
    let apq3 = percent(periods.shimmer::<3>(from_average), amplitude);

    let voiced = || contour.frames.iter().flatten();
    let pitches_hz: Vec<f64> = voiced().map(|frame| frame.hz.into()).collect();
    let over_strengths = |term: fn(f64) -> f64| {
        let strengths = voiced().map(|frame| f64::from(frame.strength).clamp(RESOLUTION, 1.0 - RESOLUTION));
        mean(&strengths.map(term).collect::<Vec<_>>())
    };
    [
        percent(jitter_s, period_s),
        jitter_s,
        rap,
        percent(periods.jitter::<5>(from_average), period_s),
        // The difference of two differences is three times the distance from the mean of three.
        rap.map(|rap| 3.0 * rap),
        percent(periods.shimmer(step), amplitude),
        periods.shimmer(step_db),
        apq3,
        percent(periods.shimmer::<5>(from_average), amplitude),
        percent(periods.shimmer::<11>(from_average), amplitude),
        apq3.map(|apq3| 3.0 * apq3),
        over_strengths(|r| r),
        over_strengths(|r| (1.0 - r) / r),
        over_strengths(|r| 10.0 * (r / (1.0 - r)).log10()),
        median(&pitches_hz),
        mean(&pitches_hz),
        sd(&pitches_hz),
        extreme_hz(contour, -1.0),
        extreme_hz(contour, 1.0),
        Some(periods.pulses as f64),
        Some(lengths_s.len() as f64),
        period_s,
        sd(&lengths_s),
        percent(Some(contour.locally_unvoiced as f64), Some(contour.frames.len() as f64)),
        Some(periods.breaks_s().count() as f64),
        percent(Some(periods.breaks_s().sum::<f64>() + 0.0), Some(seconds)),
    ]
    .map(|value| value.filter(|value| value.is_finite()))
}

/// The highest pitch if `sign` is 1, or the lowest if it is −1, interpolated between frames.
fn extreme_hz(contour: &Contour, sign: f64) -> Option<f64> {
    let height = |at: usize| Some(sign * f64::from(contour.frames.get(at)?.as_ref()?.hz));
    let tops = (0..contour.frames.len()).filter_map(|at| {
        let here = height(at)?;
        Some(match height(at.wrapping_sub(1)).zip(height(at + 1)) {
            Some((before, after)) if here >= before.max(after) => parabola([before, here, after]).height,
            _ => here,
        })
    });
    tops.reduce(f64::max).map(|top| sign * top)
}
