//! `steady export`

use anyhow::{Result, ensure};
use steady_core::files::rows::Format;

use super::flags::one_of;
use super::shared::{self, PeriodFlags, stdout};
use crate::config::Location;
use crate::export::tables::{Export, Table, write_everyone};
use crate::store::Key;

/// Dyskinesia and bradykinesia surprise are distances from symptom-free movement, and are not
/// clinically validated.
#[derive(clap::Args)]
pub struct Args {
    table: Table,
    /// [default: everyone]
    #[arg(long)]
    subject: Option<String>,
    /// Only this device's samples, windows, minutes or days
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    period: PeriodFlags,
    #[arg(long, default_value = "csv", value_parser = one_of::<Format>())]
    format: Format,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let subjects = match &args.subject {
        Some(name) => vec![store.subject(name).await?],
        None => store.subjects().await?,
    };
    let mut exports = Vec::new();
    for subject in &subjects {
        let span = args.period.span(&subject.calendar)?;
        shared::catch_up(&store, subject).await?;
        let mut devices = store.devices_of(subject.id).await?;
        devices.retain(|device| args.device.as_ref().is_none_or(|name| device.name == *name));
        if args.device.is_none() || !devices.is_empty() {
            exports.push(Export {
                store: &store,
                subject,
                devices,
                span,
                format: args.format,
                repeated: Default::default(),
            });
        }
    }
    if let Some(name) = &args.device {
        let owner = args.subject.as_deref().unwrap_or("the hub");
        ensure!(!exports.is_empty(), "{owner} has no device {name:?}; `steady device list` names them");
    }
    if store.is(Key::Simulated).await? {
        eprintln!("This data is simulated.");
    }
    if args.table == Table::Heart {
        eprintln!("{}", steady_core::checks::heart::accuracy_sentence());
    }
    if args.table == Table::Progression {
        eprintln!("{}", crate::query::weeks::index_provenance(store.progression_model().await?.as_ref()));
    }
    match args.subject {
        Some(_) => exports[0].write(args.table, stdout()).await,
        None => write_everyone(exports, args.table, stdout()).await,
    }
}
