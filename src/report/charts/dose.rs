//! A measure against the time since a dose.

use steady_core::chart::{Axis, GREY, INK, Plot, Style};
use steady_core::rollup::dose::{BIN_MINUTES, Bin, Curve};

use super::chart_of;

/// The axis spans at least this.
const LEAST_HOURS: f64 = 3.0;
/// The line of counts along the top is this high.
const COUNTS_PIXELS: f64 = 24.0;
/// About what the title and the axis take of a chart's height.
const MARGIN_PIXELS: u32 = 80;
const LEAST_DRAWN_PIXELS: u32 = 30;

/// To the bin's middle.
fn hours(bin: &Bin) -> f64 {
    (bin.from_minute as f64 + BIN_MINUTES as f64 / 2.0) / 60.0
}

/// `beside` are the curves that it is compared with, whose axes it shares.
pub fn curve(curve: &Curve, beside: &[&Curve], width: u32, height: u32) -> Plot {
    let all = || beside.iter().chain([&curve]).flat_map(|curve| &curve.bins);
    let last = all().filter(|bin| bin.quartiles.is_some()).map(hours).fold(LEAST_HOURS, f64::max).ceil();
    let chart = chart_of(curve.measure);
    let reach: Vec<f64> = all().filter_map(|bin| bin.quartiles).flatten().chain(chart.least_range).collect();
    let low = reach.iter().copied().fold(f64::MAX, f64::min);
    let high = reach.iter().copied().fold(f64::MIN, f64::max);
    let drawn_pixels = height.saturating_sub(MARGIN_PIXELS).max(LEAST_DRAWN_PIXELS);
    let line = COUNTS_PIXELS / f64::from(drawn_pixels) * (high - low);
    let counts_at = high + 0.7 * line;
    let style = || Style::new(chart.color);
    let medians = || curve.bins.iter().map(|bin| (hours(bin), bin.quartiles.map(|[_, median, _]| median)));
    let middle_halves =
        curve.bins.iter().map(|bin| (hours(bin), bin.quartiles.map(|[low, _, high]| (low, high))));
    let mut plot = Plot::new(curve.measure.title)
        .size(width, height)
        .x(Axis::new("Hours since a dose")
            .range(0.0, last)
            .ticks((0..=last as u8).map(|hour| (f64::from(hour), hour.to_string()))))
        .y(Axis::new(chart.axis).range(low, high + 1.2 * line))
        .band(middle_halves, style())
        .line(medians(), style())
        .points(medians(), style());
    if chart.zero.is_some() {
        plot = plot.horizontal_rule(0.0, "", Style::new(GREY).dashed());
    }
    for bin in curve.bins.iter().filter(|bin| bin.doses > 0 && hours(bin) < last) {
        plot = plot.text(hours(bin), counts_at, bin.doses.to_string(), Style::new(INK).opacity(0.6));
    }
    plot
}

pub const LEGEND: &str = "The line is the median over doses, and the band holds the middle half of them. The numbers along the top \
    count the doses behind each half hour.";
