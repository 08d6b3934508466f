//! `steady status`

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::Result;
use anyhow::anyhow;
use anyhow::ensure;

use super::shared::{self, print_table};
use crate::attention::{ago, notices, recent_damage, silent_routes};
use crate::config::Location;
use crate::derive;
use crate::derive::Keep;
use crate::platform::system;
use crate::query::problems;
use crate::report::words::{self, count};
use crate::store::SLOW_DISK;
use crate::store::Scope;
use crate::store::{Key, Running, Store};

const MOST_DEVICES_REFRESHED: usize = 50;
const SLOW_WRITE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// How many of the latest refused messages to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    refusals: usize,
    /// Also check every page and every checksum, which reads the whole file
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    location: Location,
}

/// Takes in the newest samples. A daemon whose store takes no writes could not have written that
/// down, so a write is tried here too.
async fn settle(store: &Store) -> Result<()> {
    let shards = store.unsettled_shards().await?;
    if store.has_daemon() || !shards.is_empty() {
        tokio::time::timeout(SLOW_WRITE, store.sync()).await.map_err(|_| anyhow!(SLOW_DISK))??;
    }
    for shard in shards {
        derive::settle(store, shard, system::now()).await?;
    }
    Ok(())
}

/// Returns whether all is sound.
async fn check(store: &Store) -> Result<bool> {
    store.check_pages(true).await?;
    derive::verify(store).await?;
    let is_sound = store.devices().await?.iter().all(|device| recent_damage(device, system::now()).is_none());
    match store.set_aside_count().await? {
        0 => writeln!(stdout(), "Integrity  ok")?,
        blobs => writeln!(
            stdout(),
            "Integrity  {} set aside; the rest is sound",
            count(blobs as usize, "damaged blob")
        )?,
    }
    Ok(is_sound)
}

pub async fn run(args: Args) -> Result<()> {
    let (config, store) = shared::open(&args.location).await?;
    let fault = settle(&store).await.err().map(|error| crate::store::problem(&error));
    let is_sound = !args.check || check(&store).await?;
    let (mut out, now) = (stdout(), system::now());
    match store.get::<Running>(Key::Running).await?.filter(|_| store.has_daemon()) {
        Some(Running { http, mqtt, problem, failed_connections }) => {
            writeln!(out, "Daemon     running\nPages      {http}\nMQTT       {mqtt}")?;
            for problem in problem.into_iter().chain(failed_connections) {
                writeln!(out, "Problem    {problem}")?;
            }
        }
        None => writeln!(out, "Daemon     not running")?,
    }
    fault.as_ref().map_or(Ok(()), |fault| writeln!(out, "Problem    {fault}"))?;

    let free = store.free_bytes().map_or("unknown".into(), megabytes);
    writeln!(out, "Data       {} ({}; {free} free)", store.dir().display(), megabytes(store.bytes()))?;
    writeln!(
        out,
        "Samples    {}, {}",
        megabytes(store.sample_bytes().await?),
        kept(Keep::new(&config.retention, &store))
    )?;
    for copy in store.migration_copies() {
        writeln!(out, "Old copy   {}, from before an upgrade; delete it once all is well", copy.display())?;
    }
    let days_waiting = derive::days_waiting(&store, Scope::Hub, now).await?;
    if days_waiting > 0 {
        let by_whom = if store.has_daemon() { "" } else { " Start the daemon, or run `steady rescore`." };
        writeln!(out, "History    {}{by_whom}", words::recomputing(days_waiting))?;
    }
    writeln!(
        out,
        "Access     {}",
        if store.is(Key::Locked).await? { "credentials required" } else { "open, on loopback only" }
    )?;
    if let Some(id) = store.get::<String>(Key::HubId).await? {
        writeln!(out, "Hub id     {id}")?;
    }
    if crate::platform::tls::Identity::own_expires_soon(store.dir()) {
        writeln!(out, "Problem    the certificate is about to expire; run `steady network open --renew`")?;
    }
    if store.is(Key::Simulated).await? {
        writeln!(out, "Simulated  all data here is simulated")?;
    }

    let (devices, held) = (store.devices().await?, store.held().await?);
    if devices.is_empty() {
        writeln!(out, "\nNo devices yet. Try `steady simulate`, or add one with `steady device add`.")?;
    } else {
        writeln!(out)?;
        super::device::print_devices(&devices)?;
    }
    for notice in silent_routes(&config, &devices) {
        writeln!(out, "! {notice}")?;
    }
    for device in &devices {
        for notice in notices(device, held.get(&device.id).copied().unwrap_or(0), &config.alerts, now) {
            writeln!(out, "! {}/{}: {}", device.subject, device.name, notice.text)?;
        }
    }

    for subject in store.subjects().await? {
        // A daemon rolls up what nobody looks at only every two hours, and a fleet cannot afford more.
        if fault.is_none()
            && devices.len() <= MOST_DEVICES_REFRESHED
            && let Err(error) = derive::refresh(&store, subject.id, now).await
        {
            writeln!(out, "! {}: {}", subject.name, crate::store::problem(&error))?;
        }
        for (device, notices) in problems::notices(&store, &subject, now).await? {
            for notice in notices {
                writeln!(out, "! {}/{device}: {}", subject.name, notice.text)?;
            }
        }
    }
    let totals = store.refusal_totals().await?;
    if !totals.is_empty() {
        let totals: Vec<String> = totals.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        writeln!(out, "\nRefused messages: {}", totals.join(", "))?;
        let latest = store.refusals().await?.into_iter().take(args.refusals);
        let rows = latest.map(|one| {
            [ago(one.at, now), one.topic, one.bytes.to_string(), one.reason.name().into(), one.detail]
        });
        print_table(["WHEN", "TOPIC", "BYTES", "REASON", "DETAIL"], rows.collect())?;
    }
    ensure!(is_sound, "damaged data was found in the last week");
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn kept(keep: Keep) -> String {
    let size = keep.bytes.map(|bytes| format!(" up to {}", megabytes(bytes)));
    let age = keep.age.map(|age| format!(" for {} days", age.as_secs_f64() / 86_400.0));
    match (size, age) {
        (None, None) => "kept for ever".into(),
        (size, age) => format!("kept{}{}", size.unwrap_or_default(), age.unwrap_or_default()),
    }
}
