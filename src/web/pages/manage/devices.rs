//! Adding a Bluetooth wearable or an app, and removing a device.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use steady_core::domain::device::Device;
use steady_core::domain::ids::DeviceName;
use steady_core::domain::placement::{PartialPlacement, Site};
use steady_core::wire::topic::check_id;
use strum::VariantArray;

use crate::attention;
use crate::ingest::ble::{self, Nearby, parse_address};
use crate::manage::devices::{self, FORMATS, SCAN_SECONDS, Settings, Transport};
use crate::store::{Key, Running};
use crate::web::Problem;
use crate::web::pages::form::{Filled, Form, conflict, hidden, needed};
use crate::web::pages::layout::fact;
use crate::web::pages::{Outcome, Page};
use crate::web::person::Person;

/// With no `usual_site`, the place may be left as it is known.
pub fn device_fields(form: &Form, usual_name: &str, usual_site: Option<Site>) -> Markup {
    let sites = Site::VARIANTS.iter().map(|site| (site.name(), site.name()));
    let unsaid = usual_site.is_none().then_some(("", "as before, or the wrist"));
    html! {
        (form.input("text", "device", "A name for the sensor").hint("One word").value(usual_name).required())
        (form.select("site", "Worn at", usual_site.map_or("", Site::name), unsaid.into_iter().chain(sites)))
        (form.select("side", "Side", "", [("", "not said"), ("left", "left"), ("right", "right")]))
    }
}

pub fn device_name(filled: &Filled) -> Result<String, Problem> {
    let name = filled.get("device").replace(' ', "-");
    check_id(&name)
        .map_err(|_| Problem::in_field("device", "use the letters a to z, digits, '-', '_' and '.'"))?;
    Ok(name)
}

pub fn placement(filled: &Filled) -> Result<PartialPlacement, Problem> {
    Ok(PartialPlacement { site: filled.choice("site")?, side: filled.choice("side")? })
}

pub async fn page(person: Person) -> Page {
    render(&person, &Filled::default()).await
}

async fn render(person: &Person, filled: &Filled) -> Page {
    // The form of a wearable that was refused is shown again without another scan.
    let refused = filled.choice("driver").ok().flatten().map(|driver| Nearby {
        address: filled.get("address").into(),
        name: filled.get("advertised").into(),
        rssi: None,
        driver: Some(driver),
    });
    render_with(person, filled, refused.as_ref().map(std::slice::from_ref)).await
}

async fn render_with(person: &Person, filled: &Filled, nearby: Option<&[Nearby]>) -> Page {
    let in_use = person.devices_in_use().await?;
    let action = person.link("devices");
    let app = filled.form("app");
    let app_fields = html! {
        (app.select("format", "App", FORMATS[0].0, FORMATS))
        (device_fields(&app, "phone", Some(Site::Other)))
        (app.checkbox("plain", "yes", "Let it send without encryption", false))
        p.muted { "Android apps need this, unless the hub has a publicly trusted certificate. " (devices::PLAIN_PORT_RISK) }
        button name="action" value="app" { "Show the app's settings" }
    };
    let hub = &person.app.hub;
    let mut notices = hub.failed_connections.notices();
    notices.extend(attention::silent_routes(&hub.config(), &person.store().devices().await?));
    let body = html! {
        @for notice in notices { p.attention { (notice) } }
        @for device in &in_use {
            @let form = filled.form(format!("device-{}", device.name));
            section.card {
                h2 { (device.name) " " span.muted { "(" (device.fitting.latest()) ")" } }
                @if let Some(message) = device.link.as_ref().and_then(|link| link.message.as_ref()) { p.attention { (message) } }
                @if device.fitting.may_use_plain_port { p { "It may send without encryption." } }
                @if device.fitting.ble.is_some() {
                    (filled.form(format!("pair-{}", device.name)).post(&action, html! {
                        (hidden("device", &device.name))
                        button name="action" value="pair" { "Pair again" }
                    }))
                }
                details open[form.was_sent()] {
                    summary { "Remove" }
                    (form.post(&action, html! {
                        (hidden("device", &device.name))
                        p { "The hub stops taking its data. What it has sent stays." }
                        button name="action" value="remove" { "Remove " (device.name) " now" }
                    }))
                }
            }
        }
        section.card {
            h2 { "Add a Bluetooth wearable" }
            p { "Bring it near the hub, and wear or shake it to wake it." }
            (filled.form("scan").post(&action, html! { button name="action" value="scan" { "Scan for " (SCAN_SECONDS) " seconds" } }))
            @if nearby.is_some_and(<[Nearby]>::is_empty) { p.attention role="status" { "No wearable that steady supports was found. Wake it, and scan again." } }
            @for near in nearby.unwrap_or_default() { (wearable(&action, filled, near)) }
        }
        section.card {
            h2 { "Add a phone or watch app" }
            p { "Tremor is judged only from the wrist, hand or forearm." }
            (app.post(&action, app_fields))
        }
    };
    Ok(person.titled_page("", "Devices", body))
}

fn wearable(action: &str, filled: &Filled, near: &Nearby) -> Markup {
    let form = filled.form(format!("near-{}", near.address.replace(':', "")));
    html! {
        @if let Some(driver) = near.driver {
            h3 { (near.name) " " span.muted { (near.address) } }
            (form.post(action, html! {
                (hidden("address", &near.address)) (hidden("driver", driver.name())) (hidden("advertised", &near.name))
                (device_fields(&form, "wearable", Some(driver.default_site())))
                button name="action" value="bluetooth" { "Add this one" }
            }))
        }
    }
}

pub async fn submit(person: Person, mut filled: Filled) -> Response {
    let outcome = change(&person, &filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, &filled).await),
    }
}

async fn change(person: &Person, filled: &Filled) -> Outcome {
    match filled.get("action") {
        "scan" => scan(person).await,
        "pair" => {
            let device = named_device(person, filled).await?;
            devices::ask_to_pair_again(person.store(), &device).await?;
            Ok(person.confirm(
                "devices",
                format!("The hub is pairing with {} again. Wake it, and hold it near the hub.", device.name),
            ))
        }
        "remove" => {
            let device = named_device(person, filled).await?;
            devices::remove(person.store(), &device).await?;
            Ok(person.confirm("devices", format!("Removed {}. Its data stays.", device.name)))
        }
        "bluetooth" => {
            let address = needed(filled.read("address", parse_address)?, "address")?;
            let driver = needed(filled.choice("driver")?, "driver")?;
            let device = add(person, filled, Transport::Bluetooth { address, driver, adapter: None }).await?;
            Ok(person.confirm("live", format!("Added {}. The hub is connecting to it.", device.name)))
        }
        _ => {
            let format = FORMATS.iter().find(|(format, _)| *format == filled.get("format"));
            let (format, _) = needed(format, "format")?;
            let device = add(
                person,
                filled,
                Transport::Network { format: (*format).into(), may_use_plain_port: filled.has("plain") },
            )
            .await?;
            app_settings(person, &device, format).await
        }
    }
}

async fn named_device(person: &Person, filled: &Filled) -> Result<Device, Problem> {
    let name = DeviceName { subject: &person.subject.name, device: filled.get("device") };
    person.store().find_device(name).await?.ok_or_else(|| conflict("there is no such device"))
}

async fn scan(person: &Person) -> Outcome {
    let config = person.app.hub.config();
    let nearby = ble::scan(config.bluetooth.adapter.as_deref(), Duration::from_secs(SCAN_SECONDS)).await;
    let mut nearby = nearby
        .map_err(|error| Problem::new(StatusCode::CONFLICT, format!("the hub cannot scan: {error:#}")))?;
    nearby.retain(|near| near.driver.is_some());
    Ok(render_with(person, &Filled::default(), Some(&nearby)).await?.into_response())
}

async fn add(person: &Person, filled: &Filled, transport: Transport) -> Result<Device, Problem> {
    let device = device_name(filled)?;
    if person.devices_in_use().await?.iter().any(|other| other.name == device) {
        return Err(Problem::in_field(
            "device",
            "a device in use has that name; choose another, or remove that one first",
        ));
    }
    let name = DeviceName { subject: &person.subject.name, device: &device };
    Ok(devices::add(
        person.store(),
        &person.app.hub.config(),
        name,
        transport,
        placement(filled)?,
        person.now,
    )
    .await?)
}

async fn app_settings(person: &Person, device: &Device, format: &str) -> Outcome {
    let secret = devices::issue_secret(person.store(), device).await?;
    person.app.hub.read_credentials().await?;
    let running: Running = person.store().get(Key::Running).await?.unwrap_or_default();
    let addresses = devices::addresses_for(device, running, &person.app.hub.config());
    let listed = |settings: Settings| html! { dl.settings { @for (name, value) in settings { (fact(name, html! { code { (value) } })) } } };
    let body = html! {
        section.card {
            h2 { "Settings for " (device.name) }
            p.attention { "Copy these into the app now. The secret is not shown again." }
            h3 { "HTTP push" }
            (listed(devices::http_settings(&addresses.http, device, format, &secret)))
            @if let Some(mqtt) = &addresses.mqtt {
                h3 { "Or MQTT (TCP, QoS 1)" }
                (listed(devices::mqtt_settings(mqtt, device, format, &secret)))
            }
            @if addresses.http.starts_with("https") { p { "The phone must trust the hub's certificate, which is under Settings." } }
            a.button href=(person.link("live")) { "See whether data arrives" }
        }
    };
    Ok(person.titled_page("", "App settings", body).into_response())
}
