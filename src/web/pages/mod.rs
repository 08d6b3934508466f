//! The pages. They work without JavaScript, but for refreshing themselves and a phone's sensors.

mod checks;
mod day;
mod diary;
mod doses;
mod error;
mod form;
mod half_hours;
mod home;
mod home_card;
mod layout;
mod live;
mod manage;
mod medicines;
mod night;
mod record;
mod report;
mod settings;
mod setup;
mod sign_in;
mod visitor;
mod weeks;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};

use super::{App, MAX_FORM_BYTES, Problem};
use crate::access::Caller;
use crate::ingest::MAX_AUDIO_BYTES;
use crate::platform::tls::Identity;

pub use error::Browsing;
pub use manage::Uploads;

type Page = Result<Html<String>, Problem>;
/// What a form's action gives: a way onwards, or the reason to show the form again.
type Outcome = Result<Response, Problem>;

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    Router::new()
        .route("/", get(home::page))
        .route("/now", get(home::fragment))
        .route("/setup", get(setup::page).post(setup::submit))
        .route("/settings", get(settings::page).post(settings::change_password))
        .route("/sign-in", get(sign_in::page).post(sign_in::submit))
        .route("/sign-out", post(sign_in::leave))
        .route("/people/{subject}", get(day::page))
        .route("/people/{subject}/day", get(day::page))
        .route("/people/{subject}/live", get(live::page))
        .route("/people/{subject}/live/now", get(live::fragment))
        .route("/people/{subject}/weeks", get(weeks::page))
        .route("/people/{subject}/doses", get(doses::page))
        .route("/people/{subject}/checks", get(checks::page))
        .route(
            "/people/{subject}/checks/{kind}",
            post(checks::changes::upload).layer(DefaultBodyLimit::max(MAX_AUDIO_BYTES)),
        )
        .route("/people/{subject}/checks/{kind}/{id}/remove", post(checks::changes::remove))
        .route("/people/{subject}/report", get(report::page))
        .route("/people/{subject}/entries", post(record::add))
        .route("/people/{subject}/entries/{id}", post(record::correct))
        .route("/people/{subject}/undo", post(record::undo))
        .route("/people/{subject}/diary", get(half_hours::page).post(half_hours::submit))
        .route("/people/{subject}/medicines", get(medicines::page))
        .merge(manage::routes(app))
        .merge(assets())
        .route("/authority.pem", get(authority))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
}

fn assets() -> Router<Arc<App>> {
    let asset =
        |kind: &'static str, text: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    let script = |text| asset("text/javascript", text);
    Router::new()
        .route("/style.css", asset("text/css", include_str!("../assets/style.css")))
        .route("/checks.js", script(include_str!("../assets/checks.js")))
        .route("/forms.js", script(include_str!("../assets/forms.js")))
        .route("/hand.js", script(include_str!("../assets/hand.js")))
        .route("/live.js", script(include_str!("../assets/live.js")))
        .route("/outbox.js", script(include_str!("../assets/outbox.js")))
        .route("/record.js", script(include_str!("../assets/record.js")))
        .route("/report.js", script(include_str!("../assets/report.js")))
}

async fn authority(State(app): State<Arc<App>>, _: Caller) -> Result<impl IntoResponse, Problem> {
    let pem = tokio::fs::read(Identity::own_authority(app.hub.store.dir())).await;
    let pem = pem.map_err(|_| Problem::new(StatusCode::NOT_FOUND, "this hub has made no certificate"))?;
    Ok(([(header::CONTENT_TYPE, "application/x-x509-ca-cert")], pem))
}
