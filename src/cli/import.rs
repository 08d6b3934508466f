//! `steady import`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use steady_core::domain::calendar::Calendar;
use steady_core::domain::ids::DeviceName;
use steady_core::motion::merge::Skipped;
use steady_core::motion::window::too_slow;

use super::device::PlacementArgs;
use super::flags::HintFlags;
use super::shared::{self, id, local};
use crate::config::Location;
use crate::derive::{self, Added};
use crate::ingest::file::progress;
use crate::ingest::folder;
use crate::ingest::import::{Import, Imported, USUAL_DEVICE};
use crate::platform::system;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// Recordings, exports of Apple Health or Fitbit, tables of steps, or folders of these
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_parser = id)]
    subject: String,
    /// The sensor that made the files. Give each wrist's its own name
    #[arg(long, value_parser = id, default_value = USUAL_DEVICE)]
    device: String,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    hints: HintFlags,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let hints = args.hints.strict();
    let files = folder::expand(&args.files)?;
    ensure!(hints.start.is_none() || files.len() == 1, "--start dates one file; import the others apart");
    let (config, store) = shared::open_or_create(&args.location).await?;
    let name = DeviceName { subject: &args.subject, device: &args.device };
    let import = Import { store: &store, config: &config, name, placement: args.placement.given(), hints };
    let outcome = import.run(files.clone(), progress(&files)).await?;
    for failure in &outcome.failures {
        eprintln!("steady: {failure:#}");
    }
    if let Some(subject) = store.find_subject(&args.subject).await? {
        derive::catch_up(&store, Some(subject.id), system::now()).await?;
        for imported in &outcome.devices {
            describe(&store, imported, &args.device, &subject.calendar).await?;
        }
    }
    for steps in &outcome.steps {
        eprintln!("{steps}");
    }
    if let Some(zone) = &outcome.zone_from_file {
        let correction = format!("steady subject set {} --zone NAME --since always", args.subject);
        eprintln!(
            "{} is new, and their days are cut at the file's offset, {zone}. For a zone that knows summer time: {correction}",
            args.subject
        );
    }
    let failed = outcome.failures.len();
    ensure!(failed == 0, "{failed} of {} files could not be read to the end", files.len());
    let total =
        |count: fn(&Added) -> u64| outcome.devices.iter().map(|imported| count(&imported.added)).sum::<u64>();
    ensure!(
        total(|added| added.new_samples) > 0 || total(|added| added.expired.samples) == 0,
        "nothing was stored. To replace the results of that time, delete them with `steady forget`, then import again"
    );
    Ok(())
}

async fn describe(store: &Store, imported: &Imported, asked_device: &str, calendar: &Calendar) -> Result<()> {
    let Imported { device, added: Added { new_samples, dropped, expired, excess, .. }, held } = imported;
    eprintln!(
        "Imported {new_samples} new samples for {}; {} were there already.",
        device.full_name(),
        dropped.repeated
    );
    if device.name != asked_device {
        eprintln!("They are from another logger than {asked_device}'s, and so are kept apart.");
    }
    let say_skipped = |skipped: &Skipped, why: &str| {
        let spans = skipped
            .spans
            .iter()
            .map(|span| format!("{} to {}", local(calendar, span.start), local(calendar, span.end)));
        if skipped.samples > 0 {
            eprintln!(
                "Skipped {} samples, {why}: {}.",
                skipped.samples,
                spans.collect::<Vec<_>>().join(", ")
            );
        }
    };
    say_skipped(&dropped.overlapping, "since another recording already covers their time");
    say_skipped(expired, "since their time has results whose samples have expired");
    if dropped.conflicting + excess > 0 {
        eprintln!(
            "{} differed from another at the same instant, and {excess} exceeded 4 kHz.",
            dropped.conflicting
        );
    }
    if *held > 0 {
        eprintln!(
            "{held} samples are dated in the future, and are held until then. Check the file's zone and this machine's clock."
        );
    }
    if let Some(why) =
        store.device_by_id(device.id).await?.and_then(|device| device.rate_hz).and_then(too_slow)
    {
        eprintln!("Stored, with {why}.");
    }
    Ok(())
}
