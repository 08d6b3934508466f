//! The JSON API. docs/reference/api.md describes it.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::routing::{get, put};
use axum::{Json, Router};
use serde_json::{Value, json};
use steady_core::checks::Kind;
use steady_core::domain::event::StoredEntry;
use steady_core::domain::ids::EventId;
use steady_core::domain::time::{ALL_TIME, SECOND, timestamp};
use steady_core::measures::MEASURES;
use steady_core::wire::message::event;

use super::person::Person;
use super::{App, MAX_FORM_BYTES, Problem};
use crate::access::Caller;
use crate::export::subject::profile_json;
use crate::query::period::Period;
use crate::query::weeks::index_provenance;
use crate::query::{self, windows};
use crate::report::charts::live::Moment;

type Answer = Result<Json<Value>, Problem>;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/subjects", get(subjects))
        .route("/api/subjects/{subject}", get(subject))
        .route("/api/subjects/{subject}/live", get(live))
        .route("/api/subjects/{subject}/minutes", get(minutes))
        .route("/api/subjects/{subject}/days", get(days))
        .route("/api/subjects/{subject}/weeks", get(weeks))
        .route("/api/subjects/{subject}/dose-response", get(dose_response))
        .route("/api/subjects/{subject}/checks/{kind}", get(checks))
        .route("/api/subjects/{subject}/events", get(events).post(record))
        .route("/api/subjects/{subject}/events/{id}", put(correct).delete(remove))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
}

async fn subjects(State(app): State<Arc<App>>, caller: Caller) -> Answer {
    if !caller.may_browse() {
        return Err(Problem::forbidden());
    }
    let visible = app.hub.store.subjects().await?.into_iter().filter(|subject| caller.may_see(&subject.name));
    let listed = visible.map(|subject| json!({"subject": subject.name, "name": subject.profile.name, "zone": subject.profile.zone.latest()}));
    Ok(Json(json!({"simulated": app.hub.is_simulated, "subjects": Vec::from_iter(listed)})))
}

async fn subject(mut person: Person) -> Answer {
    person.catch_up().await?;
    Ok(Json(
        json!({"subject": person.subject.name, "profile": profile_json(&person.subject.profile), "recomputing": person.recomputing, "devices": person.device_states().await?}),
    ))
}

async fn live(person: Person) -> Answer {
    let mut rows = Vec::new();
    for device in person.devices_in_use().await? {
        for Moment { window, .. } in person.last_minute(&device).into_iter().flat_map(|minute| minute.moments)
        {
            let mut row = json!({
                "device": device.name,
                "start": timestamp(window.start),
                "context": window.context,
                "steps_per_minute": window.steps_per_minute,
            });
            for (name, measure) in windows::measures(MEASURES) {
                row[name] = measure.of_window(&window).into();
            }
            rows.push(row);
        }
    }
    Ok(Json(rows.into()))
}

async fn minutes(mut person: Person) -> Answer {
    person.catch_up().await?;
    let date = person.asked_date("date")?.unwrap_or(person.today());
    let mut rows = Vec::new();
    let reader = person.reader();
    for device in Period::load(&reader, date..=date).await?.sensors {
        for (start, minute) in
            query::minutes::of_day(person.store(), device.id, &person.subject.calendar, date).await?
        {
            let mut row = json!({"device": device.name, "start": timestamp(start)});
            for (name, figure) in
                query::minutes::leading_columns(&minute).chain(query::minutes::trailing_columns(&minute))
            {
                row[name] = figure.into();
            }
            rows.push(row);
        }
    }
    Ok(Json(rows.into()))
}

async fn days(mut person: Person) -> Answer {
    person.catch_up().await?;
    Ok(Json(json!(query::states::rows(&person.reader(), &person.asked_dates().await?).await?)))
}

async fn weeks(mut person: Person) -> Answer {
    person.catch_up().await?;
    let provenance = index_provenance(person.store().progression_model().await?.as_ref());
    Ok(Json(json!({"provenance": provenance, "weeks": person.store().progression(person.subject.id).await?})))
}

async fn dose_response(mut person: Person) -> Answer {
    person.catch_up().await?;
    let reader = person.reader();
    let period = Period::load(&reader, person.asked_dates().await?).await?;
    let sensor = person.asked("device").map_or(period.sensors.first(), |name| period.sensor(name));
    let sensor =
        sensor.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no sensor streamed in that period"))?;
    let track = period.track(sensor).await?;
    // Two regimens are never pooled, so the answer is of the last.
    let mut earlier = query::doses::views(&period, track.as_ref()).await?;
    let mut answer = json!(earlier.pop());
    answer["earlier"] = json!(earlier);
    Ok(Json(answer))
}

async fn checks(person: Person, Path((_, kind)): Path<(String, Kind)>) -> Answer {
    let checks = person.store().checks(person.subject.id, kind, ALL_TIME).await?.into_iter();
    Ok(Json(
        checks
            .map(|check| json!({"t": timestamp(check.t), "device": check.device, "outcome": check.outcome}))
            .collect(),
    ))
}

async fn events(person: Person) -> Answer {
    let dates = person.asked_dates().await?;
    let last = person.asked_date("to")?.unwrap_or(person.today().max(*dates.end()));
    let span = person.subject.calendar.span(&(*dates.start()..=last));
    let events = person.store().entries(person.subject.id, span).await?;
    let listed = events.into_iter().map(|StoredEntry { id, entry }| {
        let (symptom, rating) = entry.kind.rating().unzip();
        json!({
            "id": id,
            "t": timestamp(entry.t),
            "kind": entry.kind.name(),
            "text": entry.text,
            "symptom": symptom,
            "rating": rating,
            "state": entry.kind.state(),
            "medicine": entry.medicine,
            "seconds": entry.end().map(|end| (end - entry.t) / SECOND),
        })
    });
    Ok(Json(listed.collect()))
}

async fn record(person: Person, body: Bytes) -> Result<StatusCode, Problem> {
    person.record(event(&body)?).await.map(|()| StatusCode::CREATED)
}

async fn correct(
    person: Person,
    Path((_, id)): Path<(String, EventId)>,
    body: Bytes,
) -> Result<StatusCode, Problem> {
    person.correct(id, Some(event(&body)?)).await.map(|()| StatusCode::NO_CONTENT)
}

async fn remove(person: Person, Path((_, id)): Path<(String, EventId)>) -> Result<StatusCode, Problem> {
    person.correct(id, None).await.map(|()| StatusCode::NO_CONTENT)
}
