//! Today's summary of each device as Home Assistant sensors, by MQTT discovery.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rumqttc::v5::MqttOptions;
use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::LastWill;
use serde_json::{Value, json};
use steady_core::domain::device::Device;
use steady_core::domain::time::timestamp;
use steady_core::measures::MEASURES;
use tokio_util::sync::CancellationToken;

use super::{Feed, keep_feeding};
use crate::config::Config;
use crate::derive;
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::broker::{Broker, Message, Publisher};
use crate::platform::system;
use crate::query::days::{self, DayRow};
use crate::store::Key;

/// Rolling a day up writes as much as half a minute of samples does, so not every round does it.
const ROUNDS_A_REFRESH: u32 = 5;

pub async fn run(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    stop.run_until_cancelled(keep_feeding::<HomeAssistant>(&hub)).await;
    Ok(())
}

fn availability(hub_id: &str) -> String {
    format!("steady-hub/{hub_id}/availability")
}

struct Sensor {
    /// In the state.
    key: &'static str,
    name: &'static str,
    unit: Option<&'static str>,
    device_class: Option<&'static str>,
    value: Value,
}

/// `today` holds the subject's rows.
fn sensors(device: &Device, today: &[DayRow]) -> Vec<Sensor> {
    let own = today.iter().find(|row| row.is_of(&device.name));
    let duration = |key, name, minutes: Option<f64>| Sensor {
        key,
        name,
        unit: Some("min"),
        device_class: Some("duration"),
        value: minutes.into(),
    };
    let mut sensors = vec![
        duration("wear_minutes", "Worn today", own.and_then(DayRow::wear_minutes)),
        duration("walking_minutes", "Walking seen today", today.first().and_then(|row| row.walking_minutes)),
    ];
    for measure in MEASURES {
        sensors.extend(measure.home_assistant.iter().map(|observation| Sensor {
            key: observation.code,
            name: observation.title,
            unit: Some(measure.unit_of(observation.statistic)).filter(|unit| *unit != "1"),
            device_class: None,
            value: own.and_then(|row| row.figure(measure, observation.statistic)).into(),
        }));
    }
    sensors.extend([
        Sensor {
            key: "battery",
            name: "Battery",
            unit: Some("%"),
            device_class: Some("battery"),
            value: device.battery.into(),
        },
        Sensor {
            key: "last_data",
            name: "Last data",
            unit: None,
            device_class: Some("timestamp"),
            value: json!(device.last_data.map(timestamp)),
        },
    ]);
    sensors
}

#[derive(Default)]
struct HomeAssistant {
    rounds: u32,
}

impl Feed for HomeAssistant {
    const PART: Part = Part::HomeAssistant;
    const PAUSE: Duration = Duration::from_secs(60);

    fn broker(config: &Config) -> Option<&Broker> {
        config.home_assistant.as_ref()
    }

    /// The connection is never closed politely, so the will also marks a hub that was stopped.
    fn options(broker: &Broker, hub_id: &str) -> Result<MqttOptions> {
        let mut options = broker.options(&format!("steady-{hub_id}-home"))?;
        options.set_last_will(LastWill::new(availability(hub_id), "offline", QoS::AtLeastOnce, true, None));
        Ok(options)
    }

    async fn round(&mut self, hub: &Hub, hub_id: &str, publisher: &mut Publisher) -> Result<()> {
        let store = &hub.store;
        let now = system::now();
        let mut messages = Vec::new();
        let mut announced = BTreeSet::new();
        let mut add =
            |topic: String, body: String, retain| messages.push(Message { topic, body: body.into(), retain });
        for subject in store.subjects().await? {
            if self.rounds.is_multiple_of(ROUNDS_A_REFRESH) {
                derive::refresh(store, subject.id, now).await?;
            }
            let today = subject.calendar.date(now);
            let rows = days::rows(store, subject.id, &(today..=today)).await?;
            for device in store.devices_of(subject.id).await?.iter().filter(|device| !device.fitting.retired)
            {
                let node = format!("steady_{hub_id}_{}", device.id);
                let state_topic = format!("steady-hub/{hub_id}/{}", device.full_name());
                let mut state = json!({});
                for Sensor { key, name, unit, device_class, value } in sensors(device, &rows) {
                    state[key] = value;
                    let mut config = json!({
                        "name": name, "unique_id": format!("{node}_{key}"), "unit_of_measurement": unit, "device_class": device_class,
                        "state_topic": state_topic, "value_template": format!("{{{{ value_json.{key} }}}}"),
                        "availability_topic": availability(hub_id),
                        "device": {"identifiers": [node], "name": format!("steady {} {}", subject.name, device.name), "manufacturer": "steady"},
                    });
                    if let Some(fields) = config.as_object_mut() {
                        fields.retain(|_, value| !value.is_null());
                    }
                    let topic = format!("homeassistant/sensor/{node}/{key}/config");
                    add(topic.clone(), config.to_string(), true);
                    announced.insert(topic);
                }
                // Not retained, so that health values do not stay on the broker.
                add(state_topic, state.to_string(), false);
            }
        }
        let retained: BTreeSet<String> = store.get(Key::Announced).await?.unwrap_or_default();
        for gone in retained.difference(&announced) {
            add(gone.clone(), String::new(), true);
        }
        add(availability(hub_id), "online".into(), true);
        // Noted before they are sent, so that they can be cleared however this round ends.
        if !announced.is_subset(&retained) {
            store.set(Key::Announced, &(&retained | &announced)).await?;
        }
        publisher.deliver(&messages).await?;
        if !retained.is_subset(&announced) {
            store.set(Key::Announced, &announced).await?;
        }
        self.rounds += 1;
        Ok(())
    }
}
