//! Months of window results in a moment.
//!
//! A few minutes of each kind of episode are simulated and scored as any recording is. A history
//! is then put together from those minutes, without making its billion samples.

use std::collections::HashMap;

use super::chance;
use super::routine::{Daily, Episode};
use super::wrist::Motion;
use crate::domain::time::{MINUTE, Micros};
use crate::measures;
use crate::motion::model::Models;
use crate::motion::result::WindowResult;
use crate::motion::score::Scorer;
use crate::motion::window::{REACH_AHEAD, Windower};
use crate::signal::resample::Resampler;

/// How many different minutes are simulated of each kind of episode.
const VARIANTS: f32 = 24.0;
const RATE_HZ: u32 = 25;

pub struct History {
    seed: u64,
    scorer: Scorer,
    minutes: HashMap<(Episode, i64), Vec<WindowResult>>,
}

impl History {
    pub fn new(seed: u64) -> History {
        History { seed, scorer: Scorer::default(), minutes: HashMap::new() }
    }

    /// The windows of the minute that begins at `start`, by the built-in models.
    pub fn minute(&mut self, daily: &Daily, start: Micros) -> Vec<WindowResult> {
        let variant = (chance(self.seed, start, 8) * VARIANTS) as i64 * MINUTE;
        let episode = daily.episode(self.seed, start);
        let scored = self.minutes.entry((episode, variant)).or_insert_with(|| {
            let models = Models::built_in();
            let mut samples = Vec::new();
            let mut results = Vec::new();
            Motion::new(episode, self.seed, variant).extend(
                &mut samples,
                variant..variant + MINUTE + REACH_AHEAD,
                RATE_HZ,
            );
            Windower::default().push(&samples, &mut Resampler::default(), |window| {
                results.push(measures::score(&mut self.scorer, window, &models, false).result);
            });
            results
        });
        scored
            .iter()
            .map(|result| WindowResult { start: result.start - variant + start, ..*result })
            .collect()
    }
}
