//! One device's local day.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::gait::Gait;
use super::minute::{Minute, State, Windows, judged_and_found, minutes_of};
use super::problem::Problem;
use super::sensor::{Observed, Sensor};
use super::steps::{self, Counts};
use super::summary::{DayMinutes, Summary};
use super::timeline::{Given, timeline};
use super::walk::{Basis, COMPLETE_MINUTES, Seen, Walk};
use super::{idle, wear};
use crate::domain::activity::LEAST_CARRIED;
use crate::domain::calendar::Calendar;
use crate::domain::dated::Dated;
use crate::domain::placement::Placement;
use crate::domain::symptom::Symptom;
use crate::domain::time::{MINUTE, Micros};
use crate::measures::{MEASURES, Measure, Needs, Recipes, as_worn, surprise_of, walking};
use crate::signal::decimal::rounded;

/// No wearable is older, so an earlier date comes from a clock that has reset to 2000.
pub const FIRST_TRUE_DATE: Date = jiff::civil::date(2002, 1, 1);
/// Uncalibrated, a sensor that is further from 1 g than this at rest has no ENMO.
const MOST_ERROR_FOR_ENMO_G: f64 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Day {
    pub date: Date,
    /// 1440, unless the clocks or the zone changed.
    pub minutes: u32,
    pub movement: Option<Movement>,
    pub steps: Option<u32>,
    /// One for each way in which this device told of walking.
    pub walks: Vec<Walk>,
    /// Each with the minutes that were left out for it; for a counter, with the number of jumps.
    pub problems: BTreeMap<Problem, u32>,
}

/// What a day's acceleration shows. Times are in minutes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Movement {
    /// The time of its windows.
    pub covered: f64,
    /// The short gaps between them. The windows beside a gap stand for it in all the other figures.
    pub lost: f64,
    pub not_worn: f64,
    pub immobile: f64,
    pub worn: f64,
    pub worn_in_waking_hours: f64,
    /// In the calendar day, so of two nights. `None` off the arm.
    pub asleep: Option<f64>,
    /// Immobile in the waking hours, apart from the night's sleep.
    pub still: f64,
    pub gait: Gait,
    /// The mean while worn. `None` without gravity, or with a poor calibration that cannot be corrected.
    pub enmo_g: Option<f64>,
    pub sensor: Sensor,
    /// Where the sensor sat at the day's end.
    pub placement: Placement,
    /// The minute of the day from which it sat there. Measures of the arm cover only the time after.
    pub placed_from: usize,
    /// The ids of the models behind the three surprises.
    pub models: [String; 3],
    /// By the measure's key.
    pub summaries: BTreeMap<String, Summary>,
}

impl Movement {
    pub fn summary(&self, measure: &Measure) -> Option<&Summary> {
        self.summaries.get(measure.key)
    }

    pub fn is_complete(&self) -> bool {
        self.worn_in_waking_hours >= COMPLETE_MINUTES
    }

    /// Whether some measure covers only a part of the day.
    pub fn has_changed(&self) -> bool {
        self.placed_from > 0 || self.summaries.values().any(|summary| !summary.left_out.is_empty())
    }
}

/// All that is stored about a device's day.
#[derive(Default)]
pub struct Evidence {
    /// In order, over the day's [`reach`].
    pub minutes: Vec<Windows>,
    pub total_minutes: Option<f64>,
    pub total_steps: Option<u32>,
    pub counts: Counts,
    /// Within the reach, the spans in which the logger said that it lay still.
    pub idle: Vec<Range<Micros>>,
    /// And those whose messages stated a wrong rate.
    pub wrongly_rated: Vec<Range<Micros>>,
    /// The day has not ended, so a total is only a running one.
    pub is_under_way: bool,
}

/// What the evidence is read in the light of.
pub struct Facts<'a> {
    pub calendar: &'a Calendar,
    pub placement: &'a Dated<Placement>,
    pub not_worn_minutes: usize,
    pub recipes: &'a Recipes,
}

/// The time whose windows can affect the minutes in `span`.
pub fn reach(span: &Range<Micros>, not_worn_minutes: usize) -> Range<Micros> {
    let margin = wear::reach(not_worn_minutes) as i64 * MINUTE;
    span.start - margin..span.end + margin
}

/// The day and, if it has windows, each of its minutes. `None` if nothing is known of it.
pub fn roll_up(date: Date, mut evidence: Evidence, facts: &Facts) -> Option<(Day, Vec<Minute>)> {
    let span = facts.calendar.day(date);
    let reach = reach(&span, facts.not_worn_minutes);
    let index = |t: Micros| ((t - reach.start) / MINUTE) as usize;
    let own = index(span.start)..index(span.end);

    let minutes = as_seen(std::mem::take(&mut evidence.minutes), &evidence.idle, &reach, facts);
    let mut stored: Vec<Option<&Windows>> = vec![None; index(reach.end)];
    for windows in minutes.iter().filter(|windows| reach.contains(&windows.minute.start())) {
        stored[index(windows.minute.start())] = Some(windows);
    }
    let mut row = Vec::with_capacity(stored.len());
    for (start, windows) in reach.clone().step_by(MINUTE as usize).zip(&stored) {
        let overlaps = |span: &Range<Micros>| span.start < start + MINUTE && start < span.end;
        let problem = if date < FIRST_TRUE_DATE && windows.is_some() {
            Some(Problem::ClockReset)
        } else {
            evidence.wrongly_rated.iter().any(overlaps).then_some(Problem::WrongRate)
        };
        row.push(Given {
            windows: windows.map_or(&[], |windows| &windows.results),
            is_waking: facts.calendar.is_waking(start),
            is_on_arm: facts.placement.at(start).site.is_on_arm(),
            problem,
        });
    }
    let waking_span = row[own.clone()].iter().filter(|given| given.is_waking).count() as f64;
    let mut day = counted_day(date, &evidence, facts.calendar, waking_span);
    let mut minutes = Vec::new();
    if row[own.clone()].iter().any(|given| !given.windows.is_empty() || given.problem.is_some()) {
        let (all, observed) = timeline(&row, facts.not_worn_minutes);
        minutes = all[own.clone()].to_vec();
        for problem in minutes.iter().filter_map(|minute| minute.problem) {
            *day.problems.entry(problem).or_default() += 1;
        }
        let sensed = Sensed {
            start: span.start,
            given: &row[own.clone()],
            stored: &stored[own.clone()],
            observed: &observed[own],
            minutes: &minutes,
        };
        let movement = sensed.movement(facts, Sensor::of(&observed));
        if movement.worn > 0.0 {
            day.walks.push(sensed.walk(&movement, waking_span));
        }
        day.movement = Some(movement);
    }
    if day.movement.is_none() && day.steps.is_none() && day.walks.is_empty() && day.problems.is_empty() {
        return None;
    }
    if date < FIRST_TRUE_DATE {
        day.steps = None;
        day.walks.clear();
        day.problems.entry(Problem::ClockReset).or_default();
    }
    Some((day, minutes))
}

/// With idle time filled in, and without what the placement cannot tell.
fn as_seen(
    mut minutes: Vec<Windows>,
    idle: &[Range<Micros>],
    reach: &Range<Micros>,
    facts: &Facts,
) -> Vec<Windows> {
    if let Some(&newest) = facts.recipes.keys().max().filter(|_| !idle.is_empty()) {
        let within: Vec<_> =
            idle.iter().map(|span| span.start.max(reach.start)..span.end.min(reach.end)).collect();
        minutes = idle::fill(minutes, &within, newest);
    }
    for windows in &mut minutes {
        let site = facts.placement.at(windows.minute.start()).site;
        for result in &mut windows.results {
            *result = as_worn(*result, site);
        }
    }
    minutes
}

/// What the device counted for itself.
fn counted_day(date: Date, evidence: &Evidence, calendar: &Calendar, waking_span: f64) -> Day {
    let span = calendar.day(date);
    let (counted_steps, stepped) = steps::day(&evidence.counts.intervals, span.start, calendar, waking_span);
    let steps = evidence.total_steps.or(counted_steps);
    let total = evidence.total_minutes.map(|minutes| {
        let was_carried = steps.map_or(minutes > 0.0, |steps| steps >= LEAST_CARRIED);
        Walk {
            basis: Basis::DailyTotal,
            walking_minutes: minutes,
            ambulatory_minutes: minutes,
            complete: was_carried && !evidence.is_under_way,
        }
    });
    let jumps = (evidence.counts.jumps > 0).then_some((Problem::CounterJump, evidence.counts.jumps));
    Day {
        date,
        minutes: ((span.end - span.start) / MINUTE) as u32,
        movement: None,
        steps,
        walks: total.into_iter().chain(stepped).collect(),
        problems: jumps.into_iter().collect(),
    }
}

/// A day's minutes, at each stage.
struct Sensed<'a> {
    start: Micros,
    given: &'a [Given<'a>],
    stored: &'a [Option<&'a Windows>],
    observed: &'a [Observed<'a>],
    minutes: &'a [Minute],
}

impl Sensed<'_> {
    fn movement(&self, facts: &Facts, sensor: Sensor) -> Movement {
        let placement_at = |index: usize| *facts.placement.at(self.start + index as Micros * MINUTE);
        let mut with_windows = (0..self.stored.len()).filter(|&index| self.stored[index].is_some());
        let placement = placement_at(with_windows.clone().next_back().unwrap_or(self.stored.len() - 1));
        let placed_from =
            with_windows.rfind(|&index| placement_at(index) != placement).map_or(0, |index| index + 1);

        let day_minutes = DayMinutes { stored: self.stored, timeline: self.minutes, recipes: facts.recipes };
        let latest_recipe = self.stored.iter().flatten().next_back().map(|windows| windows.recipe);
        let mut summaries = BTreeMap::new();
        let mut recipe_of = BTreeMap::new();
        for measure in MEASURES {
            let first = if measure.needs == Needs::Arm { placed_from } else { 0 };
            let (summary, recipe) = Summary::of(measure, &day_minutes, first);
            summaries.insert(measure.key.to_owned(), summary);
            recipe_of.insert(measure.key, recipe.or(latest_recipe));
        }
        let model = |symptom| facts.recipes.get(&recipe_of[surprise_of(symptom).key]?)?.model(symptom);

        let walking = &summaries[walking::SHARE.key];
        let walked = (0..self.minutes.len()).filter(|&index| walking.counts(index));
        let walked: Vec<_> =
            walked.map(|index| (&self.minutes[index], self.observed[index].windows)).collect();
        let covered = minutes_of(self.minutes.iter().map(|minute| u32::from(minute.windows)).sum());
        Movement {
            covered: rounded(covered, 2),
            lost: rounded(self.time(|_, _| true) - rounded(covered, 2), 2),
            not_worn: self.time(|minute, _| minute.state == State::NotWorn),
            immobile: self.time(|minute, _| minute.state == State::Immobile),
            worn: self.time(|minute, _| minute.state.is_worn()),
            worn_in_waking_hours: self.time(|minute, given| minute.state.is_worn() && given.is_waking),
            asleep: placement.site.is_on_arm().then(|| self.time(|minute, _| minute.asleep == Some(true))),
            still: self.time(|minute, given| {
                minute.state == State::Immobile && given.is_waking && minute.asleep != Some(true)
            }),
            gait: Gait::of(&walked),
            enmo_g: self.enmo_g(&sensor),
            sensor,
            placement,
            placed_from,
            models: Symptom::ALL.map(|symptom| model(symptom).unwrap_or_default().to_owned()),
            summaries,
        }
    }

    fn time(&self, holds: impl Fn(&Minute, &Given) -> bool) -> f64 {
        let counted = self.minutes.iter().zip(self.given).filter(|(minute, given)| holds(minute, given));
        rounded(minutes_of(counted.map(|(minute, _)| u32::from(minute.seen)).sum()), 2)
    }

    fn walk(&self, movement: &Movement, waking_span: f64) -> Walk {
        let walking = &movement.summaries[walking::SHARE.key];
        let mut seen = Seen { waking_span, ..Seen::default() };
        for (index, minute) in self.minutes.iter().enumerate() {
            if minute.state.is_worn() && walking.counts(index) {
                let (_, walked) = judged_and_found(&walking::SHARE, [minute]);
                seen.add(self.given[index].is_waking, minute.seen_minutes(), walked);
            }
        }
        seen.walk(Basis::Stream)
    }

    fn enmo_g(&self, sensor: &Sensor) -> Option<f64> {
        let is_close = sensor.calibration_error_g? <= MOST_ERROR_FOR_ENMO_G;
        let calibration = sensor.calibration.as_ref().or(is_close.then_some(&Calibration::NONE))?;
        let mut total = 0.0;
        let mut time = 0.0;
        for (minute, observed) in
            self.minutes.iter().zip(self.observed).filter(|(minute, _)| minute.state.is_worn())
        {
            for window in observed.windows {
                let idle = (window.motion_g == 0.0).then_some(0.0);
                total += minute.time_of(calibration.enmo_g(window).or(idle)?);
            }
            time += minute.seen_minutes();
        }
        (time > 0.0).then(|| rounded(total / time, 5))
    }
}
