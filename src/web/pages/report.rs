//! Report: the document, under the choice of its period and sensor.

use axum::http::header;
use axum::response::{Html, IntoResponse};
use maud::html;

use super::Outcome;
use super::layout::period_fields;
use crate::report::{Report, Request};
use crate::web::person::Person;

pub async fn page(mut person: Person) -> Outcome {
    person.catch_up().await?;
    let dates = person.asked_dates().await?;
    let beside = person.asked_beside(&dates)?;
    let request = Request {
        dates: dates.clone(),
        beside: beside.clone(),
        device: person.asked("device"),
        now: person.now,
    };
    let reader = person.reader();
    let report = Report::load(&reader, request).await?;
    if person.asked("download").is_some() {
        let file = format!(
            "attachment; filename=\"steady-{}-{}-to-{}.html\"",
            person.subject.name,
            dates.start(),
            dates.end()
        );
        return Ok(([(header::CONTENT_DISPOSITION, file)], Html(report.document(None).await?.into_string()))
            .into_response());
    }
    let device = report.review.track.as_ref().map(|track| track.device.name.as_str());
    let controls = html! {
        form action=(person.link("report")) {
            (period_fields(&report.review.period, beside.as_ref(), device))
            .row {
                a href=(person.link_with_choices("doses")) { "← Back" }
                button type="button" data-print hidden { "Print" }
                button name="download" value="1" { "Download" }
            }
        }
        script src="/report.js" defer {}
    };
    Ok(Html(report.document(Some(controls)).await?.into_string()).into_response())
}
