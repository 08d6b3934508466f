//! `steady model fit-walking`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use steady_core::motion::model::Provenance;
use steady_core::motion::walking::WalkingModel;

use super::files::Files;
use crate::cli::shared;

/// A week of labelled movement. All of it is held, at 1.5 kB a window and as much again in copies.
const MAX_WALKING_WINDOWS: usize = 250_000;

#[derive(clap::Args)]
pub struct Walking {
    #[arg(long, value_name = "FILE", requires = "recording")]
    output: PathBuf,
    #[command(flatten)]
    files: Files,
}

pub fn walking(Walking { output, files }: Walking) -> Result<()> {
    let mut cases = Vec::new();
    let mut subjects = BTreeSet::new();
    files.each_rated(
        |label| label.walking,
        |window, subject, walks| {
            ensure!(
                cases.len() < MAX_WALKING_WINDOWS,
                "more than the limit of {MAX_WALKING_WINDOWS} windows are labelled; label a part of the recordings"
            );
            subjects.insert(subject);
            cases.push((window.clone(), walks));
            Ok(())
        },
    )?;
    let steady_version = env!("CARGO_PKG_VERSION").into();
    let provenance =
        Provenance { data: files.credit(), subjects: subjects.len(), windows: cases.len(), steady_version };
    let model = serde_json::to_string(&WalkingModel::fit(&cases, provenance, files.seed)?)? + "\n";
    shared::save(&output, model)
}
