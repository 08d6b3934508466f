//! `steady convert`

use std::path::PathBuf;

use anyhow::Result;
use steady_core::files::rows::{Format, Rows, SAMPLE_COLUMNS};

use super::flags::HintFlags;
use super::shared::stdout;
use crate::ingest::file::{RecordingFile, progress};

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    #[command(flatten)]
    hints: HintFlags,
}

pub fn run(args: Args) -> Result<()> {
    let hints = args.hints.assuming_utc();
    let mut file = RecordingFile::open(&args.file, &hints, &progress(std::slice::from_ref(&args.file)))?;
    let mut rows = Rows::new(stdout(), Format::Csv, SAMPLE_COLUMNS)?;
    let mut samples = Vec::new();
    let mut more = true;
    while more {
        samples.clear();
        more = file.read(&mut samples)?;
        rows.write_samples(&samples)?;
    }
    Ok(rows.finish()?)
}
