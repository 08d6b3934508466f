use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::bytes::DAMAGED;
use super::column::MAX_COLUMN_VALUES;
use super::entry::JournalEntry;
use super::{chunk, entry, seal, timeline, unseal, windows};
use crate::domain::ids::DeviceId;
use crate::domain::sample::Sample;
use crate::domain::time::{MINUTE, UnixMinute};
use crate::motion::result::{Context, Length, Scores, WindowResult};
use crate::motion::tremor::Tremor;
use crate::motion::window::HOP;
use crate::rollup::minute::{Minute, State, Stirring};
use crate::rollup::problem::Problem;
use crate::signal::quality::Quality;

fn random_windows(rng: &mut StdRng, minute: UnixMinute) -> Vec<WindowResult> {
    let mut found = Vec::new();
    for slot in 0..24 {
        let mut scores = Scores::NONE;
        for column in 0..3 {
            scores.set(column, rng.random::<bool>().then(|| rng.random_range(-10_000..10_000)));
        }
        let window = WindowResult {
            start: minute.start() + slot * HOP,
            context: [Context::Rest, Context::Moving, Context::Walking][rng.random_range(0..3)],
            steps_per_minute: rng.random::<bool>().then(|| rng.random_range(72..199)),
            motion_g: rng.random_range(0.0..9.0),
            posture_g: std::array::from_fn(|_| rng.random_range(-2.0..2.0)),
            judged: rng.random(),
            tremor: rng
                .random::<bool>()
                .then(|| Tremor { hz: rng.random_range(3.0..8.1), g: rng.random_range(0.005..9.0) }),
            scores,
            length: rng.random::<bool>().then(|| Length {
                mean_g: rng.random_range(0.0..9.0),
                deviation_g: rng.random_range(0.0..3.0),
            }),
            quality: Quality {
                step: rng.random(),
                constant_axes: rng.random_range(0..8),
                is_clipped: rng.random(),
            },
        };
        found.extend(rng.random_bool(0.9).then(|| window.rounded()));
    }
    found
}

#[test]
fn samples_come_back_as_they_went_in() {
    let mut rng = StdRng::seed_from_u64(6);
    for count in [1, 2, 3, 24, 700] {
        let minute = UnixMinute(rng.random_range(-5..30_000_000));
        let sample = |_| Sample {
            t: minute.start() + rng.random_range(0..MINUTE),
            xyz: std::array::from_fn(|_| rng.random_range(-163_840..=163_840)),
        };
        let samples: Vec<Sample> = (0..count).map(sample).collect();
        assert_eq!(chunk::unpack(minute, &chunk::pack(minute, &samples)).unwrap(), samples);
        let usual = (0..)
            .zip(&samples)
            .map(|(i, sample)| Sample { t: 5 + 20_000 * i, xyz: sample.xyz.map(|count| count / 6) });
        for samples in [usual.collect(), samples] {
            let mut body = Vec::new();
            entry::push(&mut body, DeviceId(77), &samples);
            let entry = JournalEntry::take(&mut &body[..]).unwrap();
            let mut unpacked = Vec::new();
            entry.unpack(&mut unpacked);
            assert_eq!((entry.device, unpacked), (DeviceId(77), samples));
        }
    }
}

#[test]
fn windows_and_minutes_come_back_as_they_went_in() {
    let mut rng = StdRng::seed_from_u64(7);
    let mut minutes = vec![Minute::default()];
    for minute in (-3..40).map(UnixMinute) {
        let results = random_windows(&mut rng, minute);
        assert_eq!(windows::unpack(minute, &windows::pack(&results)).unwrap(), results);
        minutes.push(Minute {
            seen: rng.random(),
            asleep: rng.random::<bool>().then(|| rng.random()),
            stirring: Stirring::from_repr(rng.random_range(0..3)).unwrap(),
            problem: Problem::from_repr(rng.random_range(0..9)),
            ..Minute::of(&results, State::from_repr(rng.random_range(1..4)).unwrap())
        });
    }
    assert_eq!(timeline::unpack(&timeline::pack(&minutes)).unwrap(), minutes);
}

#[test]
fn a_column_that_this_build_does_not_know_is_passed_over() {
    let results = random_windows(&mut StdRng::seed_from_u64(8), UnixMinute(0));
    let mut body = unseal(&windows::pack(&results)).unwrap().to_vec();
    body.extend([200, 3]);
    body.extend(vec![9; 3 * results.len()]);
    assert_eq!(windows::unpack(UnixMinute(0), &seal(body)).unwrap(), results);
}

#[test]
fn any_flipped_bit_or_cut_is_noticed() {
    let sealed = windows::pack(&random_windows(&mut StdRng::seed_from_u64(9), UnixMinute(0)));
    for bit in 0..8 * sealed.len() {
        let mut flipped = sealed.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(windows::unpack(UnixMinute(0), &flipped).is_err());
        assert!(windows::unpack(UnixMinute(0), &sealed[..bit / 8]).is_err());
    }
}

#[test]
fn a_damaged_chunk_is_an_error_and_never_an_allocation_of_its_own_choosing() {
    let claims_billions = b"\x1c\0\0\0pco!\x03\x04\x27\x0a\0\x01\x03\x05\0\0\x10\x06\x01\0\0\x02\x02\x02\x02\x02\x8e\x02\x10\x27";
    let minute = UnixMinute(0);
    assert!(chunk::unpack(minute, claims_billions).is_err());
    let still = vec![Sample::default(); MAX_COLUMN_VALUES + 1];
    for samples in
        [&still[..], &[Sample { t: MINUTE, xyz: [0; 3] }], &[Sample { t: 0, xyz: [0, 0, 1 << 20] }]]
    {
        assert_eq!(chunk::unpack(minute, &chunk::pack(minute, samples)).unwrap_err().to_string(), DAMAGED);
    }
}
