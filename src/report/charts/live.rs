//! The last minute of movement.

use steady_core::chart::{Axis, BLUE, GREY, INK, ORANGE, Plot, Style};
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::measures::surprise_of;
use steady_core::motion::result::WindowResult;
use steady_core::motion::window::{HOP, SPAN};

use super::chart_of;

const HEIGHT: u32 = 260;

pub struct LastMinute {
    /// In order of time.
    pub moments: Vec<Moment>,
    pub end: Micros,
}

pub struct Moment {
    pub window: WindowResult,
    /// The acceleration in the window's second half.
    pub xyz_g: [Vec<f64>; 3],
}

fn seconds_axis() -> Axis {
    Axis::new("Seconds ago")
        .range(-60.0, 0.0)
        .ticks((0..=60).step_by(10).map(|ago| (-f64::from(ago), ago.to_string())))
}

impl LastMinute {
    /// `points` of each moment, with a break wherever a window is missing.
    fn series<I: IntoIterator<Item = (Micros, Option<f64>)>>(
        &self,
        points: impl Fn(&Moment) -> I,
    ) -> Vec<(f64, Option<f64>)> {
        let unbroken = self.moments.chunk_by(|a, b| b.window.start == a.window.start + HOP);
        let all = unbroken.flat_map(|run| run.iter().flat_map(&points).chain([(self.end, None)]));
        all.map(|(t, value)| ((t - self.end) as f64 / SECOND as f64, value)).collect()
    }

    pub fn movement(&self, width: u32) -> Plot {
        let mut plot = Plot::new("Acceleration")
            .size(width, HEIGHT)
            .x(seconds_axis())
            .y(Axis::new("g").including(-1.0).including(1.0));
        for (axis, (name, color)) in [("x", BLUE), ("y", ORANGE), ("z", INK)].into_iter().enumerate() {
            let trace = |Moment { window, xyz_g }: &Moment| {
                let step = HOP / xyz_g[axis].len() as i64;
                Vec::from_iter(
                    (0..).zip(&xyz_g[axis]).map(|(n, g)| (window.start + HOP + n * step, Some(*g))),
                )
            };
            plot = plot.line(self.series(trace), Style::new(color).width(1.0).label(name));
        }
        plot
    }

    pub fn surprises(&self, width: u32) -> Plot {
        let mut plot = Plot::new("Surprise")
            .size(width, HEIGHT)
            .x(seconds_axis())
            .y(Axis::default().including(-0.2).including(0.3))
            .horizontal_rule(0.0, "", Style::new(GREY).dashed().label("Limit of symptom-free movement"));
        for (symptom, name) in Symptom::ALL.into_iter().zip(["Tremor", "Dyskinesia", "Bradykinesia"]) {
            let measure = surprise_of(symptom);
            let value = |Moment { window, .. }: &Moment| {
                [(window.start + SPAN / 2, measure.value(window).map(f64::from))]
            };
            plot = plot.line(self.series(value), Style::new(chart_of(measure).color).label(name));
        }
        plot
    }
}
