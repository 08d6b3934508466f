//! What several commands have in common.

use std::fs::File;
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::tz::TimeZone;
use steady_core::domain::calendar::{Calendar, add_days};
use steady_core::domain::dated::Since;
use steady_core::domain::ids::SubjectId;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;
use steady_core::files::labels::{self, Label};
use steady_core::files::time::{parse_date, parse_instant};
use steady_core::motion::model::{Model, Models};
use steady_core::wire::topic::check_id;

use crate::config::{Addresses, Config, Location};
use crate::derive::{self, Rescored, Rescorer};
use crate::platform::system;
use crate::report::words;
use crate::store::{Scope, Store};

/// Said after a change of model.
pub const HISTORY_FOLLOWS: &str =
    "History is computed again with it, as far back as whole days of samples are kept.";

const MAX_LABELS_BYTES: usize = 64 << 20;
const MAX_MODEL_BYTES: usize = 8 << 20;

/// The store that this command has opened, for [`close_store`].
static OPENED: OnceLock<Store> = OnceLock::new();

pub async fn open(location: &Location) -> Result<(Config, Store)> {
    let config = location.load(&Addresses::default())?;
    let store = Store::open(&config.data_dir()?).await?;
    Ok((config, OPENED.get_or_init(|| store).clone()))
}

/// For commands that may come before the daemon's first run.
pub async fn open_or_create(location: &Location) -> Result<(Config, Store)> {
    let config = location.load(&Addresses::default())?;
    location.make_service_folder(&config)?;
    let store = Store::create(&config.data_dir()?).await?;
    if !store.has_daemon() {
        derive::adopt_versions(&store).await?;
    }
    Ok((config, OPENED.get_or_init(|| store).clone()))
}

/// Leaves the database as one file, if no daemon has it open.
pub async fn close_store() {
    if let Some(store) = OPENED.get().filter(|store| !store.has_daemon()) {
        store.close().await;
    }
}

/// Brings results up to date before they are read. History that waits for a new version is left to
/// a daemon, if one runs. Reading is still worth doing on a full disk, so a failure is only a warning there.
pub async fn catch_up(store: &Store, subject: &Subject) -> Result<()> {
    let work = async {
        if !store.has_daemon() {
            derive::adopt_versions(store).await?;
            rescore(store, Some(subject.id)).await?;
        }
        derive::catch_up(store, Some(subject.id), system::now()).await
    };
    if let Err(error) = work.await {
        let advice = crate::store::advice(&error).ok_or(error)?;
        eprintln!("steady: the newest data is left out, because {advice}");
    }
    let days = derive::days_waiting(store, Scope::Subject(subject.id), system::now()).await?;
    if days > 0 {
        eprintln!("{} `steady rescore` waits for that.", words::recomputing(days));
    }
    Ok(())
}

/// Scores the days that wait for it, with a progress bar.
pub async fn rescore(store: &Store, subject: Option<SubjectId>) -> Result<Rescored> {
    let days = derive::days_waiting(store, subject.map_or(Scope::Hub, Scope::Subject), system::now()).await?;
    let style = ProgressStyle::with_template("Computing history again {wide_bar} {pos}/{len} days")?;
    let bar = ProgressBar::new(days).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut rescorer = Rescorer::new(store, subject);
    while store.in_turn(rescorer.step()).await? {
        bar.inc(1);
    }
    rescorer.finish()
}

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Prints aligned columns, for people.
pub fn print_table<const N: usize>(header: [&str; N], rows: Vec<[String; N]>) -> Result<()> {
    let rows: Vec<[String; N]> = [header.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let mut out = stdout();
    for row in rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", line.trim_end().replace(char::is_control, " "))?;
    }
    Ok(out.flush()?)
}

pub fn id(text: &str) -> Result<String, String> {
    check_id(text).map(String::from).map_err(|refusal| refusal.detail)
}

pub fn instant(flag: &str, text: &str, zone: Option<&TimeZone>) -> Result<Micros> {
    parse_instant(text, zone).map_err(|problem| anyhow!("{flag} {text:?} {problem}"))
}

/// A time without an offset is read in the zone that the subject was in then.
pub fn local_instant(flag: &str, text: &str, calendar: &Calendar) -> Result<Micros> {
    let roughly = instant(flag, text, Some(calendar.zone.latest()))?;
    instant(flag, text, Some(calendar.zone.at(roughly)))
}

/// Reads `--since`.
pub fn since(text: &str, calendar: &Calendar) -> Result<Since> {
    match text {
        "always" => Ok(Since::Always),
        _ => local_instant("--since", text, calendar).map(Since::Time),
    }
}

/// An instant as the subject's clocks showed it.
pub fn local(calendar: &Calendar, t: Micros) -> String {
    calendar.local(t).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

#[derive(Clone, Default, clap::Args)]
pub struct PeriodFlags {
    /// From this date or time, in the subject's zone unless it has an offset
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Through this date, or up to this time
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
}

impl PeriodFlags {
    pub fn span(&self, calendar: &Calendar) -> Result<Range<Micros>> {
        let read = |flag, text: &str| local_instant(flag, text, calendar);
        let through = |text: &str| match parse_date(text) {
            Ok(date) if !text.contains(':') => Ok(calendar.day(add_days(date, 1)).start),
            _ => read("--to", text),
        };
        let from = self.from.as_deref().map_or(Ok(Micros::MIN), |text| read("--from", text))?;
        let to = self.to.as_deref().map_or(Ok(Micros::MAX), through)?;
        ensure!(from < to, "--from is not before --to");
        Ok(from..to)
    }
}

/// Reads a whole file and parses it. Any error begins with the file's name.
pub fn load<T>(path: &Path, max_bytes: usize, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let fits = file.metadata()?.len() <= max_bytes as u64
            && file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? <= max_bytes;
        ensure!(fits, "the file is larger than the limit of {} MiB", max_bytes >> 20);
        parse(&bytes)
    };
    read().with_context(|| path.display().to_string())
}

pub fn save(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn load_labels(path: &Path, zone: Option<&TimeZone>) -> Result<Vec<Label>> {
    load(path, MAX_LABELS_BYTES, |bytes| labels::read(bytes, zone))
}

pub fn load_model(path: &Path) -> Result<Model> {
    load(path, MAX_MODEL_BYTES, |bytes| {
        Model::from_json(std::str::from_utf8(bytes).context("this is not a model file")?)
    })
}

/// The built-in models, with those in `paths` in their places.
pub fn load_models(paths: &[PathBuf]) -> Result<Models> {
    let mut models = Models::built_in();
    for path in paths {
        models.set(Arc::new(load_model(path)?));
    }
    Ok(models)
}

/// Asks on the terminal, or reads a line of standard input.
pub fn ask(question: &str) -> Result<String> {
    eprint!("{question}");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim_end_matches(['\r', '\n']).to_owned())
}
