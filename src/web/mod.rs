//! HTTP: the pages, the API, ingestion, metrics and health.

mod api;
mod app;
mod confirmations;
mod entries;
mod gate;
mod ingest;
mod pages;
mod person;
mod problem;
mod scrape;
mod server;
mod transfers;

use std::sync::Arc;

use app::App;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use problem::Problem;

pub use server::{IngestOnly, serve};

/// Of a form or a call of the API. Messages, recordings and uploads have limits of their own.
const MAX_FORM_BYTES: usize = 64 << 10;

fn router(app: Arc<App>) -> Router {
    let ready = async |State(app): State<Arc<App>>| match app.hub.health.is_ready() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
    };
    pages::routes(&app)
        .merge(api::routes())
        .route("/metrics", get(scrape::metrics))
        .merge(ingest::routes())
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such page"))
        .layer(axum::middleware::from_fn_with_state(app.clone(), gate::guard))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(app)
}
