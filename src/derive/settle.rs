//! The ways in which samples reach their chunks: from the journal, from the held records, from a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, Result};
use steady_core::blob::entry::JournalEntry;
use steady_core::domain::device::Device;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{MINUTE, Micros, UnixMinute};
use steady_core::measures::Recipe;
use steady_core::motion::model::Models;
use steady_core::motion::rate;
use steady_core::motion::result::WindowResult;
use steady_core::rollup::minute::Windows;
use steady_core::wire::record::Record;

use super::samples::{Added, Addition, Carrier};
use super::scoring::Scoring;
use crate::store::{self, Held, JournalRows, Shard, SpanKind, Store, Update};

/// One step settles about this much of the journal.
const STEP_BYTES: usize = 4 << 20;
/// Samples that could not be scored are held for this long, and then tried again.
const POSTPONEMENT: Micros = 10 * MINUTE;

/// Folds all that a shard of the journal holds into chunks and windows.
pub async fn settle(store: &Store, shard: Shard, now: Micros) -> Result<Added> {
    let mut total = Added::default();
    loop {
        let _lock = store.lock_derived().await?;
        let Some(rows) = store.journal_rows(shard, STEP_BYTES).await? else { return Ok(total) };
        total.extend(settle_rows(store, &rows, now).await?);
        if !rows.has_more {
            return Ok(total);
        }
    }
}

async fn settle_rows(store: &Store, rows: &JournalRows, now: Micros) -> Result<Added> {
    let mut by_device: BTreeMap<DeviceId, Vec<JournalEntry>> = BTreeMap::new();
    for entry in rows.entries()? {
        by_device.entry(entry.device).or_default().push(entry);
    }
    let owners = store.owners(&by_device.keys().copied().collect::<Vec<_>>()).await?;
    let mut scoring = Scoring::begin(store).await?;
    let mut total = Added::default();
    let mut updates = Vec::new();
    let mut postponed = Vec::new();
    let mut arriving = Vec::new();
    let mut message = Vec::new();
    for (device, entries) in by_device {
        let Some(&subject) = owners.get(&device) else { continue };
        let mut addition = Addition::new(subject, device);
        arriving.clear();
        let mut claimed = Vec::new();
        for entry in entries {
            message.clear();
            entry.unpack(&mut message);
            addition.added.dropped.sort(&mut message);
            arriving.extend_from_slice(&message);
            claimed.extend(rate::claimed_span(&message));
        }
        match addition.of(&arriving, Carrier::Messages, &mut scoring).await {
            Ok((mut update, added)) => {
                // An app that sends each sample twice makes messages that overlap too.
                if 10 * added.dropped.repeated < arriving.len() as u64 {
                    update
                        .spans
                        .extend(rate::wrongly_rated(&mut claimed).map(|span| (SpanKind::WrongRate, span)));
                }
                updates.push(update);
                total.extend(added);
            }
            Err(error) if store::is_of_database(&error) => return Err(error),
            Err(error) => {
                tracing::error!(%device, problem = store::problem(&error), "cannot score a device's samples; holding them");
                postponed.push(Held {
                    device,
                    due: now + POSTPONEMENT,
                    record: Record::Accel(arriving.clone()),
                });
            }
        }
    }
    store.save_settled(rows, &updates, &postponed).await?;
    Ok(total)
}

/// Takes in the held records whose time has come.
pub async fn release_held(store: &Store, now: Micros) -> Result<()> {
    while !store.due_records(now).await?.is_empty() {
        let lock = store.lock_derived().await?;
        let due = store.due_records(now).await?;
        let shards: BTreeSet<Shard> = due.iter().map(|row| Shard::of(row.held.device)).collect();
        store.release(due).await?;
        drop(lock);
        for shard in shards {
            settle(store, shard, now).await?;
        }
    }
    Ok(())
}

/// Stores a part of a file, in the file's order. It is durable after [`Store::sync`].
pub async fn import(store: &Store, device: &Device, samples: &[Sample]) -> Result<Added> {
    let _lock = store.lock_derived().await?;
    store.device_by_id(device.id).await?.context("the subject has been erased")?;
    let mut scoring = Scoring::begin(store).await?;
    let (update, added) =
        Addition::new(device.subject_id, device.id).of(samples, Carrier::File, &mut scoring).await?;
    store.save_imported(&update).await?;
    Ok(added)
}

/// Stores the spans in which a logger says that it lay still.
pub async fn import_idle(store: &Store, device: DeviceId, idle: Vec<Range<Micros>>) -> Result<()> {
    let _lock = store.lock_derived().await?;
    let mut update = Update::new(device);
    update.spans = idle.into_iter().map(|span| (SpanKind::Idle, span)).collect();
    store.save_imported(&update).await
}

/// Stores results of the built-in models that have no samples behind them, for a demonstration.
/// Minutes that have results already keep them.
pub async fn add_simulated(
    store: &Store,
    device: DeviceId,
    minutes: Vec<(UnixMinute, Vec<WindowResult>)>,
) -> Result<()> {
    let (Some((first, _)), Some((last, _))) = (minutes.first(), minutes.last()) else { return Ok(()) };
    let _lock = store.lock_derived().await?;
    let stored = store.minute_marks(device, *first..=*last, u32::MAX).await?;
    let recipe = store.add_recipe(&Recipe::of(&Models::built_in())).await?;
    let mut update = Update::new(device);
    for (minute, results) in minutes {
        if stored.binary_search_by_key(&minute, |mark| mark.minute).is_err() {
            update.set_windows(&Windows { minute, recipe, results });
        }
    }
    store.save_frozen(&update).await
}
