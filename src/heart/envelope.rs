//! A recording at the rate of analysis, and its loudness over time in a few bands.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use realfft::{RealFftPlanner, RealToComplex};

use super::states::typical;
use crate::signal::audio::Sound;
use crate::signal::filter::band_pass;
use crate::signal::lanes::{dot, max_of};

pub const RATE_HZ: u32 = 1000;
/// Heart sounds and most murmurs lie here. Below is the movement of the chest and the hand.
const PASS_HZ: (f64, f64) = (25.0, 400.0);
pub const FRAME_MS: usize = 20;
const WINDOW_MS: usize = 64;
/// In bins of 15.6 Hz: about 25–55, 55–85, 85–150, 150–240 and 240–400 Hz, then all of them.
const BINS: [Range<usize>; BANDS] = [2..4, 4..6, 6..10, 10..16, 16..26, 2..26];
pub const BANDS: usize = 6;
pub const WHOLE_BAND: usize = BANDS - 1;
/// As a share of the mean power. What is 55 dB down tells only of the recorder.
const FLOOR: f32 = 3e-6;

static FFT: LazyLock<Arc<dyn RealToComplex<f32>>> =
    LazyLock::new(|| RealFftPlanner::new().plan_fft_forward(WINDOW_MS));

/// The sound at 1000 Hz, band-passed, and scaled so that a typical second has an RMS of 1.
pub fn prepare(sound: &Sound) -> Vec<f32> {
    let mut samples = sound.resampled(RATE_HZ).samples;
    band_pass(&mut samples, RATE_HZ.into(), PASS_HZ.0, PASS_HZ.1);
    let seconds: Vec<&[f32]> = samples.chunks(RATE_HZ as usize).collect();
    let level = typical(&seconds, |second| f64::from(dot(second, second)) / second.len() as f64).sqrt();
    // In a recording that is mostly silence, the peak sets the scale.
    let level = (level as f32).max(1e-3 * max_of(&samples, f32::abs)).max(1e-9);
    samples.iter_mut().for_each(|sample| *sample /= level);
    samples
}

/// Power in decibels, by frame and band. Frame `n` is centred on the middle of the `n`th 20 ms.
pub struct Envelope(pub Vec<[f32; BANDS]>);

impl Envelope {
    pub fn of(samples: &[f32]) -> Envelope {
        let hann: [f32; WINDOW_MS] =
            std::array::from_fn(|at| (PI * (at as f32 + 0.5) / WINDOW_MS as f32).sin().powi(2));
        let (mut spectrum, mut scratch) = (FFT.make_output_vec(), FFT.make_scratch_vec());
        let power = |frame: usize| -> [f32; BANDS] {
            let first = (frame * FRAME_MS + FRAME_MS / 2).wrapping_sub(WINDOW_MS / 2);
            let mut near: [f32; WINDOW_MS] =
                std::array::from_fn(|at| samples.get(first.wrapping_add(at)).unwrap_or(&0.0) * hann[at]);
            FFT.process_with_scratch(&mut near, &mut spectrum, &mut scratch)
                .expect("the plan made the buffers");
            BINS.map(|bins| spectrum[bins].iter().map(|bin| bin.norm_sqr()).sum())
        };
        let frames: Vec<[f32; BANDS]> = (0..samples.len().div_ceil(FRAME_MS)).map(power).collect();
        let seconds: Vec<_> = frames.chunks(1000 / FRAME_MS).collect();
        let mean = |second: &&[[f32; BANDS]]| {
            second.iter().map(|frame| f64::from(frame[WHOLE_BAND])).sum::<f64>() / second.len() as f64
        };
        let floor = (FLOOR * typical(&seconds, mean) as f32).max(1e-20);
        Envelope(frames.into_iter().map(|frame| frame.map(|power| 10.0 * (power + floor).log10())).collect())
    }

    /// The level of a band at an instant, or at the nearer end of the recording.
    pub fn at(&self, ms: f64, band: usize) -> f64 {
        let (place, last) = ((ms / FRAME_MS as f64 - 0.5).max(0.0), self.0.len() - 1);
        let [before, after] = [0, 1].map(|step| f64::from(self.0[(place as usize + step).min(last)][band]));
        before + (after - before) * place.fract()
    }

    /// The levels of a band in the frames that a stretch of milliseconds touches.
    pub fn during(&self, ms: Range<usize>, band: usize) -> impl Iterator<Item = f64> {
        self.0[ms.start / FRAME_MS..ms.end.div_ceil(FRAME_MS)].iter().map(move |frame| frame[band].into())
    }
}
