//! What the parts of a running daemon share.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;

use crate::access::{Credentials, Throttle};
use crate::config::Config;
use crate::metrics::{Health, Metrics};
use crate::platform::failures::Failures;
use crate::store::{Key, Store};

pub struct Hub {
    pub store: Store,
    pub metrics: Metrics,
    pub health: Health,
    pub failed_connections: Failures,
    pub throttle: Throttle,
    pub config: watch::Sender<Arc<Config>>,
    credentials: watch::Sender<Arc<Credentials>>,
    pub is_simulated: bool,
}

impl Hub {
    pub async fn new(store: Store, config: Config) -> Result<Arc<Hub>> {
        let metrics = Metrics::new()?;
        let hub = Hub {
            failed_connections: Failures::new(metrics.failed_connections.clone()),
            metrics,
            health: Health::default(),
            throttle: Throttle::default(),
            config: watch::Sender::new(Arc::new(config)),
            credentials: watch::Sender::default(),
            is_simulated: store.is(Key::Simulated).await?,
            store,
        };
        hub.read_credentials().await?;
        Ok(Arc::new(hub))
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.borrow().clone()
    }

    pub fn credentials(&self) -> Arc<Credentials> {
        self.credentials.borrow().clone()
    }

    /// Returns once some device may use the plain port, or once none may.
    pub async fn until_plain_port_is(&self, is_wanted: bool) {
        // The sender is this hub's, so it cannot have gone.
        let _ = self
            .credentials
            .subscribe()
            .wait_for(|credentials| credentials.wants_plain_port() == is_wanted)
            .await;
    }

    pub async fn read_credentials(&self) -> Result<()> {
        let devices = self.store.devices().await?;
        let accounts = self.store.accounts().await?;
        self.credentials.send_replace(Arc::new(Credentials::new(
            self.store.is(Key::Locked).await?,
            &devices,
            accounts,
        )));
        Ok(())
    }
}
