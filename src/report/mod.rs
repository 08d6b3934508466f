//! The printable report, and the charts and sentences that it shares with the pages.

mod background;
pub mod charts;
pub mod checks;
pub mod clock;
pub mod figures;
mod summary;
pub mod verdicts;
pub mod walking;
pub mod words;

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::Date;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;

use crate::derive;
use crate::query::doses::{self, DoseView};
use crate::query::period::{self, Period};
use crate::query::reader::Reader;
use crate::query::review::Review;
use crate::query::states::Estimators;
use crate::query::track::Track;
use crate::store::{Key, Scope, Store};

/// Of a chart across the page, in pixels.
const WIDTH: u32 = 760;
/// Of each of two side by side.
const HALF_WIDTH: u32 = 372;
/// Other sensors get a sentence each, up to what fits on the page.
const OTHER_SENSORS: usize = 2;

pub struct Request<'a> {
    pub dates: RangeInclusive<Date>,
    /// By default, as many days just before.
    pub beside: Option<RangeInclusive<Date>>,
    /// By default, the sensor on the more affected arm.
    pub device: Option<&'a str>,
    pub now: Micros,
}

struct OtherSensor {
    track: Track,
    views: Vec<DoseView>,
}

/// It prints on two A4 pages: what a prescriber needs, and then its background.
pub struct Report<'a> {
    store: &'a Store,
    subject: &'a Subject,
    request: Request<'a>,
    pub review: Review<'a>,
    beside: Review<'a>,
    estimators: Option<Estimators>,
    other_sensors: Vec<OtherSensor>,
    is_simulated: bool,
}

impl<'a> Report<'a> {
    pub async fn load(reader: &'a Reader<'a>, request: Request<'a>) -> Result<Report<'a>> {
        let Reader { store, subject, .. } = *reader;
        let period = Period::load(reader, request.dates.clone()).await?;
        let track = period.track_or_first(request.device).await?;
        let other_dates = request.beside.clone().unwrap_or_else(|| period::before(&request.dates));
        let other = Period::load(reader, other_dates).await?;

        let mut estimators = None;
        let mut other_track = None;
        let mut other_sensors = Vec::new();
        if let Some(track) = &track {
            other_track = track.over(reader, &other.rows).await?;
            estimators = Some(Estimators::fit(reader, &track.device).await?);
            for sensor in &period.sensors {
                if sensor.id != track.device.id
                    && other_sensors.len() < OTHER_SENSORS
                    && let Some(track) = period.track(sensor).await?
                {
                    let views = doses::views(&period, Some(&track)).await?;
                    other_sensors.push(OtherSensor { track, views });
                }
            }
        }
        Ok(Report {
            review: Review::of(period, track, estimators.as_ref()).await?,
            beside: Review::of(other, other_track, estimators.as_ref()).await?,
            is_simulated: store.is(Key::Simulated).await?,
            store,
            subject,
            request,
            estimators,
            other_sensors,
        })
    }

    /// One self-contained HTML file. `controls` stand above it, and are not printed.
    pub async fn document(&self, controls: Option<Markup>) -> Result<Markup> {
        let subject = self.subject;
        let (first, last) = self.request.dates.clone().into_inner();
        let days_waiting =
            derive::days_waiting(self.store, Scope::Subject(subject.id), self.request.now).await?;
        let header = |page: u8| {
            html! {
                header {
                    @if page == 1 { h1 { (subject.title()) } } @else { b { (subject.title()) } }
                    p { "Movement at home, " (words::dates(first, last)) " (" (subject.profile.zone.at(subject.calendar.day(last).end - 1)) ")" }
                    p { "Page " (page) " of 2" }
                }
                @if self.is_simulated { p.simulated { (words::SIMULATED) } }
            }
        };
        let background = self.background().await?;
        Ok(html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { "steady report: " (subject.title()) ", " (words::dates(first, last)) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    @if let Some(controls) = controls { nav.controls aria-label="Period and sensor" { (controls) } }
                    main {
                        section {
                            (header(1))
                            @if days_waiting > 0 { p.simulated { (words::recomputing(days_waiting)) } }
                            (self.summary())
                        }
                        section.second { (header(2)) (background) }
                    }
                }
            }
        })
    }
}
