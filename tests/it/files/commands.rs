//! Logger files through score, convert and import.

use std::fs;

use crate::support::hub::{Hub, rows};
use crate::support::{fails, ok, shared};

#[test]
fn importing_many_files_equals_converting_and_scoring_them_and_twice_changes_nothing() {
    let names = [
        "ggirread/ax3_testfile.cwa",
        "empatica_e4/ACC.csv",
        "skdh/gnactv_sample.bin",
        "actigraph/TAS1H30182785_2019-09-17.gt3x",
        "ggirread/ax6_testfile.cwa",
    ];
    let folder = shared!("data/files");
    let hub = Hub::new();
    let files = names.map(|name| folder.join(name));
    let each = |command: &str| -> Vec<_> {
        files
            .iter()
            .flat_map(|file| rows(&ok(hub.command(command).args(["--zone", "Asia/Tokyo"]).arg(file))))
            .collect()
    };
    let mut samples = each("convert");
    let mut windows = each("score");
    samples.sort_by_key(|row| row["time"].clone());
    windows.sort_by_key(|row| row["start"].clone());
    assert!(windows.len() > 200);
    for _ in 0..2 {
        ok(hub.command("import --subject ada --zone Asia/Tokyo").args(&files));
        // Each logger with a serial number is a device of its own.
        let devices = hub.run("device list");
        let devices: Vec<&str> =
            devices.lines().skip(1).filter_map(|line| line.split_whitespace().nth(1)).collect();
        assert_eq!(devices.len(), 4);
        let export = |table: &str, time: &str| {
            let of_device =
                |device| rows(&hub.run(&format!("export {table} --subject ada --device {device}")));
            let mut all: Vec<_> = devices.iter().flat_map(of_device).collect();
            all.sort_by_key(|row| row[time].clone());
            all
        };
        assert!(export("samples", "time") == samples);
        let stored = export("windows", "start");
        assert_eq!(stored.len(), windows.len());
        assert!(
            stored
                .iter()
                .zip(&windows)
                .all(|(stored, scored)| scored.iter().all(|(key, value)| stored[key] == *value))
        );
    }
}

#[test]
fn a_truncated_file_is_a_warning_and_an_unknown_zone_stops_only_an_import() {
    let hub = Hub::new();
    fs::write(
        hub.path("cut.cwa"),
        &fs::read(shared!("data/files/ggirread/ax3_testfile.cwa")).unwrap()[..7000],
    )
    .unwrap();
    let output = hub.command("convert cut.cwa").output().unwrap();
    let (text, notices) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(output.status.success() && notices.contains("truncated") && notices.contains("UTC"), "{notices}");
    assert_eq!(rows(&text).len(), 11 * 120);
    assert!(fails(&mut hub.command("import cut.cwa --subject ada")).contains("--zone"));
}

#[test]
fn an_export_without_a_subject_holds_everyones_rows() {
    let hub = Hub::new();
    for (subject, steps) in [("ada", 5000), ("bob", 7000)] {
        fs::create_dir(hub.path(subject)).unwrap();
        let samples =
            String::from_iter((0..500).map(|row| format!("{},0,0,1\n", 1_767_225_600_000i64 + row * 20)));
        fs::write(hub.path(&format!("{subject}/wrist.csv")), format!("time,x,y,z\n{samples}")).unwrap();
        fs::write(hub.path(&format!("{subject}/steps.csv")), format!("date,steps\n2026-01-02,{steps}\n"))
            .unwrap();
        hub.run(&format!("import {subject} --subject {subject}"));
    }
    for table in ["samples", "windows", "minutes", "days", "activity"] {
        let everyone = rows(&hub.run(&format!("export {table}")));
        let own = ["ada", "bob"]
            .map(|subject| (subject, rows(&hub.run(&format!("export {table} --subject {subject}")))));
        let own =
            Vec::from_iter(own.iter().flat_map(|(subject, rows)| rows.iter().map(move |row| (subject, row))));
        assert!(own.len() > 1 && own.len() == everyone.len(), "{table}");
        for ((subject, own), row) in own.into_iter().zip(&everyone) {
            assert!(
                row["subject"] == *subject && own.iter().all(|(key, value)| row[key] == *value),
                "{table}"
            );
        }
    }
    let line: serde_json::Value =
        serde_json::from_str(hub.run("export samples --format jsonl").lines().last().unwrap()).unwrap();
    assert_eq!((&line["subject"], &line["z"]), (&"bob".into(), &1.into()));
    let bundle: serde_json::Value = serde_json::from_str(&hub.run("export days --format fhir")).unwrap();
    assert!(["ada/2026-01-02", "bob/2026-01-02"].iter().all(|id| bundle["entry"].to_string().contains(id)));
}
