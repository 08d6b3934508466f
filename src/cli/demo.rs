//! `steady demo`

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::civil::Date;
use steady_core::checks;
use steady_core::domain::calendar::{Calendar, add_days, dates, days_between};
use steady_core::domain::device::Fitting;
use steady_core::domain::diary::{HALF_HOUR, MotorState};
use steady_core::domain::event::{Entry, EntryKind};
use steady_core::domain::ids::DeviceName;
use steady_core::domain::placement::{Placement, Side, Site};
use steady_core::domain::regimen::{Medicine, Regimen};
use steady_core::domain::subject::{Profile, Subject};
use steady_core::domain::time::{MINUTE, Micros, SECOND, UnixMinute};
use steady_core::progression::{quick_model, synthetic_cohort};
use steady_core::simulate::history::History;
use steady_core::simulate::routine::{DOSES, Daily, Doing, Episode, Routine};
use steady_core::simulate::vowel::vowel;
use steady_core::simulate::wrist::Wearer;
use steady_core::wire::record::Record;
use tokio_util::sync::CancellationToken;

use super::run;
use crate::config::Config;
use crate::daemon::Daemon;
use crate::derive;
use crate::ingest::{Intake, Wait};
use crate::platform::system;
use crate::store::{Batch, FolderLock, Key, Recording, Store};

const DEVICE: &str = "simulated-watch";
const MEDICINE: &str = "Levodopa";
/// The first person's doses last longer from this many days ago, as after a change of treatment.
const CHANGE_DAYS: i64 = 21;

const DIARY_EVERY_DAYS: i64 = 3;
/// Of a pause, as when a laptop has slept, no more than this is simulated afterwards.
const MOST_MADE_UP: Micros = 5 * MINUTE;

struct Person {
    id: &'static str,
    name: &'static str,
    days: i64,
    /// One who has none slows down instead, and keeps a diary.
    has_tremor: bool,
    battery: u8,
}

const HOUSEHOLD: [Person; 2] = [
    Person { id: "demo-a", name: "Simulated person A", days: 183, has_tremor: true, battery: 82 },
    Person { id: "demo-b", name: "Simulated person B", days: 28, has_tremor: false, battery: 12 },
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
}

pub async fn run(Args { run: args }: Args) -> Result<()> {
    args.start_logging();
    let real = args.location.load(&args.addresses)?;
    let dir =
        args.location.data_dir.clone().map_or_else(|| real.data_dir().map(|dir| dir.join("demo")), Ok)?;
    // Of the real config only the addresses apply, so that nothing simulated is forwarded to anyone.
    let config = Config {
        data_dir: Some(dir.clone()),
        zone: real.zone,
        http: real.http,
        mqtt: real.mqtt,
        tls: real.tls,
        ..Config::default()
    };
    let lock = FolderLock::take(&dir)?;
    let store = Store::open_locked(&lock).await?;
    ensure!(
        store.is(Key::Simulated).await? || store.subjects().await?.is_empty(),
        "{} holds real data; give the demo a folder of its own",
        dir.display()
    );
    store.set(Key::Simulated, &true).await?;
    derive::adopt_versions(&store).await?;
    eprintln!("Simulating a household. None of this data is real.");
    let model = tokio::task::spawn_blocking(|| quick_model(&synthetic_cohort(100, 70, 1), 1));
    let live_from = (system::now() / MINUTE - 2) * MINUTE;
    for (seed, person) in (0..).zip(&HOUSEHOLD) {
        back_fill(&store, person, seed, &config.zone(), live_from).await?;
    }
    store.set_progression_model(Some(&model.await??)).await?;
    derive::catch_up(&store, None, system::now()).await?;
    store.close().await;

    let mut daemon = Daemon::prepare(config.clone(), lock).await?;
    for (seed, person) in (0..).zip(&HOUSEHOLD) {
        daemon.tasks.spawn(wear(daemon.intake.clone(), person, seed, live_from, daemon.stop.clone()));
    }
    daemon.run(|| Ok(config.clone())).await
}

impl Person {
    fn describe(&self, profile: &mut Profile, today: Date) {
        profile.name = Some(self.name.into());
        let levodopa = Medicine {
            name: MEDICINE.into(),
            dose: "100 mg".into(),
            form: "tablet".into(),
            times: DOSES.into(),
            acts_by_dose: true,
        };
        profile.regimens =
            vec![Regimen { since: add_days(today, -self.days), medicines: vec![levodopa.clone()] }];
        if self.has_tremor {
            let medicines = vec![Medicine { dose: "150 mg".into(), ..levodopa }];
            profile.regimens.push(Regimen { since: add_days(today, -CHANGE_DAYS), medicines });
        }
    }

    /// The one with tremor walks a little less each day.
    fn routine(&self, calendar: &Calendar, days_ago: i64) -> Daily {
        let has_changed = self.has_tremor && days_ago <= CHANGE_DAYS;
        Daily {
            calendar: calendar.clone(),
            wears_off_after_minutes: Some(if has_changed { 180 } else { 150 }),
            has_tremor: self.has_tremor,
            walking_share: 0.065 + if self.has_tremor { 0.0001 * days_ago as f32 } else { 0.02 },
        }
    }
}

/// The time out of the house, and so out of range, on one afternoon in five. Some outings are long.
fn outing(calendar: &Calendar, date: Date, days_ago: i64) -> Option<Range<Micros>> {
    let back_at = if days_ago % 4 == 0 { 19 } else { 15 };
    let span = calendar.instant(date.at(13, 30, 0, 0))..calendar.instant(date.at(back_at, 0, 0, 0));
    (days_ago % 5 == 3).then_some(span)
}

/// Fills in whatever is missing before `until`, so that a demo started again carries on.
async fn back_fill(store: &Store, person: &Person, seed: u64, zone: &str, until: Micros) -> Result<()> {
    let subject = store.enrol(person.id, zone, true).await?;
    let calendar = &subject.calendar;
    let today = calendar.date(until);
    if !store.has_data(subject.id).await? {
        let describe = |profile: &mut Profile| {
            person.describe(profile, today);
            Ok(())
        };
        store.change_profile(subject.id, describe).await?;
    }
    let name = DeviceName { subject: person.id, device: DEVICE };
    let fitting = Fitting::by_default(Placement { site: Site::Wrist, side: Some(Side::Right) });
    let device = store.register(name, &fitting, &subject.profile, usize::MAX).await??;
    let first = add_days(today, -person.days);
    let resume = store.latest_dates(subject.id, today, 1).await?.pop().map_or(first, |date| first.max(date));

    let mut history = History::new(seed);
    let mut entries = Vec::new();
    for date in dates(resume, today) {
        let days_ago = days_between(date, today);
        let daily = person.routine(calendar, days_ago);
        let outing = outing(calendar, date, days_ago).unwrap_or_default();
        let seen = calendar.minute_starts(date).filter(|start| *start < until && !outing.contains(start));
        let minutes = seen.map(|start| (UnixMinute::of(start), history.minute(&daily, start)));
        derive::add_simulated(store, device.id, minutes.collect()).await?;

        let doses = DOSES.map(|time| calendar.instant(date.to_datetime(time)));
        for t in doses.into_iter().filter(|t| *t < until) {
            entries.push(Entry { medicine: Some(MEDICINE.into()), ..Entry::at(t, EntryKind::Dose) });
        }
        if !person.has_tremor && days_ago % DIARY_EVERY_DAYS == 1 {
            entries.extend(diary(&daily, seed, calendar.day(date)));
        }
        if person.has_tremor && days_ago == CHANGE_DAYS {
            let text = "Treatment changed (simulated)".into();
            entries.push(Entry { text, ..Entry::at(doses[0], EntryKind::Note) });
        }
    }
    store.add_entries_once(subject.id, &entries).await?;
    add_voice_checks(store, &subject, seed, resume..=add_days(today, -1)).await
}

/// Two a month.
async fn add_voice_checks(
    store: &Store,
    subject: &Subject,
    seed: u64,
    days: RangeInclusive<Date>,
) -> Result<()> {
    let mut recordings = Batch::default();
    for date in dates(*days.start(), *days.end()).filter(|date| [1, 15].contains(&date.day())) {
        let t = subject.calendar.instant(date.at(10, 0, 0, 0));
        recordings.add_recording(Recording {
            subject: subject.id,
            device: DEVICE.into(),
            kind: checks::Kind::Voice,
            t,
            body: vowel(seed, t)?,
        });
    }
    store.commit(&recordings).await
}

/// A day's half hours, as the simulated person would fill them in.
fn diary(daily: &Daily, seed: u64, day: Range<Micros>) -> impl Iterator<Item = Entry> {
    day.step_by(HALF_HOUR as usize).map(move |start| {
        let state = match daily.episode(seed, start + HALF_HOUR / 2) {
            Episode { doing: Doing::Sleeping | Doing::Turning | Doing::Charging, .. } => MotorState::Asleep,
            Episode { slow: true, .. } => MotorState::Off,
            Episode { dyskinesia: true, .. } => MotorState::OnDyskinesia,
            _ => MotorState::On,
        };
        Entry::state(start..start + HALF_HOUR, state)
    })
}

async fn wear(
    intake: Arc<Intake>,
    person: &Person,
    seed: u64,
    mut from: Micros,
    stop: CancellationToken,
) -> Result<()> {
    let wearer = Wearer { seed, hz: 50, routine: Routine::Tour };
    let device = intake.device(DeviceName { subject: person.id, device: DEVICE }).await?;
    intake.record(&device, Record::Battery { percent: person.battery }, Wait::Reader, Instant::now()).await?;
    while !stop.is_cancelled() {
        let to = system::now() / SECOND * SECOND;
        let samples = wearer.samples(from.max(to - MOST_MADE_UP)..to);
        intake.record(&device, Record::Accel(samples), Wait::Nobody, Instant::now()).await?;
        from = to;
        stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
    }
    Ok(())
}
