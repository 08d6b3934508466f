//! `steady score`

use std::path::PathBuf;

use anyhow::Result;
use steady_core::domain::placement::Site;
use steady_core::files::rows::{Cell, Format, Rows};
use steady_core::measures::{self, as_worn};
use steady_core::motion::features;
use steady_core::motion::score::Scorer;

use super::shared::{load_models, stdout};
use crate::cli::flags::{HintFlags, one_of};
use crate::ingest::file::{RecordingFile, progress};
use crate::query::windows;

/// Dyskinesia and bradykinesia surprise are distances from symptom-free movement, and are not
/// clinically validated.
#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// Add the 35 published features and the 7 made for the symptoms
    #[arg(long)]
    features: bool,
    /// Use this model file for its symptom; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// Where the sensor was worn. Hand symptoms are empty unless it was on the arm
    #[arg(long, default_value = "wrist", value_parser = one_of::<Site>())]
    site: Site,
    #[command(flatten)]
    hints: HintFlags,
}

pub fn run(args: Args) -> Result<()> {
    let models = load_models(&args.model)?;
    let hints = args.hints.assuming_utc();
    let mut file = RecordingFile::open(&args.file, &hints, &progress(std::slice::from_ref(&args.file)))?;
    let extra = if args.features { features::COUNT } else { 0 };
    let mut rows = Rows::new(stdout(), Format::Csv, windows::columns(features::names().take(extra)))?;
    let mut scorer = Scorer::default();
    file.each_window(|window| {
        let measured = measures::score(&mut scorer, window, &models, args.features);
        let features = measured.features[..extra].iter().map(|&value| Cell::from(value));
        Ok(rows.write(windows::cells(&as_worn(measured.result, args.site), features))?)
    })?;
    Ok(rows.finish()?)
}
