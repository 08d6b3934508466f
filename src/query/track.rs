//! One sensor's minutes over a period, with each measure under the one version that it had last.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;
use serde::Serialize;
use steady_core::domain::calendar::Calendar;
use steady_core::domain::device::Device;
use steady_core::domain::placement::Placement;
use steady_core::learn::stats::median;
use steady_core::measures::{self, MEASURES, Measure, Needs, charted, index_of, tremor};
use steady_core::rollup::day::Movement;
use steady_core::rollup::minute::{Minute, State, Tally, judged_and_found, tallies};
use steady_core::rollup::usual::Usual;

use super::days::{self, DayRow};
use super::reader::{Reader, Timeline};

/// A share of less time than this says little.
const LEAST_JUDGED_MINUTES: f64 = 10.0;

/// How a sensor measured at the end of a period.
#[derive(Clone, Debug, Serialize)]
pub struct Setup {
    #[serde(flatten)]
    pub placement: Placement,
    /// The ids of the models behind the three surprises.
    pub models: [String; 3],
    /// By the measure's key.
    pub versions: BTreeMap<&'static str, String>,
}

impl Setup {
    fn places_alike(&self, measure: &Measure, other: Placement) -> bool {
        match measure.needs {
            Needs::Arm => self.placement == other,
            Needs::AnySensor => self.placement.site == other.site,
        }
    }

    /// Whether the measure can be compared between the two.
    pub fn is_like(&self, other: &Setup, measure: &Measure) -> bool {
        self.places_alike(measure, other.placement)
            && self.versions.get(measure.key) == other.versions.get(measure.key)
    }
}

pub struct Track {
    pub device: Device,
    pub setup: Setup,
    /// Of each personal measure. One that has none is left empty.
    pub(super) usual: UsualRanges,
    days: Vec<TrackDay>,
}

/// In the order of the table of measures.
pub type UsualRanges = [Option<Usual>; measures::COUNT];

/// What a track lacks because it was measured otherwise.
#[derive(Default)]
pub struct LeftOut {
    /// Of those that are charted.
    pub measures: Vec<&'static Measure>,
    /// In whole or in part.
    pub days: usize,
}

/// The time for which a sensor was worn in one place.
pub struct WornAt {
    pub placement: Placement,
    pub minutes: f64,
}

/// Tremor over a whole track.
pub struct TremorTime {
    pub judged_minutes: f64,
    /// From 0 to 1.
    pub share: f64,
    /// `None` if it never lasted.
    pub median_g: Option<f64>,
}

struct TrackDay {
    date: Date,
    /// With each measure emptied where it is `unlike`.
    minutes: Timeline,
    /// For each measure, the minutes in which it was taken otherwise than in the track's setup.
    unlike: [Vec<usize>; measures::COUNT],
}

impl TrackDay {
    fn new(
        date: Date,
        mut minutes: Timeline,
        movement: &Movement,
        placements: &[Placement],
        setup: &Setup,
    ) -> TrackDay {
        let has_moved = placements.iter().any(|placement| *placement != setup.placement);
        let unlike_minutes = |measure: &Measure| -> Vec<usize> {
            let version = setup.versions.get(measure.key);
            let summary = movement.summary(measure).filter(|own| own.version.as_ref() == version);
            if !has_moved && summary.is_some_and(|summary| summary.left_out.is_empty()) {
                return Vec::new();
            }
            let is_like = |minute: usize| {
                summary.is_some_and(|summary| summary.counts(minute))
                    && setup.places_alike(measure, placements[minute])
            };
            (0..minutes.len().min(placements.len()))
                .filter(|&minute| minutes[minute].state != State::Missing && !is_like(minute))
                .collect()
        };
        let unlike: [Vec<usize>; measures::COUNT] =
            std::array::from_fn(|index| unlike_minutes(MEASURES[index]));
        for (index, unlike) in unlike.iter().enumerate().filter(|(_, unlike)| !unlike.is_empty()) {
            let minutes = Arc::make_mut(&mut minutes);
            for &minute in unlike {
                minutes[minute].tallies[index] = Tally::default();
            }
        }
        TrackDay { date, minutes, unlike }
    }
}

impl Track {
    /// Over the days of `rows`, and as yet without usual ranges. `None` if none of them is the device's.
    pub(super) async fn load(reader: &Reader<'_>, device: &Device, rows: &[DayRow]) -> Result<Option<Track>> {
        let movements: BTreeMap<Date, &Movement> = days::movements(rows, &device.name).collect();
        let (Some((&first, _)), Some((&last, latest))) =
            (movements.first_key_value(), movements.last_key_value())
        else {
            return Ok(None);
        };
        let mut versions = BTreeMap::new();
        for measure in MEASURES {
            if let Some(version) =
                movements.values().rev().find_map(|day| day.summary(measure)?.version.clone())
            {
                versions.insert(measure.key, version);
            }
        }
        let setup = Setup { placement: latest.placement, models: latest.models.clone(), versions };

        let mut days = Vec::new();
        for (date, minutes) in reader.timelines(device.id, &(first..=last)).await? {
            let Some(movement) = movements.get(&date) else { continue };
            let starts = reader.subject.calendar.minute_starts(date);
            let placements: Vec<Placement> = starts.map(|start| device.fitting.at(start)).collect();
            days.push(TrackDay::new(date, minutes, movement, &placements, &setup));
        }
        Ok(Some(Track { device: device.clone(), setup, usual: [None; measures::COUNT], days }))
    }

    /// The same sensor over the days of `rows`, against this one's usual ranges, so that a change between
    /// the two shows.
    pub async fn over(&self, reader: &Reader<'_>, rows: &[DayRow]) -> Result<Option<Track>> {
        let other = Track::load(reader, &self.device, rows).await?;
        Ok(other.map(|other| Track { usual: self.usual, ..other }))
    }

    /// Whether a sensor in its place can take the measure.
    pub fn can_take(&self, measure: &Measure) -> bool {
        measure.needs == Needs::AnySensor || self.setup.placement.site.is_on_arm()
    }

    pub fn last_date(&self) -> Option<Date> {
        self.days.last().map(|day| day.date)
    }

    /// Each day's minutes, for drawing one measure. Those in which it was taken otherwise are missing.
    pub fn timelines_of(&self, measure: &Measure) -> impl Iterator<Item = (Date, Vec<Minute>)> {
        let index = index_of(measure);
        self.days.iter().map(move |day| {
            let mut minutes = day.minutes.to_vec();
            for &minute in &day.unlike[index] {
                minutes[minute] = Minute::default();
            }
            (day.date, self.against_usual(minutes))
        })
    }

    /// Each day's minutes, with a measure emptied wherever it was taken otherwise. The personal
    /// measures are in their own units.
    pub fn timelines(&self) -> impl Iterator<Item = (Date, &[Minute])> {
        self.days.iter().map(|day| (day.date, &day.minutes[..]))
    }

    /// With each personal measure in terms of its usual range.
    pub fn against_usual(&self, mut minutes: Vec<Minute>) -> Vec<Minute> {
        for index in personal_indices() {
            for minute in &mut minutes {
                let tally = &mut minute.tallies[index];
                match self.usual[index] {
                    Some(usual) => tally.value = usual.relate(tally.value.into()) as f32,
                    None => *tally = Tally::default(),
                }
            }
        }
        minutes
    }

    pub(super) fn usual_ranges(&self) -> UsualRanges {
        let mut ranges = [None; measures::COUNT];
        for index in personal_indices() {
            ranges[index] = Usual::of(MEASURES[index], self.timelines().map(|(_, minutes)| minutes));
        }
        ranges
    }

    /// In the order in which the places were first used.
    pub fn worn(&self, calendar: &Calendar) -> Vec<WornAt> {
        let mut places: Vec<WornAt> = Vec::new();
        for (date, minutes) in self.timelines() {
            for (start, minute) in calendar.minute_starts(date).zip(minutes) {
                if !minute.state.is_worn() {
                    continue;
                }
                let placement = self.device.fitting.at(start);
                match places.iter_mut().find(|worn| worn.placement == placement) {
                    Some(worn) => worn.minutes += minute.seen_minutes(),
                    None => places.push(WornAt { placement, minutes: minute.seen_minutes() }),
                }
            }
        }
        places
    }

    /// `None` if there was too little time in which to judge it.
    pub fn tremor(&self) -> Option<TremorTime> {
        let minutes = || self.timelines().flat_map(|(_, minutes)| minutes);
        let (judged_minutes, found_minutes) = judged_and_found(&tremor::SHARE, minutes());
        let sizes_g: Vec<f64> =
            tallies(&tremor::AMPLITUDE, minutes()).map(|tally| tally.value.into()).collect();
        (judged_minutes >= LEAST_JUDGED_MINUTES).then(|| TremorTime {
            judged_minutes,
            share: found_minutes / judged_minutes,
            median_g: median(&sizes_g),
        })
    }

    pub fn left_out(&self) -> LeftOut {
        let is_cut =
            |measure: &&Measure| self.days.iter().any(|day| !day.unlike[index_of(measure)].is_empty());
        LeftOut {
            measures: charted().filter(is_cut).collect(),
            days: self.days.iter().filter(|day| day.unlike.iter().any(|minutes| !minutes.is_empty())).count(),
        }
    }
}

/// The places in the table of the measures that mean something only against a person's usual range.
pub(super) fn personal_indices() -> impl Iterator<Item = usize> {
    (0..measures::COUNT).filter(|&index| MEASURES[index].is_personal())
}
