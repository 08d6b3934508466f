//! Whether a person is wearing a sensor now.

use anyhow::Result;
use steady_core::domain::calendar::add_days;
use steady_core::domain::device::Device;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::rollup::minute::State;

use super::devices::CONNECTED_WITHIN;
use super::reader::Reader;
use crate::attention::is_left_off;

/// A sensor that was last measured longer ago than this is not known to be worn now.
const RECENT: Micros = 10 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wearing {
    /// Nothing is arriving, so it is not known.
    Silent {
        since: Micros,
    },
    /// It is sending, and lies still.
    NotWorn {
        since: Micros,
    },
    /// It is sending, and was worn when last measured. A fault, or too low a rate, hides what came after.
    Unmeasured {
        since: Micros,
    },
    Worn,
}

impl Wearing {
    /// Since when, if that calls for attention.
    pub fn left_off(self, subject: &Subject, now: Micros) -> Option<Micros> {
        let (Wearing::Silent { since } | Wearing::NotWorn { since }) = self else { return None };
        is_left_off(&subject.calendar, since, now).then_some(since)
    }
}

/// Of a sensor that is sending, from its minutes' starts and states in order. `None` if it has no measured one.
fn of_minutes(mut minutes: Vec<(Micros, State)>, now: Micros) -> Option<Wearing> {
    minutes.retain(|(_, state)| *state != State::Missing);
    let &(first, _) = minutes.first()?;
    let &(_, latest) = minutes.last()?;
    let last_worn = minutes.iter().rfind(|(_, state)| state.is_worn());
    let since = last_worn.map_or(first, |(start, _)| start + MINUTE);
    Some(if !latest.is_worn() {
        Wearing::NotWorn { since }
    } else if now - since > RECENT {
        Wearing::Unmeasured { since }
    } else {
        Wearing::Worn
    })
}

/// `None` for a device that has never streamed movement.
async fn of_device(reader: &Reader<'_>, device: &Device, now: Micros) -> Result<Option<Wearing>> {
    let Some(last_sample) = device.last_sample.filter(|_| device.is_sender && !device.fitting.retired) else {
        return Ok(None);
    };
    if now - last_sample > CONNECTED_WITHIN {
        return Ok(Some(Wearing::Silent { since: last_sample }));
    }
    let calendar = &reader.subject.calendar;
    let today = calendar.date(now);
    let mut minutes = Vec::new();
    for (date, timeline) in reader.timelines(device.id, &(add_days(today, -1)..=today)).await? {
        minutes.extend(calendar.minute_starts(date).zip(timeline.iter().map(|minute| minute.state)));
    }
    Ok(of_minutes(minutes, now))
}

/// By the sensor that was last known to be worn.
pub async fn of_subject(reader: &Reader<'_>, now: Micros) -> Result<Option<Wearing>> {
    let mut all = Vec::new();
    for device in reader.store.devices_of(reader.subject.id).await? {
        all.extend(of_device(reader, &device, now).await?);
    }
    Ok(all.into_iter().max_by_key(|wearing| match *wearing {
        Wearing::Worn => Micros::MAX,
        Wearing::Silent { since } | Wearing::NotWorn { since } | Wearing::Unmeasured { since } => since,
    }))
}

#[cfg(test)]
mod tests {
    use steady_core::domain::time::HOUR;

    use super::*;

    #[test]
    fn a_sensor_that_sends_what_cannot_be_measured_is_not_said_to_be_worn_now() {
        let after_an_hour_awake = |state: State, minutes: i64| {
            let now = HOUR + minutes * MINUTE;
            let starts = (0..now).step_by(MINUTE as usize);
            of_minutes(
                starts.map(|start| (start, if start < HOUR { State::Awake } else { state })).collect(),
                now,
            )
        };
        assert_eq!(after_an_hour_awake(State::Missing, 3), Some(Wearing::Worn));
        assert_eq!(after_an_hour_awake(State::Missing, 180), Some(Wearing::Unmeasured { since: HOUR }));
        assert_eq!(after_an_hour_awake(State::Immobile, 180), Some(Wearing::Worn));
        assert_eq!(after_an_hour_awake(State::NotWorn, 180), Some(Wearing::NotWorn { since: HOUR }));
    }
}
