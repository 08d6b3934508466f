//! Whole recordings through each driver and its clock, in simulated time.

use std::collections::VecDeque;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{MILLISECOND, Micros};
use steady_core::wire::ble::{Action, Stream};

use super::wearable::{DATA, DRIVERS, Wearable};
use super::{DAILY, TREMOR, agreeing, recording, score};
use crate::support::shared;

/// What the hub makes of `duration` of a wearable that starts at `start`, with packets up to 200 ms late.
fn stream(mut wearable: Wearable, start: Micros, duration: Micros) -> Vec<Sample> {
    let uuids: Vec<uuid::Uuid> =
        wearable.characteristics().iter().map(|uuid| uuid.parse().unwrap()).collect();
    let mut protocol = wearable.driver.protocol();
    let mut actions = VecDeque::from(protocol.start());
    while let Some(action) = actions.pop_front() {
        let position = |uuid| uuids.iter().position(|&known| known == uuid).unwrap();
        let reply = match action {
            Action::Write(_, bytes) => wearable.write(&bytes),
            Action::Read(uuid) => Some((position(uuid), wearable.read(position(uuid)))),
            _ => None,
        };
        actions.extend(reply.into_iter().flat_map(|(from, bytes)| protocol.receive(uuids[from], &bytes)));
    }
    assert!(wearable.streaming);

    let (mut rng, mut stream, mut samples, mut arrival) =
        (StdRng::seed_from_u64(2), Stream::default(), Vec::new(), 0);
    while wearable.due() < duration {
        let most = if rng.random_bool(0.1) { 200 } else { 45 };
        arrival = arrival.max(start + wearable.due() + rng.random_range(0..most) * MILLISECOND);
        for action in protocol.receive(uuids[DATA], &wearable.next_frame()) {
            let Action::Frame(frame) = action else { panic!("{action:?}") };
            stream.push(frame, arrival);
        }
        samples.extend(stream.take(arrival));
    }
    samples.extend(stream.take(Micros::MAX));
    samples
}

#[test]
fn each_driver_gives_the_verdicts_of_the_file_despite_jitter_and_a_wrong_rate() {
    for recording in [recording(&shared!(TREMOR.0), TREMOR.1), recording(&shared!(DAILY), ..)] {
        let start = recording[0].t;
        let file = score(&recording, 0);
        for driver in DRIVERS {
            let samples =
                stream(Wearable::new(driver, recording.clone()), start, recording.last().unwrap().t - start);
            let same = agreeing(&score(&samples, 0), &file);
            println!("{driver:?}: {same} of {} windows agree", file.len());
            // A window at a threshold can fall either way once it has been sampled at another rate.
            assert!(same as f64 >= 0.97 * file.len() as f64, "{driver:?}: {same} of {}", file.len());
        }
    }
}
