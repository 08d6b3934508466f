//! The tables of days and weeks.

use std::io::Write;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::monday_of;
use steady_core::files::rows::{Cell, Format, cells};
use steady_core::signal::decimal::rounded;

use super::fhir;
use super::tables::Export;
use crate::query::days::{self, DayRow};
use crate::query::states::{self, StatedRow};
use crate::query::{nights, weeks};

impl Export<'_> {
    pub(super) async fn day_rows(&self) -> Result<Vec<DayRow>> {
        let mut days = days::rows(self.store, self.subject.id, &self.dates()).await?;
        days.retain(|day| self.is_asked_for(day));
        Ok(days)
    }

    fn is_asked_for(&self, day: &DayRow) -> bool {
        day.device.is_none() || self.devices.iter().any(|device| day.is_of(&device.name))
    }

    pub(super) async fn days(&self, out: impl Write) -> Result<()> {
        if self.format == Format::Fhir {
            return fhir::write_bundle(fhir::entries(self.subject, &self.day_rows().await?), out);
        }
        let mut rows = self.rows(out, StatedRow::default().columns().into_iter().map(|(name, _)| name))?;
        let days = states::rows(&self.reader(), &self.dates()).await?;
        for day in days.iter().filter(|day| self.is_asked_for(&day.row)) {
            rows.write(day.columns().iter().map(|(_, value)| json_cell(value)))?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn nights(&self, out: impl Write) -> Result<()> {
        let mut rows = self.rows(out, nights::COLUMNS)?;
        for row in nights::rows(self.store, self.subject, &self.devices, &self.dates()).await? {
            rows.write(row.cells())?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn weeks(&self, out: impl Write) -> Result<()> {
        let mut rows =
            self.rows(out, "subject cohort year week_num Mon Tue Wed Thu Fri Sat Sun source".split(' '))?;
        for week in weeks::weeks(self.store, self.subject.id, &self.dates()).await? {
            let head = cells![self.subject.name.as_str(), self.subject.profile.cohort.as_deref()]
                .into_iter()
                .chain(iso_week(week.monday));
            rows.write(head.chain(week.minutes.map(Cell::from)).chain(cells![week.source.as_str()]))?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn progression(&self, out: impl Write) -> Result<()> {
        let columns = "subject year week_num index provisional recorded_days model origin source mean_minutes baseline_minutes \
                       change_minutes change_low change_high steps_device mean_steps baseline_steps change_steps change_steps_low \
                       change_steps_high";
        let mut rows = self.rows(out, columns.split(' '))?;
        let origin = self.store.progression_model().await?.map(|model| model.provenance().data.origin.name());
        let mondays = monday_of(*self.dates().start().max(&Date::ZERO))..=*self.dates().end();
        for week in self
            .store
            .progression(self.subject.id)
            .await?
            .iter()
            .filter(|week| mondays.contains(&week.monday))
        {
            let round = |places| move |value| rounded(value, places);
            let change = week.change_minutes.map(|change| change.map(round(2)));
            let steps = week.steps.as_ref();
            let change_steps = steps.and_then(|steps| steps.change).map(|change| change.map(round(0)));
            let measures = cells![
                week.index.map(round(6)),
                week.index.map(|_| week.provisional),
                week.recorded_days,
                week.model.as_deref(),
                origin,
                week.source.as_str(),
                week.mean_minutes.map(round(2)),
                week.baseline_minutes.map(round(2)),
                change.map(|change| change.value),
                change.map(|change| change.low),
                change.map(|change| change.high),
                steps.map(|steps| steps.device.as_str()),
                steps.map(|steps| steps.mean).map(round(0)),
                steps.and_then(|steps| steps.baseline).map(round(0)),
                change_steps.map(|change| change.value),
                change_steps.map(|change| change.low),
                change_steps.map(|change| change.high),
            ];
            rows.write(
                cells![self.subject.name.as_str()].into_iter().chain(iso_week(week.monday)).chain(measures),
            )?;
        }
        Ok(rows.finish()?)
    }
}

fn iso_week(monday: Date) -> [Cell<'static>; 2] {
    let week = monday.iso_week_date();
    cells![i64::from(week.year()), i64::from(week.week())]
}

pub fn json_cell(value: &serde_json::Value) -> Cell<'_> {
    match value {
        serde_json::Value::Bool(flag) => (*flag).into(),
        serde_json::Value::String(text) => text.as_str().into(),
        other => other.as_f64().into(),
    }
}
