//! Online backups, their verification, and restoring one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sqlx::{Connection, SqliteConnection};

use super::folder::{beside, give_to_owner_of, parent};
use super::{FILE, Lock, Store, explain, format, options};

/// Below this size, checking every page takes too little time to delay a start.
const CHECKED_AT_START: u64 = 32 << 20;

async fn check(connection: &mut SqliteConnection, pragma: &'static str) -> Result<()> {
    let verdict: String = sqlx::query_scalar(pragma).fetch_one(connection).await?;
    ensure!(
        verdict == "ok",
        "the database is damaged and was left untouched ({verdict}); bring back a backup with `steady restore`"
    );
    Ok(())
}

async fn open(path: &Path) -> Result<SqliteConnection> {
    Ok(SqliteConnection::connect_with(&options(path)).await?)
}

/// Writes a checked, compact copy of a database, as of one instant, to a private file in `dir`.
async fn checked_copy(from: &Path, dir: &Path) -> Result<tempfile::NamedTempFile> {
    let copy = tempfile::Builder::new().prefix(".steady-copy").tempfile_in(dir);
    let copy = copy.with_context(|| format!("cannot write in {}", dir.display()))?;
    let work = async {
        let mut source = open(from).await?;
        ensure!(format(&mut source).await? > 0, "it holds no steady data");
        let name = copy.path().to_str().context("the path is not UTF-8")?;
        sqlx::query("VACUUM INTO ?").bind(name).execute(&mut source).await?;
        source.close().await?;
        let mut written = open(copy.path()).await?;
        check(&mut written, "PRAGMA integrity_check(1)").await?;
        sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut written).await?;
        Ok(written.close().await?)
    };
    work.await.map_err(|error| explain(from, error))?;
    copy.as_file().sync_all()?;
    Ok(copy)
}

impl Store {
    /// The file appears only once it is whole and has passed the integrity check.
    pub async fn back_up(&self, to: &Path) -> Result<()> {
        ensure!(!to.exists(), "{} exists already; choose another name", to.display());
        checked_copy(&self.dir.join(FILE), parent(to)).await?.persist(to)?;
        Ok(File::open(parent(to))?.sync_all()?)
    }

    /// Checks every page, if `always` is set or the file is small.
    pub async fn check(&self, always: bool) -> Result<()> {
        if !always && self.bytes() > CHECKED_AT_START {
            return Ok(());
        }
        let pragma = if always { "PRAGMA integrity_check(1)" } else { "PRAGMA quick_check(1)" };
        check(&mut *self.readers.acquire().await?, pragma)
            .await
            .map_err(|error| explain(&self.dir.join(FILE), error))
    }
}

/// Puts a backup in place. A database that was there is set aside, and its new name returned.
pub async fn restore(backup: &Path, dir: &Path, stamp: &str) -> Result<Option<PathBuf>> {
    ensure!(backup.is_file(), "{} is not a file", backup.display());
    let _lock = Lock::take(dir)?;
    let copy = checked_copy(backup, dir).await?;
    let aside = (0..)
        .map(|n| dir.join(format!("replaced-{stamp}-{n}.db")))
        .find(|path| !path.exists())
        .unwrap_or_default();
    let had_data = dir.join(FILE).metadata()?.len() > 0;
    // The main file goes first: without it, a WAL left by a crash here is applied to nothing.
    for suffix in ["", "-wal", "-shm"] {
        let (from, to) = (beside(&dir.join(FILE), suffix), beside(&aside, suffix));
        match (from.exists(), had_data) {
            (true, true) => fs::rename(from, to)?,
            (true, false) => fs::remove_file(from)?,
            _ => {}
        }
    }
    give_to_owner_of(dir, copy.path())?;
    copy.persist(dir.join(FILE))?;
    File::open(dir)?.sync_all()?;
    Ok(had_data.then_some(aside))
}
