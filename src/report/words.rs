//! The plain sentences. They describe, and never advise.

use jiff::civil::Date;
use steady_core::domain::calendar::days_between;
use steady_core::measures::{Measure, tremor};
use steady_core::signal::decimal::rounded;

use crate::query::days;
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

/// To so many decimals, and never "-0".
pub fn number(value: f64, decimals: u32) -> String {
    format!("{:.*}", decimals as usize, rounded(value, decimals))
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

pub fn left_out(LeftOut { measures, days }: &LeftOut) -> Option<String> {
    let cause = "The sensor's place or the way of measuring changed";
    let earlier = count(*days, "earlier day");
    (!measures.is_empty()).then(|| {
        format!("{cause}, so {earlier}, in whole or part, cannot be shown for: {}.", titles(measures))
    })
}
