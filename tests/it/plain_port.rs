//! The port without TLS, and what a hub says of clients that cannot use its other ports.

use std::net::TcpStream;
use std::process::Command;

use crate::support::hub::{Hub, eventually, request};
use crate::support::mqtt::{Client, free_port};

const BATTERY: &str = r#"{"percent":77}"#;

fn secret_of(printed: &str) -> String {
    printed.split_whitespace().nth(1).unwrap().to_owned()
}

#[test]
fn the_plain_port_takes_only_the_chosen_devices_messages_and_is_open_only_for_it() {
    let port = free_port();
    let mut hub = Hub::new();
    hub.configure(&format!("[tls]\nenabled = true\nplain_port = {port}"));
    let other = secret_of(&hub.run("device add a watch"));
    let token = hub.run("token add scraper").split_whitespace().last().unwrap().to_owned();
    hub.launch(hub.command("run"));
    let is_open = || TcpStream::connect(("127.0.0.1", port)).is_ok();
    assert!(!is_open());

    let settings = hub.run("device add a phone --plain");
    let http = format!("http://127.0.0.1:{port}");
    let mqtt = format!("mqtt://127.0.0.1:{port}");
    assert!(settings.contains(&format!("{http}/ingest/a/phone/accel")), "{settings}");
    let own = secret_of(&settings);
    eventually("the port", || is_open().then_some(()));
    let status = |method, path: &str, secret: &str| {
        let authorization = format!("Bearer {secret}");
        request(method, &format!("{http}{path}"), &[("Authorization", &authorization)], BATTERY.as_bytes())
            .unwrap()
            .status
    };
    assert_eq!(status("POST", "/ingest/a/phone/battery", &own), 200);
    assert_eq!(status("POST", "/ingest/a/watch/battery", &own), 403);
    assert_eq!(status("POST", "/ingest/a/watch/battery", &other), 401);
    assert_eq!(status("POST", "/ingest/a/phone/sensor-logger", "mistyped"), 499);
    assert_eq!(["/", "/metrics", "/sign-in"].map(|path| status("GET", path, &token)), [404; 3]);
    assert!(Client::connect(&mqtt, None).is_err() && Client::connect(&mqtt, Some(&other)).is_err());
    let mut client = Client::connect(&mqtt, Some(&own)).unwrap();
    client.publish("steady/a/phone/battery", BATTERY).unwrap();

    hub.run("device add a phone");
    eventually("the port to close", || (!is_open()).then_some(()));
    assert!(client.publish("steady/a/phone/battery", BATTERY).is_err());
    hub.stop();
}

#[test]
fn a_client_that_distrusts_the_certificate_or_does_without_tls_is_shown() {
    let mut hub = Hub::new();
    hub.configure("[tls]\nenabled = true");
    hub.launch(hub.command("run"));
    assert!(!Command::new("curl").args(["-s", "--noproxy", "*", &hub.http]).status().unwrap().success());
    assert!(Client::connect(&hub.mqtt.replace("mqtts", "mqtt"), None).is_err());
    for notice in ["Failed TLS handshakes", "unknown protocol"] {
        eventually(notice, || hub.run("status").contains(notice).then_some(()));
    }
}
