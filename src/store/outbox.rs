//! What is still to be told to the world outside: summaries to forward, and alerts already sent.

use anyhow::Result;
use jiff::civil::Date;
use sqlx::SqliteConnection;
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::time::Micros;

use super::database::Store;
use super::sql::to_json;

pub struct Unforwarded {
    id: i64,
    pub subject: String,
    pub date: Date,
}

/// A day that changes again gets a new id, so confirming its older version does not clear it.
pub(super) async fn add(
    tx: &mut SqliteConnection,
    subject: SubjectId,
    date: Date,
    due: Micros,
) -> Result<()> {
    let query = sqlx::query("INSERT OR REPLACE INTO outbox (subject, date, due) VALUES (?, ?, ?)");
    query.bind(subject.0).bind(date.to_string()).bind(due).execute(tx).await?;
    Ok(())
}

impl Store {
    /// Some of the days that have ended and are unconfirmed.
    pub async fn outbox(&self, now: Micros) -> Result<Vec<Unforwarded>> {
        let query = "SELECT outbox.id, name, date FROM outbox JOIN subjects ON subjects.id = subject WHERE due <= ? ORDER BY due LIMIT 50";
        let rows: Vec<(i64, String, String)> =
            sqlx::query_as(query).bind(now).fetch_all(&self.readers).await?;
        rows.into_iter()
            .map(|(id, subject, date)| Ok(Unforwarded { id, subject, date: date.parse()? }))
            .collect()
    }

    pub async fn outbox_depth(&self, now: Micros) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count(*) FROM outbox WHERE due <= ?")
            .bind(now)
            .fetch_one(&self.readers)
            .await?)
    }

    pub async fn confirm_forwarded(&self, days: &[Unforwarded]) -> Result<()> {
        let ids: Vec<i64> = days.iter().map(|day| day.id).collect();
        let query = sqlx::query("DELETE FROM outbox WHERE id IN (SELECT value FROM json_each(?))");
        self.execute(query.bind(to_json(&ids))).await
    }

    /// The kind of each, and the time that it was about.
    pub async fn subject_alerts_sent(&self, subject: SubjectId) -> Result<Vec<(String, Micros)>> {
        let query = sqlx::query_as("SELECT kind, t FROM subject_alerts WHERE subject = ?");
        Ok(query.bind(subject.0).fetch_all(&self.readers).await?)
    }

    pub async fn set_subject_alert_sent(
        &self,
        subject: SubjectId,
        kind: &str,
        t: Micros,
        sent: bool,
    ) -> Result<()> {
        let query = match sent {
            true => {
                "INSERT OR IGNORE INTO subject_alerts (subject, kind, t) SELECT id, ?2, ?3 FROM subjects WHERE id = ?1"
            }
            false => "DELETE FROM subject_alerts WHERE subject = ?1 AND kind = ?2 AND t = ?3",
        };
        self.execute(sqlx::query(query).bind(subject.0).bind(kind).bind(t)).await
    }

    /// Device and kind.
    pub async fn alerts_sent(&self) -> Result<Vec<(DeviceId, String)>> {
        let rows = sqlx::query_as("SELECT device, kind FROM alerts").fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(device, kind)| (DeviceId(device), kind)).collect())
    }

    pub async fn set_alert_sent(&self, device: DeviceId, kind: &str, sent: bool) -> Result<()> {
        let query = match sent {
            true => "INSERT OR IGNORE INTO alerts (device, kind) SELECT id, ?2 FROM devices WHERE id = ?1",
            false => "DELETE FROM alerts WHERE device = ?1 AND kind = ?2",
        };
        self.execute(sqlx::query(query).bind(device.0).bind(kind)).await
    }
}
