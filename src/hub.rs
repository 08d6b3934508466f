//! What the parts of a running daemon share.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;

use crate::access::{Credentials, Throttle};
use crate::config::Config;
use crate::metrics::{Health, Metrics};
use crate::store::{Key, Store};

pub struct Hub {
    pub store: Store,
    pub metrics: Metrics,
    pub health: Health,
    pub throttle: Throttle,
    pub config: watch::Sender<Arc<Config>>,
    credentials: watch::Sender<Arc<Credentials>>,
    pub is_simulated: bool,
}

impl Hub {
    pub async fn new(store: Store, config: Config) -> Result<Arc<Hub>> {
        let hub = Hub {
            metrics: Metrics::new()?,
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

    pub async fn read_credentials(&self) -> Result<()> {
        let (devices, accounts) = (self.store.devices().await?, self.store.accounts().await?);
        self.credentials.send_replace(Arc::new(Credentials::new(
            self.store.is(Key::Locked).await?,
            &devices,
            accounts,
        )));
        Ok(())
    }
}
