//! The table of verdicts on doses.

use std::io::Write;

use anyhow::Result;
use steady_core::domain::calendar::hours_and_minutes;
use steady_core::files::rows::cells;
use steady_core::signal::decimal::rounded;

use super::tables::Export;
use crate::platform::system;
use crate::query::doses::views;
use crate::query::period::{self, Period};

const COLUMNS: &str = "from to device dose measure doses verdict onset_minutes wears_off_minutes doubt before best last change change_low change_high";

impl Export<'_> {
    pub(super) async fn doses(&self, out: impl Write) -> Result<()> {
        let reader = self.reader();
        let dates = period::of_span(self.store, self.subject, &self.span, system::now()).await?;
        let period = Period::load(&reader, dates).await?;
        let mut tracks = Vec::new();
        for device in &self.devices {
            if let Some(track) = period.track(device).await? {
                tracks.push(Some(track));
            }
        }
        // Without a sensor there is still the diary.
        if tracks.is_empty() {
            tracks.push(None);
        }
        let mut rows = self.rows(out, COLUMNS.split(' '))?;
        for track in &tracks {
            for view in views(&period, track.as_ref()).await? {
                for finding in view
                    .findings
                    .iter()
                    .filter(|finding| view.device.is_some() || finding.sign.measure().is_none())
                {
                    let dose = finding.dose.map_or("all".into(), hours_and_minutes);
                    let whole = |number: usize| number as i64;
                    let round = |level| rounded(level, 3);
                    let change = finding.change.map(|change| change.map(round));
                    rows.write(cells![
                        view.from,
                        view.to,
                        track.as_ref().map(|track| track.device.name.as_str()),
                        dose.as_str(),
                        finding.sign.name(),
                        whole(finding.doses),
                        finding.verdict.name(),
                        finding.onset_minutes.map(whole),
                        finding.wears_off_minutes.map(whole),
                        finding.doubt.map(<&str>::from),
                        finding.before.map(round),
                        finding.best.map(round),
                        finding.last.map(round),
                        change.map(|change| change.value),
                        change.map(|change| change.low),
                        change.map(|change| change.high),
                    ])?;
                }
            }
        }
        Ok(rows.finish()?)
    }
}
