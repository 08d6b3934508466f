//! Committed samples on their way to chunks.

use std::ops::RangeInclusive;

use anyhow::Result;
use futures_util::TryStreamExt;
use sqlx::SqliteConnection;
use steady_core::blob::entry::JournalEntry;
use steady_core::blob::{seal, unseal};
use steady_core::domain::ids::DeviceId;

use super::damage::Damaged;
use super::database::Store;

const DEVICES_A_SHARD: i64 = 64;
const SEQUENCE_BITS: u32 = 40;

/// A group of devices whose samples share rows, so that a commit writes few rows and settling holds
/// only some devices' samples in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard(i64);

impl Shard {
    pub fn of(device: DeviceId) -> Shard {
        Shard(device.0 / DEVICES_A_SHARD)
    }

    fn devices(self) -> RangeInclusive<DeviceId> {
        DeviceId(self.0 * DEVICES_A_SHARD)..=DeviceId((self.0 + 1) * DEVICES_A_SHARD - 1)
    }

    fn row_ids(self) -> RangeInclusive<i64> {
        self.0 << SEQUENCE_BITS..=((self.0 + 1) << SEQUENCE_BITS) - 1
    }
}

/// The oldest rows of a shard.
pub struct JournalRows {
    pub(super) ids: RangeInclusive<i64>,
    bodies: Vec<Vec<u8>>,
    pub has_more: bool,
}

impl JournalRows {
    /// In order of arrival.
    pub fn entries(&self) -> Result<Vec<JournalEntry<'_>>> {
        let mut entries = Vec::new();
        for body in &self.bodies {
            let mut rest = &body[..];
            while !rest.is_empty() {
                entries.push(JournalEntry::take(&mut rest)?);
            }
        }
        Ok(entries)
    }
}

/// The entries of all but these devices.
fn without(mut body: &[u8], devices: &[DeviceId]) -> Result<Vec<u8>> {
    if devices.is_empty() {
        return Ok(body.to_vec());
    }
    let mut kept = Vec::new();
    while !body.is_empty() {
        let before = body;
        if !devices.contains(&JournalEntry::take(&mut body)?.device) {
            kept.extend(&before[..before.len() - body.len()]);
        }
    }
    Ok(kept)
}

/// Leaves out the entries of `erased` devices.
pub(super) async fn append(
    tx: &mut SqliteConnection,
    shard: Shard,
    body: &[u8],
    erased: &[DeviceId],
) -> Result<()> {
    let query = "INSERT INTO journal (id, body)
                 VALUES (coalesce((SELECT max(id) FROM journal WHERE id BETWEEN ?1 AND ?2), ?1) + 1, ?3)";
    let ids = shard.row_ids();
    sqlx::query(query)
        .bind(ids.start())
        .bind(ids.end())
        .bind(seal(without(body, erased)?))
        .execute(tx)
        .await?;
    Ok(())
}

/// Takes a device's entries out of the rows that it shares with others.
pub(super) async fn remove_device(tx: &mut SqliteConnection, device: DeviceId) -> Result<()> {
    let ids = Shard::of(device).row_ids();
    let query = sqlx::query_as("SELECT id, CAST(body AS BLOB) FROM journal WHERE id BETWEEN ? AND ?");
    let rows: Vec<(i64, Vec<u8>)> = query.bind(ids.start()).bind(ids.end()).fetch_all(&mut *tx).await?;
    for (id, sealed) in rows {
        let kept = unseal(&sealed).and_then(|body| without(body, &[device])).unwrap_or_default();
        sqlx::query("UPDATE journal SET body = ? WHERE id = ?")
            .bind(seal(kept))
            .bind(id)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

impl Store {
    pub async fn unsettled_shards(&self) -> Result<Vec<Shard>> {
        let query = sqlx::query_scalar("SELECT DISTINCT id >> ? FROM journal").bind(SEQUENCE_BITS);
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(Shard).collect())
    }

    /// About `most_bytes` of them, or `None` if the shard has no row.
    pub async fn journal_rows(&self, shard: Shard, most_bytes: usize) -> Result<Option<JournalRows>> {
        let ids = shard.row_ids();
        let query =
            sqlx::query_as("SELECT id, CAST(body AS BLOB) FROM journal WHERE id BETWEEN ? AND ? ORDER BY id");
        let mut stream = query.bind(*ids.start()).bind(*ids.end()).fetch(&self.readers);
        let mut rows: Vec<(i64, Vec<u8>)> = Vec::new();
        let mut bytes = 0;
        while bytes < most_bytes
            && let Some((id, sealed)) = stream.try_next().await?
        {
            let sealed: Vec<u8> = sealed;
            bytes += sealed.len();
            rows.push((id, sealed));
        }
        drop(stream);
        let mut bodies = Vec::new();
        let mut last_sound = None;
        for (id, mut sealed) in rows {
            if let Ok(body) = unseal(&sealed) {
                sealed.truncate(body.len());
                bodies.push(sealed);
                last_sound = Some(id);
            } else {
                self.set_aside(Damaged::Journal { id, devices: shard.devices() }, &sealed).await;
            }
        }
        let has_more = bytes >= most_bytes;
        // The id of a row that was set aside from the end can be given to a new one.
        Ok(last_sound.map(|last| JournalRows { ids: *ids.start()..=last, bodies, has_more }))
    }
}
