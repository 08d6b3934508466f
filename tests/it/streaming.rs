//! Live equals file, and nothing acknowledged is lost, by every way in.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::support::hub::{Hub, eventually, rows};
use crate::support::mqtt::{Client, Mosquitto};
use crate::support::wrist::{NEW_YEAR, messages, shared_columns, simulated};
use crate::support::{ok, shared, steady};

const PPP: &str = "data/motion/ppp/samples.csv.gz";
const TOPIC: &str = "steady/p/watch/accel";

#[track_caller]
fn assert_equals_file(hub: &Hub, recording: &Path) {
    let converted = ok(steady().arg("convert").arg(recording));
    let stored = || hub.command("export samples --subject p").output().unwrap().stdout;
    eventually("all samples", || (stored() == converted.as_bytes()).then_some(()));
    let scored = shared_columns(&ok(steady().arg("score").arg(recording)));
    assert!(scored.len() > 280);
    assert_eq!(shared_columns(&hub.run("export windows --subject p")), scored);
}

/// Shuffled, with a third of the messages sent twice.
fn disordered(recording: &Path, rng: &mut StdRng) -> Vec<String> {
    let mut all = messages(recording, 100);
    all.extend_from_within(..all.len() / 3);
    all.shuffle(rng);
    all
}

#[test]
fn a_replay_through_either_broker_and_an_import_give_the_rows_of_score() {
    let recording = shared!(PPP);
    let broker = Mosquitto::started();
    for arguments in [&[][..], &["--broker", &broker.url()]] {
        let mut hub = Hub::new();
        hub.start(arguments);
        ok(hub
            .command(&format!("simulate --speed 0 --subject p --broker {} --replay", hub.mqtt))
            .arg(&recording));
        assert_equals_file(&hub, &recording);
        hub.stop();
    }
    let hub = Hub::new();
    hub.import(&recording, "p");
    assert_equals_file(&hub, &recording);
}

/// Sends until each message is acknowledged, while the daemon is killed at seeded moments. A message
/// is never sent again once acknowledged, so whatever the daemon lost would stay lost.
fn send_through_kills(
    hub: &mut Hub,
    arguments: &[&str],
    all: &[String],
    rng: &mut StdRng,
    mut between: impl FnMut(usize),
) {
    let url = hub.mqtt.clone();
    let sent = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut client = None;
            for message in all {
                eventually("an acknowledgement", || {
                    let mut connected = client.take().or_else(|| Client::connect(&url, None).ok())?;
                    connected.publish(TOPIC, message).ok().map(|()| client = Some(connected))
                });
                sent.fetch_add(1, Ordering::Relaxed);
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        for kill in 0..6 {
            let after = kill * all.len() / 7 + rng.random_range(1..all.len() / 7);
            eventually("progress", || (sent.load(Ordering::Relaxed) >= after).then_some(()));
            hub.kill();
            between(kill);
            hub.start(arguments);
        }
    });
}

#[test]
fn disorder_and_kills_lose_and_double_nothing_through_the_embedded_broker() {
    let recording = shared!(PPP);
    let mut rng = StdRng::seed_from_u64(1);
    let mut hub = Hub::started();
    send_through_kills(&mut hub, &[], &disordered(&recording, &mut rng), &mut rng, |_| {});
    hub.kill();
    assert_equals_file(&hub, &recording);
    assert!(hub.run("status --check").contains("Integrity  ok"));
}

#[test]
fn disorder_kills_and_broker_restarts_lose_and_double_nothing_through_mosquitto() {
    let (recording, mut rng, mut hub, mut broker) =
        (shared!(PPP), StdRng::seed_from_u64(2), Hub::new(), Mosquitto::started());
    let url = broker.url();
    hub.start(&["--broker", &url]);
    let restart_broker = |kill| {
        if kill % 3 == 1 {
            broker.stop();
            broker.start();
        }
    };
    send_through_kills(
        &mut hub,
        &["--broker", &url],
        &disordered(&recording, &mut rng),
        &mut rng,
        restart_broker,
    );
    assert_equals_file(&hub, &recording);
    assert!(hub.metric(r#"steady_samples_repeated_total{value="same"}"#).unwrap() >= 24_000.0);
}

#[test]
fn a_broker_that_forgets_the_session_is_subscribed_to_again() {
    let mut hub = Hub::new();
    let mut broker = Mosquitto::started();
    hub.start(&["--broker", &broker.url()]);
    broker.stop();
    eventually("/readyz to fail", || (hub.get("/readyz").status == 503).then_some(()));
    assert_eq!((hub.get("/healthz").status, hub.metric("steady_mqtt_up")), (200, Some(0.0)));
    std::fs::remove_file(broker.dir.path().join("mosquitto.db")).unwrap();
    broker.start();
    eventually("/readyz", || (hub.get("/readyz").status == 200).then_some(()));
    let mut client = Client::connect(&broker.url(), None).unwrap();
    client.publish(TOPIC, vec![b' '; 6 << 20]).unwrap();
    client.publish(TOPIC, simulated(NEW_YEAR, 60)).unwrap();
    eventually("the message after an oversized one", || {
        (hub.metric("steady_samples_accepted_total") == Some(3000.0)).then_some(())
    });
    assert!(hub.run("status").contains("too_large") && hub.log().contains("forgotten this hub"));
    assert_eq!(hub.metric("steady_broker_sessions_lost_total"), Some(1.0));
}

#[test]
fn sigterm_stores_what_no_sender_was_waiting_for() {
    let mut hub = Hub::started();
    Client::connect(&hub.mqtt, None).unwrap().publish_at_most_once(TOPIC, simulated(NEW_YEAR, 20)).unwrap();
    eventually("the windows", || (hub.metric("steady_windows_total") == Some(6.0)).then_some(()));
    hub.stop();
    assert_eq!(rows(&hub.run("export windows --subject p")).len(), 7);
}

#[test]
fn two_values_for_one_instant_settle_alike_in_either_order_and_are_counted() {
    let hub = Hub::started();
    let body = |x: f64| format!(r#"{{"t":1767225600000,"hz":50,"x":[{x},0.5],"y":[0,0],"z":[1,1]}}"#);
    for (subject, values) in [("a", [0.25, -0.25]), ("b", [-0.25, 0.25])] {
        for x in values {
            hub.send(&format!("{subject}/watch/accel"), body(x));
            hub.run(&format!("export samples --subject {subject}"));
        }
        assert_eq!(
            hub.run(&format!("export samples --subject {subject}")),
            "time,x,y,z\n1767225600,-0.25,0,1\n1767225600.02,0.5,0,1\n"
        );
    }
    assert_eq!(hub.metric(r#"steady_samples_repeated_total{value="conflicting"}"#), Some(2.0));
}

#[test]
fn late_pieces_complete_the_windows_around_every_minute_boundary() {
    let hub = Hub::started();
    let mut rng = StdRng::seed_from_u64(3);
    hub.send("whole/watch/accel", simulated(NEW_YEAR + 50_000_000, 80));
    let mut seconds: Vec<i64> = (50..130).collect();
    seconds.shuffle(&mut rng);
    for second in seconds {
        hub.send("pieces/watch/accel", simulated(NEW_YEAR + second * 1_000_000, 1));
        assert_eq!(hub.get("/api/subjects/pieces").status, 200, "this settles each piece by itself");
    }
    assert_eq!(hub.run("export windows --subject pieces"), hub.run("export windows --subject whole"));
}

#[test]
fn two_daemons_split_the_subjects_of_one_broker() {
    let broker = Mosquitto::started();
    let mut hubs = [Hub::new(), Hub::new()];
    for (hub, subject) in hubs.iter_mut().zip(["east", "west"]) {
        hub.configure(&format!(
            "[mqtt]\ntopics = [\"steady/{subject}/#\"]\n[broker]\nurl = \"{}\"",
            broker.url()
        ));
        hub.start(&[]);
    }
    let mut client = Client::connect(&broker.url(), None).unwrap();
    for subject in ["east", "west"] {
        client
            .publish(&format!("steady/{subject}/watch/activity"), r#"{"date":"2026-01-05","steps":10}"#)
            .unwrap();
    }
    for (hub, subject) in hubs.iter().zip(["east", "west"]) {
        eventually("the message", || {
            (hub.metric("steady_messages_accepted_total") == Some(1.0)).then_some(())
        });
        let listed = hub.run("subject list");
        assert!(listed.lines().count() == 2 && listed.contains(subject), "{listed}");
    }
}

#[test]
fn an_outside_broker_is_reached_over_tls_with_a_password_that_is_never_shown() {
    let broker = Mosquitto::with(|dir| {
        let identity = steady::platform::tls::Identity::generate(dir, &[]).unwrap();
        ok(std::process::Command::new("mosquitto_passwd")
            .args(["-c", "-b"])
            .arg(dir.join("passwords"))
            .args(["hub", "open-sesame"]));
        format!(
            "certfile {}\nkeyfile {}\npassword_file {}/passwords\n",
            identity.certificate.display(),
            identity.key.display(),
            dir.display()
        )
    });
    let mut hub = Hub::new();
    let authority = broker.dir.path().join("authority.pem");
    let configure = |hub: &Hub, password: &str, trust: &str| {
        hub.configure(&format!(
            "[broker]\nurl = \"mqtts://hub:{password}@localhost:{}\"\n{trust}",
            broker.port
        ));
    };
    let trust = format!("ca_file = {authority:?}");
    for (password, trust, problem) in
        [("open-sesame", "", "certificate"), ("wrong-sesame", &trust, "NotAuthorized")]
    {
        configure(&hub, password, trust);
        hub.launch(hub.command("run"));
        eventually(problem, || hub.run("status").contains(problem).then_some(()));
        assert!(hub.get("/readyz").status == 503 && !(hub.log() + &hub.run("status")).contains("sesame"));
        hub.stop();
    }
    configure(&hub, "open-sesame", &trust);
    hub.start(&[]);
    let simulate = format!(
        "simulate --speed 0 --seconds 10 --broker mqtts://hub:open-sesame@localhost:{} --ca-file",
        broker.port
    );
    ok(hub.command(&simulate).arg(authority));
    eventually("the samples", || (hub.metric("steady_samples_accepted_total") == Some(500.0)).then_some(()));
}
