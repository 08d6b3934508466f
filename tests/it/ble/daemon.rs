//! The real daemon and the real btleplug, against the fake BlueZ, in real time.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::wire::ble::Driver;

use super::bluez::{Bluez, Fault, address};
use super::wearable::{DRIVERS, Wearable};
use super::{TREMOR, agreeing, recording, score};
use crate::support::hub::{Hub, eventually, rows};
use crate::support::wrist::{simulated, this_second};
use crate::support::{ok, shared};

const BUS: &str = "DBUS_SYSTEM_BUS_ADDRESS";

fn start(bluez: &Bluez, config: &str) -> Hub {
    let mut hub = Hub::new();
    hub.configure(config);
    let mut command = hub.command("run");
    command.env(BUS, &bluez.bus);
    hub.launch(command);
    hub
}

/// Adds the fake's device `index` as `ada/d<index>`.
fn add(hub: &Hub, bluez: &Bluez, index: usize, options: &str) {
    let driver = bluez.world().devices[index].wearable.driver.name();
    hub.run(&format!("device add ada d{index} --ble {} --driver {driver} {options}", address(index)));
}

fn still(driver: Driver, fault: Fault) -> (Wearable, Fault) {
    (Wearable::new(driver, Arc::new([0, SECOND].map(|t| Sample { t, xyz: [0, 0, 4096] }).to_vec())), fault)
}

/// Waits until `steady status` has a line that holds all of `words`.
#[track_caller]
fn says(hub: &Hub, words: &[&str]) {
    let found = |line: &str| words.iter().all(|word| line.contains(word));
    eventually(&words.join(" "), || {
        std::thread::sleep(Duration::from_millis(200));
        hub.run("status").lines().any(found).then_some(())
    });
}

fn times(hub: &Hub, index: usize) -> Vec<f64> {
    let samples = rows(&hub.run(&format!("export samples --subject ada --device d{index}")));
    samples.iter().map(|row| row["time"].parse().unwrap()).collect()
}

fn gaps(times: &[f64]) -> usize {
    times.windows(2).filter(|pair| pair[1] - pair[0] > 0.03).count()
}

/// When the latest stream of a device began, and for how long it has run.
fn streamed(bluez: &Bluez, index: usize) -> Option<(Micros, Duration)> {
    let (began, date) = bluez.world().devices[index].began?;
    Some((date.duration_since(UNIX_EPOCH).unwrap().as_micros() as Micros, began.elapsed()))
}

#[test]
fn each_driver_streams_a_real_recording_to_the_verdicts_of_the_file() {
    let tremor = recording(&shared!(TREMOR.0), TREMOR.1);
    let bluez = Bluez::start(DRIVERS.map(|driver| (Wearable::new(driver, tremor.clone()), Fault::None)));
    let mut hub = start(&bluez, "");
    assert_eq!(bluez.world().calls, 0, "with no wearable, Bluetooth is left alone");
    (0..DRIVERS.len()).for_each(|index| add(&hub, &bluez, index, "--site wrist"));
    let enough = |index| streamed(&bluez, index).is_some_and(|(_, length)| length > Duration::from_secs(19));
    eventually("the streams", || (0..DRIVERS.len()).all(enough).then_some(()));
    for driver in [Driver::PolarH10, Driver::Movesense] {
        says(&hub, &[driver.name(), ", connected", "80%", "firmware 3.1.1"]);
    }
    hub.stop();

    assert!(bluez.world().devices.iter().all(|device| !device.wearable.streaming && !device.connected));
    for (index, driver) in DRIVERS.iter().enumerate() {
        let file = score(&tremor, streamed(&bluez, index).unwrap().0 - tremor[0].t);
        let live = rows(&hub.run(&format!("export windows --subject ada --device d{index}")));
        assert!(live.len() >= 4 && live.iter().all(|row| row["tremor"] == "1"), "{driver:?}: {live:?}");
        assert_eq!(agreeing(&live, &file), live.len(), "{driver:?}: {live:?}\n{:?}", &file[..live.len()]);
    }
}

/// Open descriptors, and resident kB.
fn footprint(hub: &Hub) -> (usize, usize) {
    let process = format!("/proc/{}", hub.daemon.as_ref().unwrap().0.id());
    (std::fs::read_dir(format!("{process}/fd")).unwrap().count(), hub.memory_kb("RssAnon"))
}

#[test]
fn disconnects_a_hung_device_and_a_bluez_restart_leave_the_others_running() {
    const DROPPING: std::ops::Range<usize> = 2..22;
    let others = [still(Driver::PolarH10, Fault::None), still(Driver::PolarVerity, Fault::Hangs)];
    let mut bluez =
        Bluez::start(others.into_iter().chain(DROPPING.map(|_| still(Driver::Movesense, Fault::Drops))));
    let mut hub = start(&bluez, "[bluetooth]\ncall_seconds = 4");
    (0..DROPPING.end).for_each(|index| add(&hub, &bluez, index, ""));
    let connections = |bluez: &Bluez| {
        bluez.world().devices[DROPPING].iter().map(|device| device.connections).collect::<Vec<_>>()
    };
    let reach = |bluez: &Bluez, counts: Vec<u32>, more: u32| {
        eventually("reconnections", || {
            connections(bluez).iter().zip(&counts).all(|(now, then)| *now >= then + more).then_some(())
        });
    };
    // Late samples are settled at once. Otherwise the first settling, which takes memory for good, would fall
    // between the two measurements whenever a minute turns there.
    hub.send("ada/late/accel", simulated(this_second() - 600 * SECOND, 180));
    eventually("a settling", || hub.metric("steady_windows_stored_total").filter(|&windows| windows > 0.0));
    reach(&bluez, vec![0; DROPPING.len()], 3);
    let before = footprint(&hub);
    reach(&bluez, connections(&bluez), 200 / DROPPING.len() as u32);
    assert!(bluez.world().devices[1].connections > 1, "the hung device is tried again");
    assert_eq!(bluez.world().devices[0].connections, 1);

    bluez.kill();
    says(&hub, &["ada/d0", "Bluetooth is not available"]);
    bluez.serve();
    reach(&bluez, connections(&bluez), 1);
    says(&hub, &["polar-h10", ", connected"]);
    let after = footprint(&hub);
    println!("descriptors and kB: {before:?}, then {after:?}");
    // The store opens a connection or two as it needs them, and fills its page cache.
    assert!(after.0 <= before.0 + 4 && after.1 <= before.1 + 1000, "{before:?} grew to {after:?}");
    hub.stop();
    assert_eq!(gaps(&times(&hub, 0)), 1, "the steady device lost only the restart");
}

#[test]
fn each_problem_is_named_with_its_remedy_and_the_daemon_runs_on() {
    let bluez = Bluez::start([
        still(Driver::PolarH10, Fault::RefusesPairing),
        still(Driver::Movesense, Fault::Silent),
        still(Driver::Metamotion, Fault::None),
        still(Driver::Witmotion, Fault::None),
    ]);
    let listed = ok(Hub::new().command("device scan --seconds 1").env(BUS, &bluez.bus));
    for (index, driver) in ["polar-h10", "movesense", "metamotion", "witmotion"].iter().enumerate() {
        assert!(
            listed.lines().any(|line| line.starts_with(&address(index)) && line.contains(driver)),
            "{listed}"
        );
    }
    let hub = start(&bluez, "[bluetooth]\nfirst_data_seconds = 2\ncall_seconds = 4");
    ok(hub.command(&format!("device add ada d0 --ble {}", address(0))).env(BUS, &bluez.bus));
    says(&hub, &["d0", "chest", "polar-h10"]);
    says(&hub, &["ada/d0", "could not pair"]);
    add(&hub, &bluez, 1, "");
    add(&hub, &bluez, 2, "--adapter hci7");
    says(&hub, &["ada/d1", "sent no samples"]);
    says(&hub, &["ada/d2", "no Bluetooth adapter hci7"]);

    bluez.world().has_adapter = false;
    add(&hub, &bluez, 3, "");
    says(&hub, &["ada/d3", "there is no Bluetooth adapter"]);
    assert_eq!(hub.get("/readyz").status, 200);
    bluez.world().has_adapter = true;
    says(&hub, &["witmotion", ", connected"]);
    bluez.world().has_adapter = false;
    says(&hub, &["ada/d3", "adapter"]);
    assert!(!hub.log().contains("signature"), "D-Bus's own words are not passed on");
    bluez.world().has_adapter = true;
    says(&hub, &["witmotion", ", connected"]);
    hub.run("device remove ada d3");
    eventually("the stream to stop", || (!bluez.world().devices[3].wearable.streaming).then_some(()));
}

#[test]
fn samples_wait_until_the_hub_knows_the_time() {
    let bluez = Bluez::start([still(Driver::Movesense, Fault::None)]);
    bluez.world().synchronised = false;
    let mut hub = start(&bluez, "");
    add(&hub, &bluez, 0, "");
    says(&hub, &["ada/d0", "held until the hub's clock is set"]);
    std::thread::sleep(Duration::from_secs(2));
    assert!(times(&hub, 0).is_empty() && !hub.run("status").contains("Switch it on"));
    bluez.world().synchronised = true;
    eventually("the samples", || (!times(&hub, 0).is_empty()).then_some(()));
    hub.stop();
    let times = times(&hub, 0);
    assert_eq!(gaps(&times), 0);
    assert!((times[0] - streamed(&bluez, 0).unwrap().0 as f64 / 1e6).abs() < 1.0);
}

#[test]
fn a_wearable_is_found_and_added_from_a_browser() {
    let bluez = Bluez::start([still(DRIVERS[0], Fault::None)]);
    let hub = start(&bluez, "");
    let browser = crate::support::browser::Browser::open();
    hub.run("subject add ada");
    crate::family::sign_in_as_administrator(&hub, &browser);
    browser.visit(&format!("{}/people/ada/devices", hub.http));
    browser.submit("#scan", &[]);
    browser.submit("[id^=near-]", &[("side", "left")]);
    browser.sees("The hub is connecting");
    says(&hub, &["wearable", "left", &address(0), ", connected"]);
    browser.visit(&format!("{}/people/ada/devices", hub.http));
    browser.submit("#pair-wearable", &[]);
    eventually("the pairing", || bluez.world().devices[0].paired.then_some(()));
}

#[test]
fn a_device_is_paired_when_it_needs_that_and_again_on_request_once_it_has_lost_its_keys() {
    let bluez =
        Bluez::start([still(Driver::PolarH10, Fault::NeedsPairing), still(Driver::Movesense, Fault::None)]);
    let hub = start(&bluez, "[bluetooth]\ncall_seconds = 4");
    (0..2).for_each(|index| add(&hub, &bluez, index, ""));
    says(&hub, &["polar-h10", ", connected"]);
    assert_eq!(Vec::from_iter(bluez.world().devices.iter().map(|device| device.paired)), [true, false]);
    for _ in 0..2 {
        let mut world = bluez.world();
        (world.devices[0].has_keys, world.devices[0].connected) = (false, false);
        drop(world);
        says(&hub, &["ada/d0", "lost its pairing", "steady device pair ada d0"]);
        hub.run("device pair ada d0");
        says(&hub, &["polar-h10", ", connected"]);
    }
    assert_eq!(bluez.world().devices[1].connections, 1);
}

#[test]
fn a_device_of_a_withdrawn_driver_is_named() {
    let hub = Hub::new();
    hub.run(&format!("device add ada d0 --ble {} --driver polar-h10", address(0)));
    let as_released = "UPDATE devices SET fitting = replace(fitting, 'polar-h10', 'polar-360')";
    ok(std::process::Command::new("sqlite3").arg(hub.data_dir().join("steady.db")).arg(as_released));
    says(&hub, &["ada/d0", "no longer has the driver polar-360"]);
}
