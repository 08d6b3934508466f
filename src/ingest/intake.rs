//! Every source hands its messages here, where they are decoded, scored for the
//! live view and queued for the next commit.
//!
//! A source gets a [`Ticket`], and acknowledges its message only once that ticket is durable.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use steady_core::domain::ids::DeviceName;
use steady_core::wire::app::{Decoded, Origin};
use steady_core::wire::record::{Reason, Record, Refusal};
use steady_core::wire::topic::Topic;
use tokio::sync::Semaphore;

use super::kind::{self, Kind};
use super::live::LiveDevice;
use super::queue::{self, Queue, Ticket, Wait};
use super::refuse::Body;
use super::{recording, rules, upload};
use crate::access::Caller;
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::system::{self, lock};
use crate::store::{Held, Recording, Shard};

/// About three days at 50 Hz, for a hub whose own clock is behind.
const MAX_HELD_BYTES: usize = 256 << 20;

/// The most that a sample takes in the queue.
const SAMPLE_BYTES: usize = 20;
/// A row of the store costs the writer about as much as this many samples. Counted so, neither
/// scattered samples nor tiny records can keep it from the other wearers for long.
const ROW_SAMPLES: usize = 200;
/// What storing any record but samples reads and writes.
const RECORD_ROWS: usize = 4;
/// Two days, for a stream that sends one sample a minute.
const MAX_MINUTES: usize = 2880;

pub struct Receipt {
    pub ticket: Ticket,
    pub refusal: Option<Refusal>,
}

pub struct Intake {
    pub hub: Arc<Hub>,
    pub queue: Queue,
    /// By subject.
    pub(super) devices: Mutex<HashMap<String, Vec<Arc<LiveDevice>>>>,
    pub(super) uploads: Semaphore,
    /// One device registers at a time, so that no commit waits behind thousands of them.
    pub(super) registering: Semaphore,
}

impl Intake {
    pub fn new(hub: Arc<Hub>) -> Arc<Intake> {
        Arc::new(Intake {
            queue: Queue::new(hub.clone()),
            hub,
            devices: Mutex::default(),
            uploads: Semaphore::new(upload::SHARED_BYTES),
            registering: Semaphore::new(1),
        })
    }

    /// Takes a message from MQTT or HTTP. It waits while the queue is full or the store is failing.
    pub async fn message(&self, caller: &Caller, topic: &str, body: &[u8], wait: Wait) -> Receipt {
        let config = self.hub.config();
        // rumqttc panics on a topic whose first character is not ASCII, hence the added level.
        let route = config
            .routes
            .iter()
            .find(|route| rumqttc::matches(&format!("/{topic}"), &format!("/{}", route.topic)));
        let address = match route {
            Some(route) => Ok((route.subject.as_str(), route.device.as_str(), Kind::App(route.format))),
            None => Topic::parse(topic)
                .and_then(|topic| Ok((topic.subject, topic.device, Kind::named(topic.kind)?))),
        };
        let outcome = match address.clone() {
            Ok((subject, device, _)) if !caller.may_send(subject, device) => {
                Err(Reason::Forbidden.because("this credential is for another device"))
            }
            Ok((subject, device, kind)) => {
                self.decode(DeviceName { subject, device }, kind, topic, body, wait).await
            }
            Err(refusal) => Err(refusal),
        };
        match outcome {
            Ok(ticket) => Receipt { ticket, refusal: None },
            Err(refusal) => {
                let subject = address.as_ref().ok().map(|address| address.0);
                let body = if let Ok((_, _, Kind::Own(_))) = address {
                    Body::Own(body)
                } else {
                    Body::Foreign(body)
                };
                let ticket = self.refuse(&refusal, topic, subject, body, wait).await;
                Receipt { ticket, refusal: Some(refusal) }
            }
        }
    }

    async fn decode(
        &self,
        name: DeviceName<'_>,
        kind: Kind,
        topic: &str,
        body: &[u8],
        wait: Wait,
    ) -> Result<Ticket, Refusal> {
        if body.len() > kind.max_bytes() {
            return Err(kind::over(kind.max_bytes()));
        }
        let arrived = Instant::now();
        match kind {
            Kind::Own(decode) => {
                let record = decode(body)?;
                self.record(&*self.device(name).await?, record, wait, arrived).await
            }
            Kind::Check(kind) => {
                let t = recording::checked_time(kind, body, system::now())?;
                let subject = self.device(name).await?.subject_id;
                let device = name.device.into();
                self.recording(Recording { subject, device, kind, t, body: body.into() }, wait).await
            }
            Kind::App(format) => {
                let sender = self.device(name).await?;
                let decoded = lock(&sender.decoder).decode(format, topic, body, system::now())?;
                let mut ticket = self.queue.add(0, wait, |_| {}).await;
                for Decoded { record, origin, .. } in decoded {
                    if origin == Origin::Phone && sender.is_on_arm_by_default() {
                        self.until_stored(|| self.note_phone(&sender, matches!(record, Record::Accel(_))))
                            .await;
                    }
                    // A watch that reports through the phone is a device of its own.
                    let device = match origin {
                        Origin::Watch => {
                            self.device(DeviceName { device: &format!("{}-watch", name.device), ..name })
                                .await?
                        }
                        Origin::Device | Origin::Phone => sender.clone(),
                    };
                    ticket = self.record(&device, record, wait, arrived).await?;
                }
                Ok(ticket)
            }
        }
    }

    /// Takes a record that a source has decoded itself.
    pub async fn record(
        &self,
        device: &LiveDevice,
        record: Record,
        mut wait: Wait,
        arrived: Instant,
    ) -> Result<Ticket, Refusal> {
        let now = system::now();
        let latest = rules::checked_time(&record)?;
        let (samples, rows) = match &record {
            Record::Accel(samples) => (samples.len(), device.new_minutes(samples)),
            _ => (0, RECORD_ROWS),
        };
        if rows > MAX_MINUTES {
            return Err(Reason::TooLarge.because(format_args!(
                "the samples lie in over {MAX_MINUTES} different minutes; send them in parts"
            )));
        }
        let work = samples + ROW_SAMPLES * rows;
        let bytes = 64 + SAMPLE_BYTES * work;
        if let Some(due) = latest.and_then(|t| rules::held_until(t, now)) {
            return self.hold(device, Held { device: device.id, due, record }, bytes, wait).await;
        }
        let mut load = queue::Load { samples, work, has_late: false };
        match &record {
            Record::Accel(samples) => load.has_late = device.score(samples, now, arrived, &self.hub.metrics),
            Record::Battery { .. } => {}
            _ => wait = wait.sooner(),
        }
        let add = |pending: &mut queue::Pending| {
            pending.batch.add(device.id, record);
            pending.messages += 1;
            if samples > 0 {
                pending.loads.entry(Shard::of(device.id)).or_default().add(load);
            }
        };
        Ok(self.queue.add(bytes, wait, add).await)
    }

    async fn hold(
        &self,
        device: &LiveDevice,
        held: Held,
        bytes: usize,
        wait: Wait,
    ) -> Result<Ticket, Refusal> {
        if !device.reserve_held(bytes, MAX_HELD_BYTES) {
            // The count in memory includes repeats and what has been released since. The store knows better.
            self.queue.flush().await;
            device.set_held(self.until_stored(|| self.hub.store.held_bytes(device.id)).await);
            if !device.reserve_held(bytes, MAX_HELD_BYTES) {
                return Err(Reason::Overflow.because(
                    "too much from this device is dated in the future; check its clock and the hub's",
                ));
            }
        }
        self.hub.metrics.held.inc();
        Ok(self.queue.add(bytes, wait, |pending| pending.batch.hold(held)).await)
    }

    /// Gives up on `storing` after as long as a sender should be kept waiting.
    pub async fn with_timeout<T>(&self, storing: impl Future<Output = T>) -> Option<T> {
        let timeout = Duration::from_secs(if self.hub.health.works(Part::Store) { 30 } else { 2 });
        tokio::time::timeout(timeout, storing).await.ok()
    }
}
