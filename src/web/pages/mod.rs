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

use super::{App, Problem};
use crate::access::Caller;
use crate::ingest::MAX_AUDIO_BYTES;
use crate::platform::tls::Identity;

pub use error::Browsing;
pub use manage::Uploads;

type Page = Result<Html<String>, Problem>;
/// What a form's action gives: a way onwards, or the reason to show the form again.
type Outcome = Result<Response, Problem>;

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let asset =
        |kind: &'static str, text: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], text));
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
        .route("/checks.js", asset("text/javascript", include_str!("../assets/checks.js")))
        .route("/hand.js", asset("text/javascript", include_str!("../assets/hand.js")))
        .route("/outbox.js", asset("text/javascript", include_str!("../assets/outbox.js")))
        .route("/record.js", asset("text/javascript", include_str!("../assets/record.js")))
        .route("/people/{subject}/report", get(report::page))
        .route("/report.js", asset("text/javascript", include_str!("../assets/report.js")))
        .route("/people/{subject}/entries", post(record::add))
        .route("/people/{subject}/entries/{id}", post(record::correct))
        .route("/people/{subject}/undo", post(record::undo))
        .route("/people/{subject}/diary", get(half_hours::page).post(half_hours::submit))
        .route("/people/{subject}/medicines", get(medicines::page))
        .merge(manage::routes(app))
        .route("/forms.js", asset("text/javascript", include_str!("../assets/forms.js")))
        .route("/authority.pem", get(authority))
        .route("/style.css", asset("text/css", include_str!("../assets/style.css")))
        .route("/live.js", asset("text/javascript", include_str!("../assets/live.js")))
        .layer(DefaultBodyLimit::max(64 << 10))
}

async fn authority(State(app): State<Arc<App>>, _: Caller) -> Result<impl IntoResponse, Problem> {
    let pem = tokio::fs::read(Identity::own_authority(app.hub.store.dir())).await;
    let pem = pem.map_err(|_| Problem::new(StatusCode::NOT_FOUND, "this hub has made no certificate"))?;
    Ok(([(header::CONTENT_TYPE, "application/x-x509-ca-cert")], pem))
}
