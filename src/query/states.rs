//! Time off and time with dyskinesia: as the diary has them, and as a model of that diary estimates them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use steady_core::domain::calendar::add_days;
use steady_core::domain::device::Device;
use steady_core::domain::diary::states_by_half_hour;
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::rollup::day::Movement;
use steady_core::rollup::motor::{ByTarget, DiaryDay, Estimator, Lack, Target};
use steady_core::rollup::response::Sign;

use super::days::{self, DayRow};
use super::diary::{Diary, StatedDay};
use super::reader::Reader;

/// A model is fitted on the diary of this many days, up to its last entry. The illness moves on.
const FITTED_DAYS: i64 = 90;

/// A day's minutes in each state, where there is a model of it.
pub type Estimates = ByTarget<Option<f64>>;

/// One sensor's models of the diary.
pub struct Estimators {
    pub fitted: ByTarget<Result<Estimator, Lack>>,
    /// The last day that they were fitted on.
    last_day: Option<Movement>,
}

/// Whether the sensor was in the same place, and measured in the same way, all through `day`.
fn is_like(day: &Movement, other: &Movement) -> bool {
    let version = |day: &Movement, measure| day.summary(measure).and_then(|summary| summary.version.clone());
    let mut measures = Sign::ALL.into_iter().filter_map(Sign::measure);
    day.placement == other.placement
        && !day.has_changed()
        && measures.all(|measure| version(day, measure) == version(other, measure))
}

impl Estimators {
    fn of(days: &[DiaryDay], last_day: Option<Movement>) -> Estimators {
        Estimators { fitted: ByTarget::new(|target| Estimator::fit(target, days)), last_day }
    }

    pub async fn fit(reader: &Reader<'_>, device: &Device) -> Result<Estimators> {
        let Reader { store, subject, .. } = *reader;
        let calendar = &subject.calendar;
        let Some(last_state) =
            store.last_state(subject.id, device.last_sample.unwrap_or(Micros::MAX)).await?
        else {
            return Ok(Estimators::of(&[], None));
        };
        let last = calendar.date(last_state);
        let diary = Diary::load(store, subject, add_days(last, 1 - FITTED_DAYS)..=last).await?;
        let stated = diary.stated_days();
        let rows = reader.rows(diary.dates()).await?;
        let mut movements: Vec<(Date, &Movement)> = days::movements(&rows, &device.name).collect();
        movements.retain(|(date, _)| stated.contains_key(date));
        let Some(&(_, last_day)) = movements.last() else { return Ok(Estimators::of(&[], None)) };
        movements.retain(|(_, day)| is_like(day, last_day));

        let mut days = Vec::new();
        for (date, _) in movements {
            if let Some(minutes) = reader.timeline(device.id, date).await? {
                let day = calendar.day(date);
                days.push(DiaryDay::new(&minutes, &states_by_half_hour(diary.reaching(&day), &day)));
            }
        }
        Ok(Estimators::of(&days, Some(last_day.clone())))
    }

    /// For each of the sensor's days in `rows` that is complete, and like those they were fitted on.
    pub async fn by_day(
        &self,
        reader: &Reader<'_>,
        device: &Device,
        rows: &[DayRow],
    ) -> Result<BTreeMap<Date, Estimates>> {
        let mut estimates = BTreeMap::new();
        let has_model = Target::ALL.into_iter().any(|target| self.fitted[target].is_ok());
        let Some(last_day) = self.last_day.as_ref().filter(|_| has_model) else { return Ok(estimates) };
        let dates: Vec<Date> = days::movements(rows, &device.name)
            .filter(|(_, day)| day.is_complete() && is_like(day, last_day))
            .map(|(date, _)| date)
            .collect();
        for date in dates {
            if let Some(minutes) = reader.timeline(device.id, date).await? {
                let estimate = |target| Some(self.fitted[target].as_ref().ok()?.minutes(&minutes));
                estimates.insert(date, ByTarget::new(estimate));
            }
        }
        Ok(estimates)
    }
}

/// A day's row, with whose it is and its states.
#[derive(Default)]
pub struct StatedRow {
    pub row: DayRow,
    subject: String,
    diary: Option<StatedDay>,
    estimated: Estimates,
}

impl StatedRow {
    pub fn columns(&self) -> Vec<(&'static str, Value)> {
        let diary = self.diary.as_ref().filter(|diary| diary.awake_minutes() > 0);
        let stated = |target: Target| diary.map(|diary| diary.minutes(|state| target.holds_in(state)));
        let mut columns = self.row.columns();
        columns.extend([
            ("subject", json!(self.subject)),
            ("diary_awake_minutes", json!(diary.map(StatedDay::awake_minutes))),
            ("diary_off_minutes", json!(stated(Target::Off))),
            ("diary_dyskinesia_minutes", json!(stated(Target::Dyskinesia))),
            ("estimated_off_minutes", json!(self.estimated[Target::Off])),
            ("estimated_dyskinesia_minutes", json!(self.estimated[Target::Dyskinesia])),
        ]);
        columns
    }
}

impl Serialize for StatedRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns())
    }
}

/// In order of date, then device. A day that has only a diary has a row too.
pub async fn rows(reader: &Reader<'_>, dates: &RangeInclusive<Date>) -> Result<Vec<StatedRow>> {
    let Reader { store, subject, .. } = *reader;
    let mut rows = reader.rows(dates).await?;
    let stated = Diary::load(store, subject, dates.clone()).await?.stated_days();
    let mut estimates = BTreeMap::new();
    for device in store.devices_of(subject.id).await? {
        if rows.iter().any(|row| row.is_of(&device.name)) {
            let own = Estimators::fit(reader, &device).await?.by_day(reader, &device, &rows).await?;
            estimates.insert(Some(device.name), own);
        }
    }
    let unmeasured = stated.keys().filter(|date| rows.binary_search_by_key(*date, |row| row.date).is_err());
    let empty_row = |date: &Date| {
        let day = subject.calendar.day(*date);
        DayRow { date: *date, day_minutes: ((day.end - day.start) / MINUTE) as u32, ..DayRow::default() }
    };
    rows.extend(unmeasured.map(empty_row).collect::<Vec<_>>());
    rows.sort_by_key(|row| row.date);
    let with_states = |row: DayRow| StatedRow {
        subject: subject.name.clone(),
        diary: stated.get(&row.date).cloned(),
        estimated: estimates.get(&row.device).and_then(|own| own.get(&row.date).copied()).unwrap_or_default(),
        row,
    };
    Ok(rows.into_iter().map(with_states).collect())
}
