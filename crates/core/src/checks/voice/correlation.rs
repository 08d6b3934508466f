//! How much a short window of sound resembles what follows it, at every lag.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::signal::lanes::LANES;

/// A stretch with less than this share of the frame's energy holds only the transform's rounding.
const FAINTEST_SHARE: f64 = 1e-9;

pub(super) struct Correlator {
    window: usize,
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    real: Vec<f32>,
    spectra: [Vec<Complex32>; 2],
    scratch: Vec<Complex32>,
    /// The energy of the samples before each place.
    energy: Vec<f64>,
    curve: Vec<f32>,
}

impl Correlator {
    pub fn new(window: usize) -> Correlator {
        let power = (2 * window).next_power_of_two();
        let size = [5, 6].map(|eighths| power / 8 * eighths).into_iter().find(|&size| size >= 2 * window);
        let size = size.unwrap_or(power);
        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(size);
        let inverse = planner.plan_fft_inverse(size);
        Correlator {
            window,
            real: forward.make_input_vec(),
            spectra: [forward.make_output_vec(), forward.make_output_vec()],
            scratch: vec![Complex32::ZERO; forward.get_scratch_len().max(inverse.get_scratch_len())],
            energy: vec![0.0; 2 * window + 1],
            curve: vec![0.0; 2 * window + 1 + LANES],
            forward,
            inverse,
        }
    }

    /// The normalised correlation of the first window of `frame`, less `mean`, with each later one.
    ///
    /// `frame` is one to two windows long. The result is mirrored, so that lag 0 is at the index
    /// `window`, and it ends in [`LANES`] zeros.
    #[inline(always)]
    pub fn curve(&mut self, frame: &[f32], mean: f32) -> &[f32] {
        const SIZED: &str = "the buffers were made for these transforms";
        let window = self.window;
        for (length, spectrum) in [window, frame.len()].into_iter().zip(&mut self.spectra) {
            self.real.iter_mut().zip(&frame[..length]).for_each(|(to, sample)| *to = sample - mean);
            self.real[length..].fill(0.0);
            self.forward.process_with_scratch(&mut self.real, spectrum, &mut self.scratch).expect(SIZED);
        }
        let [first, product] = &mut self.spectra;
        product.iter_mut().zip(first).for_each(|(whole, first)| *whole *= first.conj());
        let last = product.len() - 1;
        product[0].im = 0.0;
        product[last].im = 0.0;
        self.inverse.process_with_scratch(product, &mut self.real, &mut self.scratch).expect(SIZED);

        let mut so_far = 0.0;
        for (energy, sample) in self.energy[1..].iter_mut().zip(frame) {
            so_far += f64::from(sample - mean).powi(2);
            *energy = so_far;
        }
        let own = self.energy[window];
        let faintest = FAINTEST_SHARE * so_far;
        let scale = if own > faintest { (1.0 / own.sqrt() / self.real.len() as f64) as f32 } else { 0.0 };
        let (negative, positive) = self.curve.split_at_mut(window);
        let spans = self.energy.iter().zip(&self.energy[window..=frame.len()]);
        for ((value, product), (before, after)) in positive.iter_mut().zip(&self.real).zip(spans) {
            let energy = after - before;
            *value = if energy > faintest { product * scale / (energy as f32).sqrt() } else { 0.0 };
        }
        positive[frame.len() + 1 - window..].fill(0.0);
        negative.iter_mut().rev().zip(&positive[1..]).for_each(|(to, value)| *to = *value);
        &self.curve
    }
}
