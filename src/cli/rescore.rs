//! `steady rescore`

use std::time::Instant;

use anyhow::Result;

use super::shared::{self, Period};
use crate::config::Location;
use crate::system;

#[derive(clap::Args)]
pub struct Args {
    /// Only this subject
    #[arg(long)]
    subject: Option<String>,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let subjects = match &args.subject {
        Some(name) => vec![store.subject(name).await?],
        None => store.subjects().await?,
    };
    for subject in &subjects {
        for device in store.devices_of(subject).await? {
            store.mark_for_rescore(&device, args.period.span(&subject.calendar)?).await?;
        }
    }
    let (spinner, shares_store, mut began) =
        (indicatif::ProgressBar::new_spinner(), store.has_daemon(), Instant::now());
    while let Some(windows) = store.rescore_some(None).await? {
        spinner.inc(windows);
        spinner.set_message(format!("{} windows", spinner.position()));
        if shares_store {
            tokio::time::sleep(began.elapsed() / 2).await;
            began = Instant::now();
        }
    }
    spinner.finish_and_clear();
    store.catch_up(None, system::now()).await?;
    eprintln!("Rescored all windows whose samples are still kept. Older results stay as they were.");
    Ok(())
}
