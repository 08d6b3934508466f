//! The embedded broker against the MQTT specification, with Mosquitto's clients and raw packets.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use rand::SeedableRng;
use rand::rngs::StdRng;
use steady_core::domain::time::SECOND;

use crate::support::hub::{Hub, eventually, rows};
use crate::support::mqtt::{Client, Mosquitto, text};
use crate::support::ok;
use crate::support::vectors::damaged;
use crate::support::wrist::{NEW_YEAR, simulated};

fn mosquitto(program: &str, hub: &Hub, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-h", "127.0.0.1", "-p", hub.mqtt.rsplit(':').next().unwrap()]).args(words.split(' '));
    command
}

#[test]
fn every_version_and_qos_is_stored_once() {
    let hub = Hub::started();
    let lines: Vec<Vec<u8>> = (0..40).map(|second| simulated(NEW_YEAR + second * SECOND, 1)).collect();
    std::fs::write(hub.path("lines"), lines.join(&b'\n')).unwrap();
    let ways = ["31", "311", "5"].into_iter().flat_map(|version| (0..3).map(move |qos| (version, qos)));
    for (version, qos) in ways {
        let words =
            format!("-V {version} -q {qos} -t steady/v{version}q{qos}/watch/accel -l -r --will-topic gone");
        ok(mosquitto("mosquitto_pub", &hub, &words).stdin(std::fs::File::open(hub.path("lines")).unwrap()));
    }
    eventually("all of them", || {
        (hub.metric("steady_samples_accepted_total") == Some(9.0 * 2000.0)).then_some(())
    });
    assert_eq!(rows(&hub.run("export samples --subject v5q2")).len(), 2000);
    assert_eq!(hub.metric(r#"steady_samples_repeated_total{value="same"}"#), Some(0.0));
}

#[test]
fn mqtt_5_clients_are_told_why() {
    let hub = Hub::started();
    let added = hub.run("device add a watch");
    let secret = added.split_whitespace().nth(1).unwrap();
    eventually("the lock", || (hub.get("/").status == 401).then_some(()));
    for (program, words, why) in [
        ("mosquitto_pub", "-P wrong -t steady/a/watch/battery -m 1".to_owned(), "Bad User Name or Password"),
        ("mosquitto_pub", format!("-P {secret} -t steady/b/watch/battery -m 1"), "Not authorized"),
        ("mosquitto_sub", format!("-P {secret} -t steady/# -U old -W 30"), "denied"),
    ] {
        let said = mosquitto(program, &hub, &format!("-V 5 -q 1 -u a {words}")).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&said).contains(why), "{words}: {}", String::from_utf8_lossy(&said));
    }
}

#[test]
fn messages_in_flight_are_acknowledged_in_order_with_refused_and_oversized_ones_among_them() {
    let mut hub = Hub::started();
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    for id in 1..=200u8 {
        let body = match id {
            50 => b"{".to_vec(),
            100 => vec![b' '; 40 << 20],
            _ => simulated(NEW_YEAR + i64::from(id) * SECOND, 1),
        };
        client.write(0x32, &[text("steady/p/watch/accel"), vec![0, id], body].concat()).unwrap();
    }
    (1..=200).for_each(|id| assert_eq!(client.read().unwrap(), [0x40, 2, 0, id]));
    hub.kill();
    assert_eq!(rows(&hub.run("export samples --subject p")).len(), 198 * 50);
    let status = hub.run("status");
    assert!(status.lines().any(|line| line.contains("41943040") && line.contains("over 4 MB")), "{status}");
}

#[test]
fn connections_are_limited_and_silent_ones_give_up_their_places() {
    let mut hub = Hub::new();
    hub.configure("[limits]\nmqtt_connections = 3");
    hub.start(&[]);
    let open = || TcpStream::connect(hub.mqtt.trim_start_matches("mqtt://")).unwrap();
    let hello =
        |keep_alive: u8| [vec![0x10, 16], text("MQTT"), vec![4, 2, 0, keep_alive], text("same")].concat();
    let mut lasting = open();
    let mut mute = open();
    let mut sleepy = open();
    lasting.write_all(&hello(0)).unwrap();
    assert!(Client::connect(&hub.mqtt, None).is_err());
    assert_eq!(hub.metric(r#"steady_connections_refused_total{protocol="mqtt"}"#), Some(1.0));

    sleepy.write_all(&hello(1)).unwrap();
    let until_closed = |stream: &mut TcpStream| {
        let mut heard = Vec::new();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
        stream.read_to_end(&mut heard).map(|_| heard).unwrap()
    };
    assert_eq!([until_closed(&mut sleepy), until_closed(&mut mute)], [vec![0x20, 2, 0, 0], vec![]]);
    let mut greedy = eventually("a place", || Client::connect(&hub.mqtt, None).ok());
    greedy.publish("steady/p/watch/battery", r#"{"percent":5}"#).unwrap();
    // Another client with its id has not put it out. A ping, then a second CONNECT, which is an error.
    lasting.write_all(&[vec![0xc0, 0], hello(0)].concat()).unwrap();
    assert_eq!(until_closed(&mut lasting), [0x20, 2, 0, 0, 0xd0, 0]);
}

/// All that the broker says to these bytes.
fn answer_to(hub: &Hub, bytes: &[u8]) -> Vec<u8> {
    let mut stream = TcpStream::connect(hub.mqtt.trim_start_matches("mqtt://")).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
    let mut heard = Vec::new();
    let exchange = stream
        .write_all(bytes)
        .and_then(|()| stream.shutdown(std::net::Shutdown::Write))
        .and_then(|()| stream.read_to_end(&mut heard));
    assert!(
        !exchange.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock),
        "it hangs on {bytes:02x?}"
    );
    heard
}

fn packet(kind: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [vec![kind, body.len() as u8], body].concat()
}

#[test]
fn an_unknown_level_and_a_session_without_an_id_are_told_so() {
    let hub = Hub::started();
    let connect = |level, flags, id| packet(0x10, &[&text("MQTT"), &[level, flags, 0, 0], &text(id)]);
    assert_eq!(answer_to(&hub, &connect(0x84, 2, "bridge")), [0x20, 2, 0, 1]);
    assert_eq!(answer_to(&hub, &connect(4, 0, "")), [0x20, 2, 0, 2]);
    assert!(answer_to(&hub, b"GET / HTTP/1.1\r\n\r\n").is_empty());
    let unknown = r#"steady_connections_failed_total{reason="unknown_protocol"}"#;
    eventually("the count", || (hub.metric(unknown) == Some(1.0)).then_some(()));
}

#[test]
fn damaged_packets_neither_hang_nor_break_the_broker() {
    let hub = Hub::started();
    let mut rng = StdRng::seed_from_u64(1);
    for (level, properties) in [(4, &[][..]), (5, &[0][..])] {
        let topic = text("steady/p/watch/battery");
        let session = [
            packet(0x10, &[&text("MQTT"), &[level, 2, 0, 0], properties, &text("id")]),
            packet(0x30, &[&topic, properties, br#"{"percent":5}"#]),
            packet(0x82, &[&[0, 1], properties, &topic, &[0]]),
            packet(0xa2, &[&[0, 2], properties, &topic]),
            packet(0x62, &[&[0, 3]]),
            packet(0xc0, &[]),
        ]
        .concat();
        assert!(answer_to(&hub, &session).ends_with(&[0xd0, 0]));
        for _ in 0..1500 {
            answer_to(&hub, &damaged(&session, &mut rng));
        }
    }
    Client::connect(&hub.mqtt, None).unwrap().publish("steady/p/watch/battery", r#"{"percent":5}"#).unwrap();
    assert!(!hub.log().contains("panicked"));
}

#[test]
fn a_mosquitto_bridge_as_documented_brings_home_assistants_steps() {
    let manual = std::fs::read_to_string(crate::support::repo("deploy/mosquitto/bridge.conf")).unwrap();
    let mut hub = Hub::new();
    hub.configure("[[route]]\ntopic = 'homeassistant/sensor/ada_phone_steps/+'\nformat = 'home-assistant'\nsubject = 'ada'\ndevice = 'steps'\n[tls]\nenabled = true");
    let added = hub.run("device add ada steps");
    hub.launch(hub.command("run"));
    let bridge = manual
        .replace("HUB:8883", &hub.mqtt.replace("mqtts://127.0.0.1", "localhost"))
        .replace("SECRET", added.split_whitespace().nth(1).unwrap())
        .replace("/share/mosquitto", hub.data_dir().to_str().unwrap());
    let home = Mosquitto::with(|_| format!("allow_anonymous true\n{bridge}"));
    let mut client = Client::connect(&home.url(), None).unwrap();
    eventually("the steps", || {
        client.publish("homeassistant/sensor/ada_phone_steps/state", "1200").unwrap();
        hub.run("device list").contains("just now").then_some(())
    });
    assert!(!hub.run("status").contains("Refused"));
}
