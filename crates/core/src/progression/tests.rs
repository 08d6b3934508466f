//! What holds for a model as a whole.

use std::sync::LazyLock;

use rand::RngExt;

use super::constants::DAYS;
use super::inputs::Scaling;
use super::model::Scorer;
use super::training::Cohort;
use super::*;
use crate::learn::lstm::Lstm;
use crate::learn::validate::{Random, auroc, seeded};

static TRAINED: LazyLock<Model> = LazyLock::new(|| quick_model(&synthetic_cohort(60, 40, 1), 1).unwrap());

/// Untrained and with large parameters, so that nothing holds merely because it was learnt.
fn wild_model(variant: Variant, representation: Representation, random: &mut Random) -> Model {
    let mut network = Lstm::new(variant.shape(), 1, random);
    network.parameters.iter_mut().for_each(|parameter| *parameter *= 8.0);
    let control_mean_minutes = [(); DAYS].map(|()| random.random_range(20.0..60.0));
    let scaling = Scaling { representation, control_mean_minutes, unit_minutes: 12.0 };
    Model::new(Scorer { variant, scaling, network }, TRAINED.provenance().clone())
}

/// Up to 40 weeks, with missing days and missing weeks.
fn ragged_weeks(random: &mut Random) -> Vec<Week> {
    let numbers: Vec<u16> = (1..=40).filter(|_| random.random_bool(0.85)).collect();
    let mut day = |()| random.random_bool(0.7).then(|| random.random_range(0.0..120.0));
    numbers.into_iter().map(|number| Week::counted(number, [(); DAYS].map(&mut day))).collect()
}

fn score(model: &Model, weeks: &[Week]) -> Vec<Scored> {
    model.score(&Series::new(weeks.to_vec()).unwrap())
}

/// In how many of 600 random cases more walking in a week raised, and lowered, that week's index.
fn effects_of_more_walking(variant: Variant) -> (usize, usize) {
    let mut random = seeded(7, 0);
    let mut raised = 0;
    let mut lowered = 0;
    for representation in Representation::BOTH.repeat(10) {
        let model = wild_model(variant, representation, &mut random);
        let weeks = ragged_weeks(&mut random);
        let before = score(&model, &weeks);
        for _ in 0..30 {
            let mut more = weeks.clone();
            let at = random.random_range(0..weeks.len());
            for minutes in more[at].minutes.iter_mut().flatten() {
                *minutes += [0.0, 0.0, 0.001, 5.0, 200.0][random.random_range(0..5)];
            }
            let after = score(&model, &more);
            assert_eq!(after[..at], before[..at], "a week changed an earlier one");
            raised += usize::from(after[at].index > before[at].index);
            lowered += usize::from(after[at].index < before[at].index);
        }
    }
    (raised, lowered)
}

#[test]
fn more_walking_never_worsens_that_weeks_index() {
    let (raised, lowered) = effects_of_more_walking(Variant::Monotone);
    assert!(raised == 0 && lowered > 400, "{raised} raised, {lowered} lowered");
}

#[test]
fn more_walking_on_every_day_improves_every_week() {
    let mut random = seeded(9, 0);
    for representation in Representation::BOTH.repeat(10) {
        let model = wild_model(Variant::Monotone, representation, &mut random);
        let mut weeks = ragged_weeks(&mut random);
        let before = score(&model, &weeks);
        weeks.iter_mut().flat_map(|week| week.minutes.iter_mut().flatten()).for_each(|day| *day += 6.0);
        let falls = before.iter().zip(score(&model, &weeks)).filter_map(|(a, b)| Some(a.index? - b.index?));
        let falls: Vec<f64> = falls.collect();
        // Six minutes are half of this model's unit, and the gain lies between 0.25 and 1.75.
        assert!(falls.len() > 20 && falls.iter().all(|fall| (0.12..0.88).contains(fall)), "{falls:?}");
    }
}

#[test]
fn the_published_variant_is_not_monotone() {
    assert!(effects_of_more_walking(Variant::Published).0 > 100);
}

#[test]
fn a_quick_model_tells_new_simulated_people_apart_and_says_what_it_is() {
    let unseen = synthetic_cohort(100, 40, 2).subjects;
    let cases = unseen.iter().filter_map(|(subject, cohort)| {
        Some((TRAINED.score(&subject.series)[29].index?, *cohort == Cohort::Pd))
    });
    let (indices, is_pd): (Vec<f64>, Vec<bool>) = cases.unzip();
    let auroc = auroc(&indices, &is_pd).unwrap();
    assert!(auroc > 0.93, "{auroc}");
    assert!(TRAINED.sentence().starts_with("Trained on 120 synthetic people"), "{}", TRAINED.sentence());
}

#[test]
fn a_thin_week_has_no_index_and_the_first_twelve_usable_ones_are_provisional() {
    let mut weeks: Vec<Week> = (1..=15).map(|number| Week::counted(number, [Some(30.0); DAYS])).collect();
    weeks[4].minutes[2..].fill(None);
    weeks[5].minutes[3..].fill(None);
    let scored = score(&TRAINED, &weeks);
    assert_eq!(scored[4], Scored { index: None, recorded_days: 2, weeks_used: 0, provisional: false });
    assert!(scored[5].index.is_some() && scored[5].recorded_days == 3);
    assert_eq!(scored[12..].iter().map(|week| week.provisional).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn a_new_source_is_scored_as_if_the_old_had_never_been() {
    let mut weeks = ragged_weeks(&mut seeded(8, 0));
    weeks[20..].iter_mut().for_each(|week| week.source = "ring".to_owned());
    assert_eq!(score(&TRAINED, &weeks)[20..], score(&TRAINED, &weeks[20..]));
}

#[test]
fn a_model_and_its_id_survive_saving_in_any_layout() {
    let json = TRAINED.to_json();
    for text in [json.clone(), format!("\u{feff}{}", json.replace('\n', "\r\n"))] {
        assert_eq!(Model::from_json(text.as_bytes()).unwrap(), *TRAINED);
    }
    let relabelled = Model::from_json(json.replace("\"synthetic\"", "\"clinical\"").as_bytes()).unwrap();
    assert_ne!(relabelled.id(), TRAINED.id());
}

#[test]
fn a_foreign_newer_or_damaged_model_is_refused() {
    let json = TRAINED.to_json();
    let cases = [
        (json[..json.len() / 2].to_owned(), "not a model.json"),
        ("{\"weeks\": []}".to_owned(), "not a model.json"),
        (json.replace("\"version\": 1", "\"version\": 2"), "format 2"),
        (json.replace("\"units\": 20", "\"units\": 0"), "damaged"),
        (json.replace("\"parameters\": [", "\"parameters\": [0,"), "damaged"),
        (json.replace("\"unit_minutes\": ", "\"unit_minutes\": -"), "damaged"),
        (json.replace("\"origin\"", "\"source\""), "damaged"),
    ];
    for (text, cause) in cases {
        let message = Model::from_json(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
