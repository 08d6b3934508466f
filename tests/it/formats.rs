//! What each released format stored must open whole. The files in tests/fixtures are synthetic, and
//! are never rewritten: a new format gets a folder of its own.

use std::path::Path;

use crate::support::hub::{Hub, rows};
use crate::support::{ok, repo};

/// Where samples are kept, an upgrade scores them again with its own built-in models. The fixture's
/// tremor model is the person's own, and stays.
fn follows_a_built_in_model(column: &str) -> bool {
    ["dyskinesia_surprise", "bradykinesia_surprise", "dyskinesia_model", "bradykinesia_model", "models"]
        .iter()
        .any(|name| column.starts_with(name))
}

/// Columns may be added, but none may go or be emptied, and only those of a built-in model may change.
#[track_caller]
pub fn assert_holds(now: &str, then: &str, what: &str) {
    let now = rows(now);
    let then = rows(then);
    assert!(
        !then.is_empty() && now.len() == then.len(),
        "{what} has {} rows, and had {}",
        now.len(),
        then.len()
    );
    for (now, then) in now.iter().zip(&then) {
        let has_changed = |(column, value): &(&String, &String)| match follows_a_built_in_model(column) {
            true => now[*column].is_empty() != value.is_empty(),
            false => now[*column] != **value,
        };
        let changed: Vec<_> = then.iter().filter(has_changed).collect();
        assert!(changed.is_empty(), "{what}: {changed:?} are now {now:?}");
    }
}

fn hub_of(fixture: &Path) -> Hub {
    let hub = Hub::new();
    std::fs::create_dir(hub.data_dir()).unwrap();
    let mut packed = flate2::read::GzDecoder::new(std::fs::File::open(fixture.join("steady.db.gz")).unwrap());
    std::io::copy(&mut packed, &mut std::fs::File::create(hub.data_dir().join("steady.db")).unwrap())
        .unwrap();
    hub
}

#[test]
fn the_database_of_format_2_opens_whole() {
    let fixture = repo("tests/fixtures/2");
    let hub = hub_of(&fixture);
    for table in ["samples", "windows", "minutes", "days", "events", "activity", "voice", "hand"] {
        let then = std::fs::read_to_string(fixture.join(format!("{table}.csv"))).unwrap();
        assert_holds(&hub.run(&format!("export {table} --subject p")), &then, table);
    }
    assert!(hub.run("subject schedule list p").contains("Levodopa"));
    assert!(hub.run("status --check").contains("Integrity  ok"));
}

#[test]
fn the_database_config_and_models_of_format_1_open_whole() {
    let fixture = repo("tests/fixtures/1");
    let hub = hub_of(&fixture);
    for table in [
        "samples",
        "windows",
        "minutes",
        "days",
        "weeks",
        "progression",
        "events",
        "activity",
        "voice",
        "heart",
    ] {
        let then = std::fs::read_to_string(fixture.join(format!("{table}.csv"))).unwrap();
        assert_holds(&hub.run(&format!("export {table} --subject p")), &then, table);
    }
    assert_eq!(rows(&hub.run("export samples --subject q")).len(), 50, "these were still in the journal");
    let listed = ["subject list", "device list", "user list", "model list --subject p", "status --check"]
        .map(|command| hub.run(command))
        .concat();
    for kept in [
        "Europe/Paris",
        "08:00,20:00",
        "left wrist",
        "has a secret",
        "family",
        "synthetic wearer",
        "1 malformed",
        "Integrity  ok",
    ] {
        assert!(listed.contains(kept), "{kept} is not in {listed}");
    }
    ok(hub.command("check-config").arg(fixture.join("steady.toml")));
    let scored = ok(hub
        .command("score --unit g --model")
        .args([fixture.join("tremor.json"), fixture.join("samples.csv")]));
    assert_eq!(
        rows(&scored)[1]["tremor_surprise"],
        rows(&hub.run("export windows --subject p"))[1]["tremor_surprise"]
    );
    let indices = ok(hub
        .command("progression score --model")
        .args([fixture.join("progression.json"), fixture.join("weeks.csv")]));
    let index = |csv: &str| rows(csv)[0]["index"].parse::<f64>().unwrap();
    assert_eq!(index(&indices), index(&hub.run("export progression --subject p")));
}
