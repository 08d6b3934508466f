//! The drivers against published and captured bytes.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use steady_core::signal::clock::Stamp;
use steady_core::wire::ble::polar::RawFrame;
use steady_core::wire::ble::{Action, Driver, Frame, Protocol, Stream, battery};

use crate::support::shared;
use crate::support::vectors::{Vectors, assert_counts, bytes, damaged, hex, numbers};

const FILE: &str = "devices/vectors.json";

struct Device(Box<dyn Protocol>);

impl Device {
    fn new(driver: Driver) -> Device {
        Device(driver.protocol())
    }

    /// A Verity Sense that has answered the start with `reply`.
    fn polar(vectors: &Vectors, reply: &str) -> Device {
        let mut device = Device::new(Driver::PolarVerity);
        for id in ["polar-features-verity", "polar-settings-verity", reply] {
            device.control(&vectors.bytes(id));
        }
        device
    }

    fn control(&mut self, bytes: &[u8]) -> Vec<Action> {
        self.0.receive(self.0.subscriptions()[0], bytes)
    }

    fn data(&mut self, bytes: &[u8]) -> Vec<Action> {
        self.0.receive(*self.0.subscriptions().last().unwrap(), bytes)
    }

    #[track_caller]
    fn frame(&mut self, bytes: &[u8]) -> Frame {
        let actions = self.data(bytes);
        let [Action::Frame(frame)] = &actions[..] else { panic!("{actions:?}") };
        frame.clone()
    }
}

fn writes(actions: Vec<Action>) -> Vec<Vec<u8>> {
    actions
        .into_iter()
        .filter_map(|action| if let Action::Write(_, bytes) = action { Some(bytes) } else { None })
        .collect()
}

fn values(actions: Vec<Action>) -> Vec<[i32; 3]> {
    actions
        .into_iter()
        .flat_map(|action| if let Action::Frame(frame) = action { frame.values } else { vec![] })
        .collect()
}

fn fails_with(actions: &[Action], words: &str) -> bool {
    matches!(actions, [Action::Fail(why)] if why.contains(words))
}

#[test]
fn polar_frames_decode_or_are_rejected_as_stated() {
    let vectors = Vectors::read(&shared!(FILE));
    let raw = |id| RawFrame::parse(&vectors.bytes(id));
    let flat = |frame: RawFrame| frame.values.concat().into_iter().map(f64::from).collect::<Vec<_>>();
    let full: Vec<&Value> =
        vectors.of("polar-pmd").filter(|v| v["expected_derived"]["samples_raw"].is_array()).collect();
    assert_eq!(full.len(), 6);
    for vector in full {
        let frame = RawFrame::parse(&bytes(vector)).unwrap();
        let expected = &vector["expected_derived"];
        assert_eq!(frame.nanos.to_string(), expected["timestamp_ns"]);
        assert_eq!(frame.kind, expected["frame_type"]);
        assert_eq!(flat(frame), numbers(&expected["samples_raw"]));
    }
    for (id, key) in [("polar-delta-0x81", "samples_mg"), ("polar-gyro-0x80", "samples_dps")] {
        assert_eq!(flat(raw(id).unwrap()), numbers(vectors.expected(id, key)));
    }
    assert_eq!((raw("polar-delta-truncated-second-block"), raw("polar-delta-truncated-doc")), (None, None));
}

#[test]
fn polar_frames_are_scaled_by_their_type_and_the_start_reply() {
    let vectors = Vectors::read(&shared!(FILE));
    for (reply, id, g_per_unit) in [
        ("polar-start-verity-factor", "polar-verity-real-0x80", 0.000_244),
        ("polar-start-verity-factor", "polar-delta-multiblock", 0.000_244),
        ("polar-start-verity-nofactor", "polar-verity-real-0x81", 0.001),
        ("polar-start-h10", "polar-h10-raw-doc", 0.001),
    ] {
        let frame = Device::polar(&vectors, reply).frame(&vectors.bytes(id));
        assert_counts(&frame.values, vectors.expected(id, "samples_raw"), g_per_unit, 0.0);
        let nanos: i64 = vectors.expected(id, "timestamp_ns").as_str().unwrap().parse().unwrap();
        assert_eq!(frame.stamp, Some(Stamp::Last(nanos / 1000)));
    }
    let mut device = Device::polar(&vectors, "polar-start-verity-nofactor");
    for id in ["polar-verity-real-0x80", "polar-gyro-0x80", "polar-delta-truncated-doc"] {
        assert!(matches!(device.data(&vectors.bytes(id))[..], [Action::Unknown(_)]), "{id}");
    }
}

#[test]
fn polar_starts_with_one_value_of_each_setting_offered() {
    let vectors = Vectors::read(&shared!(FILE));
    let request = |id| [hex(&vectors.get(id)["context"]["request"])];
    let asked = || {
        let mut device = Device::new(Driver::PolarH10);
        assert_eq!(
            writes(device.control(&vectors.bytes("polar-features-verity"))),
            request("polar-settings-h10")
        );
        assert_eq!(device.control(&vectors.bytes("polar-features-verity")), []);
        device
    };
    let h10 = writes(asked().control(&vectors.bytes("polar-settings-h10")));
    assert_eq!(h10, [[2, 2, 0, 1, 50, 0, 1, 1, 16, 0, 2, 1, 8, 0]]);

    let mut device = asked();
    let settings = vectors.bytes("polar-settings-verity");
    assert_eq!(device.control(&[&[0xf0, 1, 2, 0, 1], &settings[5..8]].concat()), []);
    let start = request("polar-start-verity-factor");
    assert_eq!(writes(device.control(&[&settings[..5], &settings[8..]].concat())), start);
    // A stream left running is stopped and started again.
    assert_eq!(writes(device.control(&[0xf0, 2, 2, 6])), request("polar-stop"));
    assert_eq!(writes(device.control(&vectors.bytes("polar-stop"))), start);
    assert!(fails_with(&device.control(&[0xf0, 2, 2, 13]), "charger"));
    assert!(fails_with(&device.control(&vectors.bytes("polar-device-stopped")), "ended the stream"));
    assert_eq!(writes(device.0.stop()), request("polar-stop"));

    let mut error = vectors.bytes("polar-error");
    assert_eq!(asked().control(&error), [], "it is about another sensor");
    error[2] = 2;
    assert!(fails_with(&asked().control(&error), "status 7"));
}

#[test]
fn movesense_subscribes_and_joins_split_frames() {
    let vectors = Vectors::read(&shared!(FILE));
    let mut device = Device::new(Driver::Movesense);
    assert_eq!(writes(device.0.start())[1], vectors.bytes("movesense-subscribe"));
    assert_eq!(device.data(&hex(vectors.expected("movesense-subscribe", "ok_reply"))), []);
    assert_eq!(writes(device.0.stop()), [hex(vectors.expected("movesense-subscribe", "unsubscribe"))]);
    let whole = vectors.bytes("movesense-acc-52");
    let frame = device.frame(&whole);
    assert_eq!(frame.stamp, Some(Stamp::First(106_005_000)));
    assert_counts(&frame.values, vectors.expected("movesense-acc-52", "acc_ms2"), 1.0 / 9.806_65, 1e-6);
    assert_eq!(device.data(&whole[..20]), []);
    assert_eq!(device.frame(&[&[3, 99], &whole[20..]].concat()), frame);
    // The captured IMU9 frame begins with the same stamp and acceleration.
    assert_eq!(device.frame(&[&[2, 99], &vectors.bytes("movesense-imu9-52")[..52]].concat()), frame);
    assert!(fails_with(&device.data(&[1, 99, 0x94, 1]), "status 404"));
}

#[test]
fn witmotion_frames_survive_junk_splits_and_batches() {
    let vectors = Vectors::read(&shared!(FILE));
    for id in ["wit-one", "wit-negative", "wit-28-byte"] {
        let frame = Device::new(Driver::Witmotion).frame(&vectors.bytes(id));
        assert_counts(&frame.values, vectors.expected(id, "acc_g"), 1.0, 0.0);
        let time = steady_core::files::time::parse_instant("2026-06-22 11:35:19.011Z", None).unwrap();
        assert_eq!(frame.stamp, (id == "wit-28-byte").then_some(Stamp::Last(time)));
    }
    let mut device = Device::new(Driver::Witmotion);
    let parts = vectors.get("wit-junk-split-batch")["hex_notifications"].as_array().unwrap();
    let decoded: Vec<_> = parts.iter().flat_map(|part| values(device.data(&hex(part)))).collect();
    let frames = vectors.expected("wit-junk-split-batch", "frames").as_array().unwrap();
    assert_counts(&decoded, &frames.iter().map(|frame| frame["acc_g"].clone()).collect(), 1.0, 0.0);

    let actions =
        Device::new(Driver::Witmotion).data(&vectors.bytes("wit-vibration-model-not-imu").repeat(60));
    assert!(fails_with(&actions[..1], "no gravity") && values(actions).is_empty());
}

#[test]
fn metamotion_is_configured_for_its_chip() {
    let vectors = Vectors::read(&shared!(FILE));
    for (chip, info) in [("bmi160", vec![3, 0x80, 1, 1]), ("bmi270", vectors.bytes("metawear-module-info"))] {
        let mut device = Device::new(Driver::Metamotion);
        let packed = format!("metawear-packed-{chip}");
        let config = format!("metawear-config-{chip}");
        let setup = [
            hex(vectors.expected(&config, "50 Hz, 8 g")),
            hex(&vectors.get(&packed)["context"]["subscribe"]),
        ];
        assert!(writes(device.data(&info)).ends_with(&[setup, [vec![3, 2, 1, 0], vec![3, 1, 1]]].concat()));
        assert_counts(
            &device.frame(&vectors.bytes(&packed)).values,
            vectors.expected(&packed, "acc_g"),
            1.0,
            0.001,
        );
    }
    let mut device = Device::new(Driver::Metamotion);
    device.data(&[3, 0x80, 1, 0]);
    // The vector was taken at 4 g, and the driver sets 8 g.
    let single = device.frame(&vectors.bytes("metawear-single"));
    assert_counts(&single.values, vectors.expected("metawear-single", "acc_g"), 2.0, 0.002);
    assert_eq!(battery(&vectors.bytes("battery")), Some(Action::Battery(95)));
}

#[test]
fn no_bytes_make_a_driver_or_its_clock_panic_or_grow() {
    let vectors = Vectors::read(&shared!(FILE));
    let mut rng = StdRng::seed_from_u64(5);
    for (driver, protocol) in [
        (Driver::PolarVerity, "polar-pmd"),
        (Driver::Movesense, "movesense-gsp"),
        (Driver::Metamotion, "metawear"),
        (Driver::Witmotion, "witmotion"),
    ] {
        let (good, mut frames): (Vec<_>, u32) = (vectors.of(protocol).map(bytes).collect(), 0);
        for _ in 0..500 {
            let polar =
                (driver == Driver::PolarVerity).then(|| Device::polar(&vectors, "polar-start-verity-factor"));
            let mut device = polar.unwrap_or_else(|| Device::new(driver));
            let mut stream = Stream::default();
            for arrival in (0..100).map(|packet| packet * 200_000) {
                let packet = damaged(good.choose(&mut rng).unwrap(), &mut rng);
                for action in
                    if rng.random_bool(0.1) { device.control(&packet) } else { device.data(&packet) }
                {
                    if let Action::Frame(frame) = action {
                        frames += 1;
                        stream.push(frame, arrival);
                    }
                }
                assert!(stream.take(arrival).len() <= 4096);
            }
        }
        assert!(frames > 500, "{driver:?} decoded only {frames} frames");
    }
}

#[test]
fn witmotions_battery_follows_the_vendors_table() {
    for (centivolts, percent) in [(420u16, 100), (370, 20), (368, 15), (350, 10), (340, 5), (330, 0)] {
        let reply = [&[0x55, 0x71, 0x64, 0][..], &centivolts.to_le_bytes(), &[0; 14]].concat();
        assert_eq!(Device::new(Driver::Witmotion).data(&reply), [Action::Battery(percent)]);
    }
}

#[test]
fn a_sensor_seems_unworn_after_an_hour_of_nothing_but_noise() {
    let mut stream = Stream::default();
    let mut is_unworn_after = |minute: i64, x: i32| {
        stream.push(
            Frame { stamp: None, hz: 50.0, values: vec![[x - 30, 0, 4096], [x + 30, 0, 4096]] },
            minute * 60_000_000,
        );
        stream.seems_unworn(minute * 60_000_000)
    };
    let verdicts =
        [(0, 0), (59, 0), (61, 0), (62, 400), (121, 400)].map(|(minute, x)| is_unworn_after(minute, x));
    assert_eq!(verdicts, [false, false, true, false, false]);
}
