//! Fails when the same samples come to give other results under the same version.
//!
//! `expected.txt` holds statistics of one synthetic recording, in sections that each carry a
//! version. After raising a version or adding a measure, write it anew with
//!
//! ```text
//! STEADY_RENEW_GOLDEN=1 cargo test -p steady-core golden
//! ```
//!
//! That refuses to change a section whose version is the same. Only after changing the recording or
//! the choice of statistics, and nothing else, delete the file first.

mod outputs;
mod recording;
mod section;

use std::{env, fs};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use section::Sections;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/measures/golden/expected.txt");
const RENEW: &str = "STEADY_RENEW_GOLDEN";

/// Several times the rounding error of one `f32` operation on 1 g.
const ROUNDING_ERROR_G: f32 = 2e-7;

#[test]
fn outputs_change_only_with_their_version() {
    let computed = outputs::of(&recording::windows());
    let text = if fs::exists(FILE).unwrap() { fs::read_to_string(FILE).unwrap() } else { String::new() };
    let stored = Sections::parse(&text).unwrap();

    let renewed = section::renew(&stored, &computed).unwrap_or_else(|faults| panic!("\n{faults}"));
    if env::var(RENEW).is_ok_and(|value| value == "1") {
        fs::write(FILE, renewed.to_string()).unwrap();
        return;
    }
    assert!(
        renewed == stored,
        "a version or the table of measures has changed; run `{RENEW}=1 cargo test -p steady-core golden` \
         and commit {FILE}"
    );
}

/// Processors differ in how they order and fuse operations. If this fails, some window of the
/// recording lies on a threshold, or a tolerance is too tight.
#[test]
fn rounding_errors_do_not_count_as_a_change() {
    let mut windows = recording::windows();
    let exact = Sections::of(&outputs::of(&windows));
    let mut rng = StdRng::seed_from_u64(1);
    for g in windows.iter_mut().flat_map(|window| window.xyz.as_flattened_mut()) {
        *g += rng.random_range(-ROUNDING_ERROR_G..ROUNDING_ERROR_G);
    }
    if let Err(faults) = section::renew(&exact, &outputs::of(&windows)) {
        panic!("rounding errors alone gave this:\n{faults}");
    }
}
