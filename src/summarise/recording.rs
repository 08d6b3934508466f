//! One recording's rows.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use steady_core::domain::calendar::Calendar;
use steady_core::domain::dated::Dated;
use steady_core::domain::ids::RecipeId;
use steady_core::domain::subject::Profile;
use steady_core::domain::time::timestamp;
use steady_core::learn::stats::{mean, median};
use steady_core::measures::{self, Recipe, Recipes};
use steady_core::motion::model::Models;
use steady_core::motion::score::Scorer;
use steady_core::rollup::day::{Day, Facts, Movement};
use steady_core::rollup::night;
use steady_core::rollup::problem::Problem;
use steady_core::signal::decimal::rounded;

use super::days::Roller;
use super::dictionary::{self, Column, Table};
use super::page;
use super::plan::Listed;
use crate::ingest::file::{RecordingFile, Seen};
use crate::ingest::import::USUAL_DEVICE;
use crate::query;
use crate::query::nights::NightRow;
use crate::store::DeviceDay;

/// By the column's name. One that is absent is empty.
pub type Row = BTreeMap<String, Value>;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// Why it could not be read.
    pub problem: Option<String>,
    pub recording: Row,
    pub days: Vec<Row>,
    pub nights: Vec<Row>,
    /// As SVG.
    pub picture: Option<String>,
}

fn row(columns: impl IntoIterator<Item = (&'static str, Value)>) -> Row {
    columns.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn summarise(listed: &Listed, models: &Models) -> Summary {
    read(listed, models).unwrap_or_else(|error| {
        let problem = format!("{error:#}");
        Summary {
            recording: row([("problem", json!(problem))]),
            problem: Some(problem),
            ..Summary::default()
        }
    })
}

fn read(listed: &Listed, models: &Models) -> Result<Summary> {
    let path = listed.path.as_ref().context("the row names no file")?;
    let hints = &listed.setup.hints;
    let mut file = RecordingFile::open_quietly(path, hints)?;
    let logger = file.peek_logger()?;
    let zone = hints.zone.clone().or(logger.utc_offset.map(TimeZone::fixed)).unwrap_or_else(|| {
        file.say("days were cut at midnight UTC; --zone or a column named zone sets another");
        TimeZone::UTC
    });
    let calendar = Calendar::in_zone(zone.clone());
    let recipe = RecipeId(1);
    let facts = Facts {
        calendar: &calendar,
        placement: &Dated::always(listed.setup.placement.over(Default::default())),
        not_worn_minutes: Profile::default().not_worn_minutes,
        recipes: &Recipes::from([(recipe, Recipe::of(models))]),
    };
    let mut roller = Roller::new(facts, recipe);
    let mut scorer = Scorer::default();
    let extent = file.each_seen(|seen| match seen {
        Seen::Window(window) => roller.add_window(measures::score(&mut scorer, window, models, false).result),
        Seen::Idle(span) => roller.add_idle(span),
    })?;
    let rolled = roller.finish();

    let stored = Vec::from_iter(
        rolled.days.iter().map(|day| DeviceDay { device: USUAL_DEVICE.into(), day: day.clone() }),
    );
    let days: Vec<Row> = query::days::rows_of(&stored).iter().map(|day| row(day.columns())).collect();
    let of_night = |night| {
        let night = NightRow { device: USUAL_DEVICE.into(), night };
        row(query::nights::COLUMNS.into_iter().zip(night.cells().map(Value::from)))
    };
    let nights: Vec<Row> = night::nights(&rolled.timelines, &calendar).into_iter().map(of_night).collect();
    let time = |t| format!("{:.3}", timestamp(t));
    let mut recording = row([
        ("kind", json!(logger.kind)),
        ("serial", json!(logger.serial)),
        ("zone", json!(jiff::fmt::temporal::DateTimePrinter::new().time_zone_to_string(&zone)?)),
        ("first_sample", json!(extent.span.map(|(first, _)| time(first)))),
        ("last_sample", json!(extent.span.map(|(_, last)| time(last)))),
        ("samples", json!(extent.samples)),
        ("rate_hz", json!(extent.rate_hz.map(|hz| rounded(hz, 2)))),
        ("damaged_blocks", json!(file.damaged_blocks())),
        ("notices", json!(file.notices().join(". "))),
    ]);
    recording.extend(quality(&rolled.days));
    for name in dictionary::sensor_columns() {
        recording.insert(name.into(), usual(days.iter().filter_map(|day| day[name].as_f64())));
    }
    recording.extend(means(&days, "valid_days", Table::Days));
    recording.extend(means(&nights, "valid_nights", Table::Nights));
    Ok(Summary {
        problem: None,
        recording,
        days,
        nights,
        picture: page::picture(&rolled.timelines, &calendar),
    })
}

/// The sensor is judged day by day, and the recording takes the median.
fn usual(of_days: impl Iterator<Item = f64>) -> Value {
    json!(median(&Vec::from_iter(of_days)).map(|value| rounded(value, 5)))
}

fn quality(days: &[Day]) -> Row {
    let movements: Vec<&Movement> = days.iter().filter_map(|day| day.movement.as_ref()).collect();
    let total =
        |minutes: fn(&Movement) -> f64| json!(rounded(movements.iter().map(|day| minutes(day)).sum(), 2));
    let fits = movements.iter().filter_map(|day| day.sensor.calibration.as_ref());
    let mut faults: BTreeMap<Problem, u32> = BTreeMap::new();
    for (&problem, minutes) in days.iter().flat_map(|day| &day.problems) {
        *faults.entry(problem).or_default() += minutes;
    }
    let mut quality = row([
        ("clipped_minutes", json!(faults.get(&Problem::Clipping).unwrap_or(&0))),
        ("faults", json!(Vec::from_iter(faults.keys().map(|problem| problem.name())).join(" "))),
        ("covered_minutes", total(|day| day.covered)),
        ("wear_minutes", total(|day| day.worn)),
        ("not_worn_minutes", total(|day| day.not_worn)),
        ("days", json!(days.len())),
    ]);
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        quality.insert(format!("gain_{name}"), usual(fits.clone().map(|fit| fit.gain[axis])));
        quality.insert(format!("offset_{name}_g"), usual(fits.clone().map(|fit| fit.offset_g[axis])));
    }
    quality
}

/// The number of complete rows, and each column's mean over those of them that have it.
fn means(rows: &[Row], count_column: &'static str, table: Table) -> Row {
    let valid: Vec<&Row> =
        rows.iter().filter(|row| row["complete"] == true || row["complete"] == 1).collect();
    let mut means = row([(count_column, json!(valid.len()))]);
    for Column { name, .. } in table.amounts() {
        let values: Vec<f64> = valid.iter().filter_map(|row| row.get(&name)?.as_f64()).collect();
        means.insert(dictionary::mean_of(&name), json!(mean(&values).map(|mean| rounded(mean, 5))));
    }
    means
}
