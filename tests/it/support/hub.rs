//! A real daemon in a folder of its own, on ports that the system chooses.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::{ok, steady};

/// Polls until `check` gives something. The limit is only there to end a failing test.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        eventually("the process to end", || self.0.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

/// Follows no redirect, and takes any status.
pub fn request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Result<Answer, ureq::Error> {
    let agent = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .build()
        .new_agent();
    let builder = ureq::http::Request::builder().method(method).uri(url);
    let builder = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value));
    let mut response = if method == "GET" {
        agent.run(builder.body(()).unwrap())
    } else {
        agent.run(builder.body(body).unwrap())
    }?;
    let body = String::from_utf8_lossy(&response.body_mut().read_to_vec()?).into_owned();
    Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
}

/// A data folder and a config, with or without a daemon on them.
pub struct Hub {
    pub root: tempfile::TempDir,
    pub daemon: Option<Process>,
    /// `http://127.0.0.1:port`
    pub http: String,
    /// `mqtt://127.0.0.1:port`
    pub mqtt: String,
    log: Arc<Mutex<String>>,
}

impl Hub {
    /// Nothing runs yet. Subjects are in UTC unless a test says otherwise.
    pub fn new() -> Hub {
        let hub = Hub {
            root: tempfile::tempdir().unwrap(),
            daemon: None,
            http: String::new(),
            mqtt: String::new(),
            log: Arc::default(),
        };
        hub.configure("");
        hub
    }

    /// With the embedded broker.
    pub fn started() -> Hub {
        let mut hub = Hub::new();
        hub.start(&[]);
        hub
    }

    pub fn configure(&self, toml: &str) {
        std::fs::write(self.path("steady.toml"), format!("zone = \"UTC\"\n{toml}")).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn data_dir(&self) -> PathBuf {
        self.path("data")
    }

    /// The binary, pointed at this hub. `words` are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = steady();
        command.env("STEADY_CONFIG", self.path("steady.toml")).env("STEADY_DATA_DIR", self.data_dir());
        command.current_dir(self.root.path()).args(words.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        ok(&mut self.command(words))
    }

    #[track_caller]
    pub fn import(&self, file: &Path, subject: &str) {
        ok(self.command(&format!("import --subject {subject}")).arg(file));
    }

    /// Starts `steady run` with `arguments`, and waits until it is ready.
    pub fn start(&mut self, arguments: &[&str]) {
        let mut command = self.command("run");
        command.args(arguments);
        self.launch(command);
        eventually("/readyz", || (self.get("/readyz").status == 200).then_some(()));
    }

    /// Starts any command that runs a daemon, and waits until it has said where it listens. A
    /// daemon that is started again gets the ports that it had.
    pub fn launch(&mut self, mut command: Command) {
        let again = |url: &str| {
            url.split_once("://").map_or("127.0.0.1:0".to_owned(), |(_, address)| address.to_owned())
        };
        command.env("STEADY_HTTP", again(&self.http));
        if !std::fs::read_to_string(self.path("steady.toml")).unwrap().contains("[broker]") {
            command.env("STEADY_MQTT_LISTEN", again(&self.mqtt));
        }
        let mut child = Process(command.stderr(Stdio::piped()).spawn().unwrap());
        self.log = Arc::default();
        let log = self.log.clone();
        let lines = BufReader::new(child.0.stderr.take().unwrap()).lines();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *log.lock().unwrap() += &(line + "\n"))
        });
        eventually("the daemon to start", || {
            assert!(child.0.try_wait().unwrap().is_none(), "the daemon ended: {}", self.log());
            self.log().contains("Data is in").then_some(())
        });
        let after = |label: &str| {
            self.log().split_once(label).unwrap().1.split_whitespace().next().unwrap().to_owned()
        };
        (self.http, self.mqtt) = (after("Look at"), after("Publish to"));
        self.daemon = Some(child);
    }

    /// What the daemon has written to standard error.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// SIGTERM, which must end it cleanly.
    pub fn stop(&mut self) {
        assert!(self.daemon.take().unwrap().terminate().success(), "{}", self.log());
    }

    /// One of the daemon's sizes in /proc, such as `VmHWM`.
    pub fn memory_kb(&self, key: &str) -> usize {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.daemon.as_ref().unwrap().0.id()));
        status.unwrap().split_once(key).unwrap().1.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        self.daemon = None;
    }

    pub fn get(&self, path: &str) -> Answer {
        request("GET", &format!("{}{path}", self.http), &[], b"").unwrap()
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        request("POST", &format!("{}{path}", self.http), &[], body.as_ref()).unwrap()
    }

    /// Sends a message by HTTP, to `subject/device/kind`. It must be accepted.
    #[track_caller]
    pub fn send(&self, to: &str, body: impl AsRef<[u8]>) {
        let answer = self.post(&format!("/ingest/{to}"), body);
        assert_eq!(answer.status, 200, "{}", answer.body);
    }

    /// The value of one series, named with its labels as /metrics writes them.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.get("/metrics")
            .body
            .lines()
            .find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The daemon said:\n{}", self.log());
        }
    }
}

pub type Row = std::collections::HashMap<String, String>;

pub fn rows(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}
