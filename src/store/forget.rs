//! Counting and deleting a device's data in a span of time.

use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use jiff::civil::Date;
use sqlx::query::Query;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Row, Sqlite};
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::time::{CLOCK_TOLERANCE, Micros, UnixMinute};

use super::database::Store;
use super::days::date_bounds;
use super::meta;
use super::stale::{self, Scope};
use super::update::{self, Update, run_seconds};

/// What is to go.
pub struct Forgetting {
    pub subject: SubjectId,
    /// Checks name their device, which need not be a registered one. `None` is all.
    pub device_name: Option<String>,
    pub devices: Vec<DeviceId>,
    pub span: Range<Micros>,
    /// The days that lie wholly in the span. Only their totals go.
    pub dates: RangeInclusive<Date>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amounts {
    /// With samples or results, wholly or partly in the span.
    pub minutes: u64,
    pub daily_totals: u64,
    pub step_counts: u64,
    pub held_records: u64,
    pub checks: u64,
}

type Bound = Query<'static, Sqlite, SqliteArguments>;

impl Forgetting {
    /// Binds the device, the first and last minute, the span, the first and last date, and the span in
    /// which held records fall due.
    fn of_device(&self, query: &'static str, device: DeviceId) -> Bound {
        let minutes = UnixMinute::touched_by(&self.span);
        let [first_date, last_date] = date_bounds(&self.dates);
        let query = sqlx::query(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0);
        let query = query.bind(self.span.start).bind(self.span.end).bind(first_date).bind(last_date);
        query
            .bind(self.span.start.saturating_sub(CLOCK_TOLERANCE))
            .bind(self.span.end.saturating_sub(CLOCK_TOLERANCE))
    }

    /// Binds the subject, the device's name and the span.
    fn of_checks(&self, query: &'static str) -> Bound {
        sqlx::query(query)
            .bind(self.subject.0)
            .bind(self.device_name.clone())
            .bind(self.span.start)
            .bind(self.span.end)
    }
}

impl Store {
    pub async fn amounts(&self, forgetting: &Forgetting) -> Result<Amounts> {
        const COUNT: &str = "SELECT
            (SELECT count(*) FROM (SELECT minute FROM chunks WHERE device = ?1 AND minute BETWEEN ?2 AND ?3
                                   UNION SELECT minute FROM minutes WHERE device = ?1 AND minute BETWEEN ?2 AND ?3)) AS minutes,
            (SELECT count(*) FROM daily_totals WHERE device = ?1 AND date BETWEEN ?6 AND ?7) AS daily_totals,
            (SELECT count(*) FROM steps WHERE device = ?1 AND t >= ?4 AND t < ?5) AS step_counts,
            (SELECT count(*) FROM held WHERE device = ?1 AND due >= ?8 AND due < ?9) AS held_records";
        let checks = "SELECT count(*) FROM checks WHERE subject = ?1 AND device = coalesce(?2, device) AND t >= ?3 AND t < ?4";
        let checks = forgetting.of_checks(checks).fetch_one(&self.readers).await?.try_get(0)?;
        let mut amounts = Amounts { checks, ..Amounts::default() };
        for &device in &forgetting.devices {
            let row = forgetting.of_device(COUNT, device).fetch_one(&self.readers).await?;
            amounts.minutes += row.try_get::<u64, _>("minutes")?;
            amounts.daily_totals += row.try_get::<u64, _>("daily_totals")?;
            amounts.step_counts += row.try_get::<u64, _>("step_counts")?;
            amounts.held_records += row.try_get::<u64, _>("held_records")?;
        }
        Ok(amounts)
    }

    /// Deletes every minute that the span touches, and then writes back `edges`: what is left of the
    /// minutes at its ends. The caller holds the derive lock.
    pub async fn save_forgotten(&self, forgetting: &Forgetting, edges: &[Update]) -> Result<()> {
        const DELETE: [&str; 11] = [
            "DELETE FROM chunks WHERE device = ?1 AND minute BETWEEN ?2 AND ?3",
            // A minute at an end stays for now, so that it stays frozen if it is.
            "DELETE FROM minutes WHERE device = ?1 AND minute BETWEEN ?2 AND ?3 AND minute * 60000000 >= ?4 AND (minute + 1) * 60000000 <= ?5",
            "DELETE FROM set_aside WHERE device = ?1 AND coalesce(minute BETWEEN ?2 AND ?3, true)",
            "INSERT OR IGNORE INTO spans (device, kind, t, until) SELECT device, kind, t, ?4 FROM spans WHERE device = ?1 AND t < ?4 AND until > ?4",
            "INSERT OR IGNORE INTO spans (device, kind, t, until) SELECT device, kind, ?5, until FROM spans WHERE device = ?1 AND t < ?5 AND until > ?5",
            "DELETE FROM spans WHERE device = ?1 AND until > ?4 AND t < ?5",
            "DELETE FROM steps WHERE device = ?1 AND t >= ?4 AND t < ?5",
            "DELETE FROM daily_totals WHERE device = ?1 AND date BETWEEN ?6 AND ?7",
            "DELETE FROM sent_totals WHERE device = ?1 AND date BETWEEN ?6 AND ?7",
            "DELETE FROM timelines WHERE device = ?1 AND date BETWEEN ?6 AND ?7",
            "DELETE FROM held WHERE device = ?1 AND due >= ?8 AND due < ?9",
        ];
        const RECOUNT: [&str; 3] = [
            "UPDATE devices SET sample_bytes = (SELECT coalesce(sum(length(body)), 0) FROM chunks WHERE device = ?1),
                 last_sample = iif(last_sample >= ?4 AND last_sample < ?5,
                     (SELECT max(minute) * 60000000 FROM (SELECT max(minute) AS minute FROM minutes WHERE device = ?1
                                                          UNION SELECT max(minute) FROM chunks WHERE device = ?1)),
                     last_sample)
             WHERE id = ?1",
            "UPDATE devices SET last_data = (SELECT max(t) FROM (
                 SELECT last_sample AS t UNION SELECT max(t) FROM steps WHERE device = ?1
                 UNION SELECT unixepoch(max(date), '+12 hours') * 1000000 FROM daily_totals WHERE device = ?1))
             WHERE id = ?1",
            "UPDATE devices SET fitting = json_remove(fitting, '$.serial'), rate_hz = NULL WHERE id = ?1 AND last_sample IS NULL",
        ];
        let mut tx = self.write_shredding().await?;
        for &device in &forgetting.devices {
            stale::mark_days(&mut tx, Scope::Device(device), forgetting.span.start).await?;
            for delete in DELETE {
                forgetting.of_device(delete, device).execute(&mut *tx).await?;
            }
        }
        let run_seconds = run_seconds(&mut tx).await?;
        update::write(&mut tx, edges, run_seconds).await?;
        for &device in &forgetting.devices {
            for recount in RECOUNT {
                forgetting.of_device(recount, device).execute(&mut *tx).await?;
            }
        }
        let checks =
            "DELETE FROM checks WHERE subject = ?1 AND device = coalesce(?2, device) AND t >= ?3 AND t < ?4";
        forgetting.of_checks(checks).execute(&mut *tx).await?;
        meta::add(&mut tx, meta::Key::Generation, 1).await?;
        self.commit_shredding(tx).await
    }
}
