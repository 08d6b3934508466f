//! `steady score`

use std::path::PathBuf;

use anyhow::Result;

use super::shared::{load_models, stdout};
use crate::export::windows::{WINDOW_COLUMNS, window_cells};
use crate::motion::features;
use crate::motion::placement::Site;
use crate::motion::score::Scorer;
use crate::sources::file::{RecordingFile, progress};
use crate::wire::recording::Hints;
use crate::wire::rows::{Cell, Format, Rows};

/// Dyskinesia and bradykinesia surprise are distances from symptom-free movement, and are not
/// clinically validated.
#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// Add the 35 published features and the 6 that the built-in models use
    #[arg(long)]
    features: bool,
    /// Use this model file for its symptom; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// Where the sensor was worn. Hand symptoms are empty unless it was on the arm
    #[arg(long, value_enum, default_value_t)]
    site: Site,
    #[command(flatten)]
    hints: Hints,
}

pub fn run(args: Args) -> Result<()> {
    let models = load_models(&args.model)?;
    let hints = Hints { assume_utc: true, ..args.hints };
    let mut file = RecordingFile::open(&args.file, &hints, &progress(std::slice::from_ref(&args.file)))?;
    let extra = if args.features { features::COUNT } else { 0 };
    let mut rows =
        Rows::new(stdout(), Format::Csv, WINDOW_COLUMNS.into_iter().chain(features::names().take(extra)))?;
    let mut scorer = Scorer::default();
    file.each_window(|window| {
        let measured = scorer.measure(window, args.site, args.features || models.need_published());
        let features = measured.features[..extra].iter().map(|&value| Cell::from(value));
        Ok(rows.write(window_cells(&measured.scored(&models)).into_iter().chain(features))?)
    })?;
    Ok(rows.finish()?)
}
