//! The alerts that a person opts into. Unless they choose otherwise, none names a medicine or a symptom.

use anyhow::Result;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;
use steady_core::rollup::adherence::{LATEST_NAMED, Status};

use crate::query::diary::{self, Diary};
use crate::query::reader::Reader;
use crate::query::wearing;
use crate::report::clock;
use crate::store::Store;

pub const SENSOR_OFF: &str = "sensor_off";

pub struct Alert {
    pub kind: &'static str,
    /// Tells it from others of its kind.
    pub t: Micros,
    pub text: String,
}

impl Alert {
    pub fn is(&self, kind: &str, t: Micros) -> bool {
        self.kind == kind && self.t == t
    }
}

/// All that hold now, whether or not they have been sent.
pub async fn current(store: &Store, subject: &Subject, now: Micros) -> Result<Vec<Alert>> {
    let chosen = subject.profile.alerts;
    let when = |t| clock::moment(&subject.calendar, t, now);
    let mut alerts = Vec::new();
    if chosen.fall {
        let what = if chosen.with_details {
            "A fall was entered"
        } else {
            "Something that needs your attention was entered"
        };
        for t in diary::recent_falls(store, subject, now).await? {
            alerts.push(Alert { kind: "fall", t, text: format!("{what} in the diary for {}.", when(t)) });
        }
    }
    if chosen.dose_not_recorded {
        let recent = now - LATEST_NAMED..now;
        let mut slots = Diary::load(store, subject, subject.calendar.dates_of(&recent)).await?.slots();
        slots.retain(|slot| slot.status(now) == Status::NotRecorded);
        for together in slots.chunk_by(|a, b| a.due == b.due) {
            let Some(t) = together[0].due.filter(|due| recent.contains(due)) else { continue };
            let names: Vec<String> = together.iter().map(|slot| slot.medicine.title()).collect();
            let details =
                if chosen.with_details { format!(" ({})", names.join(", ")) } else { String::new() };
            alerts.push(Alert {
                kind: "dose",
                t,
                text: format!("The dose due at {} has not been recorded{details}.", when(t)),
            });
        }
    }
    if chosen.sensor_off
        && let Some(since) = wearing::of_subject(&Reader::new(store, subject), now)
            .await?
            .and_then(|wearing| wearing.left_off(subject, now))
    {
        // One a day is enough.
        let t = subject.calendar.day(subject.calendar.date(now)).start;
        alerts.push(Alert {
            kind: SENSOR_OFF,
            t,
            text: format!("The sensor has been off or silent since {}.", when(since)),
        });
    }
    alerts.dedup_by(|next, kept| next.is(kept.kind, kept.t));
    Ok(alerts)
}
