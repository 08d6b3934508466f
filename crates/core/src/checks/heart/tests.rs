use std::f64::consts::TAU;

use rand::RngExt;

use super::model::Model;
use super::segmenter::Segmenter;
use super::states::State;
use super::*;
use crate::learn::validate::seeded;
use crate::signal::audio::Sound;

/// Twelve seconds of a synthetic heart, with the times of its first and second sounds.
fn synthetic(beats_per_minute: f64, rate_hz: u32) -> (Sound, Vec<[f64; 2]>) {
    let cycle_s = 60.0 / beats_per_minute;
    let mut random = seeded(1, 0);
    let starts = (0..).map(|beat| 0.3 + f64::from(beat) * cycle_s).take_while(|&t| t < 12.0);
    let sounds: Vec<[f64; 2]> =
        starts.map(|t| [t, t + (0.32 * cycle_s.sqrt()).min(0.48 * cycle_s)]).collect();
    let thump = |t: f64, hz: f64, width_s: f64| match t.abs() < 0.1 {
        true => (-(t / width_s).powi(2)).exp() * ((TAU * hz * t).sin() + 0.3 * (TAU * 2.1 * hz * t).sin()),
        false => 0.0,
    };
    let sample = |at| {
        let t = f64::from(at) / f64::from(rate_hz);
        let heart: f64 =
            sounds.iter().map(|[s1, s2]| thump(t - s1, 45.0, 0.025) + 0.7 * thump(t - s2, 65.0, 0.016)).sum();
        (0.3 * heart) as f32 + random.random_range(-0.01..0.01)
    };
    (Sound::new(rate_hz, (0..12 * rate_hz).map(sample).collect()), sounds)
}

#[test]
fn every_rate_from_40_to_200_is_followed() {
    for rate in (40..=200).step_by(10).map(f64::from) {
        let (sound, sounds) = synthetic(rate, 2000);
        let recording = Recording::new(&sound, Segmenter::built_in());
        // Faster than this, the sounds are placed but the evidence for them is too thin to judge by.
        assert!(recording.fault.is_none() || rate > 170.0, "{rate}");
        assert!(
            (recording.beats_per_minute() / rate - 1.0).abs() < 0.02,
            "{rate}: {}",
            recording.beats_per_minute()
        );
        for (which, state) in [State::S1, State::S2].into_iter().enumerate() {
            let is_found = |t: f64| {
                recording
                    .spans
                    .iter()
                    .any(|span| span.state == state && (span.middle_ms() - 1e3 * t).abs() <= 60.0)
            };
            assert!(
                sounds.iter().all(|pair| pair[which] > 11.8 || is_found(pair[which])),
                "{rate} {state:?}"
            );
        }
    }
}

#[test]
fn gain_and_offset_do_not_change_the_verdict() {
    let (sound, _) = synthetic(72.0, 4000);
    let plain = check(&sound);
    for (gain, offset) in [(1e-3, 0.0), (3e4, 0.0), (-1.0, 0.4)] {
        let changed =
            check(&Sound::new(4000, sound.samples.iter().map(|sample| sample * gain + offset).collect()));
        assert!((changed.probability - plain.probability).abs() < 0.03, "{gain}");
        assert_eq!(changed.trace.spans, plain.trace.spans);
    }
}

#[test]
fn the_built_in_model_gives_no_verdict_without_the_band_that_it_listens_to() {
    let (wide, _) = synthetic(72.0, 2000);
    assert_eq!(check(&wide).reason, None);
    let narrow = Recording::new(&wide.resampled(1000), Segmenter::built_in());
    assert_eq!(narrow.check(Model::built_in()).reason.as_deref(), Some(quality::NARROW));
    assert_eq!((narrow.fault, narrow.check(&Model::built_in().clone()).reason), (None, None));
}

#[test]
fn odd_sounds_of_any_length_are_unsure_with_a_reason() {
    let mut random = seeded(2, 0);
    for count in [0, 1, 2, 19, 21, 64, 700, 2500, 4499, 6000, 30_001] {
        let kinds: [&mut dyn FnMut(usize) -> f32; 5] = [
            &mut |_| 0.0,
            &mut |_| 4e9,
            &mut |at| if at == count / 2 { 4e9 } else { 1e-12 },
            &mut |at| if at % 2 == 0 { 1.0 } else { -1.0 },
            &mut |_| random.random_range(-4e9..4e9),
        ];
        for kind in kinds {
            let found = check(&Sound::new(1000, (0..count).map(kind).collect()));
            assert_eq!(
                (found.label, found.beats_per_minute, found.reason.is_some()),
                (Label::Unsure, None, true)
            );
            assert!((0.0..=1.0).contains(&found.probability) && !found.trace.plot(360).svg().contains("NaN"));
        }
    }
}

#[test]
fn a_check_is_small_and_survives_json() {
    let found = check(&synthetic(160.0, 2000).0);
    let json = serde_json::to_string(&found).unwrap();
    assert!(json.len() < 6000 && found.trace.peaks.len() == 300);
    assert_eq!(serde_json::from_str::<Check>(&json).unwrap(), found);
    assert!(found.trace.plot(360).svg().contains("Second sound"));
}

#[test]
fn the_built_in_models_carry_their_credit_and_validation() {
    let model = Model::built_in();
    let segmenter = Segmenter::built_in();
    assert!(model.credit.contains("ODC-By") && segmenter.credit.contains("ODC-By"));
    assert!(
        segmenter.held_out_f1 >= Some(0.93) && model.validations[1].scores.balanced_accuracy >= Some(0.82)
    );
    let unseen = 100.0 * model.validations[0].scores.balanced_accuracy.unwrap();
    assert!(accuracy_sentence().contains(&format!("right {unseen:.0}% of the time")));
}

#[test]
fn power_is_power_and_the_end_of_a_long_stretch_counts() {
    let tone = |at: usize| 2.0 * (TAU * 175.0 * at as f64 / 1000.0).sin() as f32;
    let powers = spectra::measure(&Vec::from_iter((0..200).map(tone))).powers;
    assert!((powers[6] - 2.0).abs() < 0.01 && powers[5] < 0.01);
    let late = Vec::from_iter((0..800).map(|at| if at < 400 { 0.0 } else { tone(at) }));
    assert!((spectra::measure(&late).powers[6] - 1.0).abs() < 0.05);
}

#[test]
fn a_segmenter_with_weights_missing_is_refused() {
    let mut file = serde_json::to_value(super::segmenter::Segmenter::built_in()).unwrap();
    let load = |file: &serde_json::Value| {
        super::segmenter::Segmenter::from_json(file.to_string().as_bytes()).map(drop)
    };
    load(&file).unwrap();
    file["classifiers"][2]["weights"].as_array_mut().unwrap().pop();
    assert!(load(&file).unwrap_err().to_string().contains("damaged"));
}
