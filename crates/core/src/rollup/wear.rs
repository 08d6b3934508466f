//! Tells missing, not worn, immobile and awake minutes apart.
//!
//! Wear is told by posture, which noise and vibration leave alone: a sleeper turns within an hour or
//! two, and a table never does.

use std::ops::Range;

use super::minute::State;
use super::sensor::{MOST_NOISE_G, NOISE_REACH, Observed};
use super::{problem, sleep};
use crate::measures::{tremor, walking};

/// A sensor that lies flat has less than this on two of its axes: 5°.
const LEVEL_G: f32 = 0.09;
/// In any other posture it must lie for this long. In 20 laboratory nights no arm kept one posture for
/// over 67 minutes, and a nap may last 90.
const TILTED_MINUTES: usize = 150;
/// A knock moves the mean of a window by less than this. A sleeper's turn moves it by more.
const KNOCK_G: f32 = 0.25;
/// A disturbance belongs to a spell on a table only beside this long a calm, so that they are rare.
const CALM_MINUTES: usize = 10;
/// A steady vibration stronger than this is a person's.
const MOST_VIBRATION_G: f32 = 0.02;

/// A quiet minute has at most this share of windows with any movement: a sleeper's twitch.
const QUIET_SHARE: f32 = 0.25;
/// Quiet for this long is immobile. People who sit awake move sooner.
const IMMOBILE_MINUTES: usize = 20;
/// Turning over, a knock or a dropped link does not end a spell, if it is no longer than this.
const INTERRUPTION_MINUTES: usize = 2;
/// An interruption of immobility must lie between two quiet stretches of this length.
const SETTLED_MINUTES: usize = 4;

/// How many minutes either side can affect a minute's state.
pub fn reach(not_worn_minutes: usize) -> usize {
    let spell = not_worn_minutes.max(TILTED_MINUTES) + INTERRUPTION_MINUTES + CALM_MINUTES;
    spell.max(sleep::REACH) + NOISE_REACH.max(problem::REACH)
}

/// The state of each of a row of consecutive minutes, before sleep is looked for.
pub fn states(minutes: &[Observed], not_worn_minutes: usize) -> Vec<State> {
    let mut states: Vec<State> = minutes
        .iter()
        .map(|minute| if minute.windows.is_empty() { State::Missing } else { State::Awake })
        .collect();
    let mut mark = |spell: Range<usize>, state| {
        for was in states[spell].iter_mut().filter(|was| **was != State::Missing) {
            *was = state;
        }
    };
    let is_quiet = |minute: &Observed| {
        !minute.windows.is_empty() && minute.moving_share() <= QUIET_SHARE && !is_active(minute)
    };
    let mut rests = stretches(minutes, is_quiet, |_, _| true);
    rests.retain(|rest| rest.len() >= SETTLED_MINUTES);
    for spell in join(&rests, |before, after| !minutes[before.end..after.start].iter().any(is_active)) {
        if spell.len() >= IMMOBILE_MINUTES {
            mark(spell, State::Immobile);
        }
    }
    let lying = stretches(minutes, is_inert, has_same_posture);
    for spell in join(&lying, |before, after| lies_on(minutes, before, after)) {
        let least = if minutes[spell.clone()].iter().filter(|minute| is_inert(minute)).all(is_level) {
            not_worn_minutes
        } else {
            not_worn_minutes.max(TILTED_MINUTES)
        };
        if spell.len() >= least {
            mark(spell, State::NotWorn);
        }
    }
    states
}

/// Neither tremor nor walking happens in sleep, or on a table.
pub(super) fn is_active(minute: &Observed) -> bool {
    walking::count(minute.windows) > 1 || tremor::lasts(minute.windows)
}

/// It shows nothing but noise, or a machine's vibration.
fn is_inert(minute: &Observed) -> bool {
    let is_faint =
        minute.windows.iter().filter_map(|window| window.tremor).all(|peak| peak.g <= MOST_VIBRATION_G);
    let vibrates = || is_faint && minute.stationary_g().is_some_and(|g| g <= MOST_NOISE_G);
    minute.holds_its_posture() && ((minute.moving_share() == 0.0 && !is_active(minute)) || vibrates())
}

fn is_level(minute: &Observed) -> bool {
    minute.posture_g().is_some_and(|posture| posture.iter().filter(|g| g.abs() < LEVEL_G).count() == 2)
}

fn has_same_posture(before: &Observed, after: &Observed) -> bool {
    before.posture_g().is_some_and(|posture_g| after.keeps_to(posture_g))
}

/// Whether the sensor went on lying from one inert stretch to the next.
fn lies_on(minutes: &[Observed], before: &Range<usize>, after: &Range<usize>) -> bool {
    let last = &minutes[before.end - 1];
    let next = &minutes[after.start];
    let between = &minutes[before.end..after.start];
    let is_unmoved = has_same_posture(last, next);
    if is_unmoved && between.iter().all(|minute| minute.windows.is_empty()) {
        return true;
    }
    let is_knock = is_unmoved
        && last
            .posture_g()
            .is_some_and(|posture| between.iter().all(|minute| minute.excursion_g(posture) < KNOCK_G));
    let is_rare = before.len().max(after.len()) >= CALM_MINUTES;
    // A knock unsteadies a hum, which then passes for tremor.
    let hums = last.windows.iter().all(|window| window.tremor.is_some());
    let is_stirred = between.iter().any(is_active) && !hums;
    is_rare && !is_stirred && (is_knock || (is_level(last) && is_level(next)))
}

/// The runs of minutes of which `holds` is true, cut wherever one does not continue the one before.
fn stretches(
    minutes: &[Observed],
    holds: impl Fn(&Observed) -> bool,
    continues: impl Fn(&Observed, &Observed) -> bool,
) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (index, minute) in minutes.iter().enumerate().filter(|(_, minute)| holds(minute)) {
        match found.last_mut() {
            Some(last) if last.end == index && continues(&minutes[index - 1], minute) => last.end += 1,
            _ => found.push(index..index + 1),
        }
    }
    found
}

fn join(
    stretches: &[Range<usize>],
    can_bridge: impl Fn(&Range<usize>, &Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    let joined = stretches.chunk_by(|before, after| {
        after.start - before.end <= INTERRUPTION_MINUTES && can_bridge(before, after)
    });
    joined.map(|spell| spell[0].start..spell[spell.len() - 1].end).collect()
}
