//! Removing a person from the file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use steady_core::domain::ids::DeviceId;
use steady_core::domain::subject::Subject;

use super::database::Store;
use super::folder::FILE;
use super::restore::{note_ended, replaced_databases};
use super::subjects::name_hash;
use super::{journal, meta};

impl Store {
    /// Deletes all that is the subject's, and bars the id. [`Store::scrub`] must follow.
    pub async fn erase(&self, subject: &Subject) -> Result<()> {
        let _nothing_under_way = self.lock_derived().await?;
        let mut tx = self.write().await?;
        let query = sqlx::query_as("SELECT id, secret_hash FROM devices WHERE subject = ?");
        let devices: Vec<(i64, Option<String>)> = query.bind(subject.id.0).fetch_all(&mut *tx).await?;
        for (device, secret_hash) in devices {
            journal::remove_device(&mut tx, DeviceId(device)).await?;
            note_ended(self.dir(), secret_hash.as_slice())?;
        }
        sqlx::query("DELETE FROM subjects WHERE id = ?").bind(subject.id.0).execute(&mut *tx).await?;
        // There is no telling whose samples a damaged row of the journal holds.
        sqlx::query("DELETE FROM set_aside WHERE device IS NULL").execute(&mut *tx).await?;
        let by_name = [
            "DELETE FROM refusals WHERE subject = ?1 OR instr('/' || topic || '/', '/' || ?1 || '/')",
            "UPDATE accounts SET subjects = (SELECT json_group_array(value) FROM json_each(subjects) WHERE value != ?)
             WHERE subjects IS NOT NULL",
        ];
        for query in by_name {
            sqlx::query(query).bind(&subject.name).execute(&mut *tx).await?;
        }
        sqlx::query("INSERT OR IGNORE INTO erased (name_hash) VALUES (?)")
            .bind(name_hash(&subject.name))
            .execute(&mut *tx)
            .await?;
        meta::announce(tx).await
    }

    /// Erases the subject from each database that a restore has set aside. Those stay, since they may be all
    /// that holds some of the others' data.
    pub async fn erase_from_replaced(&self, name: &str) -> Result<()> {
        for database in replaced_databases(self.dir())? {
            erase_from(&database, name).await.with_context(|| {
                format!("{} may still hold their data; delete it, or move it elsewhere", database.display())
            })?;
        }
        Ok(())
    }

    pub async fn was_erased(&self, name: &str) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM erased WHERE name_hash = ?").bind(name_hash(name));
        Ok(query.fetch_optional(&self.readers).await?.is_some())
    }

    /// Rewrites the file and empties the WAL, so that deleted rows linger in neither. A migration's
    /// copy would hold them too, and goes.
    pub async fn scrub(&self) -> Result<()> {
        const AGAIN: &str =
            "the rows are deleted but their bytes may remain in the file; run the same command again";
        for copy in self.migration_copies() {
            std::fs::remove_file(copy).context(AGAIN)?;
        }
        sqlx::raw_sql("VACUUM").execute(&self.writer).await.context(AGAIN)?;
        let (busy, ..): (bool, i64, i64) =
            sqlx::query_as("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&self.writer).await.context(AGAIN)?;
        ensure!(!busy, AGAIN);
        Ok(())
    }
}

async fn erase_from(database: &Path, name: &str) -> Result<()> {
    // A store is opened by its folder. SQLite follows the link, and finds the file's own WAL.
    let folder = tempfile::tempdir_in(crate::platform::files::parent(database))?;
    std::os::unix::fs::symlink(database.canonicalize()?, folder.path().join(FILE))?;
    let store = Store::open(folder.path()).await?;
    let erasing = async {
        if let Some(subject) = store.find_subject(name).await? {
            store.erase(&subject).await?;
        }
        store.scrub().await
    };
    let outcome = erasing.await;
    store.close().await;
    outcome
}
