//! Nights as flat rows.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::add_days;
use steady_core::domain::device::Device;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::subject::Subject;
use steady_core::files::rows::{Cell, cells};
use steady_core::rollup::night::{self, Night};

use super::reader::Reader;
use crate::store::Store;

pub const COLUMNS: [&str; 11] = [
    "date",
    "device",
    "onset",
    "wake",
    "sleep_minutes",
    "awake_minutes",
    "times_up",
    "turns",
    "longest_still_minutes",
    "complete",
    "worn_minutes",
];

#[derive(Clone, Debug)]
pub struct NightRow {
    pub device: String,
    pub night: Night,
}

impl NightRow {
    /// For [`COLUMNS`].
    pub fn cells(&self) -> [Cell<'_>; COLUMNS.len()] {
        let Night { date, sleep, complete, worn_minutes } = &self.night;
        let sleep = sleep.as_ref();
        let count = |count: usize| count as i64;
        cells![
            *date,
            self.device.as_str(),
            sleep.map(|sleep| Cell::Time(sleep.onset)),
            sleep.map(|sleep| Cell::Time(sleep.wake)),
            sleep.map(|sleep| sleep.sleep_minutes),
            sleep.map(|sleep| sleep.awake_minutes),
            sleep.map(|sleep| count(sleep.times_up)),
            sleep.map(|sleep| count(sleep.turns)),
            sleep.map(|sleep| count(sleep.longest_still_minutes)),
            *complete,
            *worn_minutes,
        ]
    }
}

/// The nights that begin on the evenings of `dates`.
pub async fn of_device(
    reader: &Reader<'_>,
    device: DeviceId,
    dates: &RangeInclusive<Date>,
) -> Result<Vec<Night>> {
    let timelines = reader.timelines(device, &(*dates.start()..=add_days(*dates.end(), 1))).await?;
    let mut evenings = night::evenings_beside(timelines.iter().map(|(date, _)| *date));
    evenings.retain(|date| dates.contains(date));
    let calendar = &reader.subject.calendar;
    Ok(evenings.into_iter().filter_map(|date| night::of_evening(date, &timelines, calendar)).collect())
}

/// The night that ends on `date`, from the sensor that was worn most in it.
pub async fn before(reader: &Reader<'_>, date: Date) -> Result<Option<(DeviceId, Night)>> {
    let evening = add_days(date, -1);
    let mut nights = Vec::new();
    for device in reader.store.devices_of(reader.subject.id).await? {
        for night in of_device(reader, device.id, &(evening..=evening)).await? {
            nights.push((device.id, night));
        }
    }
    Ok(nights.into_iter().max_by(|(_, a), (_, b)| a.worn_minutes.total_cmp(&b.worn_minutes)))
}

/// In order of date, then device. `dates` may be open at either end.
pub async fn rows(
    store: &Store,
    subject: &Subject,
    devices: &[Device],
    dates: &RangeInclusive<Date>,
) -> Result<Vec<NightRow>> {
    /// Years of minutes are never in memory at once.
    const NIGHTS_A_READ: usize = 32;

    let with_data = store.latest_dates(subject.id, add_days(*dates.end(), 1), u32::MAX).await?;
    let mut evenings = night::evenings_beside(with_data);
    evenings.retain(|date| dates.contains(date));
    let mut rows = Vec::new();
    for some in evenings.chunks(NIGHTS_A_READ) {
        let reader = Reader::new(store, subject);
        for device in devices {
            for night in of_device(&reader, device.id, &(some[0]..=some[some.len() - 1])).await? {
                rows.push(NightRow { device: device.name.clone(), night });
            }
        }
    }
    rows.sort_by_key(|row| row.night.date);
    Ok(rows)
}
