//! Spot checks beside those before them, and beside the diary.

use std::ops::Range;

use anyhow::Result;
use steady_core::checks::voice::PITCH;
use steady_core::checks::{Kind, Outcome, heart, usual};
use steady_core::domain::diary::MotorState;
use steady_core::domain::event::EntryKind;
use steady_core::domain::ids::SubjectId;
use steady_core::domain::placement::Side;
use steady_core::domain::time::{DAY, MINUTE, Micros};
use steady_core::files::sound::Codec;
use steady_core::learn::stats::{Estimate, median};

use crate::store::{Check, Store};

/// Four semitones. One person's held vowel seldom moves so far from its usual pitch.
const OTHER_VOICE_RATIO: f64 = 1.26;
/// A heart recording repeats one that was made within this time.
const REPEAT_WITHIN: Micros = 30 * DAY;

/// What the diary says of the moment of a check.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// `None` if no dose was recorded in the day before.
    pub minutes_since_dose: Option<i64>,
    pub state: Option<MotorState>,
}

impl Circumstances {
    pub async fn at(store: &Store, subject: SubjectId, t: Micros) -> Result<Circumstances> {
        let entries = store.entries(subject, t - DAY..t + 1).await?;
        let latest_first = || entries.iter().rev().map(|stored| &stored.entry);
        let dose = latest_first().find(|entry| entry.kind == EntryKind::Dose);
        Ok(Circumstances {
            minutes_since_dose: dose.map(|dose| (t - dose.t) / MINUTE),
            state: latest_first().filter(|entry| entry.until > t).find_map(|entry| entry.kind.state()),
        })
    }
}

/// Checks are compared only if they agree in all of this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness<'a> {
    pub device: &'a str,
    pub side: Option<Side>,
    /// Lossless codecs all give the same sound.
    pub lossy_codec: Option<Codec>,
}

impl Likeness<'_> {
    pub fn of(check: &Check) -> Likeness<'_> {
        let outcome = check.outcome.as_ref();
        Likeness {
            device: &check.device,
            side: outcome.and_then(Outcome::hand).map(|hand| hand.side),
            lossy_codec: outcome.and_then(Outcome::codec).filter(|codec| codec.is_lossy()),
        }
    }
}

/// One person's checks of one kind, in order of time.
pub struct History {
    pub kind: Kind,
    pub checks: Vec<Check>,
}

impl History {
    pub async fn load(store: &Store, subject: SubjectId, kind: Kind, span: Range<Micros>) -> Result<History> {
        Ok(History { kind, checks: store.checks(subject, kind, span).await? })
    }

    pub fn with_results(&self) -> impl DoubleEndedIterator<Item = &Check> {
        self.checks.iter().filter(|check| check.outcome.as_ref().is_some_and(Outcome::has_result))
    }

    /// The latest that has a result; of hand checks, the latest of each hand.
    pub fn latest_results(&self) -> Vec<&Check> {
        let latest = |side| self.with_results().rfind(|check| Likeness::of(check).side == side);
        [None, Some(Side::Right), Some(Side::Left)].into_iter().filter_map(latest).collect()
    }

    fn before(&self, check: &Check) -> impl DoubleEndedIterator<Item = &Check> {
        self.with_results().filter(|other| (other.t, other.id) < (check.t, check.id))
    }

    /// The range of a measure in the like checks before this one.
    pub fn usual(&self, check: &Check, value: impl Fn(&Outcome) -> Option<f64>) -> Option<Estimate> {
        let alike = self.before(check).filter(|other| Likeness::of(other) == Likeness::of(check));
        usual::range(&Vec::from_iter(alike.filter_map(|other| value(other.outcome.as_ref()?))))
    }

    pub fn may_be_another_voice(&self, check: &Check) -> bool {
        let pitch = |check: &Check| check.outcome.as_ref()?.voice_values()[PITCH.index];
        let usual = median(&Vec::from_iter(self.before(check).filter_map(pitch)));
        pitch(check).zip(usual).is_some_and(|(now, usual)| (now / usual).max(usual / now) > OTHER_VOICE_RATIO)
    }

    /// The verdict that this heart recording repeats, if there was a recent one.
    pub fn previous_verdict(&self, check: &Check) -> Option<heart::Label> {
        let previous = self.before(check).next_back().filter(|other| check.t - other.t <= REPEAT_WITHIN)?;
        Some(previous.outcome.as_ref()?.heart()?.label)
    }
}
