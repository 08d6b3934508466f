//! What waits for the next commit, and when that commit is due.
//!
//! Each commit wears an SD card, so messages linger for as long as their senders allow.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::Instant;

use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::system::lock;
use crate::store::{Batch, Shard};

/// Past this, senders wait their turn.
const CAPACITY_BYTES: usize = 32 << 20;
const FULL_BATCH_BYTES: usize = 4 << 20;
/// What a power cut can take from a wearer who waits for no answer.
const LONG_LINGER: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_secs(6);
const BRIEF_LINGER: Duration = Duration::from_millis(500);
/// A broker that has this many messages unacknowledged and falls quiet may be at its own limit,
/// unless it has been seen to send far more.
const STALLED_MESSAGES: u32 = 8;
/// The quiet that counts as a stall. Brokers' own limits are low, and after many messages a pause is more likely
/// the 40 ms for which TCP delays an acknowledgement.
const QUIET_A_MESSAGE: Duration = Duration::from_micros(500);
const LEAST_QUIET: Duration = Duration::from_millis(25);
const MOST_QUIET: Duration = Duration::from_millis(80);

/// Who is waiting for a message to be durable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// Bluetooth and QoS 0.
    Nobody,
    /// It keeps sending meanwhile, up to a limit that we are not told.
    Broker,
    /// Someone may be about to look for it.
    Reader,
    /// It sends nothing more until it has an answer.
    Sender,
}

impl Wait {
    pub(super) fn sooner(self) -> Wait {
        if self == Wait::Nobody { Wait::Reader } else { Wait::Sender }
    }
}

/// Names the commit that a message is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Ticket(u64);

/// What a shard of the journal has been given.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub samples: usize,
    /// What settling them will cost, in samples.
    pub work: usize,
    /// Back-fill, repeats or reordered data, which the live view does not show.
    pub has_late: bool,
}

impl Load {
    pub fn add(&mut self, other: Load) {
        self.samples += other.samples;
        self.work += other.work;
        self.has_late |= other.has_late;
    }
}

#[derive(Default)]
pub(super) struct Pending {
    pub batch: Batch,
    pub messages: u64,
    pub loads: BTreeMap<Shard, Load>,
    pub ticket: Ticket,
    pub bytes: usize,
    deadline: Option<Instant>,
    unacknowledged: u32,
    latest: Option<Instant>,
    /// The most that any batch has had unacknowledged on this connection to the broker.
    most_unacknowledged: u32,
}

impl Pending {
    pub fn due(&self) -> Option<Instant> {
        let stalled = self
            .latest
            .filter(|_| self.unacknowledged >= STALLED_MESSAGES.max(self.most_unacknowledged / 2))
            .map(|latest| latest + (QUIET_A_MESSAGE * self.unacknowledged).clamp(LEAST_QUIET, MOST_QUIET));
        self.deadline.into_iter().chain(stalled).min()
    }
}

pub struct Queue {
    pub(super) hub: Arc<Hub>,
    pub(super) pending: Mutex<Pending>,
    /// First come, first served, so that a flood cannot starve a slow sender.
    room: Semaphore,
    pub(super) wake: Notify,
    committed: watch::Sender<Ticket>,
    /// Told when a commit holds a recording to measure.
    pub recordings: Notify,
}

impl Queue {
    pub(super) fn new(hub: Arc<Hub>) -> Queue {
        Queue {
            hub,
            pending: Mutex::new(Pending { ticket: Ticket(1), ..Pending::default() }),
            room: Semaphore::new(CAPACITY_BYTES),
            wake: Notify::new(),
            committed: watch::Sender::default(),
            recordings: Notify::new(),
        }
    }

    pub(super) async fn add(&self, bytes: usize, wait: Wait, put: impl FnOnce(&mut Pending)) -> Ticket {
        self.room.acquire_many(bytes as u32).await.expect("the semaphore is never closed").forget();
        let now = Instant::now();
        let mut pending = lock(&self.pending);
        let was_due = pending.due();
        put(&mut pending);
        pending.bytes += bytes;
        if wait == Wait::Broker {
            pending.unacknowledged += 1;
            pending.latest = Some(now);
        }
        let linger = match wait {
            _ if pending.bytes >= FULL_BATCH_BYTES => Duration::ZERO,
            Wait::Sender => Duration::ZERO,
            Wait::Reader => BRIEF_LINGER,
            Wait::Broker if pending.unacknowledged >= STALLED_MESSAGES => BRIEF_LINGER,
            Wait::Broker => LINGER,
            Wait::Nobody => LONG_LINGER,
        };
        pending.deadline = pending.deadline.into_iter().chain([now + linger]).min();
        if was_due.is_none() || pending.due() < was_due {
            self.wake.notify_one();
        }
        self.hub.metrics.queue_messages.set(pending.messages as i64);
        self.hub.metrics.queue_bytes.set((CAPACITY_BYTES - self.room.available_permits()) as i64);
        pending.ticket
    }

    /// Forgets what was learned of the broker's limit.
    pub fn broker_connected(&self) {
        lock(&self.pending).most_unacknowledged = 0;
    }

    /// Commits what is waiting, now.
    pub async fn flush(&self) {
        if lock(&self.pending).due().is_some() {
            self.durable(self.add(0, Wait::Sender, |_| {}).await).await;
        }
    }

    pub async fn durable(&self, ticket: Ticket) {
        if *self.committed.borrow() < ticket {
            self.committed
                .subscribe()
                .wait_for(|committed| *committed >= ticket)
                .await
                .expect("self holds the sender");
        }
    }

    /// For a failure outside the writer. The commit that this asks for shows when the store is back.
    pub fn report_failure(&self, error: &anyhow::Error) {
        self.hub.health.fail(Part::Store, error);
        lock(&self.pending).deadline.get_or_insert(Instant::now() + LINGER);
        self.wake.notify_one();
    }

    pub(super) fn take(&self) -> Option<Pending> {
        let mut pending = lock(&self.pending);
        let most_unacknowledged = pending.most_unacknowledged.max(pending.unacknowledged);
        let next =
            Pending { ticket: Ticket(pending.ticket.0 + 1), most_unacknowledged, ..Pending::default() };
        pending.due().map(|_| std::mem::replace(&mut *pending, next))
    }

    pub(super) fn confirm(&self, done: &Pending) {
        let metrics = &self.hub.metrics;
        metrics.messages.inc_by(done.messages);
        metrics.samples.inc_by(done.loads.values().map(|load| load.samples as u64).sum());
        self.room.add_permits(done.bytes);
        metrics.queue_messages.set(lock(&self.pending).messages as i64);
        metrics.queue_bytes.set((CAPACITY_BYTES - self.room.available_permits()) as i64);
        self.committed.send_replace(done.ticket);
        if done.batch.has_recordings() {
            self.recordings.notify_one();
        }
    }
}
