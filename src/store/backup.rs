//! Checked copies of a database, made while it is in use.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use tempfile::NamedTempFile;

use super::database::check_pages;
use super::folder::existing_database;
use super::migrations;
use super::sql::{self, explain};
use crate::platform::files::parent;

#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Everything,
    /// As if all samples had expired, but those under a rating.
    WithoutSamples,
}

/// The file appears only once it is whole and has passed the integrity check. It has the format of
/// its source, which is not migrated.
pub async fn back_up(dir: &Path, to: &Path, contents: Contents) -> Result<()> {
    let from = existing_database(dir)?;
    ensure!(!to.exists(), "{} exists already; choose another name", to.display());
    ensure!(
        !to.as_os_str().as_encoded_bytes().ends_with(b"/"),
        "there is no folder {}; make it first, or name a file",
        to.display()
    );
    checked_copy(&from, parent(to), contents).await?.persist(to)?;
    Ok(File::open(parent(to))?.sync_all()?)
}

/// Writes a checked, compact copy of a database, as of one instant, to a private file in `dir`.
pub(super) async fn checked_copy(from: &Path, dir: &Path, contents: Contents) -> Result<NamedTempFile> {
    let copy = tempfile::Builder::new().prefix(".steady-copy").tempfile_in(dir);
    let copy = copy.with_context(|| format!("cannot write in {}", dir.display()))?;
    let work = async {
        let mut source = sql::connect(from).await?;
        ensure!(migrations::format(&mut source).await? > 0, "it holds no steady data");
        if contents == Contents::Everything {
            sql::copy(&mut source, copy.path()).await?;
        } else {
            let is_current = migrations::is_current(&mut source).await?;
            ensure!(is_current, "it has an older format; run `steady status` first, which upgrades it");
            copy_without_samples(from, copy.path()).await?;
        }
        source.close().await?;
        let mut written = sql::connect(copy.path()).await?;
        check_pages(&mut written, "PRAGMA integrity_check(1)").await?;
        sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut written).await?;
        Ok(written.close().await?)
    };
    work.await.map_err(|error| explain(from, error))?;
    copy.as_file().sync_all()?;
    Ok(copy)
}

async fn copy_without_samples(from: &Path, to: &Path) -> Result<()> {
    // The minutes on either side of a rating stay too, since its first and last windows reach into them.
    const RATED: &str = "id IN (SELECT chunks.id FROM hub.events JOIN hub.devices USING (subject)
        JOIN hub.chunks ON device = devices.id AND minute BETWEEN t / 60000000 - 1 AND (until - 1) / 60000000 + 1
        WHERE kind = 'rating')";
    const AS_EXPIRED: &str = "
        DELETE FROM main.early_checksums WHERE chunk NOT IN (SELECT id FROM main.chunks);
        UPDATE main.devices SET sample_bytes = (SELECT coalesce(sum(length(body)), 0) FROM main.chunks WHERE device = devices.id);
        UPDATE main.minutes SET frozen = 1 WHERE NOT frozen AND EXISTS (
            SELECT 1 FROM hub.chunks old WHERE old.device = minutes.device AND old.minute BETWEEN minutes.minute - 1 AND minutes.minute + 1
                AND old.id NOT IN (SELECT id FROM main.chunks))";
    migrations::migrate(to).await?;
    let mut copy = SqliteConnection::connect_with(&sql::options(to).foreign_keys(false)).await?;
    sqlx::raw_sql("PRAGMA journal_mode = OFF").execute(&mut copy).await?;
    sqlx::query("ATTACH ? AS hub")
        .bind(from.to_str().context("the path is not UTF-8")?)
        .execute(&mut copy)
        .await?;
    let mut tx = copy.begin().await?;
    // The counters of ids come last, since copying the other tables sets them.
    let query = "SELECT tables.name, (SELECT group_concat('`' || name || '`') FROM pragma_table_info(tables.name, 'main'))
                 FROM main.sqlite_schema tables WHERE type = 'table' ORDER BY tables.name = 'sqlite_sequence'";
    let tables: Vec<(String, String)> = sqlx::query_as(query).fetch_all(&mut *tx).await?;
    for (table, columns) in tables {
        let kept = if table == "chunks" { RATED } else { "true" };
        let statements = format!(
            "DELETE FROM main.{table}; INSERT INTO main.{table} ({columns}) SELECT {columns} FROM hub.{table} WHERE {kept}"
        );
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut *tx).await?;
    }
    sqlx::raw_sql(AS_EXPIRED).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(copy.close().await?)
}
