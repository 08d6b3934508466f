//! `steady subject`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::civil::{Date, Time};
use steady_core::domain::calendar::Waking;
use steady_core::domain::dated::Since;
use steady_core::domain::regimen::{Medicine, Regimen};
use steady_core::domain::subject::Subject;

use super::shared::{self, id, print_table};
use crate::config::Location;
use crate::export;
use crate::manage::medicines::{self, parse_time, parse_times};
use crate::manage::people::{self, Changes};
use crate::platform::files::hand_over;
use crate::platform::system;
use crate::report::clock;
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
    /// Add a person. One who sends data is added without this
    Add(Settings),
    /// Change what is known of a person
    Set(Settings),
    List,
    /// List or remove dose schedules. `set --doses` adds one
    #[command(subcommand)]
    Schedule(ScheduleCommand),
    /// Add, change or stop a named medicine
    #[command(subcommand)]
    Medicine(MedicineCommand),
    /// Write everything about a person to a new folder
    Export {
        subject: String,
        /// [default: steady-SUBJECT]
        #[arg(long, alias = "output", value_name = "DIR")]
        output_dir: Option<PathBuf>,
    },
    /// Remove a person from the database for good, and bar their id
    Erase {
        subject: String,
        /// Do not ask for confirmation
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Subcommand)]
enum MedicineCommand {
    /// Add a medicine, or replace the one of that name
    Set {
        #[command(flatten)]
        which: WhichMedicine,
        /// Such as "100 mg"
        #[arg(long, default_value = "")]
        dose: String,
        /// Such as tablet or patch
        #[arg(long, default_value = "")]
        form: String,
        /// Such as 07:00,11:00,15:00; or none, for one that is taken as needed
        #[arg(long, value_parser = parse_times)]
        times: std::vec::Vec<Time>,
        /// Its effect comes and goes with each dose, so the dose curves count from it
        #[arg(long)]
        acts_by_dose: bool,
    },
    Stop(WhichMedicine),
}

#[derive(clap::Args)]
struct WhichMedicine {
    subject: String,
    name: String,
    /// The first day of the change, or "always" [default: today]
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
}

#[derive(clap::Subcommand)]
enum ScheduleCommand {
    List {
        subject: String,
    },
    /// The schedule before it then holds until the next
    Remove {
        subject: String,
        /// The date that `list` shows, or "always"
        #[arg(long, value_name = "DATE")]
        since: String,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("dated").args(["zone", "waking", "doses"]).multiple(true))]
struct Settings {
    /// The id used in topics
    #[arg(value_parser = id)]
    subject: String,
    /// The name shown on pages and reports
    #[arg(long)]
    name: Option<String>,
    /// Where their days begin and end, such as Europe/Paris
    #[arg(long, value_parser = people::parse_zone)]
    zone: Option<String>,
    /// The hours in which a complete day has 10 h of wear, such as 08:00-22:00
    #[arg(long, value_parser = waking, value_name = "FROM-TO")]
    waking: Option<Waking>,
    /// How long a sensor lies still before it counts as not worn. Raise it for a very still sleeper
    #[arg(long, value_parser = clap::value_parser!(u16).range(20..=300), value_name = "MINUTES")]
    not_worn_minutes: Option<u16>,
    /// The daily dose times, such as 08:00,12:00,16:00; or none
    #[arg(long, value_parser = parse_times, value_name = "TIMES")]
    doses: Option<std::vec::Vec<Time>>,
    /// From when --zone, --waking and --doses hold, or "always" to correct a mistake [default: now; but
    /// always for the first schedule, and for a person without data]
    #[arg(long, requires = "dated", value_name = "TIME")]
    since: Option<String>,
    /// The cohort written by `export weeks`
    #[arg(long, value_parser = ["PD", "Control"], ignore_case = true)]
    cohort: Option<String>,
}

fn waking(text: &str) -> Result<Waking, &'static str> {
    let (from, to) = text.split_once(['-', '–']).ok_or("write it like 08:00-22:00")?;
    people::waking(parse_time(from)?, parse_time(to)?)
}

pub async fn run(Args { command, location }: Args) -> Result<()> {
    let (config, store) = match command {
        Command::Add(_) => shared::open_or_create(&location).await?,
        _ => shared::open(&location).await?,
    };
    match command {
        Command::Add(settings) => {
            set(&store, store.enrol(&settings.subject, &config.zone(), true).await?, settings).await
        }
        Command::Set(settings) => set(&store, store.subject(&settings.subject).await?, settings).await,
        Command::List => list(&store).await,
        Command::Medicine(command) => medicine(&store, command).await,
        Command::Schedule(command) => schedule(&store, command).await,
        Command::Export { subject, output_dir } => {
            let subject = store.subject(&subject).await?;
            let dir = output_dir.unwrap_or_else(|| format!("steady-{}", subject.name).into());
            shared::catch_up(&store, &subject).await?;
            export::subject::write_folder(&store, &subject, &dir).await?;
            hand_over(&dir);
            eprintln!("Wrote everything about {} to {}.", subject.name, dir.display());
            Ok(())
        }
        Command::Erase { subject, yes } => erase(&store, &subject, yes).await,
    }
}

async fn set(store: &Store, subject: Subject, settings: Settings) -> Result<()> {
    let calendar = people::calendar_under(&subject, settings.zone.as_deref())?;
    let holds_from_now = settings.since.is_none()
        && (settings.zone.is_some() || settings.waking.is_some())
        && store.has_data(subject.id).await?;
    let changes = Changes {
        name: settings.name,
        cohort: settings.cohort,
        zone: settings.zone,
        waking: settings.waking,
        not_worn_minutes: settings.not_worn_minutes.map(usize::from),
        dose_times: settings.doses,
        since: settings.since.map(|text| shared::since(&text, &calendar)).transpose()?,
    };
    let profile = people::change(store, &subject, changes, system::now()).await?;
    eprintln!("Saved {}, whose days are in the zone {}.", subject.name, profile.zone.latest());
    if holds_from_now {
        eprintln!("That holds from now. To correct earlier days too, add --since always, or --since DATE.");
    }
    Ok(())
}

async fn list(store: &Store) -> Result<()> {
    let row = |Subject { name, profile, .. }| {
        let Waking { from, to } = *profile.waking.latest();
        let doses = profile.regimens.last().map(|regimen| clock::times(&regimen.dose_times(), ","));
        [
            name,
            profile.name.unwrap_or_default(),
            profile.zone.latest().clone(),
            clock::times(&[from, to], "-"),
            doses.unwrap_or_default(),
        ]
    };
    print_table(
        ["SUBJECT", "NAME", "ZONE", "WAKING", "DOSES"],
        store.subjects().await?.into_iter().map(row).collect(),
    )
}

/// Reads `--since`, which is today if it is absent.
fn first_date(since: Option<&str>, subject: &Subject) -> Result<Date> {
    let since =
        since.map_or(Ok(Since::Time(system::now())), |text| shared::since(text, &subject.calendar))?;
    Ok(medicines::first_date(since, &subject.calendar))
}

async fn medicine(store: &Store, command: MedicineCommand) -> Result<()> {
    let (MedicineCommand::Set { which, .. } | MedicineCommand::Stop(which)) = &command;
    let subject = store.subject(&which.subject).await?;
    let since = first_date(which.since.as_deref(), &subject)?;
    let name = which.name.trim().to_owned();
    match command {
        MedicineCommand::Set { dose, form, times, acts_by_dose, .. } => {
            medicines::set(store, subject.id, since, Medicine { name, dose, form, times, acts_by_dose })
                .await?
        }
        MedicineCommand::Stop(_) => medicines::stop(store, subject.id, since, &name).await?,
    }
    eprintln!("Saved. `steady subject schedule list {}` shows each regimen.", subject.name);
    Ok(())
}

fn regimen_row(regimen: &Regimen) -> [String; 3] {
    let since = if regimen.since == Regimen::ALWAYS { "always".into() } else { regimen.since.to_string() };
    let times = regimen.dose_times();
    let named = regimen.medicines.iter().filter(|medicine| !medicine.name.is_empty());
    let named: Vec<String> = named
        .map(|medicine| format!("{} {}", medicine.title(), clock::times(&medicine.times, ",")))
        .collect();
    [since, if times.is_empty() { "none".into() } else { clock::times(&times, ",") }, named.join("; ")]
}

async fn schedule(store: &Store, command: ScheduleCommand) -> Result<()> {
    match command {
        ScheduleCommand::List { subject } => {
            let regimens = store.subject(&subject).await?.profile.regimens;
            print_table(["SINCE", "DOSES", "MEDICINES"], regimens.iter().map(regimen_row).collect())
        }
        ScheduleCommand::Remove { subject, since } => {
            let subject = store.subject(&subject).await?;
            medicines::remove_regimen(store, subject.id, first_date(Some(&since), &subject)?).await?;
            eprintln!("Removed the schedule.");
            Ok(())
        }
    }
}

async fn erase(store: &Store, name: &str, confirmed: bool) -> Result<()> {
    // An erasure that was cut short is finished by running it again.
    if !store.was_erased(name).await? {
        let subject = store.subject(name).await?;
        let question =
            format!("This removes all data about {name} and cannot be undone. Type the id to go on: ");
        ensure!(
            confirmed || shared::ask(&question)? == name,
            "nothing was erased; type the id when asked, or give --yes"
        );
        store.erase(&subject).await?;
    }
    for copy in store.migration_copies() {
        eprintln!("Deleting {}, which an upgrade left and which holds their data too.", copy.display());
    }
    store.scrub().await?;
    store.erase_from_replaced(name).await?;
    eprintln!(
        "Erased {name}, and barred the id. Backups, exports and summaries already sent elsewhere still hold their data."
    );
    Ok(())
}
