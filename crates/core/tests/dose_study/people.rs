//! Synthetic people. Nothing here knows how their days will be analysed.

use std::ops::Range;

use rand::seq::IndexedRandom;
use rand::{RngExt, rngs::StdRng};
use steady_core::domain::diary::MotorState;
use steady_core::domain::time::MINUTE;
use steady_core::rollup::adherence::Dose;
use steady_core::rollup::minute::Minute;

use crate::minutes::{ACTIVITIES, Change, Pool, SPEEDS};

pub const DAY: usize = 1440;
const UP: Range<usize> = 7 * 60..23 * 60;
/// Sitting and standing, in which a rest tremor shows.
const RESTING: Range<usize> = 0..2;
/// How often each activity is chosen where no habit holds.
const WEIGHTS: [u32; ACTIVITIES.len()] = [14, 4, 2, 2, 1, 1, 1, 2, 1, 3, 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plant {
    /// Habits, and in half of them a rest tremor that has nothing to do with doses.
    Nothing,
    Tremor,
    Slowness,
    Dyskinesia,
    /// Tremor, after one dose of the day only.
    OneDose,
}

pub struct Person {
    pub days: usize,
    pub doses: Vec<Dose>,
    pub minutes: Vec<Minute>,
    /// In each minute while up.
    pub states: Vec<Option<MotorState>>,
    /// From a dose until it wears off.
    pub lasts_minutes: usize,
    /// The minute of the day at which the failing dose is due.
    pub failing_due: Option<usize>,
}

/// Two to eight, unevenly spread from the morning to the evening, on the half hour.
fn due_times(rng: &mut StdRng) -> Vec<usize> {
    let count = rng.random_range(2..=8);
    let gap = (13 * 60 / count).min(300) as f64;
    let mut due = vec![450 + 30 * rng.random_range(0..3)];
    for _ in 1..count {
        due.push(
            due[due.len() - 1] + ((gap * rng.random_range(0.8..1.25) / 30.0).round() as usize * 30).max(90),
        );
    }
    due.retain(|minute| *minute < UP.end - 90);
    due
}

pub fn person(plant: Plant, pool: &Pool, rng: &mut StdRng) -> Person {
    let days = rng.random_range(10..=28);
    let due = due_times(rng);
    let gaps: Vec<usize> = due.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let longest = (0..gaps.len()).max_by_key(|index| gaps[*index]).unwrap();
    let failing = (plant == Plant::OneDose).then_some(longest);
    let onset = rng.random_range(15..=45);
    let lasts_minutes = rng.random_range(onset + 30..=(gaps[longest] - 40).max(onset + 30));
    let most_late = *[0, 20, 40, 60].choose(rng).unwrap();
    let unrecorded = rng.random_range(0.0..0.3);

    let mut doses = Vec::new();
    let mut is_on = vec![false; (days + 1) * DAY];
    let mut is_at_peak = is_on.clone();
    for day in 0..days {
        for (index, minute) in due.iter().map(|minute| day * DAY + minute).enumerate() {
            let taken = minute + rng.random_range(0..=most_late) - most_late / 4;
            let recorded = !rng.random_bool(unrecorded);
            doses.push(Dose {
                t: if recorded { taken } else { minute } as i64 * MINUTE,
                recorded,
                due: Some(minute as i64 * MINUTE),
            });
            let holds = failing.is_some_and(|failing| failing != index);
            let lasts = if holds {
                gaps.get(index).map_or(360, |gap| gap + 100)
            } else {
                lasts_minutes + rng.random_range(0..=20) - 10
            };
            let working = taken + onset + rng.random_range(0..=10) - 5..taken + lasts;
            is_on[working.clone()].fill(true);
            // A dose that fails ends what the one before it began.
            if failing == Some(index) {
                is_on[working.end..minute + gaps[index] + onset].fill(false);
            }
            is_at_peak[working.start + working.len() / 5..working.end - working.len() / 5].fill(true);
        }
    }

    // Each is an activity at about the same hour on most days.
    let habit = |_| (rng.random_range(UP), rng.random_range(30..120), rng.random_range(0..ACTIVITIES.len()));
    let habits: Vec<(usize, usize, usize)> = (0..5).map(habit).collect();
    let volunteer = pool.volunteers.choose(rng).unwrap();
    let slowed = Change::Slowed(rng.random_range(0..SPEEDS.len()));
    let rest_tremor = if plant == Plant::Nothing && rng.random() { rng.random_range(0.1..0.5) } else { 0.0 };
    let activities: Vec<usize> = (0..ACTIVITIES.len()).collect();
    let mut minutes = vec![Minute::default(); days * DAY];
    let mut states = vec![None; days * DAY];
    for day in 0..days {
        let mut doing = Vec::new();
        while doing.len() < DAY {
            doing.extend(std::iter::repeat_n(
                *activities.choose_weighted(rng, |activity| WEIGHTS[*activity]).unwrap(),
                rng.random_range(2..12),
            ));
        }
        for (start, length, activity) in &habits {
            let start = start + rng.random_range(0..30) - 15;
            if rng.random_bool(0.8) {
                doing[start..DAY.min(start + length)]
                    .iter_mut()
                    .filter(|_| rng.random_bool(0.8))
                    .for_each(|own| *own = *activity);
            }
        }
        for minute in UP {
            let at = day * DAY + minute;
            let activity = doing[minute];
            let is_resting = RESTING.contains(&activity);
            let state = match plant {
                Plant::Dyskinesia if is_at_peak[at] => MotorState::OnDyskinesia,
                Plant::Tremor | Plant::Slowness | Plant::OneDose if !is_on[at] => MotorState::Off,
                _ => MotorState::On,
            };
            let tremor_chance = match (plant, state) {
                (Plant::Tremor | Plant::OneDose, MotorState::Off) => {
                    if is_resting {
                        0.95
                    } else {
                        0.5
                    }
                }
                (Plant::Tremor | Plant::OneDose, _) => 0.04,
                _ => rest_tremor * f64::from(is_resting),
            };
            let change = match state {
                MotorState::Off if plant == Plant::Slowness => slowed,
                MotorState::OnDyskinesia => Change::Dyskinesia,
                _ => Change::None,
            };
            let source =
                if rng.random_bool(tremor_chance) { &pool.tremor } else { &volunteer[&(activity, change)] };
            minutes[at] = *source.choose(rng).unwrap();
            states[at] = Some(state);
        }
    }
    doses.sort_by_key(|dose| dose.t);
    Person { days, doses, minutes, states, lasts_minutes, failing_due: failing.map(|index| due[index]) }
}
