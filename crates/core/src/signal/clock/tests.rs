//! Synthetic devices whose true sample times are known. Each sample carries its own number.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::domain::sample::Sample;
use crate::domain::time::{DAY, HOUR, MILLISECOND, MINUTE, Micros, SECOND};

/// Frames of `size` samples at `hz`: the number of the first sample, the values, and the arrival,
/// in order and up to 200 ms late.
fn frames(hz: f64, size: usize, seconds: f64) -> impl Iterator<Item = (usize, Vec<[i32; 3]>, Micros)> {
    let mut rng = StdRng::seed_from_u64(7);
    let mut arrival = 0;
    (0..(hz * seconds) as usize).step_by(size).map(move |first| {
        let delay = if rng.random_bool(0.1) { rng.random_range(0..200) } else { rng.random_range(0..45) };
        arrival = arrival.max(truth(first + size - 1, hz) + delay * MILLISECOND);
        (first, (first..first + size).map(|number| [number as i32, 0, 0]).collect(), arrival)
    })
}

fn truth(number: usize, hz: f64) -> Micros {
    HOUR + (number as f64 * SECOND as f64 / hz) as Micros
}

/// One packet cannot show its own delay, so a segment begins this late.
fn first_delay(hz: f64, size: usize) -> Micros {
    frames(hz, size, 1.0).next().unwrap().2 - truth(size - 1, hz)
}

fn worst_error(samples: &[Sample], hz: f64) -> Micros {
    samples.iter().map(|sample| (sample.t - truth(sample.xyz[0] as usize, hz)).abs()).max().unwrap()
}

fn gaps(samples: &[Sample], hz: f64) -> usize {
    assert!(samples.is_sorted_by(|a, b| a.t < b.t));
    samples.windows(2).filter(|pair| (pair[1].t - pair[0].t) as f64 > 1.5 * SECOND as f64 / hz).count()
}

#[test]
fn a_drifting_clock_stays_within_milliseconds_for_a_day() {
    // 60 ppm would be 5 s by the end, and the sensor is 1.5% off its nominal rate.
    let hz = 51.2;
    let mut stream = Stamped::default();
    let mut samples = Vec::new();
    for (first, values, arrival) in frames(hz, 36, 86_400.0) {
        let stamp = Stamp::Last(7000 * DAY + (truth(first + 35, hz) as f64 * 1.000_06) as Micros);
        stream.push(stamp, 52.0, &values, arrival, &mut samples);
    }
    assert_eq!(gaps(&samples, hz), 0);
    assert!(worst_error(&samples[10_000..], hz) < 10 * MILLISECOND);
    assert!((stream.measured().hz.unwrap() - hz).abs() < 0.001);
}

#[test]
fn a_lost_frame_leaves_a_gap_and_stretches_nothing() {
    let mut stream = Stamped::default();
    let mut samples = Vec::new();
    for (first, values, arrival) in frames(52.0, 4, 120.0).filter(|frame| frame.0 % 400 != 200) {
        stream.push(Stamp::First(truth(first, 52.0) / 1000 * 1000), 52.0, &values, arrival, &mut samples);
    }
    assert_eq!((gaps(&samples, 52.0), stream.measured().lost), (16, 64.0));
    assert!(worst_error(&samples, 52.0) <= first_delay(52.0, 4) + MILLISECOND);
    assert!(worst_error(&samples[4000..], 52.0) < 10 * MILLISECOND);
}

#[test]
fn a_rate_far_from_the_nominal_one_is_measured() {
    let mut stream = Stamped::default();
    let mut samples = Vec::new();
    for (first, values, arrival) in frames(55.0, 20, 60.0) {
        stream.push(Stamp::Last(truth(first + 19, 55.0)), 135.0, &values, arrival, &mut samples);
    }
    assert!((stream.measured().hz.unwrap() - 55.0).abs() < 0.1);
    assert_eq!(gaps(&samples[100..], 55.0), 0);
}

#[test]
fn a_reset_a_jump_or_a_stall_of_the_clock_starts_a_new_segment() {
    for change in [-DAY, DAY, -500 * MILLISECOND, -HOUR - 59 * SECOND] {
        let mut stream = Stamped::default();
        let mut samples = Vec::new();
        for (first, values, arrival) in frames(50.0, 10, 120.0) {
            let stamp = truth(first + 9, 50.0) + if first >= 3000 { change } else { 0 };
            stream.push(Stamp::Last(stamp), 50.0, &values, arrival, &mut samples);
        }
        assert!(worst_error(&samples, 50.0) < 250 * MILLISECOND, "{change}");
    }
    // The clock stands still through a silence of a minute.
    let mut stream = Stamped::default();
    let mut samples = Vec::new();
    for (first, values, arrival) in frames(50.0, 10, 240.0).filter(|frame| !(3000..6000).contains(&frame.0)) {
        let stamp = truth(first + 9, 50.0) - if first >= 6000 { MINUTE } else { 0 };
        stream.push(Stamp::Last(stamp), 50.0, &values, arrival, &mut samples);
    }
    assert!(worst_error(&samples[4500..], 50.0) < 250 * MILLISECOND);
}

#[test]
fn a_backlog_does_not_move_sample_times() {
    let mut stream = Stamped::default();
    let mut samples = Vec::new();
    let mut counted = Vec::new();
    for (first, values, arrival) in frames(50.0, 3, 120.0) {
        let arrival = if (3000..3600).contains(&first) { truth(3600, 50.0) } else { arrival };
        stream.push(Stamp::Last(truth(first + 2, 50.0)), 50.0, &values, arrival, &mut samples);
        counted.push((first, values, arrival));
    }
    assert!(worst_error(&samples[3000..], 50.0) < 20 * MILLISECOND);
    let (samples, _) = count(50.0, counted.into_iter());
    assert!(worst_error(&samples, 50.0) < 80 * MILLISECOND);
}

fn count(
    nominal_hz: f64,
    frames: impl Iterator<Item = (usize, Vec<[i32; 3]>, Micros)>,
) -> (Vec<Sample>, Measured) {
    let mut stream = Counted::new(nominal_hz);
    let mut samples = Vec::new();
    let mut tick = HOUR;
    for (_, values, arrival) in frames {
        while tick < arrival {
            stream.release(tick, &mut samples);
            tick += SECOND;
        }
        stream.push(values, arrival);
    }
    stream.release(Micros::MAX, &mut samples);
    (samples, stream.measured())
}

#[test]
fn a_device_without_a_clock_is_spaced_evenly_at_its_true_rate() {
    for (hz, size) in [(49.0, 3), (51.3, 3), (50.0, 1), (10.0, 1)] {
        let (samples, measured) = count(50.0, frames(hz, size, 3600.0));
        assert_eq!(gaps(&samples, hz), 0, "{hz}");
        assert!(worst_error(&samples, hz) < 80 * MILLISECOND, "{hz}");
        assert!((measured.hz.unwrap() / hz - 1.0).abs() < 0.003, "{measured:?}");
    }
}

#[test]
fn loss_without_a_clock_is_located_if_long_and_estimated_if_scattered() {
    let (samples, measured) =
        count(50.0, frames(50.0, 3, 600.0).filter(|frame| !(1500..1530).contains(&(frame.0 % 3000))));
    assert_eq!(gaps(&samples, 50.0), 10);
    assert!((measured.lost - 300.0).abs() < 20.0, "{measured:?}");
    assert!(worst_error(&samples, 50.0) < 80 * MILLISECOND);

    let mut rng = StdRng::seed_from_u64(1);
    let (samples, measured) = count(50.0, frames(50.0, 3, 600.0).filter(|_| rng.random_bool(0.9)));
    let loss = measured.lost / (measured.lost + measured.received as f64);
    assert!((0.07..0.14).contains(&loss), "{loss}");
    assert!(worst_error(&samples, 50.0) < 500 * MILLISECOND);
}

const BOOT: Micros = 1_767_225_600 * SECOND;

/// Dates one sample a second for two hours. `clock` gives the error of the hub's time at each second.
fn date(latest: Option<Micros>, clock: impl Fn(i64) -> (Micros, Synchronised)) -> (Vec<Sample>, usize) {
    let mut calendar = Calendar::new(latest);
    let mut dated = Vec::new();
    let mut dropped = 0;
    for second in 0..7200 {
        let (monotonic, (error, synchronised)) = (second * SECOND, clock(second));
        let now = Now { monotonic, utc: BOOT + monotonic + error, synchronised };
        let (samples, count) =
            calendar.date(vec![Sample { t: monotonic, xyz: [second as i32, 0, 0] }], now, false);
        dated.extend(samples);
        dropped += count;
    }
    (dated, dropped)
}

#[test]
fn samples_taken_before_the_hub_learns_the_time_get_their_true_dates() {
    use Synchronised::*;
    for (error, before, after) in
        [(-3 * HOUR, NotYet, Yes), (DAY, NotYet, Yes), (-3 * HOUR, Unknown, Unknown)]
    {
        let (dated, dropped) =
            date(Some(BOOT - 2 * HOUR), |s| if s < 900 { (error, before) } else { (0, after) });
        assert_eq!((dated.len(), dropped), (7200, 0));
        assert!(dated.iter().all(|sample| sample.t == BOOT + i64::from(sample.xyz[0]) * SECOND));
    }
}

#[test]
fn a_hub_that_is_never_corrected_records_and_a_step_back_overwrites_nothing() {
    assert_eq!(date(None, |_| (0, Synchronised::NotYet)).0.len(), 7200);
    let (dated, dropped) = date(None, |s| (if s < 900 { 10 * MINUTE } else { 0 }, Synchronised::Unknown));
    assert!(dated.is_sorted_by(|a, b| a.t < b.t));
    assert_eq!(dropped, 600);
}
