//! Each device's days: a summary, and a timeline of minutes.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::blob;
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::time::{DAY, Micros};
use steady_core::rollup::day::Day;
use steady_core::rollup::minute::Minute;

use super::damage::Damaged;
use super::database::Store;
use super::outbox;
use super::sql::to_json;
use super::stale::{self, StaleHour};

#[derive(Clone, Debug)]
pub struct DeviceDay {
    pub device: String,
    pub day: Day,
}

/// A day as it has just been computed, packed for writing.
pub struct RolledUp {
    device: DeviceId,
    date: Date,
    summary: Option<String>,
    timeline: Option<Vec<u8>>,
    /// Set if the central broker should get it again, from this time.
    pub forward_from: Option<Micros>,
    pub changes_weeks: bool,
    /// Set if it must be rolled up again once it has ended, at this time.
    pub open_until: Option<Micros>,
}

impl RolledUp {
    /// With no `day`, what is stored for the date is deleted.
    pub fn new(device: DeviceId, date: Date, day: Option<&Day>, timeline: &[Minute]) -> RolledUp {
        let timeline = (!timeline.is_empty()).then(|| blob::timeline::pack(timeline));
        RolledUp {
            device,
            date,
            summary: day.map(to_json),
            timeline,
            forward_from: None,
            changes_weeks: false,
            open_until: None,
        }
    }
}

/// Dates sort as text only while their years have four digits.
pub(super) fn date_bounds(dates: &RangeInclusive<Date>) -> [String; 2] {
    [*dates.start(), *dates.end()].map(|date| date.max(Date::ZERO).to_string())
}

impl Store {
    /// In order of date, then device.
    pub async fn days(&self, subject: SubjectId, dates: &RangeInclusive<Date>) -> Result<Vec<DeviceDay>> {
        let query =
            "SELECT device, name, date, CAST(summary AS BLOB) FROM devices JOIN days ON device = devices.id
                     WHERE subject = ? AND date BETWEEN ? AND ? ORDER BY date, name";
        let [first, last] = date_bounds(dates);
        let rows: Vec<(i64, String, String, Vec<u8>)> =
            sqlx::query_as(query).bind(subject.0).bind(first).bind(last).fetch_all(&self.readers).await?;
        let mut days = Vec::with_capacity(rows.len());
        for (id, device, date, summary) in rows {
            match serde_json::from_slice(&summary) {
                Ok(day) => days.push(DeviceDay { device, day }),
                Err(_) => {
                    self.set_aside(Damaged::Days { device: DeviceId(id), date: date.parse()? }, &summary)
                        .await
                }
            }
        }
        Ok(days)
    }

    /// The latest `count` dates up to `last` that have any data, in rising order.
    pub async fn latest_dates(&self, subject: SubjectId, last: Date, count: u32) -> Result<Vec<Date>> {
        let query = "SELECT DISTINCT date FROM devices JOIN days ON device = devices.id
                     WHERE subject = ? AND date <= ? ORDER BY date DESC LIMIT ?";
        let query = sqlx::query_scalar(query).bind(subject.0).bind(last.to_string()).bind(count);
        let dates: Vec<String> = query.fetch_all(&self.readers).await?;
        dates.iter().rev().map(|date| Ok(date.parse()?)).collect()
    }

    /// Every minute of each day that has windows, in order of date.
    pub async fn timelines(
        &self,
        device: DeviceId,
        dates: &RangeInclusive<Date>,
    ) -> Result<Vec<(Date, Vec<Minute>)>> {
        let query = "SELECT date, CAST(minutes AS BLOB) FROM timelines WHERE device = ? AND date BETWEEN ? AND ? ORDER BY date";
        let [first, last] = date_bounds(dates);
        let rows: Vec<(String, Vec<u8>)> =
            sqlx::query_as(query).bind(device.0).bind(first).bind(last).fetch_all(&self.readers).await?;
        let mut timelines = Vec::with_capacity(rows.len());
        for (date, body) in rows {
            let date = date.parse()?;
            match blob::timeline::unpack(&body) {
                Ok(minutes) => timelines.push((date, minutes)),
                Err(_) => self.set_aside(Damaged::Days { device, date }, &body).await,
            }
        }
        Ok(timelines)
    }

    /// Marks the days that were open, and have ended.
    pub async fn mark_ended_days(&self, now: Micros) -> Result<()> {
        let query = sqlx::query_as("SELECT device, open_until FROM days WHERE open_until <= ?").bind(now);
        for (device, end) in query.fetch_all(&self.readers).await? {
            let end: Micros = end;
            let mut tx = self.write_unsynced().await?;
            // Early enough to be overdue at once.
            stale::mark_hours(&mut tx, DeviceId(device), [end - DAY / 2; 2]).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Stores the days that the `done` hours touch. The caller holds the derive lock.
    pub async fn save_days(&self, subject: SubjectId, days: &[RolledUp], done: &[StaleHour]) -> Result<()> {
        let mut tx = self.write_unsynced().await?;
        for day in days {
            let of_day = |query| sqlx::query(query).bind(day.device.0).bind(day.date.to_string());
            let summary = match &day.summary {
                Some(summary) => of_day(
                    "INSERT OR REPLACE INTO days (device, date, summary, open_until) VALUES (?, ?, ?, ?)",
                )
                .bind(summary)
                .bind(day.open_until),
                None => of_day("DELETE FROM days WHERE device = ? AND date = ?"),
            };
            summary.execute(&mut *tx).await?;
            let timeline = match &day.timeline {
                Some(body) => {
                    of_day("INSERT OR REPLACE INTO timelines (device, date, minutes) VALUES (?, ?, ?)")
                        .bind(body)
                }
                None => of_day("DELETE FROM timelines WHERE device = ? AND date = ?"),
            };
            timeline.execute(&mut *tx).await?;
            if let Some(due) = day.forward_from {
                outbox::add(&mut tx, subject, day.date, due).await?;
            }
        }
        if days.iter().any(|day| day.changes_weeks) {
            sqlx::query("UPDATE subjects SET progression_as_of = NULL WHERE id = ?")
                .bind(subject.0)
                .execute(&mut *tx)
                .await?;
        }
        stale::clear_hours(&mut tx, done).await?;
        Ok(tx.commit().await?)
    }
}
