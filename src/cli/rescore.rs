//! `steady rescore`

use anyhow::Result;

use super::shared::{self, PeriodFlags};
use crate::config::Location;
use crate::derive;
use crate::platform::system;
use crate::report::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// Only this subject
    #[arg(long)]
    subject: Option<String>,
    #[command(flatten)]
    period: PeriodFlags,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<()> {
    let (_, store) = shared::open(&args.location).await?;
    let subjects = match &args.subject {
        Some(name) => vec![store.subject(name).await?],
        None => store.subjects().await?,
    };
    let spans = subjects.iter().map(|subject| Ok((subject.id, args.period.span(&subject.calendar)?)));
    let spans = spans.collect::<Result<Vec<_>>>()?;
    let only = args.subject.and(subjects.first()).map(|subject| subject.id);
    derive::catch_up(&store, only, system::now()).await?;
    store.force_rescore(&spans).await?;
    let rescored = shared::rescore(&store, only).await?;
    derive::catch_up(&store, only, system::now()).await?;
    eprintln!(
        "Every day whose samples are all kept is computed with the models in use. Older days stay as they were."
    );
    if rescored.days_left_as_they_were > 0 {
        eprintln!(
            "Some samples are no longer there for {}, left under the earlier version.",
            count(rescored.days_left_as_they_were as usize, "day")
        );
    }
    Ok(())
}
