//! The faults of a subject's devices that still call for attention.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::add_days;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::Micros;
use steady_core::rollup::day::FIRST_TRUE_DATE;
use steady_core::rollup::problem::Problem;

use crate::attention::{Kind, Notice};
use crate::store::Store;

/// Before today. A fault of a clock is mentioned for as long as its data is there.
const RECENT_DAYS: i64 = 2;
/// Less loss than this share changes little.
const NOTABLE_LOSS: f64 = 0.2;
/// A few clipped minutes are part of an active day.
const NOTABLE_CLIPPED_MINUTES: u32 = 10;

/// A device's minutes over some days.
#[derive(Default)]
struct Loss {
    lost: f64,
    covered: f64,
}

/// By the device's name. They are of the subject's latest days with data, so that an imported file's faults show.
pub async fn notices(store: &Store, subject: &Subject, now: Micros) -> Result<BTreeMap<String, Vec<Notice>>> {
    let tomorrow = add_days(subject.calendar.date(now), 1);
    let Some(latest) = store.latest_dates(subject.id, tomorrow, 1).await?.pop() else {
        return Ok(BTreeMap::new());
    };
    let mut days = store.days(subject.id, &(Date::MIN..=add_days(FIRST_TRUE_DATE, -1))).await?;
    days.extend(
        store.days(subject.id, &(add_days(latest, -RECENT_DAYS).max(FIRST_TRUE_DATE)..=latest)).await?,
    );

    let mut amounts: BTreeMap<(&str, Problem), u32> = BTreeMap::new();

    let mut losses: BTreeMap<&str, Loss> = BTreeMap::new();
    for stored in &days {
        for (problem, amount) in &stored.day.problems {
            *amounts.entry((&stored.device, *problem)).or_default() += amount;
        }
        if let Some(movement) = &stored.day.movement {
            let loss = losses.entry(&stored.device).or_default();
            loss.lost += movement.lost;
            loss.covered += movement.covered;
        }
    }
    let mut notices: BTreeMap<String, Vec<Notice>> = BTreeMap::new();
    let mut say = |device: &str, text| {
        notices.entry(device.to_owned()).or_default().push(Notice { kind: Kind::Sensor, text })
    };
    for ((device, problem), amount) in amounts {
        let advice = problem.advice();
        match problem {
            Problem::ClockReset => {
                let removal =
                    format!("steady forget --subject {} --device {device} --to 2001-12-31", subject.name);
                say(
                    device,
                    format!("Some of its data is set aside: {advice}. `{removal}` deletes that data."),
                );
            }
            Problem::CounterJump => say(device, format!("Some steps are left out: {advice}.")),
            Problem::Clipping if amount < NOTABLE_CLIPPED_MINUTES => {}
            _ => say(device, format!("{amount} min of its latest days are left out: {advice}.")),
        }
    }
    for (device, Loss { lost, covered }) in losses {
        if lost > NOTABLE_LOSS * (lost + covered) {
            let percent = 100.0 * lost / (lost + covered);
            let advice = "The rest stands for them; move the hub closer to lose less.";
            say(device, format!("Short gaps took {percent:.0}% of its latest days. {advice}"));
        }
    }
    Ok(notices)
}
