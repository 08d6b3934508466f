//! Spot checks: their recordings, and their results.

use std::ops::Range;

use anyhow::Result;
use sqlx::SqliteConnection;
use steady_core::checks::{Kind, Outcome};
use steady_core::digest;
use steady_core::domain::ids::{CheckId, SubjectId};
use steady_core::domain::time::Micros;

use super::database::Store;
use super::sql::{from_json, to_json};

/// A check before it is measured.
#[derive(Clone, Debug)]
pub struct Recording {
    pub subject: SubjectId,
    /// Names what recorded it.
    pub device: String,
    pub kind: Kind,
    pub t: Micros,
    /// A sound file, or a `hand` message.
    pub body: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub id: CheckId,
    pub device: String,
    pub t: Micros,
    /// `None` until it has been measured.
    pub outcome: Option<Outcome>,
}

pub(super) async fn insert(tx: &mut SqliteConnection, recording: &Recording) -> Result<()> {
    let query = "INSERT OR IGNORE INTO checks (subject, device, kind, t, sha256)
                 SELECT id, ?2, ?3, ?4, ?5 FROM subjects WHERE id = ?1 RETURNING id";
    let query = sqlx::query_scalar(query)
        .bind(recording.subject.0)
        .bind(&recording.device)
        .bind(recording.kind.name());
    let id: Option<i64> =
        query.bind(recording.t).bind(digest::hex(&recording.body)).fetch_optional(&mut *tx).await?;
    if let Some(id) = id {
        sqlx::query("INSERT INTO recordings (check_id, body) VALUES (?, ?)")
            .bind(id)
            .bind(&recording.body)
            .execute(tx)
            .await?;
    }
    Ok(())
}

impl Store {
    /// The oldest recording that has not been measured.
    pub async fn waiting_check(&self) -> Result<Option<(CheckId, Recording)>> {
        let query = "SELECT id, subject, device, kind, t, body FROM checks JOIN recordings ON check_id = id
                     WHERE result IS NULL ORDER BY id LIMIT 1";
        let row = sqlx::query_as(query).fetch_optional(&self.readers).await?;
        Ok(row.and_then(|(id, subject, device, kind, t, body): (_, _, _, String, _, _)| {
            Some((
                CheckId(id),
                Recording { subject: SubjectId(subject), device, kind: kind.parse().ok()?, t, body },
            ))
        }))
    }

    pub async fn checks_waiting(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count(*) FROM checks WHERE result IS NULL")
            .fetch_one(&self.readers)
            .await?)
    }

    /// Unless it is to be kept, the recording is overwritten in the file and in the WAL.
    pub async fn finish_check(&self, id: CheckId, outcome: &Outcome, keep: bool) -> Result<()> {
        let mut tx = self.write_shredding().await?;
        sqlx::query("UPDATE checks SET result = ? WHERE id = ?")
            .bind(to_json(outcome))
            .bind(id.0)
            .execute(&mut *tx)
            .await?;
        sqlx::query("DELETE FROM recordings WHERE check_id = ? AND NOT ?")
            .bind(id.0)
            .bind(keep)
            .execute(&mut *tx)
            .await?;
        self.commit_shredding(tx).await
    }

    /// In order of time.
    pub async fn checks(&self, subject: SubjectId, kind: Kind, span: Range<Micros>) -> Result<Vec<Check>> {
        let query = "SELECT id, device, t, result FROM checks WHERE subject = ? AND kind = ? AND t >= ? AND t < ? ORDER BY t, id";
        let rows = sqlx::query_as(query)
            .bind(subject.0)
            .bind(kind.name())
            .bind(span.start)
            .bind(span.end)
            .fetch_all(&self.readers)
            .await?;
        let check = |(id, device, t, result): (_, _, _, Option<String>)| {
            Ok(Check { id: CheckId(id), device, t, outcome: result.as_deref().map(from_json).transpose()? })
        };
        rows.into_iter().map(check).collect()
    }

    /// The check that was made of these very bytes. The same recording is stored only once.
    pub async fn check_of(&self, recording: &Recording) -> Result<Option<CheckId>> {
        let query = "SELECT id FROM checks WHERE subject = ? AND kind = ? AND device = ? AND sha256 = ?";
        let query = sqlx::query_scalar(query)
            .bind(recording.subject.0)
            .bind(recording.kind.name())
            .bind(&recording.device)
            .bind(digest::hex(&recording.body));
        Ok(query.fetch_optional(&self.readers).await?.map(CheckId))
    }

    /// Overwrites a measured check and its recording. False if the person has no such check.
    pub async fn remove_check(&self, subject: SubjectId, kind: Kind, id: CheckId) -> Result<bool> {
        let mut tx = self.write_shredding().await?;
        let query = "DELETE FROM checks WHERE subject = ? AND kind = ? AND id = ? AND result IS NOT NULL";
        let done = sqlx::query(query).bind(subject.0).bind(kind.name()).bind(id.0).execute(&mut *tx).await?;
        self.commit_shredding(tx).await?;
        Ok(done.rows_affected() > 0)
    }

    /// Makes the hand checks that another version measured wait to be measured again.
    pub async fn reopen_hand_checks(&self, version: u32) -> Result<()> {
        let mut tx = self.write().await?;
        let query =
            "UPDATE checks SET result = NULL WHERE kind = 'hand' AND result ->> '$.hand.version' != ?";
        sqlx::query(query).bind(version).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn kept_recording(&self, check: &Check) -> Result<Option<Vec<u8>>> {
        Ok(sqlx::query_scalar("SELECT body FROM recordings WHERE check_id = ?")
            .bind(check.id.0)
            .fetch_optional(&self.readers)
            .await?)
    }
}
