//! One subject's stored data, as one request reads it.
//!
//! Decoding timelines is most of a page's work, and its parts need many of the same days. So a reader
//! keeps them. It never sees a later change to one, and must not outlive its request.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::{self, add_days};
use steady_core::domain::ids::DeviceId;
use steady_core::domain::subject::Subject;
use steady_core::rollup::minute::Minute;

use super::days::{self, DayRow};
use crate::platform::system::lock;
use crate::store::Store;

/// About 15 MB, and enough for a report with the 90 days that its estimates are fitted on.
const MOST_KEPT_DAYS: usize = 128;

/// Each minute of one device's day.
pub type Timeline = Arc<[Minute]>;

pub struct Reader<'a> {
    pub store: &'a Store,
    pub subject: &'a Subject,
    /// `None` for a day that is known to have no timeline.
    kept: Mutex<BTreeMap<(DeviceId, Date), Option<Timeline>>>,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, subject: &'a Subject) -> Reader<'a> {
        Reader { store, subject, kept: Mutex::default() }
    }

    /// In order of date, then device.
    pub async fn rows(&self, dates: &RangeInclusive<Date>) -> Result<Vec<DayRow>> {
        days::rows(self.store, self.subject.id, dates).await
    }

    /// `None` for a day without windows.
    pub async fn timeline(&self, device: DeviceId, date: Date) -> Result<Option<Timeline>> {
        Ok(self.timelines(device, &(date..=date)).await?.pop().map(|(_, timeline)| timeline))
    }

    /// Of the days that have windows, in order.
    pub async fn timelines(
        &self,
        device: DeviceId,
        dates: &RangeInclusive<Date>,
    ) -> Result<Vec<(Date, Timeline)>> {
        let mut found = BTreeMap::new();
        let mut unread = Vec::new();
        for date in calendar::dates(*dates.start(), *dates.end()) {
            match lock(&self.kept).get(&(device, date)) {
                Some(Some(timeline)) => {
                    found.insert(date, timeline.clone());
                }
                Some(None) => {}
                None => unread.push(date),
            }
        }
        for run in Vec::from_iter(unread.chunk_by(|a, b| add_days(*a, 1) == *b)) {
            for (date, minutes) in self.store.timelines(device, &(run[0]..=run[run.len() - 1])).await? {
                found.insert(date, minutes.into());
            }
        }
        let mut kept = lock(&self.kept);
        let room = MOST_KEPT_DAYS - kept.len();
        for date in unread.into_iter().take(room) {
            kept.insert((device, date), found.get(&date).cloned());
        }
        Ok(found.into_iter().collect())
    }
}
