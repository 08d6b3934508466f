//! From each dose's curve to its verdict.

use std::ops::Range;

use jiff::civil::Time;

use super::episodes::{DailyMean, Episode, LONGEST_MINUTES, by_time};
use super::shape::{Curve, Shape};
use super::{Doubt, Finding, Sign, Verdict, timing};
use crate::learn::stats::median;

/// The confidence that is asked of a difference at times that were searched for, among many doses and signs.
const SEARCHED: f64 = 0.998;
/// For one that the other doses have already suggested.
const SUGGESTED: f64 = 0.9;
/// For the evidence of timing, which is asked of few patterns.
const TIMED: f64 = 0.99;
/// For the intervals that are shown.
const REPORTED: f64 = 0.95;
/// Nothing is ruled out from fewer days.
const LEAST_DAYS_TO_REASSURE: usize = 5;
/// A dose that is followed to within this of the next has been seen to its end.
const MOST_UNSEEN_MINUTES: usize = 45;
/// A pattern in fewer dose times than this may be a habit in each.
const LEAST_REPEATS: usize = 3;
/// A rise counts as the same as another, a little weakened, if it is at least the other over this.
const MOST_WEAKENING: f64 = 3.0;

/// What matters in one sign. Levels are after `direction`, so higher is poorer.
pub(super) struct Scale {
    /// -1 where more is what a working dose brings.
    pub direction: f64,
    /// A smaller difference is no pattern.
    least: f64,
    /// No habit is known to make so large a difference.
    beyond_habit: Option<f64>,
    /// A level that is poor for anyone.
    poor: Option<f64>,
    /// The good spell must reach this level to count.
    best_at_most: f64,
}

impl Scale {
    pub fn of(sign: Sign) -> Scale {
        let plain =
            Scale { direction: 1.0, least: 0.0, beyond_habit: None, poor: None, best_at_most: f64::INFINITY };
        match sign {
            Sign::Tremor => Scale { least: 10.0, beyond_habit: Some(30.0), poor: Some(25.0), ..plain },
            // People say that they are off because they are.
            Sign::DiaryOff => Scale { least: 20.0, beyond_habit: Some(20.0), poor: Some(50.0), ..plain },
            // A sixth less jerk.
            Sign::Slowness => Scale { least: 0.18, ..plain },
            Sign::Walking => Scale { direction: -1.0, least: 5.0, ..plain },
            // Brisk chores raise it too, but do not keep it at 50 mg.
            Sign::ExtraMovement => {
                Scale { direction: -1.0, least: 0.5, beyond_habit: Some(1.2), best_at_most: -1.2, ..plain }
            }
        }
    }

    fn mean(&self, episodes: &[&Episode], quantity: impl Fn(&Episode) -> Option<f64>) -> Option<DailyMean> {
        DailyMean::of(episodes, self.least / 4.0, quantity)
    }

    fn rise(&self, episodes: &[&Episode], from: &Range<usize>, to: &Range<usize>) -> Option<DailyMean> {
        self.mean(episodes, |episode| Some(episode.level(to)? - episode.level(from)?))
    }

    fn is_clear(&self, difference: Option<DailyMean>, confidence: f64) -> bool {
        difference
            .is_some_and(|difference| difference.value >= self.least && difference.is_positive(confidence))
    }
}

/// The doses of one time of day, or all of them.
struct Group<'a> {
    time: Option<Time>,
    episodes: Vec<&'a Episode<'a>>,
    curve: Option<Curve>,
    dip: Option<Dip>,
}

/// The shape that fits a curve best, and the rise from its good spell to its late one.
struct Dip {
    shape: Shape,
    rise: DailyMean,
}

/// The person's best level and their poor one.
#[derive(Clone, Copy)]
struct Swing {
    best: f64,
    poor: f64,
}

impl<'a> Group<'a> {
    fn new(time: Option<Time>, mut episodes: Vec<&'a Episode<'a>>, scale: &Scale) -> Group<'a> {
        episodes.retain(|episode| episode.level(&(0..LONGEST_MINUTES)).is_some());
        let curve = Curve::of(&episodes);
        let shape = curve.as_ref().and_then(Curve::wearing_off);
        let dip = shape
            .and_then(|shape| Some(Dip { rise: scale.rise(&episodes, &shape.good, &shape.late)?, shape }));
        Group { time, episodes, curve, dip }
    }

    fn level(&self, minutes: &Range<usize>) -> Option<f64> {
        self.curve.as_ref()?.level(minutes)
    }

    /// Its dip, if that is clear, reaches a level that counts, and is still there when the next dose comes.
    fn clear_dip(&self, scale: &Scale, confidence: f64) -> Option<&Dip> {
        let dip @ Dip { shape, rise } = self.dip.as_ref()?;
        let good = self.level(&shape.good)?;
        let lasts = self.level(&self.curve.as_ref()?.end())? - good >= rise.value / 2.0;
        (scale.is_clear(Some(*rise), confidence) && lasts && good <= scale.best_at_most).then_some(dip)
    }

    /// The minutes to the next dose, up to [`LONGEST_MINUTES`].
    fn usual_length(&self) -> usize {
        median(&Vec::from_iter(self.episodes.iter().map(|episode| episode.length as f64))).unwrap_or(0.0)
            as usize
    }

    /// Whether its data ends well before the next dose.
    fn is_left_early(&self) -> bool {
        self.curve.as_ref().is_none_or(|curve| curve.minutes() + MOST_UNSEEN_MINUTES < self.usual_length())
    }

    /// Whether its doses are followed for long enough to show this shape.
    fn reaches(&self, shape: &Shape) -> bool {
        self.curve.as_ref().is_some_and(|curve| curve.end().start >= shape.late.start)
    }

    /// Whether it has this shape, with at least a third of the `size` that all doses have together.
    fn shares(&self, shape: &Shape, size: f64, scale: &Scale) -> bool {
        scale
            .rise(&self.episodes, &shape.good, &shape.late)
            .is_some_and(|rise| rise.value >= size / MOST_WEAKENING && rise.is_positive(SUGGESTED))
    }
}

/// Judges a clear dip by what tells it from a habit. `repeats` is the number of dose times that have it.
fn judge_dip(group: &Group, Dip { shape, rise }: &Dip, repeats: usize, scale: &Scale) -> Judged {
    let timed = timing::effect(&group.episodes, shape);
    if timed.is_some_and(|timed| timed.is_positive(TIMED)) {
        return Judged::wears_off(shape);
    }
    let is_suggested = timed.is_some_and(|timed| timed.is_positive(SUGGESTED));
    let interval = timed.and_then(|timed| timed.interval(REPORTED));
    if !is_suggested && interval.is_some_and(|interval| interval.high < rise.value / MOST_WEAKENING) {
        return Judged::unknown(Doubt::FollowsTheClock);
    }
    if repeats >= LEAST_REPEATS || (repeats == LEAST_REPEATS - 1 && is_suggested) {
        return Judged::wears_off(shape);
    }
    if scale.beyond_habit.is_some_and(|size| rise.value >= size) {
        return Judged { doubt: (repeats < 2).then_some(Doubt::MayBeHabit), ..Judged::wears_off(shape) };
    }
    Judged::unknown(Doubt::MayBeHabit)
}

/// A verdict, with the spell in which the dose was at its best.
#[derive(Clone)]
struct Judged {
    verdict: Verdict,
    doubt: Option<Doubt>,
    shape: Option<Shape>,
}

impl Judged {
    fn plain(verdict: Verdict) -> Judged {
        Judged { verdict, doubt: None, shape: None }
    }

    fn unknown(doubt: Doubt) -> Judged {
        Judged { verdict: Verdict::Unknown, doubt: Some(doubt), shape: None }
    }

    fn wears_off(shape: &Shape) -> Judged {
        Judged { verdict: Verdict::WearsOff, doubt: None, shape: Some(shape.clone()) }
    }
}

pub(super) fn findings(sign: Sign, scale: &Scale, episodes: &[Episode]) -> Vec<Finding> {
    let each: Vec<Group> =
        by_time(episodes).into_iter().map(|(time, own)| Group::new(Some(time), own, scale)).collect();
    let all = Group::new(None, episodes.iter().collect(), scale);

    let common = common_dip(&all, &each, scale);
    let shared = common
        .as_ref()
        .and_then(|common| common.shape.as_ref())
        .zip(all.dip.as_ref().map(|dip| dip.rise.value));
    let dips: Vec<Option<Judged>> = each.iter().map(|group| own_dip(group, shared, scale)).collect();
    let swing = known_swing(each.iter().zip(&dips).chain([(&all, &common)]));

    let mut judged: Vec<Judged> = each
        .iter()
        .zip(dips)
        .map(|(group, dip)| dip.unwrap_or_else(|| without_dip(group, swing, scale)))
        .collect();
    // A dose that stays good has held, if another shows that the person can be poor.
    if judged.iter().any(|own| own.verdict == Verdict::Holds || own.verdict.is_trouble()) {
        for own in judged.iter_mut().filter(|own| own.verdict == Verdict::NoChange) {
            own.verdict = Verdict::Holds;
        }
    }
    let overall = overall(&all, common, &judged, swing, scale);
    [(&all, overall)]
        .into_iter()
        .chain(each.iter().zip(judged))
        .map(|(group, judged)| finding(sign, scale, group, judged))
        .collect()
}

/// A dip that most of the doses which are followed for long enough have in common.
fn common_dip(all: &Group, each: &[Group], scale: &Scale) -> Option<Judged> {
    let dip @ Dip { shape, rise } = all.clear_dip(scale, SEARCHED)?;
    let exposed: Vec<&Group> = each.iter().filter(|group| group.reaches(shape)).collect();
    let repeats = exposed.iter().filter(|group| group.shares(shape, rise.value, scale)).count();
    (2 * repeats > exposed.len() || each.is_empty()).then(|| judge_dip(all, dip, repeats, scale))
}

fn own_dip(group: &Group, shared: Option<(&Shape, f64)>, scale: &Scale) -> Option<Judged> {
    if let Some((shape, _)) =
        shared.filter(|(shape, size)| group.reaches(shape) && group.shares(shape, *size, scale))
    {
        let own = group.clear_dip(scale, SEARCHED).map_or(shape, |dip| &dip.shape);
        return Some(Judged::wears_off(own));
    }
    // Sleep hides the time at which the others wear off, so it cannot be said to hold.
    let is_hidden = shared.is_some_and(|(shape, _)| !group.reaches(shape) && group.is_left_early());
    match group.clear_dip(scale, SEARCHED) {
        Some(dip) => Some(judge_dip(group, dip, 1, scale)),
        None => is_hidden.then(|| Judged::unknown(Doubt::TooFewDoses)),
    }
}

/// From the dips that count.
fn known_swing<'a>(judged: impl Iterator<Item = (&'a Group<'a>, &'a Option<Judged>)>) -> Option<Swing> {
    let levels = judged.filter_map(|(group, judged)| {
        let shape = judged.as_ref()?.shape.as_ref()?;
        Some(Swing { best: group.level(&shape.good)?, poor: group.level(&shape.late)? })
    });
    levels.reduce(|a, b| Swing { best: a.best.min(b.best), poor: a.poor.max(b.poor) })
}

fn without_dip(group: &Group, swing: Option<Swing>, scale: &Scale) -> Judged {
    let Some(curve) = &group.curve else { return Judged::unknown(Doubt::TooFewDoses) };
    let lasting = curve.lasting();
    let Some(level) = scale.mean(&group.episodes, |episode| episode.level(&lasting)) else {
        return Judged::unknown(Doubt::TooFewDoses);
    };
    let fall = scale.mean(&group.episodes, |episode| {
        Some(episode.level_before().or(episode.level(&(0..lasting.start)))? - episode.level(&lasting)?)
    });
    // Without a level that is poor for anyone, a fall may be no more than the morning's habit.
    let improves = scale.is_clear(fall, SEARCHED) && (scale.poor.is_some() || swing.is_some());

    let poor_from =
        swing.map(|swing| swing.best.midpoint(swing.poor)).into_iter().chain(scale.poor).reduce(f64::min);
    let lowest = group
        .dip
        .as_ref()
        .and_then(|dip| curve.level(&dip.shape.good))
        .unwrap_or(level.value)
        .min(level.value);
    let is_poor = poor_from.is_some_and(|poor| {
        lowest >= poor && DailyMean { value: level.value - poor, ..level }.is_positive(SUGGESTED)
    });
    if is_poor && !improves {
        return Judged::plain(Verdict::NoResponse);
    }
    let followed = scale.mean(&group.episodes, |episode| episode.level(&curve.end()));
    // The day's last dose is followed until sleep; any other must be, until the next.
    let is_cut_short = group.usual_length() < LONGEST_MINUTES && group.is_left_early();
    if is_cut_short || followed.is_none_or(|followed| followed.days < LEAST_DAYS_TO_REASSURE) {
        return Judged::unknown(Doubt::TooFewDoses);
    }
    let largest_rise =
        group.dip.as_ref().and_then(|dip| dip.rise.interval(REPORTED)).map_or(0.0, |interval| interval.high);
    let is_near_poor = poor_from.is_some_and(|poor| level.value >= poor) && !improves;
    if largest_rise >= 2.0 * scale.least || is_near_poor {
        return Judged::unknown(Doubt::TooVariable);
    }
    match improves {
        true => Judged {
            verdict: Verdict::Holds,
            doubt: None,
            shape: Some(Shape { late: curve.end(), good: lasting }),
        },
        false => Judged::plain(Verdict::NoChange),
    }
}

/// It never reassures where any one dose does not.
fn overall(
    all: &Group,
    common: Option<Judged>,
    each: &[Judged],
    swing: Option<Swing>,
    scale: &Scale,
) -> Judged {
    let count = |verdict| each.iter().filter(|own| own.verdict == verdict).count();
    if let Some(common) =
        common.filter(|common| common.verdict == Verdict::WearsOff || count(Verdict::WearsOff) == 0)
    {
        return common;
    }
    if 2 * count(Verdict::NoResponse) > each.len() {
        return Judged::plain(Verdict::NoResponse);
    }
    if each.iter().any(|own| own.verdict.is_trouble()) {
        return Judged::unknown(Doubt::DosesDiffer);
    }
    // A bedtime dose is followed by sleep, and that leaves no doubt about the others.
    if let Some(doubt) = each.iter().filter_map(|own| own.doubt).find(|doubt| *doubt != Doubt::TooFewDoses) {
        return Judged::unknown(doubt);
    }
    if 2 * count(Verdict::Unknown) > each.len() {
        return Judged::unknown(Doubt::TooFewDoses);
    }
    let first_to_hold = each.iter().find(|own| own.verdict == Verdict::Holds && own.shape.is_some());
    first_to_hold.cloned().unwrap_or_else(|| without_dip(all, swing, scale))
}

fn finding(sign: Sign, scale: &Scale, group: &Group, judged: Judged) -> Finding {
    let verdict = match (sign, judged.verdict) {
        (Sign::ExtraMovement, Verdict::WearsOff) => Verdict::Peaks,
        (Sign::ExtraMovement, Verdict::Holds | Verdict::NoResponse) => Verdict::NoChange,
        (_, verdict) => verdict,
    };
    let times = judged.shape.as_ref().filter(|_| verdict != Verdict::NoChange);
    let whole = group.curve.as_ref().map(|curve| Shape { good: 0..curve.end().start, late: curve.end() });
    let shape = judged.shape.as_ref().or(group.dip.as_ref().map(|dip| &dip.shape)).or(whole.as_ref());
    let own_unit = |level: f64| scale.direction * level;
    let rise = shape.and_then(|shape| scale.rise(&group.episodes, &shape.good, &shape.late));
    Finding {
        sign,
        dose: group.time,
        doses: group.episodes.len(),
        verdict,
        doubt: judged.doubt,
        onset_minutes: times.map(|shape| shape.good.start),
        wears_off_minutes: times.filter(|_| verdict != Verdict::Holds).map(|shape| shape.late.start),
        before: scale
            .mean(&group.episodes, |episode| episode.level_before())
            .map(|mean| own_unit(mean.value)),
        best: shape.and_then(|shape| group.level(&shape.good)).map(own_unit),
        last: shape.and_then(|shape| group.level(&shape.late)).map(own_unit),
        change: rise.and_then(|rise| DailyMean { value: own_unit(rise.value), ..rise }.interval(REPORTED)),
    }
}
