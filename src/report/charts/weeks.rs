//! Weeks at a glance: days against the time of day, walking, and progression.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::civil::Date;
use steady_core::chart::{Axis, BLUE, GREY, INK, ORANGE, Plot, Rect, SKY, Style};
use steady_core::domain::calendar::{Calendar, add_days, dates, days_between};
use steady_core::domain::event::{Entry, EntryKind};
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;
use steady_core::measures::Measure;
use steady_core::rollup::adherence::{self, Slot};
use steady_core::rollup::minute::{Minute, State, level};
use steady_core::rollup::progress::{WeekProgress, is_shown_in_steps};

use super::{AWAKE, IMMOBILE, NOT_WORN, chart_of, clock_axis, date_axis, day_number, hour_of};
use crate::query::days::{DayRow, walking_rows};
use crate::query::doses;
use crate::query::track::Track;
use crate::report::walking;

const CELL_MINUTES: usize = 30;
/// Of a cell's minutes, this many must be of one kind for it to show anything.
const LEAST_MINUTES: usize = 5;

const CELL_HOURS: f64 = CELL_MINUTES as f64 / 60.0;
/// With this many rows or more, there is no room for gaps between them.
const CROWDED_DAYS: i64 = 40;
/// Of each of a measure's shades.
const OPACITIES: [f64; 3] = [0.35, 0.65, 1.0];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fill {
    NotWorn,
    Immobile,
    /// Below the measure's first shade, or without the measure.
    Awake,
    Shade(usize),
}

impl Fill {
    /// `None` is a gap.
    fn of(minutes: &[Minute], measure: &Measure) -> Option<Fill> {
        let count = |state| minutes.iter().filter(|minute| minute.state == state).count();
        let commonest =
            [State::NotWorn, State::Immobile, State::Awake].into_iter().max_by_key(|state| count(*state))?;
        match commonest {
            _ if count(commonest) < LEAST_MINUTES => None,
            State::NotWorn => Some(Fill::NotWorn),
            State::Immobile => Some(Fill::Immobile),
            _ => {
                let level = level(measure, minutes, LEAST_MINUTES);
                let shade = chart_of(measure).shades.iter().rposition(|(from, _)| level >= Some(*from));
                Some(shade.map_or(Fill::Awake, Fill::Shade))
            }
        }
    }
}

struct Cell {
    /// By the clock, so that a day on which it changes lines up with the rest.
    hour: f64,
    fill: Fill,
}

fn cells(date: Date, minutes: &[Minute], measure: &Measure, calendar: &Calendar) -> Vec<Cell> {
    let starts = calendar.minute_starts(date).step_by(CELL_MINUTES);
    let cell = |(start, minutes): (Micros, &[Minute])| {
        Some(Cell { hour: hour_of(calendar.local(start).time()), fill: Fill::of(minutes, measure)? })
    };
    starts.zip(minutes.chunks(CELL_MINUTES)).filter_map(cell).collect()
}

pub fn days_by_hour(
    track: &Track,
    shown: &RangeInclusive<Date>,
    measure: &Measure,
    calendar: &Calendar,
    width: u32,
    height: u32,
) -> Plot {
    let (first, last) = shown.clone().into_inner();
    let half_row = if days_between(first, last) < CROWDED_DAYS { 0.44 } else { 0.5 };
    let mut rects: BTreeMap<Fill, Vec<Rect>> = BTreeMap::new();
    for (date, minutes) in track.timelines_of(measure).filter(|(date, _)| shown.contains(date)) {
        let y = day_number(date);
        let row = cells(date, &minutes, measure, calendar);
        for run in row.chunk_by(|a, b| a.fill == b.fill && b.hour == a.hour + CELL_HOURS) {
            let hours = (run[0].hour, run[run.len() - 1].hour + CELL_HOURS);
            rects.entry(run[0].fill).or_default().push(Rect::new(hours, (y - half_row, y + half_row)));
        }
    }

    let row_name = |date: Date| (day_number(date), date.strftime("%a %-d %b").to_string());
    let mut plot = Plot::new(format!("{} by time of day", measure.title))
        .note("Each row is a day. White is time without data, or measured otherwise.")
        .size(width, height)
        .x(clock_axis(width))
        .y(Axis::default()
            .range(day_number(last) + 0.5, day_number(first) - 0.5)
            .ticks(dates(first, last).map(row_name)));
    let mut styles = vec![
        (Fill::NotWorn, Style::new(NOT_WORN).opacity(0.55).label("Not worn")),
        (Fill::Immobile, Style::new(IMMOBILE).label("Asleep or still")),
        (Fill::Awake, Style::new(AWAKE).label("Awake")),
    ];
    let chart = chart_of(measure);
    for (shade, (_, name)) in chart.shades.into_iter().enumerate() {
        styles.push((Fill::Shade(shade), Style::new(chart.color).opacity(OPACITIES[shade]).label(name)));
    }
    for (fill, style) in styles {
        plot = plot.rects(rects.remove(&fill).unwrap_or_default(), style);
    }
    plot
}

/// Adds to [`days_by_hour`] each dose, note and fall, and each change of regimen.
pub fn with_marks(
    mut plot: Plot,
    shown: &RangeInclusive<Date>,
    subject: &Subject,
    slots: &[Slot],
    entries: &[Entry],
) -> Plot {
    let place = |t: Micros| {
        let local = subject.calendar.local(t);
        shown.contains(&local.date()).then(|| (hour_of(local.time()), day_number(local.date())))
    };
    let of_kind = |kind| {
        Vec::from_iter(entries.iter().filter(|entry| entry.kind == kind).filter_map(|entry| place(entry.t)))
    };
    let marks = [
        (
            adherence::doses(slots).iter().filter_map(|dose| place(dose.t)).collect(),
            Style::new(BLUE).width(3.5).label("Dose"),
        ),
        (of_kind(EntryKind::Note), Style::new(SKY).width(8.0).label("Note")),
        (of_kind(EntryKind::Fall), Style::new(INK).width(8.0).label("Fall")),
    ];
    for (points, style) in marks.into_iter().filter(|(points, _)| !points.is_empty()) {
        plot = plot.points(points, style);
    }
    for dates in doses::by_regimen(subject, shown).into_iter().skip(1) {
        let style = Style::new(INK).width(2.0).label("Medicines changed");
        plot = plot.horizontal_rule(day_number(*dates.start()) - 0.5, "", style);
    }
    plot
}

/// Each source has a colour of its own, since their minutes are not comparable.
pub fn walking(rows: &[DayRow], shown: &RangeInclusive<Date>, width: u32, height: u32) -> Plot {
    const BAR_DAYS: f64 = 0.75;

    let mut complete: BTreeMap<&str, Vec<(f64, f64)>> = BTreeMap::new();
    let mut incomplete = Vec::new();
    for row in walking_rows(rows) {
        if let (Some(source), Some(minutes)) = (&row.source, row.ambulatory_minutes) {
            let bars = if row.complete { complete.entry(source).or_default() } else { &mut incomplete };
            bars.push((day_number(row.date), minutes));
        }
    }
    let mut plot = Plot::new("Walking")
        .size(width, height)
        .x(date_axis(*shown.start(), *shown.end(), 0.6))
        .y(Axis::new("Minutes a day").including(0.0));
    let has_several = complete.len() > 1;
    for ((source, bars), color) in complete.into_iter().zip([BLUE, ORANGE, SKY, INK].into_iter().cycle()) {
        let name = if has_several { walking::source(source) } else { "Complete day".into() };
        plot = plot.bars(bars, BAR_DAYS, Style::new(color).label(name));
    }
    if !incomplete.is_empty() {
        let style = Style::new(GREY).opacity(0.4).label("Incomplete day: only what was seen");
        plot = plot.bars(incomplete, BAR_DAYS, style);
    }
    plot
}

/// A value for each week, broken at a missing week and wherever the source changes.
fn weekly<T>(weeks: &[WeekProgress], value: impl Fn(&WeekProgress) -> Option<T>) -> Vec<(f64, Option<T>)> {
    let stretches = weeks.chunk_by(|a, b| a.source == b.source && add_days(a.monday, 7) == b.monday);
    let point = |week: &WeekProgress| (day_number(week.monday), value(week));
    stretches
        .flat_map(|stretch| stretch.iter().map(point).chain([(day_number(stretch[0].monday), None)]))
        .collect()
}

fn weekly_plot(title: &str, weeks: &[WeekProgress], width: u32, height: u32) -> Option<Plot> {
    let mut plot =
        Plot::new(title).size(width, height).x(date_axis(weeks.first()?.monday, weeks.last()?.monday, 4.0));
    let sourced: Vec<&WeekProgress> = weeks.iter().filter(|week| !week.source.is_empty()).collect();
    for pair in sourced.windows(2).filter(|pair| pair[0].source != pair[1].source) {
        let half_a_week_before = day_number(pair[1].monday) - 3.5;
        plot = plot.vertical_rule(half_a_week_before, "", Style::new(ORANGE).label("Source changed"));
    }
    Some(plot)
}

pub fn trend(weeks: &[WeekProgress], width: u32, height: u32) -> Option<Plot> {
    let in_steps = is_shown_in_steps(weeks);
    let change =
        |week: &WeekProgress| if in_steps { week.steps.as_ref()?.change } else { week.change_minutes };
    weeks.iter().find_map(change)?;
    let unit = if in_steps { "Steps" } else { "Minutes" };
    // A line of steps breaks where their own device changes.
    let by_counter = |week: &WeekProgress| WeekProgress {
        source: week.steps.as_ref().map(|steps| steps.device.clone()).unwrap_or_default(),
        ..week.clone()
    };
    let weeks: &[WeekProgress] = if in_steps { &Vec::from_iter(weeks.iter().map(by_counter)) } else { weeks };
    let plot = weekly_plot("Change in walking from the first weeks", weeks, width, height)?
        .y(Axis::new(format!("{unit} a day, with a 95% interval")).including(0.0));
    let plot = plot
        .band(weekly(weeks, |week| change(week).map(|change| (change.low, change.high))), Style::new(BLUE));
    Some(
        plot.horizontal_rule(0.0, "", Style::new(GREY).dashed())
            .line(weekly(weeks, |week| change(week).map(|change| change.value)), Style::new(BLUE)),
    )
}

pub fn index(weeks: &[WeekProgress], width: u32, height: u32) -> Option<Plot> {
    weeks.iter().find(|week| week.index.is_some())?;
    let plot = weekly_plot("Progression index", weeks, width, height)?
        .y(Axis::new("Higher is less walking than the model's controls").including(0.0));
    let provisional = weekly(weeks, |week| week.index.filter(|_| week.provisional));
    Some(
        plot.line(weekly(weeks, |week| week.index), Style::new(INK).width(1.5))
            .points(provisional, Style::new(ORANGE).label("Provisional")),
    )
}
