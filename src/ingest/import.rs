//! Storing recordings and steps from files.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use jiff::tz::TimeZone;
use steady_core::domain::dated::Dated;
use steady_core::domain::device::{Device, Fitting};
use steady_core::domain::ids::DeviceName;
use steady_core::domain::placement::PartialPlacement;
use steady_core::domain::sample::{Sample, by_minute, time_span};
use steady_core::domain::subject::Profile;
use steady_core::domain::time::{DAY, Micros, TIMES, timestamp};
use steady_core::files::recording::{Hints, Logger};
use steady_core::wire::record::Record;
use steady_core::wire::topic::check_id;
use tokio::sync::mpsc;

use super::file::RecordingFile;
use super::rules::held_until;
use super::step_files::{self, ImportedSteps, StepsPiece};
use crate::config::Config;
use crate::derive::{self, Added};
use crate::platform::system;
use crate::store::{Batch, Held, Store};

/// The name of a device for which the user gives none.
pub const USUAL_DEVICE: &str = "import";
/// Each step stores this many samples, about 20 ms of work.
const PIECE_SAMPLES: usize = 150_000;
/// Samples from the future are held, as a message's are. Further ahead than a wrong zone explains,
/// the file is refused.
const MOST_AHEAD: Micros = DAY;

pub struct Import<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub name: DeviceName<'a>,
    pub placement: PartialPlacement,
    pub hints: Hints,
}

/// What one device was given.
pub struct Imported {
    pub device: Device,
    pub added: Added,
    /// Samples from the future.
    pub held: u64,
}

#[derive(Default)]
pub struct Outcome {
    pub devices: Vec<Imported>,
    pub steps: Vec<ImportedSteps>,
    /// Set if the subject is new, and took the zone that a file states rather than the hub's.
    pub zone_from_file: Option<String>,
    /// For each file that could not be read to its end.
    pub failures: Vec<anyhow::Error>,
}

struct Piece {
    logger: Logger,
    samples: Vec<Sample>,
    /// Of the samples.
    span: Option<RangeInclusive<Micros>>,
    idle: Vec<Range<Micros>>,
}

enum Found {
    Samples(Piece),
    Steps(StepsPiece),
}

impl Import<'_> {
    /// Where files overlap, the earlier in `files` is kept.
    pub async fn run(&self, files: Vec<PathBuf>, bar: ProgressBar) -> Result<Outcome> {
        let subject = self.store.find_subject(self.name.subject).await?;
        let zones =
            subject.filter(|subject| subject.profile.zone_is_given).map(|subject| subject.calendar.zone);
        let hints = self.hints.clone();
        let owner = self.name.subject.to_owned();
        let (sender, mut pieces) = mpsc::channel(1);
        let reading = tokio::task::spawn_blocking(move || {
            let read = |path: &PathBuf| {
                read_any(path, &owner, &with_zone(path, &hints, zones.as_ref()), &bar, &sender)
            };
            files.iter().map(read).filter_map(Result::err).collect()
        });

        let mut outcome = Outcome::default();
        // The logger of the last piece, and its place in the outcome.
        let mut current: Option<(Logger, usize)> = None;
        while let Some(found) = pieces.recv().await {
            let Piece { logger, samples, span, idle } = match found {
                Found::Samples(piece) => piece,
                Found::Steps(piece) => {
                    self.store.in_turn(self.store_steps(piece, &mut outcome)).await?;
                    continue;
                }
            };
            let index = match current {
                Some((last, index)) if last == logger => index,
                _ => {
                    self.place_in(
                        &mut outcome,
                        &logger,
                        samples.first().map_or_else(|| idle[0].start, |first| first.t),
                    )
                    .await?
                }
            };
            current = Some((logger, index));
            if !idle.is_empty() {
                derive::import_idle(self.store, outcome.devices[index].device.id, idle).await?;
            }
            self.store.in_turn(self.store_piece(&mut outcome.devices[index], samples, span)).await?;
        }
        self.store.sync().await?;
        outcome.failures = reading.await.context("reading failed")?;
        Ok(outcome)
    }

    async fn store_steps(&self, piece: StepsPiece, outcome: &mut Outcome) -> Result<()> {
        let logger = Logger::default();
        let zone = self.stated_zone(&logger, system::now()).unwrap_or_else(|| self.config.zone());
        let name = step_files::device_name(self.name.device, &piece.source);
        let device = self.register(&name, &logger, &Profile::in_zone(&zone)).await?;
        let calendar = self.store.subject(self.name.subject).await?.calendar;
        step_files::store(self.store, device, &calendar, piece.counts, &mut outcome.steps).await
    }

    async fn store_piece(
        &self,
        imported: &mut Imported,
        mut samples: Vec<Sample>,
        span: Option<RangeInclusive<Micros>>,
    ) -> Result<()> {
        let now = system::now();
        let is_ahead = |t: Micros| held_until(t, now).is_some();
        let mut ahead = Vec::new();
        if span.is_some_and(|span| is_ahead(*span.end())) {
            ahead.extend(samples.extract_if(.., |sample| is_ahead(sample.t)));
        }
        imported.added.extend(derive::import(self.store, &imported.device, &samples).await?);
        if ahead.is_empty() {
            return Ok(());
        }
        let mut batch = Batch::default();
        for (minute, samples) in by_minute(&ahead) {
            let due = held_until(minute.end(), now).unwrap_or(now);
            batch.hold(Held { device: imported.device.id, due, record: Record::Accel(samples.to_vec()) });
        }
        imported.held += ahead.len() as u64;
        self.store.commit(&batch).await
    }

    /// Finds or adds the logger's device in `outcome`. `t` is a time in its recording.
    async fn place_in(&self, outcome: &mut Outcome, logger: &Logger, t: Micros) -> Result<usize> {
        let stated_zone = self.stated_zone(logger, t);
        let profile = Profile::in_zone(&stated_zone.clone().unwrap_or_else(|| self.config.zone()));
        if self.hints.zone.is_none() && self.store.find_subject(self.name.subject).await?.is_none() {
            outcome.zone_from_file = stated_zone;
        }
        let mut device = self.register(self.name.device, logger, &profile).await?;
        if let Some(serial) = logger.serial.as_ref().filter(|_| device.fitting.serial != logger.serial) {
            let serial: String = serial.chars().filter(char::is_ascii_alphanumeric).collect();
            let name = format!("{}-{serial}", self.name.device);
            check_id(&name).context("this file is from another logger; give it its own --device")?;
            device = self.register(&name, logger, &profile).await?;
        }
        let known = outcome.devices.iter().position(|imported| imported.device.id == device.id);
        Ok(known.unwrap_or_else(|| {
            outcome.devices.push(Imported { device, added: Added::default(), held: 0 });
            outcome.devices.len() - 1
        }))
    }

    /// What the user or the file says of the zone, unless the hub's own zone says the same.
    fn stated_zone(&self, logger: &Logger, t: Micros) -> Option<String> {
        if let Some(name) = self.hints.zone.as_ref().and_then(TimeZone::iana_name) {
            return Some(name.into());
        }
        let offset_in = |zone: &TimeZone| zone.to_offset(timestamp(t));
        let offset = self.hints.zone.as_ref().map(offset_in).or(logger.utc_offset)?;
        let is_the_hubs = TimeZone::get(&self.config.zone()).is_ok_and(|zone| offset_in(&zone) == offset);
        let minutes = offset.seconds().abs() / 60;
        let sign = if offset.is_negative() { '-' } else { '+' };
        (!is_the_hubs).then(|| format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60))
    }

    /// The device, which takes the logger's serial number if it has none. One that has another is left alone.
    async fn register(&self, device: &str, logger: &Logger, profile: &Profile) -> Result<Device> {
        let name = DeviceName { device, ..self.name };
        let fitting = Fitting::by_default(self.placement.over(Default::default()));
        let device = self.store.register(name, &fitting, profile, self.config.limits.devices).await??;
        if device.fitting.serial.is_some()
            && logger.serial.is_some()
            && device.fitting.serial != logger.serial
        {
            return Ok(device);
        }
        let known = device.fitting.latest();
        ensure!(
            self.placement.over(known) == known,
            "device {} is known as worn at: {known}; give this sensor its own --device, or correct that with `steady device set`",
            device.name
        );
        let note = |fitting: &mut Fitting| {
            fitting.is_given |= self.placement.is_given();
            fitting.serial = fitting.serial.take().or(logger.serial.clone());
        };
        self.store.change_fitting(device.id, note).await
    }
}

/// Without a zone of the user's, a file's times are read in the one that the subject was in at its start.
fn with_zone(path: &Path, given: &Hints, zones: Option<&Dated<TimeZone>>) -> Hints {
    let Some(zones) = zones.filter(|_| given.zone.is_none()) else { return given.clone() };
    let hints = Hints { usual_zone: Some(zones.latest().clone()), ..given.clone() };
    let first_time = || {
        let mut first = Vec::new();
        RecordingFile::open(path, &hints, &ProgressBar::hidden()).ok()?.read(&mut first).ok()?;
        Some(first.first()?.t)
    };
    match zones.has_changed().then(first_time).flatten() {
        Some(t) => Hints { usual_zone: Some(zones.at(t).clone()), ..hints },
        None => hints,
    }
}

/// A file that does not open as a recording may hold steps.
fn read_any(
    path: &Path,
    subject: &str,
    hints: &Hints,
    bar: &ProgressBar,
    pieces: &mpsc::Sender<Found>,
) -> Result<()> {
    let not_a_recording = match RecordingFile::open(path, hints, bar) {
        Ok(file) => return read(file, path, pieces),
        Err(error) if is_too_large(&error) => return Err(error),
        Err(error) => error,
    };
    let send = |piece| pieces.blocking_send(Found::Steps(piece)).ok().context("storing failed");
    let is_steps = path.is_file()
        && step_files::read(path, subject, hints, bar, send).with_context(|| path.display().to_string())?;
    if is_steps { Ok(()) } else { Err(not_a_recording) }
}

fn is_too_large(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::FileTooLarge)
}

fn read(mut file: RecordingFile, path: &Path, pieces: &mpsc::Sender<Found>) -> Result<()> {
    let mut more = true;
    // A closed channel means that storing has failed, and says so itself.
    while more && !pieces.is_closed() {
        let mut samples = Vec::with_capacity(PIECE_SAMPLES + PIECE_SAMPLES / 8);
        while more && samples.len() < PIECE_SAMPLES {
            more = file.read(&mut samples)?;
        }
        let plausible = TIMES.start..system::now() + MOST_AHEAD;
        let span = time_span(&samples);
        ensure!(
            span.iter().all(|span| plausible.contains(span.start()) && plausible.contains(span.end())),
            "{}: it has times before the year 2000 or in the future; check the sensor's clock and this machine's",
            path.display()
        );
        let mut idle = file.take_idle_spans();
        idle.retain(|span| plausible.contains(&span.start) && plausible.contains(&span.end));
        if !samples.is_empty() || !idle.is_empty() {
            pieces.blocking_send(Found::Samples(Piece { logger: file.logger(), samples, span, idle })).ok();
        }
    }
    Ok(())
}
