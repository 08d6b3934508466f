//! A run of days, with its sensors and its doses.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, ensure};
use jiff::civil::Date;
use steady_core::domain::calendar::{add_days, days_between};
use steady_core::domain::device::Device;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;

use super::days::DayRow;
use super::diary::Diary;
use super::reader::Reader;
use super::sensors;
use super::track::Track;
use crate::store::Store;

/// A period that is not given has this many days with data.
const DEFAULT_DAYS: u32 = 14;
/// A person's usual range is taken from at least this many days.
const USUAL_RANGE_DAYS: i64 = 28;
const MOST_DAYS: i64 = 400;

#[derive(Debug, thiserror::Error)]
#[error("a period must run forwards, lie in the years 2000 to 2099, and last {MOST_DAYS} days at most")]
pub struct BadPeriod;

#[derive(Debug, thiserror::Error)]
#[error("this person has no device {0:?}")]
pub struct UnknownSensor(String);

pub fn checked(first: Date, last: Date) -> Result<RangeInclusive<Date>, BadPeriod> {
    let is_sound =
        first.year() >= 2000 && last.year() < 2100 && (0..MOST_DAYS).contains(&days_between(first, last));
    is_sound.then_some(first..=last).ok_or(BadPeriod)
}

/// As [`choose`] does, for a span whose ends may be open.
pub async fn of_span(
    store: &Store,
    subject: &Subject,
    span: &Range<Micros>,
    now: Micros,
) -> Result<RangeInclusive<Date>> {
    let from = (span.start > Micros::MIN).then(|| subject.calendar.date(span.start));
    let to = (span.end < Micros::MAX).then(|| subject.calendar.date(span.end - 1));
    Ok(choose(store, subject, from, to, now).await??)
}

/// Fills in an open end from the last 14 days that have data.
pub async fn choose(
    store: &Store,
    subject: &Subject,
    from: Option<Date>,
    to: Option<Date>,
    now: Micros,
) -> Result<Result<RangeInclusive<Date>, BadPeriod>> {
    let end = to.unwrap_or(add_days(subject.calendar.date(now), 1));
    let mut latest = store.latest_dates(subject.id, end, DEFAULT_DAYS).await?;
    // Someone without a sensor may still keep a diary.
    if latest.is_empty()
        && let Some(last) = store.last_state(subject.id, subject.calendar.day(end).end).await?
    {
        let last = subject.calendar.date(last);
        latest = vec![add_days(last, 1 - i64::from(DEFAULT_DAYS)), last];
    }
    let last = to.or(latest.last().copied().max(from)).unwrap_or(subject.calendar.date(now));
    let first =
        from.or(latest.into_iter().find(|date| days_between(*date, last) < MOST_DAYS)).unwrap_or(last);
    Ok(checked(first, last))
}

/// The days just before `dates`, and as many.
pub fn before(dates: &RangeInclusive<Date>) -> RangeInclusive<Date> {
    let last = add_days(*dates.start(), -1);
    add_days(last, -days_between(*dates.start(), *dates.end()))..=last
}

/// A period that was asked for beside `dates`. An open end makes it as long.
pub fn beside(
    dates: &RangeInclusive<Date>,
    from: Option<Date>,
    to: Option<Date>,
) -> Result<Option<RangeInclusive<Date>>, BadPeriod> {
    let length = days_between(*dates.start(), *dates.end());
    let first = from.or(to.map(|to| add_days(to, -length)));
    first.map(|first| checked(first, to.unwrap_or(add_days(first, length)))).transpose()
}

pub struct Period<'a> {
    pub reader: &'a Reader<'a>,
    pub dates: RangeInclusive<Date>,
    pub rows: Vec<DayRow>,
    /// The devices that gave acceleration in it, the more affected arm first.
    pub sensors: Vec<Device>,
    pub diary: Diary<'a>,
}

impl<'a> Period<'a> {
    pub async fn load(reader: &'a Reader<'a>, dates: RangeInclusive<Date>) -> Result<Period<'a>> {
        let rows = reader.rows(&dates).await?;
        let sensors = sensors::ranked(reader, &rows).await?;
        let diary = Diary::load(reader.store, reader.subject, dates.clone()).await?;
        Ok(Period { reader, dates, rows, sensors, diary })
    }

    pub fn sensor(&self, name: &str) -> Option<&Device> {
        self.sensors.iter().find(|sensor| sensor.name == name)
    }

    /// Of the sensor that was asked for, or of the first if that one gave nothing in this period.
    pub async fn track_or_first(&self, name: Option<&str>) -> Result<Option<Track>> {
        let asked = name.and_then(|name| self.sensor(name));
        if let (Some(name), None) = (name, asked) {
            let devices = self.reader.store.devices_of(self.reader.subject.id).await?;
            ensure!(devices.iter().any(|device| device.name == name), UnknownSensor(name.into()));
        }
        match asked.or(self.sensors.first()) {
            Some(sensor) => self.track(sensor).await,
            None => Ok(None),
        }
    }

    /// `None` if the device gave no acceleration in the period. The usual ranges are those of the
    /// period, and of enough days before it to make four weeks.
    pub async fn track(&self, device: &Device) -> Result<Option<Track>> {
        let Some(mut track) = Track::load(self.reader, device, &self.rows).await? else { return Ok(None) };
        let first = add_days(*self.dates.end(), 1 - USUAL_RANGE_DAYS);
        let mut longer = None;
        if first < *self.dates.start() {
            let mut rows = self.reader.rows(&(first..=add_days(*self.dates.start(), -1))).await?;
            rows.extend_from_slice(&self.rows);
            longer = Track::load(self.reader, device, &rows).await?;
        }
        track.usual = longer.as_ref().unwrap_or(&track).usual_ranges();
        Ok(Some(track))
    }
}
