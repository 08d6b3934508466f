//! The files in deploy/, each given to the real program that reads it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use steady::store::Store;
use steady_core::domain::time::SECOND;
use steady_core::simulate::routine::{Doing, Routine};
use steady_core::simulate::wrist::Wearer;

use crate::support::hub::{Hub, Process, eventually, request};
use crate::support::mqtt::{Client, Mosquitto, free_port};
use crate::support::wrist::this_second;
use crate::support::{fails, ok, repo};

/// A file of deploy/, with the edits that an operator would make. Each must apply.
#[track_caller]
fn shipped(path: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(fs::read_to_string(repo("deploy").join(path)).unwrap(), |text, (from, to)| {
        assert!(text.contains(from), "{path} lacks {from}");
        text.replace(from, to)
    })
}

fn words<'a>(text: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(prefix))
        .collect()
}

/// Prometheus on the shipped files. Only the port and the intervals differ.
struct Prometheus {
    url: String,
    _process: Process,
}

impl Prometheus {
    fn scraping(hub: &Hub, token: &str) -> Prometheus {
        let dir = hub.path("prometheus");
        let port = hub.http.rsplit_once(':').unwrap().1;
        fs::create_dir_all(dir.join("hubs/home")).unwrap();
        for (name, edits) in [
            ("prometheus.yml", &[("30s", "2s")][..]),
            ("steady.rules.yml", &[]),
            ("hubs/home/target.yml", &[("9484", port)]),
        ] {
            fs::write(dir.join(name), shipped(&format!("prometheus/{name}"), edits)).unwrap();
        }
        fs::write(dir.join("hubs/home/token"), token).unwrap();
        fs::copy(hub.data_dir().join("authority.pem"), dir.join("hubs/home/authority.pem")).unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = Command::new("prometheus");
        command.current_dir(dir).args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        command.args(["--web.listen-address", &address]).stderr(Stdio::null());
        Prometheus { url: format!("http://{address}"), _process: Process(command.spawn().unwrap()) }
    }

    /// Null until it has started.
    fn ask(&self, path: &str, pairs: &[(&str, &str)]) -> Value {
        let url = url::Url::parse_with_params(&format!("{}/api/v1/{path}", self.url), pairs).unwrap();
        let Some(answer) = request("GET", url.as_str(), &[], b"").ok().filter(|answer| answer.status != 503)
        else {
            return Value::Null;
        };
        assert_eq!(answer.status, 200, "{pairs:?}: {}", answer.body);
        serde_json::from_str::<Value>(&answer.body).unwrap()["data"].take()
    }

    /// The first value that is a number.
    fn value(&self, query: &str) -> Option<f64> {
        let answer = self.ask("query", &[("query", query)]);
        let mut values = answer["result"].as_array()?.iter().map(|series| series["value"][1].as_str());
        values.find_map(|value| value?.parse().ok().filter(|value: &f64| value.is_finite()))
    }
}

/// Gives a device the report that the Bluetooth supervisor would store.
fn give_link(hub: &Hub) {
    let link = steady_core::domain::device::Link { connected: true, loss: Some(0.01), ..Default::default() };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open(&hub.data_dir()).await.unwrap();
        store.set_link(store.devices().await.unwrap()[0].id, &link).await.unwrap();
        store.close().await;
    });
}

#[test]
fn prometheus_scrapes_by_token_and_tls_and_has_data_for_every_panel_and_rule() {
    let mut hub = Hub::new();
    hub.configure("[tls]\nenabled = true\n[metrics]\nhealth_measures = true");
    let settings = hub.run("device add ada watch");
    let secret = settings.lines().next().unwrap().trim_start_matches("Secret: ");
    let token = hub.run("token add prometheus");
    give_link(&hub);
    hub.launch(hub.command("run"));
    let prometheus = Prometheus::scraping(&hub, &token);
    let curl = |secret: &str, path: &str| {
        let mut curl = Command::new("curl");
        curl.args(["-sSf", "--noproxy", "*", "--oauth2-bearer", secret.trim(), "--cacert"]);
        curl.arg(hub.data_dir().join("authority.pem")).arg(format!("{}{path}", hub.http));
        curl
    };
    let send = |kind: &str, body: &[u8]| {
        fs::write(hub.path("body"), body).unwrap();
        let mut post = curl(secret, &format!("/ingest/ada/watch/{kind}"));
        ok(post.args(["-X", "POST", "-T"]).arg(hub.path("body")));
    };
    send("battery", br#"{"percent":10}"#);
    eventually("a scrape", || prometheus.value(r#"up{job="steady",instance="home"} == 1"#));

    let mut queries = Vec::new();
    for name in ["hub", "fleet"] {
        let edits = [("$hub", "home"), ("$__rate_interval", "2m")];
        let board: Value =
            serde_json::from_str(&shipped(&format!("grafana/dashboards/{name}.json"), &edits)).unwrap();
        for panel in board["panels"].as_array().unwrap() {
            let source = format!("uid: {}\n", panel["datasource"]["uid"].as_str().unwrap());
            assert!(shipped("grafana/provisioning/datasources/steady.yml", &[]).contains(&source));
            let targets = panel["targets"].as_array().unwrap();
            queries.extend(targets.iter().map(|target| target["expr"].as_str().unwrap().to_owned()));
        }
        let variable = board["templating"]["list"][0]["query"].as_str().unwrap();
        let (series, label) = variable["label_values(".len()..variable.len() - 1].rsplit_once(", ").unwrap();
        assert_eq!(prometheus.ask(&format!("label/{label}/values"), &[("match[]", series)]), json!(["home"]));
    }
    assert!(queries.len() > 40);
    // Rates need data to arrive between scrapes, and tremor is judged only in a wearer who is sitting.
    let is_seated = |seed: &u64| {
        [-20, 0, 30]
            .iter()
            .all(|s| Routine::Tour.episode(*seed, this_second() + s * SECOND).doing == Doing::Sitting)
    };
    let wearer = Wearer { seed: (0..).find(is_seated).unwrap(), hz: 50, routine: Routine::Tour };
    let mut sent_until = this_second() - 20 * SECOND;
    for query in &queries {
        eventually(query, || {
            let now = this_second();
            if now > sent_until {
                send("accel", &steady_core::wire::message::encode_accel(&wearer.samples(sent_until..now)));
                sent_until = now;
            }
            prometheus.value(query)
        });
    }

    let pending = r#"count by (alertname) (ALERTS{job="steady",alertname!="SteadyDiskLow"})"#;
    let alerts = eventually("the low battery", || {
        let alerts = prometheus.ask("query", &[("query", pending)])["result"].take();
        alerts.to_string().contains("SteadyBatteryLow").then_some(alerts)
    });
    assert_eq!(alerts.as_array().unwrap().len(), 1, "nothing else is wrong: {alerts}");
    for rule in prometheus.ask("rules", &[])["groups"][0]["rules"].as_array().unwrap() {
        assert!(rule["health"] == "ok" && rule["annotations"]["action"].is_string(), "{rule}");
        assert!(!rule["alerts"].to_string().contains("error expanding"), "{rule}");
        for metric in words(rule["query"].as_str().unwrap(), "steady_") {
            assert!(prometheus.value(metric).is_some(), "the daemon has no {metric}");
        }
    }

    ok(curl(&token, "/metrics").arg("-o").arg(hub.path("metrics")));
    ok(Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(fs::File::open(hub.path("metrics")).unwrap()));
    let [metrics, manual] = [hub.path("metrics"), repo("docs/reference/metrics.md")]
        .map(|path| fs::read_to_string(path).unwrap());
    let types: String = metrics.split_inclusive('\n').filter(|line| line.starts_with("# TYPE")).collect();
    let undocumented = &words(&types, "steady_") - &words(&manual, "steady_");
    assert!(undocumented.is_empty(), "docs/reference/metrics.md lacks {undocumented:?}");

    hub.run("token remove prometheus");
    eventually("the scrape to be refused", || prometheus.value("up == 0"));
}

#[test]
fn each_alert_fires_on_its_own_fault_alone() {
    ok(Command::new("promtool").args(["test", "rules"]).arg(repo("deploy/prometheus/steady.rules.test.yml")));
    let [rules, tests] =
        ["rules", "rules.test"].map(|name| shipped(&format!("prometheus/steady.{name}.yml"), &[]));
    assert_eq!(words(&rules, "Steady"), words(&tests, "Steady"));
}

#[test]
fn the_unit_is_valid_and_exposes_little() {
    let dir = tempfile::tempdir().unwrap();
    let unit = dir.path().join("steady.service");
    fs::write(&unit, shipped("steady.service", &[("/usr/bin/steady", env!("CARGO_BIN_EXE_steady"))]))
        .unwrap();
    let analyze = |arguments: &[&str]| {
        let output = Command::new("systemd-analyze").args(arguments).arg(&unit).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{said}");
        said
    };
    // An unknown key is only a warning.
    let warnings = analyze(&["verify", "--man=no"]);
    assert!(!warnings.contains("steady"), "{warnings}");
    // The threshold is in tenths.
    analyze(&["security", "--offline=true", "--threshold=20"]);
}

const PASSWORD: &str = "a-test-password";

/// The shipped config and ACL, on loopback. Its plain listener is the one that `Mosquitto` adds.
fn shipped_broker(hub_id: &str, tls_port: u16) -> Mosquitto {
    Mosquitto::with(|dir| {
        fs::create_dir(dir.join("certs")).unwrap();
        steady::platform::tls::Identity::generate(&dir.join("certs"), &[]).unwrap();
        fs::write(dir.join("steady.acl"), shipped("mosquitto/steady.acl", &[("HUB_ID", hub_id)])).unwrap();
        let users = ["steady", "ada-watch", "hub-ada", "clinic"].map(|user| format!("{user}:{PASSWORD}\n"));
        fs::write(dir.join("steady.passwd"), users.concat()).unwrap();
        ok(Command::new("mosquitto_passwd").arg("-U").arg(dir.join("steady.passwd")));
        let edits = [
            ("/etc/mosquitto", dir.to_str().unwrap()),
            ("listener 1883 127.0.0.1", ""),
            ("listener 8883", &format!("listener {tls_port} 127.0.0.1")),
        ];
        shipped("mosquitto/steady.conf", &edits)
    })
}

/// The config of a connection to that broker's TLS listener.
fn connection(broker: &Mosquitto, tls_port: u16, user: &str) -> String {
    let authority = broker.dir.path().join("certs/authority.pem");
    format!("url = \"mqtts://{user}:{PASSWORD}@localhost:{tls_port}\"\nca_file = {authority:?}\n")
}

#[test]
fn the_broker_keeps_a_day_of_messages_through_its_own_restart() {
    let mut hub = Hub::new();
    let tls_port = free_port();
    let mut broker = shipped_broker("none", tls_port);
    hub.configure(&format!("[broker]\n{}", connection(&broker, tls_port, "steady")));
    hub.start(&[]);
    hub.stop();
    // A day's count of messages, with one sample in each to keep this quick.
    let mut wearer = hub.command("simulate --subject ada --seconds 86400 --speed 0 --rate 1 --broker");
    ok(wearer.arg(format!("mqtt://ada-watch:{PASSWORD}@127.0.0.1:{}", broker.port)));
    broker.stop();
    broker.start();
    hub.start(&[]);
    eventually("the backlog", || hub.metric("steady_samples_accepted_total").filter(|&n| n >= 86_400.0));
    assert_eq!(hub.run("export samples --subject ada").lines().count(), 1 + 86_400);
}

#[test]
fn the_acl_holds_each_client_to_its_own_topics() {
    let mut hub = Hub::new();
    let tls_port = free_port();
    let hub_id = tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(async { Store::create(&hub.data_dir()).await.unwrap().hub_id().await.unwrap() });
    let broker = shipped_broker(&hub_id, tls_port);
    let [input, output] = ["steady", "hub-ada"].map(|user| connection(&broker, tls_port, user));
    hub.configure(&format!("[broker]\n{input}[forward]\n{output}"));
    hub.start(&[]);
    assert!(Client::connect(&broker.url(), None).is_err());
    let client = |program: &str, user: &str, topic: &str| {
        let mut command = Command::new(program);
        command.args(["-h", "127.0.0.1", "-p", &broker.port.to_string(), "-V", "5", "-q", "1"]);
        command.args(["-u", user, "-P", PASSWORD, "-t", topic]);
        command
    };
    for (user, topic, is_allowed) in [
        ("ada-watch", "steady/bob/watch/activity", false),
        ("ada-watch", "steady/ada/phone/activity", false),
        ("clinic", "steady/bob/watch/activity", false),
        ("hub-ada", "steady-summary/another/ada/day/2026-01-05", false),
        ("ada-watch", "steady/ada/watch/activity", true),
    ] {
        let body = r#"{"date":"2026-01-05","ambulatory_minutes":41}"#;
        let said = client("mosquitto_pub", user, topic).args(["-r", "-m", body]).output().unwrap().stderr;
        let said = String::from_utf8(said).unwrap();
        assert!(
            if is_allowed { said.is_empty() } else { said.contains("Not authorized") },
            "{topic}: {said}"
        );
    }
    let first = |user, topic, seconds| {
        let output = client("mosquitto_sub", user, topic).args(["-v", "-C", "1", "-W", seconds]).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(first("clinic", "#", "60").starts_with(&format!("steady-summary/{hub_id}/ada/")));
    assert_eq!(hub.metric("steady_messages_accepted_total"), Some(1.0));
    // Retained messages are there to be read, under both roots.
    assert!(first("steady", "#", "60").starts_with("steady/ada/watch/activity"));
    assert_eq!(first("ada-watch", "#", "1"), "");
}

#[test]
fn the_package_unpacks_outside_the_checkout_and_runs_the_main_job() {
    let dir = tempfile::tempdir().unwrap();
    let package = |binary: &Path| {
        let mut command = Command::new(repo("scripts/package"));
        command.env("DPKG_DEB_COMPRESSOR_TYPE", "none").arg(binary).arg(dir.path());
        command
    };
    assert!(fails(&mut package(&repo("LICENSE"))).contains("not an amd64 or arm64 program"));
    let deb = ok(&mut package(Path::new(env!("CARGO_BIN_EXE_steady"))));
    let tree = dir.path().join("tree");
    ok(Command::new("dpkg-deb").args(["--raw-extract", deb.trim()]).arg(&tree));
    let read = |path: &str| fs::read_to_string(tree.join(path)).unwrap();

    assert!(!read("DEBIAN/control").contains('@') && read("DEBIAN/control").contains("libc6 (>= 2."));
    assert!(!tree.join("var").exists(), "dpkg would remove what a package owns");
    for path in [
        "lib/systemd/system/steady.service",
        "usr/share/man/man1/steady.1.gz",
        "usr/share/man/man1/steady-backup.1.gz",
        "usr/share/bash-completion/completions/steady",
        "usr/share/steady/grafana/dashboards/fleet.json",
        "usr/share/doc/steady/guide/hub.md",
    ] {
        assert!(tree.join(path).is_file(), "{path}");
    }
    let notices = read("usr/share/doc/steady/copyright");
    for notice in
        ["The Academic Free License", "aws-lc-sys aws-lc/LICENSE", "libsqlite3-sys", "tokio LICENSE"]
    {
        assert!(notices.contains(notice), "{notice}");
    }
    // A listen address here would override `steady network open`.
    let config: toml::Table = read("etc/steady/steady.toml").parse().unwrap();
    let set = config.iter().filter(|(_, value)| value.as_table().is_none_or(|table| !table.is_empty()));
    assert_eq!(Vec::from_iter(set), [(&"data_dir".into(), &"/var/lib/steady".into())]);

    let mut job = Command::new(repo("scripts/check-main-job"));
    job.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    job.env("STEADY_CONFIG", tree.join("etc/steady/steady.toml"))
        .env("STEADY_DATA_DIR", dir.path().join("data"));
    ok(job.arg(tree.join("usr/bin/steady")));
}

/// `cargo install --git URL` looks at every package in the repository, and gives up if two have programs.
#[test]
fn the_fuzzer_is_no_program_that_cargo_could_install() {
    let mut metadata = Command::new(env!("CARGO"));
    metadata
        .args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"])
        .arg(repo("fuzz/Cargo.toml"));
    assert!(!ok(&mut metadata).contains(r#""kind":["bin"]"#));
}
