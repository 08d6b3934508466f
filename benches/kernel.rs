//! An hour of synthetic movement at 50 Hz, scored three ways. Prints the CPU seconds of each, for
//! benches/motion.py.

use std::hint::black_box;
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::time::{ClockId, clock_gettime};
use steady_core::domain::sample::Sample;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::HOUR;
use steady_core::learn::scaler::Scaler;
use steady_core::learn::svm::OneClassSvm;
use steady_core::motion::analysis::{Analysis, Tools};
use steady_core::motion::model::{Model, ModelFile, Models};
use steady_core::motion::score::Scorer;
use steady_core::motion::window::{Window, Windower};
use steady_core::motion::{features, published};
use steady_core::signal::resample::Resampler;
use steady_core::simulate::routine::Routine;
use steady_core::simulate::wrist::Wearer;

const VECTORS: usize = 500;

fn least_cpu_seconds(samples: &[Sample], mut each: impl FnMut(&Window)) -> f64 {
    let now = || std::time::Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap().as_secs_f64();
    let once = |_| {
        let began = now();
        Windower::default().push(samples, &mut Resampler::default(), &mut each);
        now() - began
    };
    (0..30).map(once).fold(f64::MAX, f64::min)
}

fn main() {
    let samples = Wearer { seed: 1, hz: 50, routine: Routine::Tour }.samples(0..HOUR);
    let mut rng = StdRng::seed_from_u64(1);
    let mut large = Models::built_in();
    for symptom in Symptom::ALL {
        let vector = |_| (0..published::COUNT).map(|_| rng.random_range(-1.7..1.7)).collect();
        let support_vectors = (0..VECTORS).map(vector).collect();
        let file = ModelFile {
            features: published::NAMES.map(String::from).into(),
            one_sided: false,
            scaler: Scaler { mean: vec![0.0; published::COUNT], sd: vec![1.0; published::COUNT] },
            svm: OneClassSvm {
                gamma: 1.0 / 35.0,
                rho: 0.1,
                alpha: vec![1.0 / VECTORS as f32; VECTORS],
                support_vectors,
            },
            ..large.of(symptom).file.clone()
        };
        large.set(Arc::new(Model::new(file).unwrap()));
    }

    let (mut analysis, mut tools, mut values) =
        (Analysis::default(), Tools::default(), [0.0; features::COUNT]);
    let published_only = least_cpu_seconds(&samples, |window| {
        analysis.load(window, &mut tools);
        values[..published::COUNT].copy_from_slice(&published::features(&analysis, &mut tools));
        black_box(Symptom::ALL.map(|symptom| large.of(symptom).surprise(&values)));
    });
    let mut scorer = Scorer::default();
    let [whole, built_in] = [large, Models::built_in()].map(|models| {
        least_cpu_seconds(&samples, |window| {
            black_box(steady_core::measures::score(&mut scorer, window, &models, false).result);
        })
    });
    println!("{published_only} {whole} {built_in}");
}
