//! Hours off, and hours with dyskinesia, from movement, by a model of the person's own diary.
//!
//! No public data rates these, so each person's model is tested on that person's held-out days. One
//! that does not clearly pass gives no estimate.

use std::collections::BTreeMap;
use std::ops::Index;

use serde::Serialize;

use super::minute::{Minute, level, tallies};
use crate::domain::diary::{HALF_HOUR_MINUTES, MotorState};
use crate::learn::logistic::Logistic;
use crate::learn::stats::mean;
use crate::learn::validate::auroc;
use crate::measures::{Measure, extra_movement, slowness, tremor, walking};

pub const LEAST_DAYS: usize = 3;
/// Of each kind: with the state, and without.
pub const LEAST_HALF_HOURS: usize = 10;
/// A half hour needs this many minutes of wear.
const LEAST_MINUTES: usize = 15;
/// And this many with slowness, or with extra movement, to give its level.
const LEAST_LEVEL_MINUTES: usize = 3;
/// Days are held out in this many turns.
const FOLDS: usize = 6;
/// On the squares of the model's weights.
const PENALTY: f64 = 2.0;
/// On held-out days a model must rank this well, and this many standard errors above chance.
const LEAST_AUROC: f64 = 0.75;
const LEAST_Z: f64 = 4.0;
/// Between days at the same hour, where the clock is no help, this many.
const LEAST_Z_BEYOND_THE_CLOCK: f64 = 2.5;

const FEATURES: usize = 5;
/// `None` where the half hour has too few minutes to tell.
type Features = [Option<f64>; FEATURES];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Off,
    Dyskinesia,
}

impl Target {
    pub const ALL: [Target; 2] = [Target::Off, Target::Dyskinesia];

    pub fn holds_in(self, state: MotorState) -> bool {
        match self {
            Target::Off => state == MotorState::Off,
            Target::Dyskinesia => matches!(state, MotorState::OnDyskinesia | MotorState::OnTroublesome),
        }
    }
}

/// Something for each [`Target`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByTarget<T> {
    off: T,
    dyskinesia: T,
}

impl<T> ByTarget<T> {
    pub fn new(of: impl Fn(Target) -> T) -> ByTarget<T> {
        ByTarget { off: of(Target::Off), dyskinesia: of(Target::Dyskinesia) }
    }
}

impl<T> Index<Target> for ByTarget<T> {
    type Output = T;

    fn index(&self, target: Target) -> &T {
        match target {
            Target::Off => &self.off,
            Target::Dyskinesia => &self.dyskinesia,
        }
    }
}

/// A day's waking half hours that have both movement and a diary.
pub struct DiaryDay(Vec<HalfHour>);

struct HalfHour {
    /// In its day.
    index: usize,
    features: Features,
    state: MotorState,
}

impl DiaryDay {
    /// `states` are by the half hour.
    pub fn new(minutes: &[Minute], states: &[Option<MotorState>]) -> DiaryDay {
        let half_hour = |(index, minutes): (usize, &[Minute])| {
            let state = states.get(index)?.filter(|state| *state != MotorState::Asleep)?;
            Some(HalfHour { index, features: features(minutes)?, state })
        };
        DiaryDay(minutes.chunks(HALF_HOUR_MINUTES).enumerate().filter_map(half_hour).collect())
    }
}

/// What keeps a diary from giving an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Days {
        so_far: usize,
    },
    /// Too few half hours with the state, or without it.
    Examples {
        with: usize,
        without: usize,
    },
    /// Movement does not tell the two apart.
    Agreement,
    /// The time of day tells as much.
    MoreThanTheClock,
}

#[derive(Clone, Debug)]
pub struct Estimator {
    model: Logistic<FEATURES>,
    pub days: usize,
    /// Of the diary's half hours with the state, and of those without, the share that it got right
    /// on days that it was not fitted on.
    pub found: f64,
    pub cleared: f64,
}

struct Example {
    /// Counts the days that have any.
    day: usize,
    half_hour: usize,
    features: Features,
    holds: bool,
}

fn is_up(minute: &Minute) -> bool {
    minute.state.is_worn() && minute.asleep != Some(true)
}

fn features(minutes: &[Minute]) -> Option<Features> {
    let up = minutes.iter().filter(|minute| is_up(minute)).count();
    let share = |measure: &Measure| Some((level(measure, minutes, 1).unwrap_or(0.0) / 100.0).sqrt());
    let moving: f64 = tallies(&slowness::LEVEL, minutes).map(|tally| f64::from(tally.windows)).sum();
    let all: f64 = minutes.iter().map(|minute| f64::from(minute.windows)).sum();
    (up >= LEAST_MINUTES).then(|| {
        [
            share(&tremor::SHARE),
            share(&walking::SHARE),
            level(&slowness::LEVEL, minutes, LEAST_LEVEL_MINUTES),
            level(&extra_movement::LEVEL, minutes, LEAST_LEVEL_MINUTES),
            Some(moving / all),
        ]
    })
}

fn fit<'a>(examples: impl Iterator<Item = &'a Example>) -> Logistic<FEATURES> {
    Logistic::fit(&examples.map(|example| (example.features, example.holds)).collect::<Vec<_>>(), PENALTY)
}

impl Estimator {
    pub fn fit(target: Target, diary: &[DiaryDay]) -> Result<Estimator, Lack> {
        let mut examples = Vec::new();
        let mut days = 0;
        for DiaryDay(half_hours) in diary.iter().filter(|day| !day.0.is_empty()) {
            for &HalfHour { index, features, state } in half_hours {
                examples.push(Example {
                    day: days,
                    half_hour: index,
                    features,
                    holds: target.holds_in(state),
                });
            }
            days += 1;
        }
        let with = examples.iter().filter(|example| example.holds).count();
        let without = examples.len() - with;
        if days < LEAST_DAYS {
            return Err(Lack::Days { so_far: days });
        }
        if with.min(without) < LEAST_HALF_HOURS {
            return Err(Lack::Examples { with, without });
        }

        let models: Vec<_> = (0..FOLDS.min(days))
            .map(|fold| fit(examples.iter().filter(|example| example.day % FOLDS != fold)))
            .collect();
        let held_out: Vec<f64> = examples
            .iter()
            .map(|example| models[example.day % FOLDS].probability(&example.features))
            .collect();
        let truth: Vec<bool> = examples.iter().map(|example| example.holds).collect();
        let ranking = auroc(&held_out, &truth).unwrap_or(0.5);
        if ranking < LEAST_AUROC || (ranking - 0.5) / chance_sd(with, without) < LEAST_Z {
            return Err(Lack::Agreement);
        }
        if !beats_the_clock(&examples, &held_out) {
            return Err(Lack::MoreThanTheClock);
        }
        let right = |holds: bool| {
            held_out
                .iter()
                .zip(&truth)
                .filter(|(probability, truth)| **truth == holds && (**probability > 0.5) == holds)
                .count() as f64
        };
        Ok(Estimator {
            model: fit(examples.iter()),
            days,
            found: right(true) / with as f64,
            cleared: right(false) / without as f64,
        })
    }

    /// Of a day's minutes up and wearing the sensor.
    pub fn minutes(&self, day: &[Minute]) -> f64 {
        let holds = |minutes: &&[Minute]| {
            features(minutes).is_some_and(|features| self.model.probability(&features) > 0.5)
        };
        day.chunks(HALF_HOUR_MINUTES)
            .filter(holds)
            .flatten()
            .filter(|minute| is_up(minute))
            .map(Minute::seen_minutes)
            .sum::<f64>()
            .round()
    }
}

/// Of an AUROC between groups of these sizes that do not differ (Mann and Whitney).
fn chance_sd(with: usize, without: usize) -> f64 {
    ((with + without + 1) as f64 / (12 * with * without) as f64).sqrt()
}

/// Whether movement predicts held-out days better than the other days' diary at that hour does, or
/// tells days apart at the same hour.
fn beats_the_clock(examples: &[Example], held_out: &[f64]) -> bool {
    let mut by_half_hour: BTreeMap<usize, Vec<(&Example, f64)>> = BTreeMap::new();
    for (example, probability) in examples.iter().zip(held_out) {
        by_half_hour.entry(example.half_hour).or_default().push((example, *probability));
    }
    let overall = examples.iter().filter(|example| example.holds).count() as f64 / examples.len() as f64;
    let mut gains = Vec::new();
    let mut excess = 0.0;
    let mut variance = 0.0;
    for same_time in by_half_hour.values() {
        let (truth, scores): (Vec<bool>, Vec<f64>) =
            same_time.iter().map(|(example, probability)| (example.holds, *probability)).unzip();
        let with = truth.iter().filter(|holds| **holds).count();
        for (holds, probability) in truth.iter().map(|holds| f64::from(*holds)).zip(&scores) {
            // The other days at this hour, and one more at the overall rate.
            let by_the_clock = (with as f64 - holds + overall) / truth.len() as f64;
            gains.push((by_the_clock - holds).powi(2) - (probability - holds).powi(2));
        }
        if let Some(ranking) = auroc(&scores, &truth) {
            let pairs = (with * (truth.len() - with)) as f64;
            excess += pairs * (ranking - 0.5);
            variance += (pairs * chance_sd(with, truth.len() - with)).powi(2);
        }
    }
    mean(&gains) > Some(0.0) || excess > LEAST_Z_BEYOND_THE_CLOCK * variance.sqrt()
}
