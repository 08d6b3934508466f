//! The figures that are shown of a check, each against the person's usual range.

use steady_core::checks::hand::{Holding, Tapping, Turning};
use steady_core::checks::voice::{MEASURES, TRENDS};
use steady_core::checks::{Kind, Outcome};
use steady_core::learn::stats::Estimate;
use steady_core::measures::tremor::band;
use steady_core::signal::decimal::rounded;

use crate::query::checks::History;
use crate::report::words;
use crate::store::Check;

pub struct Figure {
    pub title: &'static str,
    pub unit: &'static str,
    pub explanation: &'static str,
    /// A main figure has a trend, and a place in the report.
    pub is_main: bool,
    pub value: fn(&Outcome) -> Option<f64>,
    decimals: u32,
    may_be_negative: bool,
}

impl Figure {
    const fn new(title: &'static str, unit: &'static str, value: fn(&Outcome) -> Option<f64>) -> Figure {
        Figure { title, unit, explanation: "", is_main: false, value, decimals: 0, may_be_negative: false }
    }

    const fn main(self, explanation: &'static str) -> Figure {
        Figure { explanation, is_main: true, ..self }
    }

    const fn decimals(self, decimals: u32) -> Figure {
        Figure { decimals, ..self }
    }

    const fn signed(self) -> Figure {
        Figure { may_be_negative: true, ..self }
    }

    pub fn number(&self, value: f64) -> String {
        words::number(value, self.decimals)
    }

    pub fn amount(&self, value: f64) -> String {
        let space = if self.unit.starts_with(char::is_alphabetic) { " " } else { "" };
        format!("{}{space}{}", self.number(value), self.unit)
    }

    /// It compares the numbers as they are shown, so that the words never contradict them.
    fn against(&self, value: f64, usual: Estimate) -> String {
        let low = if self.may_be_negative { usual.low } else { usual.low.max(0.0) };
        let [value, low, high] = [value, low, usual.high].map(|number| rounded(number, self.decimals));
        let place = if value < low {
            "below"
        } else if value > high {
            "above"
        } else {
            "within"
        };
        format!("{place} the usual {} to {}", self.number(low), self.number(high))
    }
}

fn turning(outcome: &Outcome) -> Option<&Turning> {
    outcome.hand()?.turning.measured()
}

fn tapping(outcome: &Outcome) -> Option<&Tapping> {
    outcome.hand()?.tapping.measured()
}

static HAND: [Figure; 10] = [
    Figure::new("Turning speed", "°/s", |outcome| Some(turning(outcome)?.speed_deg_s))
        .main("How briskly the hand turns. Lower is slower."),
    Figure::new("Turning rate", "a second", |outcome| Some(turning(outcome)?.hz)).decimals(1),
    Figure::new("Size of turns", "°", |outcome| Some(turning(outcome)?.amplitude_deg)),
    Figure::new("Turns shrank by", "%", |outcome| Some(100.0 * turning(outcome)?.decrement?)).signed(),
    Figure::new("Unevenness of turns", "%", |outcome| Some(100.0 * turning(outcome)?.irregularity?)),
    Figure::new("Pauses", "", |outcome| Some(turning(outcome)?.pauses.into())),
    Figure::new("Tapping rate", "a second", |outcome| Some(tapping(outcome)?.hz))
        .decimals(1)
        .main("How fast the two targets are tapped in turn. Lower is slower."),
    Figure::new("Taps slowed by", "%", |outcome| Some(100.0 * tapping(outcome)?.decrement?)).signed(),
    Figure::new("Unevenness of taps", "%", |outcome| Some(100.0 * tapping(outcome)?.irregularity?)),
    Figure::new("Missed taps", "", |outcome| Some(tapping(outcome)?.misses.into())),
];

const fn voice<const TREND: usize>() -> Figure {
    let trend = &TRENDS[TREND];
    Figure::new(trend.title, MEASURES[trend.index].unit, |outcome| {
        outcome.voice_values()[TRENDS[TREND].index]
    })
    .main(trend.explanation)
}

static VOICE: [Figure; 4] =
    [voice::<0>(), voice::<1>().decimals(2), voice::<2>().decimals(1), voice::<3>().decimals(1).signed()];

pub fn of(kind: Kind) -> &'static [Figure] {
    match kind {
        Kind::Hand => &HAND,
        Kind::Voice => &VOICE,
        Kind::Heart => &[],
    }
}

pub struct Reading {
    pub figure: &'static Figure,
    pub value: String,
    /// `None` until there are enough like checks.
    pub against_usual: Option<String>,
}

pub fn readings(history: &History, check: &Check) -> Vec<Reading> {
    let reading = |figure: &'static Figure| {
        let value = (figure.value)(check.outcome.as_ref()?)?;
        let against_usual = history.usual(check, figure.value).map(|usual| figure.against(value, usual));
        Some(Reading { figure, value: figure.amount(value), against_usual })
    };
    of(history.kind).iter().filter_map(reading).collect()
}

pub fn tremor(holding: &Holding) -> String {
    match holding.tremor_g.zip(holding.tremor_hz) {
        Some((g, hz)) => format!("{}, {hz:.1} a second ({g:.3} g)", band(g)),
        None => "none found".into(),
    }
}
