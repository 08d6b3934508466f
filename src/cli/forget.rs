//! `steady forget`

use anyhow::{Result, ensure};

use super::shared::{self, PeriodFlags};
use crate::config::Location;
use crate::derive;
use crate::manage::forgetting::in_words;
use crate::platform::system;
use crate::store::Amounts;

/// Doses, notes and ratings stay. `steady subject erase` removes a person wholly.
#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    subject: String,
    /// Only this device's data [default: all]
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    period: PeriodFlags,
    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let subject = store.subject(&args.subject).await?;
    let span = args.period.span(&subject.calendar)?;
    let (forgetting, amounts) =
        derive::plan_forgetting(&store, &subject, args.device.as_deref(), span, system::now()).await?;
    if amounts == Amounts::default() {
        eprintln!("There is no such data, so nothing was deleted.");
        return Ok(());
    }
    let whose = args.device.map_or(subject.name.clone(), |device| format!("{}/{device}", subject.name));
    eprintln!("This deletes from {whose}: {}. All that was computed from them goes too.", in_words(amounts));
    ensure!(
        args.yes || shared::ask("It cannot be undone. Type yes to go on: ")?.eq_ignore_ascii_case("yes"),
        "nothing was deleted; type yes when asked, or give --yes"
    );
    derive::forget(&store, &forgetting, system::now()).await?;
    eprintln!("Deleted. Backups and exports still hold that data.");
    for copy in store.migration_copies() {
        eprintln!("So does {}, which an upgrade left; delete it if all is well.", copy.display());
    }
    Ok(())
}
