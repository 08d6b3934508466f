//! Fitting a surprise model on rated windows, and judging it on those held out.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::features::{self, Features};
use super::model::{FORMAT, Model, ModelFile, Provenance, Ranking, Validation};
use super::published;
use crate::domain::symptom::Symptom;
use crate::learn::scaler::Scaler;
use crate::learn::stats::quantile;
use crate::learn::svm::{MAX_ROWS, OneClassSvm};
use crate::learn::validate::{auroc, average_precision};

/// About eight minutes. With fewer, the boundary rests on a handful of windows.
pub const MIN_WINDOWS: usize = 200;
/// Windows of each class that are kept for fitting and validation, which bounds the memory.
const KEPT: usize = 60_000;
const FOLDS: usize = 5;
/// So wide that surprise keeps rising far outside the boundary, and has no dips inside it.
const ONE_SIDED_GAMMA: f32 = 0.03;
/// One-sided features count from this quantile of the symptom-free windows. From their mean, a mild
/// symptom at rest would score the same as none, since chores pull the mean up.
const ONE_SIDED_ORIGIN: f64 = 0.25;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FeatureSet {
    /// Two orientation-free features of the symptom, in its direction
    #[default]
    Symptom,
    /// All 35 features of the published method, in both directions
    Published,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub symptom: Symptom,
    pub features: FeatureSet,
    pub nu: f64,
    pub seed: u64,
}

#[derive(Clone)]
pub struct Rated {
    pub features: Features,
    pub subject: usize,
    /// Any number that differs between local days.
    pub day: i64,
}

/// A uniform sample of the windows offered, by class.
pub struct Examples {
    /// Rated 0, then rated above 0.
    classes: [Vec<Rated>; 2],
    offered: [usize; 2],
    rng: StdRng,
}

impl Examples {
    pub fn new(seed: u64) -> Examples {
        Examples { classes: Default::default(), offered: [0; 2], rng: StdRng::seed_from_u64(seed) }
    }

    pub fn offer(&mut self, window: Rated, rating: u8) {
        let class = usize::from(rating > 0);
        self.offered[class] += 1;
        let kept = &mut self.classes[class];
        if kept.len() < KEPT {
            kept.push(window);
        } else if let Some(slot) = kept.get_mut(self.rng.random_range(0..self.offered[class])) {
            *slot = window;
        }
    }

    pub fn has_symptom_windows(&self) -> bool {
        !self.classes[1].is_empty()
    }

    pub fn fit(&self, settings: Settings, data: &str) -> Result<Model> {
        fit(self.classes[0].iter().collect(), settings, data)
    }

    /// Refits without each fold of subjects (or days, for one subject) and scores that fold.
    /// `None` if there is nothing to rank, or nothing can be held out.
    pub fn validate(&self, settings: Settings, in_use: &Model) -> Result<Option<Validation>> {
        let all = || self.classes.iter().flatten();
        let by_subject = all().map(|window| window.subject).collect::<BTreeSet<_>>().len() > 1;
        let group = |window: &Rated| if by_subject { window.subject as i64 } else { window.day };
        let groups = Vec::from_iter(all().map(group).collect::<BTreeSet<_>>());
        let folds = groups.len().min(FOLDS);
        if !self.has_symptom_windows() || folds < 2 {
            return Ok(None);
        }
        let fold_of = |window: &Rated| groups.partition_point(|&other| other < group(window)) % folds;
        let mut new = Vec::new();
        let mut old = Vec::new();
        let mut positive = Vec::new();
        let mut tested = 0;
        for fold in 0..folds {
            let training: Vec<&Rated> =
                self.classes[0].iter().filter(|window| fold_of(window) != fold).collect();
            if training.len() < MIN_WINDOWS {
                continue;
            }
            let model = fit(training, settings, "")?;
            tested += 1;
            for (class, windows) in self.classes.iter().enumerate() {
                for window in windows.iter().filter(|window| fold_of(window) == fold) {
                    new.push(f64::from(model.surprise(&window.features)));
                    old.push(f64::from(in_use.surprise(&window.features)));
                    positive.push(class == 1);
                }
            }
        }
        let rank = |scores: &[f64]| {
            Some(Ranking { auroc: auroc(scores, &positive)?, aupr: average_precision(scores, &positive)? })
        };
        let symptom_windows = positive.iter().filter(|&&positive| positive).count();
        Ok(rank(&new).zip(rank(&old)).map(|(new, in_use)| Validation {
            held_out: if by_subject { "subjects" } else { "days" }.into(),
            folds: tested,
            symptom_free_windows: positive.len() - symptom_windows,
            symptom_windows,
            new,
            in_use,
        }))
    }
}

fn fit(mut windows: Vec<&Rated>, settings: Settings, data: &str) -> Result<Model> {
    let Settings { symptom, nu, seed, .. } = settings;
    ensure!(
        windows.len() >= MIN_WINDOWS,
        "too little data: {} windows are rated 0 for {} and can be judged for it, and a model needs {MIN_WINDOWS} \
         (about 9 minutes); rate more symptom-free time",
        windows.len(),
        symptom.name(),
    );
    let provenance = Provenance {
        data: data.to_owned(),
        subjects: windows.iter().map(|window| window.subject).collect::<BTreeSet<_>>().len(),
        windows: windows.len(),
        steady_version: env!("CARGO_PKG_VERSION").into(),
    };
    let one_sided = settings.features == FeatureSet::Symptom;
    let inputs: Vec<usize> =
        if one_sided { features::of_symptom(symptom).into() } else { (0..published::COUNT).collect() };
    windows.shuffle(&mut StdRng::seed_from_u64(seed));
    let mut rows: Vec<Vec<f32>> =
        windows.iter().map(|window| inputs.iter().map(|&input| window.features[input]).collect()).collect();
    ensure!(rows.iter().any(|row| *row != rows[0]), "every window is the same: was the sensor stuck?");
    let mut scaler = Scaler::fit(&rows);
    if one_sided {
        for (input, origin) in scaler.mean.iter_mut().enumerate() {
            let column: Vec<f64> = rows.iter().map(|row| row[input].into()).collect();
            *origin = quantile(&column, ONE_SIDED_ORIGIN).map_or(*origin, |value| value as f32);
        }
    }
    rows.truncate(if one_sided { MAX_ROWS / 2 } else { MAX_ROWS });
    rows.iter_mut().for_each(|row| scaler.apply(row));
    if one_sided {
        rows = rows.iter().enumerate().flat_map(|(index, row)| mirrored(row, index)).collect();
    }
    let gamma = if one_sided { ONE_SIDED_GAMMA } else { 1.0 / inputs.len() as f32 };
    let svm = OneClassSvm::fit(&rows, gamma, nu)?;
    let features =
        inputs.iter().filter_map(|&input| features::names().nth(input)).map(String::from).collect();
    Model::new(ModelFile {
        format: FORMAT,
        symptom,
        provenance,
        validation: None,
        features,
        one_sided,
        scaler,
        svm,
    })
}

/// One-sided rows fill a corner, and an SVM would draw its boundary through that corner, calling
/// the least symptomatic windows unusual. Mirrored into every orthant, they surround it instead.
fn mirrored(row: &[f32], signs: usize) -> [Vec<f32>; 2] {
    let image = |signs: usize| {
        row.iter()
            .enumerate()
            .map(|(j, value)| value.max(0.0) * if signs >> j & 1 == 1 { -1.0 } else { 1.0 })
            .collect()
    };
    [image(signs), image(!signs)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::motion::model::Models;

    #[test]
    fn a_fold_that_leaves_too_little_to_fit_on_is_not_counted() {
        let mut examples = Examples::new(1);
        let mut rng = StdRng::seed_from_u64(1);
        for (day, count, rating) in [(0, MIN_WINDOWS, 0), (0, 9, 1), (1, 20, 0), (1, 5, 1)] {
            for _ in 0..count {
                examples.offer(
                    Rated { features: std::array::from_fn(|_| rng.random()), subject: 0, day },
                    rating,
                );
            }
        }
        let settings =
            Settings { symptom: Symptom::Tremor, features: FeatureSet::Symptom, nu: 0.05, seed: 1 };
        let held = examples.validate(settings, Models::built_in().of(Symptom::Tremor)).unwrap().unwrap();
        assert_eq!((held.folds, held.symptom_free_windows, held.symptom_windows), (1, 20, 5));
    }
}
