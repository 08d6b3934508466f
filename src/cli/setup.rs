//! `steady setup`

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{network, shared};
use crate::config::{Config, Location, SERVICE_DIR};
use crate::daemon::listeners::Listeners;
use crate::manage::users;
use crate::platform::system;
use crate::store::{Key, Running, Store};

/// Run it again for a new link, as after a forgotten password.
#[derive(clap::Args)]
pub struct Args {
    /// The address or name by which phones reach the hub [default: the name given before, or else its address on the default route]
    #[arg(long)]
    host: Option<String>,
    /// Only print the link, and leave the hub listening where it does
    #[arg(long, conflicts_with_all = ["host", "service"])]
    link_only: bool,
    /// The systemd unit to restart [default: steady, if this is the packaged service's hub]
    #[arg(long, value_parser = shared::id, value_name = "UNIT")]
    service: Option<String>,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (config, store) = shared::open_or_create(&args.location).await?;
    let opening = match args.link_only {
        true => None,
        false => Some(network::Opening::plan(&config, &store, args.host).await?),
    };
    let code = users::invite(&store, system::now()).await?;
    let mut next_step = (!store.has_daemon()).then(|| "Start the hub first: steady run".to_owned());
    if let Some(opening) = opening {
        opening.carry_out(&config, &store, false).await?;
        let is_packaged = store.dir() == Path::new(SERVICE_DIR) && Path::new("/run/systemd/system").exists();
        next_step = match args.service.or(is_packaged.then(|| "steady".into())) {
            Some(unit) => restart(&unit)
                .err()
                .map(|error| format!("{error:#}. First run: sudo systemctl restart {unit}")),
            None => next_step.or(Some("Stop the hub and start it again first.".into())),
        };
    }
    network::print_address(&format!(
        "{}/setup?code={code}",
        address(&config, &store, args.link_only).await?
    ))?;
    eprintln!("Open this link on a phone to choose a password. It works once, for an hour.");
    eprintln!(
        "From now on every listener requires credentials. Do not forward the hub's ports from the internet."
    );
    if let Some(step) = next_step {
        eprintln!("{step}");
    }
    Ok(())
}

/// Returns once the service is ready.
fn restart(unit: &str) -> Result<()> {
    let restarted = Command::new("systemctl").args(["--no-ask-password", "restart", unit]).status();
    ensure!(restarted.is_ok_and(|status| status.success()), "The service could not be restarted");
    Ok(())
}

async fn address(config: &Config, store: &Store, is_unchanged: bool) -> Result<String> {
    let planned = Listeners::of(config, store).await?.urls();
    let running = store.get::<Running>(Key::Running).await?.filter(|_| is_unchanged && store.has_daemon());
    Ok(running.unwrap_or(planned).http)
}
