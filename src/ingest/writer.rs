//! The task that commits the queue and settles the journal, in turns.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use steady_core::domain::time::{MINUTE, SECOND};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::queue::{Load, Pending, Queue};
use crate::derive;
use crate::metrics::Part;
use crate::platform::system::{self, lock};
use crate::store::{SLOW_DISK, Shard};

/// By then the last window of the minute before has its samples, so each chunk is compressed and
/// each window stored about once.
const SETTLE_AT_SECOND: i64 = 5;
const SETTLE_WORK: usize = 600_000;
/// Late data is settled promptly, but no more often than this.
const LATE_PAUSE: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_secs(1);

/// A write that takes this long is reported, though it is still waited for.
const SLOW: Duration = Duration::from_secs(10);

/// The shards that hold samples, and when to settle each.
struct Unsettled {
    shards: HashMap<Shard, (Load, Instant)>,
    settled_late: HashMap<Shard, Instant>,
}

impl Unsettled {
    fn add(&mut self, committed: &Pending) {
        let now = Instant::now();
        let turn = now
            + Duration::from_micros((SETTLE_AT_SECOND * SECOND - system::now()).rem_euclid(MINUTE) as u64);
        for (&shard, added) in &committed.loads {
            let (waiting, due) = self.shards.entry(shard).or_insert((Load::default(), turn));
            waiting.add(*added);
            if waiting.work >= SETTLE_WORK {
                *due = now.min(*due);
            } else if added.has_late {
                let last = self.settled_late.entry(shard).or_insert(now + RETRY);
                if *last <= now {
                    *last = (*last + LATE_PAUSE).max(now + RETRY);
                }
                *due = (*last).min(*due);
            }
        }
    }

    fn next(&self) -> Option<(Instant, Shard)> {
        self.shards.iter().map(|(shard, (_, due))| (*due, *shard)).min()
    }
}

impl Queue {
    /// Runs until `stop`, then commits and settles what is left.
    pub async fn write(&self, stop: CancellationToken) -> Result<()> {
        let store = &self.hub.store;
        let metrics = &self.hub.metrics;
        let left = store
            .unsettled_shards()
            .await?
            .into_iter()
            .map(|shard| (shard, (Load::default(), Instant::now())));
        let mut unsettled = Unsettled { shards: left.collect(), settled_late: HashMap::new() };
        while !stop.is_cancelled() {
            let due = lock(&self.pending).due().into_iter().chain(unsettled.next().map(|next| next.0)).min();
            if due.is_none_or(|due| due > Instant::now()) {
                tokio::select! {
                    () = self.wake.notified() => {}
                    () = sleep_until(due.unwrap_or_else(|| Instant::now() + Duration::from_secs(3600))) => {}
                    () = stop.cancelled() => {}
                }
                continue;
            }
            if let Some(pending) = self.take() {
                self.commit(&pending, &stop).await?;
                unsettled.add(&pending);
            }
            if let Some((_, shard)) = unsettled.next().filter(|next| next.0 <= Instant::now()) {
                unsettled.shards.remove(&shard);
                if !self.settle(shard).await {
                    unsettled.shards.insert(shard, (Load::default(), Instant::now() + 10 * RETRY));
                }
            }
            metrics.journal_samples.set(unsettled.shards.values().map(|(load, _)| load.samples as i64).sum());
        }
        if let Some(pending) = self.take() {
            self.commit(&pending, &stop).await?;
        }
        for shard in store.unsettled_shards().await? {
            self.settle(shard).await;
        }
        Ok(())
    }

    /// Tries until it succeeds. Meanwhile nothing is acknowledged, and the queue fills.
    async fn commit(&self, pending: &Pending, stop: &CancellationToken) -> Result<()> {
        loop {
            let began = Instant::now();
            match self.watched(self.hub.store.commit(&pending.batch)).await {
                Ok(()) => {
                    self.hub.metrics.commit.observe(began.elapsed().as_secs_f64());
                    self.hub.health.recover(Part::Store);
                    self.confirm(pending);
                    return Ok(());
                }
                Err(error) if stop.is_cancelled() => {
                    return Err(error.context("unacknowledged messages could not be stored"));
                }
                Err(error) => self.hub.health.fail(Part::Store, &error),
            }
            sleep(RETRY).await;
        }
    }

    async fn watched<T>(&self, write: impl Future<Output = T>) -> T {
        let mut write = std::pin::pin!(write);
        if let Ok(outcome) = timeout(SLOW, &mut write).await {
            return outcome;
        }
        self.report_failure(&anyhow!("a write has taken over {} s; {SLOW_DISK}", SLOW.as_secs()));
        write.await
    }

    /// Returns whether it succeeded.
    async fn settle(&self, shard: Shard) -> bool {
        let outcome = self.watched(derive::settle(&self.hub.store, shard, system::now())).await;
        let Some(added) = self.hub.health.note(Part::Upkeep, outcome) else { return false };
        let metrics = &self.hub.metrics;
        metrics.stored_windows.inc_by(added.windows);
        metrics.excess_samples.inc_by(added.excess);
        metrics.expired_time_samples.inc_by(added.expired.samples);
        true
    }
}
