//! The store's blobs. Each that can be read is written again, and must then read the same.

use steady_core::domain::ids::DeviceId;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::UnixMinute;
use steady_core::motion::result::{Context, Scores, WindowResult};
use steady_core::motion::tremor::Tremor;
use steady_core::motion::window::HOP;
use steady_core::rollup::minute::{Minute, State, WINDOWS};

use crate::files::LAST_TIME;
use steady_core::blob::entry::{self, JournalEntry};
use steady_core::blob::{chunk, seal, timeline, unseal, windows};

const JOURNAL: u8 = 0;
const CHUNK: u8 = 1;
const WINDOW_RESULTS: u8 = 2;
const TIMELINE: u8 = 3;

const AT: UnixMinute = UnixMinute(29_453_760);
const DEVICE: DeviceId = DeviceId(1);
/// The most values that are taken from one column.
const MAX_COLUMN_VALUES: usize = 1 << 20;

/// The first byte picks the layout. Where that has a checksum, a right one is added.
pub fn blob(input: &[u8]) {
    match input {
        [JOURNAL, body @ ..] => check_journal(body),
        [CHUNK, body @ ..] => check_chunk(body),
        [WINDOW_RESULTS, body @ ..] => check_windows(&seal(body.to_vec())),
        [TIMELINE, body @ ..] => check_timeline(&seal(body.to_vec())),
        _ => {}
    }
}

fn check_journal(body: &[u8]) {
    let mut rest = body;
    let mut samples = Vec::new();
    while let Ok(entry) = JournalEntry::take(&mut rest) {
        entry.unpack(&mut samples);
    }
    assert!(samples.len() <= body.len() / 6);
    samples.retain(|sample| sample.t.unsigned_abs() < LAST_TIME as u64);

    let mut copy = Vec::new();
    entry::push(&mut copy, DEVICE, &samples);
    let entry = JournalEntry::take(&mut &copy[..]).unwrap();
    let mut again = Vec::new();
    entry.unpack(&mut again);
    assert_eq!(entry.device, DEVICE);
    assert_eq!(again, samples);
}

fn check_chunk(body: &[u8]) {
    let Ok(samples) = chunk::unpack(AT, body) else { return };
    assert!(samples.len() <= MAX_COLUMN_VALUES);
    assert!(samples.iter().all(|sample| UnixMinute::of(sample.t) == AT));
    assert_eq!(chunk::unpack(AT, &chunk::pack(AT, &samples)).unwrap(), samples);
}

fn check_windows(sealed: &[u8]) {
    let Ok(results) = windows::unpack(AT, sealed) else { return };
    assert!(results.len() <= WINDOWS);
    assert_eq!(windows::unpack(AT, &windows::pack(&results)).unwrap(), results);
}

fn check_timeline(sealed: &[u8]) {
    let Ok(mut minutes) = timeline::unpack(sealed) else { return };
    // The value of a tally without windows means nothing, and is not stored.
    for tally in minutes.iter_mut().flat_map(|minute| &mut minute.tallies) {
        if tally.windows == 0 {
            tally.value = 0.0;
        }
    }
    assert_eq!(timeline::unpack(&timeline::pack(&minutes)).unwrap(), minutes);
}

pub fn seeds() -> Vec<Vec<u8>> {
    let sample = |n: i32| Sample { t: AT.start() + 20_000 * i64::from(n), xyz: [n * n, -n, n % 3] };
    let samples: Vec<Sample> = (0..40).map(sample).collect();
    let mut journal = Vec::new();
    entry::push(&mut journal, DEVICE, &samples[..4]);

    let results = synthetic_windows();
    let minutes = [Minute::default(), Minute::of(&results, State::Awake)];
    let seed = |layout: u8, body: &[u8]| [&[layout], body].concat();
    vec![
        seed(JOURNAL, &journal),
        seed(CHUNK, &chunk::pack(AT, &samples)),
        seed(WINDOW_RESULTS, unseal(&windows::pack(&results)).unwrap()),
        seed(TIMELINE, unseal(&timeline::pack(&minutes)).unwrap()),
    ]
}

/// Tremor and then walking, which between them use every kind of column.
fn synthetic_windows() -> Vec<WindowResult> {
    let mut scores = Scores::NONE;
    scores.set(0, Some(1200));
    let shaking = |slot: i64| WindowResult {
        length: None,
        quality: Default::default(),
        start: AT.start() + slot * HOP,
        context: Context::Rest,
        steps_per_minute: None,
        motion_g: 0.12,
        posture_g: [0.0, 0.6, 0.8],
        judged: true,
        tremor: Some(Tremor { hz: 5.0, g: 0.1 }),
        scores,
    };
    let walking = WindowResult {
        context: Context::Walking,
        steps_per_minute: Some(110),
        judged: false,
        tremor: None,
        ..shaking(3)
    };
    vec![shaking(0), shaking(1), shaking(2), walking]
}
