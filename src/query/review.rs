//! All that is known of one period, as the report weighs it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::diary::MotorState;
use steady_core::learn::stats::mean;
use steady_core::rollup::adherence::Slot;
use steady_core::rollup::motor::Target;
use steady_core::rollup::night::Sleep;

use super::diary::StatedDay;
use super::doses::{self, DoseView};
use super::nights;
use super::period::Period;
use super::states::{Estimates, Estimators};
use super::track::Track;

pub struct Review<'a> {
    pub period: Period<'a>,
    pub track: Option<Track>,
    /// One for each regimen, and at least one.
    pub views: Vec<DoseView>,
    pub slots: Vec<Slot>,
    pub stated: BTreeMap<Date, StatedDay>,
    /// Of the track's days.
    estimates: BTreeMap<Date, Estimates>,
    /// Of the track's complete nights.
    pub sleeps: Vec<Sleep>,
}

impl<'a> Review<'a> {
    /// `estimators` are of the track's sensor.
    pub async fn of(
        period: Period<'a>,
        track: Option<Track>,
        estimators: Option<&Estimators>,
    ) -> Result<Review<'a>> {
        let mut estimates = BTreeMap::new();
        let mut nights = Vec::new();
        if let Some(track) = &track {
            nights = nights::of_device(period.reader, track.device.id, &period.dates).await?;
            if let Some(estimators) = estimators {
                estimates = estimators.by_day(period.reader, &track.device, &period.rows).await?;
            }
        }
        let views = doses::views(&period, track.as_ref()).await?;
        Ok(Review {
            views,
            slots: period.diary.slots(),
            stated: period.diary.stated_days(),
            sleeps: nights
                .into_iter()
                .filter(|night| night.complete)
                .filter_map(|night| night.sleep)
                .collect(),
            estimates,
            track,
            period,
        })
    }

    pub fn dates(&self) -> &RangeInclusive<Date> {
        &self.period.dates
    }

    /// The last regimen of which anything can be said, or else the last.
    pub fn main_view(&self) -> &DoseView {
        self.views.iter().rfind(|view| view.has_verdict()).unwrap_or(&self.views[self.views.len() - 1])
    }

    pub fn full_diary_days(&self) -> impl Iterator<Item = &StatedDay> {
        self.stated.values().filter(|day| day.is_full())
    }

    /// The mean over full days of the diary.
    pub fn diary_minutes(&self, state: MotorState) -> Option<f64> {
        mean(&Vec::from_iter(self.full_diary_days().map(|day| day.minutes(|own| own == state) as f64)))
    }

    /// The mean over complete days.
    pub fn estimated_minutes(&self, target: Target) -> Option<f64> {
        mean(&Vec::from_iter(self.estimates.values().filter_map(|day| day[target])))
    }
}
