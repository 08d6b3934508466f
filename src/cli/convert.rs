//! `steady convert`

use std::path::PathBuf;

use anyhow::Result;

use super::shared::stdout;
use crate::sources::file::{RecordingFile, progress};
use crate::wire::recording::Hints;
use crate::wire::rows::{Format, Rows, SAMPLE_COLUMNS};

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(args: Args) -> Result<()> {
    let hints = Hints { assume_utc: true, ..args.hints };
    let mut file = RecordingFile::open(&args.file, &hints, &progress(std::slice::from_ref(&args.file)))?;
    let (mut rows, mut samples, mut more) =
        (Rows::new(stdout(), Format::Csv, SAMPLE_COLUMNS)?, Vec::new(), true);
    while more {
        samples.clear();
        more = file.read(&mut samples)?;
        rows.write_samples(&samples)?;
    }
    Ok(rows.finish()?)
}
