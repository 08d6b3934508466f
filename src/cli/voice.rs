//! `steady voice`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::shared::{load, stdout};
use crate::export::rows::{Cell, Format, Rows};
use crate::voice::cohort::{Cohort, Layout, Study, Unit};
use crate::voice::{self, COUNT, Check, MEASURES};
use crate::wire::wav;

/// Room for the longest recording, in stereo floats.
const MAX_WAV_BYTES: usize = 256 << 20;
const MAX_TABLE_BYTES: usize = 128 << 20;
/// Files a thread between reports, so that a long run names a bad file early.
const BATCH: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the 26 measures of each recording as CSV
    Features {
        /// Recordings of a held vowel, or of speech
        #[arg(required = true, value_name = "WAV")]
        files: Vec<PathBuf>,
    },
    /// Compare the measures of two groups, by subject
    Compare(Compare),
}

#[derive(clap::Args)]
struct Compare {
    /// A table with one recording a row: its subject, its group and its measures
    file: PathBuf,
    /// Where to write statistics.csv, predictions.csv and report.html
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    #[command(flatten)]
    layout: Layout,
    /// Treat rows as independent, which overstates the evidence, and apply the published selection rule
    #[arg(long)]
    independent_rows: bool,
    /// The same seed gives the same folds
    #[arg(long, default_value_t = 42)]
    seed: u64,
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Features { files } => features(&files),
        Command::Compare(args) => compare(args),
    }
}

fn features(files: &[PathBuf]) -> Result<()> {
    let mut rows =
        Rows::new(stdout(), Format::Csv, ["file"].into_iter().chain(MEASURES.map(|one| one.name)))?;
    let mut unread = 0;
    for batch in files.chunks(BATCH * rayon::current_num_threads()) {
        let outcomes: Vec<_> = batch.par_iter().map(|path| measure(path)).collect();
        for (path, outcome) in batch.iter().zip(outcomes) {
            let values = match outcome {
                Ok((check, cut_short)) => {
                    if cut_short {
                        eprintln!(
                            "{}: the file is cut short; using the {:.1} s that it holds",
                            path.display(),
                            check.seconds
                        );
                    }
                    if let Some(reason) = check.reason {
                        eprintln!("{}: no measures: {reason}", path.display());
                    }
                    check.values
                }
                Err(error) => {
                    eprintln!("{error:#}");
                    unread += 1;
                    [None; COUNT]
                }
            };
            // The analysis has single precision, so more digits would be noise.
            let values = values.map(|value| Cell::from(value.map(|value| value as f32)));
            rows.write([Cell::Text(path.to_string_lossy())].into_iter().chain(values))?;
        }
    }
    rows.finish()?;
    ensure!(unread == 0, "{unread} of {} files could not be read, and have empty rows", files.len());
    Ok(())
}

/// Also says whether the file was cut short.
fn measure(path: &Path) -> Result<(Check, bool)> {
    let sound = load(path, MAX_WAV_BYTES, wav::decode)?;
    Ok((voice::measure(&sound), sound.cut_short))
}

fn compare(args: Compare) -> Result<()> {
    let cohort = load(&args.file, MAX_TABLE_BYTES, |bytes| Cohort::read(bytes, &args.layout))?;
    let folder = &args.output_dir;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let study = Study::run(&cohort, if args.independent_rows { Unit::Row } else { Unit::Subject }, args.seed);
    for (name, content) in study.files(&args.file.file_name().unwrap_or_default().to_string_lossy())? {
        let path = folder.join(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    write!(io::stdout(), "{study}")?;
    eprintln!("Wrote the tables and report.html to {}.", folder.display());
    Ok(())
}
