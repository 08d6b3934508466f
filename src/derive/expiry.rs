//! How long samples are kept. Results never expire, and neither do the samples under a rating.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use steady_core::domain::ids::SubjectId;
use steady_core::domain::time::{MINUTE, Micros, RunSeconds, timestamp};

use crate::config::Retention;
use crate::store::{ChunkMark, Store};

const CHUNKS_A_STEP: u32 = 2000;
/// Past the limit on size, this share of it is freed, so that samples expire in batches.
const FREED_SHARE: f64 = 0.01;

/// Samples expire past any limit, in the order of their arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keep {
    /// Of the daemon's running time, so that neither a clock jump nor a month switched off expires anything.
    pub age: Option<Duration>,
    pub bytes: Option<u64>,
    /// On a disk with less room than this, samples older than [`Keep::LEAST_AGE`] expire too.
    pub room_bytes: Option<u64>,
}

impl Keep {
    /// Holds when neither limit is set. It leaves room for a migration's copy and for a backup.
    const USUAL_DISK_PERCENT: f64 = 25.0;
    /// Likewise. Other files can fill a disk long before samples have taken their share.
    const USUAL_ROOM_BYTES: u64 = 1 << 30;
    /// A disk that something else has filled for a while must not cost the latest samples.
    const LEAST_AGE: Duration = Duration::from_secs(30 * 86_400);
    /// More days than this mean for ever.
    const MOST_DAYS: f64 = 1e6;

    pub fn new(retention: &Retention, store: &Store) -> Keep {
        let days = retention.sample_days.filter(|days| *days < Keep::MOST_DAYS);
        let usual = retention.sample_days.is_none().then_some(Keep::USUAL_DISK_PERCENT);
        let percent = retention.sample_disk_percent.or(usual);
        Keep {
            age: days.map(|days| Duration::from_secs_f64(days * 86_400.0)),
            bytes: percent
                .zip(store.disk_bytes())
                .map(|(percent, disk)| (disk as f64 * percent / 100.0) as u64),
            room_bytes: (retention.sample_days.is_none() && retention.sample_disk_percent.is_none())
                .then_some(Keep::USUAL_ROOM_BYTES),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expired {
    /// Of any device.
    pub minutes: u64,
    pub bytes: u64,
    /// From the earliest of them to the latest.
    pub span: Option<Range<Micros>>,
}

/// Deletes the samples that are past `keep`, and logs that.
pub async fn expire(store: &Store, keep: Keep) -> Result<Expired> {
    let mut total = Expired::default();
    if let Some(age) = keep.age {
        expire_oldest(store, run_time_ago(store, age).await?, u64::MAX, &mut total).await?;
    }
    if let Some(limit) = keep.bytes {
        let over = store.sample_bytes().await?.saturating_sub(limit);
        if over > 0 {
            let wanted = total.bytes + over + (FREED_SHARE * limit as f64) as u64;
            expire_oldest(store, RunSeconds(i64::MAX), wanted, &mut total).await?;
        }
    }
    if let Some(least) = keep.room_bytes
        && let Some(room) = store.room_bytes().await?
        && room < least
    {
        let wanted = total.bytes.saturating_add(least - room);
        expire_oldest(store, run_time_ago(store, Keep::LEAST_AGE).await?, wanted, &mut total).await?;
    }
    if let Some(span) = &total.span {
        let from = timestamp(span.start);
        let to = timestamp(span.end);
        tracing::info!(minutes = total.minutes, bytes = total.bytes, %from, %to, "samples expired; their results stay");
    }
    Ok(total)
}

async fn run_time_ago(store: &Store, age: Duration) -> Result<RunSeconds> {
    Ok(RunSeconds(store.run_time().await?.0 - age.as_secs() as i64))
}

/// Goes on until `total` has `wanted_bytes`, or nothing more can expire.
async fn expire_oldest(
    store: &Store,
    arrived_before: RunSeconds,
    wanted_bytes: u64,
    total: &mut Expired,
) -> Result<()> {
    while total.bytes < wanted_bytes {
        let _lock = store.lock_derived().await?;
        let oldest = store.oldest_chunks(arrived_before, CHUNKS_A_STEP).await?;
        if oldest.is_empty() {
            break;
        }
        let rated_time = rated_time(store, &oldest).await?;
        let mut expired = Vec::new();
        let mut rated = Vec::new();
        for chunk in oldest {
            let spans = &rated_time[&chunk.subject];
            let next = spans.get(spans.partition_point(|span| span.end <= chunk.minute.start()));
            if next.is_some_and(|span| span.start < chunk.minute.end()) {
                rated.push(chunk);
            } else if total.bytes < wanted_bytes {
                total.add(&chunk);
                expired.push(chunk);
            }
        }
        store.save_expiry(&expired, &rated).await?;
    }
    Ok(())
}

/// For each subject, the rated time around these chunks, as spans in order that do not overlap. It
/// reaches a minute beyond each rating, as the rating's first and last windows may.
async fn rated_time(store: &Store, chunks: &[ChunkMark]) -> Result<BTreeMap<SubjectId, Vec<Range<Micros>>>> {
    let mut extents: BTreeMap<SubjectId, Range<Micros>> = BTreeMap::new();
    for chunk in chunks {
        let around = (chunk.minute - 1).start()..(chunk.minute + 1).end();
        let extent = extents.entry(chunk.subject).or_insert(around.clone());
        *extent = hull(extent, &around);
    }
    let mut rated = BTreeMap::new();
    for (subject, extent) in extents {
        let mut joined: Vec<Range<Micros>> = Vec::new();
        for rating in store.rated_spans(subject, &extent).await? {
            let span = rating.start - MINUTE..rating.end + MINUTE;
            match joined.last_mut() {
                Some(last) if span.start <= last.end => *last = hull(last, &span),
                _ => joined.push(span),
            }
        }
        rated.insert(subject, joined);
    }
    Ok(rated)
}

impl Expired {
    fn add(&mut self, chunk: &ChunkMark) {
        let own = chunk.minute.start()..chunk.minute.end();
        self.minutes += 1;
        self.bytes += chunk.bytes;
        self.span = Some(hull(self.span.as_ref().unwrap_or(&own), &own));
    }
}

fn hull(a: &Range<Micros>, b: &Range<Micros>) -> Range<Micros> {
    a.start.min(b.start)..a.end.max(b.end)
}
