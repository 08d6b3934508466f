//! Bluetooth wearables, each supervised by a task of its own.
//!
//! Each task has its own connection to BlueZ and a timeout on every call, so a device that hangs
//! holds up no other. With no wearable configured, nothing here touches D-Bus.

mod hub_clock;
mod link;
mod outbox;
mod radio;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::Duration;

pub use radio::{Nearby, parse_address, scan};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::sample::Micros;
use crate::wire::ble::Driver;
use crate::wire::record::Record;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The adapter, by name (`hci1`) or address, for wearables that name none. By default the first.
    pub adapter: Option<String>,
    /// How long a connection attempt or any other call to BlueZ may take.
    pub call_seconds: NonZeroU32,
    /// How long a new connection may go without samples. A still Polar can take over a minute.
    pub first_data_seconds: NonZeroU32,
    /// How long a running stream may go without samples.
    pub silence_seconds: NonZeroU32,
}

impl Default for Options {
    fn default() -> Options {
        let seconds = |count: u32| NonZeroU32::MIN.saturating_add(count - 1);
        Options {
            adapter: None,
            call_seconds: seconds(30),
            first_data_seconds: seconds(150),
            silence_seconds: seconds(60),
        }
    }
}

fn duration(seconds: NonZeroU32) -> Duration {
    Duration::from_secs(seconds.get().into())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wearable {
    pub subject: String,
    pub device: String,
    /// As [`parse_address`] gives it.
    pub address: String,
    pub driver: Driver,
    pub adapter: Option<String>,
    /// The newest sample stored for this device. A hub whose clock is behind it waits to be
    /// corrected. A change to this field alone does not restart the link.
    pub latest: Option<Micros>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub subject: String,
    pub device: String,
    pub news: News,
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    /// Samples come about once a second.
    Record(Record),
    /// Sent when the state or the message changes, and twice a minute.
    Link(Link),
}

/// The state of one wearable's link. Counts run from the start of its supervision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub connected: bool,
    /// What is wrong, and what to do about it.
    pub message: Option<String>,
    pub firmware: Option<String>,
    /// The true rate of this connection, or of the last.
    pub measured_hz: Option<f64>,
    /// The share of its samples that did not arrive, from 0 to 1.
    pub loss: Option<f64>,
    pub reconnects: u64,
    pub unknown_frames: u64,
    /// Samples that the store had no room for, or that a wrong clock would have put among others.
    pub dropped_samples: u64,
}

struct Supervised {
    wearable: Wearable,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

/// Keeps every wearable in `devices` connected until `shutdown`, then stops their streams and hands
/// over their last samples, within 5 s. Keep receiving `reports` until this returns.
pub async fn run(
    options: Options,
    mut devices: watch::Receiver<Vec<Wearable>>,
    reports: mpsc::Sender<Report>,
    shutdown: CancellationToken,
) {
    let mut running: HashMap<String, Supervised> = HashMap::new();
    let mut hub_clock = None;
    loop {
        let wanted = devices.borrow_and_update().clone();
        let is_wanted =
            |old: &Wearable| wanted.iter().any(|new| Wearable { latest: old.latest, ..new.clone() } == *old);
        finish(
            running
                .extract_if(|_, supervised| !is_wanted(&supervised.wearable))
                .map(|(_, old)| old)
                .collect(),
        )
        .await;
        for wearable in wanted {
            if let Some(first) = running.get(&wearable.address).map(|supervised| &supervised.wearable) {
                if (&first.subject, &first.device) != (&wearable.subject, &wearable.device) {
                    let message =
                        Some(format!("{} is already in use as device {}", wearable.address, first.device));
                    let news = News::Link(Link { message, ..Link::default() });
                    // A full queue loses only this notice.
                    let _ =
                        reports.try_send(Report { subject: wearable.subject, device: wearable.device, news });
                }
                continue;
            }
            let clock = hub_clock.get_or_insert_with(hub_clock::HubClock::start).clone();
            let outbox = outbox::Outbox::new(&wearable, clock, reports.clone());
            let stop = shutdown.child_token();
            let task = tokio::spawn(link::supervise(wearable.clone(), options.clone(), outbox, stop.clone()));
            running.insert(wearable.address.clone(), Supervised { wearable, stop, task });
        }
        tokio::select! {
            Ok(()) = devices.changed() => {}
            () = shutdown.cancelled() => break,
        }
    }
    finish(running.into_values().collect()).await;
}

async fn finish(supervised: Vec<Supervised>) {
    supervised.iter().for_each(|one| one.stop.cancel());
    for Supervised { wearable, task, .. } in supervised {
        if let Err(error) = task.await {
            tracing::error!(device = wearable.device, %error, "a Bluetooth task failed");
        }
    }
}
