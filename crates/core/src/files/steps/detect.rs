//! Recognises a file of steps by its content.

use std::io::{self, Read, Seek};

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use zip::ZipArchive;

use super::counts::{Counts, Sink};
use super::{apple, fitbit, table};
use crate::files::recording::{Watched, ZIP_MAGIC, base_name, directory, most_unpacked, over_limit};
use crate::files::table::{gunzip, is_workbook_member};

/// Enough to show what a file is.
const HEAD_BYTES: u64 = 1024;

/// What a file of steps may not say itself.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// Only their names tell Fitbit's files of steps from those of distance or calories.
    pub file_name: &'a str,
    /// Whose rows to take from a table of several people.
    pub subject: &'a str,
    /// Of a table's times that carry none.
    pub zone: Option<&'a TimeZone>,
}

/// Hands each count to `sink`, and returns what the user should know. `None` if this is no file of steps.
pub fn read(mut source: impl Read + Seek + Send, wanted: Wanted, sink: Sink) -> Result<Option<Vec<String>>> {
    let mut allowance = most_unpacked(source.seek(io::SeekFrom::End(0))?);
    let spend = move |bytes| {
        allowance = allowance.checked_sub(bytes).ok_or_else(over_limit)?;
        Ok(())
    };
    source.rewind()?;
    let is_archive = head(&mut source)?.starts_with(ZIP_MAGIC);
    let mut counts = Counts::new(sink);
    let archive = if is_archive { directory(&mut source)? } else { None };
    let found = match archive
        .filter(|archive| !archive.file_names().flatten().any(|name| is_workbook_member(&name)))
    {
        Some(archive) => Some(read_archive(archive, wanted, spend, &mut counts)?),
        None => None,
    };
    let is_steps = match found {
        Some(is_steps) => is_steps,
        None => {
            source.rewind()?;

            read_file(Watched(gunzip(source)?, spend), wanted, &mut counts)?
        }
    };
    is_steps.then(|| counts.finish()).transpose()
}

fn head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn read_file(mut source: impl Read + Send, wanted: Wanted, counts: &mut Counts) -> Result<bool> {
    let head = head(&mut source)?;
    let text = String::from_utf8_lossy(&head);
    let source = head.chain(source);
    if apple::is_export(&text) {
        apple::read(source, counts)?;
    } else if fitbit::is_series(&text) || (text.trim() == "[]" && fitbit::is_fitbit_steps(wanted.file_name)) {
        ensure!(
            fitbit::is_fitbit_steps(wanted.file_name),
            "of Fitbit's files, only those named like steps-2026-01-31.json hold steps; give one of those, or the whole zip"
        );
        fitbit::read(source, counts)?;
    } else {
        return table::read(source, wanted, counts);
    }
    Ok(true)
}

fn read_archive(
    mut archive: ZipArchive<impl Read + Seek + Send>,
    wanted: Wanted,
    mut spend: impl FnMut(u64) -> io::Result<()> + Send,
    counts: &mut Counts,
) -> Result<bool> {
    let names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into()).collect();
    let mut is_steps = false;
    for (index, path) in names.iter().enumerate() {
        let file_name = base_name(path);
        // Apple names the export in the phone's language.
        if file_name.ends_with(".xml") && !file_name.starts_with('.') {
            let mut member = Watched(archive.by_index(index)?, &mut spend);
            let head = head(&mut member)?;
            if apple::is_export(&String::from_utf8_lossy(&head)) {
                apple::read(head.chain(member), counts)?;
                is_steps = true;
            }
        } else if fitbit::is_fitbit_steps(file_name) {
            let member = Watched(archive.by_index(index)?, &mut spend);
            is_steps |= read_file(member, Wanted { file_name, ..wanted }, counts)
                .with_context(|| format!("{file_name:?}"))?;
        }
    }
    Ok(is_steps)
}
