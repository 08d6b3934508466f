//! Extra features of the whole recording, which hold even where its beats were misplaced.

use super::envelope::{BANDS, Envelope, FINE_FRAME_MS, WIDE_RATE_HZ};
use super::spectra::{FAINTEST_POWER, Periodogram};
use super::states::typical;
use crate::learn::stats::{quantile, quartiles};

/// The first bands lie below hearing, where the chest wall moves with the beat.
const EDGES_HZ: [usize; 12] = [2, 6, 12, 18, 25, 45, 85, 150, 240, 400, 600, 800];
/// The bands of 25 to 400 Hz, against which levels are taken.
const AUDIBLE: std::ops::Range<usize> = 4..9;
/// In samples: about half a second.
const BLOCK: usize = 1024;
/// Rates at which loudness swells: breathing, the beat, its two sounds, and their edges.
const SWELL_DECIHERTZ: [usize; 7] = [0, 5, 25, 50, 100, 200, 500];
/// About five seconds, so that the recording's length makes no difference.
const SWELL_FRAMES: usize = 512;
/// Points of the distribution of loudness, each taken against the median.
const PERCENTILES: [u8; 4] = [5, 25, 75, 95];

pub(super) fn names() -> impl Iterator<Item = String> {
    let levels = EDGES_HZ
        .windows(2)
        .flat_map(|hz| ["Level", "Range"].map(|kind| format!("{kind}_{}_{}", hz[0], hz[1])));
    let in_band = |band| {
        let swells = (1..SWELL_DECIHERTZ.len()).map(move |rate| format!("Swell{rate}_{band}"));
        swells.chain(PERCENTILES.map(|percent| format!("P{percent}_{band}")))
    };
    levels.chain((1..=BANDS).flat_map(in_band))
}

/// Blocks that overlap by half, or the whole if it is shorter than one.
fn blocks<T>(values: &[T], length: usize) -> impl Iterator<Item = &[T]> {
    values.windows(length.min(values.len())).step_by(length / 2)
}

/// `wide` is not empty.
pub(super) fn measure(wide: &[f32], envelope: &Envelope) -> Vec<f64> {
    let powers: Vec<[f32; EDGES_HZ.len() - 1]> =
        blocks(wide, BLOCK).map(|block| Periodogram::of(block).bands(&EDGES_HZ, WIDE_RATE_HZ)).collect();
    let usual = typical(&powers, |block| f64::from(block[AUDIBLE].iter().sum::<f32>() + FAINTEST_POWER));
    let mut values = Vec::new();
    for band in 0..EDGES_HZ.len() - 1 {
        let levels: Vec<f64> =
            powers.iter().map(|block| 10.0 * (f64::from(block[band]) / usual + 1e-9).log10()).collect();
        let [low, middle, high] = quartiles(&levels).unwrap_or_default();
        values.extend([middle, high - low]);
    }
    for band in 0..BANDS {
        let levels = Vec::from_iter(envelope.frames.iter().map(|frame| frame[band]));
        let mut swells = [0.0; SWELL_DECIHERTZ.len() - 1];
        for block in blocks(&levels, SWELL_FRAMES) {
            let powers: [f32; SWELL_DECIHERTZ.len() - 1] =
                Periodogram::of(block).bands(&SWELL_DECIHERTZ, 10_000 / FINE_FRAME_MS as u32);
            for (sum, power) in swells.iter_mut().zip(powers) {
                *sum += power;
            }
        }
        let total = swells.iter().sum::<f32>() + FAINTEST_POWER;
        values.extend(swells.map(|swell| f64::from(swell / total)));
        let levels: Vec<f64> = levels.into_iter().map(f64::from).collect();
        let at = |percent: u8| quantile(&levels, f64::from(percent) / 100.0).unwrap_or(0.0);
        let middle = at(50);
        values.extend(PERCENTILES.map(|percent| at(percent) - middle));
    }
    values
}
