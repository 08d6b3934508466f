//! `steady heart features`

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{MAX_TABLE_BYTES, WhichSegmenter};
use crate::cli::shared::load;
use crate::cli::sounds::each_sound;
use crate::heart::envelope::RATE_HZ;
use crate::heart::features::{MIN_BEATS, NAMES, PUBLISHED, measure};
use crate::heart::tables::{self, Reference, record_name};
use crate::heart::{Recording, states};
use crate::signal::audio::Sound;
use crate::wire::rows::{Cell, Format, Rows};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Stethoscope recordings
    #[arg(value_name = "WAV", required_unless_present = "train_state", conflicts_with_all = ["train_state", "train_amps"])]
    files: Vec<PathBuf>,
    /// In place of WAV files: one recording a row, with its state (1 to 4) at 1000 Hz
    #[arg(long, alias = "train_state", value_name = "CSV", requires = "train_amps")]
    train_state: Option<PathBuf>,
    /// The amplitudes that go with --train-state
    #[arg(long, alias = "train_amps", value_name = "CSV", requires = "train_state")]
    train_amps: Option<PathBuf>,
    /// Other names for the 120 features, one a line
    #[arg(long, alias = "feat_names", value_name = "CSV")]
    feat_names: Option<PathBuf>,
    /// A REFERENCE.csv, whose labels (and any subjects and sources) are added
    #[arg(long, alias = "labels", value_name = "CSV")]
    reference: Option<PathBuf>,
    /// Add the contrast, rhythm and texture features, which the built-in model also draws on
    #[arg(long)]
    extra: bool,
    /// Where to write the table [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    segmenter: WhichSegmenter,
}

/// A recording's name and features.
type Measured = (String, Option<Vec<f32>>);

pub fn run(args: Args) -> Result<()> {
    let mut names = NAMES[..if args.extra { NAMES.len() } else { PUBLISHED }].to_vec();
    if let Some(path) = &args.feat_names {
        names.splice(..PUBLISHED, load(path, 1 << 20, |bytes| tables::read_names(bytes, PUBLISHED))?);
    }
    let references = args
        .reference
        .as_ref()
        .map(|path| load(path, MAX_TABLE_BYTES, tables::read_references))
        .transpose()?;
    let (mut measured, mut outcome) = (Vec::new(), Ok(()));
    if let Some((states, amplitudes)) = args.train_state.as_ref().zip(args.train_amps.as_ref()) {
        measured = from_rows(states, amplitudes, references.as_deref())?;
    } else {
        let segmenter = args.segmenter.load()?;
        outcome = each_sound(
            &args.files,
            |sound| {
                let recording = Recording::new(sound, &segmenter);
                (recording.features(), recording.fault)
            },
            |path, found| {
                let (values, fault) = found.unwrap_or_default();
                if let Some(fault) = fault {
                    eprintln!("{}: poor quality: {fault}", path.display());
                }
                measured.push((path.to_string_lossy().into_owned(), values));
                Ok(())
            },
        );
    }
    let table = table(&names, &measured, references.as_deref().unwrap_or_default())?;
    match &args.out {
        Some(path) => fs::write(path, table).with_context(|| format!("cannot write {}", path.display()))?,
        None => io::stdout().write_all(&table)?,
    }
    outcome
}

/// Rows have no names, so they take those of the references, in order, or else their numbers.
fn from_rows(states: &Path, amplitudes: &Path, references: Option<&[Reference]>) -> Result<Vec<Measured>> {
    let (spans, sounds) = (
        load(states, MAX_TABLE_BYTES, tables::read_states)?,
        load(amplitudes, MAX_TABLE_BYTES, tables::read_amplitudes)?,
    );
    let (states, amplitudes, count) = (states.display(), amplitudes.display(), spans.len());
    ensure!(
        sounds.len() == count,
        "{states} has {count} rows and {amplitudes} has {}; each recording needs one in both",
        sounds.len()
    );
    let labelled = references.map_or(count, <[Reference]>::len);
    ensure!(
        labelled == count,
        "{states} has {count} rows and the reference has {labelled}; they are joined in order"
    );
    for (row, ((length, _), samples)) in (1..).zip(spans.iter().zip(&sounds)) {
        ensure!(
            *length == samples.len(),
            "row {row} has {length} states in {states} and {} amplitudes in {amplitudes}",
            samples.len()
        );
    }
    let one = |at: usize| {
        let values =
            measure(&sounds[at], &Sound::new(RATE_HZ, sounds[at].clone()), &states::beats(&spans[at].1));
        if values.is_none() {
            eprintln!("{states}: row {} has no features, which need {MIN_BEATS} whole beats", at + 1);
        }
        (references.map_or_else(|| (at + 1).to_string(), |references| references[at].record.clone()), values)
    };
    Ok((0..count).into_par_iter().map(one).collect())
}

fn table(names: &[String], measured: &[Measured], references: &[Reference]) -> Result<Vec<u8>> {
    let by_record: HashMap<&str, &Reference> =
        references.iter().map(|one| (one.record.as_str(), one)).collect();
    let present =
        references.first().map_or([false; 3], |one| [true, one.subject.is_some(), one.source.is_some()]);
    let added =
        ["Labels", "subject", "source"].into_iter().zip(present).filter_map(|(name, is)| is.then_some(name));
    let mut bytes = Vec::new();
    let mut rows = Rows::new(
        &mut bytes,
        Format::Csv,
        ["file"].into_iter().chain(names.iter().map(String::as_str)).chain(added),
    )?;
    for (file, values) in measured {
        let reference = by_record.get(record_name(file));
        if reference.is_none() && !references.is_empty() {
            eprintln!("{file}: the reference has no label for it");
        }
        let known: [Cell; 3] = [
            reference.map(|one| if one.abnormal { 1i64 } else { -1 }).into(),
            reference.and_then(|one| one.subject.as_deref()).into(),
            reference.and_then(|one| one.source.as_deref()).into(),
        ];
        let values = (0..names.len()).map(|at| values.as_ref().map(|values| values[at]).into());
        let known = known.into_iter().zip(present).filter_map(|(cell, is)| is.then_some(cell));
        rows.write([file.as_str().into()].into_iter().chain(values).chain(known))?;
    }
    Ok(bytes)
}
