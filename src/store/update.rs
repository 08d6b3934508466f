//! Changes to a device's chunks and windows. They are packed beforehand, so that the transaction
//! only writes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::slice;

use anyhow::Result;
use sqlx::{AssertSqlSafe, SqliteConnection};
use steady_core::blob;
use steady_core::domain::ids::{DeviceId, RecipeId};
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, UnixHour, UnixMinute};
use steady_core::rollup::minute::Windows;

use super::database::Store;
use super::devices::latest_credible;
use super::held::{self, Held};
use super::journal::JournalRows;
use super::meta::{self, Key};
use super::spans::{self, SpanKind};
use super::sql::{placeholders, statements, to_json};
use super::stale::{self, Rescore};
use crate::platform::system;

pub struct Update {
    device: DeviceId,
    chunks: Vec<(UnixMinute, Vec<u8>)>,
    /// By how much the device's chunks grow.
    added_bytes: i64,
    /// `None` for a minute that no longer has any window.
    minutes: BTreeMap<UnixMinute, Option<PackedMinute>>,
    pub spans: Vec<(SpanKind, Range<Micros>)>,
    pub arrival: Option<Arrival>,
}

struct PackedMinute {
    recipe: RecipeId,
    windows: Vec<u8>,
}

/// What newly arrived samples say about their device.
pub struct Arrival {
    pub newest: Micros,
    pub rate_hz: Option<f64>,
    /// Too few samples for a rate that would replace a known one.
    pub rate_is_rough: bool,
    /// They came in messages, rather than in a file.
    pub were_sent: bool,
    pub repeats: u64,
    pub conflicts: u64,
    pub overlapped: bool,
}

impl Update {
    pub fn new(device: DeviceId) -> Update {
        Update {
            device,
            chunks: Vec::new(),
            added_bytes: 0,
            minutes: BTreeMap::new(),
            spans: Vec::new(),
            arrival: None,
        }
    }

    /// `replaced_bytes` is the size of the minute's present chunk.
    pub fn set_samples(&mut self, minute: UnixMinute, samples: &[Sample], replaced_bytes: usize) {
        let body = blob::chunk::pack(minute, samples);
        self.added_bytes += body.len() as i64 - replaced_bytes as i64;
        self.chunks.push((minute, body));
    }

    pub fn set_windows(&mut self, windows: &Windows) {
        let Windows { minute, recipe, results } = windows;
        let packed = || PackedMinute { recipe: *recipe, windows: blob::windows::pack(results) };
        self.minutes.insert(*minute, (!results.is_empty()).then(packed));
    }
}

/// A statement costs far more than a row, so each serves all the updates. `run_seconds` dates the chunks, for
/// their expiry.
pub(super) async fn write(tx: &mut SqliteConnection, updates: &[Update], run_seconds: i64) -> Result<()> {
    write_chunks(tx, updates, run_seconds).await?;
    write_minutes(tx, updates).await?;
    for update in updates {
        for (kind, span) in &update.spans {
            spans::insert(tx, update.device, *kind, span).await?;
        }
    }
    write_arrivals(tx, updates).await
}

async fn write_chunks(tx: &mut SqliteConnection, updates: &[Update], run_seconds: i64) -> Result<()> {
    let mut chunks = Vec::new();
    for update in updates {
        chunks.extend(update.chunks.iter().map(|(minute, body)| (update.device, minute, body)));
    }
    for rows in statements(&chunks) {
        let mut query = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO chunks (device, minute, arrived, body, checksum) VALUES {}
             ON CONFLICT DO UPDATE SET arrived = excluded.arrived, body = excluded.body, checksum = excluded.checksum",
            placeholders(rows.len(), 5)
        )));
        for &(device, minute, body) in rows {
            query =
                query.bind(device.0).bind(minute.0).bind(run_seconds).bind(body).bind(blob::checksum(body));
        }
        query.execute(&mut *tx).await?;
    }
    Ok(())
}

async fn write_minutes(tx: &mut SqliteConnection, updates: &[Update]) -> Result<()> {
    let mut filled = Vec::new();
    let mut emptied = Vec::new();
    let mut hours = BTreeSet::new();
    for Update { device, minutes, .. } in updates {
        for (minute, packed) in minutes {
            match packed {
                Some(packed) => filled.push((device, minute, packed)),
                None => emptied.push([device.0, minute.0]),
            }
            hours.insert((*device, UnixHour::of(minute.start())));
        }
    }
    for rows in statements(&filled) {
        let mut query = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO minutes (device, minute, recipe, windows) VALUES {}
             ON CONFLICT DO UPDATE SET recipe = excluded.recipe, windows = excluded.windows",
            placeholders(rows.len(), 4)
        )));
        for (device, minute, packed) in rows {
            query = query.bind(device.0).bind(minute.0).bind(packed.recipe.0).bind(&packed.windows);
        }
        query.execute(&mut *tx).await?;
    }
    if !emptied.is_empty() {
        let query = "DELETE FROM minutes WHERE (device, minute) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))";
        sqlx::query(query).bind(to_json(&emptied)).execute(&mut *tx).await?;
    }
    stale::mark_derived_hours(tx, &hours).await
}

async fn write_arrivals(tx: &mut SqliteConnection, updates: &[Update]) -> Result<()> {
    let arrivals: Vec<_> =
        updates.iter().filter_map(|update| Some((update, update.arrival.as_ref()?))).collect();
    for rows in statements(&arrivals) {
        let mut query = sqlx::query(AssertSqlSafe(format!(
            "WITH arrival (device, newest, credible, hz, is_rough, were_sent, repeated, conflicting, overlapped, bytes)
                 AS (VALUES {})
             UPDATE devices SET
                 last_data = iif(last_data BETWEEN newest AND credible, last_data, newest),
                 last_sample = iif(last_sample BETWEEN newest AND credible, last_sample, newest),
                 rate_hz = iif(is_rough, coalesce(rate_hz, hz), coalesce(hz, rate_hz)),
                 is_sender = is_sender OR were_sent, repeats = repeats + repeated, conflicts = conflicts + conflicting,
                 overlapped_at = coalesce(overlapped, overlapped_at), sample_bytes = sample_bytes + bytes
             FROM arrival WHERE id = device",
            placeholders(rows.len(), 10)
        )));
        for (update, arrival) in rows {
            query = query
                .bind(update.device.0)
                .bind(arrival.newest)
                .bind(latest_credible())
                .bind(arrival.rate_hz)
                .bind(arrival.rate_is_rough)
                .bind(arrival.were_sent)
                .bind(arrival.repeats as i64)
                .bind(arrival.conflicts as i64)
                .bind(arrival.overlapped.then(system::now))
                .bind(update.added_bytes);
        }
        query.execute(&mut *tx).await?;
    }
    Ok(())
}

pub(super) async fn run_seconds(tx: &mut SqliteConnection) -> Result<i64> {
    Ok(meta::get(tx, Key::RunSeconds).await?.unwrap_or(0))
}

/// The caller of each of these holds the derive lock.
impl Store {
    /// Replaces rows of the journal by what they came to. Samples that could not be dealt with are `postponed`.
    pub async fn save_settled(
        &self,
        rows: &JournalRows,
        updates: &[Update],
        postponed: &[Held],
    ) -> Result<()> {
        let mut tx = self.write_unsynced().await?;
        let delete = sqlx::query("DELETE FROM journal WHERE id BETWEEN ? AND ?");
        delete.bind(rows.ids.start()).bind(rows.ids.end()).execute(&mut *tx).await?;
        let run_seconds = run_seconds(&mut tx).await?;
        write(&mut tx, updates, run_seconds).await?;
        for record in postponed {
            held::insert(&mut tx, record).await?;
        }
        Ok(tx.commit().await?)
    }

    /// These samples were never in the journal. Before anyone is told that they are stored, call [`Store::sync`].
    pub async fn save_imported(&self, update: &Update) -> Result<()> {
        let mut tx = self.write_unsynced().await?;
        let run_seconds = run_seconds(&mut tx).await?;
        write(&mut tx, slice::from_ref(update), run_seconds).await?;
        Ok(tx.commit().await?)
    }

    /// Stores one day's windows whole, and notes the request done from `done_from` on, or wholly.
    pub async fn save_rescored(
        &self,
        request: &Rescore,
        update: &Update,
        done_from: Option<UnixMinute>,
    ) -> Result<()> {
        let mut tx = self.write_unsynced().await?;
        write(&mut tx, slice::from_ref(update), 0).await?;
        stale::advance(&mut tx, request, done_from).await?;
        Ok(tx.commit().await?)
    }

    /// Stores windows that have no samples behind them, for a demonstration.
    pub async fn save_frozen(&self, update: &Update) -> Result<()> {
        let mut tx = self.write().await?;
        write(&mut tx, slice::from_ref(update), 0).await?;
        let minutes: Vec<i64> = update.minutes.keys().map(|minute| minute.0).collect();
        let query = sqlx::query(
            "UPDATE minutes SET frozen = 1 WHERE device = ? AND minute IN (SELECT value FROM json_each(?))",
        );
        query.bind(update.device.0).bind(to_json(&minutes)).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}
