//! One page with a small picture of each recording, for checking by eye.

use std::collections::BTreeMap;

use jiff::civil::Date;
use maud::{DOCTYPE, PreEscaped, html};
use steady_core::chart::{Axis, BLUE, GREEN, ORANGE, Plot, Rect, Style, VERMILION};
use steady_core::domain::calendar::{Calendar, minute_of_day};
use steady_core::domain::time::MINUTE;
use steady_core::measures::tremor;
use steady_core::rollup::minute::{Minute, State, WINDOWS};

use super::recording::Summary;
use crate::report::charts::{AWAKE, IMMOBILE, NOT_WORN, clock_axis};

const CELL_MINUTES: usize = 10;
const WIDTH: u32 = 440;
const STYLE: &str = "body{font:15px system-ui,sans-serif;margin:1rem;color:#222;background:#fff}\
    main{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(26rem,100%),1fr));gap:1rem}\
    section{border:1px solid #ccc;border-radius:6px;padding:0 .8rem;overflow-wrap:anywhere;break-inside:avoid}\
    h2{font-size:1rem}svg{max-width:100%;height:auto}.problem{color:#a40000}small{color:#555}";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    NotWorn,
    Immobile,
    Asleep,
    Awake,
    Walking,
    Tremor,
    Fault,
}

impl Look {
    fn style(self) -> Style {
        match self {
            Look::NotWorn => Style::new(NOT_WORN).label("Not worn"),
            Look::Immobile => Style::new(IMMOBILE).label("Immobile"),
            Look::Asleep => Style::new(BLUE).label("Asleep"),
            Look::Awake => Style::new(AWAKE).label("Awake"),
            Look::Walking => Style::new(GREEN).label("Walking"),
            Look::Tremor => Style::new(ORANGE).label("Tremor"),
            Look::Fault => Style::new(VERMILION).label("Sensor fault"),
        }
    }
}

fn look(minute: &Minute) -> Option<Look> {
    let half = WINDOWS as u8 / 2;
    Some(match minute.state {
        _ if minute.problem.is_some() => Look::Fault,
        State::Missing => return None,
        State::NotWorn => Look::NotWorn,
        _ if minute.asleep == Some(true) => Look::Asleep,
        State::Immobile => Look::Immobile,
        State::Awake if minute.walking_windows() >= Some(half) => Look::Walking,
        State::Awake if minute.tally(&tremor::SHARE).value >= half.into() => Look::Tremor,
        State::Awake => Look::Awake,
    })
}

fn commonest(minutes: &[Minute]) -> Option<Look> {
    let looks: Vec<Look> = minutes.iter().filter_map(look).collect();
    looks.iter().copied().max_by_key(|&look| looks.iter().filter(|&&other| other == look).count())
}

/// Each day with data is a row.
pub fn picture(timelines: &[(Date, Vec<Minute>)], calendar: &Calendar) -> Option<String> {
    let mut cells: BTreeMap<Look, Vec<Rect>> = BTreeMap::new();
    let cell_hours = CELL_MINUTES as f64 / 60.0;
    for (row, (date, minutes)) in timelines.iter().enumerate() {
        let start = calendar.day(*date).start;
        let cell = |(at, minutes): (usize, &[Minute])| {
            let time = calendar.local(start + (at * CELL_MINUTES) as i64 * MINUTE).time();
            Some((minute_of_day(time) as usize / CELL_MINUTES, commonest(minutes)?))
        };
        let looks: Vec<(usize, Look)> = minutes.chunks(CELL_MINUTES).enumerate().filter_map(cell).collect();
        for run in looks.chunk_by(|a, b| (a.0 + 1, a.1) == *b) {
            let (first, look) = run[0];
            let hours = (first as f64 * cell_hours, (first + run.len()) as f64 * cell_hours);
            cells.entry(look).or_default().push(Rect::new(hours, (row as f64 - 0.45, row as f64 + 0.45)));
        }
    }
    let last_row = timelines.len().checked_sub(1)?;
    let dates = timelines.iter().enumerate().map(|(row, (date, _))| (row as f64, date.to_string()));
    let mut plot = Plot::new("Each day by the hour")
        .hide_title()
        .size(WIDTH, 110 + 16 * timelines.len().min(30) as u32)
        .x(clock_axis(WIDTH))
        .y(Axis::default().range(last_row as f64 + 0.5, -0.5).ticks(dates));
    for (look, rects) in cells {
        plot = plot.rects(rects, look.style());
    }
    Some(html! { (plot) }.into_string())
}

/// The sections follow it, and then [`CLOSING`].
pub fn opening(count: usize) -> String {
    let head = html! {
        (DOCTYPE) (PreEscaped("<html lang=\"en\">"))
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { "Recordings" }
        style { (PreEscaped(STYLE)) }
        h1 { "Recordings: " (count) }
        p { "Each row is a day, and white is time without data. steady is not a medical device." }
    };
    head.into_string() + "<main>"
}

pub fn section(given: &[String], summary: &Summary) -> String {
    let text = |name: &str| {
        summary.recording.get(name).and_then(|value| value.as_str()).filter(|text| !text.is_empty())
    };
    let number = |name: &str| summary.recording.get(name).and_then(|value| value.as_f64());
    let milli_g = |title: &str, name| number(name).map(|mg| format!("{title} {mg:.1} mg"));
    let facts = [
        text("kind").map(|kind| format!("{kind} {}", text("serial").unwrap_or_default()).trim().to_owned()),
        number("rate_hz").map(|hz| format!("{hz} Hz")),
        number("valid_days").zip(number("days")).map(|(valid, all)| format!("{valid} of {all} days valid")),
        milli_g("noise", "noise_mg"),
        milli_g("calibration error", "calibration_error_mg"),
        milli_g("corrected to", "calibrated_error_mg"),
    ];
    let section = html! {
        section {
            h2 { (Vec::from_iter(given.iter().map(String::as_str).filter(|cell| !cell.is_empty())).join(" · ")) }
            @if let Some(problem) = &summary.problem {
                p.problem { "Not read: " (problem) }
            } @else {
                p { (Vec::from_iter(facts.into_iter().flatten()).join(", ")) }
            }
            @if let Some(faults) = text("faults") { p.problem { "Sensor faults: " (faults.replace(' ', ", ").replace('_', " ")) } }
            @if let Some(picture) = &summary.picture { (PreEscaped(picture)) }
            @if let Some(notices) = text("notices") { p { small { (notices) } } }
        }
    };
    section.into_string() + "\n"
}

pub const CLOSING: &str = "</main>\n";
