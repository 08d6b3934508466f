//! The work that no message triggers.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use steady_core::domain::time::HOUR;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::bluetooth;
use crate::derive::Keep;
use crate::derive::{self, Rescorer};
use crate::hub::Hub;
use crate::ingest::Intake;
use crate::ingest::ble::Wearable;
use crate::metrics::Part;
use crate::platform::system;
use crate::store::{Key, Running, Store};

/// How often the database is asked what commands have changed.
const POLL: Duration = Duration::from_millis(500);
const ROUND: Duration = Duration::from_secs(5);
/// Running time is written down at least this often.
const CLOCK_STEP: Duration = Duration::from_secs(600);
/// Notices what commands change in the store, and applies it.
pub async fn follow_commands(
    intake: Arc<Intake>,
    wearables: watch::Sender<Vec<Wearable>>,
    stop: CancellationToken,
) -> Result<()> {
    let hub = &intake.hub;
    let mut seen = None;
    while !stop.is_cancelled() {
        let poll = async {
            let generation = Some(hub.store.get::<i64>(Key::Generation).await?);
            if generation != seen {
                hub.read_credentials().await?;
                wearables.send_replace(
                    hub.store.devices().await?.into_iter().filter_map(bluetooth::wearable).collect(),
                );
                intake.reload().await?;
                seen = generation;
            }
            Ok(())
        };
        if let Err(error) = poll.await {
            hub.health.fail(Part::Upkeep, &error);
        }
        stop.run_until_cancelled(sleep(POLL)).await;
    }
    Ok(())
}

/// Keeps what `steady status` says of the daemon true.
pub async fn report(hub: Arc<Hub>, mut running: Running, stop: CancellationToken) -> Result<()> {
    let mut written = None;
    while !stop.is_cancelled() {
        running.problem = Some(hub.health.problems().join("; ")).filter(|problems| !problems.is_empty());
        running.failed_connections = hub.failed_connections.notices();
        if written.as_ref() != Some(&running) && hub.store.set(Key::Running, &running).await.is_ok() {
            written = Some(running.clone());
        }
        stop.run_until_cancelled(sleep(POLL)).await;
    }
    Ok(())
}

/// Says when the clock is set by more than an hour, which explains held records and silent devices.
pub async fn watch_clock(stop: CancellationToken) -> Result<()> {
    loop {
        let began = Instant::now();
        let before = system::now();
        let Some(()) = stop.run_until_cancelled(sleep(ROUND)).await else { return Ok(()) };
        let hours = (system::now() - before - began.elapsed().as_micros() as i64) / HOUR;
        if hours != 0 {
            tracing::warn!(
                hours,
                "the hub's clock has jumped; nothing expires, and data from its future is held"
            );
        }
    }
}

/// Releases held records, rescores, rolls up and expires. One that fails stops no other.
pub async fn chores(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    let store = &hub.store;
    let mut counted_until = Instant::now();
    let mut count_time = async |at_least: Duration| {
        let seconds = counted_until.elapsed().as_secs();
        if seconds >= at_least.as_secs().max(1) {
            store.add_run_time(seconds).await?;
            counted_until += Duration::from_secs(seconds);
        }
        anyhow::Ok(())
    };
    loop {
        let mut has_more = false;
        let round = async {
            let keep = Keep::new(&hub.config().retention, store);
            let outcomes = [
                count_time(keep.age.map_or(CLOCK_STEP, |age| CLOCK_STEP.min(age / 10))).await,
                derive::release_held(store, system::now()).await,
                rescore_for_a_round(store).await.map(|is_unfinished| has_more = is_unfinished),
                derive::refresh_overdue(store, system::now()).await,
                derive::expire(store, keep).await.map(drop),
            ];
            outcomes.into_iter().collect::<Result<()>>()
        };
        let Some(outcome) = stop.run_until_cancelled(round).await else { break };
        hub.health.note(Part::Upkeep, outcome);
        if !has_more {
            stop.run_until_cancelled(sleep(ROUND)).await;
        }
    }
    count_time(Duration::ZERO).await
}

/// Returns whether more days are waiting.
async fn rescore_for_a_round(store: &Store) -> Result<bool> {
    let began = Instant::now();
    let mut rescorer = Rescorer::new(store, None);
    let mut has_more = true;
    while has_more && began.elapsed() < ROUND {
        has_more = rescorer.step().await?;
    }
    rescorer.finish().map(|_| has_more)
}
