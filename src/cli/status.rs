//! `steady status`

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::shared::{self, print_table};
use crate::attention::{ago, notices, recent_damage, silent_routes};
use crate::config::{Config, Location};
use crate::derive::{self, Keep};
use crate::platform::system;
use crate::platform::tls::Identity;
use crate::query::problems;
use crate::report::words::{self, count};
use crate::store::{Key, Running, SLOW_DISK, Scope, Store};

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
    print_hub(&config, &store, fault.as_deref()).await?;
    print_devices(&config, &store, fault.is_none()).await?;
    print_refusals(&store, args.refusals).await?;
    ensure!(is_sound, "damaged data was found in the last week");
    Ok(())
}

/// `fault` is why the store takes no writes.
async fn print_hub(config: &Config, store: &Store, fault: Option<&str>) -> Result<()> {
    let mut out = stdout();
    match store.get::<Running>(Key::Running).await?.filter(|_| store.has_daemon()) {
        Some(Running { http, mqtt, problem, failed_connections }) => {
            writeln!(out, "Daemon     running\nPages      {http}\nMQTT       {mqtt}")?;
            for problem in problem.into_iter().chain(failed_connections) {
                writeln!(out, "Problem    {problem}")?;
            }
        }
        None => writeln!(out, "Daemon     not running")?,
    }
    if let Some(fault) = fault {
        writeln!(out, "Problem    {fault}")?;
    }
    let free = store.free_bytes().map_or("unknown".into(), megabytes);
    writeln!(out, "Data       {} ({}; {free} free)", store.dir().display(), megabytes(store.bytes()))?;
    writeln!(
        out,
        "Samples    {}, {}",
        megabytes(store.sample_bytes().await?),
        kept(Keep::new(&config.retention, store))
    )?;
    for copy in store.migration_copies() {
        writeln!(out, "Old copy   {}, from before an upgrade; delete it once all is well", copy.display())?;
    }
    let days_waiting = derive::days_waiting(store, Scope::Hub, system::now()).await?;
    if days_waiting > 0 {
        let by_whom = if store.has_daemon() { "" } else { " Start the daemon, or run `steady rescore`." };
        writeln!(out, "History    {}{by_whom}", words::recomputing(days_waiting))?;
    }
    let access = if store.is(Key::Locked).await? { "credentials required" } else { "open, on loopback only" };
    writeln!(out, "Access     {access}")?;
    if let Some(id) = store.get::<String>(Key::HubId).await? {
        writeln!(out, "Hub id     {id}")?;
    }
    if Identity::own_expires_soon(store.dir()) {
        writeln!(out, "Problem    the certificate is about to expire; run `steady network open --renew`")?;
    }
    if store.is(Key::Simulated).await? {
        writeln!(out, "Simulated  all data here is simulated")?;
    }
    Ok(())
}

async fn print_devices(config: &Config, store: &Store, is_writable: bool) -> Result<()> {
    let mut out = stdout();
    let now = system::now();
    let devices = store.devices().await?;
    let held = store.held().await?;
    if devices.is_empty() {
        writeln!(out, "\nNo devices yet. Try `steady simulate`, or add one with `steady device add`.")?;
    } else {
        writeln!(out)?;
        super::device::print_devices(&devices)?;
    }
    for notice in silent_routes(config, &devices) {
        writeln!(out, "! {notice}")?;
    }
    for device in &devices {
        for notice in notices(device, held.get(&device.id).copied().unwrap_or(0), &config.alerts, now) {
            writeln!(out, "! {}: {}", device.full_name(), notice.text)?;
        }
    }
    // A daemon rolls up what nobody looks at only every two hours, and a fleet cannot afford more.
    let refreshes = is_writable && devices.len() <= MOST_DEVICES_REFRESHED;
    for subject in store.subjects().await? {
        if refreshes && let Err(error) = derive::refresh(store, subject.id, now).await {
            writeln!(out, "! {}: {}", subject.name, crate::store::problem(&error))?;
        }
        for (device, notices) in problems::notices(store, &subject, now).await? {
            for notice in notices {
                writeln!(out, "! {}/{device}: {}", subject.name, notice.text)?;
            }
        }
    }
    Ok(())
}

async fn print_refusals(store: &Store, most: usize) -> Result<()> {
    let totals = store.refusal_totals().await?;
    if totals.is_empty() {
        return Ok(());
    }
    let totals: Vec<String> = totals.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    writeln!(stdout(), "\nRefused messages: {}", totals.join(", "))?;
    let now = system::now();
    let latest = store.refusals().await?.into_iter().take(most);
    let rows = latest.map(|one| {
        [ago(one.at, now), one.topic, one.bytes.to_string(), one.reason.name().into(), one.detail]
    });
    print_table(["WHEN", "TOPIC", "BYTES", "REASON", "DETAIL"], rows.collect())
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
