//! `steady score` and `steady study` against independent references.

use std::fmt::Write;

use crate::support::hub::{Hub, rows};
use crate::support::{fails, ok, reference, repo, shared, steady};

#[test]
fn features_match_numpy_on_real_windows() {
    let recording = shared!("data/motion/ppp/samples.csv.gz");
    let hub = Hub::new();
    std::fs::write(hub.path("scored.csv"), ok(steady().args(["score", "--features"]).arg(&recording)))
        .unwrap();
    ok(reference("motion.py").arg("features").arg(recording).arg(hub.path("scored.csv")));
}

#[test]
fn the_published_model_matches_scikit_learn_on_real_windows() {
    let recording = shared!("data/motion/ppp/samples.csv.gz");
    let hub = Hub::new();
    std::fs::write(hub.path("labels.csv"), "subject,start,end,tremor\np,1624812000,1624814000,0\n").unwrap();
    let fit = "model fit --symptom tremor --features published --nu 0.1 --labels labels.csv --output m.json --recording";
    ok(hub.command(fit).arg(&recording));
    std::fs::write(
        hub.path("scored.csv"),
        ok(hub.command("score --features --model m.json").arg(&recording)),
    )
    .unwrap();
    ok(reference("motion.py").arg("decisions").args([hub.path("scored.csv"), hub.path("m.json")]));
    assert!(!hub.data_dir().exists(), "fitting from files to a file needs no store");
}

#[test]
fn accuracy_on_held_out_subjects_stays_above_its_floors() {
    shared!("data/motion");
    let script = repo("scripts/evaluate_motion.py");
    ok(reference(script.to_str().unwrap()).env("STEADY", env!("CARGO_BIN_EXE_steady")));
}

fn recording(hz: u32, seconds: u32, at: impl Fn(f64) -> [f64; 3]) -> String {
    (0..hz * seconds).map(|i| f64::from(i) / f64::from(hz)).fold(
        "time,x (g),y (g),z (g)\n".into(),
        |mut csv, t| {
            let [x, y, z] = at(t);
            writeln!(csv, "{:.4},{x},{y},{z}", 1_767_225_600.0 + t).unwrap();
            csv
        },
    )
}

fn shaking(t: f64) -> [f64; 3] {
    [0.1 * (std::f64::consts::TAU * 5.3 * t).sin(), 0.0, 1.0]
}

#[test]
fn constant_and_clipped_windows_give_finite_numbers_and_no_tremor() {
    let hub = Hub::new();
    let signals: [fn(f64) -> [f64; 3]; 4] = [
        |_| [0.0; 3],
        |_| [0.3, -0.2, 0.93],
        |t| [(40.0 * (t * 6.0).sin()).clamp(-8.0, 8.0), 8.0, -8.0],
        |t| [if t == 7.0 { 39.0 } else { 0.0 }, 0.0, 1.0],
    ];
    for signal in signals {
        std::fs::write(hub.path("r.csv"), recording(50, 15, signal)).unwrap();
        let windows = rows(&hub.run("score --features --unit g r.csv"));
        assert_eq!(windows.len(), 5);
        for (column, cell) in windows
            .iter()
            .flatten()
            .filter(|(column, cell)| !["start", "context"].contains(&column.as_str()) && !cell.is_empty())
        {
            assert!(cell.parse::<f64>().unwrap().is_finite(), "{column} is {cell}");
        }
        assert!(windows.iter().all(|window| window["tremor"] != "1"));
    }
}

#[test]
fn a_known_tremor_is_measured_alike_at_every_rate_with_or_without_gravity() {
    let hub = Hub::new();
    for (hz, gravity) in [(20, 1.0), (25, 0.0), (52, 1.0), (100, 0.0), (400, 1.0)] {
        std::fs::write(hub.path("r.csv"), recording(hz, 10, |t| [shaking(t)[0], 0.0, gravity])).unwrap();
        let window = &rows(&hub.run("score r.csv"))[1];
        let number = |column: &str| window[column].parse::<f64>().unwrap();
        assert_eq!(
            [&window["start"], &window["context"], &window["tremor"]],
            ["2026-01-01T00:00:02.500Z", "rest", "1"]
        );
        assert!(
            (number("tremor_hz") - 5.3).abs() < 0.02 && (number("tremor_g") - 0.0707).abs() < 0.001,
            "{window:?}"
        );
        assert!(
            number("tremor_surprise") > 0.0
                && number("dyskinesia_surprise") < 0.0
                && window["bradykinesia_surprise"].is_empty()
        );
    }
}

#[test]
fn hand_symptoms_are_empty_off_the_arm() {
    let hub = Hub::new();
    std::fs::write(hub.path("r.csv"), recording(50, 10, shaking)).unwrap();
    assert_eq!(
        hub.run("score --site chest r.csv")
            .lines()
            .nth(1)
            .unwrap()
            .split(',')
            .skip(2)
            .take(6)
            .collect::<String>(),
        ""
    );
}

#[test]
fn a_slow_stream_is_stored_and_says_why_it_has_no_scores() {
    let hub = Hub::new();
    std::fs::write(hub.path("r.csv"), recording(10, 30, shaking)).unwrap();
    let output = hub.command("score r.csv").output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("sampled at 10.0 Hz")
    );
    hub.run("import r.csv --subject p");
    assert_eq!(
        (
            rows(&hub.run("export samples --subject p")).len(),
            rows(&hub.run("export windows --subject p")).len()
        ),
        (300, 0)
    );
    assert!(hub.run("status").contains("need 20 Hz"));
}

#[test]
fn the_study_gives_each_recording_its_most_unusual_window() {
    let hub = Hub::new();
    std::fs::write(
        hub.path("late.csv"),
        recording(50, 40, |t| if t > 25.0 { shaking(t) } else { [0.0, 0.0, 1.0] }),
    )
    .unwrap();
    std::fs::write(
        hub.path("t.csv"),
        "file,task,start,end\nlate.csv,=whole,,\nlate.csv,early,1767225600,1767225620\n",
    )
    .unwrap();
    let study = rows(&hub.run("study t.csv"));
    let windows = rows(&hub.run("score late.csv"));
    let most =
        windows.iter().map(|window| window["tremor_surprise"].parse().unwrap()).fold(f64::MIN, f64::max);
    assert_eq!(
        [&study[0]["task"], &study[0]["duration_s"], &study[0]["tremor_surprise"]],
        ["'=whole", "39.98", &most.to_string()]
    );
    assert_eq!((study[1]["windows"].as_str(), study[1]["tremor_surprise"].starts_with('-')), ("7", true));
}

#[test]
fn a_row_of_the_study_without_times_does_not_get_the_whole_shared_recording() {
    let hub = Hub::new();
    std::fs::write(hub.path("r.csv"), recording(50, 40, shaking)).unwrap();
    for (table, cause) in [
        ("task,start,stop\nrest,1767225600,1767225620\n", "line 2 gives no start and end"),
        ("task,start,end\nrest,1767225600,1767225620\npoint,,\n", "line 3 gives no start and end"),
        ("file,start,end\nr.csv,,1767225620\n", "line 2"),
    ] {
        std::fs::write(hub.path("t.csv"), table).unwrap();
        let message = fails(&mut hub.command("study t.csv --recording r.csv"));
        assert!(message.contains(cause), "{message}");
    }
}
