//! Extra features of the whole recording, which hold even where its beats were misplaced.

use super::envelope::{BANDS, Envelope, FRAME_MS};
use super::spectra::{FAINTEST_POWER, Periodogram};
use super::states::typical;
use crate::learn::stats::quantile;

/// The first bands lie below hearing, where the chest wall moves with the beat.
const EDGES_HZ: [usize; 11] = [2, 6, 12, 18, 25, 45, 85, 150, 240, 400, 450];
/// The bands of 25 to 400 Hz, against which levels are taken.
const AUDIBLE: std::ops::Range<usize> = 4..9;
const BLOCK_MS: usize = 512;
/// Rates at which loudness swells: breathing, the beat, its two sounds, and their edges.
const SWELL_HZ: [f32; 6] = [0.0, 0.6, 2.5, 5.0, 10.0, 25.0];
/// About five seconds, so that the recording's length makes no difference.
const SWELL_FRAMES: usize = 256;

pub fn names() -> impl Iterator<Item = String> {
    let levels = EDGES_HZ
        .windows(2)
        .flat_map(|hz| ["Level", "Range"].map(|kind| format!("{kind}_{}_{}", hz[0], hz[1])));
    levels.chain(
        (1..=BANDS).flat_map(|band| (1..SWELL_HZ.len()).map(move |rate| format!("Swell{rate}_{band}"))),
    )
}

/// Blocks that overlap by half, or the whole if it is shorter than one.
fn blocks<T>(values: &[T], length: usize) -> impl Iterator<Item = &[T]> {
    values.windows(length.min(values.len())).step_by(length / 2)
}

/// `unfiltered` is not empty.
pub fn measure(unfiltered: &[f32], envelope: &Envelope) -> Vec<f64> {
    let powers: Vec<[f32; EDGES_HZ.len() - 1]> =
        blocks(unfiltered, BLOCK_MS).map(|block| Periodogram::of(block).bands(&EDGES_HZ)).collect();
    let usual = typical(&powers, |block| f64::from(block[AUDIBLE].iter().sum::<f32>() + FAINTEST_POWER));
    let mut values = Vec::new();
    for band in 0..EDGES_HZ.len() - 1 {
        let levels: Vec<f64> =
            powers.iter().map(|block| 10.0 * (f64::from(block[band]) / usual + 1e-8).log10()).collect();
        let [low, middle, high] = [0.25, 0.5, 0.75].map(|share| quantile(&levels, share).unwrap_or(0.0));
        values.extend([middle, high - low]);
    }
    let edges = SWELL_HZ.map(|hz| (hz * (SWELL_FRAMES * FRAME_MS) as f32 / 1000.0).round() as usize);
    for band in 0..BANDS {
        let (levels, mut swells) =
            (Vec::from_iter(envelope.0.iter().map(|frame| frame[band])), [0.0; SWELL_HZ.len() - 1]);
        for Periodogram(power) in blocks(&levels, SWELL_FRAMES).map(Periodogram::of) {
            swells
                .iter_mut()
                .zip(edges.windows(2))
                .for_each(|(sum, bins)| *sum += power[bins[0]..bins[1]].iter().sum::<f32>());
        }
        let total = swells.iter().sum::<f32>() + FAINTEST_POWER;
        values.extend(swells.map(|swell| f64::from(swell / total)));
    }
    values
}
