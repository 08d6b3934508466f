//! Work that is still to do: hours to roll up, and days to score again.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use sqlx::SqliteConnection;
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::time::{ALL_TIME, Micros, SECOND, UnixHour, UnixMinute};

use super::database::Store;
use super::meta::{self, Key};
use super::sql::to_json;

/// Whose devices.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    Hub,
    Subject(SubjectId),
    Device(DeviceId),
}

impl Scope {
    /// A query for their ids.
    pub(super) fn devices(self) -> String {
        match self {
            Scope::Hub => "SELECT id FROM devices".into(),
            Scope::Subject(subject) => format!("SELECT id FROM devices WHERE subject = {subject}"),
            Scope::Device(device) => format!("SELECT id FROM devices WHERE id = {device}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct StaleHour {
    pub device: DeviceId,
    pub hour: UnixHour,
    changes: i64,
}

/// A request to bring a device's days under the code and models in force.
#[derive(Clone, Debug)]
pub struct Rescore {
    pub(super) id: i64,
    pub device: DeviceId,
    /// What is left of it.
    pub minutes: RangeInclusive<UnixMinute>,
    /// Also days that seem to be under them already.
    pub forced: bool,
}

/// For a change made without the derive lock, which a roll-up under way may not have seen.
pub(super) async fn mark_hours(
    tx: &mut SqliteConnection,
    device: DeviceId,
    times: [Micros; 2],
) -> Result<()> {
    let [first, second] = times.map(|t| UnixHour::of(t).0);
    let query = "INSERT INTO stale_hours (device, hour) VALUES (?1, ?2), (?1, ?3) ON CONFLICT DO UPDATE SET changes = changes + 1";
    sqlx::query(query).bind(device.0).bind(first).bind(second).execute(tx).await?;
    Ok(())
}

/// Like [`mark_hours`], for many times.
pub(super) async fn mark_times(tx: &mut SqliteConnection, device: DeviceId, times: &[Micros]) -> Result<()> {
    let hours: BTreeSet<i64> = times.iter().map(|&t| UnixHour::of(t).0).collect();
    let query = "INSERT INTO stale_hours (device, hour) SELECT ?, value FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET changes = changes + 1";
    sqlx::query(query).bind(device.0).bind(to_json(&hours)).execute(tx).await?;
    Ok(())
}

/// For a change made under the derive lock. An hour that is marked already costs no write.
pub(super) async fn mark_derived_hours(
    tx: &mut SqliteConnection,
    hours: &BTreeSet<(DeviceId, UnixHour)>,
) -> Result<()> {
    if !hours.is_empty() {
        let rows: Vec<[i64; 2]> = hours.iter().map(|(device, hour)| [device.0, hour.0]).collect();
        let query = "INSERT OR IGNORE INTO stale_hours (device, hour) SELECT value ->> 0, value ->> 1 FROM json_each(?)";
        sqlx::query(query).bind(to_json(&rows)).execute(tx).await?;
    }
    Ok(())
}

/// Marks the days from about `from` on, by every six hours around each, which reaches its data in any zone.
pub(super) async fn mark_days(tx: &mut SqliteConnection, scope: Scope, from: Micros) -> Result<()> {
    let devices = scope.devices();
    let statements = format!(
        "UPDATE stale_hours SET changes = changes + 1 WHERE device IN ({devices});
         INSERT OR IGNORE INTO stale_hours (device, hour)
         SELECT device, unixepoch(date) / 3600 + value FROM days, json_each('[-18,-12,-6,0,6,12,18,24,30,36,42]')
         WHERE device IN ({devices}) AND unixepoch(date, '+3 days') > {}",
        from / SECOND
    );
    sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).execute(tx).await?;
    Ok(())
}

pub(super) async fn clear_hours(tx: &mut SqliteConnection, hours: &[StaleHour]) -> Result<()> {
    let rows: Vec<[i64; 3]> =
        hours.iter().map(|stale| [stale.device.0, stale.hour.0, stale.changes]).collect();
    let query = "DELETE FROM stale_hours WHERE (device, hour, changes) IN (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?))";
    sqlx::query(query).bind(to_json(&rows)).execute(tx).await?;
    Ok(())
}

/// It replaces the requests that it covers.
pub(super) async fn ask_rescore(
    tx: &mut SqliteConnection,
    scope: Scope,
    span: &Range<Micros>,
    forced: bool,
) -> Result<()> {
    let devices = scope.devices();
    let (UnixMinute(first), UnixMinute(last)) = UnixMinute::touched_by(span).into_inner();
    let statements = format!(
        "DELETE FROM rescores WHERE device IN ({devices}) AND first >= {first} AND last <= {last} AND forced <= {forced};
         INSERT INTO rescores (device, first, last, forced) SELECT id, {first}, {last}, {forced} FROM ({devices})"
    );
    sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).execute(tx).await?;
    Ok(())
}

/// Notes that all from `done_from` on is done. With `None`, the whole request is.
pub(super) async fn advance(
    tx: &mut SqliteConnection,
    request: &Rescore,
    done_from: Option<UnixMinute>,
) -> Result<()> {
    let query = match done_from.filter(|from| from > request.minutes.start()) {
        Some(from) => sqlx::query("UPDATE rescores SET last = min(last, ?) WHERE id = ?").bind((from - 1).0),
        None => sqlx::query("DELETE FROM rescores WHERE id = ?"),
    };
    query.bind(request.id).execute(tx).await?;
    Ok(())
}

impl Store {
    /// The newest of a subject's.
    pub async fn stale_hours(&self, subject: SubjectId, limit: u32) -> Result<Vec<StaleHour>> {
        let query = "SELECT device, hour, changes FROM devices JOIN stale_hours ON device = devices.id
                     WHERE subject = ? ORDER BY hour DESC LIMIT ?";
        let rows = sqlx::query_as(query).bind(subject.0).bind(limit).fetch_all(&self.readers).await?;
        let named =
            |(device, hour, changes)| StaleHour { device: DeviceId(device), hour: UnixHour(hour), changes };
        Ok(rows.into_iter().map(named).collect())
    }

    /// Those with a stale hour from before `before`, or with a week that may have closed.
    pub async fn stale_subjects(&self, now: Micros, before: Micros) -> Result<Vec<SubjectId>> {
        let query = "SELECT id FROM subjects WHERE progression_as_of IS NULL OR unixepoch(progression_as_of, '+7 days', '-14 hours') <= ?
                     UNION SELECT subject FROM stale_hours JOIN devices ON devices.id = device WHERE hour < ?";
        let query = sqlx::query_scalar(query).bind(now / SECOND).bind(UnixHour::of(before).0);
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(SubjectId).collect())
    }

    /// Each day in the spans is scored again from its samples, whatever it was scored with.
    pub async fn force_rescore(&self, spans: &[(SubjectId, Range<Micros>)]) -> Result<()> {
        let mut tx = self.write().await?;
        for (subject, span) in spans {
            ask_rescore(&mut tx, Scope::Subject(*subject), span, true).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The request that reaches latest, but for those of the devices in `except`.
    pub async fn next_rescore(
        &self,
        subject: Option<SubjectId>,
        except: &[DeviceId],
    ) -> Result<Option<Rescore>> {
        let query = "SELECT rescores.id, device, first, last, forced FROM rescores CROSS JOIN devices ON devices.id = device
                     WHERE subject = coalesce(?, subject) AND device NOT IN (SELECT value FROM json_each(?))
                     ORDER BY last DESC LIMIT 1";
        let query = sqlx::query_as(query).bind(subject.map(|subject| subject.0)).bind(to_json(&except));
        Ok(query.fetch_optional(&self.readers).await?.map(|(id, device, first, last, forced)| Rescore {
            id,
            device: DeviceId(device),
            minutes: UnixMinute(first)..=UnixMinute(last),
            forced,
        }))
    }

    /// About how many devices' days wait to be scored again, or to be rolled up from before `before`.
    pub async fn days_waiting(&self, scope: Scope, before: Micros) -> Result<u64> {
        let devices = scope.devices();
        let query = format!(
            "SELECT count(*) FROM (
                 SELECT device, hour / 24 FROM stale_hours WHERE hour < ? AND device IN ({devices})
                 UNION
                 SELECT rescores.device, unixepoch(date) / 86400 FROM rescores CROSS JOIN timelines USING (device)
                 WHERE rescores.device IN ({devices}) AND unixepoch(date) / 1440 / 60 BETWEEN
                     max(first, (SELECT min(minute) FROM chunks WHERE chunks.device = rescores.device)) / 1440 AND last / 1440)"
        );
        let query = sqlx::query_scalar(sqlx::AssertSqlSafe(query)).bind(UnixHour::of(before).0);
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// Notes that windows are now computed otherwise, and asks for all of them again.
    pub async fn set_windows_version(&self, version: &str) -> Result<()> {
        let mut tx = self.write().await?;
        meta::set(&mut tx, Key::WindowsVersion, &version).await?;
        ask_rescore(&mut tx, Scope::Hub, &ALL_TIME, false).await?;
        Ok(tx.commit().await?)
    }

    /// Notes that days are now rolled up otherwise, and marks all of them.
    pub async fn set_roll_up_version(&self, version: &str) -> Result<()> {
        let mut tx = self.write().await?;
        meta::set(&mut tx, Key::RollUpVersion, &version).await?;
        mark_days(&mut tx, Scope::Hub, Micros::MIN).await?;
        sqlx::query("UPDATE subjects SET progression_as_of = NULL").execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}
