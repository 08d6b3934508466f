//! Accepts connections, within limits on their number and their patience.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::{Extension, Router};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::intake::Intake;

/// For a handshake, for a request's header, and between requests.
const PATIENCE: Duration = Duration::from_secs(15);
/// A connection that has lasted this long is closed after its present request, so that a reader
/// who stalls cannot keep a place for ever.
const LIFETIME: Duration = Duration::from_secs(600);
const LAST_REQUEST: Duration = Duration::from_secs(120);

/// The far end of a connection.
#[derive(Clone, Copy)]
pub struct Peer {
    pub address: IpAddr,
    pub is_secure: bool,
}

pub async fn serve(
    intake: Arc<Intake>,
    listener: TcpListener,
    tls: Option<rustls::ServerConfig>,
    stop: CancellationToken,
) -> Result<()> {
    let limit = intake.hub.config().limits.http_connections;
    let (router, tls) = (super::router(intake), tls.map(|tls| TlsAcceptor::from(Arc::new(tls))));
    let (mut connections, mut peers) = (JoinSet::new(), HashMap::<tokio::task::Id, IpAddr>::new());
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        while let Some(ended) = connections.try_join_next_with_id() {
            peers.remove(&ended.map_or_else(|error| error.id(), |(id, _)| id));
        }
        let Ok((stream, address)) = accepted else {
            // Out of descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let peer = Peer { address: address.ip(), is_secure: tls.is_some() };
        // One address may take a quarter of the places, so that it cannot shut the others out.
        if peers.len() < limit
            && peers.values().filter(|&&other| other == peer.address).count() < limit.div_ceil(4)
        {
            let task = connections.spawn(connect(
                stream,
                tls.clone(),
                router.clone().layer(Extension(peer)),
                stop.clone(),
            ));
            peers.insert(task.id(), peer.address);
        }
    }
    connections.join_all().await;
    Ok(())
}

async fn connect(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    router: Router,
    stop: CancellationToken,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    match tls {
        Some(tls) => converse(timeout(PATIENCE, tls.accept(stream)).await.ok()?.ok()?, router, stop).await,
        None => converse(stream, router, stop).await,
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    stop: CancellationToken,
) -> Option<()> {
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 << 10);
    let mut connection =
        std::pin::pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        ended = connection.as_mut() => return ended.ok(),
        _ = timeout(LIFETIME, stop.cancelled()) => connection.as_mut().graceful_shutdown(),
    }
    timeout(LAST_REQUEST, connection).await.ok()?.ok()
}
