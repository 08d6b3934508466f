//! `steady summarise`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::device::PlacementArgs;
use super::flags::HintFlags;
use super::shared::load_models;
use crate::summarise::{self, Plan, Setup};

/// Writes days.csv, nights.csv, recordings.csv, dictionary.csv and recordings.html. A run that was stopped resumes.
#[derive(clap::Args)]
pub struct Args {
    /// A table with a file column and any others, which every output repeats; or a folder of recordings
    table: PathBuf,
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// How many files to read at once [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// Use this model file for its symptom; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    hints: HintFlags,
}

pub fn run(args: Args) -> Result<()> {
    let models = load_models(&args.model)?;
    let setup = Setup { hints: args.hints.assuming_utc(), placement: args.placement.given() };
    let plan = Plan::read(&args.table, &args.output_dir, &setup)?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(args.jobs.map_or(0, usize::from)).build()?;
    let totals = threads.install(|| summarise::run(&plan, &models, &args.output_dir))?;
    for problem in &totals.problems {
        eprintln!("steady: {problem}");
    }
    let read = plan.recordings.len() - totals.problems.len();
    eprintln!(
        "Read {read} of {} recordings, {} of them in an earlier run: {} days and {} nights. Check them in {}.",
        plan.recordings.len(),
        totals.reused,
        totals.days,
        totals.nights,
        args.output_dir.join(summarise::PAGE).display()
    );
    ensure!(read > 0, "no recording could be read");
    Ok(())
}
