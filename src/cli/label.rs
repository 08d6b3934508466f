//! `steady label`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use steady_core::domain::event::{Entry, StoredEntry};
use steady_core::domain::ids::EventId;
use steady_core::domain::subject::Subject;
use steady_core::domain::symptom::MAX_RATING;
use steady_core::domain::time::ALL_TIME;
use steady_core::files::labels::Label;

use super::shared::{self, PeriodFlags, id, local, print_table};
use crate::config::Location;
use crate::ingest::diary;
use crate::platform::system;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Rate an interval from 0 (absent) to 4 for one or more symptoms
    #[command(group = clap::ArgGroup::new("ratings").required(true).multiple(true))]
    Add {
        #[arg(long)]
        subject: String,
        #[command(flatten)]
        period: PeriodFlags,
        #[arg(long, group = "ratings", value_parser = rating())]
        tremor: Option<u8>,
        #[arg(long, group = "ratings", value_parser = rating())]
        dyskinesia: Option<u8>,
        #[arg(long, group = "ratings", value_parser = rating())]
        bradykinesia: Option<u8>,
    },
    /// Read a table with subject, start, end, and a column for each symptom rated
    Import {
        file: PathBuf,
        /// Give every row to this subject, whatever its subject column says
        #[arg(long, value_parser = id)]
        subject: Option<String>,
        /// The zone of times that carry none [default: that of --subject]
        #[arg(long, value_parser = steady_core::files::time::parse_zone)]
        zone: Option<jiff::tz::TimeZone>,
    },
    List {
        #[arg(long)]
        subject: String,
    },
    /// Remove a label, by the id that `list` shows
    Remove {
        id: i64,
        #[arg(long)]
        subject: String,
    },
}

fn rating() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(0..=i64::from(MAX_RATING))
}

pub async fn run(Args { command, location }: Args) -> Result<()> {
    let (_, store) = shared::open_or_create(&location).await?;
    match command {
        Command::Add { subject, period, tremor, dyskinesia, bradykinesia } => {
            let subject = store.subject(&subject).await?;
            ensure!(period.from.is_some() && period.to.is_some(), "give --from and --to");
            let span = period.span(&subject.calendar)?;
            let entries = diary::labels(span, [tremor, dyskinesia, bradykinesia], system::now())?;
            eprintln!("Added {} labels.", store.add_entries(subject.id, &entries).await?);
        }
        Command::Import { file, subject, zone } => import(&store, &file, subject, zone).await?,
        Command::List { subject } => {
            let subject = store.subject(&subject).await?;
            let row = |StoredEntry { id, entry }| {
                let (symptom, rating) = entry.kind.rating()?;
                let [start, end] = [entry.t, entry.until].map(|t| local(&subject.calendar, t));
                Some([id.to_string(), start, end, symptom.name().into(), rating.to_string()])
            };
            let rows = store.entries(subject.id, ALL_TIME).await?.into_iter().filter_map(row);
            print_table(["ID", "START", "END", "SYMPTOM", "RATING"], rows.collect())?;
        }
        Command::Remove { id, subject } => {
            remove(&store, &store.subject(&subject).await?, EventId(id)).await?
        }
    }
    Ok(())
}

/// Labels share their ids with the rest of the diary, which a mistyped one must not cut into.
async fn remove(store: &Store, subject: &Subject, id: EventId) -> Result<()> {
    let is_label = store.entry(subject.id, id).await?.is_some_and(|entry| entry.kind.rating().is_some());
    ensure!(is_label, "{} has no label {id}", subject.name);
    store.change_entry(subject.id, id, None).await?;
    Ok(())
}

async fn import(
    store: &Store,
    file: &Path,
    owner: Option<String>,
    zone: Option<jiff::tz::TimeZone>,
) -> Result<()> {
    let known = store
        .find_subject(owner.as_deref().unwrap_or(""))
        .await?
        .filter(|subject| subject.profile.zone_is_given);
    let mut by_subject: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    let labels = match known.filter(|_| zone.is_none()) {
        Some(subject) => in_zones_of(&subject, file)?,
        None => shared::load_labels(file, zone.as_ref())?,
    };
    for label in labels {
        let place = || format!("{}: line {}", file.display(), label.line);
        let name = owner.as_ref().unwrap_or(&label.subject);
        ensure!(!name.is_empty(), "{} names no subject; give --subject", place());
        let name = id(name).map_err(anyhow::Error::msg).with_context(place)?;
        by_subject
            .entry(name)
            .or_default()
            .extend(diary::labels(label.start..label.end, label.ratings, system::now()).with_context(place)?);
    }
    let known: BTreeSet<String> = store.subjects().await?.into_iter().map(|subject| subject.name).collect();
    let lowered: BTreeMap<String, &String> = known.iter().map(|name| (name.to_lowercase(), name)).collect();
    if let Some(name) = by_subject.keys().find(|name| !known.contains(*name)) {
        let alike = lowered
            .get(&name.to_lowercase())
            .map(|alike| format!("knows {alike} and not {name}; correct the letter case"));
        let problem = alike.unwrap_or(format!("has no subject {name}; correct the name"));
        bail!("the hub {problem}, or run `steady subject add {name}`");
    }
    let mut added = 0;
    for (name, entries) in &by_subject {
        let subject = store.subject(name).await?;
        added += store.add_entries(subject.id, entries).await?;
    }
    eprintln!("Added {added} labels for {} subjects.", by_subject.len());
    Ok(())
}

/// Reads each row in the zone that the subject was in at its time.
fn in_zones_of(subject: &Subject, file: &Path) -> Result<Vec<Label>> {
    let mut labels: BTreeMap<u64, Label> = BTreeMap::new();
    for (span, zone) in subject.calendar.zone.periods() {
        for label in shared::load_labels(file, Some(zone))?.into_iter().filter(|label| label.start < span.end)
        {
            labels.entry(label.line).or_insert(label);
        }
    }
    Ok(labels.into_values().collect())
}
