//! A real Mosquitto, and a plain MQTT 3.1.1 publisher that shares no code with steady.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::hub::{Process, eventually};

/// A port that was free a moment ago, below those that the system hands out by itself.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| rand::random_range(15_000..32_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

pub struct Mosquitto {
    pub port: u16,
    pub dir: tempfile::TempDir,
    process: Option<Process>,
}

impl Mosquitto {
    /// Open to all, and keeping its sessions across a restart.
    pub fn started() -> Mosquitto {
        Mosquitto::with(|_| "allow_anonymous true\nmax_queued_messages 100000\n".into())
    }

    /// `settings` may write files in the folder that it is given.
    pub fn with(settings: impl FnOnce(&std::path::Path) -> String) -> Mosquitto {
        let mut broker = Mosquitto { port: free_port(), dir: tempfile::tempdir().unwrap(), process: None };
        let dir = broker.dir.path();
        let port = broker.port;
        let config = format!(
            "user root\nlistener {port} 127.0.0.1\npersistence true\npersistence_location {}/\n{}",
            dir.display(),
            settings(dir)
        );
        std::fs::write(dir.join("mosquitto.conf"), config).unwrap();
        broker.start();
        broker
    }

    pub fn start(&mut self) {
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        let mut command = Command::new("mosquitto");
        command.env("PATH", path).arg("-c").arg(self.dir.path().join("mosquitto.conf")).stderr(Stdio::null());
        self.process = Some(Process(command.spawn().expect("mosquitto must be installed")));
        eventually("mosquitto", || TcpStream::connect(("127.0.0.1", self.port)).ok());
    }

    /// Saves its sessions.
    pub fn stop(&mut self) {
        self.process.take().unwrap().terminate();
    }

    pub fn url(&self) -> String {
        format!("mqtt://127.0.0.1:{}", self.port)
    }

    /// The retained messages under `filter`, as topic and body.
    pub fn retained(&self, filter: &str) -> Vec<(String, String)> {
        let mut command = Command::new("mosquitto_sub");
        let output = command
            .args([
                "-h",
                "127.0.0.1",
                "-p",
                &self.port.to_string(),
                "-t",
                filter,
                "-v",
                "--retained-only",
                "-W",
                "1",
            ])
            .output()
            .unwrap();
        let split =
            |line: &str| line.split_once(' ').map(|(topic, body)| (topic.to_owned(), body.to_owned()));
        String::from_utf8(output.stdout).unwrap().lines().filter_map(split).collect()
    }
}

pub struct Client(TcpStream);

pub fn text(value: &str) -> Vec<u8> {
    [&(value.len() as u16).to_be_bytes(), value.as_bytes()].concat()
}

impl Client {
    pub fn connect(url: &str, password: Option<&str>) -> io::Result<Client> {
        let stream = TcpStream::connect(url.trim_start_matches("mqtt://"))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        let mut client = Client(stream);
        let (flags, login) =
            password.map_or((2, Vec::new()), |password| (0xc2, [text("someone"), text(password)].concat()));
        client.write(
            0x10,
            &[text("MQTT"), vec![4, flags, 1, 0], text(&format!("test{}", rand::random::<u32>())), login]
                .concat(),
        )?;
        match client.read()? {
            [0x20, 2, _, 0] => Ok(client),
            answer => Err(io::Error::other(format!("refused: {answer:?}"))),
        }
    }

    pub fn write(&mut self, kind: u8, body: &[u8]) -> io::Result<()> {
        let mut packet = vec![kind];
        let mut length = body.len();
        while length > 127 {
            packet.push(length as u8 | 128);
            length >>= 7;
        }
        packet.push(length as u8);
        self.0.write_all(&[&packet, body].concat())
    }

    pub fn read<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut packet = [0; N];
        self.0.read_exact(&mut packet).map(|()| packet)
    }

    /// At QoS 1. Succeeds only once the message is acknowledged.
    pub fn publish(&mut self, topic: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
        self.write(0x32, &[&text(topic), &[0, 1][..], body.as_ref()].concat())?;
        (self.read()? == [0x40, 2, 0, 1]).then_some(()).ok_or(io::Error::other("not a PUBACK"))
    }

    pub fn publish_at_most_once(&mut self, topic: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
        self.write(0x30, &[&text(topic), body.as_ref()].concat())
    }

    /// Whether the subscription is granted.
    pub fn subscribe(&mut self, filter: &str) -> io::Result<bool> {
        self.write(0x82, &[vec![0, 1], text(filter), vec![0]].concat())?;
        Ok(self.read::<5>()?[4] < 0x80)
    }
}
