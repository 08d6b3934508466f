//! Ways out. Each is off until it is configured, and follows a reloaded config.

mod alerts;
pub mod forward;
pub mod home_assistant;
pub mod webhook;

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;
use rumqttc::v5::MqttOptions;

use crate::config::Config;
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::broker::{Backoff, Broker, Publisher};

/// What is sent to one outside broker.
trait Feed: Default {
    const PART: Part;
    const PAUSE: Duration;

    fn broker(config: &Config) -> Option<&Broker>;

    fn options(broker: &Broker, hub_id: &str) -> Result<MqttOptions>;

    async fn round(&mut self, hub: &Hub, hub_id: &str, publisher: &mut Publisher) -> Result<()>;
}

/// Runs for ever: a round, a pause, and after a failure a longer one each time.
async fn keep_feeding<F: Feed>(hub: &Hub) {
    let mut configs = hub.config.subscribe();
    loop {
        let broker = F::broker(&configs.borrow_and_update()).cloned();
        hub.health.recover(F::PART);
        tokio::select! {
            _ = async { configs.wait_for(|config| F::broker(config) != broker.as_ref()).await.map(drop) } => {}
            () = feed::<F>(hub, broker.as_ref()) => {}
        }
    }
}

async fn feed<F: Feed>(hub: &Hub, broker: Option<&Broker>) {
    let Some(broker) = broker else { return std::future::pending().await };
    let mut backoff = Backoff::default();
    loop {
        let Err(error) = until_failure::<F>(hub, broker, &mut backoff).await;
        hub.health.fail(F::PART, &error);
        backoff.wait().await;
    }
}

/// Rounds over one connection. Each that succeeds resets `backoff`.
async fn until_failure<F: Feed>(hub: &Hub, broker: &Broker, backoff: &mut Backoff) -> Result<Infallible> {
    let hub_id = hub.store.hub_id().await?;
    let mut feed = F::default();
    let mut publisher = Publisher::new(F::options(broker, &hub_id)?);
    loop {
        feed.round(hub, &hub_id, &mut publisher).await?;
        hub.health.recover(F::PART);
        *backoff = Backoff::default();
        publisher.idle(F::PAUSE).await;
    }
}
