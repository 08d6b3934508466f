//! Putting devices in and out of use.

use anyhow::Result;
use steady_core::domain::dated::Since;
use steady_core::domain::device::{Ble, Device, Fitting};
use steady_core::domain::ids::{DeviceId, DeviceName};
use steady_core::domain::placement::{PartialPlacement, Placement, Site};
use steady_core::domain::subject::Profile;
use steady_core::domain::time::Micros;
use steady_core::wire::ble::Driver;
use steady_core::wire::topic::Topic;

use super::invalid;
use crate::access::{hash_secret, new_secret};
use crate::config::Config;
use crate::store::{Running, Store};

pub const SCAN_SECONDS: u64 = 8;
/// What a network device may send, and what people call it.
pub const FORMATS: [(&str, &str); 5] = [
    ("sensor-logger", "Sensor Logger on Android"),
    ("sensor-logger-ios", "Sensor Logger on an iPhone"),
    ("sensor-spot", "Sensor Spot"),
    ("senml", "SenML"),
    ("accel", "steady's own messages"),
];

pub const PLAIN_PORT_RISK: &str =
    "Anyone on the network can then read what this device sends, and send false data in its name.";

pub enum Transport {
    Bluetooth { address: String, driver: Driver, adapter: Option<String> },
    Network { format: String, may_use_plain_port: bool },
}

/// The first placement that the user gives corrects a guess. A later one is a move.
pub fn usual_since(fitting: &Fitting, now: Micros) -> Since {
    if fitting.is_given { Since::Time(now) } else { Since::Always }
}

/// Fails if another device has the address.
pub async fn check_address(store: &Store, name: DeviceName<'_>, address: &str) -> Result<()> {
    let holds_it = |other: &Device| other.fitting.ble.as_ref().is_some_and(|ble| ble.address == address);
    match store.devices().await?.iter().find(|other| holds_it(other) && other.full_name() != name) {
        Some(other) => Err(invalid(
            "address",
            format!("{address} is in use by {}; remove that device first", other.full_name()),
        )),
        None => Ok(()),
    }
}

/// Adds a device, or puts one back in use.
pub async fn add(
    store: &Store,
    config: &Config,
    name: DeviceName<'_>,
    transport: Transport,
    placement: PartialPlacement,
    now: Micros,
) -> Result<Device> {
    let may_use_plain_port = matches!(transport, Transport::Network { may_use_plain_port: true, .. });
    let (site, ble) = match transport {
        Transport::Bluetooth { address, driver, adapter } => {
            check_address(store, name, &address).await?;
            (
                driver.default_site(),
                Some(Ble { address, driver: driver.name().into(), adapter, pair_again: false }),
            )
        }
        Transport::Network { format, .. } if format.starts_with("sensor-") => (Site::Other, None),
        Transport::Network { .. } => (Site::Wrist, None),
    };
    let usual = Fitting::by_default(Placement { site, side: None });
    let device =
        store.register(name, &usual, &Profile::in_zone(&config.zone()), config.limits.devices).await??;
    let put_in_use = |fitting: &mut Fitting| {
        fitting.ble = ble;
        fitting.retired = false;
        fitting.may_use_plain_port = may_use_plain_port;
        if placement.is_given() {
            fitting.place(placement.over(fitting.latest()), usual_since(fitting, now));
        }
    };
    store.change_fitting(device.id, put_in_use).await
}

/// Its data stays.
pub async fn remove(store: &Store, device: &Device) -> Result<()> {
    store.set_secret(device.id, None).await?;
    let retire = |fitting: &mut Fitting| {
        fitting.ble = None;
        fitting.retired = true;
        fitting.may_use_plain_port = false;
    };
    store.change_fitting(device.id, retire).await.map(drop)
}

/// Has the daemon replace the device's pairing, once it is in range.
pub async fn ask_to_pair_again(store: &Store, device: &Device) -> Result<()> {
    if device.fitting.ble.is_none() {
        return Err(invalid("device", format!("{} is not a Bluetooth device", device.full_name())));
    }
    set_pair_again(store, device.id, true).await
}

pub async fn set_pair_again(store: &Store, device: DeviceId, is_wanted: bool) -> Result<()> {
    let set = |fitting: &mut Fitting| {
        if let Some(ble) = &mut fitting.ble {
            ble.pair_again = is_wanted;
        }
    };
    store.change_fitting(device, set).await.map(drop)
}

/// Any earlier secret ends.
pub async fn issue_secret(store: &Store, device: &Device) -> Result<String> {
    let secret = new_secret();
    store.set_secret(device.id, Some(&hash_secret(secret.as_bytes()))).await?;
    Ok(secret)
}

/// Where a device should send: the plain port, if it may use that and the hub's own ports have TLS.
pub fn addresses_for(device: &Device, hub: Running, config: &Config) -> Addresses {
    let secure_host = hub.http.strip_prefix("https://").and_then(|address| address.rsplit_once(':'));
    match secure_host.filter(|_| device.fitting.may_use_plain_port) {
        Some((host, _)) => {
            let port = config.tls.plain_port();
            Addresses { http: format!("http://{host}:{port}"), mqtt: Some(format!("mqtt://{host}:{port}")) }
        }
        None => Addresses { http: hub.http, mqtt: config.broker.is_none().then_some(hub.mqtt) },
    }
}

pub struct Addresses {
    pub http: String,
    /// `None` if the broker is not the hub's.
    pub mqtt: Option<String>,
}

/// What to type into an app: each setting's name and value.
pub type Settings = Vec<(&'static str, String)>;

pub fn http_settings(hub: &str, device: &Device, format: &str, secret: &str) -> Settings {
    vec![
        ("URL", format!("{hub}/ingest/{}/{format}", device.full_name())),
        ("Authorization", format!("Bearer {secret}")),
    ]
}

pub fn mqtt_settings(broker: &str, device: &Device, format: &str, secret: &str) -> Settings {
    let (host, port) =
        broker.split_once("://").and_then(|(_, address)| address.rsplit_once(':')).unwrap_or_default();
    vec![
        ("Host", host.into()),
        ("Port", port.into()),
        ("TLS", if broker.starts_with("mqtts") { "on" } else { "off" }.into()),
        ("Username", device.full_name().to_string()),
        ("Password", secret.into()),
        ("Topic", Topic { subject: &device.subject, device: &device.name, kind: format }.to_string()),
    ]
}
