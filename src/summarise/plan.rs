//! Which recordings to summarise, and what the user has said of each.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use steady_core::domain::placement::PartialPlacement;
use steady_core::files::recording::Hints;
use steady_core::files::table::Table;
use steady_core::files::time::parse_zone;

use super::dictionary;
use crate::ingest::folder;

pub const FILE_COLUMN: [&str; 4] = ["file", "path", "filename", "recording"];
const ZONE_COLUMN: [&str; 2] = ["zone", "time_zone"];

/// What a file may not say itself.
#[derive(Clone, Debug)]
pub struct Setup {
    pub hints: Hints,
    pub placement: PartialPlacement,
}

/// A recording as the table or the folder lists it.
pub struct Listed {
    /// `None` if its row names none.
    pub path: Option<PathBuf>,
    /// One for each of the plan's headings.
    pub cells: Vec<String>,
    pub setup: Setup,
}

pub struct Plan {
    pub headings: Vec<String>,
    pub recordings: Vec<Listed>,
}

impl Plan {
    /// `source` is a table or a folder. Nothing in `output` is taken for a recording.
    pub fn read(source: &Path, output: &Path, setup: &Setup) -> Result<Plan> {
        let plan = match source.is_dir() {
            true => Plan::of_folder(source, output, setup)?,
            false => Plan::of_table(source, setup).with_context(|| source.display().to_string())?,
        };
        ensure!(!plan.recordings.is_empty(), "{} lists no recording", source.display());
        ensure!(
            setup.hints.start.is_none() || plan.recordings.len() == 1,
            "--start dates one file; summarise the others apart"
        );
        let outputs = super::output::FILES.map(|name| output.join(name).canonicalize().ok());
        ensure!(
            !outputs.contains(&Some(source.canonicalize()?)),
            "{} would be overwritten; rename it, or give another --output-dir",
            source.display()
        );
        Ok(plan)
    }

    fn of_folder(source: &Path, output: &Path, setup: &Setup) -> Result<Plan> {
        let output = output.canonicalize().ok();
        let is_output = |path: &Path| {
            super::output::FILES.contains(&folder::name(path))
                && path.parent().and_then(|parent| parent.canonicalize().ok()) == output
        };
        let listed = |path: PathBuf| Listed {
            cells: vec![path.strip_prefix(source).unwrap_or(&path).to_string_lossy().into()],
            path: Some(path),
            setup: setup.clone(),
        };
        let files = folder::files_in(source)?.into_iter().filter(|path| !is_output(path));
        Ok(Plan { headings: vec!["file".into()], recordings: files.map(listed).collect() })
    }

    fn of_table(source: &Path, setup: &Setup) -> Result<Plan> {
        let mut table = Table::open(File::open(source)?, &[&FILE_COLUMN[..], &["subject"]].concat())?;
        let file = table.require(&FILE_COLUMN)?;
        let zone = table.find(&ZONE_COLUMN)?;
        let site = table.find(&["site"])?;
        let side = table.find(&["side"])?;
        let mut headings = Vec::from_iter(table.headings().iter().map(|heading| heading.text.clone()));
        let mut recordings = Vec::new();
        while let Some(row) = table.next_row()? {
            let cells = (0..headings.len())
                .map(|column| row.text(column).map(String::from))
                .collect::<Result<Vec<_>>>()?;
            let mut setup = setup.clone();
            if let Some(column) = zone.filter(|&column| !row.is_missing(column)) {
                let problem = |_| row.error(column, "is not a time zone, such as Europe/Paris");
                setup.hints.zone = Some(parse_zone(&cells[column]).map_err(problem)?);
            }
            recordings.push(Listed { path: beside(source, &cells[file]), cells, setup });
        }
        take_column(&mut recordings, site, |placement, site| placement.site = Some(site));
        take_column(&mut recordings, side, |placement, side| placement.side = Some(side));
        let own = Vec::from_iter(dictionary::Table::ALL.into_iter().flat_map(dictionary::Table::columns));
        for heading in headings.iter_mut().filter(|heading| own.iter().any(|column| column.name == **heading))
        {
            *heading += "_given";
        }
        Ok(Plan { headings, recordings })
    }
}

/// A column named `site` may list hospitals. It gives the placement only if all of its cells can.
fn take_column<T: FromStr>(
    recordings: &mut [Listed],
    column: Option<usize>,
    set: fn(&mut PartialPlacement, T),
) {
    let Some(column) = column else { return };
    let value = |listed: &Listed| listed.cells[column].to_lowercase().parse().ok();
    if recordings.iter().all(|listed| listed.cells[column].is_empty() || value(listed).is_some()) {
        for listed in recordings {
            if let Some(value) = value(listed) {
                set(&mut listed.setup.placement, value);
            }
        }
    }
}

/// The file that a table names, counted from the table's own folder. The table may come from Windows.
pub fn beside(table: &Path, name: &str) -> Option<PathBuf> {
    let path = |name: &str| table.with_file_name("").join(name);
    let found =
        Some(path(&name.replace('\\', "/"))).filter(|path| path.exists()).unwrap_or_else(|| path(name));
    (!name.is_empty()).then_some(found)
}
