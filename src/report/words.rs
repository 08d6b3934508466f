//! The plain sentences. They describe, and never advise.

use jiff::civil::Date;
use steady_core::domain::calendar::{add_days, days_between};

use steady_core::learn::stats::median;
use steady_core::measures::{Measure, tremor};

use steady_core::rollup::progress::{WeekProgress, is_shown_in_steps};

use crate::query::days::{self, DayRow};
use crate::query::period::Period;
use crate::query::track::{LeftOut, Track, TremorTime, WornAt};

pub const NOT_A_DEVICE: &str = "steady is not a medical device. Its figures describe movement, and are no ground for changing treatment \
    without a clinician.";
pub const SIMULATED: &str = "Simulated data. No real person is shown.";
pub const BEHIND: &str = "The newest data may not be shown yet.";

/// Chores give healthy people about this share of tremor, so less is none to speak of.
const LEAST_TREMOR_SHARE: f64 = 0.01;

pub fn date(date: Date) -> String {
    date.strftime("%-d %b %Y").to_string()
}

pub fn dates(first: Date, last: Date) -> String {
    if first == last { date(first) } else { format!("{} to {}", date(first), date(last)) }
}

/// From two days on, it is in whole hours.
pub fn duration(minutes: f64) -> String {
    let whole = minutes.round() as i64;
    match (whole / 60, whole % 60) {
        (0, minutes) => format!("{minutes} min"),
        (48.., _) => format!("{:.0} h", minutes / 60.0),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A share from 0 to 1. Something that happened is never called 0%.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "under 1%".into() } else { format!("{:.0}%", 100.0 * share) }
}

/// "tremor, walking"
pub fn titles(measures: &[&Measure]) -> String {
    measures.iter().map(|measure| measure.title.to_lowercase()).collect::<Vec<_>>().join(", ")
}

pub fn recomputing(days: u64) -> String {
    format!(
        "History is being computed again, the newest first: about {} to go. Until then, earlier days may be missing.",
        count(days as usize, "day")
    )
}

pub fn sensor(track: &Track) -> String {
    format!("{} ({})", track.device.name, track.setup.placement)
}

pub fn coverage(period: &Period, track: Option<&Track>) -> String {
    let days = count(days_between(*period.dates.start(), *period.dates.end()) as usize + 1, "day");
    let Some(track) = track else {
        return format!("No sensor streamed movement in the {days}, so only the diary can tell of symptoms.");
    };
    let movements = days::movements(&period.rows, &track.device.name);
    let complete = movements.filter(|(_, movement)| movement.is_complete()).count();
    let in_place = |worn: &WornAt| format!("{} ({})", duration(worn.minutes), worn.placement);
    let (name, worn) = match &track.worn(&period.reader.subject.calendar)[..] {
        [] => (sensor(track), duration(0.0)),
        [only] => (sensor(track), duration(only.minutes)),
        places => (track.device.name.clone(), places.iter().map(in_place).collect::<Vec<_>>().join(" and ")),
    };
    format!(
        "The sensor {name} was worn for {worn} over {days}; {complete} had the 10 waking hours that make a day complete."
    )
}

/// Says so if the sensor that was asked for is not the one shown.
pub fn other_sensor(asked: Option<&str>, track: Option<&Track>) -> Option<String> {
    let (asked, track) = asked.zip(track).filter(|(asked, track)| *asked != track.device.name)?;
    Some(format!("{asked} gave nothing in this period, so this is from {}.", track.device.name))
}

/// "a, b and c"
pub fn list(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, before)) if !before.is_empty() => format!("{} {conjunction} {last}", before.join(", ")),
        _ => items.concat(),
    }
}

pub fn tremor(track: &Track) -> String {
    if !track.setup.placement.site.is_on_arm() {
        return "It is not on the arm, so it cannot judge tremor, slowness or extra movement.".into();
    }
    let Some(TremorTime { judged_minutes, share, median_g }) = track.tremor() else {
        return "There was too little time awake and not walking to judge tremor.".into();
    };
    let of = format!("the {} in which it could be judged (awake and not walking)", duration(judged_minutes));
    match median_g {
        Some(g) if share >= LEAST_TREMOR_SHARE => {
            format!(
                "Tremor was present in {} of {of}. Its usual size was {}.",
                percent(share),
                tremor::band(g)
            )
        }
        Some(_) => format!("No tremor to speak of was found in {of}."),
        None => format!("No lasting tremor was found in {of}."),
    }
}

/// The walking of each complete day, from the source that has most of them.
pub fn walking_days(rows: &[DayRow]) -> Option<(&str, Vec<f64>)> {
    let mut complete: Vec<&DayRow> = rows.iter().filter(|row| row.complete).collect();
    complete.dedup_by_key(|row| row.date);
    let mut sources: Vec<&str> = complete.iter().filter_map(|row| row.source.as_deref()).collect();
    sources.dedup();
    let minutes = |source| {
        Vec::from_iter(
            complete
                .iter()
                .filter(|row| row.source.as_deref() == Some(source))
                .filter_map(|row| row.ambulatory_minutes),
        )
    };
    sources.into_iter().map(|source| (source, minutes(source))).max_by_key(|(_, minutes)| minutes.len())
}

pub fn walking(rows: &[DayRow]) -> String {
    let complete = walking_days(rows).map(|(_, minutes)| minutes).unwrap_or_default();
    match median(&complete) {
        Some(minutes) => format!(
            "Walking took a median of {} a day, over {}.",
            duration(minutes),
            count(complete.len(), "complete day")
        ),
        None => "No day was complete enough to tell how much walking it held.".into(),
    }
}

/// "watch (wrist)", for "watch:stream:wrist".
pub fn source(id: &str) -> String {
    let (name, version) =
        id.split_once('@').map_or((id, ""), |(name, _)| (name, ", as measured before an upgrade"));
    let mut parts = name.split(':');
    let device = parts.next().unwrap_or_default();
    let basis = match (parts.next(), parts.next()) {
        (Some("daily_total"), _) => "daily totals",
        (Some("steps"), _) => "step counts",
        (_, site) => site.unwrap_or("movement"),
    };
    format!("{device} ({basis}{version})")
}

/// What the source in use shows, and what the one before it showed.
pub fn trend(weeks: &[WeekProgress]) -> String {
    trend_in_steps(weeks).filter(|_| is_shown_in_steps(weeks)).unwrap_or_else(|| trend_in_minutes(weeks))
}

fn trend_in_steps(weeks: &[WeekProgress]) -> Option<String> {
    let week = weeks
        .iter()
        .rev()
        .take(2)
        .find(|week| week.steps.as_ref().is_some_and(|steps| steps.change.is_some()))?;
    let steps = week.steps.as_ref()?;
    let change = steps.change?;
    let direction = match change {
        _ if change.contains(0.0) => "not clearly different from".into(),
        _ => {
            format!("{:.0} a day {}", change.value.abs(), if change.value < 0.0 { "below" } else { "above" })
        }
    };
    Some(format!(
        "In the four weeks to {}, the steps that {} counted were {direction} its first four weeks (95% interval {:+.0} to {:+.0}).",
        date(add_days(week.monday, 6)),
        steps.device,
        change.low,
        change.high
    ))
}

fn trend_in_minutes(weeks: &[WeekProgress]) -> String {
    /// Fewer weeks from another source are an interlude.
    const LASTING_WEEKS: usize = 3;
    let sourced: Vec<&WeekProgress> = weeks.iter().filter(|week| !week.source.is_empty()).collect();
    let runs: Vec<&[&WeekProgress]> = sourced.chunk_by(|a, b| a.source == b.source).collect();
    let mut lasting = runs.iter().rev().filter(|run| run.len() >= LASTING_WEEKS || change(run).is_some());
    let Some(present) = lasting.next() else {
        return "A trend in walking needs eight weeks from one source.".into();
    };
    let own = source(&present[0].source);
    let now = change(present)
        .unwrap_or_else(|| format!("A trend in walking needs eight weeks from {own}, four of them recent."));
    let Some(earlier) = lasting.find(|run| run[0].source != present[0].source) else { return now };
    let ended = date(add_days(earlier[earlier.len() - 1].monday, 6));
    let before = change(earlier).unwrap_or("It gave too few weeks for a trend.".into());
    format!(
        "{now} Until {ended} the source was {}, which cannot be compared with it. {before}",
        source(&earlier[0].source)
    )
}

/// The trend at the end of a run of weeks from one source.
fn change(weeks: &[&WeekProgress]) -> Option<String> {
    let week = weeks.iter().rev().take(2).find(|week| week.change_minutes.is_some())?;
    let change = week.change_minutes?;
    let [first, last] = week.baseline_dates?;
    let direction = match change {
        _ if change.contains(0.0) => "not clearly different from".into(),
        _ if change.value < 0.0 => format!("{:.0} min a day below", -change.value),
        _ => format!("{:.0} min a day above", change.value),
    };
    Some(format!(
        "In the four weeks to {}, walking was {direction} the {:.0} min a day of {}, both by {} (95% interval {:+.0} to {:+.0} min).",
        date(add_days(week.monday, 6)),
        week.baseline_minutes?,
        dates(first, last),
        source(&week.source),
        change.low,
        change.high
    ))
}

pub fn left_out(LeftOut { measures, days }: &LeftOut) -> Option<String> {
    let cause = "The sensor's place or the way of measuring changed";
    let earlier = count(*days, "earlier day");
    (!measures.is_empty()).then(|| {
        format!("{cause}, so {earlier}, in whole or part, cannot be shown for: {}.", titles(measures))
    })
}
