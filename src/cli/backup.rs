//! `steady backup` and `steady restore`

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;

use crate::config::{Addresses, Location};
use crate::platform::files::hand_over;
use crate::store::Contents;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new file, or a folder to put a dated one in
    #[arg(default_value = ".")]
    to: PathBuf,
    /// Leave out the raw samples, but for those under a label. All results and entries are kept
    #[arg(long)]
    without_samples: bool,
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
    let dir = args.location.load(&Addresses::default())?.data_dir()?;
    let contents = if args.without_samples { Contents::WithoutSamples } else { Contents::Everything };
    let path = if args.to.is_dir() { args.to.join(format!("steady-{}.db", stamp())) } else { args.to };
    crate::store::back_up(&dir, &path, contents).await?;
    hand_over(&path);
    eprintln!("The backup passed its integrity check. It holds health data: keep it private.");
    Ok(writeln!(stdout(), "{}", path.display())?)
}

pub async fn restore(args: RestoreArgs) -> Result<()> {
    let config = args.location.load(&Addresses::default())?;
    args.location.make_service_folder(&config)?;
    let dir = config.data_dir()?;
    let restored = crate::store::restore(&args.file, &dir, &stamp()).await?;
    eprintln!("Restored {} into {}.", args.file.display(), dir.display());
    if let Some(replaced) = restored.replaced {
        eprintln!("The database that was there is now {}; delete it once all is well.", replaced.display());
    }
    for name in restored.erased {
        eprintln!(
            "{name} was erased after this backup, and is back. To undo that: steady subject erase {name}"
        );
    }
    for holder in restored.ended {
        eprintln!(
            "The secret of {holder} was ended after this backup, and stays ended. Add it again for a new one."
        );
    }
    Ok(())
}
