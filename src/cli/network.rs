//! `steady network`

use std::io::{IsTerminal, Write, stdin, stdout};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use steady_core::digest;

use super::account::{explain_lock, save_user, show_password};
use super::shared::{self, id};
use crate::access::new_secret;
use crate::config::{Config, Location};
use crate::daemon::listeners::{HTTP_PORT, MQTT_TLS_PORT};
use crate::manage::users::NewUser;
use crate::platform::system;
use crate::platform::tls::{self, Identity};
use crate::store::{AccountKind, Key, Network, Store};

const RESTART: &str = "Restart the daemon for this to take effect: sudo systemctl restart steady";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a sign-in and a certificate, listen on the home network, and show the address
    Open {
        /// The first user's name, if there is none yet [default: asked for, or "family"]
        #[arg(long, value_parser = id)]
        user: Option<String>,
        /// The address or name by which phones reach the hub [default: the name given before, or else its address on the default route]
        #[arg(long)]
        host: Option<String>,
        /// Make a new certificate, which each phone must then trust again
        #[arg(long)]
        renew: bool,
    },
    /// Listen only to this machine again. Credentials stay required
    Close,
}

pub async fn run(Args { command, location }: Args) -> Result<()> {
    let (config, store) = shared::open_or_create(&location).await?;
    match command {
        Command::Open { user, host, renew } => open(&config, &store, user, host, renew).await?,
        Command::Close => store.set(Key::Network, &None::<Network>).await?,
    }
    if config.http.listen.is_some() || config.mqtt.listen.is_some() {
        eprintln!("The config or the environment sets a listen address, which takes precedence over this.");
    }
    eprintln!("{RESTART}");
    Ok(())
}

async fn open(
    config: &Config,
    store: &Store,
    user: Option<String>,
    host: Option<String>,
    renew: bool,
) -> Result<()> {
    let opening = Opening::plan(config, store, host).await?;
    let was_locked = store.is(Key::Locked).await?;
    if !store.accounts().await?.iter().any(|account| account.kind == AccountKind::User) {
        let typed = if user.is_none() && stdin().is_terminal() {
            shared::ask("A name to sign in with [family]: ")?
        } else {
            String::new()
        };
        let name = user.unwrap_or(if typed.is_empty() { "family".into() } else { typed });
        let password = new_secret();
        let user = NewUser { name, password: password.clone(), subjects: None, is_admin: false };
        save_user(store, user, false).await?;
        show_password(&password)?;
    }
    opening.carry_out(config, store, renew).await?;
    print_address(&opening.address)?;
    explain_lock(store, was_locked).await?;
    eprintln!("Do not forward these ports from the internet.");
    Ok(())
}

/// Moving the listeners to the home network, once it is known that this can be done.
pub struct Opening {
    host: String,
    address: String,
}

impl Opening {
    pub async fn plan(config: &Config, store: &Store, host: Option<String>) -> Result<Opening> {
        ensure!(
            config.tls.enabled != Some(false),
            "tls.enabled is false in the config; remove that to open the hub safely"
        );
        // A name that was given before still holds, while an address may have changed.
        let named = store
            .get::<Network>(Key::Network)
            .await?
            .map(|network| network.host)
            .filter(|host| host.parse::<IpAddr>().is_err());
        let host = host.or(named).or_else(|| system::network_address().map(|address| address.to_string()));
        let host = host.context("this machine has no network address; connect it, or give --host")?;
        let address =
            format!("https://{host}:{}", config.http.listen.map_or(HTTP_PORT, |listen| listen.port()));
        url::Url::parse(&address).context("--host is not a name or an IPv4 address")?;
        Ok(Opening { host, address })
    }

    /// The hub must have credentials by now.
    pub async fn carry_out(&self, config: &Config, store: &Store, renew: bool) -> Result<()> {
        let Opening { host, address } = self;
        if config.tls.certificate.is_none() {
            let same_host =
                store.get::<Network>(Key::Network).await?.is_some_and(|network| network.host == *host);
            if renew || !same_host || !Identity::own(store.dir()).certificate.exists() {
                Identity::generate(
                    store.dir(),
                    &[std::slice::from_ref(host), &config.http.hosts[..]].concat(),
                )?;
            }
            let fingerprint = digest::hex(&tls::certificates(&Identity::own(store.dir()).certificate)?[0]);
            eprintln!(
                "The hub has a certificate of its own, valid for {} days, with the SHA-256 fingerprint\n  {fingerprint}",
                tls::VALID_DAYS
            );
            eprintln!(
                "A browser warns of it until the phone trusts {};",
                Identity::own_authority(store.dir()).display()
            );
            eprintln!("once signed in, that file is at {address}/authority.pem.");
        }
        let everywhere = |port| SocketAddr::from((Ipv4Addr::UNSPECIFIED, port));
        let network =
            Network { http: everywhere(HTTP_PORT), mqtt: everywhere(MQTT_TLS_PORT), host: host.clone() };
        store.set(Key::Network, &network).await
    }
}

/// As a QR code, and as text.
pub fn print_address(address: &str) -> Result<()> {
    let code = QrCode::new(address).ok().context("the address is too long")?;
    let drawn = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(writeln!(stdout(), "{drawn}\n{address}")?)
}
