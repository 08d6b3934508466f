//! Today so far, against the same hours of the person's last two weeks.

use std::ops::RangeInclusive;

use anyhow::Result;
use steady_core::domain::calendar::add_days;
use steady_core::domain::device::Device;
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::learn::stats::quantile;
use steady_core::measures::{self, Measure};
use steady_core::rollup::minute::{Minute, level};

use super::days;
use super::period::Period;
use super::reader::Reader;
use super::sensors;
use super::track::{Track, personal_indices};

const DAYS: i64 = 14;
/// Fewer days do not show what is usual.
const LEAST_DAYS: usize = 5;
/// A day needs this many minutes with the measure by now.
const LEAST_MINUTES: usize = 30;
/// Four days in five lie between these quantiles.
const USUAL_QUANTILES: RangeInclusive<f64> = 0.1..=0.9;

/// Its levels are as [`level`] gives them.
pub struct SoFar {
    pub measure: &'static Measure,
    pub today: Option<f64>,
    pub usual: Option<RangeInclusive<f64>>,
}

fn usual(levels: &[f64]) -> Option<RangeInclusive<f64>> {
    if levels.len() < LEAST_DAYS {
        return None;
    }
    Some(quantile(levels, *USUAL_QUANTILES.start())?..=quantile(levels, *USUAL_QUANTILES.end())?)
}

/// From today's first sensor. Empty if none has given anything.
pub async fn so_far(reader: &Reader<'_>, now: Micros) -> Result<Vec<SoFar>> {
    let calendar = &reader.subject.calendar;
    let today = calendar.date(now);
    let rows = reader.rows(&(add_days(today, -DAYS)..=today)).await?;
    let sensors = sensors::ranked(reader, days::within(&rows, &(today..=today))).await?;
    let Some(sensor) = sensors.first() else { return Ok(Vec::new()) };
    let Some(track) = Track::load(reader, sensor, &rows).await? else { return Ok(Vec::new()) };

    let time = calendar.local(now).time();
    let mut of_today: &[Minute] = &[];
    let mut earlier = Vec::new();
    for (date, minutes) in track.timelines() {
        let begun = (calendar.instant(date.to_datetime(time)) - calendar.day(date).start) / MINUTE + 1;
        let minutes = &minutes[..minutes.len().min(begun as usize)];
        if date == today {
            of_today = minutes;
        } else {
            earlier.push(minutes);
        }
    }
    let compare = |measure: &'static Measure| {
        let levels =
            Vec::from_iter(earlier.iter().filter_map(|minutes| level(measure, minutes, LEAST_MINUTES)));
        SoFar { measure, today: level(measure, of_today, LEAST_MINUTES), usual: usual(&levels) }
    };
    Ok(measures::plain().map(compare).collect())
}

/// A sensor's minutes in a `period` of one day, as they are drawn: each personal measure is against its usual range.
pub async fn drawn_minutes(period: &Period<'_>, device: &Device) -> Result<Option<Vec<Minute>>> {
    let Some(track) = period.track(device).await? else { return Ok(None) };
    let Some((date, comparable)) = track.timelines().next() else { return Ok(None) };
    let Some(stored) = period.reader.timeline(device.id, date).await? else { return Ok(None) };
    // The other measures need no comparison, so they are drawn for the whole day.
    let mut minutes = stored.to_vec();
    for index in personal_indices() {
        for (minute, comparable) in minutes.iter_mut().zip(comparable) {
            minute.tallies[index] = comparable.tallies[index];
        }
    }
    Ok(Some(track.against_usual(minutes)))
}
