//! What every request but the health checks goes through: the Host and Origin checks, and finding
//! out who is calling.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use tokio::sync::Semaphore;

use super::pages::Browsing;
use super::transfers::MayTakeLong;
use super::{App, Problem};
use crate::access::{Caller, hash_secret};
use crate::hub::Hub;
use crate::ingest::UPLOAD_TIME;
use crate::platform::listen::Peer;
use crate::platform::system;

pub const COOKIE: &str = "steady_sign_in";
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; connect-src 'self'; img-src 'self' data:; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// A name that someone else controls could be pointed at the hub, to read it from their page.
fn is_our_host(host: &str, configured: &[String]) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    name.parse::<IpAddr>().is_ok()
        || name == "localhost"
        || configured.iter().any(|host| host.eq_ignore_ascii_case(&name))
        || name.strip_suffix(".local").unwrap_or(&name) == system::host_name()
}

fn is_from_another_site(headers: &HeaderMap, host: &str) -> bool {
    headers.contains_key(header::ORIGIN)
        && text(headers, header::ORIGIN)
            .and_then(|origin| origin.split_once("://"))
            .is_none_or(|(_, origin)| !origin.eq_ignore_ascii_case(host))
}

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let host = text(request.headers(), header::HOST).unwrap_or("");
    let browsing = Browsing::of(&request);
    let mut response = if !is_our_host(host, &app.hub.config().http.hosts) {
        Problem::new(
            StatusCode::FORBIDDEN,
            "this is not one of the hub's names; add it to http.hosts in the config",
        )
        .into_response()
    } else if is_from_another_site(request.headers(), host) {
        Problem::new(StatusCode::FORBIDDEN, "requests from other sites are refused").into_response()
    } else {
        in_time(request, next).await
    };
    if let Some(browsing) = browsing {
        response = browsing.explain(&app.hub, response).await;
    }
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub async fn in_time(request: Request, next: Next) -> Response {
    let may_take_long = request.extensions().get::<MayTakeLong>().cloned().unwrap_or_default();
    let mut answer = std::pin::pin!(next.run(request));
    match tokio::time::timeout(UPLOAD_TIME, &mut answer).await {
        Ok(response) => response,
        Err(_) if may_take_long.is_allowed() => answer.await,
        Err(_) => Problem::new(StatusCode::REQUEST_TIMEOUT, "the request took too long").into_response(),
    }
}

/// Stands before every route that only an administrator may use.
pub async fn admit_administrator(
    caller: Caller,
    Extension(may_take_long): Extension<MayTakeLong>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !caller.is_admin() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "only an administrator may do that; `steady setup` on the hub makes one",
        ));
    }
    may_take_long.allow();
    Ok(next.run(request).await)
}

pub fn cookie(headers: &HeaderMap) -> Option<&str> {
    text(headers, header::COOKIE)?
        .split(';')
        .find_map(|pair| pair.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

/// Checks a password, within the limit on guesses.
pub async fn sign_in(
    hub: &Hub,
    peer: IpAddr,
    name: String,
    password: String,
) -> Result<Option<Caller>, Problem> {
    /// Each check takes 19 MB.
    static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);
    if !hub.throttle.admit(peer) {
        return Err(Problem::new(
            StatusCode::TOO_MANY_REQUESTS,
            "too many failed sign-ins; try again in five minutes",
        ));
    }
    let turn = ONE_AT_A_TIME.acquire().await;
    let credentials = hub.credentials();
    let check = move || {
        let _turn = turn;
        credentials.by_password(&name, &password)
    };
    let caller = tokio::task::spawn_blocking(check).await.map_err(anyhow::Error::from)?;
    match caller {
        Some(_) => hub.throttle.forgive(peer),
        None => hub.metrics.failed_sign_ins.inc(),
    }
    Ok(caller)
}

/// "name:password", if the scheme is Basic.
fn decode_basic(scheme: &str, value: &str) -> Option<String> {
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(value).ok()?).ok()
}

async fn identify(hub: &Hub, parts: &Parts) -> Result<Option<Caller>, Problem> {
    let credentials = hub.credentials();
    let peer = parts.extensions.get::<Peer>();
    let is_on_plain_port = peer.is_some_and(|peer| peer.is_on_plain_port);
    if is_on_plain_port && (!credentials.required || text(&parts.headers, header::AUTHORIZATION).is_none()) {
        return Ok(None);
    }
    let Some(authorization) = text(&parts.headers, header::AUTHORIZATION).filter(|_| credentials.required)
    else {
        let Some(cookie) = cookie(&parts.headers).filter(|_| credentials.required) else {
            return Ok(credentials.by_secret(None));
        };
        let name = hub.store.signed_in(&hash_secret(cookie.as_bytes()), system::now()).await?;
        return Ok(name.and_then(|name| credentials.user(&name)));
    };
    let (scheme, value) = authorization.split_once(' ').unwrap_or(("", authorization));
    let decoded = decode_basic(scheme, value);
    let pair = decoded.as_deref().and_then(|pair| pair.split_once(':'));
    let secret = Some(pair.map_or(value, |(_, password)| password).trim().as_bytes());
    let caller = if is_on_plain_port {
        credentials.by_secret_on_plain_port(secret)
    } else {
        credentials.by_secret(secret)
    };
    match (caller, pair, peer) {
        (Some(caller), ..) => Ok(Some(caller)),
        // A device's name holds a slash, and its stale secret should not use up its household's guesses.
        (None, Some((name, password)), Some(peer)) if !name.contains('/') && !is_on_plain_port => {
            sign_in(hub, peer.address, name.into(), password.into()).await
        }
        _ => {
            hub.metrics.failed_sign_ins.inc();
            Ok(None)
        }
    }
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Caller, Response> {
        let caller = identify(&app.hub, parts).await.map_err(Problem::into_response)?;
        caller.ok_or_else(|| {
            let problem = Problem::new(StatusCode::UNAUTHORIZED, "sign in, or send a valid secret or token");
            ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
        })
    }
}
