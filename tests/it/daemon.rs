//! Starting, refusing, holding, reloading and recovering.

use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixDatagram;

use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};
use steady_core::domain::time::{DAY, MINUTE, SECOND};

use crate::support::hub::{Hub, eventually, rows};
use crate::support::mqtt::Client;
use crate::support::wrist::{NEW_YEAR, simulated, this_second};
use crate::support::{fails, ok, repo, steady};

#[test]
fn a_second_daemon_and_an_open_listener_without_credentials_are_refused() {
    let mut hub = Hub::started();
    assert!(
        fails(&mut hub.command("run --http 127.0.0.1:0 --mqtt-listen 127.0.0.1:0"))
            .contains("already running")
    );
    for file in
        std::fs::read_dir(hub.data_dir()).unwrap().map(|entry| entry.unwrap().path()).chain([hub.data_dir()])
    {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?} is not private");
    }
    hub.stop();
    for open in ["--http 0.0.0.0:0 --mqtt-listen 127.0.0.1:0", "--http 127.0.0.1:0 --mqtt-listen 0.0.0.0:0"] {
        assert!(fails(&mut hub.command(&format!("run {open}"))).contains("needs credentials"));
    }
}

#[test]
fn bad_input_is_acknowledged_and_explained_and_costs_nothing_else() {
    let hub = Hub::started();
    let accel = |fields: &str| format!(r#"{{"t":1767225600000,"hz":50,{fields}}}"#);
    let tens = format!("{:?}", [9.8; 20]);
    let cases = [
        ("p/watch/accel", "{\"t\":".to_owned(), "malformed", "EOF"),
        ("p/watch/accel", accel(r#""x":[0,0],"y":[0],"z":[1,1]"#), "malformed", "differ in length"),
        ("p/watch/accel", accel(r#""x":[NaN],"y":[0],"z":[1]"#), "malformed", "expected value"),
        ("p/watch/accel", accel(r#""x":[1e999],"y":[0],"z":[1]"#), "bad_value", "beyond 40 g"),
        ("p/watch/accel", accel(r#""x":[null],"y":[0],"z":[1]"#), "malformed", "arrays of numbers"),
        ("p/watch/accel", accel(r#""x":[981],"y":[0],"z":[1]"#), "bad_value", "is the unit right"),
        ("p/watch/accel", accel(&format!(r#""x":{tens},"y":{0:?},"z":{0:?}"#, [0; 20])), "bad_value", "m/s2"),
        (
            "p/watch/accel",
            r#"{"t":1767225600,"hz":50,"x":[0],"y":[0],"z":[1]}"#.into(),
            "bad_time",
            "send milliseconds",
        ),
        ("p/watch/accel", format!("{{\"t\":{}", "[".repeat(100_000)), "malformed", "recursion limit"),
        ("p/watch/accel", " ".repeat(5 << 20), "too_large", "over 4 MB"),
        ("p/watch/accel", r#"{"latitude":48.8584}"#.into(), "malformed", "missing field"),
        (
            "p/watch/activity",
            r#"{"date":"2026-01-05","ambulatory_minutes":1441}"#.into(),
            "bad_value",
            "0 to 1440",
        ),
        (
            "p/watch/event",
            r#"{"t":1767225600000,"kind":"nap"}"#.into(),
            "bad_value",
            "freeze, note or rating",
        ),
        ("p/watch/voice", "secret words".into(), "malformed", "WAV"),
        ("p/watch/gyro", "{}".into(), "bad_topic", "the kind must be"),
        ("p/watch", "{}".into(), "bad_topic", "the topic must be"),
        ("p<b>/watch/accel", "{}".into(), "bad_id", "an id is"),
    ];
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    for (second, (topic, body, reason, detail)) in (0..).zip(&cases) {
        client.publish(&format!("steady/{topic}"), body).unwrap();
        let status = hub.run("status --refusals 1");
        assert!(
            status.lines().last().is_some_and(|line| line.contains(reason) && line.contains(detail)),
            "{topic}: {status}"
        );
        client.publish("steady/p/watch/accel", simulated(NEW_YEAR + second * SECOND, 1)).unwrap();
    }
    assert_eq!(rows(&hub.run("export samples --subject p")).len(), 50 * cases.len());
    assert_eq!(hub.metric(r#"steady_messages_refused_total{reason="bad_value"}"#), Some(5.0));
    hub.run("backup copy.db");
    let copy = String::from_utf8_lossy(&std::fs::read(hub.path("copy.db")).unwrap()).into_owned();
    assert!(copy.contains("[981]") && !copy.contains("48.8584") && !copy.contains("secret words"));
    assert!(!hub.log().contains("[981]"));
}

#[test]
fn devices_register_up_to_the_limit_which_a_reload_can_raise() {
    let mut hub = Hub::new();
    hub.configure("[limits]\ndevices = 1");
    hub.start(&[]);
    hub.send("a/watch/accel", simulated(NEW_YEAR, 1));
    let second = || hub.post("/ingest/b/watch/accel", simulated(NEW_YEAR, 1));
    assert!(second().body.contains("too_many_devices") && !hub.run("subject list").contains("\nb"));
    hub.configure("[limits]\ndevice = 2");
    hub.daemon.as_ref().unwrap().signal(Signal::HUP);
    eventually("the bad config to be named", || hub.log().contains("unknown field `device`").then_some(()));
    hub.configure("[limits]\ndevices = 2");
    hub.daemon.as_ref().unwrap().signal(Signal::HUP);
    eventually("the new limit", || (second().status == 200).then_some(()));
}

#[test]
fn data_from_the_future_is_held_across_a_restart_until_the_clock_agrees() {
    let mut hub = Hub::started();
    hub.send("p/watch/accel", simulated(this_second() + 400 * DAY, 1));
    hub.send("p/watch/accel", simulated(this_second() + 10 * MINUTE + 8 * SECOND, 1));
    assert_eq!(hub.metric("steady_messages_held_total"), Some(2.0));
    hub.kill();
    assert!(
        rows(&hub.run("export samples --subject p")).is_empty()
            && hub.run("status").contains("2 messages are dated in the future")
    );
    hub.start(&[]);
    eventually("the nearer one", || (rows(&hub.run("export samples --subject p")).len() == 50).then_some(()));
    assert_eq!(hub.metric("steady_held_messages"), Some(1.0));
}

#[test]
fn a_store_that_cannot_grow_stops_acknowledgements_until_it_can() {
    let hub = Hub::started();
    let limit = |bytes| {
        prlimit(
            Some(Pid::from_child(&hub.daemon.as_ref().unwrap().0)),
            Resource::Fsize,
            Rlimit { current: bytes, maximum: None },
        )
        .unwrap()
    };
    hub.send("p/watch/accel", simulated(NEW_YEAR, 10));
    limit(Some(4096));
    let url = hub.mqtt.clone();
    let waiting = std::thread::spawn(move || {
        // The broker may end the connection while it cannot store, and a sender then tries again.
        let send = || {
            Client::connect(&url, None)
                .unwrap()
                .publish("steady/p/watch/accel", simulated(NEW_YEAR + 10 * SECOND, 10))
        };
        eventually("an acknowledgement", || send().ok());
    });
    eventually("/readyz to fail", || (hub.get("/readyz").status == 503).then_some(()));
    assert_eq!(hub.post("/ingest/p/watch/accel", simulated(NEW_YEAR + 20 * SECOND, 10)).status, 503);
    assert!(
        !waiting.is_finished()
            && hub.log().contains("the disk is")
            && hub.get("/").body.contains("cannot store data")
    );
    limit(None);
    waiting.join().unwrap();
    hub.send("p/watch/accel", simulated(NEW_YEAR + 20 * SECOND, 10));
    assert_eq!((hub.get("/readyz").status, rows(&hub.run("export samples --subject p")).len()), (200, 1500));
}

#[test]
fn health_measures_reach_the_metrics_only_when_asked_for() {
    for asked in [false, true] {
        let mut hub = Hub::new();
        hub.configure(&format!("[metrics]\nhealth_measures = {asked}"));
        hub.start(&[]);
        hub.send("p/chest/battery", r#"{"percent":40}"#);
        let still = format!(
            r#"{{"t":{},"hz":20,"x":{1:?},"y":{1:?},"z":{2:?}}}"#,
            this_second() / 1000 - 10_000,
            [0; 200],
            [1; 200]
        );
        hub.send("p/watch/accel", still);
        assert_eq!(hub.get("/metrics").body.contains("steady_surprise{"), asked);
        assert!(hub.metric(r#"steady_device_last_sample_age_seconds{device="watch",subject="p"}"#).is_some());
        assert_eq!(hub.metric(r#"steady_device_battery_ratio{device="chest",subject="p"}"#), Some(0.4));
    }
}

#[test]
fn systemd_hears_ready_the_watchdog_and_stopping() {
    let mut hub = Hub::new();
    let socket = UnixDatagram::bind(hub.path("notify")).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    let mut command = std::process::Command::new("sh");
    let run = hub.command("run");
    command.args(["-c", "WATCHDOG_PID=$$ exec \"$0\" run"]).arg(run.get_program());
    command.envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("NOTIFY_SOCKET", hub.path("notify")).env("WATCHDOG_USEC", "600000");
    hub.launch(command);
    let mut heard = std::iter::repeat_with(|| {
        let mut datagram = [0; 64];
        let length = socket.recv(&mut datagram).unwrap();
        String::from_utf8_lossy(&datagram[..length]).trim().to_owned()
    });
    assert_eq!(heard.by_ref().take(3).collect::<Vec<_>>(), ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]);
    hub.daemon.as_ref().unwrap().signal(Signal::TERM);
    assert_eq!(heard.find(|state| state != "WATCHDOG=1").unwrap(), "STOPPING=1");
}

#[test]
fn every_key_in_the_commented_config_is_real_and_a_typo_is_named_without_its_value() {
    let hub = Hub::new();
    let shipped = std::fs::read_to_string(repo("config/steady.toml")).unwrap();
    ok(steady().arg("check-config").arg(repo("config/steady.toml")));
    let uncommented: Vec<&str> = shipped
        .lines()
        .filter(|line| !line.starts_with("# "))
        .map(|line| line.trim_start_matches('#'))
        .collect();
    toml::from_str::<steady::config::Config>(&uncommented.join("\n")).unwrap();
    hub.configure("[broker]\nurl = \"mqtt://localhost\"\npasword = \"hunter2\"");
    let message = fails(&mut hub.command("check-config"));
    assert!(
        message.contains("line 4") && message.contains("pasword") && !message.contains("hunter2"),
        "{message}"
    );
    assert_eq!(hub.command("run --no-such-flag").output().unwrap().status.code(), Some(2));
}

#[test]
fn a_route_takes_a_topic_in_any_alphabet() {
    let mut hub = Hub::new();
    hub.configure(
        "[[route]]\ntopic = \"été/+\"\nformat = \"home-assistant\"\nsubject = \"p\"\ndevice = \"band\"",
    );
    hub.start(&[]);
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    ["ünknown", "été/state"].iter().for_each(|topic| client.publish(topic, "1200").unwrap());
    assert!(
        hub.run("export activity --subject p").contains(",1200") && hub.run("status").contains("bad_topic")
    );
}

#[test]
fn clients_that_stall_flood_or_overrun_leave_a_wearer_unharmed() {
    let hub = Hub::started();
    let stall = |url: &str, beginning: &[u8]| {
        let mut stream = TcpStream::connect(url.split_once("://").unwrap().1).unwrap();
        stream.write_all(beginning).unwrap();
        stream
    };
    let request = b"POST /ingest/s/watch/accel HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n{";
    let _stalled: Vec<_> =
        (0..20).flat_map(|_| [stall(&hub.http, request), stall(&hub.mqtt, &[0x10, 100, 0])]).collect();
    Client::connect(&hub.mqtt, None)
        .unwrap()
        .publish("steady/big/watch/accel", vec![b' '; 33 << 20])
        .unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut flood = Client::connect(&hub.mqtt, None).unwrap();
            let body = simulated(NEW_YEAR, 1);
            for body in [&body[..], b"{"].into_iter().cycle().take(10_000) {
                flood.publish_at_most_once("steady/flood/watch/accel", body).unwrap();
            }
            flood.publish("steady/flood/watch/accel", body).unwrap();
        });
        (0..30).for_each(|second| hub.send("p/watch/accel", simulated(NEW_YEAR + second * SECOND, 1)));
    });
    assert_eq!(
        ["p", "flood"].map(|name| rows(&hub.run(&format!("export samples --subject {name}"))).len()),
        [1500, 50]
    );
    let status = hub.run("status");
    assert!(status.contains("5000 malformed") && status.contains("1 too_large"), "{status}");
}
