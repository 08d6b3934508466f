use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::learn::stats::mean;
use crate::learn::validate::seeded;
use crate::signal::audio::Sound;
use crate::signal::lanes;

/// A synthetic voice, with the true length and size of each of its cycles.
struct Voice {
    sound: Sound,
    periods_s: Vec<f64>,
    sizes: Vec<f64>,
}

/// Two seconds of pulses that ring at two formants. `jitter` and `shimmer` are relative SDs.
fn voice(rate_hz: u32, pitch_hz: f64, jitter: f64, shimmer: f64) -> Voice {
    let mut random = seeded(rate_hz.into(), pitch_hz as u64);
    let mut samples = vec![0.0; 2 * rate_hz as usize];
    let rate = f64::from(rate_hz);
    let mut periods_s = Vec::new();
    let mut sizes = Vec::new();
    let mut at_s = 0.0;
    while at_s < 2.0 {
        let [period_s, size] = [(1.0 / pitch_hz, jitter), (0.3, shimmer)]
            .map(|(level, spread)| level * (1.0 + spread * random.sample::<f64, _>(StandardNormal)));
        let cycle = samples.iter_mut().enumerate().skip((at_s * rate).ceil() as usize);
        for (at, sample) in cycle.take((rate / pitch_hz) as usize) {
            let since_s = at as f64 / rate - at_s;
            let decay = 12.0 * since_s * pitch_hz;
            let ring = (TAU * 700.0 * since_s).sin() + 0.5 * (TAU * 1150.0 * since_s).sin();
            *sample += (size * decay * decay * (-decay).exp() * ring) as f32;
        }
        at_s += period_s;
        periods_s.push(period_s);
        sizes.push(size);
    }
    Voice { sound: Sound::new(rate_hz, samples), periods_s, sizes }
}

fn noise(seed: u64, count: usize) -> Vec<f32> {
    let mut random = seeded(seed, 1);
    (0..count).map(|_| random.sample(StandardNormal)).collect()
}

fn value(check: &Check, name: &str) -> f64 {
    check.values[MEASURES.iter().position(|measure| measure.name == name).unwrap()].unwrap()
}

#[track_caller]
fn assert_near(check: &Check, name: &str, truth: f64, share: f64) {
    let got = value(check, name);
    assert!((got / truth - 1.0).abs() < share, "{name} is {got}, not {truth}");
}

fn local_percent(values: &[f64]) -> f64 {
    let steps: Vec<f64> = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    100.0 * mean(&steps).unwrap() / mean(values).unwrap()
}

#[test]
fn known_pitch_jitter_and_shimmer_come_out_at_any_rate() {
    for rate_hz in [8000, 16_000, 44_100, 96_000, 192_000] {
        for (pitch_hz, jitter, shimmer) in [(95.0, 0.004, 0.03), (140.0, 0.01, 0.06), (230.0, 0.006, 0.04)] {
            let Voice { sound, periods_s, sizes } = voice(rate_hz, pitch_hz, jitter, shimmer);
            let check = measure(&sound);
            assert_near(&check, "MedianPitch", pitch_hz, 0.005);
            assert_near(&check, "Jitter(%)", local_percent(&periods_s), 0.03);
            assert_near(&check, "Shimmer(%)", local_percent(&sizes), 0.03);
            assert_near(&check, "NumPulses", periods_s.len() as f64, 0.02);
        }
    }
}

#[test]
fn a_steady_voice_has_no_jitter_and_the_hnr_of_its_added_noise() {
    let clean = voice(22_050, 130.0, 0.0, 0.0).sound;
    let check = measure(&clean);
    assert!(
        value(&check, "Jitter(%)") < 0.01 && value(&check, "Shimmer(%)") < 0.1 && value(&check, "HNR") > 45.0
    );
    let rms = (lanes::dot(&clean.samples, &clean.samples) / clean.samples.len() as f32).sqrt();
    for db in [5.0, 15.0, 30.0] {
        let hiss = noise(0, clean.samples.len()).into_iter().map(|hiss| hiss * rms * 10f32.powf(-db / 20.0));
        let sound = Sound::new(22_050, clean.samples.iter().zip(hiss).map(|(a, b)| a + b).collect());
        let got = value(&measure(&sound), "HNR");
        assert!((got - f64::from(db)).abs() < 1.0, "{got} dB, not {db}");
    }
}

#[test]
fn a_pause_is_one_break_and_no_jitter() {
    let mut sound = voice(16_000, 125.0, 0.0, 0.0).sound;
    sound.samples[12_800..19_200].fill(0.0);
    let check = measure(&sound);
    assert_eq!(value(&check, "NumVoiceBreaks"), 1.0);
    assert_near(&check, "DegreeVoiceBreaks", 20.0, 0.06);
    assert_near(&check, "FractionUnvoicedFrames", 20.0, 0.08);
    assert!(value(&check, "Jitter(%)") < 0.02 && value(&check, "MaxPitch") < 126.0);
}

#[test]
fn loudness_and_polarity_change_nothing() {
    let sound = voice(16_000, 180.0, 0.005, 0.04).sound;
    for gain in [-1.0, 1.0 / 1024.0, 32_768.0] {
        let scaled = Sound::new(16_000, sound.samples.iter().map(|sample| sample * gain).collect());
        assert_eq!(measure(&scaled), measure(&sound));
    }
}

#[test]
fn a_sound_without_a_voice_has_a_reason_and_no_measures() {
    let rumble = |keep: f32| {
        let smooth = |samples: Vec<f32>| {
            let each = samples.into_iter().scan(0.0, |level, next| {
                *level = keep * *level + (1.0 - keep) * next;
                Some(*level)
            });
            each.collect()
        };
        smooth(smooth(noise(2, 160_000)))
    };
    let vowel = voice(8000, 120.0, 0.0, 0.0).sound.samples;
    for (rate_hz, samples, reason) in [
        (8000, vec![], Reason::TooShort),
        (8000, vowel[..800].to_vec(), Reason::TooShort),
        (4000, vowel, Reason::RateTooLow),
        (8000, vec![0.0; 8000], Reason::Silence),
        (8000, vec![0.3; 8000], Reason::Silence),
        (44_100, noise(1, 44_100).iter().map(|hiss| hiss * 3e-5).collect(), Reason::Silence),
        (8000, noise(1, 80_000), Reason::Noise),
        (8000, rumble(0.7), Reason::Noise),
        (8000, rumble(0.9), Reason::Noise),
        (44_100, rumble(0.98), Reason::Noise),
    ] {
        let check = measure(&Sound::new(rate_hz, samples));
        assert_eq!((check.reason, check.values), (Some(reason), [None; COUNT]));
    }
}

#[test]
fn any_sound_gives_finite_measures_or_a_reason() {
    let mut random = seeded(5, 0);
    for _ in 0..400 {
        let rate_hz = [8000, 8100, 11_025, random.random_range(0..30_000)][random.random_range(0..4)];
        let mut samples = Vec::new();
        for _ in 0..random.random_range(0..6) {
            let count = random.random_range(1..2500);
            let period = random.random_range(2..260);
            let size = [0.0, 1e-11, 1e-3, 1.0, 1.0, 4e9, f32::MAX, f32::NAN][random.random_range(0..8)];
            let shape = random.random_range(0..4);
            samples.extend((0..count).map(|at| {
                let phase = (at % period) as f32 / period as f32;
                size * [phase, f32::from(phase == 0.0), (6.3 * phase).sin(), random.random()][shape]
            }));
        }
        let check = measure(&Sound::new(rate_hz, samples));
        assert_eq!(check.reason.is_some(), check.values == [None; COUNT]);
        assert!(check.seconds.is_finite() && check.values.iter().flatten().all(|value| value.is_finite()));
    }
}

#[test]
fn the_trends_are_the_measures_that_their_titles_describe() {
    assert_eq!(
        TRENDS.map(|trend| MEASURES[trend.index].name),
        ["MedianPitch", "Jitter(%)", "Shimmer(%)", "HNR"]
    );
}
