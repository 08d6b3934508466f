//! Group commit: everything that arrived since the last one, made durable together.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use sqlx::SqliteConnection;
use steady_core::blob::entry;
use steady_core::domain::ids::DeviceId;
use steady_core::wire::record::{Reason, Record};

use super::checks::{self, Recording};
use super::database::Store;
use super::held::{self, Held, HeldRow};
use super::journal::{self, Shard};
use super::refusals::{self, Refused};
use super::sql::to_json;
use super::{activity, events};

#[derive(Default)]
pub struct Batch {
    /// Journal entries.
    samples: BTreeMap<Shard, Vec<u8>>,
    others: Vec<(DeviceId, Record)>,
    held: Vec<Held>,
    recordings: Vec<Recording>,
    refused: Vec<Refused>,
    refusal_counts: BTreeMap<Reason, u32>,
    devices: BTreeSet<DeviceId>,
}

impl Batch {
    pub fn add(&mut self, device: DeviceId, record: Record) {
        self.devices.insert(device);
        match record {
            Record::Accel(samples) => {
                entry::push(self.samples.entry(Shard::of(device)).or_default(), device, &samples)
            }
            other => self.others.push((device, other)),
        }
    }

    pub fn hold(&mut self, held: Held) {
        self.devices.insert(held.device);
        self.held.push(held);
    }

    pub fn add_recording(&mut self, recording: Recording) {
        self.recordings.push(recording);
    }

    pub fn refuse(&mut self, refused: Refused) {
        *self.refusal_counts.entry(refused.reason).or_default() += 1;
        if self.refused.len() < refusals::KEPT_A_COMMIT {
            self.refused.push(refused);
        }
    }

    pub fn has_recordings(&self) -> bool {
        !self.recordings.is_empty()
    }

    async fn write(&self, tx: &mut SqliteConnection) -> Result<()> {
        let query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM devices WHERE devices.id = value)";
        let erased = sqlx::query_scalar(query).bind(to_json(&self.devices)).fetch_all(&mut *tx).await?;
        let erased: Vec<DeviceId> = erased.into_iter().map(DeviceId).collect();
        for (shard, body) in &self.samples {
            journal::append(tx, *shard, body, &erased).await?;
        }
        for (device, record) in self.others.iter().filter(|(device, _)| !erased.contains(device)) {
            match record {
                Record::Activity(activity) => activity::insert(tx, *device, *activity).await?,
                Record::Event(event) => events::insert_sent(tx, *device, event).await?,
                Record::Battery { percent } => {
                    let query =
                        sqlx::query("UPDATE devices SET battery = ?1 WHERE id = ?2 AND battery IS NOT ?1");
                    query.bind(percent).bind(device.0).execute(&mut *tx).await?;
                }
                Record::Accel(_) => unreachable!("samples go to the journal"),
            }
        }
        for record in self.held.iter().filter(|held| !erased.contains(&held.device)) {
            held::insert(tx, record).await?;
        }
        for recording in &self.recordings {
            checks::insert(tx, recording).await?;
        }
        refusals::insert(tx, &self.refused, &self.refusal_counts).await
    }
}

impl Store {
    /// On failure nothing is written, and the batch can be tried again.
    pub async fn commit(&self, batch: &Batch) -> Result<()> {
        let mut tx = self.write().await?;
        batch.write(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Commits held records as if they had just arrived. The caller holds the derive lock.
    pub async fn release(&self, rows: Vec<HeldRow>) -> Result<()> {
        let ids: Vec<i64> = rows.iter().map(|row| row.id).collect();
        let mut batch = Batch::default();
        for HeldRow { held, .. } in rows {
            batch.add(held.device, held.record);
        }
        let mut tx = self.write().await?;
        let delete = sqlx::query("DELETE FROM held WHERE id IN (SELECT value FROM json_each(?))");
        delete.bind(to_json(&ids)).execute(&mut *tx).await?;
        batch.write(&mut tx).await?;
        Ok(tx.commit().await?)
    }
}
