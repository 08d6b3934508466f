//! `steady backup` and `steady restore`

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;

use super::shared;
use crate::config::{Addresses, Location};

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new file, or a folder to put a dated one in
    #[arg(default_value = ".")]
    to: PathBuf,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file from `steady backup`. The daemon must be stopped
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

fn stamp() -> String {
    jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string()
}

pub async fn backup(args: BackupArgs) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let path = if args.to.is_dir() { args.to.join(format!("steady-{}.db", stamp())) } else { args.to };
    store.back_up(&path).await?;
    eprintln!("The backup passed its integrity check. It holds health data: keep it private.");
    Ok(writeln!(stdout(), "{}", path.display())?)
}

pub async fn restore(args: RestoreArgs) -> Result<()> {
    let dir = args.location.load(&Addresses::default())?.data_dir()?;
    let aside = crate::store::restore(&args.file, &dir, &stamp()).await?;
    eprintln!("Restored {} into {}.", args.file.display(), dir.display());
    aside.inspect(|aside| {
        eprintln!("The database that was there is now {}; delete it once all is well.", aside.display())
    });
    Ok(())
}
