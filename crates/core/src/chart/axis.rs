//! Axes: their range, their ticks, and the map from data to the drawing.

use super::lettering::round;

/// By default an axis spans its data and has ticks at round numbers.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Axis {
    pub(super) label: String,
    range: Option<(f64, f64)>,
    included: Vec<f64>,
    ticks: Option<Vec<(f64, String)>>,
    log: bool,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Fixes both ends, and cuts off what lies beyond. `from` may exceed `to`, to reverse the axis.
    pub fn range(self, from: f64, to: f64) -> Self {
        Self { range: Some((from, to)), ..self }
    }

    /// Stretches an automatic range to hold `value`, such as zero.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Ticks at given positions, for times, dates or categories. Labels that would collide are thinned.
    pub fn ticks<S: Into<String>>(self, ticks: impl IntoIterator<Item = (f64, S)>) -> Self {
        Self { ticks: Some(ticks.into_iter().map(|(at, label)| (at, label.into())).collect()), ..self }
    }

    pub fn no_ticks(self) -> Self {
        Self { ticks: Some(Vec::new()), ..self }
    }

    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// Settles the range for `values`, with about `tick_count` ticks. With `to_ticks`, an automatic
    /// range grows to the next tick at each end.
    pub(super) fn fit(&self, values: &[f64], tick_count: f64, to_ticks: bool) -> Scale {
        let warp = |value: f64| warp(value, self.log);
        let fixed = self.range.map(|(from, to)| (warp(from), warp(to)));
        let fixed = fixed.filter(|(from, to)| (to - from).is_normal());
        let (mut from, mut to) = fixed.unwrap_or_else(|| {
            let ticks = self.ticks.iter().flatten().map(|tick| &tick.0).filter(|_| values.is_empty());
            extent(values.iter().chain(&self.included).chain(ticks).map(|&value| warp(value)))
        });
        let step = round_step((to - from).abs() / tick_count.max(2.0));
        let step = if self.log { step.max(1.0) } else { step };
        if fixed.is_none() && to_ticks && self.ticks.is_none() {
            from = (from / step + SLACK).floor() * step;
            to = (to / step - SLACK).ceil() * step;
        }
        let low = from.min(to);
        let high = from.max(to);
        let ticks = match &self.ticks {
            Some(ticks) => {
                ticks.iter().filter(|tick| (low..=high).contains(&warp(tick.0))).cloned().collect()
            }
            None => ((low / step - SLACK).ceil() as i64..=(high / step + SLACK).floor() as i64)
                .map(|multiple| tick(multiple as f64 * step, step, self.log))
                .collect(),
        };
        Scale { from, to, log: self.log, start: 0.0, end: 1.0, ticks }
    }
}

/// Keeps rounding error from adding or dropping the tick at an end.
const SLACK: f64 = 1e-9;

fn warp(value: f64, log: bool) -> f64 {
    if log { value.log10() } else { value }
}

/// The least and greatest finite value, moved apart if they are as good as equal.
fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 0.0));
    match high - low {
        span if span.is_normal() && span > high.abs() * 1e-12 => (low, high),
        _ if !low.is_normal() => (0.0, 1.0),
        _ => (low - low.abs() / 10.0, low + low.abs() / 10.0),
    }
}

/// The step of 1, 2 or 5 times a power of ten that is nearest to `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10.0_f64.powf(rough.log10().floor());
    let nearest = [(1.5, 1.0), (3.2, 2.0), (7.1, 5.0)].into_iter().find(|(limit, _)| rough / power < *limit);
    power * nearest.map_or(10.0, |(_, factor)| factor)
}

fn tick(at: f64, step: f64, log: bool) -> (f64, String) {
    let (value, precision) = if log { (10.0_f64.powf(at), 10.0_f64.powf(at)) } else { (at, step) };
    let label = if value == 0.0 {
        "0".to_owned()
    } else if (0.9e-4..1e7).contains(&precision) {
        format!("{value:.*}", (-precision.log10() - SLACK).ceil().max(0.0) as usize)
    } else {
        format!("{value:.*e}", ((value.abs() / precision).log10() + SLACK) as usize)
    };
    (value, label.replace('-', "−"))
}

/// An axis with its range settled.
pub(super) struct Scale {
    from: f64,
    to: f64,
    log: bool,
    /// Where the two ends lie in the drawing.
    pub start: f64,
    pub end: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Where a value lies in the drawing, unless it is a gap.
    pub fn place(&self, value: f64) -> Option<f64> {
        /// Far outside any drawing, yet short to write.
        const FAR: f64 = 1e3;
        let share = self.share(value);
        share.is_finite().then(|| self.at(share.clamp(-FAR, FAR)))
    }

    /// Like `place`, but held within the axis, so that an infinite value means its end.
    pub fn place_within(&self, value: f64) -> Option<f64> {
        let share = self.share(if self.log && value < 0.0 { 0.0 } else { value });
        (!share.is_nan()).then(|| self.at(share.clamp(0.0, 1.0)))
    }

    /// The ticks' places and labels, thinned evenly until neighbours are `room(label)` apart.
    pub fn spaced_ticks(&self, room: impl Fn(&str) -> f64) -> Vec<(f64, &str)> {
        let placed = self.ticks.iter().filter_map(|(at, label)| Some((self.place(*at)?, label.as_str())));
        let placed: Vec<_> = placed.collect();
        let apart =
            |pair: &[(f64, &str)]| (pair[1].0 - pair[0].0).abs() >= (room(pair[0].1) + room(pair[1].1)) / 2.0;
        (1..=placed.len())
            .map(|stride| placed.iter().copied().step_by(stride).collect::<Vec<_>>())
            .find(|kept| kept.windows(2).all(apart))
            .unwrap_or_default()
    }

    fn share(&self, value: f64) -> f64 {
        (warp(value, self.log) - self.from) / (self.to - self.from)
    }

    fn at(&self, share: f64) -> f64 {
        round(self.start + share * (self.end - self.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        axis.fit(values, 5.0, true).ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_fall_on_round_numbers_around_the_data() {
        assert_eq!(labels(Axis::default(), &[-0.13, 0.3]), "−0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(Axis::default().including(0.0), &[61.0, 93.0]), "0 20 40 60 80 100");
        assert_eq!(labels(Axis::default().range(1.0, 26.0), &[]), "5 10 15 20 25");
        assert_eq!(labels(Axis::default().log(), &[0.0, 2e-5, 0.5]), "1e−5 0.0001 0.001 0.01 0.1 1");
    }

    #[test]
    fn crowded_labels_are_thinned_evenly() {
        let mut scale = Axis::default().ticks((0..=6).map(|at| (at.into(), "day"))).fit(&[], 5.0, false);
        scale.end = 60.0;
        let places: Vec<f64> = scale.spaced_ticks(|_| 25.0).iter().map(|tick| tick.0).collect();
        assert_eq!(places, [0.0, 30.0, 60.0]);
    }
}
