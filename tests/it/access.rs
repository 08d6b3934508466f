//! Who may do what, on every route and topic.

use base64::Engine;

use crate::support::hub::{Hub, eventually, request};
use crate::support::mqtt::Client;
use crate::support::ok;
use crate::support::wrist::{NEW_YEAR, simulated};

fn secret_of(printed: &str) -> String {
    printed.lines().next().unwrap().trim_start_matches("Secret: ").to_owned()
}

fn basic(name: &str, password: &str) -> String {
    format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(format!("{name}:{password}")))
}

fn sign_in(hub: &Hub, name: &str, password: &str) -> crate::support::hub::Answer {
    let form = [("Content-Type", "application/x-www-form-urlencoded")];
    request(
        "POST",
        &format!("{}/sign-in", hub.http),
        &form,
        format!("name={name}&password={password}").as_bytes(),
    )
    .unwrap()
}

/// Fails if the source has a route that none of `paths` matches.
fn assert_all_are_listed(paths: Vec<&str>) {
    let matches = |route: &str, path: &str| {
        let route = route.split('/');
        let path = path.split('?').next().unwrap().split('/');
        route.clone().count() == path.clone().count()
            && route.zip(path).all(|(a, b)| a == b || a.starts_with('{'))
    };
    for file in ["mod.rs", "api.rs", "pages/mod.rs", "pages/manage/mod.rs"] {
        let source = std::fs::read_to_string(crate::support::repo("src/web").join(file)).unwrap();
        for route in source.split(".route(").skip(1).map(|rest| rest.split('"').nth(1).unwrap()) {
            assert!(paths.iter().any(|path| matches(route, path)), "{route} is not tried");
        }
    }
}

#[test]
fn each_caller_reaches_exactly_its_own_routes_and_topics() {
    let mut hub = Hub::started();
    let accel = simulated(NEW_YEAR, 10);
    ["a", "b"].iter().for_each(|subject| hub.send(&format!("{subject}/watch/accel"), &accel));
    hub.stop();
    let made = [
        "device add a watch",
        "token add prometheus",
        "user add family --subject a",
        "user add doctor",
        "user add boss --admin",
    ]
    .map(|command| secret_of(&hub.run(command)));
    let [device, token, family, doctor, boss] = &made;
    hub.start(&[]);
    let cookie = |name, password| {
        sign_in(&hub, name, password).headers["set-cookie"]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .to_owned()
    };
    let callers = [
        ("nobody", ("X-Nothing", String::new())),
        ("wrong", ("Authorization", "Bearer aaaaaaaaaaaaaaaaaaaaaaaa".into())),
        ("device", ("Authorization", format!("Bearer {device}"))),
        ("token", ("Authorization", format!("Bearer {token}"))),
        ("family", ("Cookie", cookie("family", family))),
        ("doctor", ("Cookie", cookie("doctor", doctor))),
        ("boss", ("Cookie", cookie("boss", boss))),
    ];
    let (everyone, dose) =
        ("nobody wrong device token family doctor", br#"{"t":1767225600000,"kind":"dose"}"#);
    let mut routes: Vec<(&str, String, &[u8], &str)> = vec![
        ("GET", "/healthz".into(), b"", everyone),
        ("GET", "/readyz".into(), b"", everyone),
        ("GET", "/sign-in".into(), b"", everyone),
        ("GET", "/style.css".into(), b"", everyone),
        ("GET", "/live.js".into(), b"", everyone),
        ("GET", "/forms.js".into(), b"", everyone),
        ("GET", "/report.js".into(), b"", everyone),
        ("GET", "/record.js".into(), b"", everyone),
        ("GET", "/checks.js".into(), b"", everyone),
        ("GET", "/hand.js".into(), b"", everyone),
        ("GET", "/outbox.js".into(), b"", everyone),
        ("GET", "/setup?code=guess".into(), b"", ""),
        ("POST", "/setup".into(), b"code=&name=x&password=0123456789", ""),
        ("GET", "/now".into(), b"", "family doctor"),
        ("GET", "/settings".into(), b"", "family doctor"),
        ("POST", "/settings".into(), b"", "family doctor"),
        ("GET", "/authority.pem".into(), b"", "device token family doctor"),
        ("GET", "/metrics".into(), b"", "token doctor"),
        ("GET", "/".into(), b"", "family doctor"),
        ("GET", "/api/subjects".into(), b"", "family doctor"),
        ("POST", "/ingest/a/watch/accel".into(), &accel, "device"),
        ("POST", "/steady/a/watch/event".into(), dose, "device"),
        ("POST", "/ingest/a/other/accel".into(), &accel, ""),
        ("POST", "/ingest/b/watch/accel".into(), &accel, ""),
    ];
    for (subject, allowed) in [("a", "family doctor"), ("b", "doctor"), ("nobody", "doctor")] {
        let pages = [
            "",
            "/day",
            "/live",
            "/live/now",
            "/weeks",
            "/doses",
            "/checks",
            "/report",
            "/diary",
            "/medicines",
        ]
        .map(|page| format!("/people/{subject}{page}"));
        let api = ["", "/live", "/minutes", "/days", "/weeks", "/dose-response", "/events", "/checks/voice"]
            .map(|part| format!("/api/subjects/{subject}{part}"));
        routes.extend(pages.into_iter().chain(api).map(|path| ("GET", path, &b""[..], allowed)));
        routes.extend(
            ["entries", "entries/99", "checks/voice", "checks/voice/99/remove", "undo", "diary"]
                .map(|form| ("POST", format!("/people/{subject}/{form}"), &b"kind=dose"[..], allowed)),
        );
        routes.push(("POST", format!("/api/subjects/{subject}/events"), dose, allowed));
        routes.extend(
            ["PUT", "DELETE"]
                .map(|method| (method, format!("/api/subjects/{subject}/events/99"), &dose[..], allowed)),
        );
    }
    let of_hub = ["people", "users", "alerts", "backup"].map(|page| format!("/settings/{page}"));
    let of_person =
        ["settings", "medicines/change", "devices", "upload", "upload/progress", "download", "forget"]
            .map(|page| format!("/people/a/{page}"));
    for path in of_hub.into_iter().chain(of_person) {
        routes.extend(["GET", "POST"].map(|method| (method, path.clone(), &b""[..], "boss")));
    }
    assert_all_are_listed(routes.iter().map(|(_, path, ..)| path.as_str()).chain(["/sign-out"]).collect());
    for (method, path, body, allowed) in &routes {
        // An administrator may do whatever a user of all subjects may.
        let allowed = allowed.replace("doctor", "doctor boss");
        for (name, (header, value)) in &callers {
            let headers = [(*header, value.as_str()), ("Content-Type", "application/x-www-form-urlencoded")];
            let status = request(method, &format!("{}{path}", hub.http), &headers, body).unwrap().status;
            assert!(
                status < 500 && [401, 403].contains(&status) != allowed.contains(name),
                "{name}: {method} {path} gave {status}"
            );
        }
    }
    let get = |path: &str, header: &str, value: &str| {
        request("GET", &format!("{}{path}", hub.http), &[(header, value)], b"").unwrap()
    };
    assert!(!get("/", "Cookie", &callers[4].1.1).body.contains("/people/b"));
    assert!(!get("/api/subjects", "Authorization", &basic("family", family)).body.contains("\"b\""));

    for password in [None, Some("wrong"), Some(token.as_str()), Some(doctor)] {
        assert!(Client::connect(&hub.mqtt, password).is_err());
    }
    let connect = || Client::connect(&hub.mqtt, Some(device)).unwrap();
    for (topic, allowed) in
        [("steady/a/watch/accel", true), ("steady/a/other/accel", false), ("steady/b/watch/accel", false)]
    {
        assert_eq!(connect().publish(topic, &accel).is_ok(), allowed, "{topic}");
    }
    assert!(!connect().subscribe("steady/a/watch/#").unwrap());
    let shown = hub.log()
        + &hub.run("status")
        + &String::from_utf8_lossy(&std::fs::read(hub.data_dir().join("steady.db")).unwrap());
    assert!(made.iter().all(|secret| !shown.contains(secret.as_str())));
}

#[test]
fn the_first_secret_locks_a_running_hub_and_revoking_it_does_not_unlock_it() {
    let hub = Hub::started();
    let publish = |client: &mut Client| client.publish("steady/a/watch/accel", simulated(NEW_YEAR, 1));
    let mut anonymous = Client::connect(&hub.mqtt, None).unwrap();
    publish(&mut anonymous).unwrap();
    let output = hub.command("device add a watch").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("every listener requires credentials"));
    eventually("the anonymous sender to be dropped", || publish(&mut anonymous).err());
    let mut device =
        Client::connect(&hub.mqtt, Some(&secret_of(&String::from_utf8_lossy(&output.stdout)))).unwrap();
    publish(&mut device).unwrap();
    hub.run("device revoke a watch");
    eventually("the revoked sender to be dropped", || publish(&mut device).err());
    assert!(hub.get("/metrics").status == 401 && Client::connect(&hub.mqtt, None).is_err());
}

#[test]
fn foreign_hosts_and_origins_and_repeated_guesses_are_refused() {
    let hub = Hub::started();
    let status = |method, header: (&str, &str)| {
        request(method, &format!("{}/ingest/a/watch/battery", hub.http), &[header], br#"{"percent":5}"#)
            .unwrap()
            .status
    };
    assert_eq!(
        [("Host", "rebound.example"), ("Origin", "https://other.example"), ("Origin", "null")]
            .map(|header| status("POST", header)),
        [403; 3]
    );
    assert_eq!(
        [("Host", "localhost:1"), ("Origin", hub.http.as_str())].map(|header| status("POST", header)),
        [200; 2]
    );

    let password = secret_of(&hub.run("user add family"));
    eventually("the lock", || (hub.get("/").status == 401).then_some(()));
    assert_eq!(sign_in(&hub, "family", &password).status, 303);
    let guesses: Vec<u16> = (0..11).map(|_| sign_in(&hub, "family", "a-wrong-guess").status).collect();
    assert_eq!((guesses[9], guesses[10], sign_in(&hub, "family", &password).status), (401, 429, 429));
}

#[test]
fn opening_the_network_gives_tls_on_both_listeners_that_other_clients_accept() {
    let mut hub = Hub::new();
    let opened = hub.run("network open --host 127.0.0.1 --user family");
    assert!(opened.contains('█') && opened.contains("https://127.0.0.1:9484"));
    let settings = hub.run("device add a phone --format sensor-logger");
    assert!(
        settings.contains("https://127.0.0.1:9484/ingest/a/phone/sensor-logger") && settings.contains("8883"),
        "{settings}"
    );
    // The test stays on loopback, where TLS must be asked for.
    hub.configure("[tls]\nenabled = true");
    hub.launch(hub.command("run"));
    let authority = hub.data_dir().join("authority.pem");
    let mut curl = std::process::Command::new("curl");
    curl.args([
        "-sSf",
        "--noproxy",
        "*",
        "-u",
        &format!("family:{}", secret_of(&opened)),
        &format!("{}/authority.pem", hub.http),
        "--cacert",
    ])
    .arg(&authority);
    assert_eq!(ok(&mut curl), std::fs::read_to_string(&authority).unwrap());
    let mut publish = std::process::Command::new("mosquitto_pub");
    publish.args([
        "-L",
        &format!(
            "mqtts://a:{}@{}/steady/a/phone/battery",
            secret_of(&settings),
            hub.mqtt.replace("mqtts://127.0.0.1", "localhost")
        ),
    ]);
    ok(publish.args(["-q", "1", "-m", r#"{"percent":77}"#, "--cafile"]).arg(authority));
    assert!(hub.run("device list").contains("77%"));
}
