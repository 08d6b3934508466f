//! The one form that acceleration takes once it has been read.
//!
//! Every source quantises here, once, so a recording holds the same integers whether it was
//! streamed, imported or scored from a file.

use std::ops::RangeInclusive;

use super::time::{Micros, UnixMinute};

/// One count is 0.244 mg. A power of two keeps the counts of most sensors exact.
pub const COUNTS_PER_G: f64 = 4096.0;

/// The widest wearable sensors span ±32 g, so more than this is a wrong unit or a broken value.
pub const MAX_G: f64 = 40.0;

const STANDARD_GRAVITY: f64 = 9.806_65;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    #[default]
    G,
    MilliG,
    MetresPerSecond2,
}

impl Unit {
    /// Counts in one of this unit.
    pub fn counts(self) -> f64 {
        match self {
            Unit::G => COUNTS_PER_G,
            Unit::MilliG => COUNTS_PER_G / 1000.0,
            Unit::MetresPerSecond2 => COUNTS_PER_G / STANDARD_GRAVITY,
        }
    }

    /// `None` for a value that is not finite or lies beyond [`MAX_G`].
    #[inline(always)]
    pub fn quantise(self, value: f64) -> Option<i32> {
        let counts = value * self.counts();
        (counts.abs() <= MAX_G * COUNTS_PER_G).then(|| (counts + 0.5f64.copysign(counts)) as i32)
    }
}

impl std::str::FromStr for Unit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "g" => Ok(Unit::G),
            "mg" => Ok(Unit::MilliG),
            "m/s2" | "m/s^2" | "m/s²" | "m/s/s" | "m/(s^2)" => Ok(Unit::MetresPerSecond2),
            _ => Err("the unit must be g, mg or m/s2".into()),
        }
    }
}

/// Samples order by time, then by value. Of two values for one instant, the lesser is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub t: Micros,
    /// In counts; see [`COUNTS_PER_G`].
    pub xyz: [i32; 3],
}

impl Sample {
    #[inline(always)]
    pub fn new(t: Micros, [x, y, z]: [f64; 3], unit: Unit) -> Option<Sample> {
        Some(Sample { t, xyz: [unit.quantise(x)?, unit.quantise(y)?, unit.quantise(z)?] })
    }

    pub fn g(&self) -> [f64; 3] {
        self.xyz.map(|count| f64::from(count) / COUNTS_PER_G)
    }
}

/// From the earliest time to the latest, in whatever order the samples are.
pub fn time_span(samples: &[Sample]) -> Option<RangeInclusive<Micros>> {
    let mut earliest = samples.first()?.t;
    let mut latest = earliest;
    for sample in samples {
        earliest = earliest.min(sample.t);
        latest = latest.max(sample.t);
    }
    Some(earliest..=latest)
}

/// The runs of neighbours that lie in one minute.
pub fn by_minute(mut samples: &[Sample]) -> Vec<(UnixMinute, &[Sample])> {
    let mut runs = Vec::new();
    while let Some(first) = samples.first() {
        let minute = UnixMinute::of(first.t);
        let span = minute.start()..minute.end();
        let (run, rest) =
            samples.split_at(samples.iter().take_while(|sample| span.contains(&sample.t)).count());
        runs.push((minute, run));
        samples = rest;
    }
    runs
}
