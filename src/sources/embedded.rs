//! The embedded broker. It only receives: nobody can subscribe, so nothing can be read through it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rmqtt::codec::v5::SubscribeAckReason;
use rmqtt::context::ServerContext;
use rmqtt::hook::{Handler, HookResult, Parameter, ReturnType, Type};
use rmqtt::net::{Builder, Listener};
use rmqtt::server::MqttServer;
use rmqtt::session::Session;
use rmqtt::types::{AuthResult, ConnectInfo, Publish, PublishAclResult, QoS, SubscribeAclResult};
use tokio_util::sync::CancellationToken;

use crate::access::Caller;
use crate::intake::{Intake, MAX_AUDIO_BYTES, Wait};
use crate::tls::Identity;
use crate::wire::record::Reason;

/// A larger packet is not read, and ends its connection.
const MAX_PACKET_BYTES: usize = MAX_AUDIO_BYTES + (8 << 20);

pub fn bind(address: SocketAddr, identity: Option<&Identity>, connections: usize) -> Result<Listener> {
    let path = |path: &std::path::Path| path.to_string_lossy().into_owned();
    let listener = Builder::new()
        .name("steady")
        .laddr(address)
        .reuseaddr(Some(true))
        .nodelay(true)
        .allow_anonymous(false)
        .max_connections(connections)
        .max_packet_size(MAX_PACKET_BYTES as u32)
        .handshake_timeout(Duration::from_secs(10))
        // With no subscriptions there is nothing for a session to keep.
        .session_expiry_interval(Duration::ZERO)
        .max_session_expiry_interval(Duration::from_secs(1))
        .tls_cert(identity.map(|identity| path(&identity.certificate)))
        .tls_key(identity.map(|identity| path(&identity.key)))
        .bind()
        .with_context(|| {
            format!(
                "cannot listen for MQTT on {address}; if a broker runs there, give --broker mqtt://{address}"
            )
        })?;
    if identity.is_some() { listener.tls() } else { listener.tcp() }
}

pub async fn run(intake: Arc<Intake>, listener: Listener, stop: CancellationToken) -> Result<()> {
    let context = ServerContext::new().busy_check_enable(false).build().await;
    let hooks = context.extends.hook_mgr().register();
    for kind in [
        Type::ClientAuthenticate,
        Type::ClientSubscribeCheckAcl,
        Type::MessagePublishCheckAcl,
        Type::ClientDisconnected,
    ] {
        hooks.add(kind, Box::new(Hooks { intake: intake.clone(), stop: stop.clone() })).await;
    }
    hooks.start().await;
    // rmqtt finds a listener's settings by its port.
    let port = listener.local_addr()?.port();
    let server = MqttServer::new(context).listener_by_id(listener, port).build();
    stop.run_until_cancelled(server.run()).await.unwrap_or(Ok(()))
}

struct Hooks {
    intake: Arc<Intake>,
    stop: CancellationToken,
}

impl Hooks {
    /// Asked again for each message, so that a revoked secret stops working at once.
    fn caller(&self, connection: &ConnectInfo) -> Option<Caller> {
        let caller =
            self.intake.hub.credentials().by_secret(connection.password().map(|password| &password[..]));
        caller.filter(|caller| *caller != Caller::Scraper)
    }

    /// The PUBACK waits for this to return. Only ending the connection withholds it, since an MQTT
    /// 3.1.1 client takes any answer for success.
    async fn publish(&self, session: &Session, publish: &Publish) -> PublishAclResult {
        let disconnect = |why: &'static str| PublishAclResult::rejected(true, Some(why.into()));
        let Ok(connection) = session.connect_info().await else { return disconnect("no session") };
        let Some(caller) = self.caller(&connection) else { return disconnect("the credential is not valid") };
        if self.stop.is_cancelled() {
            return disconnect("the hub is stopping");
        }
        let receipt = match publish.qos {
            QoS::AtMostOnce => {
                Some(self.intake.message(&caller, &publish.topic, &publish.payload, Wait::Nobody).await)
            }
            _ => self.intake.durable_soon(&caller, &publish.topic, &publish.payload).await,
        };
        match receipt.map(|receipt| receipt.refusal.map(|refusal| refusal.reason)) {
            None => disconnect("the hub cannot store messages now"),
            Some(Some(Reason::Forbidden)) => PublishAclResult::rejected(connection.proto_ver() < 5, None),
            Some(_) => PublishAclResult::allow(),
        }
    }
}

#[async_trait::async_trait]
impl Handler for Hooks {
    async fn hook(&self, parameter: &Parameter, earlier: Option<HookResult>) -> ReturnType {
        let result = match parameter {
            Parameter::ClientAuthenticate(connection) => {
                HookResult::AuthResult(match self.caller(connection) {
                    Some(_) => AuthResult::Allow(false, None),
                    None => {
                        self.intake.hub.metrics.failed_sign_ins.inc();
                        AuthResult::BadUsernameOrPassword
                    }
                })
            }
            Parameter::ClientSubscribeCheckAcl(..) => HookResult::SubscribeAclResult(
                SubscribeAclResult::new_failure(SubscribeAckReason::NotAuthorized),
            ),
            Parameter::MessagePublishCheckAcl(session, publish) => {
                HookResult::PublishAclResult(self.publish(session, publish).await)
            }
            Parameter::ClientDisconnected(_, reason)
                if reason.to_string().to_lowercase().contains("size") =>
            {
                let detail =
                    format!("a packet over {} MB ended its connection unread", MAX_PACKET_BYTES >> 20);
                self.intake
                    .refuse(&Reason::TooLarge.because(detail), "", None, &[], false, Wait::Nobody)
                    .await;
                return (true, earlier);
            }
            _ => return (true, earlier),
        };
        (false, Some(result))
    }
}
