//! Which of a person's sensors is shown first: the one on the more affected arm.

use std::cmp::Reverse;

use anyhow::Result;
use steady_core::domain::device::Device;
use steady_core::learn::stats::median;
use steady_core::measures::{slowness, tremor};
use steady_core::rollup::day::Movement;

use super::days::{self, DayRow};
use super::reader::Reader;

/// Tremor is compared in steps of 5% of the time, so that a small difference leaves the choice to slowness.
const TREMOR_STEPS: f64 = 20.0;
/// And slowness in steps of a tenth.
const SLOWNESS_STEPS: f64 = 10.0;

/// Compared field by field. The higher comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_on_arm: bool,
    /// `None` if it was worn for under half as long as the most worn arm's sensor.
    symptoms: Option<Symptoms>,
    worn_minutes: i64,
}

/// Of the median day.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Symptoms {
    tremor: i64,
    slowness: Option<i64>,
}

struct Candidate<'a> {
    device: &'a Device,
    days: Vec<&'a Movement>,
}

impl Candidate<'_> {
    fn worn_minutes(&self) -> f64 {
        self.days.iter().map(|day| day.worn).sum()
    }

    fn is_on_arm(&self) -> bool {
        self.days.last().is_some_and(|day| day.placement.site.is_on_arm())
    }

    fn median(&self, of_day: fn(&Movement) -> Option<f64>) -> Option<f64> {
        median(&Vec::from_iter(self.days.iter().filter_map(|day| of_day(day))))
    }

    fn rank(&self, most_worn_minutes: f64) -> Rank {
        let tremor_share = self.median(|day| day.summary(&tremor::SHARE)?.share());
        let slowness = self.median(|day| day.summary(&slowness::LEVEL)?.median);
        let symptoms = Symptoms {
            tremor: (TREMOR_STEPS * tremor_share.unwrap_or(0.0)) as i64,
            slowness: slowness.map(|level| (SLOWNESS_STEPS * level).round() as i64),
        };
        Rank {
            is_on_arm: self.is_on_arm(),
            symptoms: (2.0 * self.worn_minutes() >= most_worn_minutes).then_some(symptoms),
            worn_minutes: self.worn_minutes() as i64,
        }
    }
}

/// The devices that gave acceleration on the days of `rows`.
pub(super) async fn ranked(reader: &Reader<'_>, rows: &[DayRow]) -> Result<Vec<Device>> {
    let devices = reader.store.devices_of(reader.subject.id).await?;
    let mut candidates = Vec::new();
    for device in &devices {
        let days: Vec<&Movement> = days::movements(rows, &device.name).map(|(_, day)| day).collect();
        if !days.is_empty() {
            candidates.push(Candidate { device, days });
        }
    }
    let on_arms = candidates.iter().filter(|candidate| candidate.is_on_arm());
    let most_worn_minutes = on_arms.map(Candidate::worn_minutes).fold(0.0, f64::max);
    candidates.sort_by_cached_key(|candidate| Reverse(candidate.rank(most_worn_minutes)));
    Ok(candidates.into_iter().map(|candidate| candidate.device.clone()).collect())
}
