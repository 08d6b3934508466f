use anyhow::Result;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::compare::Comparison;
use super::*;
use crate::learn::stats::mean;
use crate::learn::validate::seeded;

fn read(text: &str) -> Result<Cohort> {
    Cohort::read(text.as_bytes(), &Layout::default())
}

/// Synthetic: `cases` of 40 subjects are cases, each subject has five rows that resemble each other,
/// and only `m0` depends on the group, by `shift` SDs. UPDRS follows `m1` by `slope`.
fn synthetic(seed: u64, cases: usize, measures: usize, shift: f64, slope: f64) -> Cohort {
    let mut random = seeded(seed, 0);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let names: String = (0..measures).map(|at| format!(",m{at}")).collect();
    let mut text = format!("subject,group,UPDRS{names}\n");
    for subject in 0..40 {
        let is_case = subject < cases;
        let mut own: Vec<f64> = (0..measures).map(|_| normal()).collect();
        own[0] += shift * f64::from(is_case);
        let rating = if is_case { 30.0 + slope * own[1] + 2.0 * normal() } else { 1.0 };
        for _ in 0..5 {
            let cells: String = own.iter().map(|level| format!(",{}", level + 0.3 * normal())).collect();
            text += &format!("s{subject},{},{rating}{cells}\n", u8::from(is_case));
        }
    }
    read(&text).unwrap()
}

#[test]
fn subjects_keep_false_findings_rare_and_rows_do_not() {
    let cohorts: Vec<Cohort> = (0..100).map(|seed| synthetic(seed, 20, 10, 0.0, 0.0)).collect();
    let fooled = |unit| {
        cohorts.iter().filter(|cohort| compare::all(cohort, unit).iter().any(Comparison::is_selected)).count()
    };
    assert!(fooled(Unit::Subject) <= 10 && fooled(Unit::Row) >= 70, "{}", fooled(Unit::Subject));
}

#[test]
fn a_real_effect_is_selected_and_predicts_whichever_group_is_larger() {
    for cases in [14, 26] {
        let cohort = synthetic(1, cases, 10, 2.5, 10.0);
        let study = Study::run(&cohort, Unit::Subject, 1);
        assert!(study.to_string().contains("and selected: m0."), "{study}");
        let group = study.group.unwrap();
        let rating = study.rating.unwrap();
        assert!(group.auroc.value > 0.85 && group.accuracy > group.baseline_accuracy);
        assert!(rating.gain.low > 0.0 && rating.error < 0.5 * rating.baseline_error);
        assert_eq!((rating.subjects.len(), rating.held_out.chosen[0].0.as_str()), (cases, "m1"));
    }
}

#[test]
fn selecting_among_many_random_measures_predicts_nothing() {
    let mut aurocs = Vec::new();
    let mut gains = Vec::new();
    for seed in 0..12 {
        let cohort = synthetic(seed, 20, 60, 0.0, 0.0);
        aurocs.push(predict::group(&cohort, seed).unwrap().auroc.value);
        gains.push(predict::rating(&cohort, seed).unwrap().gain.value);
    }
    // Selecting before the folds gives an AUROC near 0.9 on such data.
    assert!((0.38..0.6).contains(&mean(&aurocs).unwrap()) && mean(&gains).unwrap() < 0.0, "{aurocs:?}");
}

#[test]
fn columns_that_give_the_group_away_are_set_aside_under_any_name() {
    let mut text = "subject,group,copy,dose,years,score,Age,HNR,wobble,twice\n".to_owned();
    for at in 0..30 {
        let case = at % 2;
        let wobble = at * 7 % 11;
        let years = if case == 1 { at.to_string() } else { String::new() };
        let dose = case * (at % 5) * 100;
        let score = 50 * case + at;
        let age = 50 + 15 * case + at;
        text += &format!(
            "s{at},{case},{case},{dose},{years},{score},{age},{},{wobble},{}\n",
            40 * case + at % 7,
            2 * wobble
        );
    }
    let cohort = read(&text).unwrap();
    let leaks = cohort.columns.iter().filter(|column| column.leak.is_some()).map(|column| &column.name);
    assert_eq!(words::list(leaks), "copy, dose, years, score");
    let study = Study::run(&cohort, Unit::Subject, 0);
    assert_eq!(words::list(study.comparisons.iter().map(|one| &one.column.name)), "HNR, wobble, twice");
    for finding in ["HNR separates the groups completely", "twice duplicates wobble", "groups differ in Age"]
    {
        assert!(study.to_string().contains(finding), "{study}");
    }
    assert!(study.group.unwrap().held_out.chosen.iter().all(|(name, _)| name != "twice"));
}

#[test]
fn a_table_that_cannot_be_trusted_is_refused_with_the_cause() {
    for (text, cause) in [
        ("file,group,x\na,PD,1\nb,HC,2\n", "--subject-column"),
        ("subject,x\na,1\n", "--group-column"),
        ("subject,group,x\na,PD,1\na,HC,2\n", "line 3, column \"subject\": \"a\" is in both groups"),
        ("subject,group,x\na,PD,1\nb,HC,2\nc,MSA,3\n", "third group"),
        ("subject,group,x\na,1,1\nb,2,2\n", "--case"),
        ("subject,group,x\na,PD,1\nb,PD,2\n", "needs two"),
        ("subject,group,x\na,PD,1\nb,PD,2\nc,HC,3\n", "has one subject"),
        ("subject,group,x\na,PD,1\nb,PD,2\nc,HC,3o\nd,HC,4\n", "line 4, column \"x\""),
        (
            "subject,group,x,f0\na,PD,1,119.9 Hz\nb,PD,2,120 Hz\nc,HC,3,99Hz\nd,HC,4,98\n",
            "line 2, column \"f0\": \"119.9 Hz\"",
        ),
        ("subject,group,x\na,PD,1\nb,,2\n", "names no group"),
        ("subject,group,x,x\na,PD,1,2\n", "two columns"),
        ("1,2,3\n4,5,6\n", "no header and 3 columns"),
    ] {
        let message = read(text).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn small_tables_with_gaps_give_files_without_false_numbers() {
    let mut random = seeded(3, 0);
    let mut studied = 0;
    for _ in 0..150 {
        let mut text = "subject,group,UPDRS,a,b\n".to_owned();
        for _ in 0..random.random_range(4..60) {
            let subject = random.random_range(0..20);
            let mut cell = || ["", "0", "0", "1", "-2.5", "1e15", "1e-300"][random.random_range(0..7)];
            text += &format!("{subject},{},{},{},{}\n", subject % 2, cell(), cell(), cell());
        }
        let Ok(cohort) = read(&text) else { continue };
        studied += 1;
        for (name, bytes) in Study::run(&cohort, Unit::Row, 0).files("").unwrap() {
            let content = String::from_utf8(bytes).unwrap();
            assert!(!content.contains("NaN") && !content.contains("inf"), "{name} of\n{text}");
        }
    }
    assert!(studied > 100);
}

#[test]
fn a_duplicate_is_found_wherever_its_misfit_lies() {
    let mut random = seeded(7, 0);
    for case in 0..40 {
        let mut points: Vec<(f64, f64)> =
            (0..300).map(|_| random.sample(StandardNormal)).map(|x: f64| (x, 5.0 - 3.0 * x)).collect();
        // All of the misfit is in two rows, the first or the last, and puts the pair near the limit.
        for at in if case % 2 == 0 { [0, 1] } else { [298, 299] } {
            points[at].1 += 0.025 * f64::from(case);
        }
        let rows = points.iter().enumerate().map(|(at, (x, y))| format!("s{at},{},{x},{y}\n", at % 2));
        let cohort = read(&format!("subject,group,x,y\n{}", rows.collect::<String>())).unwrap();
        let is_duplicate = crate::learn::stats::correlation(&points).unwrap() < -0.9999;
        assert_eq!(cohort.columns[1].duplicate_of.is_some(), is_duplicate, "{case}");
        assert!(is_duplicate == (case < 15) || (15..30).contains(&case), "{case}");
    }
}
