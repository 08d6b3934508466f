//! Labels, personal models, and changing a model or a placement under a running daemon.

use steady_core::domain::time::{DAY, MINUTE, SECOND};
use steady_core::simulate::routine::Routine;
use steady_core::simulate::wrist::Wearer;

use crate::support::fails;
use crate::support::hub::{Hub, Row, eventually, rows};
use crate::support::wrist::{NEW_YEAR, simulated};

fn column(hub: &Hub, subject: &str, name: &str) -> Vec<String> {
    let mut values: Vec<String> = rows(&hub.run(&format!("export windows --subject {subject}")))
        .iter()
        .map(|row: &Row| row[name].clone())
        .collect();
    values.dedup();
    values
}

/// Three days with 25 synthetic minutes each, rated as they were simulated.
fn rated_hub() -> Hub {
    let hub = Hub::started();
    let mut labels = "Subject;Start;End;Tremor\n".to_owned();
    for start in (0..3).map(|day| NEW_YEAR + day * DAY) {
        hub.send("p/watch/accel", simulated(start, 1500));
        for t in (start..start + 25 * MINUTE).step_by(30 * SECOND as usize) {
            labels += &format!(
                "p;{};{};{}\n",
                t / SECOND,
                t / SECOND + 30,
                u8::from(Routine::Tour.episode(0, t).tremor) * 2
            );
        }
    }
    std::fs::write(hub.path("labels.csv"), labels).unwrap();
    hub.run("label import labels.csv");
    hub
}

#[test]
fn a_personal_model_is_tested_on_held_out_days_used_rescored_and_rolled_back() {
    let hub = rated_hub();
    hub.send("q/watch/accel", simulated(NEW_YEAR, 20));
    let built_in = column(&hub, "p", "tremor_model");
    let before = hub.run("export windows --subject p");
    let report = hub.run("model fit --symptom tremor --subject p");
    assert!(
        report.contains("Held-out days, 3 folds") && report.contains("AUROC 1.000  AUPR 1.000"),
        "{report}"
    );
    let personal = report.split(' ').nth(1).unwrap().to_owned();

    hub.send("p/watch/accel", simulated(NEW_YEAR + 5 * DAY, 20));
    eventually("history to follow", || {
        (column(&hub, "p", "tremor_model") == [personal.clone()]).then_some(())
    });
    hub.run("device set p watch --side left --since 2026-01-05");
    let doses = hub.get("/people/p/doses?from=2026-01-06&to=2026-01-06&other_from=2026-01-01").body;
    assert!(
        doses.contains("cannot be compared")
            && doses.contains("periods: tremor, ")
            && !doses.contains("walking.")
    );
    hub.run("rescore");
    assert_eq!(
        (column(&hub, "p", "tremor_model"), column(&hub, "q", "tremor_model")),
        (vec![personal.clone()], built_in)
    );
    assert!(fails(&mut hub.command(&format!("model use {personal} --subject q"))).contains("personal model"));

    hub.run("model rollback --subject p");
    hub.run("rescore --subject p");
    assert_eq!(hub.run("export windows --subject p --to 2026-01-03"), before);
}

#[test]
fn a_worse_model_does_not_replace_the_one_in_use_unasked() {
    let hub = rated_hub();
    let in_use = || {
        hub.run("model list")
            .lines()
            .find(|line| line.contains("tremor") && line.contains("yes"))
            .unwrap()
            .to_owned()
    };
    // On the 35 features, the chores rated 0 lie further out than a tremor at rest does.
    let fit = "model fit --symptom tremor --features published";
    let report = hub.run(fit);
    assert!(
        !report.lines().nth(2).unwrap().contains("AUROC 1.000") && in_use().contains("built in"),
        "{report}"
    );
    hub.run(&format!("{fit} --force"));
    assert!(in_use().starts_with(report.split(' ').nth(1).unwrap()));
}

#[test]
fn a_subject_named_twice_gets_a_personal_model_and_the_hub_keeps_its_own() {
    let hub = rated_hub();
    let of_the_hub = || {
        let listed = hub.run("model list");
        listed.lines().find(|line| line.contains("tremor") && line.contains("yes")).unwrap().to_owned()
    };
    hub.run("model fit --symptom tremor --subject p,p --force");
    assert!(of_the_hub().contains("built in"), "{}", of_the_hub());
}

#[test]
fn one_local_day_of_a_recording_is_not_tested_against_itself() {
    let hub = Hub::new();
    // An evening in New York, with midnight UTC in the middle of it.
    let span = NEW_YEAR - 20 * MINUTE..NEW_YEAR + 20 * MINUTE;
    let mut recording = "time,x,y,z\n".to_owned();
    let mut labels = "subject,start,end,tremor\n".to_owned();
    for sample in (Wearer { seed: 0, hz: 20, routine: Routine::Tour }).samples(span.clone()) {
        let [x, y, z] = sample.g();
        recording += &format!("{:.2},{x:.4},{y:.4},{z:.4}\n", sample.t as f64 / 1e6);
    }
    for t in span.step_by(30 * SECOND as usize) {
        let rating = u8::from(Routine::Tour.episode(0, t).tremor);
        labels += &format!("p,{},{},{rating}\n", t / SECOND, t / SECOND + 30);
    }
    std::fs::write(hub.path("r.csv"), recording).unwrap();
    std::fs::write(hub.path("l.csv"), labels).unwrap();
    let fit = "model fit --symptom tremor --recording r.csv --labels l.csv --output m.json";
    assert!(hub.run(fit).contains("Held-out days, 2 folds"));
    assert!(!hub.run(&format!("{fit} --zone America/New_York")).contains("Held-out"));
}

#[test]
fn too_little_data_and_bad_labels_are_clear_refusals() {
    let hub = Hub::started();
    hub.send("p/watch/accel", simulated(NEW_YEAR, 120));
    hub.send(
        "p/watch/event",
        r#"{"t":1767225600000,"kind":"rating","symptom":"tremor","rating":0,"seconds":60}"#,
    );
    assert!(fails(&mut hub.command("model fit --symptom tremor --subject p")).contains("too little data: 2"));
    std::fs::write(
        hub.path("l.csv"),
        "subject,start,end,tremor\np,1767225600,1767225660,0\np,1767225700,1767225760,7\n",
    )
    .unwrap();
    assert!(fails(&mut hub.command("label import l.csv")).contains("line 3"));
    std::fs::write(hub.path("l.csv"), "subject,start,end,tremor\nP,1767225600,1767225660,0\n").unwrap();
    assert!(fails(&mut hub.command("label import l.csv")).contains("knows p and not P"));
    assert_eq!(hub.run("label list --subject p").lines().count(), 2);
}

#[test]
fn a_placement_is_corrected_for_history_or_changed_from_a_time() {
    let hub = Hub::started();
    hub.send("p/watch/accel", simulated(NEW_YEAR, 240));
    hub.run("device set p watch --side left");
    assert_eq!(column(&hub, "p", "side"), ["left"]);
    hub.run("device set p watch --site chest --since 2026-01-01T00:02:00Z");
    assert_eq!(column(&hub, "p", "site"), ["wrist", "chest"]);
    assert!(
        rows(&hub.run("export windows --subject p --from 2026-01-01T00:02:00Z"))
            .iter()
            .all(|row| row["tremor_surprise"].is_empty())
    );
    let day = &rows(&hub.run("export days --subject p"))[0];
    assert_eq!([&day["changed"], &day["site"], &day["tremor_share"]], ["1", "chest", ""]);
    eventually("the live view to follow", || {
        hub.get("/people/p/live/now").body.contains("chest").then_some(())
    });
}
