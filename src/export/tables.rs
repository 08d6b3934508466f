//! The tables that can be exported, and those that hold inputs as they came.

use std::io::Write;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, ensure};
use jiff::civil::Date;
use steady_core::domain::activity::Activity;
use steady_core::domain::device::Device;
use steady_core::domain::diary::MotorState;
use steady_core::domain::event::StoredEntry;
use steady_core::domain::subject::Subject;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::Micros;
use steady_core::files::rows::{Cell, Format, Repeated, Rows, cells};

use super::fhir;
use crate::query::reader::Reader;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Table {
    /// Acceleration in g, for as long as it is kept
    Samples,
    /// Every 5 s window
    Windows,
    Minutes,
    /// Local days
    Days,
    /// Sleep from noon to noon
    Nights,
    /// Whether each dose holds. By default, in the last 14 days that have data
    Doses,
    /// ISO weeks, as `steady progression` reads them
    Weeks,
    /// Each closed week's index and trend
    Progression,
    /// The diary: doses, states, falls, freezes, notes and ratings
    Events,
    /// Daily totals and step counts as they were sent
    Activity,
    /// The 26 measures of each voice check
    Voice,
    /// The verdict of each heart-sound check
    Heart,
    /// The measures of each hand check
    Hand,
}

pub struct Export<'a> {
    pub store: &'a Store,
    pub subject: &'a Subject,
    pub devices: Vec<Device>,
    pub span: Range<Micros>,
    pub format: Format,
    pub repeated: Repeated,
}

/// Several subjects in one table, with a column that says whose each row is.
pub async fn write_everyone(exports: Vec<Export<'_>>, table: Table, mut out: impl Write) -> Result<()> {
    if table == Table::Days && exports.iter().any(|export| export.format == Format::Fhir) {
        let mut entries = Vec::new();
        for export in &exports {
            entries.extend(fhir::entries(export.subject, &export.day_rows().await?));
        }
        return fhir::write_bundle(entries, out);
    }
    let mut continues = false;
    for export in exports {
        let subject = ("subject".to_owned(), export.subject.name.clone());
        let mut parts = vec![(export.devices.clone(), vec![subject.clone()])];
        // Samples have no column for their device.
        if table == Table::Samples {
            let of_device = |device: &Device| {
                (vec![device.clone()], vec![subject.clone(), ("device".into(), device.name.clone())])
            };
            parts = export.devices.iter().map(of_device).collect();
        }
        for (devices, columns) in parts {
            let repeated = Repeated { columns, continues };
            Export { devices, repeated, span: export.span.clone(), ..export }.write(table, &mut out).await?;
            continues = true;
        }
    }
    Ok(())
}

impl Export<'_> {
    pub async fn write(&self, table: Table, out: impl Write) -> Result<()> {
        ensure!(self.format != Format::Fhir || table == Table::Days, "only days can be exported as FHIR");
        match table {
            Table::Samples => self.samples(out).await,
            Table::Windows => self.windows(out).await,
            Table::Minutes => self.minutes(out).await,
            Table::Days => self.days(out).await,
            Table::Nights => self.nights(out).await,
            Table::Doses => self.doses(out).await,
            Table::Weeks => self.weeks(out).await,
            Table::Progression => self.progression(out).await,
            Table::Events => self.events(out).await,
            Table::Activity => self.activity(out).await,
            Table::Voice => self.voice(out).await,
            Table::Heart => self.heart(out).await,
            Table::Hand => self.hand(out).await,
        }
    }

    pub(super) fn rows<'a, W: Write>(
        &self,
        out: W,
        columns: impl IntoIterator<Item = &'a str>,
    ) -> std::io::Result<Rows<W>> {
        Rows::repeating(&self.repeated, out, self.format, columns)
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        Reader::new(self.store, self.subject)
    }

    pub(super) fn dates(&self) -> RangeInclusive<Date> {
        self.subject.calendar.dates_of(&self.span)
    }

    async fn events(&self, out: impl Write) -> Result<()> {
        let mut rows = self.rows(out, "id time kind text end symptom rating state medicine".split(' '))?;
        for StoredEntry { id, entry } in self.store.entries(self.subject.id, self.span.clone()).await? {
            let (symptom, rating) = entry.kind.rating().unzip();
            let end = entry.end().map(Cell::Time);
            let symptom = symptom.map(Symptom::name);
            rows.write(cells![
                id.0,
                Cell::Time(entry.t),
                entry.kind.name(),
                entry.text.as_str(),
                end,
                symptom,
                rating,
                entry.kind.state().map(MotorState::name),
                entry.medicine.as_deref()
            ])?;
        }
        Ok(rows.finish()?)
    }

    async fn activity(&self, out: impl Write) -> Result<()> {
        let mut rows =
            self.rows(out, "device date ambulatory_minutes time seconds steps counter".split(' '))?;
        let none = || Cell::Empty;
        for device in &self.devices {
            let name = device.name.as_str();
            let totals = self.store.daily_totals(device.id, &self.dates()).await?;
            for activity in totals.into_iter().chain(self.store.step_counts(device.id, &self.span).await?) {
                rows.write(match activity {
                    Activity::Daily { date, ambulatory_minutes, steps } => {
                        cells![name, date, ambulatory_minutes, none(), none(), steps, none()]
                    }
                    Activity::Interval { t, seconds, steps } => {
                        cells![name, none(), none(), Cell::Time(t), seconds, steps, none()]
                    }
                    Activity::Counter { t, total } => {
                        cells![name, none(), none(), Cell::Time(t), none(), none(), total]
                    }
                })?;
            }
        }
        Ok(rows.finish()?)
    }
}
