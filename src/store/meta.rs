//! Single facts about the hub.

use std::net::SocketAddr;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

use super::database::Store;
use super::sql::{Tx, from_json, to_json};

#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// A random name for this data folder.
    HubId,
    /// Rises whenever a command changes what a running daemon must read again.
    Generation,
    /// How long daemons have run here, in seconds. Unlike the wall clock, it cannot jump.
    RunSeconds,
    /// Credentials have been made. It stays set, so revoking the last one opens nothing.
    Locked,
    /// The folder holds a demonstration.
    Simulated,
    Running,
    Network,
    Invitation,
    /// The address for alerts that an administrator chose on the pages.
    Webhook,
    ProgressionModel,
    /// The topic filters that the broker's session for this hub holds.
    Subscriptions,
    /// The discovery topics that Home Assistant's broker may be retaining.
    Announced,
    /// Rises with each [`Store::sync`].
    Syncs,
    /// The recipe of the build that last ran here, with the built-in models.
    WindowsVersion,
    RollUpVersion,
}

impl Key {
    pub(super) fn stored(self) -> &'static str {
        match self {
            Key::HubId => "HubId",
            Key::Generation => "Generation",
            Key::RunSeconds => "RunSeconds",
            Key::Locked => "Locked",
            Key::Simulated => "Simulated",
            Key::Running => "Running",
            Key::Network => "Network",
            Key::Invitation => "Invitation",
            Key::Webhook => "Webhook",
            Key::ProgressionModel => "ProgressionModel",
            Key::Subscriptions => "Subscriptions",
            Key::Announced => "Announced",
            Key::Syncs => "TestWrites",
            Key::WindowsVersion => "WindowsVersion",
            Key::RollUpVersion => "RollUpVersion",
        }
    }
}

/// What the daemon tells `steady status` about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Running {
    pub http: String,
    pub mqtt: String,
    /// What keeps it from being ready.
    pub problem: Option<String>,
    #[serde(default)]
    pub failed_connections: Vec<String>,
}

/// Set by `steady network open`. The config's own addresses take precedence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub http: SocketAddr,
    pub mqtt: SocketAddr,
    /// The address by which phones reach the hub.
    pub host: String,
}

pub(super) async fn get<T: DeserializeOwned>(
    connection: &mut SqliteConnection,
    key: Key,
) -> Result<Option<T>> {
    let query = sqlx::query_scalar("SELECT value FROM meta WHERE key = ?").bind(key.stored());
    query.fetch_optional(connection).await?.map(|value: String| from_json(&value)).transpose()
}

pub(super) async fn set(connection: &mut SqliteConnection, key: Key, value: &impl Serialize) -> Result<()> {
    let query = sqlx::query("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)");
    query.bind(key.stored()).bind(to_json(value)).execute(connection).await?;
    Ok(())
}

pub(super) async fn add(connection: &mut SqliteConnection, key: Key, amount: i64) -> Result<i64> {
    let sum = get::<i64>(connection, key).await?.unwrap_or(0) + amount;
    set(connection, key, &sum).await?;
    Ok(sum)
}

/// Commits a change that a running daemon must notice.
pub(super) async fn announce(mut tx: Tx) -> Result<()> {
    add(&mut tx, Key::Generation, 1).await?;
    Ok(tx.commit().await?)
}

impl Store {
    pub async fn get<T: DeserializeOwned>(&self, key: Key) -> Result<Option<T>> {
        get::<Option<T>>(&mut *self.readers.acquire().await?, key).await.map(Option::flatten)
    }

    pub async fn set(&self, key: Key, value: &impl Serialize) -> Result<()> {
        let mut tx = self.write().await?;
        set(&mut tx, key, value).await?;
        Ok(tx.commit().await?)
    }

    /// Writes and syncs, which makes every earlier commit durable, and shows that the disk takes writes.
    pub async fn sync(&self) -> Result<()> {
        self.raise(Key::Syncs, 1).await
    }

    pub(super) async fn raise(&self, key: Key, amount: i64) -> Result<()> {
        let mut tx = self.write().await?;
        add(&mut tx, key, amount).await?;
        Ok(tx.commit().await?)
    }

    pub async fn is(&self, key: Key) -> Result<bool> {
        Ok(self.get(key).await? == Some(true))
    }

    pub async fn hub_id(&self) -> Result<String> {
        if let Some(id) = self.get(Key::HubId).await? {
            return Ok(id);
        }
        let id = format!("{:012x}", rand::random::<u64>() >> 16);
        self.set(Key::HubId, &id).await?;
        Ok(id)
    }
}
