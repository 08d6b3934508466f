//! Windows and activity to days, and days to weeks.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::activity::Activity;
use steady_core::domain::calendar::{dates, monday_of};
use steady_core::domain::device::Device;
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::subject::Subject;
use steady_core::domain::time::{DAY, HOUR, Micros, UnixMinute};
use steady_core::measures::Recipes;
use steady_core::progression::StepDay;
use steady_core::rollup::day::{self, Day, Evidence, Facts};
use steady_core::rollup::progress::progress;
use steady_core::rollup::walk::Walk;
use steady_core::rollup::{steps, week};

use crate::store::{RolledUp, Scope, SpanKind, Store};

/// One step rolls up the days of this many stale hours, so that samples can settle in between.
const HOURS_A_STEP: u32 = 96;
/// Today is rolled up when someone looks, or once its oldest change is this old. Rolling up
/// thousands of days more often would cost more than ingesting them.
const OVERDUE_AFTER: Micros = 2 * HOUR;

/// Rolls up a subject's stale days, the newest first, and then their weeks.
pub async fn refresh(store: &Store, subject: SubjectId, now: Micros) -> Result<()> {
    store.mark_ended_days(now).await?;
    refresh_marked(store, subject, now).await
}

async fn refresh_marked(store: &Store, subject: SubjectId, now: Micros) -> Result<()> {
    while !store.stale_hours(subject, 1).await?.is_empty() && roll_up_some(store, subject, now).await? {}
    refresh_weeks(store, subject, now).await
}

/// Refreshes whoever has waited long enough.
pub async fn refresh_overdue(store: &Store, now: Micros) -> Result<()> {
    refresh_before(store, now - OVERDUE_AFTER, now).await
}

/// One subject's failure keeps no other waiting. The first is returned.
pub(super) async fn refresh_before(store: &Store, before: Micros, now: Micros) -> Result<()> {
    store.mark_ended_days(now).await?;
    let mut outcome = Ok(());
    for subject in store.stale_subjects(now, before).await? {
        outcome = outcome.and(refresh_marked(store, subject, now).await);
    }
    outcome
}

/// About how many days of history wait to be computed again. A day counts once for each device.
pub async fn days_waiting(store: &Store, scope: Scope, now: Micros) -> Result<u64> {
    store.days_waiting(scope, now - DAY).await
}

/// Returns false if the subject is gone.
async fn roll_up_some(store: &Store, subject: SubjectId, now: Micros) -> Result<bool> {
    let _lock = store.lock_derived().await?;
    // The hours come first: a fact that changes after this marks them anew.
    let hours = store.stale_hours(subject, HOURS_A_STEP).await?;
    let Some(subject) = store.subject_by_id(subject).await? else { return Ok(false) };
    let devices = store.devices_of(subject.id).await?;
    let recipes = store.recipes().await?;

    let mut touched: BTreeSet<(DeviceId, Date)> = BTreeSet::new();
    for stale in &hours {
        let reach = day::reach(&stale.hour.span(), subject.profile.not_worn_minutes);
        let (first, last) = subject.calendar.dates_of(&reach).into_inner();
        touched.extend(dates(first, last).map(|date| (stale.device, date)));
    }
    let mut days = Vec::new();
    for device in &devices {
        for (_, date) in touched.iter().filter(|(id, _)| *id == device.id) {
            days.extend(roll_up(store, &subject, device, *date, &recipes, now).await?);
        }
    }
    store.save_days(subject.id, &days, &hours).await?;
    Ok(true)
}

/// `None` for a day of which nothing is known, and nothing was.
async fn roll_up(
    store: &Store,
    subject: &Subject,
    device: &Device,
    date: Date,
    recipes: &Recipes,
    now: Micros,
) -> Result<Option<RolledUp>> {
    let facts = Facts {
        calendar: &subject.calendar,
        placement: &device.fitting.placement,
        not_worn_minutes: subject.profile.not_worn_minutes,
        recipes,
    };
    let stored = store.days(subject.id, &(date..=date)).await?;
    let old = stored.into_iter().find(|stored| stored.device == device.name).map(|stored| stored.day);
    let end = subject.calendar.day(date).end;
    let evidence = Evidence { is_under_way: now < end, ..evidence(store, device, date, &facts).await? };
    let open_until = (evidence.is_under_way && evidence.total_minutes.is_some()).then_some(end);
    let (new, timeline) = day::roll_up(date, evidence, &facts).unzip();
    if old.is_none() && new.is_none() {
        return Ok(None);
    }
    let mut rolled_up = RolledUp::new(device.id, date, new.as_ref(), &timeline.unwrap_or_default());
    rolled_up.forward_from = (new != old).then_some(end);
    rolled_up.open_until = open_until;
    let [old, new] = [old, new].map(|day| ForWeeks::of(&device.name, day.as_ref()));
    // The week under way is not stored, but its first data shows that the weeks before it were empty.
    let is_in_closed_week = date < monday_of(subject.calendar.date(now));
    rolled_up.changes_weeks = if is_in_closed_week { old != new } else { old.kinds() != new.kinds() };
    Ok(Some(rolled_up))
}

/// What a day gives to its week.
#[derive(PartialEq)]
struct ForWeeks {
    complete_walks: Vec<(String, Walk)>,
    steps: Option<u32>,
}

impl ForWeeks {
    fn of(device: &str, day: Option<&Day>) -> ForWeeks {
        let sources = day.map(|day| week::source_days(device, day)).unwrap_or_default();
        let complete = sources.into_iter().filter(|source| source.walk.complete);
        ForWeeks {
            complete_walks: complete.map(|source| (source.source, source.walk)).collect(),
            steps: day.and_then(|day| day.steps),
        }
    }

    /// What there is, whatever its values.
    fn kinds(&self) -> (usize, bool) {
        (self.complete_walks.len(), self.steps.is_some_and(|steps| steps > 0))
    }
}

async fn evidence(store: &Store, device: &Device, date: Date, facts: &Facts<'_>) -> Result<Evidence> {
    let span = facts.calendar.day(date);
    let reach = day::reach(&span, facts.not_worn_minutes);
    let activity = store.step_counts(device.id, &steps::reach(&span)).await?;
    let mut evidence = Evidence {
        minutes: store.windows(device.id, UnixMinute::touched_by(&reach), u32::MAX).await?,
        counts: steps::counts(&activity, &span, device.fitting.counter, facts.calendar),
        idle: store.spans(device.id, SpanKind::Idle, &reach).await?,
        wrongly_rated: store.spans(device.id, SpanKind::WrongRate, &reach).await?,
        ..Evidence::default()
    };
    if let Some(&Activity::Daily { ambulatory_minutes, steps, .. }) =
        store.daily_totals(device.id, &(date..=date)).await?.first()
    {
        evidence.total_minutes = ambulatory_minutes;
        evidence.total_steps = steps;
    }
    Ok(evidence)
}

/// Computes the whole series again if a day has changed or a week has closed.
async fn refresh_weeks(store: &Store, subject: SubjectId, now: Micros) -> Result<()> {
    let Some(subject) = store.subject_by_id(subject).await? else { return Ok(()) };
    let this_week = monday_of(subject.calendar.date(now));
    if store.progression_is_as_of(subject.id, this_week).await? {
        return Ok(());
    }
    let _lock = store.lock_derived().await?;
    let days = store.days(subject.id, &(Date::MIN..=Date::MAX)).await?;
    let source_days: Vec<_> =
        days.iter().flat_map(|stored| week::source_days(&stored.device, &stored.day)).collect();
    let step_days: Vec<_> = days
        .iter()
        .filter_map(|stored| {
            Some(StepDay { device: &stored.device, date: stored.day.date, steps: stored.day.steps? })
        })
        .collect();
    let mut weeks = progress(&source_days, &step_days, store.progression_model().await?.as_ref())?;
    weeks.retain(|week| week.monday < this_week);
    store.save_progression(subject.id, &weeks, this_week).await
}
