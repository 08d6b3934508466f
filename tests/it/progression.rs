//! The progression commands.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rand::seq::SliceRandom;
use serde_json::Value;
use steady_core::learn::validate::{auroc, seeded};
use steady_core::progression::{quick_model, synthetic_cohort};
use tempfile::{TempDir, tempdir};

use crate::support::{fails, ok, reference, shared, steady};

const SIMULATION: &str = "data/activity/enhanced_fake_data.csv";
const HEADER: &str = "subject,cohort,week_num,Mon,Tue,Wed,Thu,Fri,Sat,Sun";
const REPRESENTATIONS: [&str; 2] = ["weekday", "sorted"];

static MODEL: LazyLock<String> =
    LazyLock::new(|| quick_model(&synthetic_cohort(20, 30, 1), 1).unwrap().to_json());

type Record = BTreeMap<String, String>;

fn records(csv: &str) -> Vec<Record> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn put(dir: &TempDir, name: &str, content: &str) -> PathBuf {
    let path = dir.path().join(name);
    fs::write(&path, content).unwrap();
    path
}

/// Simulated people, `each` a cohort, as a weekly table.
fn cohort_csv(each: usize, typical_minutes: u16) -> String {
    let mut csv = format!("{HEADER}\n");
    for (number, (subject, cohort)) in synthetic_cohort(each, typical_minutes, 2).subjects.iter().enumerate()
    {
        for week in subject.series.weeks() {
            let days = week.minutes.map(|day| day.map(|day| format!("{day:.1}")).unwrap_or_default());
            csv += &format!("s{number},{},{},{}\n", cohort.name(), week.number, days.join(","));
        }
    }
    csv
}

fn train(data: &Path, out: &Path, splits: usize) -> Command {
    let mut command = steady();
    command.args(["progression", "train", "--num-splits", &splits.to_string()]);
    command.arg("--data-path").arg(data).arg("--output-dir").arg(out);
    command
}

fn score(data: &Path, model: &Path) -> Command {
    let mut command = steady();
    command.args(["progression", "score"]).arg(data).arg("--model").arg(model);
    command
}

/// The rows that the small model gives for a table.
fn scores(table: &str) -> Vec<Record> {
    let dir = tempdir().unwrap();
    records(&ok(&mut score(&put(&dir, "weeks.csv", table), &put(&dir, "model.json", &MODEL))))
}

fn column<'a>(rows: &'a [Record], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

fn summary(out: &Path, representation: &str) -> Value {
    serde_json::from_slice(&fs::read(out.join(representation).join("results_summary.json")).unwrap()).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_published_simulation_is_separated_on_held_out_subjects_and_marked_synthetic() {
    let dir = tempdir().unwrap();
    let data = dir.path().join("clinic.csv");
    fs::copy(shared!(SIMULATION), &data).unwrap();
    assert!(fails(train(&data, dir.path(), 5).args(["--origin", "clinical"])).contains("synthetic"));
    assert!(ok(&mut train(&data, dir.path(), 5)).contains("400 synthetic people"));
    for representation in REPRESENTATIONS {
        let summary = summary(dir.path(), representation);
        let folder = dir.path().join(representation);
        assert!(number(&summary["weeks"][25]["auroc"]["value"]) >= 0.97, "{}", summary["weeks"][25]);
        assert_eq!(summary["provenance"]["held_out_auroc"], summary["weeks"][25]["auroc"]);

        let expected = ok(reference("progression.py").arg("summary").arg(&data).arg(&folder));
        let expected: Vec<Value> = serde_json::from_str(&expected).unwrap();
        assert_eq!(expected.len(), 25);
        for (week, expected) in summary["weeks"].as_array().unwrap()[1..].iter().zip(expected) {
            for name in ["auroc", "auroc_week_mean", "auroc_slope"] {
                assert!(
                    (number(&week[name]["value"]) - number(&expected[name])).abs() < 1e-4,
                    "{name}: {week}"
                );
            }
            assert!((number(&week["p"]) / number(&expected["p"]) - 1.0).abs() < 1e-3, "{week}");
        }

        let held_out = records(&fs::read_to_string(folder.join("held_out_indices.csv")).unwrap());
        let placed: BTreeSet<_> = held_out.iter().map(|row| (&row["subject"], &row["split"])).collect();
        assert_eq!((held_out.len(), placed.len()), (18_418, 400));
        let late = held_out.iter().filter(|row| row["study_week"] == "40");
        let (indices, is_pd): (Vec<f64>, Vec<bool>) =
            late.map(|row| (row["index"].parse::<f64>().unwrap(), row["cohort"] == "PD")).unzip();
        assert!(auroc(&indices, &is_pd).unwrap() >= 0.97, "the index should hold up past week 26");
    }
}

#[test]
fn shuffled_cohorts_give_chance() {
    let text = fs::read_to_string(shared!(SIMULATION)).unwrap();
    let names: BTreeSet<&str> = text.lines().skip(1).filter_map(|line| line.split(',').next()).collect();
    let mut cohorts = ["PD", "Control"].repeat(names.len() / 2);
    cohorts.shuffle(&mut seeded(1, 0));
    let cohorts: BTreeMap<&str, &str> = names.into_iter().zip(cohorts).collect();
    let relabelled = text.lines().map(|line| {
        let mut cells: Vec<&str> = line.split(',').collect();
        cells[1] = cohorts.get(cells[0]).unwrap_or(&"cohort");
        cells.join(",") + "\n"
    });
    let dir = tempdir().unwrap();
    ok(&mut train(&put(&dir, "shuffled.csv", &relabelled.collect::<String>()), dir.path(), 5));
    for representation in REPRESENTATIONS {
        let summary = summary(dir.path(), representation);
        // Chance has an SD of 0.029 with 200 subjects a cohort.
        assert!(
            (number(&summary["weeks"][25]["auroc"]["value"]) - 0.5).abs() < 0.08,
            "{}",
            summary["weeks"][25]
        );
        assert_eq!(summary["significant_spans"], serde_json::json!([]));
        assert_eq!(summary["provenance"]["data"]["origin"], "synthetic");
    }
}

#[test]
fn real_days_with_real_gaps_score_as_an_independent_implementation_does() {
    let dir = tempdir().unwrap();
    let weeks = ok(reference("progression.py").arg("weeks").arg(shared!("data/activity/daily_activity.csv")));
    let weeks = put(&dir, "weeks.csv", &weeks);
    let cohort = put(&dir, "cohort.csv", &cohort_csv(8, 250));
    // Either tolerance is about 0.02 minutes, in the unit of that variant's index.
    for (variant, tolerance) in [("monotone", 2e-4), ("published", 2e-2)] {
        ok(train(&cohort, dir.path(), 1).args(["--variant", variant]));
        for representation in REPRESENTATIONS {
            let model = dir.path().join(representation).join("model.json");
            let got = records(&ok(&mut score(&weeks, &model)));
            let expected = records(&ok(reference("progression.py").arg("score").arg(&weeks).arg(&model)));
            for name in ["subject", "year", "week_num", "recorded_days"] {
                assert_eq!(column(&got, name), column(&expected, name));
            }
            let coverages: BTreeSet<&str> = column(&got, "recorded_days").into_iter().collect();
            assert_eq!(coverages.len(), 8, "the data has weeks of every coverage");
            for (got, expected) in got.iter().zip(&expected) {
                let [index, exact] = [got, expected].map(|row| row["index"].parse::<f64>().ok());
                assert_eq!(index.is_some(), exact.is_some(), "{got:?}");
                assert!(
                    (index.unwrap_or(0.0) - exact.unwrap_or(0.0)).abs() < tolerance,
                    "{got:?} vs {expected:?}"
                );
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_files_on_any_number_of_threads() {
    let dir = tempdir().unwrap();
    let data = put(&dir, "cohort.csv", &cohort_csv(8, 30));
    let files = |threads: &str, seed: &str| -> BTreeMap<PathBuf, Vec<u8>> {
        let out = tempdir().unwrap();
        let mut command = steady();
        command
            .args(["progression", "train", "--num_splits", "2", "--seed", seed])
            .env("RAYON_NUM_THREADS", threads);
        ok(command.arg("--data_path").arg(&data).arg("--output_dir").arg(out.path()));
        let paths = REPRESENTATIONS.iter().flat_map(|name| fs::read_dir(out.path().join(name)).unwrap());
        let paths = paths.map(|entry| entry.unwrap().path());
        paths.map(|path| (path.strip_prefix(&out).unwrap().to_owned(), fs::read(&path).unwrap())).collect()
    };
    let alone = files("1", "5");
    assert_eq!(alone.len(), 18);
    assert!(alone == files("4", "5"));
    let indices = Path::new("sorted/held_out_indices.csv");
    assert!(alone[indices] != files("2", "6")[indices]);
}

#[test]
fn training_says_whom_it_left_out_and_how_far_to_trust_the_model() {
    let mut table = cohort_csv(6, 30).replacen("Sun", "Sun,source", 1);
    for week in 1..=30 {
        if week < 26 {
            table += &format!("brief,PD,{week},1,2,3,4,5,6,7\n");
        }
        table += &format!("sparse,PD,{week},1,2,{},,,,\n", if week < 5 { "3" } else { "" });
        table +=
            &format!("switched,Control,{week},1,2,3,4,5,6,7,{}\n", if week < 15 { "watch" } else { "ring" });
    }
    let dir = tempdir().unwrap();
    let data = put(&dir, "cohort.csv", &table);
    let output = train(&data, dir.path(), 20).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    for expected in [
        "\"brief\", who has 25 of the 26 weeks",
        "\"sparse\", who has 3 recorded days in only 4 of",
        "\"switched\", who has no 26 weeks from one source",
        "Using 6 splits, not 20",
        "Trained 14 of 14",
    ] {
        assert!(messages.contains(expected), "{messages}");
    }
    assert!(String::from_utf8(output.stdout).unwrap().contains("not clinically validated"));
    assert_eq!(summary(dir.path(), "sorted")["left_out"].as_array().unwrap().len(), 3);
    assert!(
        ok(train(&data, dir.path(), 1).args(["--origin", "clinical"])).contains("declares a clinical cohort")
    );
}

#[test]
fn bad_tables_are_refused_with_the_line_and_the_cause() {
    let dir = tempdir().unwrap();
    let good = "a,PD,1,1,2,3,4,5,6,7";
    let cases = [
        (format!("{}\n{good}", HEADER.replace("Wed", "Wde")), ["no column named Wed", "\"Wde\""]),
        (format!("{HEADER}\n{good}\nb,MSA,1,1,2,3,4,5,6,7"), ["line 3", "\"MSA\" is not a known cohort"]),
        (format!("{HEADER}\n{good}\na,Control,2,1,2,3,4,5,6,7"), ["line 3", "cohort on line 2"]),
        (format!("{HEADER}\n{good}\n{good}"), ["line 3", "week 1 is repeated from line 2"]),
        (format!("{HEADER}\na,PD,1,1,2,3,1441,5,6,7"), ["line 2, column \"Thu\"", "outside 0–1440"]),
        (format!("{HEADER}\na,PD,1,-1,2,3,4,5,6,7"), ["line 2, column \"Mon\"", "outside 0–1440"]),
        (format!("{HEADER}\n,PD,1,1,2,3,4,5,6,7"), ["line 2", "names no subject"]),
        (format!("{HEADER},year\na,PD,53,1,2,3,4,5,6,7,2021"), ["line 2", "not a week of the ISO year 2021"]),
        (format!("{HEADER},year\n{good},2021\na,PD,2,1,2,3,4,5,6,7,"), ["lines 2 and 3", "year"]),
        (HEADER.to_owned(), ["bad.csv", "no rows"]),
        (cohort_csv(5, 30), ["too few subjects", "5 PD and 5 Control"]),
    ];
    for (table, expected) in cases {
        let message = fails(&mut train(&put(&dir, "bad.csv", &table), &dir.path().join("out"), 2));
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
    assert!(!dir.path().join("out").exists());
}

#[test]
fn a_long_year_scores_the_same_however_its_weeks_are_numbered() {
    let weeks: Vec<(u16, u16)> =
        (45..=53).map(|week| (2026, week)).chain((1..=25).map(|week| (2027, week))).collect();
    let table = |header: &str, when: &dyn Fn(usize, (u16, u16)) -> String| {
        // Each Monday is bridged from the Sunday before it, so the weeks must be known to be adjacent.
        let rows = weeks
            .iter()
            .enumerate()
            .map(|(at, &week)| format!("a,{},,20,30,25,{at},40,50\n", when(at, week)));
        format!("subject,{header},Mon,Tue,Wed,Thu,Fri,Sat,Sun\n{}", rows.collect::<String>())
    };
    let dated = scores(&table("year,week_num", &|_, (year, week)| format!("{year},{week}")));
    let wrapped = scores(&table("week_num", &|_, (_, week)| week.to_string()));
    let counted = scores(&table("week_num", &|at, _| (at + 100).to_string()));
    assert_eq!(column(&dated, "index"), column(&counted, "index"));
    assert_eq!(column(&wrapped, "index"), column(&counted, "index"));
    assert_eq!(column(&dated, "provisional"), [vec!["1"; 12], vec!["0"; 22]].concat());
    assert!(dated[9]["year"] == "2027" && !counted[0].contains_key("year"));
}

#[test]
fn scoring_needs_no_cohort_restarts_with_the_source_and_keeps_names_inert() {
    let rows = scores(&format!(
        "{HEADER},source\n=a,,1,9,9,9,9,9,9,9,watch\n=a,,2,,,,,,,,\n=a,,3,9,9,9,9,9,9,9,watch\n=a,,4,9,9,9,9,9,9,9,ring"
    ));
    let index = column(&rows, "index");
    assert!(index[1].is_empty() && index[2] != index[0] && index[3] == index[0], "{index:?}");
    assert_eq!(column(&rows, "recorded_days"), ["7", "0", "7", "7"]);
    assert_eq!((rows[0]["subject"].as_str(), rows[0]["origin"].as_str()), ("'=a", "synthetic"));
}
