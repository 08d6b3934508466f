//! The tables of samples, windows and minutes.

use std::collections::HashMap;
use std::io::Write;

use anyhow::{Result, bail};
use steady_core::domain::device::Device;
use steady_core::domain::ids::RecipeId;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{Micros, UnixMinute};
use steady_core::files::rows::{Cell, SAMPLE_COLUMNS, cells};
use steady_core::measures::Recipe;
use steady_core::rollup::minute::Minute;

use super::tables::Export;
use crate::query::{minutes, windows};

const SETUP_COLUMNS: [&str; 6] =
    ["device", "side", "site", "tremor_model", "dyskinesia_model", "bradykinesia_model"];

fn setup_cells<'a>(device: &'a Device, t: Micros, recipe: Option<&'a Recipe>) -> [Cell<'a>; 6] {
    let placement = device.fitting.at(t);
    let [tremor, dyskinesia, bradykinesia] = Symptom::ALL.map(|symptom| recipe?.model(symptom));
    cells![
        device.name.as_str(),
        placement.side_name(),
        placement.site.name(),
        tremor,
        dyskinesia,
        bradykinesia
    ]
}

impl Export<'_> {
    pub(super) async fn samples(&self, out: impl Write) -> Result<()> {
        let sensors: Vec<&Device> =
            self.devices.iter().filter(|device| device.last_sample.is_some()).collect();
        if sensors.len() > 1 {
            let names: Vec<&str> = sensors.iter().map(|device| device.name.as_str()).collect();
            bail!("several devices have samples; choose one with --device: {}", names.join(", "));
        }
        let mut rows = self.rows(out, SAMPLE_COLUMNS)?;
        for device in sensors {
            self.store
                .each_samples(device.id, self.span.clone(), |samples| Ok(rows.write_samples(samples)?))
                .await?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn windows(&self, out: impl Write) -> Result<()> {
        let mut rows = self.rows(out, windows::columns(SETUP_COLUMNS))?;
        let recipes = self.store.recipes().await?;
        for device in &self.devices {
            windows::each_minute(self.store, device, &self.span, |minute| {
                let setup = setup_cells(device, minute.minute.start(), recipes.get(&minute.recipe));
                minute
                    .results
                    .iter()
                    .try_for_each(|window| Ok(rows.write(windows::cells(window, setup.clone()))?))
            })
            .await?;
        }
        Ok(rows.finish()?)
    }

    /// From each device's first minute with data to its last, with the missing ones between.
    pub(super) async fn minutes(&self, out: impl Write) -> Result<()> {
        let blank = Minute::default();
        let leading: Vec<&str> = minutes::leading_columns(&blank).map(|(name, _)| name).collect();
        let trailing: Vec<&str> = minutes::trailing_columns(&blank).map(|(name, _)| name).collect();
        let columns = [&["start"], &leading[..], &SETUP_COLUMNS, &trailing].concat();
        let mut rows = self.rows(out, columns.iter().copied())?;
        let calendar = &self.subject.calendar;
        let days = self.store.days(self.subject.id, &self.dates()).await?;
        let recipes = self.store.recipes().await?;
        for device in &self.devices {
            // `None` until the first minute with data.
            let mut missing: Option<Vec<Micros>> = None;
            for date in days.iter().filter(|day| day.device == device.name).map(|day| day.day.date) {
                let marks = self
                    .store
                    .minute_marks(device.id, UnixMinute::touched_by(&calendar.day(date)), u32::MAX)
                    .await?;
                let recipe_of: HashMap<Micros, RecipeId> =
                    marks.iter().map(|mark| (mark.minute.start(), mark.recipe)).collect();
                let timeline = minutes::of_day(self.store, device.id, calendar, date).await?;
                for (start, minute) in timeline.iter().filter(|(start, _)| self.span.contains(start)) {
                    if minute.windows == 0 && minute.problem.is_none() {
                        if let Some(missing) = &mut missing {
                            missing.push(*start);
                        }
                        continue;
                    }
                    for start in missing.replace(Vec::new()).into_iter().flatten() {
                        let mut row = Vec::from(cells![Cell::Time(start), "missing", 0u8]);
                        row.resize(1 + leading.len(), Cell::Empty);
                        row.push(device.name.as_str().into());
                        row.resize(columns.len(), Cell::Empty);
                        rows.write(row)?;
                    }
                    let cell = |(_, figure)| Cell::from(figure);
                    let setup = setup_cells(
                        device,
                        *start,
                        recipe_of.get(start).and_then(|recipe| recipes.get(recipe)),
                    );
                    let head =
                        [Cell::Time(*start)].into_iter().chain(minutes::leading_columns(minute).map(cell));
                    rows.write(head.chain(setup).chain(minutes::trailing_columns(minute).map(cell)))?;
                }
            }
        }
        Ok(rows.finish()?)
    }
}
