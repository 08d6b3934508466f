//! A whole study without a database: recordings to tables of days, nights and recordings, by the hub's own code.
//!
//! Each file's results go to a cache of their own, and the tables are put together from that. So memory does not
//! grow with the study, and a run that was stopped resumes.

mod cache;
mod days;
mod dictionary;
mod output;
mod page;
mod plan;
mod recording;

use std::path::Path;

use anyhow::Result;
use cache::Cache;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use output::{PAGE, Totals};
pub use plan::{FILE_COLUMN, Plan, Setup, beside};
use rayon::prelude::*;
use steady_core::motion::model::Models;

pub fn run(plan: &Plan, models: &Models, folder: &Path) -> Result<Totals> {
    let cache = Cache::open(folder, models)?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta}")?;
    let bar = ProgressBar::new(plan.recordings.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let summarise = |listed| {
        let kept = cache.get_or_make(listed, || recording::summarise(listed, models));
        bar.inc(1);
        kept
    };
    let kept: Vec<_> = plan.recordings.par_iter().with_max_len(1).map(summarise).collect::<Result<_>>()?;
    drop(bar);
    let totals = output::write(plan, &kept, folder)?;
    cache.keep_only(&kept)?;
    Ok(totals)
}
