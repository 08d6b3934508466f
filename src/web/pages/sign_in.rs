//! Signing in and out.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::html;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use steady_core::domain::time::{DAY, Micros, SECOND};

use super::Outcome;
use super::form::{Filled, Sending, hidden, show_password};
use super::layout::frame;
use crate::access::{Caller, hash_secret, new_secret};
use crate::hub::Hub;
use crate::platform::listen::Peer;
use crate::platform::system;
use crate::web::{App, Problem, gate};

/// Typing is hard with a tremor, so a sign-in lasts.
const LASTS: Micros = 30 * DAY;

/// `address`, if a browser would take it for a page of this hub.
pub fn own_page(address: &str) -> Option<&str> {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (is_plain && address.starts_with('/') && !address.starts_with("//")).then_some(address)
}

/// Of the sign-in page that leads on to `next`.
pub fn address(next: &str, lost_a_form: bool) -> String {
    let next = utf8_percent_encode(next, NON_ALPHANUMERIC);
    format!("/sign-in?next={next}{}", if lost_a_form { "&unsaved=yes" } else { "" })
}

fn render(hub: &Hub, filled: &Filled) -> Html<String> {
    let form = filled.form("sign-in");
    let fields = html! {
        (hidden("next", filled.get("next")))
        (form.input("text", "name", "Name").autocomplete("username").required())
        (form.input("password", "password", "Password").autocomplete("current-password").required())
        (show_password())
        button.main { "Sign in" }
    };
    let body = html! {
        h1 { "Sign in" }
        @if filled.has("unsaved") { p.attention role="alert" { "Your sign-in had ended, so that was not saved. Sign in, then send it again." } }
        .card.column { (form.wrap("/sign-in", Sending::Onwards, fields)) }
        p.muted { "No password? Ask the hub's administrator, or run " code { "sudo steady setup" } " on the hub." }
    };
    frame(hub, None, "Sign in", body)
}

pub async fn page(State(app): State<Arc<App>>, query: Filled) -> Response {
    match app.hub.credentials().required {
        true => render(&app.hub, &query).into_response(),
        false => Redirect::to("/").into_response(),
    }
}

fn with_cookie(peer: Peer, value: &str, seconds: i64, onwards: impl IntoResponse) -> Response {
    let secure = if peer.is_secure { "; Secure" } else { "" };
    let cookie =
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", gate::COOKIE);
    ([(header::SET_COOKIE, cookie)], onwards).into_response()
}

/// Signs the browser in as `name`, and sends it onwards.
pub async fn begin(hub: &Hub, peer: Peer, name: &str, onwards: impl IntoResponse) -> Outcome {
    let secret = new_secret();
    hub.store.add_sign_in(&hash_secret(secret.as_bytes()), name, system::now() + LASTS).await?;
    Ok(with_cookie(peer, &secret, LASTS / SECOND, onwards))
}

pub async fn submit(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    mut filled: Filled,
) -> Outcome {
    let hub = &app.hub;
    let fault = match gate::sign_in(
        hub,
        peer.address,
        filled.get("name").into(),
        filled.raw("password").into(),
    )
    .await
    {
        Ok(Some(Caller::User { name, .. })) => {
            return begin(hub, peer, &name, Redirect::to(own_page(filled.get("next")).unwrap_or("/"))).await;
        }
        Ok(_) => Problem {
            status: StatusCode::UNAUTHORIZED,
            ..Problem::in_field("password", "that name and password do not match")
        },
        Err(problem) => problem,
    };
    // A script may send only the name and password.
    filled.push("form_id", "sign-in".into());
    filled.refuse(fault);
    Ok(filled.shown_on(Ok(render(hub, &filled))))
}

pub async fn leave(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Outcome {
    if let Some(secret) = gate::cookie(&headers) {
        app.hub.store.remove_sign_in(&hash_secret(secret.as_bytes())).await?;
    }
    Ok(with_cookie(peer, "", 0, Redirect::to("/")))
}
