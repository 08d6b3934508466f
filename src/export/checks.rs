//! The tables of spot checks.

use std::io::Write;

use anyhow::Result;
use steady_core::checks::hand::{Holding, Turning};
use steady_core::checks::voice::MEASURES;
use steady_core::checks::{Kind, Outcome};
use steady_core::domain::diary::MotorState;
use steady_core::files::rows::{Cell, cells};
use steady_core::files::sound::Codec;
use steady_core::signal::decimal::rounded;

use super::tables::Export;
use crate::query::checks::Circumstances;

pub const TURNING_COLUMNS: [&str; 6] =
    ["hz", "speed_deg_s", "amplitude_deg", "decrement", "irregularity", "pauses"];
const OTHER_HAND_COLUMNS: &str = "tap_hz tap_irregularity tap_decrement tap_misses \
    rest_tremor_hz rest_tremor_g posture_tremor_hz posture_tremor_g";

pub fn turning_cells(turning: Option<&Turning>) -> [Cell<'static>; 6] {
    cells![
        turning.map(|turning| turning.hz),
        turning.map(|turning| turning.speed_deg_s),
        turning.map(|turning| turning.amplitude_deg),
        turning.and_then(|turning| turning.decrement),
        turning.and_then(|turning| turning.irregularity),
        turning.map(|turning| turning.pauses),
    ]
}

/// A hand in which no tremor was found has an amplitude of 0, and one that was not measured has none.
fn tremor_cells(holding: Option<&Holding>) -> [Cell<'static>; 2] {
    cells![holding.and_then(|held| held.tremor_hz), holding.map(|held| held.tremor_g.unwrap_or(0.0))]
}

impl Export<'_> {
    pub(super) async fn voice(&self, out: impl Write) -> Result<()> {
        let columns = ["time", "device", "seconds", "problem"]
            .into_iter()
            .chain(MEASURES.map(|measure| measure.name))
            .chain(["codec"]);
        let mut rows = self.rows(out, columns)?;
        for check in self.store.checks(self.subject.id, Kind::Voice, self.span.clone()).await? {
            let Some(outcome) = &check.outcome else { continue };
            let seconds = if let Outcome::Voice(voice) = outcome { Some(voice.seconds as f32) } else { None };
            let values = outcome.voice_values().map(|value| Cell::from(value.map(|value| value as f32)));
            rows.write(
                cells![Cell::Time(check.t), check.device.as_str(), seconds, outcome.problem()]
                    .into_iter()
                    .chain(values)
                    .chain(cells![outcome.codec().map(Codec::name)]),
            )?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn hand(&self, out: impl Write) -> Result<()> {
        let columns = "time device side problem minutes_since_dose state".split(' ');
        let columns = columns.chain(TURNING_COLUMNS).chain(OTHER_HAND_COLUMNS.split(' '));
        let mut rows = self.rows(out, columns)?;
        for check in self.store.checks(self.subject.id, Kind::Hand, self.span.clone()).await? {
            let Some(outcome) = &check.outcome else { continue };
            let hand = outcome.hand();
            let circumstances = Circumstances::at(self.store, self.subject.id, check.t).await?;
            let about = cells![
                Cell::Time(check.t),
                check.device.as_str(),
                hand.map(|hand| <&str>::from(hand.side)),
                outcome.problem(),
                circumstances.minutes_since_dose,
                circumstances.state.map(MotorState::name),
            ];
            let tapping = hand.and_then(|hand| hand.tapping.measured());
            let tapping = cells![
                tapping.map(|tapping| tapping.hz),
                tapping.and_then(|tapping| tapping.irregularity),
                tapping.and_then(|tapping| tapping.decrement),
                tapping.map(|tapping| tapping.misses),
            ];
            let turning = turning_cells(hand.and_then(|hand| hand.turning.measured()));
            let rest = tremor_cells(hand.and_then(|hand| hand.rest.measured()));
            let posture = tremor_cells(hand.and_then(|hand| hand.posture.measured()));
            rows.write(about.into_iter().chain(turning).chain(tapping).chain(rest).chain(posture))?;
        }
        Ok(rows.finish()?)
    }

    pub(super) async fn heart(&self, out: impl Write) -> Result<()> {
        let mut rows = self
            .rows(out, "time device seconds problem probability label beats_per_minute codec".split(' '))?;
        for check in self.store.checks(self.subject.id, Kind::Heart, self.span.clone()).await? {
            let Some(outcome) = &check.outcome else { continue };
            let heart = outcome.heart();
            rows.write(cells![
                Cell::Time(check.t),
                check.device.as_str(),
                heart.map(|heart| heart.seconds as f32),
                outcome.problem(),
                heart.map(|heart| heart.probability),
                heart.map(|heart| heart.label.name()),
                heart.and_then(|heart| heart.beats_per_minute).map(|rate| rounded(rate, 1)),
                outcome.codec().map(Codec::name),
            ])?;
        }
        Ok(rows.finish()?)
    }
}
