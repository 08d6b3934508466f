//! Tells a carer, once, that a device is silent, its battery low or its stored data damaged, and of
//! what each person has [opted into](super::alerts).

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use steady_core::domain::ids::DeviceId;
use steady_core::domain::subject::{ChosenAlerts, Subject};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::alerts::{Alert, SENSOR_OFF};
use crate::attention::{Kind, notices};
use crate::config::Alerts;
use crate::derive;
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::broker::Password;
use crate::platform::system;
use crate::store::Key;

const PAUSE: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(15);
/// After the hub itself has been off, its devices get this long to come back.
const GRACE: Duration = Duration::from_secs(300);
/// A battery must gain this many points before it can be reported again, since its reading wavers.
const RECHARGED: u8 = 10;

pub async fn run(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    let started = Instant::now();
    let watch = async {
        loop {
            hub.health.note(Part::Webhook, tell_all(&hub, started.elapsed()).await);
            tokio::time::sleep(PAUSE).await;
        }
    };
    stop.run_until_cancelled(watch).await;
    Ok(())
}

async fn tell_all(hub: &Hub, running_for: Duration) -> Result<()> {
    let alerts = settings(hub).await?;
    if alerts.webhook.is_none() {
        return Ok(());
    }
    let grace_seconds = GRACE.as_secs_f64().min(alerts.silent_hours * 3600.0);
    let is_past_grace = running_for.as_secs_f64() >= grace_seconds;
    for subject in hub.store.subjects().await? {
        tell_of_subject(hub, &alerts, &subject, is_past_grace).await?;
    }
    tell_of_devices(hub, &alerts, is_past_grace).await
}

/// The config's address takes precedence over one that was chosen on the pages. Its token goes to no other.
pub async fn settings(hub: &Hub) -> Result<Alerts> {
    let mut alerts = hub.config().alerts.clone();
    if alerts.webhook.is_none() {
        alerts.webhook = hub.store.get(Key::Webhook).await?.map(Password);
        alerts.webhook_token = None;
    }
    Ok(alerts)
}

pub async fn send(alerts: &Alerts, text: String) -> Result<()> {
    let alerts = alerts.clone();
    tokio::task::spawn_blocking(move || post(&alerts, &text)).await?
}

async fn tell_of_subject(hub: &Hub, alerts: &Alerts, subject: &Subject, is_past_grace: bool) -> Result<()> {
    if subject.profile.alerts == ChosenAlerts::default() {
        return Ok(());
    }
    let store = &hub.store;
    let now = system::now();
    let sent = store.subject_alerts_sent(subject.id).await?;
    let is_news = |alert: &Alert| {
        !sent.iter().any(|(kind, t)| alert.is(kind, *t)) && (is_past_grace || alert.kind != SENSOR_OFF)
    };
    let mut current = super::alerts::current(store, subject, now).await?;
    // Wear is known only as far as it has been rolled up.
    if current.iter().any(|alert| alert.kind == SENSOR_OFF && is_news(alert)) {
        let store = store.clone();
        let id = subject.id;
        system::on_own_thread(async move { derive::catch_up(&store, Some(id), now).await }).await??;
        current = super::alerts::current(&hub.store, subject, now).await?;
    }
    for alert in current.iter().filter(|alert| is_news(alert)) {
        send(alerts, format!("{}: {}", subject.name, alert.text)).await?;
        store.set_subject_alert_sent(subject.id, alert.kind, alert.t, true).await?;
    }
    for (kind, t) in sent.iter().filter(|(kind, t)| !current.iter().any(|alert| alert.is(kind, *t))) {
        store.set_subject_alert_sent(subject.id, kind, *t, false).await?;
    }
    Ok(())
}

async fn tell_of_devices(hub: &Hub, alerts: &Alerts, is_past_grace: bool) -> Result<()> {
    let sent: HashSet<(DeviceId, String)> = hub.store.alerts_sent().await?.into_iter().collect();
    for device in hub.store.devices().await? {
        let current = notices(&device, 0, alerts, system::now());
        for (kind, name) in [(Kind::Silent, "silent"), (Kind::Battery, "battery"), (Kind::Damage, "damage")] {
            let was_sent = sent.contains(&(device.id, name.into()));
            let has_passed = kind != Kind::Battery
                || device.battery >= Some(alerts.battery_percent.saturating_add(RECHARGED).min(100));
            match current.iter().find(|notice| notice.kind == kind) {
                Some(notice) if !was_sent && (is_past_grace || kind != Kind::Silent) => {
                    send(alerts, format!("{}: {}", device.full_name(), notice.text)).await?;
                    hub.store.set_alert_sent(device.id, name, true).await?;
                }
                None if was_sent && has_passed => hub.store.set_alert_sent(device.id, name, false).await?,
                _ => {}
            }
        }
    }
    Ok(())
}

fn post(alerts: &Alerts, text: &str) -> Result<()> {
    let Some(url) = &alerts.webhook else { return Ok(()) };
    let roots = rustls_native_certs::load_native_certs()
        .certs
        .into_iter()
        .map(|root| Certificate::from_der(&root).to_owned());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(crate::platform::tls::provider());
    let agent =
        ureq::Agent::config_builder().tls_config(tls.build()).timeout_global(Some(TIMEOUT)).max_redirects(0);
    let mut request = agent
        .build()
        .new_agent()
        .post(&url.0)
        .header("Title", "steady")
        .content_type("text/plain; charset=utf-8");
    if let Some(token) = &alerts.webhook_token {
        request = request.header("Authorization", format!("Bearer {}", token.0));
    }
    // The address may be a secret, so no error may quote it.
    let status = request
        .send(text)
        .map_err(|error| anyhow!("{}", error.to_string().replace(&url.0, "the webhook")))?
        .status();
    anyhow::ensure!(status.is_success(), "the webhook answered {status}");
    Ok(())
}
