//! Window results, a row for each device and minute, and the recipes that they were made by.

use std::ops::RangeInclusive;

use anyhow::Result;
use sqlx::Row;
use steady_core::blob;
use steady_core::domain::ids::{DeviceId, RecipeId};
use steady_core::domain::time::UnixMinute;
use steady_core::measures::{Recipe, Recipes};
use steady_core::rollup::minute::Windows;

use super::damage::Damaged;
use super::database::Store;
use super::sql::{from_json, to_json};

/// A stored minute, without its windows.
#[derive(Clone, Copy, Debug)]
pub struct MinuteMark {
    pub minute: UnixMinute,
    pub recipe: RecipeId,
    /// Some of its samples have expired, so it cannot be computed again.
    pub frozen: bool,
}

impl Store {
    pub async fn recipes(&self) -> Result<Recipes> {
        let rows: Vec<(i64, String)> =
            sqlx::query_as("SELECT id, parts FROM recipes").fetch_all(&self.readers).await?;
        rows.into_iter().map(|(id, parts)| Ok((RecipeId(id), from_json(&parts)?))).collect()
    }

    pub async fn add_recipe(&self, recipe: &Recipe) -> Result<RecipeId> {
        let mut tx = self.write_unsynced().await?;
        let query =
            "INSERT INTO recipes (parts) VALUES (?) ON CONFLICT DO UPDATE SET parts = parts RETURNING id";
        let id = sqlx::query_scalar(query).bind(to_json(recipe)).fetch_one(&mut *tx).await?;
        tx.commit().await?;
        Ok(RecipeId(id))
    }

    /// The first `limit` of `minutes` that have windows, in order.
    pub async fn windows(
        &self,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
        limit: u32,
    ) -> Result<Vec<Windows>> {
        let query = "SELECT minute, recipe, CAST(windows AS BLOB) FROM minutes
                     WHERE device = ? AND minute BETWEEN ? AND ? ORDER BY minute LIMIT ?";
        let query =
            sqlx::query(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0).bind(limit);
        let mut found = Vec::new();
        for row in query.fetch_all(&self.readers).await? {
            let minute = UnixMinute(row.try_get(0)?);
            let body: &[u8] = row.try_get(2)?;
            match blob::windows::unpack(minute, body) {
                Ok(results) => found.push(Windows { minute, recipe: RecipeId(row.try_get(1)?), results }),
                Err(_) => self.set_aside(Damaged::Minutes { device, minute }, body).await,
            }
        }
        Ok(found)
    }

    /// The first `limit` of `minutes` that have windows, in order.
    pub async fn minute_marks(
        &self,
        device: DeviceId,
        minutes: RangeInclusive<UnixMinute>,
        limit: u32,
    ) -> Result<Vec<MinuteMark>> {
        let query = "SELECT minute, recipe, frozen FROM minutes WHERE device = ? AND minute BETWEEN ? AND ? ORDER BY minute LIMIT ?";
        let query =
            sqlx::query_as(query).bind(device.0).bind(minutes.start().0).bind(minutes.end().0).bind(limit);
        let named = |(minute, recipe, frozen)| MinuteMark {
            minute: UnixMinute(minute),
            recipe: RecipeId(recipe),
            frozen,
        };
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(named).collect())
    }
}
