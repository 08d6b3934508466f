//! Phone apps and home automation.

use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use steady_core::domain::activity::Activity;
use steady_core::domain::event::EventKind;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::wire::app::{Decoder, Format, Origin, senml};
use steady_core::wire::record::{Reason, Record};

use crate::support::hub::{Hub, eventually, rows};
use crate::support::mqtt::Client;
use crate::support::vectors::{Vectors, assert_counts, bytes, damaged};
use crate::support::{ok, shared};

const FILE: &str = "devices/vectors.json";
const NOW: Micros = 1_767_225_600 * SECOND;

fn records(
    decoder: &mut Decoder,
    format: Format,
    topic: &str,
    body: impl AsRef<[u8]>,
    received: Micros,
) -> Vec<Record> {
    decoder
        .decode(format, topic, body.as_ref(), received)
        .unwrap()
        .into_iter()
        .map(|decoded| decoded.record)
        .collect()
}

fn once(format: Format, body: impl AsRef<[u8]>) -> Vec<Record> {
    records(&mut Decoder::default(), format, "", body, NOW)
}

fn samples(records: Vec<Record>) -> Vec<Sample> {
    records
        .into_iter()
        .flat_map(|record| if let Record::Accel(samples) = record { samples } else { vec![] })
        .collect()
}

fn counts(samples: &[Sample]) -> Vec<[i32; 3]> {
    samples.iter().map(|sample| sample.xyz).collect()
}

fn counter(t: Micros, total: u32) -> Vec<Record> {
    vec![Record::Activity(Activity::Counter { t, total })]
}

fn logger_message(readings: &[(&str, Micros, Value)]) -> String {
    let payload =
        readings.iter().map(|(name, t, values)| json!({"name": name, "time": t * 1000, "values": values}));
    json!({"messageId": 1, "sessionId": "s", "deviceId": "d", "payload": payload.collect::<Vec<_>>()})
        .to_string()
}

fn wrist_motion([x, y, z]: [f64; 3]) -> Value {
    json!({"accelerationX": x, "accelerationY": y, "accelerationZ": z + 1.0, "gravityX": 0, "gravityY": 0, "gravityZ": -1})
}

#[test]
fn sensor_logger_vectors_give_total_acceleration_once() {
    let vectors = Vectors::read(&shared!(FILE));
    assert_eq!(vectors.of("sensor-logger").count(), 6);
    assert_eq!(once(Format::SensorLogger, vectors.bytes("sl-real-envelope")), []);
    for vector in vectors.of("sensor-logger").skip(1) {
        let apple = vector["context"]["standardise"] == false;
        let decoded =
            samples(once(if apple { Format::SensorLoggerIos } else { Format::SensorLogger }, bytes(vector)));
        let expected = &vector["expected_derived"];
        assert_counts(
            &counts(&decoded),
            expected.get("total_g").unwrap_or(&expected["total_g_android_sign"]),
            1.0,
            0.0,
        );
        assert_eq!(decoded[0].t, 1_698_501_144_401_773);
    }
}

#[test]
fn a_phone_and_its_watch_are_kept_apart_and_location_is_not_read() {
    let message = logger_message(&[
        ("location", 0, json!({"latitude": "not even a number"})),
        ("wrist motion", NOW, wrist_motion([0.5, 0.0, -1.0])),
        ("totalacceleration", NOW, json!({"x": 9.80665, "y": 0, "z": 0})),
        ("pedometer", NOW, json!({"steps": 12})),
        ("annotation", NOW, json!({"text": "Dose: levodopa"})),
    ]);
    let decoded = Decoder::default().decode(Format::SensorLogger, "", message.as_bytes(), NOW).unwrap();
    let stream =
        |origin| samples(decoded.iter().filter(|d| d.origin == origin).map(|d| d.record.clone()).collect());
    assert_eq!(counts(&stream(Origin::Phone)), [[4096, 0, 0]]);
    assert_eq!(counts(&stream(Origin::Watch)), [[2048, 0, -4096]]);
    assert_eq!([decoded[2].record.clone()], *counter(NOW, 12));
    assert!(matches!(&decoded[3].record, Record::Event(event) if event.kind == EventKind::Dose));
}

#[test]
fn a_batch_that_lacks_gravity_does_not_make_a_step() {
    let mut decoder = Decoder::default();
    let still = json!({"x": 0, "y": 0, "z": 0});
    let down = json!({"x": 0, "y": 0, "z": 9.80665});
    for message in [
        logger_message(&[("gravity", NOW + 700, down), ("accelerometer", NOW, still.clone())]),
        logger_message(&[("accelerometer", NOW + 10_000, still)]),
    ] {
        assert_eq!(
            counts(&samples(records(&mut decoder, Format::SensorLogger, "", message, NOW))),
            [[0, 0, 4096]]
        );
    }
}

#[test]
fn sensorspot_samples_keep_the_phones_spacing_however_they_arrive() {
    let vectors = Vectors::read(&shared!(FILE));
    let first = samples(once(Format::SensorSpot, vectors.bytes("sensorspot")));
    assert_counts(&counts(&first), vectors.expected("sensorspot", "acc_g"), 1.0, 1e-5);

    let mut decoder = Decoder::default();
    let mut times = Vec::new();
    for index in 0..6000 {
        // The phone reboots half way. Messages arrive in bursts of ten, and each of them twice.
        let nanos = (index % 3000 + 9000) * 20_000_000;
        let message =
            json!({"type": "android.sensor.accelerometer", "timestamp": nanos, "values": [0, 0, 9.8]});
        let received = NOW + (index / 10 + 1) * 200_000 + index / 3000 * 60 * SECOND;
        for _ in 0..2 {
            times.extend(samples(records(
                &mut decoder,
                Format::SensorSpot,
                "",
                message.to_string(),
                received,
            )));
        }
    }
    assert_eq!(times.len(), 6000);
    let steps = times.windows(2).map(|pair| pair[1].t - pair[0].t);
    assert_eq!(steps.filter(|step| (step - 20_000).abs() > 110).count(), 1);
    assert!((times[5999].t - (NOW + 180 * SECOND)).abs() < 50_000);
}

#[test]
fn senml_vectors_resolve_as_stated() {
    let vectors = Vectors::read(&shared!(FILE));
    let resolved: Vec<_> =
        senml::resolve(&vectors.bytes("senml-ex3"), NOW).unwrap().map(Result::unwrap).collect();
    let resolved =
        resolved.iter().map(|r| json!({"n": r.name, "u": r.unit, "t": r.t as f64 / 1e6, "v": r.value}));
    assert_eq!(&resolved.collect::<Value>(), vectors.expected("senml-ex3", "resolved_in_input_order"));
    let rows = samples(once(Format::Senml, vectors.bytes("senml-acc")));
    let rows = rows.iter().flat_map(|sample| [[sample.t as f64 / 1e6].as_slice(), &sample.g()].concat());
    assert_eq!(
        rows.collect::<Vec<_>>(),
        crate::support::vectors::numbers(vectors.expected("senml-acc", "t_g"))
    );
    assert_eq!(once(Format::Senml, vectors.bytes("senml-relative")), counter(NOW - 5 * SECOND, 12));

    let reason = |body: &[u8]| Decoder::default().decode(Format::Senml, "", body, NOW).unwrap_err().reason;
    assert_eq!(reason(&vectors.bytes("senml-must-understand")), Reason::Malformed);
    assert_eq!(reason(br#"[{"bver":11,"n":"steps","v":1}]"#), Reason::Malformed);
    assert_eq!(reason(br#"[{"n":"ax","u":"g","v":1}]"#), Reason::BadValue);
    assert_eq!(reason(br#"[{"n":"ax","u":"m/s2","v":1}]"#), Reason::Malformed);
    assert_eq!(reason(br#"[{"bt":1767225600000,"n":"steps","v":1}]"#), Reason::BadTime);
}

#[test]
fn home_assistant_states_become_counter_readings() {
    let mut decoder = Decoder::default();
    let mut send =
        |format, field, body| records(&mut decoder, format, &format!("ha/sensor/steps/{field}"), body, NOW);
    assert_eq!(send(Format::HomeAssistant, "state", "\"4200\""), counter(NOW, 4200));
    assert_eq!(send(Format::HomeAssistant, "state", "unavailable"), []);
    assert_eq!(send(Format::HomeAssistant, "last_updated", "2025-12-31T23:59:00+00:00"), []);
    assert_eq!(send(Format::HomeAssistantTimestamps, "state", "17.0"), []);
    let dated = send(Format::HomeAssistantTimestamps, "last_updated", "2025-12-31T23:59:00+00:00");
    assert_eq!(dated, counter(NOW - 60 * SECOND, 17));
    let object = r#"{"state": "17", "last_updated": "2025-12-31T23:59:00Z"}"#;
    assert_eq!(once(Format::HomeAssistant, object), dated);
    let other = decoder.decode(Format::HomeAssistant, "ha/sensor/battery/state", b"80", NOW);
    assert_eq!(other.unwrap_err().reason, Reason::BadTopic);
}

#[test]
fn no_bytes_make_an_app_decoder_panic_or_quote_them() {
    let vectors = Vectors::read(&shared!(FILE));
    let mut rng = StdRng::seed_from_u64(3);
    for (format, protocol) in [
        (Format::SensorLogger, "sensor-logger"),
        (Format::SensorSpot, "sensorspot/sensagram"),
        (Format::Senml, "senml"),
        (Format::HomeAssistant, "sensorspot/sensagram"),
    ] {
        let mut decoder = Decoder::default();
        for good in vectors.of(protocol).map(bytes) {
            for index in 0..5000 {
                let message = damaged(&good, &mut rng);
                match decoder.decode(format, "", &message, NOW + index * 20_000) {
                    Ok(decoded) => assert!(decoded.len() <= message.len()),
                    Err(refusal) => assert!(!refusal.detail.contains("9.8"), "{refusal}"),
                }
            }
        }
    }
}

#[test]
fn a_watch_pushed_through_sensor_logger_scores_like_the_file_and_its_phone_has_no_hand_symptoms() {
    let file = shared!("data/motion/ppp/samples.csv.gz");
    let recording = crate::files::read(std::fs::read(&file).unwrap(), &Default::default()).unwrap().0;
    let mut hub = Hub::new();
    hub.configure(
        "[[route]]\ntopic = 'sensor-logger'\nformat = 'sensor-logger'\nsubject = 'ada'\ndevice = 'phone'",
    );
    hub.start(&[]);
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    // Newest first, and by HTTP and MQTT in turn.
    for (index, batch) in recording.chunks(1000).enumerate().rev() {
        let readings = batch.iter().flat_map(|sample| {
            let [x, y, z] = sample.g().map(|g| g * 9.806_65);
            [
                ("wrist motion", sample.t, wrist_motion(sample.g())),
                ("totalacceleration", sample.t, json!({"x": x, "y": y, "z": z})),
            ]
        });
        let message = logger_message(&readings.collect::<Vec<_>>());
        match index % 2 {
            0 => hub.send("ada/phone/sensor-logger", message),
            _ => client.publish("sensor-logger", message).unwrap(),
        }
    }
    let located =
        logger_message(&[("location", NOW, json!({"latitude": 48.858_37})), ("gravity", NOW, json!({}))]);
    assert_eq!(hub.post("/ingest/ada/phone/sensor-logger", located).status, 499);
    hub.stop();

    let scored = rows(&ok(hub.command("score").arg(file)));
    let [watch, phone] = ["phone-watch", "phone"]
        .map(|device| rows(&hub.run(&format!("export windows --subject ada --device {device}"))));
    assert_eq!((watch.len(), phone.len()), (scored.len(), scored.len()));
    assert!(
        watch.iter().zip(&scored).all(|(live, file)| file.iter().all(|(key, value)| live[key] == *value))
    );
    assert!(phone.iter().all(|row| row["tremor"].is_empty() && row["tremor_surprise"].is_empty()));
    for entry in std::fs::read_dir(hub.data_dir()).unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap_or_default();
        assert!(memchr::memmem::find(&bytes, b"48.85837").is_none(), "a location was kept");
    }
}

#[test]
fn sensorspot_senml_and_a_step_counter_reach_the_store() {
    let vectors = Vectors::read(&shared!(FILE));
    let mut hub = Hub::new();
    hub.configure(
        "[[route]]\ntopic = 'android/sensor/#'\nformat = 'sensor-spot'\nsubject = 'ada'\ndevice = 'spot'\n\
         [[route]]\ntopic = 'ha/sensor/steps/+'\nformat = 'home-assistant-timestamps'\nsubject = 'bea'\ndevice = 'steps'",
    );
    hub.start(&[]);
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    for index in 0..100i64 {
        let message = json!({"type": "android.sensor.accelerometer", "timestamp": index * 20_000_000, "values": [0, 0, 9.8]});
        client.publish_at_most_once("android/sensor", message.to_string()).unwrap();
    }
    // The phone reboots between the third reading and the fourth.
    for (minute, state) in ["1000", "1100", "unavailable", "1250", "40", "100"].iter().enumerate() {
        client.publish("ha/sensor/steps/state", state).unwrap();
        client.publish("ha/sensor/steps/last_updated", format!("2026-01-05T10:0{minute}:00+00:00")).unwrap();
    }
    client.publish("steady/ada/pack/senml", vectors.bytes("senml-acc")).unwrap();
    let stored =
        |device: &str| rows(&hub.run(&format!("export samples --subject ada --device {device}"))).len();
    eventually("the samples", || ((stored("spot"), stored("pack")) == (100, 2)).then_some(()));
    hub.stop();
    let days = rows(&hub.run("export days --subject bea"));
    assert_eq!(days.iter().map(|day| day["steps"].parse::<f64>().unwrap()).sum::<f64>(), 350.0);
}

#[test]
fn a_field_that_every_record_shares_is_not_copied_into_each() {
    let hub = Hub::started();
    let long = |bytes| "n".repeat(bytes);
    let mut pack = vec![json!({"bn": long(200), "bu": long(200), "bt": 1_767_225_600})];
    pack.resize(1_000_000, json!({}));
    hub.send("p/phone/senml", json!(pack).to_string());
    let note = json!({"name": "annotation", "time": NOW * 1000, "values": {"text": "a note"}});
    hub.send(
        "p/phone/sensor-logger",
        json!({"deviceId": long(1 << 20), "payload": vec![note; 500]}).to_string(),
    );
    let peak_kb = hub.memory_kb("VmHWM");
    assert!(peak_kb < 150_000, "either would take over 400 MB if it were: {peak_kb} kB");
}

#[test]
fn sensorspot_samples_that_overtake_each_other_are_all_kept() {
    let mut decoder = Decoder::default();
    let mut times = Vec::new();
    for arrival in 0..200i64 {
        let index = arrival ^ 3;
        let message = json!({"type": "android.sensor.accelerometer", "timestamp": index * 20_000_000, "values": [0, 0, 9.8]});
        for _ in 0..2 {
            let decoded =
                records(&mut decoder, Format::SensorSpot, "", message.to_string(), NOW + arrival * 20_000);
            times.extend(samples(decoded).iter().map(|sample| sample.t));
        }
    }
    times.sort();
    assert_eq!(times.len(), 200);
    assert!(times.windows(2).all(|pair| (pair[1] - pair[0] - 20_000).abs() < 500), "{times:?}");
}

#[test]
fn a_route_is_named_until_data_comes_on_it() {
    let mut hub = Hub::new();
    hub.configure(
        "[[route]]\ntopic = 'ha/steps/+'\nformat = 'home-assistant'\nsubject = 'bea'\ndevice = 'steps'",
    );
    hub.start(&[]);
    let is_named = || hub.run("status").contains("No data has ever come on ha/steps/+");
    assert!(is_named());
    Client::connect(&hub.mqtt, None).unwrap().publish("ha/steps/state", "12").unwrap();
    assert!(!is_named());
}
