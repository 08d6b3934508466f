//! The loss of a batch, and its slope at each of the network's outputs.

use super::dataset::Cohort;
use crate::learn::lstm::{LANES, Lanes, Lstm, Tape};
use crate::progression::batch::Batch;
use crate::progression::constants::DAYS;
use crate::progression::head::{GAIN_REACH, Reading, TINY, Variant, gain, over_slots};
use crate::progression::inputs::Step;

/// How far above the controls' zero a patient's index is drawn before the pull fades, in SDs.
const MARGIN: f32 = 2.0;
/// The published price of weights that differ between people of one cohort.
const SPREAD_PENALTY: f32 = 20.0;

/// A batch whose people's cohorts are known.
#[derive(Default)]
pub(super) struct Labelled {
    pub batch: Batch,
    /// 1 in the lanes of each cohort, in the order of [`Cohort::BOTH`].
    members: [Lanes; 2],
}

impl Labelled {
    /// Empties every lane, and makes room for `steps` weeks.
    pub fn reset(&mut self, steps: usize) {
        self.batch.reset(steps);
        self.members = [Lanes::ZERO; 2];
    }

    pub fn set(&mut self, lane: usize, weeks: &[Step], cohort: Cohort) {
        self.batch.set(lane, weeks);
        self.members[cohort as usize][lane] = 1.0;
    }
}

impl Variant {
    /// Runs the network. Returns the batch's loss, and in `slopes` its slope at each output:
    ///
    /// Σₜ (1 + t) · mean over PD of cost(yₜ) + Σₜ mean over controls of yₜ² + the weights' spread.
    pub(super) fn loss(
        self,
        network: &Lstm,
        labelled: &Labelled,
        tape: &mut Tape,
        slopes: &mut Vec<Lanes>,
    ) -> f64 {
        let batch = &labelled.batch;
        let readings = self.read(network, batch, tape);
        let [pd_share, control_share] =
            labelled.members.map(|members| members / Lanes::all(members.sum().max(1.0)));
        let spread_price = SPREAD_PENALTY / (readings.len() * DAYS) as f32;
        let mut loss = 0.0;
        slopes.clear();
        for ((reading, step), shortfalls) in readings.iter().zip(&batch.steps).zip(&batch.shortfalls) {
            let Reading { index, weights, average, mass, swing } = reading;
            let pd = pd_share * step.live * (Lanes::ONE + step.elapsed);
            let control = control_share * step.live;
            let (cost, cost_slope) = self.patient_cost(*index, pd);
            loss += f64::from((pd * cost + control * *index * *index).sum());
            let index_slope = pd * cost_slope + control * (*index + *index);

            let through_mass = index_slope * gain(*swing) / *mass;
            let mut weight_slopes: [Lanes; DAYS] = std::array::from_fn(|slot| {
                step.present[slot]
                    * through_mass
                    * (shortfalls[slot] - *average * weights[slot].map(f32::signum))
            });
            for cohort in Cohort::BOTH {
                let members = labelled.members[cohort as usize] * step.live;
                loss += f64::from(spread(weights, members, spread_price, &mut weight_slopes));
            }
            match self {
                Self::Published => slopes.extend(weight_slopes),
                Self::Monotone => {
                    let shared = over_slots(|slot| weights[slot] * weight_slopes[slot]);
                    slopes.extend((0..DAYS).map(|slot| weights[slot] * (weight_slopes[slot] - shared)));
                    let gain_slope = swing.map(|swing| GAIN_REACH * (1.0 - swing * swing));
                    slopes.extend([index_slope, index_slope * *average * gain_slope]);
                }
            }
        }
        loss
    }

    /// The cost of a patient's index and its slope, in the lanes where `counted` is not zero.
    fn patient_cost(self, index: Lanes, counted: Lanes) -> (Lanes, Lanes) {
        match self {
            Self::Published => (Lanes::ZERO - index, Lanes::all(-1.0)),
            Self::Monotone => {
                // Softplus of the distance short of the margin, in the form that cannot overflow.
                let short = Lanes::all(MARGIN) - index;
                let tail = short.map(|short| -short.abs()).exp();
                let mut cost = short.map(|short| short.max(0.0));
                for lane in (0..LANES).filter(|&lane| counted[lane] > 0.0) {
                    cost[lane] += (1.0 + tail[lane]).ln();
                }
                (cost, short.zip(tail, |short, tail| -(if short > 0.0 { 1.0 } else { tail }) / (1.0 + tail)))
            }
        }
    }
}

/// `price` times the sum over slots of the weight's SD among `members`. Adds its slope to `slopes`.
fn spread(weights: &[Lanes; DAYS], members: Lanes, price: f32, slopes: &mut [Lanes; DAYS]) -> f32 {
    let count = members.sum();
    if count < 2.0 {
        return 0.0;
    }
    let mut total = 0.0;
    for (&weight, slope) in weights.iter().zip(slopes) {
        let deviation = members * (weight - Lanes::all((members * weight).sum() / count));
        let sd = ((deviation * deviation).sum() / (count - 1.0) + TINY).sqrt();
        *slope += deviation * Lanes::all(price / ((count - 1.0) * sd));
        total += price * sd;
    }
    total
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::learn::validate::seeded;

    #[test]
    fn the_whole_loss_has_the_gradient_that_finite_differences_give() {
        const NUDGE: f32 = 0.008;
        let mut random = seeded(5, 0);
        let mut batch = Labelled::default();
        batch.reset(6);
        for lane in 0..9 {
            let week = |at: usize| Step {
                elapsed: at + at / 3,
                shortfall: std::array::from_fn(|_| random.random_range(-2.0..4.0)),
                present: std::array::from_fn(|slot| slot < 3 || random.random_bool(0.7)),
            };
            batch.set(lane, &(0..6 - lane % 3).map(week).collect::<Vec<_>>(), Cohort::BOTH[lane % 2]);
        }
        for variant in [Variant::Monotone, Variant::Published] {
            let mut network = Lstm::new(variant.shape(), 1, &mut random);
            // Larger weights make people differ, and the biases keep signed weights off the kink in |w|.
            network.parameters.iter_mut().for_each(|parameter| *parameter *= 2.0);
            let biases = network.parameters.iter_mut().rev().take(network.shape.outputs);
            biases.zip([1.5, -1.5].into_iter().cycle()).for_each(|(bias, value)| *bias = value);
            let mut tape = Tape::default();
            let mut slopes = Vec::new();
            let mut gradient = vec![0.0; network.parameters.len()];
            variant.loss(&network, &batch, &mut tape, &mut slopes);
            network.backward(&slopes, &mut tape, &mut gradient);

            let mut error = 0.0;
            let mut size = 0.0;
            for at in (0..gradient.len()).rev().step_by(3) {
                let [up, down] = [NUDGE, -NUDGE].map(|by| {
                    let mut nudged = network.clone();
                    nudged.parameters[at] += by;
                    variant.loss(&nudged, &batch, &mut tape, &mut slopes)
                });
                error += ((up - down) as f32 / (2.0 * NUDGE) - gradient[at]).powi(2);
                size += gradient[at].powi(2);
            }
            assert!((error / size).sqrt() < 0.003, "{variant:?}: {}", (error / size).sqrt());
        }
    }
}
