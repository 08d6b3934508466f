//! `steady study`

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use jiff::tz::TimeZone;
use rayon::prelude::*;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::files::recording::Hints;
use steady_core::files::rows::{Cell, Format, Rows, cells};
use steady_core::files::table::Table;
use steady_core::measures::{self, NOT_VALIDATED, surprise_of};
use steady_core::motion::model::Models;
use steady_core::motion::rated::SLACK;
use steady_core::motion::result::WindowResult;
use steady_core::motion::score::Scorer;
use steady_core::motion::window::SPAN;

use super::flags::HintFlags;
use super::shared::{load_models, stdout};
use crate::ingest::file::RecordingFile;
use crate::summarise::{FILE_COLUMN, beside};

#[derive(clap::Args)]
pub struct Args {
    /// One row a recording: a file column, or start and end within --recording, or both. All its columns are kept
    table: PathBuf,
    /// The recording that rows without a file are part of
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Use this model file for its symptom; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    #[command(flatten)]
    hints: HintFlags,
}

/// The first and the last instant.
type Span = (Micros, Micros);

/// One row of the table.
struct Task {
    /// Its place in [`Plan::files`].
    file: u32,
    span: Option<Span>,
}

/// A table may have millions of rows, so its cells share one string and its rows their files.
#[derive(Default)]
struct Plan {
    headings: Vec<String>,
    text: String,
    /// Of each cell in `text`, row by row.
    lengths: Vec<u32>,
    files: Vec<PathBuf>,
    tasks: Vec<Task>,
}

/// A surprise is NaN where no window has one, which takes half the room of an option.
#[derive(Clone, Copy)]
struct Finding {
    windows: u32,
    largest: [f32; 3],
}

/// What one file gave.
struct Findings {
    /// Of its samples.
    span: Option<Span>,
    /// One for each of its rows, in the table's order.
    of_rows: std::vec::IntoIter<Finding>,
}

pub fn run(args: Args) -> Result<()> {
    let hints = args.hints.assuming_utc();
    let models = load_models(&args.model)?;
    let plan = read(&args).with_context(|| args.table.display().to_string())?;
    let mut by_file = score_files(&plan, &hints, &models);
    write(&plan, &mut by_file)?;
    eprintln!("{NOT_VALIDATED}");
    let failed = plan.tasks.iter().filter(|task| by_file[task.file as usize].is_none()).count();
    ensure!(failed == 0, "{failed} of {} rows could not be scored", plan.tasks.len());
    Ok(())
}

/// In the order of [`Plan::files`]. `None` for one that cannot be read, which is named on standard error.
fn score_files(plan: &Plan, hints: &Hints, models: &Models) -> Vec<Option<Findings>> {
    let task = |row: &u32| &plan.tasks[*row as usize];
    let mut rows: Vec<u32> = (0..plan.tasks.len() as u32).collect();
    rows.sort_by_key(|row| task(row).file);
    let of_file = |rows: &[u32]| {
        let scored = score(&plan.files[task(&rows[0]).file as usize], hints, models);
        let Scored { span, windows } = scored.inspect_err(|error| eprintln!("steady: {error:#}")).ok()?;
        let of_rows = Vec::from_iter(rows.iter().map(|row| finding(task(row).span.or(span), &windows)));
        Some(Findings { span, of_rows: of_rows.into_iter() })
    };
    rows.par_chunk_by(|a, b| task(a).file == task(b).file).map(of_file).collect()
}

fn write(plan: &Plan, by_file: &mut [Option<Findings>]) -> Result<()> {
    let own = ["duration_s", "windows", "tremor_surprise", "dyskinesia_surprise", "bradykinesia_surprise"];
    let mut rows = Rows::new(stdout(), Format::Csv, plan.headings.iter().map(String::as_str).chain(own))?;
    let mut rest = plan.text.as_str();
    for (task, lengths) in plan.tasks.iter().zip(plan.lengths.chunks(plan.headings.len())) {
        let mut row = Vec::with_capacity(lengths.len() + own.len());
        for length in lengths {
            let (text, after) = rest.split_at(*length as usize);
            row.push(given_cell(text));
            rest = after;
        }
        if let Some(file) = &mut by_file[task.file as usize]
            && let Some(finding) = file.of_rows.next()
        {
            let seconds = task.span.or(file.span).map(|(start, end)| (end - start) as f64 / SECOND as f64);
            row.extend(cells![seconds, i64::from(finding.windows)]);
            row.extend(finding.largest.map(|value| Cell::from((!value.is_nan()).then_some(value))));
        }
        row.resize(lengths.len() + own.len(), Cell::Empty);
        rows.write(row)?;
    }
    Ok(rows.finish()?)
}

/// A negative number is no formula, and stays a number.
fn given_cell(text: &str) -> Cell<'_> {
    match text.parse::<f64>() {
        Ok(number) if number < 0.0 && number.is_finite() => Cell::Double(number),
        _ => text.into(),
    }
}

fn read(args: &Args) -> Result<Plan> {
    let mut table = Table::open(File::open(&args.table)?, &["file", "path", "subject", "start", "end"])?;
    let file = if args.recording.is_some() {
        table.find(&FILE_COLUMN)?
    } else {
        Some(table.require(&FILE_COLUMN).context("without --recording")?)
    };
    let span = table.find(&["start"])?.zip(table.find(&["end"])?);
    let mut plan = Plan {
        headings: table.headings().iter().map(|heading| heading.text.clone()).collect(),
        ..Plan::default()
    };
    let zone = args.hints.strict().zone.unwrap_or(TimeZone::UTC);
    let mut places = HashMap::new();
    while let Some(row) = table.next_row()? {
        let named = file.map(|column| row.text(column)).transpose()?;
        let span = span.filter(|(start, end)| !row.is_missing(*start) || !row.is_missing(*end));
        let span = span
            .map(|(start, end)| {
                anyhow::Ok((row.instant(start, Some(&zone))?, row.instant(end, Some(&zone))?))
            })
            .transpose()?;
        // Without its own times, a row would get the score of everything in the shared recording.
        let shared = args.recording.clone().filter(|_| span.is_some());
        let file = named.and_then(|name| beside(&args.table, name)).or(shared);
        ensure!(
            span.is_none_or(|(start, end)| start <= end),
            "line {}: the end is before the start",
            row.line()
        );
        let file = file.with_context(|| match args.recording {
            Some(_) => format!(
                "line {} gives no start and end within --recording; add columns of those names",
                row.line()
            ),
            None => format!("line {} names no file; fill it in, or give --recording", row.line()),
        })?;
        let place = *places.entry(file).or_insert_with_key(|file: &PathBuf| {
            plan.files.push(file.clone());
            plan.files.len() as u32 - 1
        });
        plan.tasks.push(Task { file: place, span });
        for column in 0..plan.headings.len() {
            let cell = row.text(column)?;
            plan.text.push_str(cell);
            plan.lengths.push(cell.len() as u32);
        }
    }
    Ok(plan)
}

struct Scored {
    /// Of its samples.
    span: Option<Span>,
    windows: Vec<WindowResult>,
}

fn score(path: &Path, hints: &Hints, models: &Models) -> Result<Scored> {
    let mut scorer = Scorer::default();
    let mut windows = Vec::new();
    let extent = RecordingFile::open(path, hints, &ProgressBar::hidden())?.each_window(|window| {
        windows.push(measures::score(&mut scorer, window, models, false).result);
        Ok(())
    })?;
    Ok(Scored { span: extent.span, windows })
}

fn finding(span: Option<Span>, windows: &[WindowResult]) -> Finding {
    let Some((start, end)) = span else { return Finding { windows: 0, largest: [f32::NAN; 3] } };
    // A whole recording's windows may overhang its first and last samples by a short hole.
    let from = &windows[windows.partition_point(|window| window.start < start - 3 * SLACK)..];
    let inside = &from[..from.partition_point(|window| window.start + SPAN <= end + 3 * SLACK)];
    let largest = |symptom| {
        inside.iter().filter_map(|window| surprise_of(symptom).value(window)).fold(f32::NAN, f32::max)
    };
    Finding { windows: inside.len() as u32, largest: Symptom::ALL.map(largest) }
}
