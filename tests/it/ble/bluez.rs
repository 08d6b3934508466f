//! A fake BlueZ, and a fake timedated, on a D-Bus daemon of the test's own.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use dbus::arg::{PropMap, RefArg, Variant};
use dbus::channel::Channel;
use dbus::{Message, MessageType, Path};

use super::wearable::{DATA, Wearable};

const ADAPTER: &str = "/org/bluez/hci0";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
/// The limit on match rules is low, so that a client that leaks them soon fails.
const CONFIG: &str = r#"<busconfig><listen>unix:path=SOCKET</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
<limit name="max_match_rules_per_connection">8</limit></busconfig>"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// Never answers Connect.
    Hangs,
    /// Connects, and sends no samples.
    Silent,
    /// Until it is paired, BlueZ leaves each write unanswered.
    NeedsPairing,
    /// Needs pairing, and refuses it.
    RefusesPairing,
    /// Drops the link after each half second of samples.
    Drops,
}

pub struct Device {
    pub wearable: Wearable,
    pub fault: Fault,
    pub connected: bool,
    pub connections: u32,
    /// BlueZ holds keys for it.
    pub paired: bool,
    /// It holds keys for the hub.
    pub has_keys: bool,
    /// When the latest stream began.
    pub began: Option<(Instant, SystemTime)>,
    discovered: bool,
    notifying: [bool; 4],
}

pub struct World {
    pub devices: Vec<Device>,
    pub has_adapter: bool,
    pub synchronised: bool,
    /// Calls received, of any kind.
    pub calls: u64,
    /// The path of each client's agent.
    agents: HashMap<String, String>,
    running: bool,
}

pub struct Bluez {
    pub bus: String,
    daemon: Child,
    world: Arc<Mutex<World>>,
    thread: Option<JoinHandle<()>>,
    _folder: tempfile::TempDir,
}

pub fn address(device: usize) -> String {
    format!("A0:9E:1A:00:00:{device:02X}")
}

fn device_path(device: usize) -> String {
    format!("{ADAPTER}/dev_{}", address(device).replace(':', "_"))
}

impl Bluez {
    pub fn start(devices: impl IntoIterator<Item = (Wearable, Fault)>) -> Bluez {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("bus.conf");
        std::fs::write(&config, CONFIG.replace("SOCKET", folder.path().join("bus").to_str().unwrap()))
            .unwrap();
        let mut command = Command::new("dbus-daemon");
        command
            .args(["--nofork", "--print-address", "--config-file"])
            .arg(config)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut daemon = command.spawn().expect("dbus-daemon is needed");
        let bus = BufReader::new(daemon.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let device = |(wearable, fault)| Device {
            wearable,
            fault,
            connected: false,
            connections: 0,
            paired: false,
            has_keys: false,
            began: None,
            discovered: false,
            notifying: [false; 4],
        };
        let world = World {
            devices: devices.into_iter().map(device).collect(),
            has_adapter: true,
            synchronised: true,
            calls: 0,
            agents: HashMap::new(),
            running: false,
        };
        let mut bluez =
            Bluez { bus, daemon, world: Arc::new(Mutex::new(world)), thread: None, _folder: folder };
        bluez.serve();
        bluez
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Joins the bus, knowing no devices.
    pub fn serve(&mut self) {
        let mut channel = Channel::open_private(&self.bus).unwrap();
        channel.register().unwrap();
        for name in ["org.bluez", "org.freedesktop.timedate1"] {
            let request =
                Message::new_method_call("org.freedesktop.DBus", "/", "org.freedesktop.DBus", "RequestName");
            channel
                .send_with_reply_and_block(request.unwrap().append2(name, 0u32), Duration::from_secs(10))
                .unwrap();
        }
        let mut world = self.world();
        world.running = true;
        world.devices.iter_mut().for_each(|device| (device.connected, device.discovered) = (false, false));
        drop(world);
        let world = self.world.clone();
        self.thread = Some(std::thread::spawn(move || {
            while channel.read_write(Some(Duration::from_millis(5))).is_ok()
                && world.lock().unwrap().turn(&channel)
            {}
        }));
    }

    /// Leaves the bus without a word, as when bluetoothd is killed.
    pub fn kill(&mut self) {
        self.world().running = false;
        self.thread.take().unwrap().join().unwrap();
    }
}

impl Drop for Bluez {
    fn drop(&mut self) {
        let _ = self.daemon.kill();
        let _ = self.daemon.wait();
    }
}

macro_rules! properties {
    ($($name:ident: $value:expr),*) => {
        PropMap::from([$((stringify!($name).to_owned(), Variant(Box::new($value) as Box<dyn RefArg>))),*])
    };
}

fn notify(channel: &Channel, device: usize, characteristic: usize, value: Vec<u8>) {
    let path = format!("{}/service0/char{characteristic}", device_path(device));
    let signal = Message::new_signal(path, PROPERTIES, "PropertiesChanged").unwrap();
    channel
        .send(signal.append3(
            "org.bluez.GattCharacteristic1",
            properties!(Value: value),
            Vec::<String>::new(),
        ))
        .unwrap();
}

fn announce_link(channel: &Channel, device: usize, connected: bool) {
    let signal = Message::new_signal(device_path(device), PROPERTIES, "PropertiesChanged").unwrap();
    channel
        .send(signal.append3("org.bluez.Device1", properties!(Connected: connected), Vec::<String>::new()))
        .unwrap();
}

impl World {
    /// Asks the caller's agent, as BlueZ does. An agent that would let a stranger in fails the pairing too.
    fn agent_allows(&self, call: &Message, device: usize, channel: &Channel) -> bool {
        let client = call.sender().unwrap().to_string();
        let Some(agent) = self.agents.get(&client) else { return false };
        let allows = |device| {
            let request =
                Message::new_method_call(&client, agent, "org.bluez.Agent1", "RequestAuthorization").unwrap();
            channel
                .send_with_reply_and_block(
                    request.append1(Path::from(device_path(device))),
                    Duration::from_secs(10),
                )
                .is_ok()
        };
        allows(device) && !allows(device + 1)
    }

    fn turn(&mut self, channel: &Channel) -> bool {
        while let Some(call) = channel.pop_message() {
            if call.msg_type() == MessageType::MethodCall {
                self.calls += 1;
                self.answer(&call, channel).map(|reply| channel.send(reply));
            }
        }
        for (index, device) in self.devices.iter_mut().enumerate() {
            while let Some((began, _)) =
                device.began.filter(|_| self.has_adapter && device.connected && device.wearable.streaming)
                && began.elapsed().as_micros() as i64 >= device.wearable.due()
            {
                let frame = device.wearable.next_frame();
                if device.notifying[DATA] && device.fault != Fault::Silent {
                    notify(channel, index, DATA, frame);
                }
                if device.fault == Fault::Drops && device.wearable.due() > 500_000 {
                    (device.connected, device.wearable.streaming) = (false, false);
                }
            }
        }
        self.running
    }

    fn adapter() -> PropMap {
        let text = String::from;
        properties!(Address: text("00:1A:7D:DA:71:13"), AddressType: text("public"), Name: text("hub"), Alias: text("hub"),
            Modalias: text("usb:v1D6Bp0246d0540"), Powered: true, Discovering: false)
    }

    fn device(&self, index: usize) -> PropMap {
        let device = &self.devices[index];
        properties!(Address: address(index), AddressType: "public".to_owned(), Name: device.wearable.name().to_owned(),
            Paired: device.paired, Trusted: false, Blocked: false, LegacyPairing: false, RSSI: -50 - index as i16,
            Connected: device.connected, ServicesResolved: device.connected, UUIDs: Vec::<String>::new())
    }

    fn objects(&self) -> HashMap<Path<'static>, HashMap<&'static str, PropMap>> {
        let devices = (0..self.devices.len()).filter(|&index| self.devices[index].discovered);
        let devices = devices.map(|index| (device_path(index), "org.bluez.Device1", self.device(index)));
        let all = devices
            .chain([(ADAPTER.to_owned(), "org.bluez.Adapter1", World::adapter())])
            .filter(|_| self.has_adapter);
        all.map(|(path, interface, properties)| (path.into(), HashMap::from([(interface, properties)])))
            .collect()
    }

    /// `None` leaves the caller waiting.
    fn answer(&mut self, call: &Message, channel: &Channel) -> Option<Message> {
        let (path, member, done) =
            (call.path()?.to_string(), call.member()?.to_string(), call.method_return());
        let error = |name: &str, text: &std::ffi::CStr| Some(call.error(&name.into(), text));
        let give = |mut properties: PropMap| match call.get2::<&str, &str>().1 {
            Some(name) => Some(call.method_return().append1(properties.remove(name).unwrap())),
            None => Some(call.method_return().append1(properties)),
        };
        let index = (0..self.devices.len())
            .find(|&index| self.devices[index].discovered && path.starts_with(&device_path(index)));
        let Some(index) = index else {
            return match (path.as_str(), member.as_str()) {
                ("/", "GetManagedObjects") => Some(done.append1(self.objects())),
                ("/org/freedesktop/timedate1", "Get") => {
                    give(properties!(NTP: true, NTPSynchronized: self.synchronised))
                }
                (ADAPTER, "GetAll") => give(World::adapter()),
                (ADAPTER, "StartDiscovery") => {
                    self.devices.iter_mut().for_each(|device| device.discovered = true);
                    Some(done)
                }
                ("/org/bluez", "RegisterAgent") => {
                    self.agents.insert(call.sender()?.to_string(), call.read1::<Path>().unwrap().to_string());
                    Some(done)
                }
                (ADAPTER, "RemoveDevice") => {
                    let path = call.read1::<Path>().unwrap();
                    let index = (0..self.devices.len()).find(|&index| *path == *device_path(index)).unwrap();
                    let device = &mut self.devices[index];
                    (device.paired, device.discovered, device.connected) = (false, false, false);
                    Some(done)
                }
                (ADAPTER, "Set" | "SetDiscoveryFilter" | "StopDiscovery") => Some(done),
                _ => error("org.freedesktop.DBus.Error.UnknownObject", c"no such object"),
            };
        };
        if !self.has_adapter {
            self.devices[index].connected = false;
            return error(
                "org.freedesktop.DBus.Error.UnknownObject",
                c"Method \"Get\" with signature \"ss\" doesn't exist\n",
            );
        }
        if member == "Pair" {
            if self.devices[index].fault == Fault::RefusesPairing || !self.agent_allows(call, index, channel)
            {
                return error("org.bluez.Error.AuthenticationFailed", c"Authentication Failed");
            }
            (self.devices[index].paired, self.devices[index].has_keys) = (true, true);
            return Some(done);
        }
        let properties = self.device(index);
        let device = &mut self.devices[index];
        let below = &path[device_path(index).len()..];
        let uuids = device.wearable.characteristics();
        let characteristic =
            below.strip_prefix("/service0/char").map(|number| number.parse::<usize>().unwrap());
        let nodes = |names: Vec<String>| {
            let nodes: String = names.iter().map(|name| format!("<node name=\"{name}\"/>")).collect();
            Some(call.method_return().append1(format!("<node>{nodes}</node>")))
        };
        match (below, characteristic, member.as_str()) {
            ("", _, "Get" | "GetAll") => give(properties),
            ("", _, "Connect") if device.fault == Fault::Hangs => {
                device.connections += 1;
                None
            }
            ("", _, "Connect") if device.paired && !device.has_keys => {
                announce_link(channel, index, true);
                announce_link(channel, index, false);
                error("org.bluez.Error.Failed", c"le-connection-abort-by-local")
            }
            // BlueZ forgets a device once an attempt to pair without an agent has failed.
            ("", _, "Disconnect") if device.fault == Fault::NeedsPairing && !device.paired => {
                (device.connected, device.discovered) = (false, false);
                Some(done)
            }
            ("", _, "Connect" | "Disconnect") => {
                (device.connected, device.notifying) = (member == "Connect", [false; 4]);
                device.connections += u32::from(device.connected);
                Some(done)
            }
            ("", _, "Introspect") => nodes(vec!["service0".into()]),
            ("/service0", _, "Introspect") => {
                nodes((0..uuids.len()).map(|number| format!("char{number}")).collect())
            }
            ("/service0", _, "Get") => give(properties!(UUID: uuids[0].to_owned(), Primary: true)),
            (_, Some(_), "Introspect") => nodes(Vec::new()),
            (_, Some(number), "GetAll") => give(
                properties!(UUID: uuids[number].to_owned(), MTU: 232u16, Flags: ["read", "write", "notify"].map(String::from).to_vec()),
            ),
            _ if !device.connected => error("org.bluez.Error.Failed", c"Not connected"),
            (_, Some(number), "StartNotify") => {
                device.notifying[number] = true;
                Some(done)
            }
            (_, Some(number), "ReadValue") => {
                notify(channel, index, number, device.wearable.read(number));
                Some(done.append1(device.wearable.read(number)))
            }
            (_, Some(0), "WriteValue")
                if matches!(device.fault, Fault::NeedsPairing | Fault::RefusesPairing) && !device.paired =>
            {
                None
            }
            (_, Some(0), "WriteValue") => {
                let reply = device.wearable.write(&call.read1::<Vec<u8>>().unwrap());
                if device.wearable.just_started() {
                    device.began = Some((Instant::now(), SystemTime::now()));
                }
                if let Some((from, bytes)) = reply.filter(|&(from, _)| device.notifying[from]) {
                    notify(channel, index, from, bytes);
                }
                Some(done)
            }
            _ => panic!("the fake BlueZ has no {member} at {path}"),
        }
    }
}
