//! Every fuzz target, in one program so that it is linked once. scripts/fuzz picks one by `FUZZ_TARGET`.

#![no_main]

mod blobs;
#[path = "../../../src/store/codec/mod.rs"]
#[expect(unused_imports, reason = "the store uses more of it than is fuzzed")]
mod codec;
mod files;
mod hand;
mod models;
mod mqtt;
mod steps;
mod streams;
mod tables;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use steady_core::domain::sample::{COUNTS_PER_G, MAX_G, Sample};
use steady_core::domain::symptom::Symptom;
use steady_core::measures::{self, surprise_of};
use steady_core::motion::merge::{Dropped, SampleMinutes};
use steady_core::motion::model::Models;
use steady_core::motion::score::Scorer;
use steady_core::motion::window::{Window, Windower};
use steady_core::signal::resample::Resampler;

/// Stands in for what the broker's framing takes from the daemon. Every body has room.
mod ingest {
    pub const MAX_AUDIO_BYTES: usize = 24 << 20;
    pub const UPLOAD_TIME: std::time::Duration = std::time::Duration::MAX;

    #[derive(Default)]
    pub struct Upload<'a>(std::marker::PhantomData<&'a ()>);

    impl Upload<'_> {
        pub fn fits(&mut self, _bytes: usize) -> bool {
            true
        }
    }
}

mod platform {
    pub mod listen {
        pub trait Connection: tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin {}

        impl Connection for std::io::Cursor<Vec<u8>> {}
    }
}

/// A name, what must hold of any input, and synthetic inputs to start from.
type Target = (&'static str, fn(&[u8]), fn() -> Vec<Vec<u8>>);

const TARGETS: [Target; 20] = [
    ("mqtt", mqtt::packets, mqtt::seeds),
    ("message", streams::message, streams::message_seeds),
    ("app", streams::app, streams::app_seeds),
    ("ble", streams::ble, streams::ble_seeds),
    ("cwa", files::cwa, files::cwa_seeds),
    ("geneactiv", files::geneactiv, files::geneactiv_seeds),
    ("gt3x", files::gt3x, files::gt3x_seeds),
    ("archive", files::archive, files::archive_seeds),
    ("text", files::text, files::text_seeds),
    ("companions", files::companions, files::companions_seeds),
    ("steps", steps::steps, steps::steps_seeds),
    ("workbook", steps::workbook, steps::workbook_seeds),
    ("wav", files::wav, files::wav_seeds),
    ("hand", hand::hand, hand::seeds),
    ("blob", blobs::blob, blobs::seeds),
    ("table", tables::table, tables::table_seeds),
    ("time", tables::time, tables::time_seeds),
    ("weeks", tables::weeks, tables::weeks_seeds),
    ("cohorts", tables::cohorts, tables::cohorts_seeds),
    ("model", models::model, models::seeds),
];

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.into_iter().find(|target| target.0 == name).unwrap_or_else(|| {
        println!("{}", TARGETS.map(|target| target.0).join(" "));
        std::process::exit(0)
    })
});

libfuzzer_sys::fuzz_target!(
    init: {
        for (number, seed) in CHOSEN.2().into_iter().enumerate() {
            if let Some(corpus) = env::var_os("FUZZ_CORPUS") {
                fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
            }
        }
    },
    |input: &[u8]| CHOSEN.1(input)
);

fn texts(seeds: &[&str]) -> Vec<Vec<u8>> {
    seeds.iter().map(|&seed| seed.into()).collect()
}

/// Holds samples to their limits, and takes them on to scored windows.
fn score(samples: Vec<Sample>) {
    assert!(samples.iter().flat_map(|sample| sample.xyz).all(|n| f64::from(n).abs() <= MAX_G * COUNTS_PER_G));
    let mut merged = SampleMinutes::default();
    merged.add(&samples, &mut Dropped::default());
    let samples: Vec<Sample> = merged.0.into_values().flatten().collect();
    assert!(samples.is_sorted_by(|a, b| a.t < b.t));

    let mut windower = Windower::default();
    let mut resampler = Resampler::default();
    let mut scorer = None;
    let mut check = |window: &Window| {
        let scorer = scorer.get_or_insert_with(Scorer::default);
        let measured = measures::score(scorer, window, &Models::built_in(), true);
        assert!(measured.features.iter().all(|feature| feature.is_finite()));
        for symptom in Symptom::ALL {
            let surprise = surprise_of(symptom).value(&measured.result);
            assert!(surprise.is_none_or(|surprise| surprise.abs() <= 1.01));
        }
    };
    windower.push(&samples, &mut resampler, &mut check);
    windower.finish(&mut resampler, check);
}
