//! The charts that pages and the report share. Each takes the width that it is drawn at, so that
//! its lettering stays legible on a phone.

pub mod day;
pub mod dose;
pub mod live;
pub mod median_day;
pub mod weeks;

use jiff::civil::{Date, Time};
use maud::{Markup, html};
use steady_core::chart::{Axis, Color, Plot};
use steady_core::domain::calendar::{add_days, days_between, minute_of_day};
use steady_core::domain::diary::MotorState;
use steady_core::measures::{Chart, Measure};

/// The width of a chart for a phone, in pixels.
pub const NARROW: u32 = 350;
/// Of each of two charts that stand side by side on a wide screen.
pub const PAIRED: u32 = 380;
pub const IMMOBILE: Color = Color::Rgb(0xd5d9e6);
pub const NOT_WORN: Color = Color::Rgb(0x8c8c8c);
pub const AWAKE: Color = Color::Rgb(0xf6efd9);

/// A narrow chart has fewer ticks and coarser bins, and needs more lines for its legend.
fn is_narrow(width: u32) -> bool {
    width < 600
}

/// How high `value` lies in its measure's lane, from 0 to 1.
fn height_in_lane(chart: &Chart, value: f64) -> f64 {
    let (low, high) = chart.lane;
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

fn chart_of(measure: &Measure) -> &Chart {
    measure.chart.as_ref().expect("only charted measures are drawn")
}

fn state_color(state: MotorState) -> Color {
    Color::Rgb(match state {
        MotorState::Asleep => 0x1c2430,
        MotorState::Off => 0xb84a00,
        MotorState::On => 0x9fdcc6,
        MotorState::OnDyskinesia => 0xd592b7,
        MotorState::OnTroublesome => 0x7a2a63,
    })
}

/// A chart drawn for a phone, and `wide`. A style sheet shows one of the two.
pub fn narrow_and_wide<P: Into<Option<Plot>>>(wide: u32, draw: impl Fn(u32) -> P) -> Markup {
    html! {
        @for (class, width) in [("narrow", NARROW), ("wide", wide)] {
            @if let Some(plot) = draw(width).into() { div class=(class) { (plot) } }
        }
    }
}

fn hour_of(time: Time) -> f64 {
    f64::from(minute_of_day(time)) / 60.0
}

/// The 24 hours of a day.
pub fn clock_axis(width: u32) -> Axis {
    let hours = (0..=24).step_by(if is_narrow(width) { 6 } else { 2 });
    Axis::default().range(0.0, 24.0).ticks(hours.map(|hour| (f64::from(hour), format!("{hour:02}:00"))))
}

/// A date's place on an axis.
pub fn day_number(date: Date) -> f64 {
    days_between(Date::ZERO, date) as f64
}

pub fn date_axis(first: Date, last: Date, margin_days: f64) -> Axis {
    const MOST_DAYS_BY_DAY: i64 = 21;
    const MOST_DAYS_BY_WEEK: i64 = 270;

    let days = days_between(first, last);
    let is_by_month = days > MOST_DAYS_BY_WEEK;
    let step = if is_by_month || days <= MOST_DAYS_BY_DAY { 1 } else { 7 };
    let form = if is_by_month { "%b %Y" } else { "%-d %b" };
    let ticks = (0..=days)
        .step_by(step)
        .map(|offset| add_days(first, offset))
        .filter(|date| !is_by_month || date.day() == 1);
    Axis::default()
        .range(day_number(first) - margin_days, day_number(last) + margin_days)
        .ticks(ticks.map(|date| (day_number(date), date.strftime(form).to_string())))
}
