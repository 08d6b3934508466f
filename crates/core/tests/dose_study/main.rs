//! A seeded study of the dose verdicts and of the estimate of hours off, on synthetic people whose
//! minutes are cut from real movement. All its figures are synthetic.
//!
//! ```text
//! STEADY_STUDY_PEOPLE=200 cargo test -p steady-core --test dose_study -- --nocapture
//! ```
//!
//! runs it with that many people of each of five kinds. STEADY_STUDY_SEED gives other people.

mod minutes;
mod people;

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use minutes::Pool;
use people::{DAY, Person, Plant, person};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use steady_core::domain::calendar::Calendar;
use steady_core::domain::diary::MotorState;
use steady_core::rollup::motor::{DiaryDay, Estimator, Target};
use steady_core::rollup::response::{Finding, Sign, Verdict, findings};

const DIARY_DAYS: usize = 6;

fn found(person: &Person, sign: Sign) -> Vec<Finding> {
    findings(sign, 0, &sign.series(&person.minutes, &[]), &person.doses, &Calendar::in_zone(TimeZone::UTC))
}

fn has(findings: &[Finding], verdict: Verdict) -> bool {
    findings.iter().any(|finding| finding.verdict == verdict)
}

/// Fitted on the first days of a diary of `states`, with a tenth of its entries wrong.
fn estimator(person: &Person, states: &[Option<MotorState>], rng: &mut StdRng) -> Option<Estimator> {
    let mut entry = |half_hour: &[Option<MotorState>]| {
        let is_off = half_hour[15]? == MotorState::Off;
        Some(if is_off != rng.random_bool(0.1) { MotorState::Off } else { MotorState::On })
    };
    let day = |day: usize| {
        let entries = Vec::from_iter(states[day * DAY..][..DAY].chunks(30).map(&mut entry));
        DiaryDay::new(&person.minutes[day * DAY..][..DAY], &entries)
    };
    Estimator::fit(Target::Off, &(0..DIARY_DAYS).map(day).collect::<Vec<_>>()).ok()
}

/// The mean error in minutes a day, on the days without a diary.
fn error(person: &Person, estimator: &Estimator) -> f64 {
    let of_day = |day: usize| {
        let truth =
            person.states[day * DAY..][..DAY].iter().filter(|state| **state == Some(MotorState::Off)).count();
        (estimator.minutes(&person.minutes[day * DAY..][..DAY]) - truth as f64).abs()
    };
    (DIARY_DAYS..person.days).map(of_day).sum::<f64>() / (person.days - DIARY_DAYS) as f64
}

#[derive(Default)]
struct Tally(Vec<(&'static str, Vec<f64>)>);

impl Tally {
    fn add(&mut self, measure: &'static str, value: impl Into<f64>) {
        match self.0.iter_mut().find(|(own, _)| *own == measure) {
            Some((_, values)) => values.push(value.into()),
            None => self.0.push((measure, vec![value.into()])),
        }
    }

    fn mean(&self, measure: &str) -> f64 {
        let (_, values) = self.0.iter().find(|(own, _)| *own == measure).unwrap();
        values.iter().sum::<f64>() / values.len() as f64
    }
}

const TREMOR: &str = "Planted wearing-off named: tremor";
const SLOWNESS: &str = "Planted wearing-off named: slowness alone";
const TIMED: &str = "Its time within 30 minutes, when named";
const ONE_DOSE: &str = "One failing dose named as that dose, and no other";
const PEAKS: &str = "Planted dyskinesia named";
const FALSE: &str = "Any wearing-off for a person with habits and no pattern";
const FALSE_OTHER: &str = "Any other trouble for such a person without tremor";
const REASSURED: &str = "A reassuring verdict where a pattern was planted";
const OFF_SHOWN: [&str; 2] = ["Estimate of off shown: tremor", "Estimate of off shown: slowness alone"];
const OFF_ERROR: [&str; 2] =
    ["Its error in minutes a day: tremor", "Its error in minutes a day: slowness alone"];
const UNRELATED: &str = "An estimate shown from another person's diary";

fn study(pool: &Pool, people: usize, rng: &mut StdRng) -> Tally {
    let mut tally = Tally::default();
    let reassures = |all: &Finding| matches!(all.verdict, Verdict::Holds | Verdict::NoChange);
    for _ in 0..people {
        let mut diary = Vec::new();
        for (kind, (plant, sign, named)) in
            [(Plant::Tremor, Sign::Tremor, TREMOR), (Plant::Slowness, Sign::Slowness, SLOWNESS)]
                .into_iter()
                .enumerate()
        {
            let person = person(plant, pool, rng);
            let own = found(&person, sign);
            tally.add(named, has(&own, Verdict::WearsOff));
            tally.add(REASSURED, reassures(&own[0]));
            if let Some(minutes) = own.iter().find_map(|finding| finding.wears_off_minutes) {
                tally.add(TIMED, minutes.abs_diff(person.lasts_minutes) <= 30);
            }
            let estimator = estimator(&person, &person.states, rng);
            tally.add(OFF_SHOWN[kind], estimator.is_some());
            estimator.inspect(|estimator| tally.add(OFF_ERROR[kind], error(&person, estimator)));
            diary = person.states;
        }

        let one = person(Plant::OneDose, pool, rng);
        let own = found(&one, Sign::Tremor);
        let failing =
            own.iter().filter(|finding| finding.verdict.is_trouble()).filter_map(|finding| finding.dose);
        tally.add(
            ONE_DOSE,
            failing.map(|due| due.hour() as usize * 60 + due.minute() as usize).eq(one.failing_due),
        );
        tally.add(REASSURED, reassures(&own[0]));

        tally.add(
            PEAKS,
            has(&found(&person(Plant::Dyskinesia, pool, rng), Sign::ExtraMovement), Verdict::Peaks),
        );

        let plain = person(Plant::Nothing, pool, rng);
        let all: Vec<Finding> = [Sign::Tremor, Sign::Slowness, Sign::Walking, Sign::ExtraMovement]
            .into_iter()
            .flat_map(|sign| found(&plain, sign))
            .collect();
        tally.add(FALSE, has(&all, Verdict::WearsOff));
        tally.add(
            FALSE_OTHER,
            all.iter().any(|finding| {
                finding.sign != Sign::Tremor
                    && matches!(finding.verdict, Verdict::Peaks | Verdict::NoResponse)
            }),
        );
        tally.add(UNRELATED, estimator(&plain, &diary, rng).is_some());
    }
    tally
}

#[test]
fn planted_patterns_are_named_and_habits_are_not() {
    let shared = std::env::var_os("SHARED_DIR")
        .map_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared"), PathBuf::from);
    if !shared.exists() {
        assert!(std::env::var_os("CI").is_none(), "CI needs {}", shared.display());
        return eprintln!("SKIPPED: {} is absent", shared.display());
    }
    let setting =
        |name: &str, usual: usize| std::env::var(name).map_or(usual, |value| value.parse().unwrap());
    let rng = &mut StdRng::seed_from_u64(setting("STEADY_STUDY_SEED", 1) as u64);
    let tally = study(&Pool::read(&shared.join("data/motion"), rng), setting("STEADY_STUDY_PEOPLE", 40), rng);
    println!("| Synthetic people | Result | Of |\n|---|---|---|");
    for (measure, values) in &tally.0 {
        println!("| {measure} | {:.3} | {} |", tally.mean(measure), values.len());
    }
    for (measure, least) in [(TREMOR, 0.95), (SLOWNESS, 0.85), (TIMED, 0.9), (ONE_DOSE, 0.85), (PEAKS, 0.85)]
    {
        assert!(tally.mean(measure) >= least, "{measure}");
    }
    for (measure, most) in [(FALSE, 0.05), (REASSURED, 0.0), (OFF_ERROR[0], 60.0), (UNRELATED, 0.05)] {
        assert!(tally.mean(measure) <= most, "{measure}");
    }
}
