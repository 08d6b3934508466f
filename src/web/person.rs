//! The subject that a request is about, once the caller is known to be allowed to see them.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::civil::Date;
use steady_core::domain::device::Device;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::motion::window::SPAN;
use tokio::time::Instant;

use super::app::CATCH_UP_TIMEOUT;
use super::{App, Problem};
use crate::access::Caller;
use crate::derive;
use crate::ingest::TRACE_COUNTS_PER_G;
use crate::platform::system;
use crate::query::devices::{self, DeviceState};
use crate::query::diary::Diary;
use crate::query::period::{self, BadPeriod};
use crate::query::reader::Reader;
use crate::report::charts::live::{LastMinute, Moment};
use crate::report::words;
use crate::store::{Scope, Store};

pub struct Person {
    pub app: Arc<App>,
    pub caller: Caller,
    pub subject: Subject,
    pub now: Micros,
    /// Set while results are known to be behind their inputs.
    pub recomputing: Option<String>,
    query: HashMap<String, String>,
}

impl From<BadPeriod> for Problem {
    fn from(error: BadPeriod) -> Problem {
        Problem::new(StatusCode::BAD_REQUEST, error.to_string())
    }
}

impl FromRequestParts<Arc<App>> for Person {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Person, Response> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(path) = Path::<HashMap<String, String>>::from_request_parts(parts, app)
            .await
            .map_err(IntoResponse::into_response)?;
        let Query(query) = Query::try_from_uri(&parts.uri).map_err(IntoResponse::into_response)?;
        let find = async {
            let name =
                path.get("subject").filter(|name| caller.may_see(name)).ok_or_else(Problem::forbidden)?;
            app.hub
                .store
                .find_subject(name)
                .await?
                .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "there is no such person"))
        };
        let subject = find.await.map_err(Problem::into_response)?;
        Ok(Person { query, ..Person::new(app.clone(), caller, subject) })
    }
}

impl Person {
    pub fn new(app: Arc<App>, caller: Caller, subject: Subject) -> Person {
        Person { app, caller, subject, now: system::now(), recomputing: None, query: HashMap::new() }
    }

    pub fn store(&self) -> &Store {
        &self.app.hub.store
    }

    pub fn today(&self) -> Date {
        self.subject.calendar.date(self.now)
    }

    /// A query parameter. An empty one counts as absent.
    pub fn asked(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn asked_date(&self, name: &str) -> Result<Option<Date>, Problem> {
        let wrong =
            || Problem::new(StatusCode::BAD_REQUEST, format!("{name} must be a date such as 2026-01-31"));
        let parse = |text: &str| {
            text.parse().ok().filter(|date| period::checked(*date, *date).is_ok()).ok_or_else(wrong)
        };
        self.asked(name).map(parse).transpose()
    }

    /// The dates asked for by `from` and `to`.
    pub async fn asked_dates(&self) -> Result<RangeInclusive<Date>, Problem> {
        let from = self.asked_date("from")?;
        let to = self.asked_date("to")?;
        Ok(period::choose(self.store(), &self.subject, from, to, self.now).await??)
    }

    /// The dates asked for by `other_from` and `other_to`.
    pub fn asked_beside(
        &self,
        dates: &RangeInclusive<Date>,
    ) -> Result<Option<RangeInclusive<Date>>, Problem> {
        Ok(period::beside(dates, self.asked_date("other_from")?, self.asked_date("other_to")?)?)
    }

    /// Take it after catching up, since it keeps what it has read.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self.store(), &self.subject)
    }

    pub async fn diary(&self, dates: RangeInclusive<Date>) -> Result<Diary<'_>, Problem> {
        Ok(Diary::load(self.store(), &self.subject, dates).await?)
    }

    pub async fn catch_up(&mut self) -> Result<(), Problem> {
        self.catch_up_until(Instant::now() + CATCH_UP_TIMEOUT).await
    }

    pub async fn catch_up_until(&mut self, deadline: Instant) -> Result<(), Problem> {
        let is_done = self.app.catch_up(self.subject.id, deadline).await;
        self.recomputing =
            match derive::days_waiting(self.store(), Scope::Subject(self.subject.id), self.now).await? {
                0 => (!is_done).then(|| words::BEHIND.into()),
                days => Some(words::recomputing(days)),
            };
        Ok(())
    }

    pub async fn devices_in_use(&self) -> Result<Vec<Device>, Problem> {
        let is_streaming = |device: &Device| {
            self.app
                .intake
                .known(device.full_name())
                .is_some_and(|live| live.look(|view| view.arrived.is_some()))
        };
        Ok(devices::in_use(self.store(), &self.subject, is_streaming).await?)
    }

    pub async fn device_states(&self) -> Result<Vec<DeviceState>, Problem> {
        let in_use = self.devices_in_use().await?;
        Ok(devices::states(self.store(), &self.subject, in_use, &self.app.hub.config().alerts, self.now)
            .await?)
    }

    /// `None` if the device has sent nothing for a minute.
    pub fn last_minute(&self, device: &Device) -> Option<LastMinute> {
        let in_g = |axis: &[i8; 64]| {
            axis.iter().map(|&counts| f64::from(f32::from(counts) / TRACE_COUNTS_PER_G)).collect()
        };
        self.app.intake.known(device.full_name())?.look(|view| {
            let idle = view.arrived?.elapsed().as_micros() as Micros;
            if idle >= MINUTE {
                return None;
            }
            let end = view.newest_sample? + idle;
            let recent = view.recent.iter().filter(|(window, _)| window.start > end - MINUTE - SPAN);
            let moments =
                recent.map(|(window, trace)| Moment { window: *window, xyz_g: trace.each_ref().map(in_g) });
            Some(LastMinute { moments: moments.collect(), end })
        })
    }
}
