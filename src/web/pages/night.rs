//! Last night, on Home and on Day.

use maud::{Markup, html};
use steady_core::domain::time::HOUR;
use steady_core::measures::{tremor, walking};
use steady_core::rollup::night::{Night, minutes_within};

use super::layout::{fact, responsive};
use crate::query::nights;
use crate::query::period::Period;
use crate::report::charts::day::LaneChart;
use crate::report::{clock, words};
use crate::web::Problem;
use crate::web::person::Person;

/// The chart begins no later than this hour of the evening.
const EVENING_HOUR: i8 = 20;
/// And ends no earlier than this hour of the morning.
const MORNING_HOUR: i8 = 10;

pub fn facts(person: &Person, night: &Night) -> Markup {
    let at = |t| clock::at(&person.subject.calendar, t);
    html! {
        @match &night.sleep {
            Some(sleep) => dl.facts {
                (fact("Slept", html! { (words::duration(sleep.sleep_minutes)) small { (at(sleep.onset)) " to " (at(sleep.wake)) } }))
                (fact("Got up", words::count(sleep.times_up, "time")))
                (fact("Turned over", words::count(sleep.turns, "time")))
            },
            None if night.complete => p { "No sleep was found." },
            None => {}
        }
        @if !night.complete { p.muted { "Only a part of the night has been measured." } }
    }
}

/// The whole night before a period of one day. Empty if no sensor was worn in it.
pub async fn card(person: &Person, day: &Period<'_>) -> Result<Markup, Problem> {
    let date = *day.dates.start();
    let Some((device, night)) = nights::before(day.reader, date).await? else { return Ok(html! {}) };
    let calendar = &person.subject.calendar;
    let mut span = calendar.instant(night.date.at(EVENING_HOUR, 0, 0, 0))
        ..calendar.instant(date.at(MORNING_HOUR, 0, 0, 0));
    if let Some(sleep) = &night.sleep {
        span = span.start.min(sleep.onset / HOUR * HOUR)..span.end.max(sleep.wake + HOUR);
    }
    let timelines = day.reader.timelines(device, &(night.date..=date)).await?;
    let drawn = minutes_within(&span, &timelines, calendar);
    let chart = LaneChart {
        title: format!("The night before {}", words::date(date)),
        span,
        now: person.now,
        calendar,
        doses: &day.diary.doses(),
        entries: day.diary.entries_around(),
    };
    Ok(html! {
        section.card {
            h2 { @if date == person.today() { "Last night" } @else { "The night before" } }
            (facts(person, &night))
            (responsive(|width| chart.plot(&drawn, &[&tremor::SHARE, &walking::SHARE], width)))
        }
    })
}
