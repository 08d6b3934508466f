//! Day and week summaries to a central broker. A day leaves the outbox only once the broker has
//! acknowledged it, and is sent again whenever late data changes it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rumqttc::v5::MqttOptions;
use serde_json::json;
use steady_core::domain::calendar::monday_of;
use tokio_util::sync::CancellationToken;

use super::{Feed, keep_feeding};
use crate::config::Config;
use crate::hub::Hub;
use crate::metrics::Part;
use crate::platform::broker::{Broker, Message, Publisher};
use crate::platform::system;
use crate::query::{days, weeks};
use crate::store::Unforwarded;

/// Outside `steady/`, so that a daemon on the same broker does not take them for input.
const ROOT: &str = "steady-summary";

pub async fn run(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    stop.run_until_cancelled(keep_feeding::<Forward>(&hub)).await;
    Ok(())
}

#[derive(Default)]
struct Forward;

impl Feed for Forward {
    const PART: Part = Part::Forward;
    const PAUSE: Duration = Duration::from_secs(5);

    fn broker(config: &Config) -> Option<&Broker> {
        config.forward.as_ref()
    }

    fn options(broker: &Broker, hub_id: &str) -> Result<MqttOptions> {
        broker.options(&format!("steady-{hub_id}-forward"))
    }

    async fn round(&mut self, hub: &Hub, hub_id: &str, publisher: &mut Publisher) -> Result<()> {
        let store = &hub.store;
        loop {
            let due = store.outbox(system::now()).await?;
            let mut messages = Vec::new();
            let mut weeks_sent = BTreeSet::new();
            if due.is_empty() {
                return Ok(());
            }
            for Unforwarded { subject: name, date, .. } in &due {
                let Some(subject) = store.find_subject(name).await? else { continue };
                let mut add = |path: String, mut body: serde_json::Value| {
                    body["hub"] = hub_id.into();
                    body["subject"] = name.as_str().into();
                    messages.push(Message {
                        topic: format!("{ROOT}/{hub_id}/{name}/{path}"),
                        body: body.to_string().into(),
                        retain: true,
                    });
                };
                let zone = subject.profile.zone.at(subject.calendar.day(*date).end - 1);
                let rows = days::rows(store, subject.id, &(*date..=*date)).await?;
                add(format!("day/{date}"), json!({"date": date, "zone": zone, "rows": rows}));
                if weeks_sent.insert((name, monday_of(*date))) {
                    for week in weeks::weeks(store, subject.id, &(*date..=*date)).await? {
                        let iso = week.monday.iso_week_date();
                        add(format!("week/{}-W{:02}", iso.year(), iso.week()), json!(week));
                    }
                }
            }
            publisher.deliver(&messages).await?;
            store.confirm_forwarded(&due).await?;
        }
    }
}
