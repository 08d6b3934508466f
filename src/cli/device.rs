//! `steady device`

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use steady_core::domain::dated::Since;
use steady_core::domain::device::{Counter, Device, Fitting};
use steady_core::domain::ids::DeviceName;
use steady_core::domain::placement::{PartialPlacement, Side, Site};
use steady_core::wire::ble::Driver;

use super::account::explain_lock;
use super::flags::one_of;
use super::shared::{self, id, print_table};
use crate::attention::ago;
use crate::config::{Config, Location};
use crate::daemon::listeners::Listeners;
use crate::ingest::ble::{self, parse_address};
use crate::manage::devices::{self, FORMATS, SCAN_SECONDS, Transport};
use crate::platform::system;
use crate::query;
use crate::store::{Key, Running, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the Bluetooth devices that are near, and which of them steady supports
    Scan {
        #[arg(long, default_value_t = SCAN_SECONDS, value_parser = clap::value_parser!(u64).range(1..=120))]
        seconds: u64,
        /// The Bluetooth adapter, such as hci1
        #[arg(long)]
        adapter: Option<String>,
    },
    /// Tie a Bluetooth wearable to a subject, or issue a network device its secret
    Add(Add),
    /// Say where a device is worn, or how its step counter runs
    Set {
        #[command(flatten)]
        name: Name,
        #[command(flatten)]
        placement: PlacementArgs,
        /// When it was moved, or "always" to correct a mistake [default: always the first time, else now]
        #[arg(long, value_name = "TIME")]
        since: Option<String>,
        #[arg(long, value_parser = one_of::<Counter>())]
        counter: Option<Counter>,
    },
    List,
    /// Replace the pairing of a Bluetooth wearable that has lost it
    Pair(Name),
    /// End a device's secret, even while it is connected
    Revoke(Name),
    /// Stop using a device. Its data stays
    Remove(Name),
}

#[derive(clap::Args)]
struct Name {
    #[arg(value_parser = id)]
    subject: String,
    #[arg(value_parser = id)]
    device: String,
}

#[derive(clap::Args)]
struct Add {
    #[command(flatten)]
    name: Name,
    /// The address that `steady device scan` lists
    #[arg(long, value_parser = parse_address, value_name = "ADDRESS")]
    ble: Option<String>,
    /// By default it is found by a scan
    #[arg(long, requires = "ble", value_parser = one_of::<Driver>())]
    driver: Option<Driver>,
    /// The Bluetooth adapter, such as hci1
    #[arg(long, requires = "ble")]
    adapter: Option<String>,
    /// What a network device sends, for the settings that are shown
    #[arg(long, value_parser = FORMATS.map(|(format, _)| format), default_value = "accel", conflicts_with = "ble")]
    format: String,
    /// Let it send without TLS, for an app that cannot trust the hub's certificate. Anyone on the network can then read its data and its secret
    #[arg(long, conflicts_with = "ble")]
    plain: bool,
    #[command(flatten)]
    placement: PlacementArgs,
}

#[derive(clap::Args)]
pub struct PlacementArgs {
    /// Where it is worn. Hand symptoms are judged only from the wrist, hand or forearm
    #[arg(long, value_parser = one_of::<Site>())]
    site: Option<Site>,
    #[arg(long, value_parser = one_of::<Side>())]
    side: Option<Side>,
}

impl PlacementArgs {
    pub fn given(&self) -> PartialPlacement {
        PartialPlacement { site: self.site, side: self.side }
    }
}

impl Name {
    fn full(&self) -> DeviceName<'_> {
        DeviceName { subject: &self.subject, device: &self.device }
    }
}

pub async fn run(Args { command, location }: Args) -> Result<()> {
    match command {
        Command::Scan { seconds, adapter } => {
            scan(adapter.or(location.load(&Default::default())?.bluetooth.adapter), seconds).await
        }
        Command::Add(args) => {
            let (config, store) = shared::open_or_create(&location).await?;
            add(&config, &store, args).await
        }
        Command::List => {
            let (_, store) = shared::open(&location).await?;
            print_devices(&store.devices().await?)
        }
        Command::Set { name, placement, since, counter } => {
            ensure!(placement.given().is_given() || counter.is_some(), "give --site, --side or --counter");
            let (_, store) = shared::open(&location).await?;
            if let Some(counter) = counter {
                store
                    .change_fitting(store.device(name.full()).await?.id, |fitting| fitting.counter = counter)
                    .await?;
                eprintln!("Saved: its counter is {}, for all its readings.", <&str>::from(counter));
            }
            if placement.given().is_given() {
                set(&store, &name, placement.given(), since.as_deref()).await?;
            }
            Ok(())
        }
        Command::Pair(name) => {
            let (_, store) = shared::open(&location).await?;
            devices::ask_to_pair_again(&store, &store.device(name.full()).await?).await?;
            eprintln!(
                "Wake it and hold it near the hub. The daemon pairs with it again; `steady status` shows how it goes."
            );
            Ok(())
        }
        Command::Revoke(ref name) | Command::Remove(ref name) => {
            let (_, store) = shared::open(&location).await?;
            let device = store.device(name.full()).await?;
            match command {
                Command::Remove(_) => devices::remove(&store, &device).await?,
                _ => store.set_secret(device.id, None).await?,
            }
            eprintln!("Done. Its data stays; `steady device add` puts it back in use.");
            Ok(())
        }
    }
}

async fn set(store: &Store, name: &Name, placement: PartialPlacement, since: Option<&str>) -> Result<()> {
    let subject = store.subject(&name.subject).await?;
    let mut since = since.map(|text| shared::since(text, &subject.calendar)).transpose()?;
    let place = |fitting: &mut Fitting| {
        let since = *since.get_or_insert(devices::usual_since(fitting, system::now()));
        fitting.place(placement.over(fitting.latest()), since);
    };
    let device = store.change_fitting(store.device(name.full()).await?.id, place).await?;
    let scope = if since == Some(Since::Always) { "for all its data" } else { "from then on" };
    eprintln!("Saved: {}, {scope}.", device.fitting.latest());
    let unmeasured = query::windows::minutes_beyond_judging(store, &device).await?;
    if unmeasured > 0 {
        eprintln!(
            "{unmeasured} minutes were stored as off the arm, and their samples have expired, so they stay without tremor and surprises."
        );
    }
    Ok(())
}

async fn scan(adapter: Option<String>, seconds: u64) -> Result<()> {
    eprintln!("Scanning for {seconds} s. Wear or shake the sensor to wake it.");
    let row = |near: ble::Nearby| {
        let signal = near.rssi.map_or(String::new(), |rssi| format!("{rssi} dBm"));
        [near.address, near.name, signal, near.driver.map_or("not supported", Driver::name).into()]
    };
    let nearby = ble::scan(adapter.as_deref(), Duration::from_secs(seconds)).await?;
    print_table(["ADDRESS", "NAME", "SIGNAL", "DRIVER"], nearby.into_iter().map(row).collect())?;
    eprintln!("Add one with: steady device add SUBJECT NAME --ble ADDRESS --side left");
    Ok(())
}

async fn identify(address: &str, adapter: Option<&str>) -> Result<Driver> {
    for _ in 0..SCAN_SECONDS / 2 {
        let nearby = ble::scan(adapter, Duration::from_secs(2))
            .await
            .context("give --driver to add it without a scan")?;
        if let Some(near) = nearby.into_iter().find(|near| near.address == address) {
            return near.driver.with_context(|| {
                format!("{:?} is not a device that steady knows; --driver overrides that", near.name)
            });
        }
    }
    anyhow::bail!("{address} is not in range; wake it and try again, or give --driver")
}

async fn add(config: &Config, store: &Store, args: Add) -> Result<()> {
    let name = args.name.full();
    let transport = match args.ble {
        Some(address) => {
            devices::check_address(store, name, &address).await?;
            let adapter = args.adapter.as_deref().or(config.bluetooth.adapter.as_deref());
            let driver = match args.driver {
                Some(driver) => driver,
                None => identify(&address, adapter).await?,
            };
            Transport::Bluetooth { address, driver, adapter: args.adapter }
        }
        None => Transport::Network { format: args.format.clone(), may_use_plain_port: args.plain },
    };
    let device = devices::add(store, config, name, transport, args.placement.given(), system::now()).await?;
    let fitting = &device.fitting;
    eprintln!("Added {name}: {}.", fitting.latest());
    if !fitting.latest().site.is_on_arm() {
        eprintln!("Tremor and the surprises need a sensor on the arm; --site wrist says that it is.");
    }
    match (&fitting.ble, store.has_daemon()) {
        (Some(_), true) => eprintln!("The daemon is connecting; `steady status` shows how it goes."),
        (Some(_), false) => eprintln!("It connects once `steady run` is running."),
        (None, _) => issue_secret(config, store, &device, &args.format).await?,
    }
    Ok(())
}

async fn issue_secret(config: &Config, store: &Store, device: &Device, format: &str) -> Result<()> {
    let was_locked = store.is(Key::Locked).await?;
    let secret = devices::issue_secret(store, device).await?;
    let listeners = Listeners::of(config, store).await?;
    let running =
        store.get::<Running>(Key::Running).await?.filter(|_| store.has_daemon() && !listeners.is_open);
    let running = running.unwrap_or_else(|| listeners.urls());
    let devices::Addresses { http, mqtt } = devices::addresses_for(device, running, config);
    let mut out = stdout();
    eprintln!(
        "Type these into the app. The secret is shown only now; adding the device again makes a new one.\n"
    );
    writeln!(out, "Secret: {secret}\n\nHTTP push")?;
    for (name, value) in devices::http_settings(&http, device, format, &secret) {
        writeln!(out, "  {name:13}  {value}")?;
    }
    if let Some(mqtt) = mqtt {
        writeln!(out, "\nor MQTT (TCP, QoS 1)")?;
        for (name, value) in devices::mqtt_settings(&mqtt, device, format, &secret) {
            writeln!(out, "  {name:8}  {value}")?;
        }
    }
    if device.fitting.may_use_plain_port {
        eprintln!("\nIt may send without TLS. {}", devices::PLAIN_PORT_RISK);
    } else if listeners.uses_tls && config.tls.certificate.is_none() {
        eprintln!(
            "\nAndroid apps do not trust the hub's own certificate; for one of those, add it again with --plain."
        );
    }
    if !listeners.is_open {
        eprintln!("\nThe hub listens only to this machine; `steady network open` lets a phone reach it.");
    }
    explain_lock(store, was_locked).await
}

fn link_in_words(device: &Device) -> String {
    if device.fitting.retired {
        return "removed".into();
    }
    if let Some(ble) = &device.fitting.ble {
        let link = device.link.clone().unwrap_or_default();
        let state = if link.connected { "connected" } else { "not connected" };
        let firmware = link.firmware.map(|firmware| format!(", firmware {firmware}")).unwrap_or_default();
        return format!("{} {}, {state}{firmware}", ble.driver, ble.address);
    }
    match device.secret_hash {
        Some(_) if device.fitting.may_use_plain_port => "has a secret, allowed without TLS".into(),
        Some(_) => "has a secret".into(),
        None => String::new(),
    }
}

pub fn print_devices(devices: &[Device]) -> Result<()> {
    let now = system::now();
    let row = |device: &Device| {
        [
            device.subject.clone(),
            device.name.clone(),
            device.fitting.latest().to_string(),
            device.last_data.map_or("never".into(), |t| ago(t, now)),
            device.rate_hz.map_or(String::new(), |hz| format!("{hz:.1} Hz")),
            device.battery.map_or(String::new(), |percent| format!("{percent}%")),
            device.repeats.to_string(),
            device.conflicts.to_string(),
            link_in_words(device),
        ]
    };
    print_table(
        ["SUBJECT", "DEVICE", "WORN AT", "LAST DATA", "RATE", "BATTERY", "REPEATS", "CONFLICTS", "LINK"],
        devices.iter().map(row).collect(),
    )
}
