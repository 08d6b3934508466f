//! Spectra of 128-point frames.
//!
//! One zero-padded transform serves three ends: the tapered power spectrum, the cosine transform
//! and correlations all follow from it without another pass over the frame.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::lanes::LANES;

pub const POINTS: usize = 128;
pub const PADDED: usize = 2 * POINTS;
pub const BINS: usize = POINTS + 1;
pub type Frame = [f32; POINTS];

/// The bins, filled out to whole vectors so that none straddles two cache lines.
type Part = [f32; BINS.next_multiple_of(LANES)];

/// The transform of a frame padded with as many zeros.
#[derive(Clone)]
#[repr(C, align(32))]
pub struct Spectrum {
    /// Apart, since loops over pairs do not vectorise.
    re: Part,
    im: Part,
}

impl Default for Spectrum {
    fn default() -> Self {
        Spectrum { re: [0.0; _], im: [0.0; _] }
    }
}

/// Vector `k` of the orthonormal cosine basis (DCT-II). It has `k` half cycles, like bin `k`.
pub fn cosine(k: usize) -> Frame {
    let norm = (if k == 0 { 1.0 } else { 2.0 } / POINTS as f64).sqrt();
    std::array::from_fn(|n| {
        (norm * (std::f64::consts::PI * k as f64 * (n as f64 + 0.5) / POINTS as f64).cos()) as f32
    })
}

pub struct Transformer {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    scratch: Vec<Complex32>,
    bins: [Complex32; BINS],
    /// Turns bin `k` into cosine coefficient `k`.
    half_sample_shift: [Complex32; POINTS],
}

impl Default for Transformer {
    fn default() -> Self {
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(PADDED), planner.plan_fft_inverse(PADDED));
        let scratch = vec![Complex32::ZERO; forward.get_scratch_len().max(inverse.get_scratch_len())];
        let shift = |k| Complex32::from_polar((2.0 / POINTS as f32).sqrt(), -PI * k as f32 / PADDED as f32);
        Transformer {
            forward,
            inverse,
            scratch,
            bins: [Complex32::ZERO; BINS],
            half_sample_shift: std::array::from_fn(shift),
        }
    }
}

impl Transformer {
    #[inline(always)]
    pub fn transform(&mut self, frame: &Frame, into: &mut Spectrum) {
        let mut padded = [0.0; PADDED];
        padded[..POINTS].copy_from_slice(frame);
        self.forward
            .process_with_scratch(&mut padded, &mut self.bins, &mut self.scratch)
            .expect("the buffers have the planned lengths");
        for (k, bin) in self.bins.iter().enumerate() {
            (into.re[k], into.im[k]) = (bin.re, bin.im);
        }
    }

    /// Cosine coefficient `k` of the frame, for `k` from 1.
    #[inline(always)]
    pub fn cosine_coefficient(&self, spectrum: &Spectrum, k: usize) -> f32 {
        spectrum.re[k] * self.half_sample_shift[k].re - spectrum.im[k] * self.half_sample_shift[k].im
    }

    /// Σ a[n]·b[n + lag], summed over `pairs`. Lag `-k` is at index `PADDED - k`.
    #[inline(always)]
    pub fn correlation<const N: usize>(&mut self, pairs: [(&Spectrum, &Spectrum); N]) -> [f32; PADDED] {
        for (k, bin) in self.bins.iter_mut().enumerate() {
            let (mut re, mut im) = (0.0, 0.0);
            for (a, b) in pairs {
                re += (a.re[k] * b.re[k] + a.im[k] * b.im[k]) / PADDED as f32;
                im += (a.re[k] * b.im[k] - a.im[k] * b.re[k]) / PADDED as f32;
            }
            *bin = Complex32::new(re, im);
        }
        (self.bins[0].im, self.bins[POINTS].im) = (0.0, 0.0);
        let mut lags = [0.0; PADDED];
        self.inverse
            .process_with_scratch(&mut self.bins, &mut lags, &mut self.scratch)
            .expect("the buffers have the planned lengths and real ends");
        lags
    }
}

impl Spectrum {
    /// Adds the Hann-tapered power to `power`, scaled so that a band's bins sum to its mean square.
    /// The two bins at either end are left alone.
    #[inline(always)]
    pub fn add_power(&self, power: &mut [f32; BINS]) {
        const SCALE: f32 = 2.0 / (PADDED as f32 * 0.375 * POINTS as f32);
        for (k, power) in power[2..BINS - 2].iter_mut().enumerate() {
            let taper = |part: &Part| part[k + 2] * 0.5 - (part[k] + part[k + 4]) * 0.25;
            *power += (taper(&self.re).powi(2) + taper(&self.im).powi(2)) * SCALE;
        }
    }
}
