//! Home Assistant, the carer's webhook, and the central broker.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::hub::{Hub, Process, eventually};
use crate::support::mqtt::Mosquitto;
use crate::support::wrist::{NEW_YEAR, simulated, this_second};
use crate::support::{ok, reference};

#[test]
fn a_central_broker_that_was_down_for_a_simulated_week_gets_every_summary() {
    let mut hub = Hub::new();
    let mut central = Mosquitto::started();
    central.stop();
    hub.configure(&format!("[forward]\nurl = \"{}\"", central.url()));
    hub.start(&[]);
    let send = |hub: &Hub, day: u8, minutes: u8| {
        hub.send(
            "p/band/activity",
            format!(r#"{{"date":"2026-01-{day:02}","ambulatory_minutes":{minutes}}}"#),
        )
    };
    (5..12).for_each(|day| send(&hub, day, day));
    eventually("the outbox to fill", || (hub.metric("steady_queue_summaries") == Some(7.0)).then_some(()));
    assert_eq!(hub.get("/readyz").status, 200);
    hub.kill();
    central.start();
    hub.start(&[]);
    let week = || {
        central
            .retained("steady-summary/+/p/week/2026-W02")
            .pop()
            .map(|(_, body)| serde_json::from_str::<Value>(&body).unwrap()["minutes"].to_string())
    };
    assert_eq!(eventually("the week", week), "[5.0,6.0,7.0,8.0,9.0,10.0,11.0]");
    assert_eq!(central.retained("steady-summary/+/p/day/+").len(), 7);
    send(&hub, 6, 60);
    eventually("the revised week", || week().filter(|minutes| minutes.contains("60.0")));
    eventually("the outbox to empty", || (hub.metric("steady_queue_summaries") == Some(0.0)).then_some(()));
}

#[test]
fn home_assistant_discovers_each_sensor_and_sees_the_hub_go() {
    let mut hub = Hub::started();
    let broker = Mosquitto::started();
    hub.send("p/watch/accel", simulated(this_second() - 30_000_000, 30));
    hub.stop();
    let mut listen = Command::new("mosquitto_sub");
    listen.args([
        "-h",
        "127.0.0.1",
        "-p",
        &broker.port.to_string(),
        "-t",
        "steady-hub/+/p/watch",
        "-c",
        "-i",
        "home",
        "-q",
        "1",
    ]);
    assert!(Command::new(listen.get_program()).args(listen.get_args()).arg("-E").status().unwrap().success());
    hub.configure(&format!("[home_assistant]\nurl = \"{}\"", broker.url()));
    hub.start(&[]);
    let mut listener = Process(listen.args(["-C", "1", "-W", "80"]).stdout(Stdio::piped()).spawn().unwrap());
    let state: Value = serde_json::from_reader(listener.0.stdout.take().unwrap()).unwrap();
    let configs: Vec<Value> = broker
        .retained("homeassistant/sensor/#")
        .iter()
        .map(|(_, body)| serde_json::from_str(body).unwrap())
        .collect();
    assert!(configs.len() == 7 && state["last_data"].is_string());
    for config in &configs {
        let key = config["value_template"]
            .as_str()
            .unwrap()
            .trim_start_matches("{{ value_json.")
            .trim_end_matches(" }}");
        assert!(state.get(key).is_some(), "{key} is not in {state}");
    }
    let availability =
        || broker.retained(configs[0]["availability_topic"].as_str().unwrap()).pop().map(|(_, body)| body);
    assert_eq!(availability().as_deref(), Some("online"));
    hub.stop();
    eventually("the will", || availability().filter(|body| body == "offline"));

    hub.run("subject erase p --yes");
    hub.start(&[]);
    eventually("the sensors to go", || broker.retained("homeassistant/sensor/#").is_empty().then_some(()));
}

#[test]
fn a_carer_is_told_once_of_silence_and_of_a_low_battery() {
    let mut hub = Hub::started();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    hub.send("p/watch/accel", simulated(NEW_YEAR, 30));
    hub.send("p/watch/battery", r#"{"percent":9}"#);
    hub.stop();
    hub.configure(&format!(
        "[alerts]\nsilent_hours = 0.0001\nwebhook = \"http://{}/secret-topic\"",
        server.local_addr().unwrap()
    ));
    server.set_nonblocking(true).unwrap();
    let receive = |status: &str| {
        let mut stream = BufReader::new(eventually("a notice", || server.accept().ok()).0);
        let head: Vec<String> =
            stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let mut body =
            vec![
                0;
                head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap()
            ];
        stream.read_exact(&mut body).unwrap();
        write!(stream.get_mut(), "HTTP/1.1 {status}\r\ncontent-length: 0\r\n\r\n").unwrap();
        String::from_utf8(body).unwrap()
    };
    hub.start(&[]);
    receive("500 Oops");
    let mut told = [receive("200 OK"), receive("200 OK")];
    told.sort();
    assert!(
        told[0] == "p/watch: Battery at 9%. Charge it." && told[1].starts_with("p/watch: Last data"),
        "{told:?}"
    );
    hub.send("z/watch/battery", r#"{"percent":3}"#);
    assert!(!hub.log().contains("secret-topic"));
    hub.stop();
    hub.start(&[]);
    // Devices are taken in order, so a repeat about the first would come before this.
    assert_eq!(receive("200 OK"), "z/watch: Battery at 3%. Charge it.");
}

#[test]
fn the_fhir_export_is_valid_to_an_independent_library() {
    let hub = Hub::started();
    hub.send("p/watch/accel", simulated(NEW_YEAR + 12 * 3_600_000_000, 600));
    hub.send("p/band/activity", r#"{"date":"2026-01-02","steps":4000}"#);
    std::fs::write(hub.path("days.json"), hub.run("export days --subject p --format fhir")).unwrap();
    let observations = ok(reference("fhir_bundle.py").arg(hub.path("days.json")));
    assert!(observations.trim().parse::<u32>().unwrap() >= 3);
}
