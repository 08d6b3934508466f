//! The part of format 2 that SQL cannot do: recipes, checksums and the new layout of windows.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use sqlx::{Row, SqliteConnection};
use steady_core::blob;
use steady_core::digest;
use steady_core::domain::time::{Micros, UnixMinute};
use steady_core::motion::result::{self, Resolution, Scores, WindowResult};
use steady_core::motion::tremor::Tremor;
use steady_core::motion::window::HOP;

use crate::store::sql::{placeholders, to_json};

/// The one walking model that format 1 was written with.
const WALKING_MODEL: &str = "6ce7e730";
const OLD_WINDOW_BYTES: usize = 17;
const ROWS_AT_ONCE: u32 = 500;

pub async fn convert(tx: &mut SqliteConnection) -> Result<()> {
    let recipes = recipes(tx).await?;
    minutes(tx, &recipes).await?;
    sqlx::raw_sql("DROP TABLE old_minutes; DROP TABLE setups").execute(&mut *tx).await?;
    chunk_checksums(tx).await?;
    journal(tx).await?;
    sent_events(tx).await
}

/// The id of each setup's recipe.
async fn recipes(tx: &mut SqliteConnection) -> Result<HashMap<i64, i64>> {
    let query = "SELECT id, site IN ('wrist', 'hand', 'forearm'), models FROM setups ORDER BY id";
    let setups: Vec<(i64, bool, String)> = sqlx::query_as(query).fetch_all(&mut *tx).await?;
    let mut recipes = HashMap::new();
    for (setup, is_on_arm, models) in setups {
        let mut parts = BTreeMap::from([("signal", "1"), ("context", "1"), ("walking_model", WALKING_MODEL)]);
        parts.extend(
            ["tremor_model", "dyskinesia_model", "bradykinesia_model"].into_iter().zip(models.split(' ')),
        );
        // Off the arm these were not stored.
        if is_on_arm {
            parts.extend([("tremor_rule", "1"), ("surprise_features", "1")]);
        }
        let insert =
            "INSERT INTO recipes (parts) VALUES (?) ON CONFLICT DO UPDATE SET parts = parts RETURNING id";
        recipes.insert(setup, sqlx::query_scalar(insert).bind(to_json(&parts)).fetch_one(&mut *tx).await?);
    }
    Ok(recipes)
}

#[derive(Clone, Default)]
struct OldMinute {
    device: i64,
    minute: i64,
    setup: i64,
    frozen: bool,
    windows: Vec<u8>,
}

async fn minutes(tx: &mut SqliteConnection, recipes: &HashMap<i64, i64>) -> Result<()> {
    let mut last = OldMinute::default();
    loop {
        let query = "SELECT device, minute, setup, frozen, windows FROM old_minutes
                     WHERE (device, minute) > (?, ?) ORDER BY device, minute LIMIT ?";
        let query = sqlx::query_as(query).bind(last.device).bind(last.minute).bind(ROWS_AT_ONCE);
        let named =
            |(device, minute, setup, frozen, windows)| OldMinute { device, minute, setup, frozen, windows };
        let rows: Vec<OldMinute> = query.fetch_all(&mut *tx).await?.into_iter().map(named).collect();
        let Some(newest) = rows.last() else { return Ok(()) };
        last = newest.clone();
        let insert = format!(
            "INSERT INTO minutes (device, minute, recipe, frozen, windows) VALUES {}",
            placeholders(rows.len(), 5)
        );
        let mut insert = sqlx::query(sqlx::AssertSqlSafe(insert));
        for row in rows {
            // A damaged blob is carried over as it is. It then fails its checksum, and is set aside.
            let packed = old_windows(UnixMinute(row.minute), &row.windows)
                .map(|windows| blob::windows::pack(&windows));
            let recipe = recipes.get(&row.setup).context("a minute names an unknown setup")?;
            insert = insert
                .bind(row.device)
                .bind(row.minute)
                .bind(recipe)
                .bind(row.frozen)
                .bind(packed.unwrap_or(row.windows));
        }
        insert.execute(&mut *tx).await?;
    }
}

/// Each window had: its slot (bits 0 to 4), context (5 and 6) and whether it was judged (7); cadence;
/// posture; then motion, tremor's frequency and amplitude, and three surprises, in 16 bits each.
fn old_windows(minute: UnixMinute, body: &[u8]) -> Option<Vec<WindowResult>> {
    let (windows, []) = body.as_chunks::<OLD_WINDOW_BYTES>() else { return None };
    let window = |bytes: &[u8; OLD_WINDOW_BYTES]| {
        let wide = |offset: usize| u16::from_le_bytes([bytes[offset], bytes[offset + 1]]);
        let slot = Some(bytes[0] & 31).filter(|&slot| slot < 24)?;
        let contexts = [result::Context::Rest, result::Context::Moving, result::Context::Walking];
        let mut scores = Scores::NONE;
        for (column, offset) in [(0, 11), (1, 13), (2, 15)] {
            scores.set(column, Some(wide(offset) as i16));
        }
        let tremor = Tremor {
            hz: Resolution::FREQUENCY.value(wide(7).into()),
            g: Resolution::MOTION.value(wide(9).into()),
        };
        Some(WindowResult {
            start: minute.start() + Micros::from(slot) * HOP,
            context: *contexts.get(usize::from(bytes[0] >> 5 & 3))?,
            judged: bytes[0] >> 7 == 1,
            steps_per_minute: Some(bytes[1]).filter(|&steps| steps > 0),
            posture_g: [2, 3, 4].map(|offset| Resolution::POSTURE.value((bytes[offset] as i8).into())),
            motion_g: Resolution::MOTION.value(wide(5).into()),
            tremor: (tremor.hz > 0.0).then_some(tremor),
            scores,
            ..WindowResult::AT_REST
        })
    };
    let windows: Vec<WindowResult> = windows.iter().map(window).collect::<Option<_>>()?;
    windows.is_sorted_by(|a, b| a.start < b.start).then_some(windows)
}

async fn chunk_checksums(tx: &mut SqliteConnection) -> Result<()> {
    let mut last = 0;
    loop {
        let query = sqlx::query("SELECT id, body FROM chunks WHERE id > ? ORDER BY id LIMIT ?");
        let mut rows = query.bind(last).bind(ROWS_AT_ONCE).fetch(&mut *tx);
        let mut sums: Vec<(i64, u32)> = Vec::new();
        while let Some(row) = rows.try_next().await? {
            sums.push((row.try_get(0)?, blob::checksum(row.try_get(1)?)));
        }
        drop(rows);
        let Some(&(newest, _)) = sums.last() else { return Ok(()) };
        last = newest;
        let insert =
            "INSERT INTO early_checksums (chunk, checksum) SELECT value ->> 0, value ->> 1 FROM json_each(?)";
        sqlx::query(insert).bind(to_json(&sums)).execute(&mut *tx).await?;
    }
}

async fn journal(tx: &mut SqliteConnection) -> Result<()> {
    let ids: Vec<i64> = sqlx::query_scalar("SELECT id FROM journal").fetch_all(&mut *tx).await?;
    for id in ids {
        let body =
            sqlx::query_scalar("SELECT body FROM journal WHERE id = ?").bind(id).fetch_one(&mut *tx).await?;
        sqlx::query("UPDATE journal SET body = ? WHERE id = ?")
            .bind(blob::seal(body))
            .bind(id)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

async fn sent_events(tx: &mut SqliteConnection) -> Result<()> {
    let query = "SELECT subject, sent_id, t, until, kind, symptom, rating, text FROM events WHERE id_from IS NOT NULL";
    for row in sqlx::query(query).fetch_all(&mut *tx).await? {
        let (subject, sent_id, t, until, kind, symptom, rating, text): (
            i64,
            String,
            i64,
            i64,
            String,
            String,
            u8,
            String,
        ) = sqlx::FromRow::from_row(&row)?;
        let digest = digest::hex(to_json(&(sent_id, t, until, kind, symptom, rating, text)).as_bytes());
        let insert = sqlx::query("INSERT OR IGNORE INTO sent_events (subject, digest) VALUES (?, ?)");
        insert.bind(subject).bind(&digest[..32]).execute(&mut *tx).await?;
    }
    Ok(())
}
