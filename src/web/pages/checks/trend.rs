//! A check's main figures over time.

use maud::{Markup, html};
use steady_core::chart::{Axis, INK, PALETTE, Plot, Style};
use steady_core::domain::calendar::Calendar;

use super::changes::DEVICE;
use crate::query::checks::{History, Likeness};
use crate::report::charts::PAIRED;
use crate::report::checks::figures::{self, Figure};
use crate::store::Check;

const HEIGHT: u32 = 230;
/// With more points, their values would overlap.
const MAX_LABELLED: usize = 8;
/// The room above the highest point, for its value.
const HEADROOM: f64 = 1.2;

pub fn charts(history: &History, calendar: &Calendar) -> Markup {
    let main = figures::of(history.kind).iter().filter(|figure| figure.is_main);
    let plots: Vec<Plot> = main.filter_map(|figure| chart(history, figure, calendar)).collect();
    html! {
        @if !plots.is_empty() {
            details.trend open {
                summary { "Over time" }
                .pair { @for plot in plots { (plot) } }
            }
        }
    }
}

/// Checks stand evenly in their order, since several often fall within minutes. Only like ones are joined.
fn chart(history: &History, figure: &Figure, calendar: &Calendar) -> Option<Plot> {
    let measured: Vec<(&Check, f64)> = history
        .checks
        .iter()
        .filter_map(|check| Some((check, (figure.value)(check.outcome.as_ref()?)?)))
        .collect();
    let [(first, _), .., (last, _)] = measured[..] else { return None };
    let from = calendar.date(first.t);
    let to = calendar.date(last.t);
    let form = match from {
        _ if from == to => "%H:%M",
        _ if from.year() == to.year() => "%-d %b",
        _ => "%-d %b %y",
    };
    let placed = || (0..).map(f64::from).zip(&measured);
    let ticks = placed().map(|(x, (check, _))| (x, calendar.local(check.t).strftime(form).to_string()));
    let highest = measured.iter().map(|&(_, value)| value).fold(0.0, f64::max);
    let mut plot = Plot::new(figure.title)
        .note(figure.explanation)
        .size(PAIRED, HEIGHT)
        .x(Axis::new("Each check, in order").range(-0.5, measured.len() as f64 - 0.5).ticks(ticks))
        .y(Axis::new(figure.unit).including(0.0).including(HEADROOM * highest));

    let mut lines: Vec<Likeness> = Vec::new();
    for likeness in measured.iter().map(|(check, _)| Likeness::of(check)) {
        if !lines.contains(&likeness) {
            lines.push(likeness);
        }
    }
    for (&likeness, color) in lines.iter().zip(PALETTE.into_iter().cycle()) {
        let alike = placed().filter(|(_, (check, _))| Likeness::of(check) == likeness);
        let points: Vec<(f64, f64)> = alike.map(|(x, &(_, value))| (x, value)).collect();
        let needs_name = lines.len() > 1 || likeness.side.is_some();
        let style = if needs_name { Style::new(color).label(name(likeness)) } else { Style::new(color) };
        plot = plot.line(points.clone(), Style::new(color).width(1.0)).points(points, style);
    }
    if measured.len() <= MAX_LABELLED {
        for (x, &(_, value)) in placed() {
            plot =
                plot.text(x, value + (HEADROOM - 1.0) / 2.0 * highest, figure.number(value), Style::new(INK));
        }
    }
    Some(plot)
}

fn name(likeness: Likeness) -> String {
    let Likeness { device, side, lossy_codec } = likeness;
    let device = (device != DEVICE).then_some(device);
    let parts = [side.map(<&str>::from), device, lossy_codec.map(|codec| codec.name())];
    let parts: Vec<&str> = parts.into_iter().flatten().collect();
    if parts.is_empty() { "this page".into() } else { parts.join(", ") }
}
