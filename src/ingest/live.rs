//! Scores each stream as it arrives, for the live page and the metrics.
//!
//! This is a preview that sees only samples that come in order. What is stored is computed from the
//! stored samples, by the same code.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;
use std::time::Instant;

use steady_core::domain::device::{Device, Fitting};
use steady_core::domain::ids::{DeviceId, SubjectId};
use steady_core::domain::sample::{Sample, by_minute};
use steady_core::domain::time::{CLOCK_TOLERANCE, MINUTE, Micros, SECOND, UnixMinute};
use steady_core::measures::{self, as_worn};
use steady_core::motion::merge::Dropped;
use steady_core::motion::model::Models;
use steady_core::motion::result::WindowResult;
use steady_core::motion::score::Scorer;
use steady_core::motion::window::{Window, Windower};
use steady_core::rollup::minute::WINDOWS;
use steady_core::signal::resample::{BLOCK_POINTS, Resampler};
use steady_core::wire::app::Decoder;

use crate::metrics::Metrics;
use crate::platform::system::lock;

/// A trace spans ±2.6 g, which is enough to look at and keeps thousands of streams small.
pub const TRACE_COUNTS_PER_G: f32 = 48.0;
/// Older samples are back-fill.
const LIVE_AGE: Micros = 2 * MINUTE;

thread_local! {
    static TOOLS: RefCell<(Resampler, Scorer)> = RefCell::default();
}

/// A window's result, and the x, y and z of its second half.
pub type Seen = (WindowResult, [[i8; BLOCK_POINTS]; 3]);

#[derive(Clone, Default)]
pub struct View {
    /// The last minute.
    pub recent: VecDeque<Seen>,
    pub newest_sample: Option<Micros>,
    pub arrived: Option<Instant>,
}

struct State {
    fitting: Fitting,
    models: Models,
    windower: Windower,
    view: View,
    /// At least what the store holds for it, and what is queued to be held.
    held_bytes: usize,
    /// Of the latest message.
    last_minute: Option<UnixMinute>,
}

/// What the daemon keeps in memory of a device that sends to it.
pub struct LiveDevice {
    pub id: DeviceId,
    pub subject_id: SubjectId,
    pub subject: String,
    pub name: String,
    pub(super) decoder: Mutex<Decoder>,
    state: Mutex<State>,
}

impl LiveDevice {
    pub(super) fn new(device: &Device, models: Models, held_bytes: usize) -> LiveDevice {
        let state = State {
            fitting: device.fitting.clone(),
            models,
            windower: Windower::default(),
            view: View::default(),
            held_bytes,
            last_minute: None,
        };
        LiveDevice {
            id: device.id,
            subject_id: device.subject_id,
            subject: device.subject.clone(),
            name: device.name.clone(),
            decoder: Mutex::default(),
            state: Mutex::new(state),
        }
    }

    pub(super) fn update(&self, device: &Device, models: Models) {
        let mut state = lock(&self.state);
        state.fitting = device.fitting.clone();
        state.models = models;
    }

    pub(super) fn is_on_arm_by_default(&self) -> bool {
        let fitting = &lock(&self.state).fitting;
        !fitting.is_given && fitting.latest().site.is_on_arm()
    }

    pub(super) fn reserve_held(&self, bytes: usize, limit: usize) -> bool {
        let held = &mut lock(&self.state).held_bytes;
        let fits = *held + bytes <= limit;
        *held += if fits { bytes } else { 0 };
        fits
    }

    pub(super) fn set_held(&self, bytes: usize) {
        lock(&self.state).held_bytes = bytes;
    }

    /// How many minutes the samples lie in, apart from the one that the last message ended in.
    pub(super) fn new_minutes(&self, samples: &[Sample]) -> usize {
        let minutes: BTreeSet<UnixMinute> =
            by_minute(samples).into_iter().map(|(minute, _)| minute).collect();
        let previous = &mut lock(&self.state).last_minute;
        let previous = std::mem::replace(previous, minutes.last().copied());
        minutes.iter().filter(|&&minute| Some(minute) != previous).count()
    }

    pub fn look<T>(&self, at: impl FnOnce(&View) -> T) -> T {
        at(&lock(&self.state).view)
    }

    /// Returns whether any of the samples is late.
    pub(super) fn score(&self, samples: &[Sample], now: Micros, arrived: Instant, metrics: &Metrics) -> bool {
        let mut sorted = Vec::new();
        let samples = if samples.is_sorted_by(|a, b| a.t < b.t) {
            samples
        } else {
            sorted.extend(samples);
            Dropped::default().sort(&mut sorted);
            &sorted
        };
        let (Some(first), Some(last)) = (samples.first(), samples.last()) else { return false };
        metrics.lag.observe((now - last.t).max(0) as f64 / SECOND as f64);
        let State { fitting, models, windower, view, .. } = &mut *lock(&self.state);
        // After the hub's clock is set back, what it took for the newest sample lies in the future.
        if windower.newest().is_some_and(|newest| newest > now + CLOCK_TOLERANCE) {
            *windower = Windower::default();
        }
        let is_late = Some(first.t) <= windower.newest() || first.t < now - LIVE_AGE;
        let mut scored = 0;
        TOOLS.with_borrow_mut(|(resampler, scorer)| {
            windower.push(samples, resampler, |window| {
                if view.recent.len() == WINDOWS {
                    view.recent.pop_front();
                }
                view.recent.reserve_exact(WINDOWS - view.recent.len());
                let result = measures::score(scorer, window, models, false).result;
                view.recent.push_back((as_worn(result, fitting.at(window.start).site), trace(window)));
                scored += 1;
            });
        });
        view.newest_sample = windower.newest();
        view.arrived = Some(arrived);
        if scored > 0 {
            metrics.live_windows.inc_by(scored);
            metrics.score_latency.observe(arrived.elapsed().as_secs_f64());
        }
        is_late
    }
}

fn trace(window: &Window) -> [[i8; BLOCK_POINTS]; 3] {
    window
        .xyz
        .each_ref()
        .map(|frame| std::array::from_fn(|n| (frame[BLOCK_POINTS + n] * TRACE_COUNTS_PER_G) as i8))
}
