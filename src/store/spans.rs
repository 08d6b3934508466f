//! What is known of spans of a device's time, beyond its samples.

use std::ops::Range;

use anyhow::Result;
use sqlx::SqliteConnection;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::time::{HOUR, Micros, UnixHour};

use super::database::Store;
use super::stale;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SpanKind {
    /// The logger slept because nothing moved.
    Idle,
    /// The messages stated another rate than the true one.
    WrongRate,
}

pub(super) async fn insert(
    tx: &mut SqliteConnection,
    device: DeviceId,
    kind: SpanKind,
    span: &Range<Micros>,
) -> Result<()> {
    let query = sqlx::query("INSERT OR IGNORE INTO spans (device, kind, t, until) VALUES (?, ?, ?, ?)");
    query.bind(device.0).bind(<&str>::from(kind)).bind(span.start).bind(span.end).execute(&mut *tx).await?;
    let times = span.clone().step_by(HOUR as usize).chain([span.end]);
    stale::mark_derived_hours(tx, &times.map(|t| (device, UnixHour::of(t))).collect()).await
}

impl Store {
    /// Those that hold any of `within`, in order.
    pub async fn spans(
        &self,
        device: DeviceId,
        kind: SpanKind,
        within: &Range<Micros>,
    ) -> Result<Vec<Range<Micros>>> {
        let query = sqlx::query_as(
            "SELECT t, until FROM spans WHERE device = ? AND kind = ? AND until > ? AND t < ? ORDER BY until",
        );
        let query = query.bind(device.0).bind(<&str>::from(kind)).bind(within.start).bind(within.end);
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(|(t, until)| t..until).collect())
    }
}
