//! Live: the last minute, for someone who is fitting a device.

use axum::response::Html;
use maud::{Markup, html};
use steady_core::domain::device::Device;
use steady_core::domain::time::{MINUTE, Micros};
use steady_core::measures::{NOT_VALIDATED, tremor};
use steady_core::motion::result::{Context, WindowResult};
use steady_core::motion::window::{SPAN, too_slow};

use super::Page;
use super::layout::{fact, responsive};
use crate::attention::ago;
use crate::web::Problem;
use crate::web::person::Person;

/// Data that is older than this when it arrives is not of the present.
const LATE: Micros = 2 * MINUTE;

pub async fn page(person: Person) -> Page {
    let body = html! {
        (refreshing(&person.link("live/now"), 1, now(&person).await?))
        p.muted { (NOT_VALIDATED) }

    };
    Ok(person.page("live", body))
}

/// A part of a page that is fetched again from `source` every so many seconds.
pub fn refreshing(source: &str, seconds: u32, content: Markup) -> Markup {
    html! {
        p.attention #lost hidden role="alert" { "The hub is not answering, so this is out of date." }
        noscript { p.muted { "Reload the page to bring it up to date." } }
        #live data-source=(source) data-seconds-between=(seconds) { (content) }
        script src="/live.js" {}
    }
}

pub async fn fragment(person: Person) -> Page {
    Ok(Html(now(&person).await?.into_string()))
}

async fn now(person: &Person) -> Result<Markup, Problem> {
    let devices = person.devices_in_use().await?;
    Ok(html! {
        @if devices.is_empty() { p { "This person has no device yet." } }
        @for device in &devices {
            section.card {
                h2 { (device.name) " " span.muted { "(" (device.fitting.latest()) ")" } }
                @match person.last_minute(device) {
                    Some(minute) => @match minute.moments.last() {
                        Some(latest) => {
                            @if person.now - minute.end > LATE { p.attention { "This data is arriving now, but is dated " (ago(minute.end, person.now)) "." } }
                            (facts(person, &latest.window))
                            (responsive(|width| minute.movement(width)))
                            (responsive(|width| minute.surprises(width)))
                        }
                        None => p { "Data is arriving. " (why_no_result(device)) },
                    },
                    None => p { "Nothing has arrived in the last minute." },
                }
            }
        }
    })
}

fn why_no_result(device: &Device) -> String {
    match device.rate_hz.and_then(too_slow) {
        Some(why) => format!("There are {why}."),
        None => "The first result needs 5 s without a gap.".into(),
    }
}

fn facts(person: &Person, window: &WindowResult) -> Markup {
    let doing = match (window.context, window.steps_per_minute) {
        (_, Some(steps)) => format!("Walking, {steps} steps a minute"),
        (Context::Rest, _) => "At rest".into(),
        _ => "Moving".into(),
    };
    let tremor = match window.tremor {
        Some(tremor) => format!("Yes: {}, {:.1} Hz", tremor::band(tremor.g.into()), tremor.hz),
        None if window.judged => "None".into(),
        None => "Cannot be judged".into(),
    };
    let until = person.subject.calendar.local(window.start + SPAN);
    html! {
        dl.facts {
            (fact("Doing", doing))
            (fact("Tremor", tremor))
            div { dt { "As of" } dd.as-of { (until.strftime("%H:%M:%S")) } }
        }
    }
}
