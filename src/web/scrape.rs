//! `/metrics`: the daemon's counters, and what the store says at the time of the scrape.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use prometheus::{CounterVec, GaugeVec, Opts, Registry, TextEncoder};
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{MINUTE, SECOND};
use steady_core::measures::surprise_of;

use super::{App, Problem};
use crate::access::Caller;
use crate::derive;
use crate::hub::Hub;
use crate::metrics::{Part, register};
use crate::platform::system;
use crate::store::Scope;

pub async fn metrics(State(app): State<Arc<App>>, caller: Caller) -> Result<impl IntoResponse, Problem> {
    if !caller.may_scrape() {
        return Err(Problem::forbidden());
    }
    let of_store = Registry::new();
    of_hub(&app.hub, &of_store).await?;
    of_devices(&app, &of_store).await?;
    let text =
        TextEncoder::new().encode_to_string(&[app.hub.metrics.registry.gather(), of_store.gather()].concat());
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text.map_err(anyhow::Error::from)?))
}

fn gauge(registry: &Registry, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
    register(registry, GaugeVec::new(Opts::new(format!("steady_{name}"), help), labels))
}

fn counter(registry: &Registry, name: &str, help: &str, labels: &[&str]) -> Result<CounterVec> {
    register(registry, CounterVec::new(Opts::new(format!("steady_{name}_total"), help), labels))
}

async fn of_hub(hub: &Hub, registry: &Registry) -> Result<()> {
    let store = &hub.store;
    let flag = |holds: bool| Some(f64::from(u8::from(holds)));
    let forwards = hub.config().forward.is_some();
    let held: i64 = store.held().await?.values().sum();
    for (name, help, value) in [
        ("store_writable", "Whether the last commit succeeded.", flag(hub.health.works(Part::Store))),
        (
            "mqtt_up",
            "Whether the MQTT source is listening or subscribed.",
            flag(hub.health.works(Part::Mqtt)),
        ),
        ("database_bytes", "Size of the database and its WAL.", Some(store.bytes() as f64)),
        ("disk_free_bytes", "Room left for the database.", store.free_bytes().map(|bytes| bytes as f64)),
        ("sample_bytes", "Size of the samples that are kept.", Some(store.sample_bytes().await? as f64)),
        (
            "damaged_blobs",
            "Stored blobs that failed their checksum and were set aside.",
            Some(store.set_aside_count().await? as f64),
        ),
        (
            "queue_recomputations",
            "Devices' days that wait to be computed again.",
            Some(derive::days_waiting(store, Scope::Hub, system::now()).await? as f64),
        ),
        ("clock_timestamp_seconds", "The hub's own time.", Some(system::now() as f64 / SECOND as f64)),
        ("held_messages", "Records waiting for the hub's clock to reach them.", Some(held as f64)),
        (
            "queue_recordings",
            "Spot checks waiting to be measured.",
            Some(store.checks_waiting().await? as f64),
        ),
        (
            "queue_summaries",
            "Days waiting to be forwarded.",
            Some(if forwards { store.outbox_depth(system::now()).await? as f64 } else { 0.0 }),
        ),
    ] {
        if let Some(value) = value {
            gauge(registry, name, help, &[])?.with_label_values::<&str>(&[]).set(value);
        }
    }
    let working = gauge(registry, "part_up", "Whether a background part's last round succeeded.", &["part"])?;
    for part in [Part::Upkeep, Part::Recordings, Part::Forward, Part::HomeAssistant, Part::Webhook] {
        working
            .with_label_values(&[format!("{part:?}").to_lowercase()])
            .set(f64::from(u8::from(hub.health.works(part))));
    }
    gauge(registry, "build_info", "The version.", &["version"])?
        .with_label_values(&[env!("CARGO_PKG_VERSION")])
        .set(1.0);
    Ok(())
}

async fn of_devices(app: &App, registry: &Registry) -> Result<()> {
    const OWNER: [&str; 2] = ["subject", "device"];
    let of_device = |name, help| gauge(registry, name, help, &OWNER);
    let age = of_device("device_last_sample_age_seconds", "Age of the device's newest sample.")?;
    let battery = of_device("device_battery_ratio", "Charge, from 0 to 1.")?;
    let connected = of_device("device_connected", "Whether a Bluetooth device is connected.")?;
    let loss = of_device("device_loss_ratio", "Share of a Bluetooth device's samples that did not arrive.")?;
    let reconnects = counter(registry, "device_reconnects", "Reconnections of a Bluetooth device.", &OWNER)?;
    let unknown =
        counter(registry, "device_unknown_frames", "Bluetooth frames that could not be decoded.", &OWNER)?;
    let dropped = counter(
        registry,
        "device_dropped_samples",
        "Bluetooth samples that could not be stored or dated.",
        &OWNER,
    )?;
    let repeated =
        counter(registry, "samples_repeated", "Samples for an instant that already had one.", &["value"])?;
    let tremor = of_device("tremor_amplitude_g", "RMS of tremor in the latest window, 0 if there is none.")?;
    let help = "Distance of the latest window from symptom-free movement. Not clinically validated.";
    let surprise = gauge(registry, "surprise", help, &["subject", "device", "symptom"])?;
    let [same, conflicting] = ["same", "conflicting"].map(|value| repeated.with_label_values(&[value]));

    let now = system::now();
    let shows_health = app.hub.config().metrics.health_measures;
    for device in app.hub.store.devices().await? {
        same.inc_by(device.repeats as f64);
        conflicting.inc_by(device.conflicts as f64);
        if device.fitting.retired {
            continue;
        }
        let owner = [device.subject.as_str(), &device.name];
        let set = |gauge: &GaugeVec, value: Option<f64>| {
            if let Some(value) = value {
                gauge.with_label_values(&owner).set(value);
            }
        };
        let live = app.intake.known(device.full_name());
        let live = live.map(|stream| {
            stream.look(|view| (view.newest_sample, view.recent.back().map(|(window, _)| *window)))
        });
        let (newest, latest) = live.unwrap_or_default();
        set(
            &age,
            newest
                .max(device.last_sample.filter(|_| device.is_sender))
                .map(|t| (now - t).max(0) as f64 / SECOND as f64),
        );
        set(&battery, device.battery.map(|percent| f64::from(percent) / 100.0));
        if let Some(link) = &device.link {
            set(&connected, Some(f64::from(u8::from(link.connected))));
            set(&loss, link.loss);
            for (counter, count) in [
                (&reconnects, link.reconnects),
                (&unknown, link.unknown_frames),
                (&dropped, link.dropped_samples),
            ] {
                counter.with_label_values(&owner).inc_by(count as f64);
            }
        }
        if let Some(window) = latest.filter(|window| shows_health && now - window.start < MINUTE) {
            set(&tremor, window.judged.then(|| window.tremor.map_or(0.0, |tremor| tremor.g.into())));
            for symptom in Symptom::ALL {
                if let Some(value) = surprise_of(symptom).value(&window) {
                    surprise
                        .with_label_values(&[device.subject.as_str(), &device.name, symptom.name()])
                        .set(value.into());
                }
            }
        }
    }
    Ok(())
}
