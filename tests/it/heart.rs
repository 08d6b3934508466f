//! `steady heart`, against public recordings, NumPy and scikit-learn.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rand::RngExt;
use steady_core::checks::heart::training::Dataset;
use steady_core::learn::forest::{Cases, Forest, Settings};
use steady_core::learn::stats::{mean, sd};
use steady_core::learn::validate::seeded;
use tempfile::tempdir;

use crate::support::{fails, ok, reference, shared, steady};

fn heart(command: &str) -> Command {
    let mut heart = steady();
    heart.args(["heart", command]);
    heart
}

fn wavs(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    BTreeSet::from_iter(paths.filter(|path| path.extension().is_some_and(|end| end == "wav")))
        .into_iter()
        .collect()
}

/// The rows below the header.
fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

fn numbers(line: &str) -> Vec<f64> {
    line.split(',').map(|cell| cell.parse().unwrap()).collect()
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().unwrap().to_str().unwrap()
}

#[test]
fn a_segmenter_fitted_on_some_children_finds_the_sounds_of_the_others() {
    let circor = shared!("data/heart/circor");
    let dir = tempdir().unwrap();
    let files = wavs(&circor);
    let states = circor.join("states.csv");
    let fitted = dir.path().join("segmenter.json");
    let (seen, unseen) = files.split_at(12);
    ok(heart("fit-segmenter")
        .args(seen)
        .args(["--folds", "1", "--states"])
        .arg(&states)
        .arg("--out")
        .arg(&fitted));
    let (found, truth) = (
        ok(heart("segment").args(unseen).arg("--segmenter").arg(fitted)),
        fs::read_to_string(states).unwrap(),
    );
    let spans = |text: &str| {
        let mut by_record = BTreeMap::<String, Vec<Vec<f64>>>::new();
        rows(text).iter().for_each(|row| {
            by_record.entry(stem(row[0]).into()).or_default().push(numbers(&row[1..].join(",")))
        });
        by_record
    };
    let truth = spans(&truth);
    let mut matched = 0;
    let mut counted = 0;
    let (is_sound, middle) =
        (|span: &&Vec<f64>| span[2] == 1.0 || span[2] == 3.0, |span: &[f64]| span[0].midpoint(span[1]));
    for (record, found) in spans(&found) {
        let truth = &truth[&record];
        let is_annotated = |span: &&Vec<f64>| {
            truth.iter().any(|one| one[2] > 0.0 && (one[0]..one[1]).contains(&middle(span)))
        };
        let found: Vec<_> = found.iter().filter(is_sound).filter(is_annotated).collect();
        let is_found = |one: &&Vec<f64>| {
            found.iter().any(|span| span[2] == one[2] && (middle(span) - middle(one)).abs() <= 0.06)
        };
        matched += truth.iter().filter(is_sound).filter(is_found).count();
        counted += found.len() + truth.iter().filter(is_sound).count();
    }
    let f1 = 2.0 * matched as f64 / counted as f64;
    assert!(f1 >= 0.93 && counted > 7000, "{f1} of {counted}");
}

#[test]
fn features_agree_with_numpy_in_any_order_and_from_any_first_state() {
    let folder = shared!("data/heart/segmented_csv");
    let dir = tempdir().unwrap();
    let given = ["training_state.csv", "training_amplitudes.csv"].map(|name| folder.join(name));
    let names = folder.join("feature_names.csv");
    let run = |[states, amplitudes]: &[PathBuf; 2]| {
        let ours = ok(heart("features").arg("--train_state").arg(states).arg("--train_amps").arg(amplitudes));
        let theirs = ok(reference("heart_features.py").args([states, amplitudes]));
        let header: Vec<&str> = ours.lines().next().unwrap().split(',').skip(1).collect();
        assert_eq!(header, fs::read_to_string(&names).unwrap().lines().collect::<Vec<_>>());
        let ours: Vec<Vec<f64>> = rows(&ours).iter().map(|row| numbers(&row[1..].join(","))).collect();
        assert_eq!((ours.len(), theirs.lines().count()), (3, 3));
        for (ours, theirs) in ours.iter().zip(theirs.lines().map(numbers)) {
            for (at, name) in header.iter().enumerate() {
                let slack = 1e-4 * theirs[at].abs() + if name.starts_with("PS") { 0.0 } else { 1e-4 };
                assert!((ours[at] - theirs[at]).abs() <= slack, "{name}: {} and {}", ours[at], theirs[at]);
            }
        }
        ours
    };
    let texts = given.each_ref().map(|path| fs::read_to_string(path).unwrap());
    let rewritten = |change: &dyn Fn(&str) -> Vec<String>| {
        [0, 1].map(|at| {
            let path = dir.path().join(format!("{at}.csv"));
            fs::write(&path, change(&texts[at]).join("\n")).unwrap();
            path
        })
    };
    let mut reversed = run(&rewritten(&|text| text.lines().rev().map(String::from).collect()));
    reversed.reverse();
    assert_eq!(reversed, run(&given));
    let starts = || texts[0].lines().map(|line| line.split(',').position(|state| state == "1").unwrap());
    run(&rewritten(&|text| {
        text.lines().zip(starts()).map(|(line, at)| line.splitn(at + 1, ',').last().unwrap().into()).collect()
    }));
}

#[test]
fn the_forest_agrees_with_scikit_learn_within_the_spread_of_seeds() {
    const SEEDS: usize = 12;
    let cinc = shared!("data/heart/cinc2016");
    let dir = tempdir().unwrap();
    let table = ok(heart("features").args(wavs(&cinc)).arg("--reference").arg(cinc.join("REFERENCE.csv")));
    let table = table.lines().filter(|line| !line.contains(",,")).collect::<Vec<_>>().join("\n");
    fs::write(dir.path().join("table.csv"), &table).unwrap();
    let theirs = ok(reference("heart_forest.py").arg(dir.path().join("table.csv")).arg(SEEDS.to_string()));
    let theirs: Vec<Vec<f64>> = theirs.lines().map(numbers).collect();
    let data = Dataset::read(table.as_bytes(), None).unwrap();
    let (even, odd): (Vec<usize>, Vec<usize>) = (0..data.rows.len()).partition(|row| row % 2 == 0);
    let fit = |seed| {
        let forest = Forest::fit(&Cases::new(&data.rows, &data.abnormal), &even, Settings::usual(120), seed);
        let right =
            odd.iter().filter(|&&row| (forest.probability(&data.rows[row]) > 0.5) == data.abnormal[row]);
        [vec![right.count() as f64 / odd.len() as f64], forest.importances].concat()
    };
    let ours: Vec<Vec<f64>> = (0..SEEDS as u64).map(fit).collect();
    // The difference of the means, in units of one seed's spread. Chance alone gives about 0.33.
    let gap = |at: usize| {
        let [ours, theirs] = [&ours, &theirs].map(|runs| Vec::from_iter(runs.iter().map(|run| run[at])));
        (mean(&ours).unwrap() - mean(&theirs).unwrap()).abs()
            / sd(&ours).unwrap().midpoint(sd(&theirs).unwrap())
    };
    let gaps: Vec<f64> = (0..=120).map(gap).collect();
    assert!(gaps[0] < 1.0 && mean(&gaps).unwrap() < 0.45 && gaps.iter().all(|&gap| gap < 2.0), "{gaps:?}");
}

#[test]
fn silence_noise_and_voices_are_never_normal() {
    let dir = tempdir().unwrap();
    ok(reference("heart_sounds.py").arg(dir.path()).args(["7", "5"]));
    let files = [wavs(dir.path()), wavs(&shared!("data/voice/vowels"))].concat();
    let verdicts = ok(heart("classify").args(&files));
    assert_eq!(rows(&verdicts).len(), files.len());
    for row in rows(&verdicts) {
        // A regular swell of noise is much like a murmur that hides both heart sounds.
        let allowed = row[2] == "unsure" || row[2] == "abnormal" && stem(row[0]).starts_with("breath");
        assert!(allowed && (0.0..=1.0).contains(&row[1].parse::<f64>().unwrap()), "{row:?}");
    }
}

#[test]
fn murmurs_from_an_unseen_source_score_higher_and_a_bad_file_stops_nothing() {
    let circor = shared!("data/heart/circor");
    let labels = fs::read_to_string(circor.join("labels.csv")).unwrap();
    let murmur: BTreeMap<&str, bool> =
        rows(&labels).iter().map(|row| (row[0], row[2] == "Present")).collect();
    let output = heart("classify").arg(circor.join("labels.csv")).args(wavs(&circor)).output().unwrap();
    let verdicts = String::from_utf8(output.stdout).unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && message.contains("labels.csv: this is not a WAV"),
        "{message}"
    );
    let verdicts = rows(&verdicts);
    assert_eq!((verdicts.len(), &verdicts[0][1..]), (81, &["", ""][..]));
    assert!(verdicts.iter().filter(|row| row[2] == "unsure").count() <= 8);
    let (scores, truth): (Vec<f64>, Vec<bool>) =
        verdicts[1..].iter().map(|row| (numbers(row[1])[0], murmur[stem(row[0])])).unzip();
    assert!(steady_core::learn::validate::auroc(&scores, &truth) > Some(0.7));
}

/// Sixty synthetic subjects whose labels are unrelated to their 200 features, each recorded three times.
fn unlearnable(groups: &str) -> String {
    let mut random = seeded(3, 0);
    let mut table = format!("{groups},y{}\n", (0..200).map(|at| format!(",f{at}")).collect::<String>());
    for subject in 0..60 {
        let own: Vec<f32> = (0..200).map(|_| random.random()).collect();
        for _ in 0..3 {
            let values: String =
                own.iter().map(|value| format!(",{}", value + 0.01 * random.random::<f32>())).collect();
            table += &format!("{subject},{}{values}\n", u8::from(subject % 3 == 0));
        }
    }
    table
}

#[test]
fn nothing_held_out_reaches_selection_tuning_or_resampling() {
    let dir = tempdir().unwrap();
    let train = |groups: &str, options: &str| {
        fs::write(dir.path().join("table.csv"), unlearnable(groups)).unwrap();
        let usual = "--feat table.csv --out out --y_name y --top 10 --repeats 3 --trees 40";
        ok(heart("train").current_dir(&dir).args(usual.split(' ')).args(options.split(' ')));
        ["metrics.csv", "predictions.csv", "model.json"]
            .map(|name| fs::read_to_string(dir.path().join("out").join(name)).unwrap())
    };
    let auroc = |[metrics, ..]: [String; 3]| numbers(rows(&metrics)[0][9])[0];
    assert!(auroc(train("subject", "--n_maj 150 --n_min 150")) < 0.68);
    assert!(auroc(train("source", "--module train-cross-val")) < 0.68);
    assert!(auroc(train("id", "--module train-cross-val")) > 0.9, "ungrouped repeats do leak");
    let split = train("subject", "--module train-test --test_size 0.25");
    assert_eq!((rows(&split[1]).len(), rows(&split[1]).iter().filter(|row| row[3] == "1").count()), (45, 15));
    assert_eq!(split, train("subject", "--module train-test --test-size 0.25"));
    let message = fails(heart("classify").current_dir(&dir).args(["--model", "out/model.json", "any.wav"]));
    assert!(message.contains("does not measure"), "{message}");
}

#[test]
fn a_model_trained_on_recordings_classifies_others() {
    let cinc = shared!("data/heart/cinc2016");
    let dir = tempdir().unwrap();
    let files = wavs(&cinc);
    let every = |first: usize| files.iter().skip(first).step_by(3);
    ok(heart("features")
        .current_dir(&dir)
        .args(every(0))
        .args(["--out", "f.csv", "--reference"])
        .arg(cinc.join("REFERENCE.csv")));
    let summary = ok(heart("train")
        .current_dir(&dir)
        .args("--feat f.csv --out . --repeats 3 --module train-test".split(' ')));
    assert!(summary.contains("f_score") && summary.contains("no subject column"), "{summary}");
    for plot in ["confusion.svg", "roc.svg", "importances.svg"] {
        assert!(fs::read_to_string(dir.path().join(plot)).unwrap().starts_with("<svg"));
    }
    let verdicts = ok(heart("classify").current_dir(&dir).args(every(1)).args(["--model", "model.json"]));
    let labels = fs::read_to_string(cinc.join("REFERENCE.csv")).unwrap();
    let is_right =
        |row: &&Vec<&str>| (numbers(row[1])[0] >= 0.5) == labels.contains(&format!("{},1", stem(row[0])));
    assert!(rows(&verdicts).iter().filter(is_right).count() * 100 > 68 * every(1).count());
}

#[test]
fn faulty_tables_are_refused_with_their_cause() {
    let dir = tempdir().unwrap();
    let segmented = "features --train_state a.csv --train_amps b.csv";
    let ten_rows = "1,1\n2,-1\n".repeat(5);
    let too_long = "1,".repeat(600_000) + "1\n";
    let labelled = format!("f,Labels\n{ten_rows}");
    for (command, a, b, cause) in [
        (segmented, too_long.as_str(), too_long.as_str(), "600"),
        ("features a/x.wav b/x.wav --reference a.csv", "x,1\n", "", "have the same name"),
        ("fit-segmenter a/x.wav b/x.wav --states a.csv --out o", "", "", "have the same name"),
        ("train --feat a.csv --out o --n-maj 100000 --trees 2000", &labelled, "", "use fewer trees"),
        (segmented, "1,2,3\n", "0.1,0.2\n", "row 1 has 3 states"),
        (segmented, "1,2,3\n1,2,3\n", "0.1,0.2,0.3\n", "has 2 rows"),
        (segmented, "1,2,7\n", "0.1,0.2,0.3\n", "is not a state"),
        ("features x.wav --reference a.csv", "x,1\nx,-1\n", "", "also on line 1"),
        ("features x.wav --reference a.csv", "x,0\ny,-1\n", "", "three classes"),
        ("features x.wav --feat_names a.csv", "one\ntwo\n", "", "2 names and 120"),
        ("train --feat a.csv --out o", "f,Labels\n1,1\n2,maybe\n", "", "is not a label"),
        ("train --feat a.csv --out o", "f,Labels\n1,1\n2,-1\n", "", "at least 5 of each"),
        ("classify x.wav --model a.csv", "{}", "", "not a model"),
    ] {
        fs::write(dir.path().join("a.csv"), a).unwrap();
        fs::write(dir.path().join("b.csv"), b).unwrap();
        let message = fails(steady().current_dir(&dir).arg("heart").args(command.split(' ')));
        assert!(message.contains(cause), "{command}: {message}");
    }
}
