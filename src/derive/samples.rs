//! Adds samples to a device's chunks, and computes again the windows that they reach.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::sample::{Sample, by_minute, time_span};
use steady_core::domain::time::{Micros, UnixMinute};
use steady_core::motion::merge::{Dropped, SampleMinutes, Skipped};
use steady_core::motion::window::{HOP, REACH_AHEAD, REACH_BACK};
use steady_core::signal::resample::rate_hz;

use super::scoring::Scoring;
use crate::store::{Arrival, PAGE_MINUTES, Update};

/// 4 kHz. A sender that invents instants without end cannot grow a chunk past this.
const MAX_SAMPLES_A_MINUTE: usize = 240_000;
/// A device's rate is told from this many of its latest samples.
const RATE_SAMPLES: usize = 3000;
/// Fewer tell a rate only where nothing better is known.
const LEAST_RATE_SAMPLES: usize = 50;

/// What became of arriving samples.
#[derive(Clone, Debug, Default)]
pub struct Added {
    pub new_samples: u64,
    pub dropped: Dropped,
    /// For time whose samples have expired. Its results stay, since they cannot be checked against these.
    pub expired: Skipped,
    /// Past 4 kHz in their minute.
    pub excess: u64,
    pub windows: u64,
}

impl Added {
    pub fn extend(&mut self, other: Added) {
        self.new_samples += other.new_samples;
        self.dropped.extend(other.dropped);
        self.expired.extend(other.expired);
        self.excess += other.excess;
        self.windows += other.windows;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carrier {
    Messages,
    /// A file that is read twice is no fault of its device, so its repeats are not counted against it.
    File,
}

/// One device's arriving samples, on their way into an [`Update`].
pub(super) struct Addition {
    subject: SubjectId,
    device: DeviceId,
    /// The samples in and around the page at hand.
    near: SampleMinutes,
    /// The size of each stored chunk that has been read.
    stored_bytes: HashMap<UnixMinute, usize>,
    update: Update,
    pub added: Added,
}

/// The samples of up to [`PAGE_MINUTES`] neighbouring minutes.
struct Page {
    last: UnixMinute,
    /// Where they lie among those that arrived, in order of arrival.
    places: Vec<Range<usize>>,
}

impl Page {
    fn samples<'a>(&self, arriving: &'a [Sample]) -> Cow<'a, [Sample]> {
        match &self.places[..] {
            [only] => arriving[only.clone()].into(),
            several => several.iter().flat_map(|place| &arriving[place.clone()]).copied().collect(),
        }
    }
}

/// By first minute. Only one page's stored samples need be in memory at a time.
fn pages(arriving: &[Sample]) -> BTreeMap<UnixMinute, Page> {
    let runs = by_minute(arriving);
    let mut pages: BTreeMap<UnixMinute, Page> = BTreeMap::new();
    for minute in runs.iter().map(|(minute, _)| *minute).collect::<BTreeSet<_>>() {
        match pages.iter_mut().next_back() {
            Some((first, page)) if minute == page.last + 1 && minute < *first + PAGE_MINUTES => {
                page.last = minute
            }
            _ => drop(pages.insert(minute, Page { last: minute, places: Vec::new() })),
        }
    }
    let mut start = 0;
    for (minute, samples) in runs {
        let end = start + samples.len();
        let (_, page) = pages.range_mut(..=minute).next_back().expect("each minute has a page");
        match page.places.last_mut() {
            Some(place) if place.end == start => place.end = end,
            _ => page.places.push(start..end),
        }
        start = end;
    }
    pages
}

/// The minutes whose windows can depend on samples in this span.
fn reached_by(span: &RangeInclusive<Micros>) -> RangeInclusive<UnixMinute> {
    UnixMinute::of(span.start() - REACH_AHEAD + HOP)..=UnixMinute::of(span.end() + REACH_BACK)
}

impl Addition {
    pub fn new(subject: SubjectId, device: DeviceId) -> Addition {
        Addition {
            subject,
            device,
            near: SampleMinutes::default(),
            stored_bytes: HashMap::new(),
            update: Update::new(device),
            added: Added::default(),
        }
    }

    /// `arriving` is in order of arrival.
    pub async fn of(
        mut self,
        arriving: &[Sample],
        carrier: Carrier,
        scoring: &mut Scoring<'_>,
    ) -> Result<(Update, Added)> {
        let mut newest = None;
        for (first, page) in pages(arriving) {
            let samples = page.samples(arriving);
            let Some(span) = time_span(&samples) else { continue };
            newest = Some(*span.end());
            self.add_page(first..=page.last, samples, reached_by(&span), scoring).await?;
        }
        self.update.arrival = newest.map(|newest| arrival(arriving, newest, carrier, &self.added.dropped));
        Ok((self.update, self.added))
    }

    async fn add_page(
        &mut self,
        minutes: RangeInclusive<UnixMinute>,
        mut samples: Cow<'_, [Sample]>,
        reached: RangeInclusive<UnixMinute>,
        scoring: &mut Scoring<'_>,
    ) -> Result<()> {
        let store = scoring.store;

        let marks = store.minute_marks(self.device, reached.clone(), u32::MAX).await?;
        let frozen: BTreeSet<UnixMinute> =
            marks.iter().filter(|mark| mark.frozen).map(|mark| mark.minute).collect();
        if !frozen.is_empty() {
            for (minute, samples) in
                by_minute(&samples).into_iter().filter(|(minute, _)| frozen.contains(minute))
            {
                self.added.expired.add(samples.len() as u64, minute.start()..minute.end());
            }
            samples.to_mut().retain(|sample| !frozen.contains(&UnixMinute::of(sample.t)));
        }

        self.near.0 = self.near.0.split_off(&(*reached.start() - 1));
        for chunk in store.chunks(self.device, *reached.start() - 1..=*reached.end() + 1).await? {
            self.stored_bytes.insert(chunk.minute, chunk.bytes());
            // What the page before has added to a minute is not stored yet.
            if !self.near.0.contains_key(&chunk.minute) {
                self.near.0.insert(chunk.minute, store.unpack(self.device, &chunk).await);
            }
        }
        if !self.merge(minutes, &samples) {
            return Ok(());
        }

        for windows in scoring.score_as_their_days(self.subject, self.device, &self.near, reached).await? {
            let was_stored = || marks.iter().any(|mark| mark.minute == windows.minute);
            if !frozen.contains(&windows.minute) && (!windows.results.is_empty() || was_stored()) {
                self.added.windows += windows.results.len() as u64;
                self.update.set_windows(&windows);
            }
        }
        Ok(())
    }

    /// Returns whether any minute changed.
    fn merge(&mut self, minutes: RangeInclusive<UnixMinute>, arriving: &[Sample]) -> bool {
        let counts_before: HashMap<UnixMinute, usize> =
            self.near.0.iter().map(|(minute, samples)| (*minute, samples.len())).collect();
        let conflicts_before = self.added.dropped.conflicting;
        self.near.add(arriving, &mut self.added.dropped);
        // A conflict can replace a value and leave the count as it was.
        let has_conflicts = self.added.dropped.conflicting > conflicts_before;

        let mut has_changed = false;
        for (minute, samples) in self.near.0.range_mut(minutes) {
            self.added.excess += samples.len().saturating_sub(MAX_SAMPLES_A_MINUTE) as u64;
            samples.truncate(MAX_SAMPLES_A_MINUTE);
            let new_samples = samples.len() - counts_before.get(minute).unwrap_or(&0);
            if new_samples > 0 || has_conflicts {
                self.added.new_samples += new_samples as u64;
                self.update.set_samples(
                    *minute,
                    samples,
                    self.stored_bytes.get(minute).copied().unwrap_or(0),
                );
                has_changed = true;
            }
        }
        has_changed
    }
}

fn arrival(arriving: &[Sample], newest: Micros, carrier: Carrier, dropped: &Dropped) -> Arrival {
    let mut latest = arriving[arriving.len().saturating_sub(RATE_SAMPLES)..].to_vec();
    Dropped::default().sort(&mut latest);
    let were_sent = carrier == Carrier::Messages;
    let counted = if were_sent { dropped } else { &Dropped::default() };
    Arrival {
        newest,
        rate_hz: rate_hz(&latest),
        rate_is_rough: latest.len() < LEAST_RATE_SAMPLES,
        were_sent,
        repeats: counted.repeated,
        conflicts: counted.conflicting + counted.overlapping.samples,
        overlapped: counted.overlapping.samples > 0,
    }
}
