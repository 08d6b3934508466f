//! Starts the parts of a hub, watches them, and stops them in order.

mod bluetooth;
pub mod listeners;
mod plain_port;
mod recordings;
mod upkeep;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use listeners::Listeners;
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::hub::Hub;
use crate::ingest::{Intake, embedded, subscriber};
use crate::metrics::Part;
use crate::platform::listen::Listener;
use crate::platform::system::{self, on_own_thread};
use crate::store::{FolderLock, Running, Store};
use crate::{derive, publish, web};

/// Sources get this long to finish what they hold.
const DRAIN: Duration = Duration::from_secs(8);

pub struct Daemon {
    pub intake: Arc<Intake>,
    /// Each of these runs until `stop`.
    pub tasks: JoinSet<Result<()>>,
    pub stop: CancellationToken,
    running: Running,
    _lock: FolderLock,
}

fn notify(state: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(state) {
        tracing::warn!(%error, "cannot notify systemd");
    }
}

impl Daemon {
    /// Opens the store and binds the listeners. Nothing is served until [`Daemon::run`].
    pub async fn prepare(config: Config, lock: FolderLock) -> Result<Daemon> {
        system::raise_file_limit();
        let store = Store::open_locked(&lock).await?;
        store.check_pages(false).await?;
        derive::adopt_versions(&store).await?;
        let listeners = Listeners::of(&config, &store).await?;
        let hub_id = store.hub_id().await?;
        let identity = listeners.identity(&config, &store).await?;
        let hub = Hub::new(store, config.clone()).await?;
        let intake = Intake::new(hub.clone());
        let mut tasks = JoinSet::new();
        let stop = CancellationToken::new();

        let tls = identity.map(|identity| identity.server().map(Arc::new)).transpose()?;
        let bind = |protocol, address, limit| {
            Listener::bind(
                address,
                tls.clone(),
                limit,
                hub.metrics.refused_connections.with_label_values(&[protocol]),
                hub.failed_connections.clone(),
            )
        };
        let http = bind("http", listeners.http, config.limits.http_connections);
        let http =
            http.with_context(|| format!("cannot serve HTTP on {}; give another --http", listeners.http))?;
        let secure = if tls.is_some() { "s" } else { "" };
        let mqtt = match &config.broker {
            Some(broker) => {
                let options = subscriber::options(broker, &hub_id)?;
                hub.health.starting(Part::Mqtt, "not subscribed yet");
                tasks.spawn(subscriber::run(intake.clone(), options, stop.clone()));
                broker.url.to_string()
            }
            None => {
                let address = listeners.mqtt;
                let listener = bind("mqtt", address, config.limits.mqtt_connections).with_context(|| {
                    format!("cannot listen for MQTT on {address}; if a broker runs there, give --broker mqtt://{address}")
                })?;
                let address = listener.address()?;
                tasks.spawn(embedded::run(intake.clone(), listener, stop.clone()));
                format!("mqtt{secure}://{}", listeners.shown(address))
            }
        };
        let running = Running {
            http: format!("http{secure}://{}", listeners.shown(http.address()?)),
            mqtt,
            ..Running::default()
        };
        if tls.is_some() {
            let address = SocketAddr::new(listeners.http.ip(), config.tls.plain_port());
            tasks.spawn(plain_port::run(intake.clone(), address, stop.clone()));
        }
        tasks.spawn(web::serve(intake.clone(), http, stop.clone()));
        Ok(Daemon { intake, tasks, stop, running, _lock: lock })
    }

    /// Until SIGTERM or SIGINT. On SIGHUP it calls `reload`.
    pub async fn run(mut self, reload: impl Fn() -> Result<Config>) -> Result<()> {
        let intake = self.intake.clone();
        let stop = self.stop.clone();
        let hub = intake.hub.clone();
        let [mut terminate, mut interrupt, mut hangup] = [
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::hangup())?,
        ];
        // Past a limit on file size, a write should fail like any other, and not end the process.
        let _too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        let stop_writing = CancellationToken::new();
        let mut writer = on_own_thread({
            let intake = intake.clone();
            let stop = stop_writing.clone();
            async move { intake.queue.write(stop).await }
        });
        let (wearables, wanted) = watch::channel(Vec::new());
        self.tasks.spawn(bluetooth::run(intake.clone(), wanted, stop.clone()));
        self.tasks.spawn(upkeep::follow_commands(intake.clone(), wearables, stop.clone()));
        self.tasks.spawn(upkeep::report(hub.clone(), self.running.clone(), stop.clone()));
        self.tasks.spawn(upkeep::watch_clock(stop.clone()));
        self.tasks.spawn(recordings::run(intake.clone(), stop.clone()));
        self.tasks.spawn(publish::forward::run(hub.clone(), stop.clone()));
        self.tasks.spawn(publish::home_assistant::run(hub.clone(), stop.clone()));
        self.tasks.spawn(publish::webhook::run(hub.clone(), stop.clone()));
        let chores = on_own_thread(upkeep::chores(hub.clone(), stop.clone()));
        self.tasks.spawn(async { chores.await? });

        let Running { http, mqtt, .. } = &self.running;
        eprintln!("steady {} is running. It is not a medical device.", env!("CARGO_PKG_VERSION"));
        eprintln!("  Publish to  {mqtt}  on steady/<subject>/<device>/accel");
        eprintln!("  Look at     {http}  (metrics at /metrics)");
        eprintln!("  Data is in  {}", hub.store.dir().display());
        notify(&[NotifyState::Ready]);
        let watchdog = sd_notify::watchdog_enabled();
        let mut pulse = tokio::time::interval(watchdog.map_or(Duration::from_secs(3600), |limit| limit / 3));
        let failure = loop {
            tokio::select! {
                _ = terminate.recv() => break None,
                _ = interrupt.recv() => break None,
                _ = hangup.recv() => apply(&hub, reload()),
                _ = pulse.tick(), if watchdog.is_some() => notify(&[NotifyState::Watchdog]),
                Some(ended) = self.tasks.join_next() => break Some(ended),
                ended = &mut writer => {
                    stop.cancel();
                    return ended?.and(Err(anyhow!("the writer stopped")));
                }
            }
        };

        tracing::info!("stopping");
        notify(&[NotifyState::Stopping]);
        stop.cancel();
        if tokio::time::timeout(DRAIN, async { while self.tasks.join_next().await.is_some() {} })
            .await
            .is_err()
        {
            self.tasks.abort_all();
        }
        stop_writing.cancel();
        writer.await??;
        hub.store.close().await;
        failure.map_or(Ok(()), |ended| ended?.and(Err(anyhow!("a part of the daemon stopped"))))
    }
}

fn apply(hub: &Hub, new: Result<Config>) {
    let mut config = Config::clone(&hub.config());
    match new.map(|new| config.reload(&new)) {
        Ok(true) => tracing::info!("reloaded the config"),
        Ok(false) => tracing::warn!("reloaded the config; some of its changes need a restart"),
        Err(error) => return tracing::error!(problem = format!("{error:#}"), "kept the old config"),
    }
    hub.config.send_replace(Arc::new(config));
}
