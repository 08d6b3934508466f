//! Samples at rest: one compressed chunk for each device and minute.

use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use steady_core::blob;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, UnixMinute};

use super::damage::Damaged;
use super::database::Store;

/// Chunks are read this many at a time.
pub const PAGE_MINUTES: i64 = 60;

/// A minute's samples, still compressed.
pub struct Chunk {
    pub minute: UnixMinute,
    body: Vec<u8>,
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.body.len()
    }
}

/// Differs whenever the samples of some minutes, or which of those are frozen, have changed.
#[derive(Debug, PartialEq)]
pub struct Fingerprint(i64, i64, i64);

impl Store {
    /// In order.
    pub async fn chunks(&self, device: DeviceId, minutes: RangeInclusive<UnixMinute>) -> Result<Vec<Chunk>> {
        let query = "SELECT minute, CAST(body AS BLOB), coalesce(checksum, (SELECT checksum FROM early_checksums WHERE chunk = id))
                     FROM chunks WHERE device = ? AND minute BETWEEN ? AND ? ORDER BY minute";
        let query = sqlx::query_as(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0);
        let rows: Vec<(i64, Vec<u8>, Option<i64>)> = query.fetch_all(&self.readers).await?;
        let mut chunks = Vec::with_capacity(rows.len());
        for (minute, body, checksum) in rows {
            let minute = UnixMinute(minute);
            if checksum == Some(blob::checksum(&body).into()) {
                chunks.push(Chunk { minute, body });
            } else {
                self.set_aside(Damaged::Chunks { device, minute }, &body).await;
            }
        }
        Ok(chunks)
    }

    /// A chunk that was damaged before it had a checksum is found out here, and gives no samples.
    pub async fn unpack(&self, device: DeviceId, chunk: &Chunk) -> Vec<Sample> {
        let unpacked = blob::chunk::unpack(chunk.minute, &chunk.body).ok();
        if unpacked.is_none() {
            self.set_aside(Damaged::Chunks { device, minute: chunk.minute }, &chunk.body).await;
        }
        unpacked.unwrap_or_default()
    }

    /// The first of `minutes` that has a chunk.
    pub async fn first_chunk(
        &self,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
    ) -> Result<Option<UnixMinute>> {
        self.edge(
            "SELECT min(minute) FROM chunks WHERE device = ? AND minute BETWEEN ? AND ?",
            device,
            minutes,
        )
        .await
    }

    /// The last of `minutes` that has a chunk.
    pub async fn last_chunk(
        &self,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
    ) -> Result<Option<UnixMinute>> {
        self.edge(
            "SELECT max(minute) FROM chunks WHERE device = ? AND minute BETWEEN ? AND ?",
            device,
            minutes,
        )
        .await
    }

    async fn edge(
        &self,
        query: &'static str,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
    ) -> Result<Option<UnixMinute>> {
        let query = sqlx::query_scalar(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0);
        let found: Option<i64> = query.fetch_one(&self.readers).await?;
        Ok(found.map(UnixMinute))
    }

    pub async fn fingerprint(
        &self,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
    ) -> Result<Fingerprint> {
        let query = "SELECT count(*), coalesce(sum(checksum), 0),
                         (SELECT count(*) FROM minutes WHERE device = ?1 AND minute BETWEEN ?2 AND ?3 AND frozen)
                     FROM chunks WHERE device = ?1 AND minute BETWEEN ?2 AND ?3";
        let query = sqlx::query_as(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0);
        let (chunks, checksums, frozen) = query.fetch_one(&self.readers).await?;
        Ok(Fingerprint(chunks, checksums, frozen))
    }

    /// Hands over the samples in `span` in order, a minute at a time.
    pub async fn each_samples(
        &self,
        device: DeviceId,
        span: Range<Micros>,
        mut take: impl FnMut(&[Sample]) -> Result<()>,
    ) -> Result<()> {
        let (mut from, last) = UnixMinute::touched_by(&span).into_inner();
        while let Some(first) = self.first_chunk(device, from..=last).await? {
            from = first + PAGE_MINUTES;
            for chunk in self.chunks(device, first..=last.min(from - 1)).await? {
                let mut samples = self.unpack(device, &chunk).await;
                if chunk.minute.start() < span.start || chunk.minute.end() > span.end {
                    samples.retain(|sample| span.contains(&sample.t));
                }
                take(&samples)?;
            }
        }
        Ok(())
    }
}
