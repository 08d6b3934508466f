//! Records that wait for their time. Most are dated in the hub's future, where either clock may be the wrong one.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use sqlx::SqliteConnection;
use steady_core::blob::entry::{self, JournalEntry};
use steady_core::digest;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::time::Micros;
use steady_core::wire::record::Record;

use super::damage::Damaged;
use super::database::Store;
use super::sql::{from_json, to_json};

/// Begins a record of samples. Any other is JSON.
const SAMPLES_MARK: u8 = b'[';

pub struct Held {
    pub device: DeviceId,
    pub due: Micros,
    pub record: Record,
}

/// A held record as it was read.
pub struct HeldRow {
    pub(super) id: i64,
    pub held: Held,
}

fn hash(body: &[u8]) -> String {
    digest::hex(body)[..24].to_owned()
}

pub(super) async fn insert(tx: &mut SqliteConnection, held: &Held) -> Result<()> {
    let mut body = vec![SAMPLES_MARK];
    match &held.record {
        Record::Accel(samples) => entry::push(&mut body, held.device, samples),
        other => body = to_json(other).into_bytes(),
    }
    let query = sqlx::query("INSERT OR IGNORE INTO held (device, due, hash, body) VALUES (?, ?, ?, ?)");
    query.bind(held.device.0).bind(held.due).bind(hash(&body)).bind(body).execute(tx).await?;
    Ok(())
}

fn decode(body: &[u8], stored_hash: &str) -> Result<Record> {
    ensure!(hash(body) == stored_hash, "a held record is damaged");
    let Some(mut packed) = body.strip_prefix(&[SAMPLES_MARK]) else {
        return from_json(std::str::from_utf8(body)?);
    };
    let mut samples = Vec::new();
    JournalEntry::take(&mut packed)?.unpack(&mut samples);
    Ok(Record::Accel(samples))
}

impl Store {
    /// Some of the records that are due, in order of arrival.
    pub async fn due_records(&self, now: Micros) -> Result<Vec<HeldRow>> {
        let query = "SELECT id, device, due, hash, CAST(body AS BLOB) FROM held WHERE id IN (
                         SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS before
                                         FROM (SELECT id, length(body) AS size FROM held WHERE due <= ? LIMIT 2000))
                         WHERE before < 8000000) ORDER BY id";
        let rows: Vec<(i64, i64, Micros, String, Vec<u8>)> =
            sqlx::query_as(query).bind(now).fetch_all(&self.readers).await?;
        let mut sound = Vec::new();
        for (id, device, due, hash, body) in rows {
            let device = DeviceId(device);
            match decode(&body, &hash) {
                Ok(record) => sound.push(HeldRow { id, held: Held { device, due, record } }),
                Err(_) => self.set_aside(Damaged::Held { id, device }, &body).await,
            }
        }
        Ok(sound)
    }

    /// How many records each device has held, if any.
    pub async fn held(&self) -> Result<HashMap<DeviceId, i64>> {
        let query = sqlx::query_as("SELECT device, count(*) FROM held GROUP BY device");
        Ok(query
            .fetch_all(&self.readers)
            .await?
            .into_iter()
            .map(|(device, count)| (DeviceId(device), count))
            .collect())
    }

    pub async fn held_bytes(&self, device: DeviceId) -> Result<usize> {
        let query = sqlx::query_scalar("SELECT coalesce(sum(length(body)), 0) FROM held WHERE device = ?");
        let bytes: i64 = query.bind(device.0).fetch_one(&self.readers).await?;
        Ok(bytes as usize)
    }
}
