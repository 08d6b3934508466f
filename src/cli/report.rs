//! `steady report`

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::shared::{self, PeriodFlags};
use crate::config::Location;
use crate::platform::files::{hand_over, write_private};
use crate::platform::system;
use crate::query::period;
use crate::query::reader::Reader;
use crate::report::{Report, Request};

/// By default it covers the last 14 days that have data.
#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    subject: String,
    #[command(flatten)]
    period: PeriodFlags,
    /// The first day of the period to compare with [default: as many days just before]
    #[arg(long, value_name = "DATE")]
    compare_from: Option<Date>,
    /// Its last day
    #[arg(long, value_name = "DATE")]
    compare_to: Option<Date>,
    /// The sensor to chart [default: the one on the more affected arm]
    #[arg(long)]
    device: Option<String>,
    /// Write to this file rather than to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let subject = store.subject(&args.subject).await?;
    let span = args.period.span(&subject.calendar)?;
    shared::catch_up(&store, &subject).await?;
    let now = system::now();
    let dates = period::of_span(&store, &subject, &span, now).await?;
    let beside = period::beside(&dates, args.compare_from, args.compare_to)?;
    let device = args.device.as_deref();
    let reader = Reader::new(&store, &subject);
    let report = Report::load(&reader, Request { dates, beside, device, now }).await?;
    ensure!(
        device.is_none_or(|name| report.review.period.sensor(name).is_some()),
        "that device streamed nothing in the period"
    );
    let html = report.document(None).await?.into_string();
    match args.output {
        Some(path) => write_private(&path, html.as_bytes()).map(|()| hand_over(&path)),
        None => Ok(stdout().write_all(html.as_bytes())?),
    }
}
