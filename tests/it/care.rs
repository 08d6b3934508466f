//! Backups, retention, erasure, and databases that must be left alone.

use std::process::Command;

use steady_core::domain::time::MINUTE;

use crate::support::hub::{Hub, eventually, rows};
use crate::support::wrist::{NEW_YEAR, simulated};
use crate::support::{fails, ok};

#[test]
fn a_backup_taken_while_running_restores_everything_acknowledged() {
    let mut hub = Hub::started();
    hub.send("p/watch/accel", simulated(NEW_YEAR, 90));
    hub.run("backup copy.db");
    let windows = hub.run("export windows --subject p");
    hub.send("later/watch/accel", simulated(NEW_YEAR, 1));
    assert!(fails(&mut hub.command("backup copy.db")).contains("exists already"));
    assert!(fails(&mut hub.command("backup nowhere/")).contains("there is no folder"));
    assert!(fails(&mut hub.command("restore copy.db")).contains("already running"));
    hub.kill();

    let mut damaged = std::fs::read(hub.path("copy.db")).unwrap();
    damaged.truncate(damaged.len() - 8192);
    std::fs::write(hub.path("damaged.db"), damaged).unwrap();
    assert!(fails(&mut hub.command("restore damaged.db")).contains("damaged"));
    assert!(hub.run("subject list").contains("later"));

    hub.run("restore copy.db");
    assert!(!hub.run("subject list").contains("later") && hub.run("export windows --subject p") == windows);
    assert!(
        std::fs::read_dir(hub.data_dir()).unwrap().any(|file| file
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with("replaced-"))
    );
}

#[test]
fn a_damaged_newer_or_foreign_database_is_named_and_left_untouched() {
    type Harm = fn(&std::path::Path);
    let harms: [(Harm, &str); 4] = [
        (
            |path| std::fs::write(path, "not a database, though long enough for a header".repeat(9)).unwrap(),
            "damaged",
        ),
        (
            |path| {
                std::os::unix::fs::FileExt::write_all_at(
                    &std::fs::File::options().write(true).open(path).unwrap(),
                    &[0xff; 8192],
                    8192,
                )
                .unwrap()
            },
            "damaged",
        ),
        (|path| drop(ok(Command::new("sqlite3").arg(path).arg("PRAGMA user_version = 99"))), "newer steady"),
        (
            |path| drop(ok(Command::new("sqlite3").arg(path).arg("PRAGMA application_id = 7"))),
            "not a steady database",
        ),
    ];
    for (harm, cause) in harms {
        let hub = Hub::new();
        hub.run("subject add p");
        let path = hub.data_dir().join("steady.db");
        harm(&path);
        let before = std::fs::read(&path).unwrap();
        let message = fails(&mut hub.command("run --http 127.0.0.1:0 --mqtt-listen 127.0.0.1:0"));
        assert!(message.contains(cause) && message.contains("steady.db"), "{message}");
        assert!(std::fs::read(&path).unwrap() == before);
    }
}

#[test]
fn samples_expire_but_labelled_ones_and_all_results_stay() {
    let mut hub = Hub::started();
    hub.send("p/watch/accel", simulated(NEW_YEAR, 600));
    hub.run("label add --subject p --from 2026-01-01T00:04:00Z --to 2026-01-01T00:05:00Z --tremor 0");
    let windows = hub.run("export windows --subject p");
    hub.stop();
    hub.configure("[retention]\nsample_days = 0.00002");
    hub.start(&[]);
    let kept = || rows(&hub.run("export samples --subject p")).len() / 3000;
    eventually("the unlabelled minutes to expire", || (kept() == 3).then_some(()));
    assert_eq!(rows(&hub.run("export samples --subject p"))[0]["time"], "1767225780");

    // Neither a scrap of late data nor a rescore may replace what can no longer be computed.
    hub.send("p/watch/accel", simulated(NEW_YEAR + 8 * MINUTE, 7));
    hub.run("rescore");
    assert_eq!(hub.run("export windows --subject p"), windows);
    hub.run("label remove 1 --subject p");
    eventually("the rest to expire", || (kept() == 0).then_some(()));
}

#[test]
fn a_subject_is_exported_whole_then_erased_from_the_file_and_barred() {
    let hub = Hub::started();
    hub.run("subject add zebediah --name Marker-Name");
    for subject in ["zebediah", "other"] {
        hub.send(&format!("{subject}/watch/accel"), simulated(NEW_YEAR, 60));
    }
    hub.send("zebediah/watch/event", r#"{"t":1767225600000,"kind":"note","text":"=Marker-Note"}"#);
    assert_eq!(hub.post("/ingest/zebediah/watch/accel", r#"{"Marker-Refused":1}"#).status, 400);
    hub.run("subject export zebediah --output-dir out");
    let file = |name: &str| std::fs::read_to_string(hub.path("out").join(name)).unwrap();
    assert!(file("events.csv").contains("'=Marker-Note") && file("subject.json").contains("Marker-Refused"));
    assert_eq!(
        [file("samples-watch.csv"), file("windows.csv"), file("days.csv")].map(|csv| rows(&csv).len()),
        [3000, 23, 1]
    );

    assert!(fails(&mut hub.command("subject erase zebediah")).contains("nothing was erased"));
    hub.send("zebediah/watch/accel", simulated(NEW_YEAR + MINUTE, 5));
    hub.run("subject erase zebediah --yes");
    eventually("the id to be barred", || {
        hub.post("/ingest/zebediah/watch/accel", simulated(NEW_YEAR, 1)).body.contains("erased").then_some(())
    });
    for file in std::fs::read_dir(hub.data_dir()).unwrap() {
        let bytes = String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!bytes.contains("zebediah") && !bytes.contains("Marker"));
    }
    assert_eq!(rows(&hub.run("export samples --subject other")).len(), 3000);
    hub.run("subject add zebediah");
    hub.send("zebediah/watch/accel", simulated(NEW_YEAR, 1));
    assert_eq!(rows(&hub.run("export samples --subject zebediah")).len(), 50);
}

#[test]
fn an_erasure_reaches_the_database_that_a_restore_set_aside_and_a_restore_names_who_is_back() {
    let mut hub = Hub::started();
    hub.run("subject add zebediah --name Marker-Name");
    hub.run("backup copy.db");
    hub.send("later/watch/accel", simulated(NEW_YEAR, 1));
    hub.kill();
    hub.run("restore copy.db");

    hub.run("subject erase zebediah --yes");
    for file in std::fs::read_dir(hub.data_dir()).unwrap() {
        let bytes = String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!bytes.contains("zebediah") && !bytes.contains("Marker"));
    }
    let mut files = std::fs::read_dir(hub.data_dir()).unwrap().map(|file| file.unwrap().path());
    let replaced = files.find(|path| path.to_string_lossy().contains("replaced-")).unwrap();
    std::fs::rename(replaced, hub.path("replaced.db")).unwrap();

    let said = hub.command("restore copy.db").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("zebediah was erased after this backup"));
    hub.run("restore replaced.db");
    for file in std::fs::read_dir(hub.data_dir()).unwrap() {
        assert!(!file.unwrap().file_name().to_string_lossy().starts_with(".steady-copy"));
    }
    assert_eq!(rows(&hub.run("export samples --subject later")).len(), 50);
}
