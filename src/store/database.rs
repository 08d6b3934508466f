//! An open database.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool};
use steady_core::motion::model::Model;
use tempfile::TempDir;

use super::folder::{self, FILE};
use super::locks::{DeriveLock, Deriving, FolderLock, InUse};
use super::migrations;
use super::sql::{self, BEGIN_SYNCED, BEGIN_UNSYNCED, BUSY_TIMEOUT, Tx, explain};
use crate::platform::system::lock;

#[derive(Clone)]
pub struct Store {
    pub(super) writer: SqlitePool,
    pub(super) readers: SqlitePool,
    shared: Arc<Shared>,
}

struct Shared {
    dir: PathBuf,
    deriving: Deriving,
    /// Parsed model files, by id.
    models: Mutex<HashMap<String, Arc<Model>>>,
    in_use: Mutex<Option<InUse>>,
    /// Holds the migrated copy of an older database in a read-only folder.
    scratch: Mutex<Option<TempDir>>,
}

impl Store {
    /// Creates the folder and the database if they are not there.
    pub async fn create(dir: &Path) -> Result<Store> {
        folder::prepare(dir)?;
        Store::open(dir).await
    }

    /// Migrates an older database first.
    pub async fn open(dir: &Path) -> Result<Store> {
        let path = folder::existing_database(dir)?;
        Store::connect(dir, None).await.map_err(|error| explain(&path, error))
    }

    /// For the daemon, which holds the folder's lock already.
    pub async fn open_locked(lock: &FolderLock) -> Result<Store> {
        Store::connect(lock.dir(), Some(lock)).await.map_err(|error| explain(&lock.dir().join(FILE), error))
    }

    async fn connect(dir: &Path, folder_lock: Option<&FolderLock>) -> Result<Store> {
        let in_use = InUse::shared(dir).await?;
        let deriving = Deriving::open(dir);
        let mut path = dir.join(FILE);
        let mut scratch = None;
        let mut writer = writer_of(&path).await?;
        if !migrations::is_current(&mut *writer.acquire().await?).await? {
            if folder::is_writable(dir) {
                let _alone = deriving.lock().await?;
                migrations::migrate_folder(dir, folder_lock).await?;
            } else {
                let folder = tempfile::tempdir().context("cannot make room to read an older database")?;
                path = folder.path().join(FILE);
                sql::copy(&mut *writer.acquire().await?, &path).await?;
                migrations::migrate(&path).await?;
                scratch = Some(folder);
            }
            writer.close().await;
            writer = writer_of(&path).await?;
        }
        let readers = SqlitePoolOptions::new()
            .max_connections(4)
            .idle_timeout(Duration::from_secs(60))
            .test_before_acquire(false)
            .connect_lazy_with(
                sql::options(&path)
                    .row_buffer_size(64)
                    .pragma("query_only", "on")
                    .pragma("cache_size", "-512"),
            );
        let shared = Shared {
            dir: dir.to_owned(),
            deriving,
            models: Mutex::default(),
            in_use: Mutex::new(Some(in_use)),
            scratch: Mutex::new(scratch),
        };
        Ok(Store { writer, readers, shared: Arc::new(shared) })
    }

    pub fn dir(&self) -> &Path {
        &self.shared.dir
    }

    /// Waits until no other task or process is changing what is derived.
    pub async fn lock_derived(&self) -> Result<DeriveLock<'_>> {
        self.shared.deriving.lock().await
    }

    pub fn has_daemon(&self) -> bool {
        FolderLock::is_held(self.dir())
    }

    /// One step of a command's long job. SQLite keeps no queue of writers, so a daemon is then left a gap to find.
    pub async fn in_turn<T>(&self, step: impl Future<Output = T>) -> T {
        let began = Instant::now();
        let outcome = step.await;
        if self.has_daemon() {
            tokio::time::sleep(began.elapsed() / 2).await;
        }
        outcome
    }

    pub fn bytes(&self) -> u64 {
        let size = |suffix: &str| {
            folder::beside(&self.dir().join(FILE), suffix).metadata().map_or(0, |file| file.len())
        };
        size("") + size("-wal")
    }

    pub fn free_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(self.dir()).ok().map(|disk| disk.f_bavail * disk.f_frsize)
    }

    /// What can still be stored: the disk's free space, and the file's own.
    pub async fn room_bytes(&self) -> Result<Option<u64>> {
        let query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        let within: u64 = sqlx::query_scalar(query).fetch_one(&self.readers).await?;
        Ok(self.free_bytes().map(|free| free + within))
    }

    pub fn disk_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(self.dir())
            .ok()
            .map(|disk| disk.f_blocks * disk.f_frsize)
            .filter(|&bytes| bytes > 0)
    }

    /// The copies that migrations have left in the folder.
    pub fn migration_copies(&self) -> Vec<PathBuf> {
        migrations::copies(self.dir())
    }

    /// Checks every page, if `always` is set or the file is small.
    pub async fn check_pages(&self, always: bool) -> Result<()> {
        /// Below this size, checking every page takes too little time to delay a start.
        const CHECKED_AT_START: u64 = 32 << 20;
        if !always && self.bytes() > CHECKED_AT_START {
            return Ok(());
        }
        let pragma = if always { "PRAGMA integrity_check(1)" } else { "PRAGMA quick_check(1)" };
        let checked = check_pages(&mut *self.readers.acquire().await?, pragma).await;
        checked.map_err(|error| explain(&self.dir().join(FILE), error))
    }

    /// Closing the last connection folds the WAL into the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
        *lock(&self.shared.scratch) = None;
        *lock(&self.shared.in_use) = None;
    }

    pub(super) fn parsed_models(&self) -> &Mutex<HashMap<String, Arc<Model>>> {
        &self.shared.models
    }

    pub(super) async fn write(&self) -> Result<Tx> {
        Ok(self.writer.begin_with(BEGIN_SYNCED).await?)
    }

    /// For what follows from the rest of the file.
    pub(super) async fn write_unsynced(&self) -> Result<Tx> {
        Ok(self.writer.begin_with(BEGIN_UNSYNCED).await?)
    }

    /// A synced transaction that overwrites what it deletes. [`Store::commit_shredding`] ends it.
    pub(super) async fn write_shredding(&self) -> Result<Tx> {
        let mut tx = self.write().await?;
        sqlx::raw_sql("PRAGMA secure_delete = on").execute(&mut *tx).await?;
        Ok(tx)
    }

    /// Also empties the WAL, unless a reader such as a backup would make commits wait for that. The
    /// WAL is reused soon anyway.
    pub(super) async fn commit_shredding(&self, tx: Tx) -> Result<()> {
        tx.commit().await?;
        let wipe = format!(
            "PRAGMA secure_delete = off; PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = {}",
            BUSY_TIMEOUT.as_millis()
        );
        sqlx::raw_sql(sqlx::AssertSqlSafe(wipe)).execute(&self.writer).await?;
        Ok(())
    }

    /// One statement, synced.
    pub(super) async fn execute(&self, query: Query<'_, Sqlite, SqliteArguments>) -> Result<()> {
        let mut tx = self.write().await?;
        query.execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

async fn writer_of(path: &Path) -> Result<SqlitePool> {
    let options =
        sql::options(path).synchronous(SqliteSynchronous::Full).pragma("journal_size_limit", "16777216");
    let pool = SqlitePoolOptions::new()
        .max_connections(1)
        .acquire_timeout(2 * BUSY_TIMEOUT)
        .idle_timeout(None)
        .max_lifetime(None)
        .test_before_acquire(false);
    Ok(pool.connect_with(options).await?)
}

pub(super) async fn check_pages(connection: &mut sqlx::SqliteConnection, pragma: &'static str) -> Result<()> {
    let verdict: String = sqlx::query_scalar(pragma).fetch_one(connection).await?;
    ensure!(
        verdict == "ok",
        "the database is damaged and was left untouched ({verdict}); bring back a backup with `steady restore`"
    );
    Ok(())
}
