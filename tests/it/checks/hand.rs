//! The hand check: on public recordings, by message, and guided on a phone's screen.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use steady_core::learn::stats::mean;
use steady_core::learn::validate::auroc;

use super::{measured, on_page};
use crate::support::browser::Browser;
use crate::support::hub::{Hub, eventually, rows};
use crate::support::{ok, shared, steady};

#[test]
fn speed_tells_patients_from_controls() {
    let folder = shared!("data/tapping");
    let labels = rows(&std::fs::read_to_string(folder.join("labels.csv")).unwrap());
    let found =
        rows(&ok(steady().current_dir(folder).arg("hand").args(labels.iter().map(|row| &row["file"]))));
    let mut people: BTreeMap<(bool, &str), Vec<f64>> = BTreeMap::new();
    for (label, trial) in labels.iter().zip(&found) {
        let person = (label["diagnosis"] == "CTRL", label["subject"].as_str());
        people.entry(person).or_default().push(trial["speed_deg_s"].parse().unwrap());
    }
    let speeds: Vec<f64> = people.values().map(|trials| mean(trials).unwrap()).collect();
    let is_control: Vec<bool> = people.keys().map(|&(is_control, _)| is_control).collect();
    assert!(people.len() == 36 && auroc(&speeds, &is_control).unwrap() >= 0.92);
}

#[test]
fn a_bad_table_gets_an_empty_row_and_stops_no_other() {
    let trial = shared!("data/tapping/ctrl01-1.csv.gz").canonicalize().unwrap();
    let hub = Hub::new();
    std::fs::write(hub.path("short.csv"), "time,x (deg/s),y (deg/s),z (deg/s)\n0,1,2,3\n").unwrap();
    let output = hub.command("hand absent.csv short.csv").arg(trial).output().unwrap();
    let is_empty = rows(str::from_utf8(&output.stdout).unwrap()).into_iter().map(|row| row["hz"].is_empty());
    assert!(is_empty.eq([true, true, false]) && output.status.code() == Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("short.csv: no measures: it was too short"));
}

/// A synthetic hand that turns twice a second.
fn turning(t: i64, side: &str, speed_deg_s: f64) -> String {
    let ms: Vec<f64> = (0..=600).map(|at| f64::from(at) * 1000.0 / 60.0).collect();
    let rotation = ms.iter().map(|ms| [0.0, speed_deg_s * 2f64.sqrt() * (TAU * ms / 500.0).sin(), 0.0]);
    json!({"t": t, "side": side, "turning": {"ms": ms, "rotation": Vec::from_iter(rotation)}}).to_string()
}

#[test]
fn everyones_hand_checks_make_one_table_that_says_whose_each_is() {
    let hub = Hub::started();
    let now = jiff::Timestamp::now().as_millisecond();
    hub.send("other/app/hand", turning(now, "left", 400.0));
    hub.send("p/app/hand", turning(now, "left", 500.0));
    let both =
        eventually("both checks", || Some(rows(&hub.run("export hand"))).filter(|rows| rows.len() >= 2));
    assert_eq!(Vec::from_iter(both.iter().map(|row| &row["subject"])), ["other", "p"]);
}

#[test]
fn each_hand_is_set_against_its_own_range_and_the_diary_and_can_be_measured_again() {
    let mut hub = Hub::started();
    let now = jiff::Timestamp::now().as_millisecond();
    let ago = |minutes: i64| now - 60_000 * minutes;
    hub.send("p/app/event", json!({"t": ago(200), "kind": "dose"}).to_string());
    hub.send("p/app/event", json!({"t": ago(10), "kind": "state", "state": "off"}).to_string());
    for (minutes, speed) in [(900, 490.0), (800, 510.0), (700, 500.0), (600, 480.0), (500, 520.0), (0, 300.0)]
    {
        hub.send("p/app/hand", turning(ago(minutes), "left", speed));
    }
    hub.send("p/app/hand", turning(ago(1), "right", 800.0));
    assert_eq!(hub.post("/ingest/p/app/hand", turning(ago(-60), "left", 500.0)).status, 400);
    let stored = measured(&hub, "hand", 7);
    assert_eq!(
        ["side", "minutes_since_dose", "state"].map(|column| &stored[6][column]),
        ["left", "200", "off"]
    );
    assert!(stored[0]["minutes_since_dose"].is_empty() && stored[0]["tap_hz"].is_empty());
    for page in ["checks", "report"] {
        let page = hub.get(&format!("/people/p/{page}")).body;
        assert_eq!(page.matches("the usual 452 to 548").count(), 1, "{page}");
        assert!(
            page.contains("below the usual 452") && page.contains("3 h 20 min after a dose. Diary: Off.")
        );
        assert!(page.contains("800°/s") && page.contains("not from a phone in the hand"));
    }

    hub.stop();
    let age = "UPDATE checks SET result = json_set(result, '$.hand.version', 0, '$.hand.turning', 'skipped')";
    ok(Command::new("sqlite3").arg(hub.data_dir().join("steady.db")).arg(age));
    assert_ne!(measured(&hub, "hand", 7), stored);
    hub.start(&[]);
    eventually("the same measures", || (measured(&hub, "hand", 7) == stored).then_some(()));
}

fn emulate_still_sensors(browser: &Browser) {
    for (sensor, z) in [("accelerometer", 9.8), ("linear-acceleration", 0.0), ("gyroscope", 1.0)] {
        browser.devtools("Emulation.setSensorOverrideEnabled", json!({"enabled": true, "type": sensor}));
        let reading = json!({"type": sensor, "reading": {"xyz": {"x": 0, "y": 0, "z": z}}});
        browser.devtools("Emulation.setSensorOverrideReadings", reading);
    }
}

fn press(browser: &Browser, button: &str) {
    let is_ready = format!("!!document.querySelector('#guide-{button}:enabled:not([hidden])')");
    eventually(button, || (browser.evaluate(&is_ready) == true).then_some(()));
    browser.tap(&format!("#guide-{button}"));
}

/// Runs the page's seconds quickly, and has `recorded` happen in the first second of the task. Each
/// event keeps its own time, and the sensors' are held back, so that a slow machine changes nothing.
fn perform(browser: &Browser, button: &str, recorded: Value) {
    let script = "recorded => {
        window.realTimeout ??= setTimeout.bind(window);
        window.clock ??= 0;
        performance.now = () => clock;
        const fire = (target, event, ms) => target.dispatchEvent(Object.defineProperty(event, 'timeStamp', {value: clock + ms}));
        window.setTimeout = (then, ms) => {
            if (ms !== 1000) return realTimeout(then, ms);
            if (document.getElementById('guide-status').textContent.startsWith('Go')) {
                for (const [ms, ...values] of recorded.splice(0)) {
                    const [x, y, z, alpha, beta, gamma] = values;
                    const motion = {accelerationIncludingGravity: {x, y, z}, rotationRate: {alpha, beta, gamma}};
                    if (values.length > 1) fire(window, new DeviceMotionEvent('devicemotion', motion), ms);
                    else fire(document.querySelector(values[0]), new PointerEvent('pointerdown', {bubbles: true}), ms);
                }
            }
            clock += ms;
            queueMicrotask(then);
        };
    }";
    browser.evaluate(&format!("({script})({recorded})"));
    press(browser, button);
    browser.sees("Done.");
}

fn replayed(trial: &Path) -> Value {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(trial).unwrap()).read_to_string(&mut text).unwrap();
    let event = |line: &str| {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        json!([1000.0 * cells[0], 0, 0, 9.8, cells[1], cells[2], cells[3]])
    };
    text.lines().skip(1).map(event).collect()
}

/// A synthetic 5 Hz tremor.
fn shaking(peak_m_s2: f64) -> Value {
    let event = |ms: f64| {
        let wave = (TAU * ms / 200.0).sin();
        json!([ms, peak_m_s2 * wave, 0, 9.8, wave, 0, 0])
    };
    (0..660).map(|at| event(f64::from(at) * 1000.0 / 60.0)).collect()
}

/// Four hits a second, and one miss.
fn taps() -> Value {
    let hit = |at: usize| json!([250 * at, (["[data-target=left]", "[data-target=right]"][at % 2])]);
    (1..40).map(hit).chain([json!([9900, "#targets"])]).collect()
}

#[test]
fn the_guided_check_stores_what_the_command_gives_for_a_replayed_recording() {
    let trial = shared!("data/tapping/ctrl01-1.csv.gz");
    let (hub, browser) = on_page();
    emulate_still_sensors(&browser);
    browser.tap("[data-side=left]");
    browser.sees("Let the hand lie loose");
    assert_eq!(browser.accessibility_faults(), json!([]));
    perform(&browser, "start", shaking(1.0));
    press(&browser, "next");
    perform(&browser, "start", shaking(0.0));
    press(&browser, "next");
    perform(&browser, "start", shaking(0.0));
    perform(&browser, "repeat", replayed(&trial));
    press(&browser, "next");
    perform(&browser, "start", taps());
    browser.evaluate("void (window.setTimeout = realTimeout)");
    press(&browser, "next");
    browser.sees("Turning speed");

    let stored = &measured(&hub, "hand", 1)[0];
    let direct = &rows(&ok(steady().arg("hand").arg(trial)))[0];
    for (column, value) in direct.iter().filter(|(column, _)| *column != "file") {
        assert_eq!(stored[column], *value, "{column}");
    }
    let others = ["tap_hz", "tap_misses", "rest_tremor_hz", "posture_tremor_g"];
    assert_eq!(others.map(|column| stored[column].parse::<f64>().unwrap().round()), [4.0, 1.0, 5.0, 0.0]);
    assert!(
        stored["side"] == "left" && stored["problem"].is_empty() && stored["posture_tremor_hz"].is_empty()
    );
}

#[test]
fn the_browsers_own_events_are_kept_in_the_messages_units_and_a_still_phone_is_refused() {
    let (hub, browser) = on_page();
    emulate_still_sensors(&browser);
    browser.tap("[data-side=right]");
    for button in ["start", "next", "skip", "skip", "skip"] {
        press(&browser, button);
    }
    browser.sees("Not measured. Resting");
    hub.run("subject export p --output-dir out");
    let kept: Value = serde_json::from_slice(&std::fs::read(hub.path("out/hand-1.json")).unwrap()).unwrap();
    assert_eq!(kept["rest"]["acceleration"][0], json!([0, 0, 9.8]));
    assert_eq!(kept["rest"]["rotation"][0], json!([0, 0, 57.3]));
}

#[test]
fn a_device_without_sensors_gets_tapping_and_stop_sends_nothing() {
    let (hub, browser) = on_page();
    browser.tap("[data-side=left]");
    press(&browser, "start");
    browser.tap("#guide-stop");
    browser.sees("Nothing was sent");
    browser.tap("[data-side=right]");
    browser.sees("lacks a motion sensor");
    perform(&browser, "start", taps());
    browser.evaluate("void (window.setTimeout = realTimeout)");
    press(&browser, "next");
    browser.sees("4.0 a second");
    let stored = &measured(&hub, "hand", 1)[0];
    assert!(stored["side"] == "right" && stored["speed_deg_s"].is_empty() && stored["problem"].is_empty());
}
