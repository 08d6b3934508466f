//! The middle of many days, by the clock: a lane for the diary, and one for each measure.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use jiff::civil::{Date, Time};
use steady_core::chart::{Axis, BLUE, GREY, INK, Plot, Rect, Style};
use steady_core::domain::calendar::Calendar;
use steady_core::domain::diary::{HALF_HOUR_MINUTES, MotorState};
use steady_core::domain::time::MINUTE;
use steady_core::learn::stats::quartiles;
use steady_core::measures::Measure;
use steady_core::rollup::minute::level;
use steady_core::rollup::motor::Target;
use steady_core::rollup::usual::LEAST_MINUTES;

use super::{chart_of, clock_axis, height_in_lane, hour_of, is_narrow, state_color};
use crate::query::diary::StatedDay;
use crate::query::track::Track;

const HALF_HOURS: usize = 48;
/// A median of fewer days is not shown.
const LEAST_DAYS: usize = 3;
/// Each lane is one unit high, of which the top is kept for its name.
const DRAWN: f64 = 0.62;
const LANE_PIXELS: u32 = 42;

pub struct MedianDay<'a> {
    dates: RangeInclusive<Date>,
    calendar: &'a Calendar,
    doses: Vec<Time>,
    /// For each half hour, the quartiles over the days.
    lanes: Vec<(&'static Measure, Vec<Option<[f64; 3]>>)>,
    /// For each half hour, the waking minutes of the diary.
    diary: Vec<Vec<MotorState>>,
}

impl<'a> MedianDay<'a> {
    pub fn new(dates: RangeInclusive<Date>, calendar: &'a Calendar, doses: Vec<Time>) -> MedianDay<'a> {
        MedianDay { dates, calendar, doses, lanes: Vec::new(), diary: Vec::new() }
    }

    /// Each half hour of the days shown, with its place on the clock.
    fn half_hours<'m, T>(&self, date: Date, minutes: &'m [T]) -> Vec<(usize, &'m [T])> {
        let starts = self.calendar.day(date).step_by(HALF_HOUR_MINUTES * MINUTE as usize);
        let places = starts.map(|start| (2.0 * hour_of(self.calendar.local(start).time())) as usize);
        places.zip(minutes.chunks(HALF_HOUR_MINUTES)).filter(|_| self.dates.contains(&date)).collect()
    }

    pub fn add_measures(&mut self, track: &Track, measures: impl Iterator<Item = &'static Measure>) {
        let shown = track.timelines().filter(|(date, _)| self.dates.contains(date));
        let days: Vec<_> =
            shown.map(|(date, minutes)| (date, track.against_usual(minutes.to_vec()))).collect();
        let half_hours: Vec<_> =
            days.iter().flat_map(|(date, minutes)| self.half_hours(*date, minutes)).collect();
        for measure in measures {
            let mut levels = vec![Vec::new(); HALF_HOURS];
            for (place, minutes) in &half_hours {
                levels[*place].extend(level(measure, minutes, LEAST_MINUTES));
            }
            let of_days = |days: &Vec<f64>| quartiles(days).filter(|_| days.len() >= LEAST_DAYS);
            let lane: Vec<_> = levels.iter().map(of_days).collect();
            if lane.iter().any(Option::is_some) {
                self.lanes.push((measure, lane));
            }
        }
    }

    pub fn add_diary(&mut self, days: &BTreeMap<Date, StatedDay>) {
        let mut diary = vec![Vec::new(); HALF_HOURS];
        for (place, minutes) in
            days.iter().flat_map(|(date, stated)| self.half_hours(*date, &stated.by_minute))
        {
            diary[place].extend(minutes.iter().flatten().filter(|state| **state != MotorState::Asleep));
        }
        if diary.iter().any(|states| !states.is_empty()) {
            self.diary = diary;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty() && self.diary.is_empty()
    }

    pub fn plot(&self, width: u32) -> Plot {
        let lanes = self.lanes.len() + usize::from(!self.diary.is_empty());
        let mut plot = Plot::new("The median day")
            .hide_title()
            .size(width, if is_narrow(width) { 100 } else { 56 } + LANE_PIXELS * lanes as u32)
            .x(clock_axis(width))
            .y(Axis::default().range(0.0, lanes as f64).no_ticks());
        let named = |plot: Plot, name: String, floor: f64| {
            plot.text(12.0, floor + DRAWN + 0.14, name, Style::new(INK))
        };
        let middle = |place: usize| place as f64 / 2.0 + 0.25;
        for (index, (measure, lane)) in self.lanes.iter().rev().enumerate() {
            let floor = index as f64;
            let chart = chart_of(measure);
            let height = |value: f64| floor + DRAWN * height_in_lane(chart, value);
            let points = || {
                lane.iter()
                    .enumerate()
                    .map(|(place, quartiles)| (middle(place), quartiles.map(|own| own.map(height))))
            };
            plot = plot
                .horizontal_rule(height(0.0), "", Style::new(GREY).width(0.7))
                .band(
                    points().map(|(hour, own)| (hour, own.map(|[low, _, high]| (low, high)))),
                    Style::new(chart.color),
                )
                .line(
                    points().map(|(hour, own)| (hour, own.map(|[_, median, _]| median))),
                    Style::new(chart.color).width(1.6),
                );
            let scale = if measure.is_share() {
                let (_, high) = chart.lane;
                format!("0 to {high:.0}% of the time")
            } else {
                "over or under usual".into()
            };
            plot = named(plot, format!("{}, {scale}", measure.title), floor);
        }
        if !self.diary.is_empty() {
            plot = named(
                self.with_diary(plot, self.lanes.len() as f64),
                "Diary, share of days".into(),
                self.lanes.len() as f64,
            );
        }
        let strokes = self.doses.iter().map(|time| hour_of(*time)).flat_map(|hour| {
            (0..lanes).flat_map(move |lane| {
                [(hour, Some(lane as f64)), (hour, Some(lane as f64 + DRAWN)), (hour, None)]
            })
        });
        plot.line(strokes, Style::new(BLUE).width(1.6).dashed().label("Dose"))
    }

    /// Off rises from the lane's floor, and dyskinesia hangs from its top, over the time on.
    fn with_diary(&self, plot: Plot, floor: f64) -> Plot {
        let share = |states: &[MotorState], target: Target| {
            states.iter().filter(|state| target.holds_in(**state)).count() as f64 / states.len() as f64
        };
        let bars = |span: &dyn Fn(&[MotorState]) -> Range<f64>| {
            let bar = |(place, states): (usize, &Vec<MotorState>)| {
                let hour = place as f64 / 2.0;
                let Range { start, end } = span(states);
                (end > start)
                    .then(|| Rect::new((hour, hour + 0.5), (floor + DRAWN * start, floor + DRAWN * end)))
            };
            Vec::from_iter(
                self.diary.iter().enumerate().filter(|(_, states)| !states.is_empty()).filter_map(bar),
            )
        };
        let style = |state: MotorState, name| Style::new(state_color(state)).label(name);
        plot.rects(bars(&|_| 0.0..1.0), style(MotorState::On, "On"))
            .rects(bars(&|states| 0.0..share(states, Target::Off)), style(MotorState::Off, "Off"))
            .rects(
                bars(&|states| 1.0 - share(states, Target::Dyskinesia)..1.0),
                style(MotorState::OnDyskinesia, "With dyskinesia"),
            )
    }
}
