//! Several people's weeks side by side, one person a lane.
//!
//! A step is a usable week, so the network's state simply waits through a missing one.

use super::inputs::Step;
use super::{Cohort, DAYS};
use crate::learn::lstm::Lanes;

#[derive(Clone)]
pub(super) struct BatchStep {
    pub present: [Lanes; DAYS],
    /// 1 until a person's weeks run out, then 0.
    pub live: Lanes,
    pub elapsed: Lanes,
}

#[derive(Default)]
pub(super) struct Batch {
    pub steps: Vec<BatchStep>,
    /// A blank week and then each step's shortfalls, so that they can be read as they are or a week late.
    shortfalls: Vec<[Lanes; DAYS]>,
    /// 1 in the lanes of each cohort, in the order of [`Cohort::BOTH`].
    pub members: [Lanes; 2],
}

impl Batch {
    /// Empties every lane, and makes room for `steps` weeks.
    pub fn reset(&mut self, steps: usize) {
        let idle = BatchStep { present: [Lanes::ONE; DAYS], live: Lanes::ZERO, elapsed: Lanes::ZERO };
        self.steps.clear();
        self.steps.resize(steps, idle);
        self.shortfalls.clear();
        self.shortfalls.resize(steps + 1, [Lanes::ZERO; DAYS]);
        self.members = [Lanes::ZERO; 2];
    }

    pub fn set(&mut self, lane: usize, weeks: &[Step], cohort: Option<Cohort>) {
        for ((step, shortfalls), week) in self.steps.iter_mut().zip(&mut self.shortfalls[1..]).zip(weeks) {
            (step.live[lane], step.elapsed[lane]) = (1.0, week.elapsed as f32);
            for (slot, shortfall) in shortfalls.iter_mut().enumerate() {
                shortfall[lane] = week.shortfall[slot];
                step.present[slot][lane] = week.present[slot].into();
            }
        }
        if let Some(cohort) = cohort {
            self.members[cohort as usize][lane] = 1.0;
        }
    }

    /// Each step's own week.
    pub fn shortfalls(&self) -> &[[Lanes; DAYS]] {
        &self.shortfalls[1..]
    }

    /// The week before each step's own.
    pub fn previous_shortfalls(&self) -> &[[Lanes; DAYS]] {
        &self.shortfalls[..self.steps.len()]
    }
}
