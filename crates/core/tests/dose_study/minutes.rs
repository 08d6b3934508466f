//! Real minutes of movement, as they were and with a symptom, scored as any recording is.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fs::File;
use std::path::Path;

use rand::{RngExt, rngs::StdRng};
use steady_core::domain::sample::{Sample, Unit};
use steady_core::domain::time::MINUTE;
use steady_core::measures::score;
use steady_core::motion::model::Models;
use steady_core::motion::score::Scorer;
use steady_core::motion::window::Windower;
use steady_core::rollup::minute::{Minute, State};
use steady_core::signal::resample::Resampler;

/// Seconds from its start, and x, y and z in g.
type Recording = Vec<(f64, [f64; 3])>;

pub const ACTIVITIES: [&str; 11] = [
    "sitting", "standing", "typing", "writing", "soup", "chips", "pasta", "drinking", "sandwich", "folding",
    "walking",
];
pub const SPEEDS: [f64; 4] = [0.5, 0.6, 0.7, 0.8];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    None,
    /// By its place in [`SPEEDS`].
    Slowed(usize),
    Dyskinesia,
}

pub struct Pool {
    /// For each volunteer, by activity and change.
    pub volunteers: Vec<BTreeMap<(usize, Change), Vec<Minute>>>,
    /// Of patients at rest.
    pub tremor: Vec<Minute>,
}

/// Each label that `wanted` names, with its subject and its samples.
fn recordings<T>(
    folder: &Path,
    wanted: impl Fn(&BTreeMap<String, String>) -> Option<T>,
) -> Vec<(String, T, Recording)> {
    let mut table = csv::Reader::from_reader(flate2::read::GzDecoder::new(
        File::open(folder.join("samples.csv.gz")).unwrap(),
    ));
    let one_g = if table.headers().unwrap()[1].contains("m/s") { 9.80665 } else { 1.0 };
    let samples: Vec<[f64; 4]> = table.deserialize().map(Result::unwrap).collect();
    let mut labels = csv::Reader::from_path(folder.join("labels.csv")).unwrap();
    let cut = |label: BTreeMap<String, String>| {
        let [start, end] =
            ["start", "end"].map(|name| samples.partition_point(|row| row[0] < label[name].parse().unwrap()));
        let own = samples[start..end]
            .iter()
            .map(|[t, x, y, z]| (t - samples[start][0], [x, y, z].map(|value| value / one_g)));
        Some((label["subject"].clone(), wanted(&label)?, own.collect()))
    };
    labels.deserialize().map(Result::unwrap).filter_map(cut).collect()
}

/// Its whole minutes.
fn scored(recording: impl Iterator<Item = (f64, [f64; 3])>) -> Vec<Minute> {
    let samples: Vec<Sample> =
        recording.filter_map(|(t, g)| Sample::new((t * 1e6) as i64, g, Unit::G)).collect();
    let mut scorer = Scorer::default();
    let models = Models::built_in();
    let mut results = Vec::new();
    Windower::default().push(&samples, &mut Resampler::default(), |window| {
        results.push(score(&mut scorer, window, &models, false).result)
    });
    let minutes =
        results.chunk_by(|a, b| a.start / MINUTE == b.start / MINUTE).filter(|windows| windows.len() >= 20);
    minutes
        .map(|windows| Minute { seen: 24, asleep: Some(false), ..Minute::of(windows, State::Awake) })
        .collect()
}

/// At 25 Hz, played at `speed` and shrunk about its mean by as much.
fn slowed(recording: &Recording, speed: f64) -> impl Iterator<Item = (f64, [f64; 3])> {
    let mean: [f64; 3] = std::array::from_fn(|axis| {
        recording.iter().map(|(_, g)| g[axis]).sum::<f64>() / recording.len() as f64
    });
    (0..).map(|n| f64::from(n) / 25.0).map_while(move |t| {
        let next = recording.partition_point(|(own, _)| *own <= t * speed);
        let (t0, before) = recording[next - 1];
        let (t1, after) = *recording.get(next)?;
        let share = (t * speed - t0) / (t1 - t0);
        Some((
            t,
            std::array::from_fn(|axis| {
                mean[axis] + speed * (before[axis] + share * (after[axis] - before[axis]) - mean[axis])
            }),
        ))
    })
}

/// With 120 mg on each axis of irregular movement from 1 to 3 Hz.
fn writhing(recording: &Recording, rng: &mut StdRng) -> impl Iterator<Item = (f64, [f64; 3])> {
    let waves: [[(f64, f64); 18]; 3] =
        std::array::from_fn(|_| std::array::from_fn(|_| (rng.random_range(1.0..3.0), rng.random())));
    let added = move |axis: usize, t: f64| {
        waves[axis].iter().map(|(hz, phase)| 0.04 * (TAU * (hz * t + phase)).sin()).sum::<f64>()
    };
    recording.iter().map(move |(t, g)| (*t, std::array::from_fn(|axis| g[axis] + added(axis, *t))))
}

impl Pool {
    pub fn read(motion: &Path, rng: &mut StdRng) -> Pool {
        let mut volunteers: BTreeMap<String, BTreeMap<(usize, Change), Vec<Minute>>> = BTreeMap::new();
        for (subject, activity, recording) in recordings(&motion.join("wisdm"), |label| {
            ACTIVITIES.iter().position(|name| *name == label["activity"])
        }) {
            let own = volunteers.entry(subject).or_default();
            own.insert((activity, Change::None), scored(recording.iter().copied()));
            own.insert((activity, Change::Dyskinesia), scored(writhing(&recording, rng)));
            for (index, speed) in SPEEDS.into_iter().enumerate() {
                own.insert((activity, Change::Slowed(index)), scored(slowed(&recording, speed)));
            }
        }
        let is_whole = |own: &BTreeMap<_, Vec<Minute>>| {
            own.len() == ACTIVITIES.len() * (2 + SPEEDS.len())
                && own.values().all(|minutes| !minutes.is_empty())
        };
        let shaking = recordings(&motion.join("unm_rest"), |label| {
            label["spectral_peak"].starts_with('1').then_some(())
        });
        Pool {
            volunteers: volunteers.into_values().filter(is_whole).collect(),
            tremor: shaking
                .into_iter()
                .flat_map(|(_, (), recording)| scored(recording.into_iter()))
                .collect(),
        }
    }
}
