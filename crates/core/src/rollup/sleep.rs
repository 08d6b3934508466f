//! Sleep, from how seldom the arm makes a large movement.
//!
//! Only the night's is called sleep. Lying still by day may as well be akinesia, or a fall.

use super::minute::State;
use super::sensor::Observed;
use super::wear::is_active;
use crate::measures::walking;

/// A turn or a reach. No sensor's noise comes near it, so the rule is the same for all of them.
const LARGE_MOVEMENT_G: f32 = 0.2;

/// The share of windows with such a movement, from some minutes before to some after, weighs against sleep.
struct Context {
    minutes_before: usize,
    minutes_after: usize,
    weight: f32,
}

/// A logistic regression on the root of each share, fitted on two thirds of the people in the laboratory
/// nights of Borazio and others (ICHI 2014). The limit finds nine tenths of their sleep.
const CONTEXTS: [Context; 2] = [
    Context { minutes_before: 5, minutes_after: 2, weight: 2.6 },
    Context { minutes_before: 20, minutes_after: 10, weight: 5.2 },
];
const LIMIT: f32 = 1.75;
/// The longer context must hold this many worn minutes.
const LEAST_MINUTES: usize = 10;
/// Movement that fills a minute is not a sleeper's, however small it is.
const MOST_MOVING_SHARE: f32 = 0.75;
/// The night's sleep may begin this early, or last this long into the waking hours.
const OVERRUN_MINUTES: usize = 180;
/// There it ends with a walk, or with this long awake.
const RISEN_MINUTES: usize = 15;

/// How many minutes either side can affect a minute's sleep.
pub(super) const REACH: usize = OVERRUN_MINUTES + CONTEXTS[1].minutes_before;

/// Whether each of a row of consecutive minutes is part of a night's sleep.
pub fn asleep(minutes: &[Observed], states: &[State], is_waking: &[bool]) -> Vec<bool> {
    let large_share = |(minute, state): (&Observed, &State)| {
        let large = minute.windows.iter().filter(|window| window.motion_g > LARGE_MOVEMENT_G).count();
        state.is_worn().then(|| large as f32 / minute.windows.len() as f32)
    };
    let shares: Vec<Option<f32>> = minutes.iter().zip(states).map(large_share).collect();
    let looks_asleep = |index: usize| {
        let around = |context: &Context| {
            shares[index.saturating_sub(context.minutes_before)
                ..shares.len().min(index + context.minutes_after + 1)]
                .iter()
                .flatten()
        };
        let restlessness = |context: &Context| {
            context.weight * (around(context).sum::<f32>() / around(context).count() as f32).sqrt()
        };
        states[index].is_worn()
            && minutes[index].moving_share() <= MOST_MOVING_SHARE
            && !is_active(&minutes[index])
            && around(&CONTEXTS[1]).count() >= LEAST_MINUTES
            && CONTEXTS.iter().map(restlessness).sum::<f32>() < LIMIT
    };
    let looks: Vec<bool> = (0..minutes.len()).map(looks_asleep).collect();

    let mut asleep = vec![false; minutes.len()];
    for index in within_nights(0..minutes.len(), &looks, minutes, is_waking) {
        asleep[index] = true;
    }
    for index in within_nights((0..minutes.len()).rev(), &looks, minutes, is_waking) {
        asleep[index] = true;
    }
    asleep
}

/// A night's sleep, as it is followed into the waking hours.
#[derive(Clone, Copy)]
struct Followed {
    /// Its last minute outside them.
    edge: usize,
    /// Its last minute so far.
    last: usize,
}

/// The minutes that look asleep, and lie outside the waking hours or follow on in `order` from one that does.
fn within_nights(
    order: impl Iterator<Item = usize>,
    looks_asleep: &[bool],
    minutes: &[Observed],
    is_waking: &[bool],
) -> Vec<usize> {
    let mut found = Vec::new();
    let mut night: Option<Followed> = None;
    for index in order {
        night = night.filter(|Followed { edge, last }| {
            index.abs_diff(*edge) <= OVERRUN_MINUTES
                && index.abs_diff(*last) <= RISEN_MINUTES
                && walking::count(minutes[index].windows) <= 1
        });
        if !looks_asleep[index] {
            continue;
        }
        if !is_waking[index] {
            night = Some(Followed { edge: index, last: index });
        }
        if let Some(night) = &mut night {
            night.last = index;
            found.push(index);
        }
    }
    found
}
