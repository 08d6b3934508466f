//! The study's files, put together from each recording's results.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use steady_core::files::rows::{Format, Repeated, Rows, cells};

use super::cache::Kept;
use super::dictionary::{self, Table};
use super::page;
use super::plan::Plan;
use super::recording::Row;
use crate::export::json_cell;

const DICTIONARY: &str = "dictionary.csv";
pub const PAGE: &str = "recordings.html";
pub const FILES: [&str; 5] =
    [Table::Days.file(), Table::Nights.file(), Table::Recordings.file(), DICTIONARY, PAGE];

#[derive(Default)]
pub struct Totals {
    pub days: usize,
    pub nights: usize,
    /// Recordings whose results an earlier run had made.
    pub reused: usize,
    /// Why each recording that could not be read could not.
    pub problems: Vec<String>,
}

/// A file that takes its name only once it is whole.
fn write_whole(
    folder: &Path,
    name: &str,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    let partial = folder.join(format!(".{name}.partial"));
    let whole = || {
        let mut out = BufWriter::new(File::create(&partial)?);
        write(&mut out)?;
        out.flush()?;
        anyhow::Ok(fs::rename(&partial, folder.join(name))?)
    };
    whole().with_context(|| format!("cannot write {}", folder.join(name).display()))
}

pub fn write(plan: &Plan, kept: &[Kept], folder: &Path) -> Result<Totals> {
    for table in Table::ALL {
        write_whole(folder, table.file(), |out| write_table(table, plan, kept, out))?;
    }
    write_whole(folder, DICTIONARY, |out| write_dictionary(plan, out))?;
    let mut totals = Totals::default();
    write_whole(folder, PAGE, |out| {
        out.write_all(page::opening(kept.len()).as_bytes())?;
        for (listed, kept) in plan.recordings.iter().zip(kept) {
            let summary = kept.load()?;
            out.write_all(page::section(&listed.cells, &summary).as_bytes())?;
            totals.days += summary.days.len();
            totals.nights += summary.nights.len();
            totals.reused += usize::from(kept.is_reused);
            totals.problems.extend(summary.problem);
        }
        Ok(out.write_all(page::CLOSING.as_bytes())?)
    })?;
    Ok(totals)
}

fn write_table(table: Table, plan: &Plan, kept: &[Kept], out: &mut impl Write) -> Result<()> {
    let columns: Vec<String> = table.columns().into_iter().map(|column| column.name).collect();
    for (index, (listed, kept)) in plan.recordings.iter().zip(kept).enumerate() {
        let summary = kept.load()?;
        let own: Vec<Row> = match table {
            Table::Days => summary.days,
            Table::Nights => summary.nights,
            Table::Recordings => vec![summary.recording],
        };
        let given = plan.headings.iter().cloned().zip(listed.cells.iter().cloned());
        let repeated = Repeated { columns: given.collect(), continues: index > 0 };
        let mut rows =
            Rows::repeating(&repeated, &mut *out, Format::Csv, columns.iter().map(String::as_str))?;
        for row in &own {
            rows.write(columns.iter().map(|name| json_cell(row.get(name).unwrap_or(&Value::Null))))?;
        }
    }
    Ok(())
}

fn write_dictionary(plan: &Plan, out: &mut impl Write) -> Result<()> {
    let mut rows = Rows::new(out, Format::Csv, ["table", "column", "unit", "meaning"])?;
    for table in Table::ALL {
        for heading in &plan.headings {
            rows.write(cells![table.file(), heading.as_str(), "", "As you gave it"])?;
        }
        for dictionary::Column { name, unit, meaning } in table.columns() {
            rows.write(cells![table.file(), name, unit, meaning])?;
        }
    }
    Ok(())
}
