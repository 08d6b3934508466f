use std::collections::HashMap;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use steady_core::domain::event::Entry;
use steady_core::domain::time::MINUTE;

use super::*;

/// Stretches of wear on three days, one of them around a midnight, in minutes from that midnight.
const STRETCHES: [Range<i64>; 6] = [-12..-9, -3..3, 8..11, 700..703, 2040..2043, 2050..2053];

fn span_of(minutes: &Range<i64>) -> Range<Micros> {
    MIDNIGHT + minutes.start * MINUTE..MIDNIGHT + minutes.end * MINUTE
}

/// The stretches in any order, two at a time, cut into messages and shuffled.
fn rounds(rng: &mut StdRng) -> Vec<Vec<Range<Micros>>> {
    let mut stretches = STRETCHES.each_ref().map(span_of);
    stretches.shuffle(rng);
    let round = |pair: &[Range<Micros>]| {
        let mut messages = Vec::new();
        for stretch in pair {
            let mut from = stretch.start;
            while from < stretch.end {
                let to = stretch.end.min(from + rng.random_range(1..90) * SECOND);
                messages.push(from..to);
                from = to;
            }
        }
        messages.shuffle(rng);
        messages
    };
    stretches.chunks(2).map(round).collect()
}

/// Takes the messages in, among all else that can happen to a hub.
async fn live_through(home: &mut Home, models: &[Arc<Model>], rng: &mut StdRng) {
    let mut sent: Vec<Range<Micros>> = Vec::new();
    for round in rounds(rng) {
        for span in round {
            match rng.random() {
                true => home.send(synthetic(span.clone())).await,
                false => drop(home.import(&synthetic(span.clone())).await),
            }
            sent.push(span);
            let earlier = sent[rng.random_range(0..sent.len())].clone();
            match rng.random_range(0..12) {
                0 | 1 => home.use_model(&models[rng.random_range(0..models.len())]).await,
                2 | 3 => drop(Rescorer::new(&home.store, None).step().await.unwrap()),
                4 => home.store.force_rescore(&[(home.device.subject_id, earlier)]).await.unwrap(),
                5 => {
                    let rating = Entry::rating(earlier, Symptom::Tremor, 1);
                    home.store.add_entries(home.device.subject_id, &[rating]).await.unwrap();
                }
                6 => home.send(synthetic(earlier)).await,
                7 => drop(home.days().await),
                8 => home.restart().await,
                _ => {}
            }
        }
        // Only between rounds: a window that needs both expired samples and late ones cannot be computed.
        if rng.random() {
            catch_up(&home.store, None, NOW).await.unwrap();
            let bytes = Some(home.store.sample_bytes().await.unwrap() * 3 / 4);
            expire(&home.store, Keep { bytes, ..Keep::default() }).await.unwrap();
        }
    }
    home.rescore().await;
}

#[tokio::test]
async fn whatever_happens_each_day_equals_a_fresh_import_under_one_version() {
    let models: Vec<Arc<Model>> = Symptom::ALL
        .into_iter()
        .flat_map(|symptom| [0.3, -0.2].map(|shift| other_model(symptom, shift)))
        .collect();
    let by_id: HashMap<&str, &Arc<Model>> = models.iter().map(|model| (model.id.as_str(), model)).collect();
    let whole: Vec<Sample> = STRETCHES.iter().flat_map(|minutes| synthetic(span_of(minutes))).collect();
    let mut days_under_an_earlier_version = 0;
    for seed in 0..24 {
        let mut home = Home::new().await;
        live_through(&mut home, &models, &mut StdRng::seed_from_u64(seed)).await;
        let in_force = home.store.models(None).await.unwrap();
        let days = home.days().await;
        assert_eq!(days.len(), 3);
        for (index, day) in days.iter().enumerate() {
            let ids = &day.movement.as_ref().unwrap().models;
            let fresh = Home::new().await;
            for model in ids.iter().filter_map(|id| by_id.get(id.as_str())) {
                fresh.use_model(model).await;
            }
            fresh.import(&whole).await;
            assert_eq!(*day, fresh.days().await[index], "seed {seed}");
            days_under_an_earlier_version +=
                usize::from(*ids != Symptom::ALL.map(|symptom| in_force.of(symptom).id.clone()));
        }
    }
    assert!(days_under_an_earlier_version > 0, "no run kept a day through a change of model");
}
