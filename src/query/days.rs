//! Days as flat rows: the same for exports, the API and the central broker.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use steady_core::domain::ids::SubjectId;
use steady_core::measures::{Figure, LEADING, MEASURES, Measure, Statistic};
use steady_core::rollup::day::Movement;
use steady_core::rollup::problem::Problem;
use steady_core::rollup::week::{self, SourceDay};
use steady_core::signal::decimal::rounded;

use crate::store::{DeviceDay, Store};

/// A subject's day as one sensor saw it. Walking and steps are the subject's, from `source`, and are
/// the same in each sensor's row.
#[derive(Clone, Debug, Default)]
pub struct DayRow {
    pub date: Date,
    pub source: Option<String>,
    pub complete: bool,
    pub ambulatory_minutes: Option<f64>,
    pub walking_minutes: Option<f64>,
    pub steps: Option<u32>,
    pub day_minutes: u32,
    /// Both are `None` on a day for which no sensor gave acceleration.
    pub device: Option<String>,
    pub movement: Option<Movement>,
    /// Of this sensor, and of the devices that have no row of their own.
    pub problems: BTreeSet<Problem>,
}

impl DayRow {
    pub fn is_of(&self, device: &str) -> bool {
        self.device.as_deref() == Some(device)
    }

    pub fn figure(&self, measure: &Measure, statistic: Statistic) -> Option<Figure> {
        self.movement.as_ref()?.summary(measure)?.figure(statistic)
    }

    pub fn version(&self, measure: &Measure) -> Option<&str> {
        self.movement.as_ref()?.summary(measure)?.version.as_deref()
    }

    pub fn wear_minutes(&self) -> Option<f64> {
        self.movement.as_ref().map(|movement| movement.worn)
    }

    fn columns_of(&self, measures: &[&Measure]) -> Vec<(&'static str, Value)> {
        let mut columns = Vec::new();
        for measure in measures {
            for &(name, statistic) in measure.day_columns {
                columns.push((name, self.figure(measure, statistic).into()));
            }
        }
        columns
    }

    /// Every column with its value, in order.
    pub fn columns(&self) -> Vec<(&'static str, Value)> {
        let movement = self.movement.as_ref();
        let mut columns = vec![
            ("date", json!(self.date)),
            ("source", json!(self.source)),
            ("complete", json!(self.complete)),
            ("ambulatory_minutes", json!(self.ambulatory_minutes)),
            ("walking_minutes", json!(self.walking_minutes)),
            ("steps", json!(self.steps)),
            ("device", json!(self.device)),
            ("site", json!(movement.map(|day| day.placement.site))),
            ("side", json!(movement.and_then(|day| day.placement.side))),
            ("day_minutes", json!(self.day_minutes)),
            ("covered_minutes", json!(movement.map(|day| day.covered))),
            ("not_worn_minutes", json!(movement.map(|day| day.not_worn))),
            ("wear_minutes", json!(self.wear_minutes())),
            ("waking_wear_minutes", json!(movement.map(|day| day.worn_in_waking_hours))),
            ("immobile_minutes", json!(movement.map(|day| day.immobile))),
            ("walking_bouts", json!(movement.filter(|day| day.worn > 0.0).map(|day| day.gait.bouts))),
        ];

        let (leading, others) = MEASURES.split_at(LEADING);
        columns.extend(self.columns_of(leading));
        let versioned = |measure: &&Measure| Some(format!("{}={}", measure.key, self.version(measure)?));
        let versions: Vec<String> = MEASURES.iter().filter_map(versioned).collect();
        columns.extend([
            ("models", json!(movement.map(|day| day.models.join(" ")))),
            ("changed", json!(movement.is_some_and(Movement::has_changed))),
            ("versions", json!(movement.map(|_| versions.join(" ")))),
        ]);
        columns.extend(self.columns_of(others));
        let worn = movement.filter(|day| day.worn > 0.0);
        let gait = worn.map(|day| &day.gait);
        let sensor = movement.map(|day| &day.sensor);
        let in_mg = |g: Option<f64>| json!(g.map(|g| rounded(1000.0 * g, 2)));
        let problems: Vec<&str> = self.problems.iter().map(|problem| problem.name()).collect();
        columns.extend([
            ("problem", json!((!problems.is_empty()).then(|| problems.join(" ")))),
            ("lost_minutes", json!(movement.map(|day| day.lost))),
            ("asleep_minutes", json!(worn.and_then(|day| day.asleep))),
            ("still_minutes", json!(worn.map(|day| day.still))),
            ("walking_steps", json!(gait.map(|gait| gait.steps))),
            ("cadence", json!(gait.and_then(|gait| gait.cadence))),
            ("median_bout_seconds", json!(gait.and_then(|gait| gait.median_bout_seconds))),
            ("longest_bout_seconds", json!(gait.and_then(|gait| gait.longest_bout_seconds))),
            ("enmo_mg", in_mg(movement.and_then(|day| day.enmo_g))),
            ("noise_mg", in_mg(sensor.and_then(|sensor| sensor.noise_g))),
            ("resolution_mg", in_mg(sensor.and_then(|sensor| sensor.resolution_g))),
            ("calibration_error_mg", in_mg(sensor.and_then(|sensor| sensor.calibration_error_g))),
            (
                "calibrated_error_mg",
                in_mg(sensor.and_then(|sensor| Some(sensor.calibration.as_ref()?.error_g))),
            ),
        ]);
        columns
    }
}

impl Serialize for DayRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns())
    }
}

/// In order of date, then device.
pub async fn rows(store: &Store, subject: SubjectId, dates: &RangeInclusive<Date>) -> Result<Vec<DayRow>> {
    Ok(rows_of(&store.days(subject, dates).await?))
}

/// `days` are one subject's, in order of date.
pub fn rows_of(days: &[DeviceDay]) -> Vec<DayRow> {
    days.chunk_by(|a, b| a.day.date == b.day.date).flat_map(rows_of_date).collect()
}

/// One sensor's days, in order.
pub fn movements<'a>(rows: &'a [DayRow], device: &'a str) -> impl Iterator<Item = (Date, &'a Movement)> {
    rows.iter().filter(|row| row.is_of(device)).filter_map(|row| Some((row.date, row.movement.as_ref()?)))
}

/// One row for each day, since walking is the same in each sensor's. `rows` are in order of date.
pub fn walking_rows(rows: &[DayRow]) -> impl Iterator<Item = &DayRow> {
    rows.chunk_by(|a, b| a.date == b.date).map(|day| &day[0])
}

/// Those on `dates`. `rows` are in order of date.
pub fn within<'a>(rows: &'a [DayRow], dates: &RangeInclusive<Date>) -> &'a [DayRow] {
    let first = rows.partition_point(|row| row.date < *dates.start());
    &rows[first..rows.partition_point(|row| row.date <= *dates.end())]
}

fn problems(stored: &DeviceDay) -> impl Iterator<Item = Problem> {
    stored.day.problems.keys().copied()
}

pub(super) fn source_days(stored: &DeviceDay) -> Vec<SourceDay> {
    week::source_days(&stored.device, &stored.day)
}

/// A subject's steps on one day.
struct Steps<'a> {
    count: Option<u32>,
    /// The device whose own count was looked at.
    counter: Option<&'a DeviceDay>,
}

/// From the device that is the `best` source of walking, or else the one that counted most.
fn steps<'a>(devices: &'a [DeviceDay], best: Option<&SourceDay>) -> Steps<'a> {
    let is_best = |own: &SourceDay| best.is_some_and(|best| own.source == best.source);
    let main = devices.iter().find(|device| source_days(device).iter().any(is_best));
    let counts = |device: &&DeviceDay| device.day.steps.is_some();
    let counter = main.filter(counts).or(devices.iter().filter(counts).max_by_key(|device| device.day.steps));
    let counted = counter.and_then(|device| device.day.steps);
    let worn = main.and_then(|device| device.day.movement.as_ref()).filter(|day| day.worn > 0.0);
    // A counter that has under half of the steps that a stream shows was not carried.
    let streamed =
        worn.map(|day| day.gait.steps).filter(|steps| counted.is_none_or(|counted| counted < steps / 2));
    Steps { count: streamed.or(counted), counter }
}

fn rows_of_date(devices: &[DeviceDay]) -> Vec<DayRow> {
    let sources: Vec<SourceDay> = devices.iter().flat_map(source_days).collect();
    let best = week::best(&sources);
    let Steps { count, counter } = steps(devices, best);
    let of_subject = DayRow {
        date: devices[0].day.date,
        source: best
            .map(|best| best.source.clone())
            .or(counter.map(|device| format!("{}:steps", device.device))),
        complete: best.is_some_and(|best| best.walk.complete),
        ambulatory_minutes: best.map(|best| best.walk.ambulatory_minutes),
        walking_minutes: best.map(|best| best.walk.walking_minutes),
        steps: count,
        day_minutes: devices[0].day.minutes,
        device: None,
        movement: None,
        problems: devices.iter().filter(|device| device.day.movement.is_none()).flat_map(problems).collect(),
    };
    let of_sensor = |device: &DeviceDay| {
        let movement = Some(device.day.movement.clone()?);
        let problems = problems(device).chain(of_subject.problems.clone()).collect();
        Some(DayRow { device: Some(device.device.clone()), movement, problems, ..of_subject.clone() })
    };
    let rows: Vec<DayRow> = devices.iter().filter_map(of_sensor).collect();
    if rows.is_empty() { vec![of_subject] } else { rows }
}
