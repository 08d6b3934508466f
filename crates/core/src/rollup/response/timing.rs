//! Whether a pattern moves with the dose when that is early or late, or keeps to the clock.
//!
//! Each minute is set against the same clock time on other days, which takes out any habit. What is
//! left is regressed on whether the dose should have been working in that minute.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::episodes::{DailyMean, Episode, by_time};
use super::shape::Shape;

/// Days that differ in whether the dose should work, at any one time, are needed to tell anything.
const LEAST_DAYS: usize = 5;

/// One minute after one dose.
struct Observation {
    /// From the time at which the dose was due, so the same on the clock each day.
    minute: i64,
    /// 1 or 0.
    should_be_poor: f64,
    value: f64,
}

/// All the days' observations at one time on the clock.
#[derive(Clone, Copy, Default)]
struct ClockSums {
    count: f64,
    should_be_poor: f64,
    value: f64,
}

/// One day's part in the regression: its sums of x·y and x², about the means at each clock time.
#[derive(Default)]
struct DaySums {
    products: f64,
    squares: f64,
}

/// From the middle of the dose's good spell to the middle of the next dose's, which should work from
/// the same onset.
fn observations<'a>(episode: &'a Episode, shape: &'a Shape) -> impl Iterator<Item = Observation> + 'a {
    let half_spell = shape.good.len() / 2;
    let poor = shape.good.end..episode.length + shape.good.start;
    let followed = episode.onwards.iter().enumerate().take(poor.end + half_spell);
    followed.skip(shape.good.start + half_spell).filter_map(move |(since_dose, value)| {
        Some(Observation {
            minute: since_dose as i64 + episode.lateness,
            should_be_poor: f64::from(poor.contains(&since_dose)),
            value: (*value)?,
        })
    })
}

/// `episodes` are those of one dose time.
fn add_to_days(by_day: &mut BTreeMap<Date, DaySums>, episodes: &[&Episode], shape: &Shape) {
    let earliest = episodes.iter().map(|episode| episode.lateness).min().unwrap_or(0);
    let place = |seen: &Observation| (seen.minute - earliest) as usize;
    let mut by_clock: Vec<ClockSums> = Vec::new();
    for seen in episodes.iter().flat_map(|episode| observations(episode, shape)) {
        if by_clock.len() <= place(&seen) {
            by_clock.resize(place(&seen) + 1, ClockSums::default());
        }
        let sums = &mut by_clock[place(&seen)];
        sums.count += 1.0;
        sums.should_be_poor += seen.should_be_poor;
        sums.value += seen.value;
    }
    for episode in episodes {
        for seen in observations(episode, shape) {
            let sums = by_clock[place(&seen)];
            let x = seen.should_be_poor - sums.should_be_poor / sums.count;
            if x != 0.0 {
                let day = by_day.entry(episode.date).or_default();
                day.products += x * (seen.value - sums.value / sums.count);
                day.squares += x * x;
            }
        }
    }
}

/// The difference between poor and good that the timing alone shows. `None` if the doses were too punctual.
pub fn effect(episodes: &[&Episode], shape: &Shape) -> Option<DailyMean> {
    let mut by_day = BTreeMap::new();
    for same_time in by_time(episodes.iter().copied()).values() {
        add_to_days(&mut by_day, same_time, shape);
    }
    let days = by_day.len();
    if days < LEAST_DAYS {
        return None;
    }
    let squares: f64 = by_day.values().map(|day| day.squares).sum();
    let value = by_day.values().map(|day| day.products).sum::<f64>() / squares;
    // The jackknife over days, which stays honest when one late dose holds most of the evidence.
    let shift_without = |day: &DaySums| (value * squares - day.products) / (squares - day.squares) - value;
    let shifts: f64 = by_day.values().map(|day| shift_without(day).powi(2)).sum();
    let variance = shifts * (days as f64 - 1.0) / days as f64;
    Some(DailyMean { value, standard_error: variance.sqrt().max(1e-9), days })
}
