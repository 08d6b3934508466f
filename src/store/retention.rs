//! Expiring raw samples. Their age is counted in the daemon's running time, so neither a jump of
//! the clock nor a month switched off expires anything.

use std::time::Duration;

use anyhow::Result;
use sqlx::SqliteConnection;

use super::{Key, Store, to_json};

/// Chunks that a corrected or removed label was keeping are looked at again.
pub(super) async fn review_kept(tx: &mut SqliteConnection, subject: i64) -> Result<()> {
    let query = "UPDATE chunks INDEXED BY chunks_by_arrival SET arrived = 0
                 WHERE arrived IS NULL AND device IN (SELECT id FROM devices WHERE subject = ?)";
    sqlx::query(query).bind(subject).execute(tx).await?;
    Ok(())
}

impl Store {
    pub async fn add_run_time(&self, seconds: u64) -> Result<()> {
        self.raise(Key::RunSeconds, seconds as i64).await
    }

    /// Deals with some of the chunks older than `keep`. Returns whether there were any.
    pub async fn expire_some(&self, keep: Duration) -> Result<bool> {
        const OLD: &str = "SELECT id FROM chunks WHERE arrived < ? LIMIT 500";
        let before = self.get::<i64>(Key::RunSeconds).await?.unwrap_or(0) - keep.as_secs() as i64;
        if sqlx::query(OLD).bind(before).fetch_optional(&self.readers).await?.is_none() {
            return Ok(false);
        }
        let mut tx = self.write().await?;
        let old = to_json(&sqlx::query_scalar::<_, i64>(OLD).bind(before).fetch_all(&mut *tx).await?);
        // The minutes on either side of a label stay too, since its first and last windows reach into them.
        let keep_labelled = "UPDATE chunks SET arrived = NULL WHERE id IN (SELECT value FROM json_each(?)) AND EXISTS (
                                 SELECT 1 FROM devices JOIN events USING (subject)
                                 WHERE devices.id = device AND kind = 'rating' AND t < (minute + 2) * 60000000 AND until > (minute - 1) * 60000000)";
        let freeze = "UPDATE minutes SET frozen = 1 WHERE NOT frozen AND (device, minute) IN (
                          SELECT device, minute + near.value FROM json_each(?) old CROSS JOIN chunks ON chunks.id = old.value, json_each('[-1,0,1]') near
                          WHERE arrived IS NOT NULL)";
        let delete =
            "DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(?)) AND +arrived IS NOT NULL";
        for step in [keep_labelled, freeze, delete] {
            sqlx::query(step).bind(&old).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}
