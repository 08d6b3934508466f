//! Subscribing to an outside broker, with a session that outlives the daemon.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::poll_immediate;
use rumqttc::Outgoing;
use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{
    ConnAck, Filter, Packet, Publish, RetainForwardRule, SubAck, SubscribeReasonCode,
};
use rumqttc::v5::{AsyncClient, ConnectionError, Event, EventLoop, MqttOptions};
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::access::Caller;
use crate::ingest::{Intake, Ticket, Wait};
use crate::metrics::Part;
use crate::platform::broker::{Backoff, Broker};
use crate::store::Key;

/// How long the broker keeps what arrives while the hub is away.
const SESSION_SECONDS: u32 = 30 * 86_400;
/// The protocol's own limit. With a lower one, a large message would end the connection or silently
/// use up the window; as it is, the intake refuses it and it is acknowledged.
const MAX_PACKET_BYTES: u32 = (1 << 28) + 4;
/// A connection that lasted this long was stable, so the next attempt need not wait long.
const STABLE_AFTER: Duration = Duration::from_secs(10);
/// How long a disconnection may take at shutdown. The broker may be away, or not answer.
const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Requests, mostly acknowledgements, that may wait for the event loop to send them.
const REQUEST_QUEUE_LENGTH: usize = 1024;
/// Acknowledgements taken from their channel at once.
const ACK_BATCH: usize = 4096;

/// Waking for a message costs more than handling it, so a busy hub lets them gather for this long.
const GATHER: Duration = Duration::from_millis(4);

pub fn options(broker: &Broker, hub_id: &str) -> Result<MqttOptions> {
    let mut options = broker.options(&format!("steady-{hub_id}"))?;
    options.set_clean_start(false);
    options.set_manual_acks(true);
    options.set_session_expiry_interval(Some(SESSION_SECONDS));
    options.set_receive_maximum(Some(u16::MAX));
    options.set_max_packet_size(Some(MAX_PACKET_BYTES));
    Ok(options)
}

/// Runs on a thread with a runtime of its own, so that nothing wakes while [`next_event`] lets messages gather.
pub async fn run(intake: Arc<Intake>, options: MqttOptions, stop: CancellationToken) -> Result<()> {
    tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(stay_connected(&intake, options, &stop));
        Ok(())
    })
    .await?
}

async fn stay_connected(intake: &Intake, options: MqttOptions, stop: &CancellationToken) {
    let mut backoff = Backoff::default();
    loop {
        let began = Instant::now();
        let Err(error) = run_connection(intake, options.clone(), stop).await else { return };
        intake.hub.health.fail(Part::Mqtt, &error);
        if began.elapsed() > STABLE_AFTER {
            backoff = Backoff::default();
        }
        if stop.run_until_cancelled(backoff.wait()).await.is_none() {
            return;
        }
    }
}

/// The topic filters to subscribe to, against those that the broker's session should already hold.
struct Subscriptions {
    filters: Vec<String>,
    /// As stored when the broker last granted them. Empty if there has been no session.
    previous: Vec<String>,
}

impl Subscriptions {
    fn outdated(&self) -> impl Iterator<Item = &String> {
        self.previous.iter().filter(|filter| !self.filters.contains(filter))
    }
}

/// A message that may be acknowledged once its ticket is durable.
struct PendingAck {
    ticket: Ticket,
    packet_id: u16,
}

/// One connection. Its acknowledgements end with it, so none can be taken for another's message.
/// After `stop` it takes nothing new, acknowledges what it has taken, and disconnects.
async fn run_connection(intake: &Intake, options: MqttOptions, stop: &CancellationToken) -> Result<()> {
    let store = &intake.hub.store;
    let filters = intake.hub.config().filters();
    let previous: Vec<String> = store.get(Key::Subscriptions).await?.unwrap_or_default();
    let subscriptions = Subscriptions { filters, previous };
    let (client, mut events) =
        AsyncClient::new(options, REQUEST_QUEUE_LENGTH + subscriptions.outdated().count());
    // It never holds more than the intake's queue does.
    let (acks, mut pending) = mpsc::unbounded_channel();
    let connection = Connection { intake, client, subscriptions, stop };

    let acknowledge = async {
        connection.acknowledge(&mut pending).await?;
        connection.client.disconnect().await?;
        // The DISCONNECT is only queued. The receiving half sends it, and ends the connection.
        std::future::pending().await
    };
    let shutdown_deadline = async {
        stop.cancelled().await;
        intake.queue.flush().await;
        tokio::time::sleep(DISCONNECT_TIMEOUT).await;
    };
    tokio::select! {
        outcome = acknowledge => outcome,
        outcome = connection.receive(&mut events, &acks) => outcome,
        () = shutdown_deadline => Ok(()),
    }
}

async fn next_event(events: &mut EventLoop) -> Result<Event, ConnectionError> {
    // Unconstrained, it is pending only when the socket is.
    let mut next = pin!(tokio::task::unconstrained(events.poll()));
    if let Some(event) = poll_immediate(&mut next).await {
        return event;
    }
    std::thread::sleep(GATHER);
    next.await
}

struct Connection<'a> {
    intake: &'a Intake,
    client: AsyncClient,
    subscriptions: Subscriptions,
    stop: &'a CancellationToken,
}

impl Connection<'_> {
    /// Acknowledges messages in order as they become durable. After `stop`, it finishes those that
    /// are pending and returns.
    async fn acknowledge(&self, pending: &mut mpsc::UnboundedReceiver<PendingAck>) -> Result<()> {
        let intake = self.intake;
        // rumqttc acknowledges a whole PUBLISH, of which it reads only the QoS and the id.
        let mut publish = Publish { qos: QoS::AtLeastOnce, ..Publish::default() };
        let mut batch = Vec::new();
        loop {
            let is_stopping =
                self.stop.run_until_cancelled(pending.recv_many(&mut batch, ACK_BATCH)).await.is_none();
            if is_stopping {
                while let Ok(ack) = pending.try_recv() {
                    batch.push(ack);
                }
            }
            for PendingAck { ticket, packet_id } in batch.drain(..) {
                intake.queue.durable(ticket).await;
                publish.pkid = packet_id;
                self.client.ack(&publish).await?;
            }
            if is_stopping {
                return Ok(());
            }
        }
    }

    /// Drives the connection until it fails, or has been closed after a DISCONNECT.
    async fn receive(&self, events: &mut EventLoop, acks: &mpsc::UnboundedSender<PendingAck>) -> Result<()> {
        let intake = self.intake;
        loop {
            match next_event(events).await.map_err(|error| anyhow!("cannot use the broker: {error}"))? {
                Event::Incoming(Packet::Publish(publish)) if !self.stop.is_cancelled() => {
                    let wait = if publish.qos == QoS::AtMostOnce { Wait::Nobody } else { Wait::Broker };
                    let topic = String::from_utf8_lossy(&publish.topic);
                    let receipt = intake.message(&Caller::Trusted, &topic, &publish.payload, wait).await;
                    if wait == Wait::Broker {
                        acks.send(PendingAck { ticket: receipt.ticket, packet_id: publish.pkid })?;
                    }
                }
                Event::Incoming(Packet::ConnAck(ack)) => self.on_connected(&ack)?,
                Event::Incoming(Packet::SubAck(ack)) => self.on_subscribed(ack).await?,
                Event::Outgoing(Outgoing::Disconnect) => {
                    // Closing first could reset the connection before the broker has read the last
                    // acknowledgements.
                    while events.poll().await.is_ok() {}
                    return Ok(());
                }
                _ => {}
            }
        }
    }

    fn on_connected(&self, ack: &ConnAck) -> Result<()> {
        let intake = self.intake;
        let had_session = !self.subscriptions.previous.is_empty();
        if had_session && !ack.session_present {
            intake.hub.metrics.lost_sessions.inc();
            tracing::warn!(
                "the broker has forgotten this hub, and so kept nothing that was sent meanwhile; turn on its persistence"
            );
        }
        intake.queue.broker_connected();
        for filter in self.subscriptions.outdated() {
            self.client.try_unsubscribe(filter).map_err(|error| anyhow!("{error}"))?;
        }
        let retained_once = |filter| Filter {
            retain_forward_rule: RetainForwardRule::OnNewSubscribe,
            ..Filter::new(filter, QoS::AtLeastOnce)
        };
        self.client.try_subscribe_many(self.subscriptions.filters.iter().map(retained_once))?;
        Ok(())
    }

    async fn on_subscribed(&self, ack: SubAck) -> Result<()> {
        let intake = self.intake;
        let store = &intake.hub.store;
        let Subscriptions { filters, previous } = &self.subscriptions;
        for (filter, code) in filters.iter().zip(ack.return_codes) {
            let is_granted = code == SubscribeReasonCode::Success(QoS::AtLeastOnce);
            ensure!(is_granted, "the broker does not grant {filter} at QoS 1 ({code:?}); check its ACL");
        }
        if filters != previous {
            store.set(Key::Subscriptions, &filters).await.context("cannot note the subscriptions")?;
        }
        intake.hub.health.recover(Part::Mqtt);
        Ok(())
    }
}
