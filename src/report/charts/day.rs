//! A day or a night on one time axis: a lane for the diary, and one for each measure.

use std::ops::Range;

use steady_core::chart::{Axis, BLUE, Color, GREY, INK, Plot, Rect, Style};
use steady_core::domain::calendar::Calendar;
use steady_core::domain::diary::{MotorState, states_by_minute};
use steady_core::domain::event::{Entry, EntryKind};
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::measures::Measure;
use steady_core::rollup::adherence::Dose;
use steady_core::rollup::minute::{Minute, State, level};

use super::{chart_of, height_in_lane, is_narrow, state_color};
use crate::report::clock;

/// Each lane is one unit high, of which the top is kept for its name.
const DRAWN: f64 = 0.68;
const LANE_PIXELS: u32 = 90;

/// What a lane's background says of a minute. Their lightness differs enough to tell them apart in grey.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Awake,
    Still,
    Asleep,
    NotWorn,
    NoData,
}

impl Ground {
    const FILLED: [(Ground, u32, &str); 4] = [
        (Ground::Awake, 0xf7eed2, "Awake"),
        (Ground::Still, 0xcfcac0, "Still"),
        (Ground::Asleep, 0x8f9cc7, "Asleep"),
        (Ground::NotWorn, 0x555555, "Not worn"),
    ];

    fn of(minute: &Minute) -> Ground {
        match minute.state {
            State::Missing => Ground::NoData,
            State::NotWorn => Ground::NotWorn,
            _ if minute.asleep == Some(true) => Ground::Asleep,
            State::Immobile => Ground::Still,
            State::Awake => Ground::Awake,
        }
    }
}

pub struct LaneChart<'a> {
    pub title: String,
    pub span: Range<Micros>,
    /// Time that has not come is not missing.
    pub now: Micros,
    pub calendar: &'a Calendar,
    pub doses: &'a [Dose],
    /// In order of time. They may reach beyond the span.
    pub entries: &'a [Entry],
}

/// From where to where each run of `wanted` lies.
fn runs<T: PartialEq>(values: &[T], wanted: T) -> Vec<(f64, f64)> {
    let mut runs = Vec::new();
    let mut from = 0.0;
    for run in values.chunk_by(|a, b| a == b) {
        let to = from + run.len() as f64;
        if run[0] == wanted {
            runs.push((from, to));
        }
        from = to;
    }
    runs
}

impl LaneChart<'_> {
    /// In minutes from the start.
    fn place(&self, t: Micros) -> f64 {
        (t - self.span.start) as f64 / MINUTE as f64
    }

    fn places_of(&self, kind: EntryKind) -> impl Iterator<Item = f64> {
        let found =
            self.entries.iter().filter(move |entry| entry.kind == kind && self.span.contains(&entry.t));
        found.map(|entry| self.place(entry.t))
    }

    pub fn has_diary(&self) -> bool {
        let is_drawn = |entry: &&Entry| !entry.kind.is_of_medicine() && entry.kind.rating().is_none();
        self.entries
            .iter()
            .filter(is_drawn)
            .any(|entry| entry.t < self.span.end && entry.until.max(entry.t + 1) > self.span.start)
    }

    /// `minutes` are consecutive from the span's start.
    pub fn plot(&self, minutes: &[Minute], measures: &[&Measure], width: u32) -> Plot {
        let lanes = measures.len() + usize::from(self.has_diary());
        let hours_apart = if is_narrow(width) { 4 } else { 2 };
        let is_tick = |t: &Micros| {
            let local = self.calendar.local(*t);
            local.minute() == 0 && local.hour() % hours_apart == 0
        };
        let ticks = self.span.clone().step_by(15 * MINUTE as usize).filter(is_tick);
        let mut plot = Plot::new(&self.title)
            .hide_title()
            .size(width, if is_narrow(width) { 130 } else { 90 } + LANE_PIXELS * lanes as u32)
            .x(Axis::default()
                .range(0.0, self.place(self.span.end))
                .ticks(ticks.map(|t| (self.place(t), clock::at(self.calendar, t)))))
            .y(Axis::default().range(-0.3, lanes as f64).no_ticks());
        plot = self.with_grounds(plot, minutes, measures.len());
        for (index, measure) in measures.iter().enumerate() {
            let floor = (measures.len() - 1 - index) as f64;
            plot = self.with_measure(plot, minutes, measure, floor, if is_narrow(width) { 10 } else { 5 });
        }
        if self.has_diary() {
            plot = self.with_diary(plot, measures.len() as f64);
        }
        self.with_doses(plot, lanes)
    }

    fn with_name(&self, plot: Plot, name: impl Into<String>, floor: f64) -> Plot {
        plot.text(self.place(self.span.end) / 2.0, floor + DRAWN + 0.12, name, Style::new(INK))
    }

    fn with_grounds(&self, mut plot: Plot, minutes: &[Minute], lanes: usize) -> Plot {
        if lanes == 0 {
            return plot;
        }
        let grounds: Vec<Ground> =
            minutes.iter().take(self.place(self.now) as usize + 1).map(Ground::of).collect();
        let floors = || (0..lanes).map(|lane| lane as f64);
        for (ground, color, name) in Ground::FILLED {
            let runs = runs(&grounds, ground);
            let rects = floors()
                .flat_map(|floor| runs.iter().map(move |&run| Rect::new(run, (floor, floor + DRAWN))));
            plot = plot.rects(rects, Style::new(Color::Rgb(color)).label(name));
        }
        let gaps = runs(&grounds, Ground::NoData);
        let middles = floors().map(|floor| Some(floor + DRAWN / 2.0));
        let dashes = middles.flat_map(|middle| {
            gaps.iter().flat_map(move |&(from, to)| [(from, middle), (to, middle), (to, None)])
        });
        plot.line(dashes, Style::new(INK).dashed().width(1.0).label("No data"))
    }

    fn with_measure(
        &self,
        mut plot: Plot,
        minutes: &[Minute],
        measure: &Measure,
        floor: f64,
        bin: usize,
    ) -> Plot {
        let chart = chart_of(measure);

        let height = |value: f64| floor + DRAWN * height_in_lane(chart, value);
        let values = minutes
            .chunks(bin)
            .enumerate()
            .map(|(at, minutes)| ((at * bin) as f64, level(measure, minutes, 1)));
        if measure.is_share() {
            let bar = |(at, share): (f64, Option<f64>)| {
                Some(Rect::new((at, at + bin as f64), (floor, height(share.filter(|&share| share > 0.0)?))))
            };
            plot = plot.rects(values.filter_map(bar), Style::new(chart.color));
            return self.with_name(plot, format!("{}, share of the time", measure.title), floor);
        }
        if let Some(zero) = chart.zero {
            plot = plot.horizontal_rule(height(0.0), "", Style::new(GREY).width(1.0).label(zero));
        }
        let line = values.map(|(at, value)| (at + bin as f64 / 2.0, value.map(height)));
        self.with_name(plot.line(line, Style::new(chart.color).width(1.4)), measure.title, floor)
    }

    fn with_diary(&self, mut plot: Plot, floor: f64) -> Plot {
        let states = states_by_minute(self.entries, &self.span);
        // The row above the states is for marks.
        let row = DRAWN / (MotorState::ALL.len() + 1) as f64;
        // Each state has a height of its own, as well as a colour.
        for (index, state) in MotorState::ALL.into_iter().enumerate() {
            let runs = runs(&states, Some(state));
            let top = floor + row * (index + 1) as f64;
            if !runs.is_empty() {
                plot = plot.rects(
                    runs.into_iter().map(|run| Rect::new(run, (floor, top))),
                    Style::new(state_color(state)).label(format!("Diary: {}", state.title().to_lowercase())),
                );
            }
        }
        let mut name = String::from("Diary");
        for (kind, mark) in [(EntryKind::Fall, "▼"), (EntryKind::Freeze, "◆"), (EntryKind::Note, "¶")] {
            for place in self.places_of(kind) {
                plot = plot.text(place, floor + DRAWN - row, mark, Style::new(INK));
            }
            if self.places_of(kind).next().is_some() {
                name += &format!(", {mark} {}", kind.name());
            }
        }
        self.with_name(plot, name, floor)
    }

    fn with_doses(&self, mut plot: Plot, lanes: usize) -> Plot {
        for (recorded, name, size) in [(true, "Dose taken", 12.0), (false, "Dose due", 6.0)] {
            let doses =
                self.doses.iter().filter(|dose| dose.recorded == recorded && self.span.contains(&dose.t));
            let places: Vec<f64> = doses.map(|dose| self.place(dose.t)).collect();
            let style = Style::new(BLUE).opacity(if recorded { 1.0 } else { 0.5 });
            for floor in (0..lanes).map(|lane| lane as f64) {
                let strokes =
                    places.iter().flat_map(|&at| [(at, Some(floor)), (at, Some(floor + DRAWN)), (at, None)]);
                plot = plot.line(strokes, style.clone().width(1.0));
            }
            if !places.is_empty() {
                plot = plot.points(places.iter().map(|&at| (at, -0.15)), style.width(size).label(name));
            }
        }
        plot
    }
}
