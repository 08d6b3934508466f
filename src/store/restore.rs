//! Putting a backup in place, without bringing back a secret that has been ended since.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sqlx::{Connection, SqliteConnection};
use steady_core::digest;

use super::accounts::Invitation;
use super::backup::{Contents, checked_copy};
use super::folder::{FILE, beside, open_own};
use super::locks::{FolderLock, InUse};
use super::meta::{self, Key};
use super::sql;
use super::subjects::name_hash;
use crate::platform::files::give_to_owner_of;

/// A digest a line. It lies outside the database, which may be unreadable when a restore is needed.
const ENDED_FILE: &str = "ended-secrets";

const REPLACED_PREFIX: &str = "replaced-";

pub struct Restored {
    /// The new name of the database that was there.
    pub replaced: Option<PathBuf>,
    /// The users, tokens and devices whose secret in the backup has been ended since.
    pub ended: Vec<String>,
    /// Those in the backup who have been erased since.
    pub erased: Vec<String>,
}

/// Takes the stored hashes of secrets that must never work again.
pub(super) fn note_ended(dir: &Path, hashes: &[String]) -> Result<()> {
    if hashes.is_empty() {
        return Ok(());
    }
    // Each begins with a line break, in case a power cut left the one before unfinished.
    let lines: String = hashes.iter().map(|hash| format!("\n{}", digest::hex(hash.as_bytes()))).collect();
    let append = || {
        let mut file = open_own(dir, ENDED_FILE)?;
        file.write_all(lines.as_bytes())?;
        file.sync_all()?;
        File::open(dir)?.sync_all()
    };
    append().with_context(|| format!("cannot write {}", dir.join(ENDED_FILE).display()))
}

pub async fn restore(backup: &Path, dir: &Path, stamp: &str) -> Result<Restored> {
    ensure!(backup.is_file(), "{} is not a file", backup.display());
    let _no_daemon = FolderLock::take(dir)?;
    let _no_command = InUse::alone(dir)?;
    let copy = checked_copy(backup, dir, Contents::Everything).await?;
    let ended = end_secrets(copy.path(), dir).await?;
    // The database in place may be unreadable, which is often why it is being replaced.
    let erased = erased_since(copy.path(), &dir.join(FILE)).await.unwrap_or_default();
    let mut names = (0..).map(|n| dir.join(format!("{REPLACED_PREFIX}{stamp}-{n}.db")));
    let replaced = names.find(|path| !path.exists()).unwrap_or_default();
    let had_data = dir.join(FILE).metadata()?.len() > 0;
    // The main file goes first: without it, a WAL left by a crash here is applied to nothing.
    for suffix in ["", "-wal", "-shm"] {
        let old = beside(&dir.join(FILE), suffix);
        if old.exists() && had_data {
            fs::rename(old, beside(&replaced, suffix))?;
        } else if old.exists() {
            fs::remove_file(old)?;
        }
    }
    give_to_owner_of(dir, copy.path())?;
    copy.persist(dir.join(FILE))?;
    File::open(dir)?.sync_all()?;
    Ok(Restored { replaced: had_data.then_some(replaced), ended, erased })
}

/// The databases that restores have set aside in a folder.
pub(super) fn replaced_databases(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(REPLACED_PREFIX) && name.ends_with(".db"))
        {
            found.push(entry.path());
        }
    }
    Ok(found)
}

async fn erased_since(copy: &Path, present: &Path) -> Result<Vec<String>> {
    let barred = texts(present, "SELECT name_hash FROM erased").await?;
    let mut names = texts(copy, "SELECT name FROM subjects").await?;
    names.retain(|name| barred.contains(&name_hash(name)));
    Ok(names)
}

/// It only reads, and so leaves a damaged file as it was.
async fn texts(database: &Path, query: &'static str) -> Result<Vec<String>> {
    // Unless it is immutable, reading it would leave side files behind.
    let options = sql::options(database).read_only(true).immutable(!beside(database, "-wal").exists());
    let mut connection = SqliteConnection::connect_with(&options).await?;
    let found = sqlx::query_scalar(query).fetch_all(&mut connection).await;
    connection.close().await?;
    Ok(found?)
}

/// The copy may be of any format, so this keeps to the columns that all have.
async fn end_secrets(copy: &Path, dir: &Path) -> Result<Vec<String>> {
    let listed = match fs::read_to_string(dir.join(ENDED_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.with_context(|| format!("cannot read {}", dir.join(ENDED_FILE).display()))?,
    };
    let ended: HashSet<&str> = listed.split_whitespace().collect();
    let mut connection = sql::connect(copy).await?;
    let mut tx = connection.begin_with(sql::BEGIN_SYNCED).await?;
    let query = "SELECT kind || ' ' || name, hash FROM accounts UNION ALL
                 SELECT 'device ' || subjects.name || '/' || devices.name, secret_hash
                 FROM devices JOIN subjects ON subjects.id = subject WHERE secret_hash IS NOT NULL";
    let mut secrets: Vec<(String, String)> = sqlx::query_as(query).fetch_all(&mut *tx).await?;
    secrets.retain(|(_, hash)| ended.contains(digest::hex(hash.as_bytes()).as_str()));
    for (_, hash) in &secrets {
        for end in [
            "DELETE FROM accounts WHERE hash = ?",
            "UPDATE devices SET secret_hash = NULL WHERE secret_hash = ?",
        ] {
            sqlx::query(end).bind(hash).execute(&mut *tx).await?;
        }
    }
    // Someone may have signed out since.
    sqlx::query("DELETE FROM sign_ins").execute(&mut *tx).await?;
    // The set-up link may have been used since.
    meta::set(&mut tx, Key::Invitation, &None::<Invitation>).await?;
    // A backup from before the first credential would open the hub to those whose secret was ended.
    if !ended.is_empty() {
        meta::set(&mut tx, Key::Locked, &true).await?;
    }
    tx.commit().await?;
    connection.close().await?;
    Ok(secrets.into_iter().map(|(holder, _)| holder).collect())
}
