//! One-class SVMs with an RBF kernel: fitted by linfa, scored by a vectorised kernel.

use anyhow::{Result, ensure};
use linfa::dataset::{DatasetBase, Pr};
use linfa::traits::Fit;
use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::signal::lanes::{LANES, dot, exp2, multiply_add, sum};

/// linfa holds the whole kernel matrix: 72 MB at this many rows.
pub(crate) const MAX_ROWS: usize = 3000;
/// Support vectors are scored this many at a time.
const TILE: usize = 8 * LANES;

/// The decision value is Σ alpha·exp(−gamma·|x − vector|²) − rho. The alphas sum to 1, which keeps
/// it between −1 and 1 however many rows were fitted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneClassSvm {
    pub gamma: f32,
    pub rho: f32,
    pub alpha: Vec<f32>,
    pub support_vectors: Vec<Vec<f32>>,
}

impl OneClassSvm {
    /// About a share `nu` of `rows` ends up outside the boundary.
    pub fn fit(rows: &[Vec<f32>], gamma: f32, nu: f64) -> Result<OneClassSvm> {
        ensure!((2..=MAX_ROWS).contains(&rows.len()), "an SVM is fitted on 2 to {MAX_ROWS} rows");
        // linfa answers a NaN with a model of NaN.
        ensure!(rows.iter().flatten().all(|value| value.is_finite()), "a feature is not finite");
        let records = Array2::from_shape_fn((rows.len(), rows[0].len()), |(i, j)| f64::from(rows[i][j]));
        let fitted = linfa_svm::Svm::<f64, Pr>::params()
            .nu_weight(nu)
            .gaussian_kernel(1.0 / f64::from(gamma))
            .fit(&DatasetBase::from(records))?;
        let weight: f64 = fitted.alpha.iter().sum();
        let supporting = fitted.alpha.iter().zip(rows).filter(|(alpha, _)| **alpha > 0.0);
        let (alpha, support_vectors) =
            supporting.map(|(alpha, row)| ((alpha / weight) as f32, row.clone())).unzip();
        Ok(OneClassSvm { gamma, rho: (fitted.rho / weight) as f32, alpha, support_vectors })
    }

    /// Checks the model, which may have come from a file, and lays it out for scoring.
    pub(crate) fn kernel(&self, inputs: usize) -> Result<Kernel> {
        ensure!(!self.alpha.is_empty(), "it has no support vectors");
        ensure!(
            self.alpha.len() == self.support_vectors.len(),
            "its alphas and support vectors differ in number"
        );
        ensure!(
            self.support_vectors.iter().all(|row| row.len() == inputs),
            "a support vector has the wrong length"
        );
        ensure!(
            self.support_vectors.iter().flatten().all(|value| value.abs() < 1e6),
            "a support vector is too large"
        );
        ensure!(
            self.gamma > 0.0 && self.gamma < 1e6 && (0.0..=1.0).contains(&self.rho),
            "gamma or rho is out of range"
        );
        let weight: f32 = self.alpha.iter().sum();
        ensure!(
            self.alpha.iter().all(|&alpha| alpha >= 0.0) && (weight - 1.0).abs() < 0.01,
            "its alphas must sum to 1"
        );
        let rate = self.gamma * std::f32::consts::LOG2_E;
        let mut tiles = Vec::new();
        for (vectors, alpha) in self.support_vectors.chunks(TILE).zip(self.alpha.chunks(TILE)) {
            let line = |of: &dyn Fn(usize) -> f32| {
                Line(std::array::from_fn(|i| if i < alpha.len() { of(i) } else { 0.0 }))
            };
            tiles.push(line(&|i| alpha[i]));
            tiles.push(line(&|i| -rate * vectors[i].iter().map(|value| value * value).sum::<f32>()));
            tiles.extend((0..inputs).map(|input| line(&|i| 2.0 * rate * vectors[i][input])));
        }
        Ok(Kernel { tiles, rate, rho: self.rho })
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Line([f32; TILE]);

#[derive(Clone, Debug)]
pub struct Kernel {
    /// For each tile: the alphas, the vectors' own term of the exponent, then a line for each input.
    tiles: Vec<Line>,
    /// gamma, for powers of two.
    rate: f32,
    rho: f32,
}

impl Kernel {
    pub(crate) fn decision(&self, input: &[f32]) -> f32 {
        weighted_sum(&self.tiles, self.rate, input) - self.rho
    }
}

/// AVX-512 or AVX2 is chosen at run time on x86-64. NEON is part of every aarch64 build.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn weighted_sum(tiles: &[Line], rate: f32, input: &[f32]) -> f32 {
    let has_fma = target_cfg_f!(target_feature = "fma");
    let own = -rate * dot(input, input);
    let mut sums = [0.0; TILE];
    for tile in tiles.chunks_exact(input.len() + 2) {
        let mut exponents = tile[1].0;
        for (line, value) in tile[2..].iter().zip(input) {
            exponents
                .iter_mut()
                .zip(&line.0)
                .for_each(|(exponent, term)| *exponent = multiply_add(has_fma, *term, *value, *exponent));
        }
        for ((sum, alpha), exponent) in sums.iter_mut().zip(&tile[0].0).zip(&exponents) {
            *sum = multiply_add(has_fma, *alpha, decay(has_fma, exponent + own), *sum);
        }
    }
    sum(&sums)
}

/// 2^x for x ≤ 0. The floor keeps products clear of denormals, which are slow.
#[inline(always)]
fn decay(has_fma: bool, x: f32) -> f32 {
    let x = if x > -80.0 { x } else { -80.0 };
    exp2(has_fma, if x < 0.0 { x } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn the_kernel_equals_the_plain_formula_and_leaves_nu_outside() {
        let mut rng = StdRng::seed_from_u64(2);
        for inputs in [1, 2, 7, 35] {
            let mut row =
                |width: f32| (0..inputs).map(|_| rng.random_range(-width..width)).collect::<Vec<f32>>();
            let rows: Vec<_> = (0..400).map(|_| row(1.7)).collect();
            let svm = OneClassSvm::fit(&rows, 0.3 / inputs as f32, 0.2).unwrap();
            let kernel = svm.kernel(inputs).unwrap();
            for input in [0.1, 2.0, 5.0, 1e4].map(&mut row) {
                let term = |(vector, alpha): (&Vec<f32>, &f32)| {
                    let distance: f64 =
                        vector.iter().zip(&input).map(|(a, b)| f64::from(a - b).powi(2)).sum();
                    f64::from(*alpha) * (-f64::from(svm.gamma) * distance).exp()
                };
                let plain =
                    svm.support_vectors.iter().zip(&svm.alpha).map(term).sum::<f64>() - f64::from(svm.rho);
                assert!((f64::from(kernel.decision(&input)) - plain).abs() < 2e-6);
            }
            let outside = rows.iter().filter(|row| kernel.decision(row) < 0.0).count();
            assert!((65..=95).contains(&outside), "{outside} of 400 with {inputs} inputs");
        }
    }

    #[test]
    fn a_model_whose_alphas_do_not_sum_to_one_is_refused() {
        let svm = |alpha| OneClassSvm {
            gamma: 1.0,
            rho: 0.5,
            alpha: vec![alpha],
            support_vectors: vec![vec![0.0]],
        };
        assert_eq!(
            [0.0, 0.5, 1.0, 2.0].map(|alpha| svm(alpha).kernel(1).is_ok()),
            [false, false, true, false]
        );
    }

    #[test]
    fn a_nan_is_refused_before_it_reaches_the_solver() {
        assert!(OneClassSvm::fit(&[vec![0.0], vec![f32::NAN]], 1.0, 0.5).is_err());
    }
}
