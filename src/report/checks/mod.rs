//! Spot checks in the report, and the figures and words that the Checks page shares with it.

pub mod figures;
pub mod words;

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::checks::Kind;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;

use crate::query::checks::{Circumstances, History};
use crate::store::{Check, Store};

/// A line for the latest check of each hand, the voice and the heart. Empty if the period has none.
pub async fn section(store: &Store, subject: &Subject, dates: &RangeInclusive<Date>) -> Result<Markup> {
    let span = subject.calendar.span(dates);
    let mut lines = Vec::new();
    let mut caveats = Vec::new();
    for kind in Kind::ALL {
        let history = History::load(store, subject.id, kind, Micros::MIN..span.end).await?;
        for check in history.latest_results().into_iter().filter(|check| check.t >= span.start) {
            let circumstances = Circumstances::at(store, subject.id, check.t).await?;
            lines.push(html! {
                b { (words::heading(&subject.calendar, kind, check)) ". " }
                @if kind != Kind::Heart { (words::circumstances(circumstances)) " " }
                (findings(&history, check))
            });
            caveats.push(words::caveat(kind));
        }
    }
    caveats.dedup();
    Ok(html! {
        @if !lines.is_empty() {
            h2 { "Spot checks" }
            p.small { @for line in lines { (line) br; } (caveats.join(" ")) }
        }
    })
}

fn findings(history: &History, check: &Check) -> Markup {
    html! {
        @for reading in figures::readings(history, check).iter().filter(|reading| reading.figure.is_main) {
            (reading.figure.title) " " (reading.value)
            @if let Some(usual) = &reading.against_usual { " (" (usual) ")" }
            ". "
        }
        @if let Some(heart) = words::heart(history, check) { (heart.rate) " " (heart.finding) }
        @if history.may_be_another_voice(check) { (words::ANOTHER_VOICE) }
    }
}
