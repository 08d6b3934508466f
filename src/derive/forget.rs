//! Deleting some of a subject's data, with all that was derived from it.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use steady_core::checks::Kind;
use steady_core::domain::calendar::add_days;
use steady_core::domain::ids::DeviceId;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::{ALL_TIME, DAY, Micros, TIMES, UnixMinute};
use steady_core::motion::window::{REACH_AHEAD, REACH_BACK};

use super::{Rescorer, catch_up};
use crate::store::{Amounts, Forgetting, Store, Update};

/// What would go, and how much that is. With no `device`, it is all of the subject's.
pub async fn plan_forgetting(
    store: &Store,
    subject: &Subject,
    device: Option<&str>,
    span: Range<Micros>,
    now: Micros,
) -> Result<(Forgetting, Amounts)> {
    catch_up(store, Some(subject.id), now).await?;
    let mut devices = store.devices_of(subject.id).await?;
    if let Some(name) = device {
        devices.retain(|device| device.name == name);
        let mut is_known = !devices.is_empty();
        for kind in Kind::ALL {
            is_known |=
                store.checks(subject.id, kind, ALL_TIME).await?.iter().any(|check| check.device == name);
        }
        ensure!(is_known, "{} has no device {name:?}; `steady device list` names them", subject.name);
    }
    let possible = |t: Micros| t.clamp(TIMES.start - 2 * DAY, TIMES.end + 2 * DAY);
    let span = possible(span.start)..possible(span.end);
    let calendar = &subject.calendar;
    let forgetting = Forgetting {
        subject: subject.id,
        device_name: device.map(String::from),
        devices: devices.iter().map(|device| device.id).collect(),
        dates: add_days(calendar.date(span.start - 1), 1)..=add_days(calendar.date(span.end), -1),
        span,
    };
    let amounts = store.amounts(&forgetting).await?;
    Ok((forgetting, amounts))
}

pub async fn forget(store: &Store, forgetting: &Forgetting, now: Micros) -> Result<()> {
    let Forgetting { subject, span, .. } = forgetting;
    catch_up(store, Some(*subject), now).await?;
    let lock = store.lock_derived().await?;
    let mut edges = Vec::new();
    for &device in &forgetting.devices {
        edges.push(what_is_left_at_the_ends(store, device, span).await?);
    }
    store.save_forgotten(forgetting, &edges).await?;
    drop(lock);

    // Without its margin, a window beside the gap can still be computed, and comes out a little otherwise.
    store
        .force_rescore(&[(*subject, span.start - 1..span.start), (*subject, span.end..span.end + 1)])
        .await?;
    let mut rescorer = Rescorer::new(store, Some(*subject));
    while rescorer.step().await? {}
    rescorer.finish()?;
    catch_up(store, Some(*subject), now).await
}

async fn what_is_left_at_the_ends(store: &Store, device: DeviceId, span: &Range<Micros>) -> Result<Update> {
    let (first, last) = UnixMinute::touched_by(span).into_inner();
    let mut update = Update::new(device);
    for minute in BTreeSet::from([first, last]) {
        for chunk in store.chunks(device, minute..=minute).await? {
            let mut samples = store.unpack(device, &chunk).await;
            samples.retain(|sample| !span.contains(&sample.t));
            if !samples.is_empty() {
                update.set_samples(minute, &samples, 0);
            }
        }
    }
    for minute in BTreeSet::from([first - 1, first, last, last + 1]) {
        for mut windows in store.windows(device, minute..=minute, 1).await? {
            windows.results.retain(|window| {
                window.start + REACH_AHEAD <= span.start || window.start - REACH_BACK >= span.end
            });
            update.set_windows(&windows);
        }
    }
    Ok(update)
}
