//! Walking in words: a period's median day, and the trend over the months.

use steady_core::domain::calendar::add_days;
use steady_core::learn::stats::{Estimate, median};
use steady_core::rollup::progress::{WeekProgress, is_shown_in_steps};

use super::words::{count, date, dates, duration};
use crate::query::days::{DayRow, walking_rows};

/// Fewer weeks from another source are an interlude.
const LASTING_WEEKS: usize = 3;
/// A trend is told if one of this many last weeks has it.
const RECENT_WEEKS: usize = 2;

/// One source's complete days.
pub struct CompleteDays<'a> {
    pub source: &'a str,
    pub minutes: Vec<f64>,
}

/// Of each source that has any, in the order in which they first appear.
fn complete_days(rows: &[DayRow]) -> Vec<CompleteDays<'_>> {
    let mut sources: Vec<CompleteDays> = Vec::new();
    for row in walking_rows(rows).filter(|row| row.complete) {
        let (Some(source), Some(minutes)) = (row.source.as_deref(), row.ambulatory_minutes) else { continue };
        match sources.iter_mut().find(|days| days.source == source) {
            Some(days) => days.minutes.push(minutes),
            None => sources.push(CompleteDays { source, minutes: vec![minutes] }),
        }
    }
    sources
}

/// The source that has most complete days. Two sources are never pooled.
pub fn main_source(rows: &[DayRow]) -> Option<CompleteDays<'_>> {
    complete_days(rows).into_iter().max_by_key(|days| days.minutes.len())
}

pub fn median_day(rows: &[DayRow]) -> String {
    let with_median = main_source(rows).and_then(|days| Some((median(&days.minutes)?, days)));
    let Some((minutes, days)) = with_median else {
        return "No day was complete enough to tell how much walking it held.".into();
    };
    let over = count(days.minutes.len(), "complete day");
    let sentence = format!("Walking took a median of {} a day, over {over}", duration(minutes));
    match complete_days(rows).len() {
        1 => format!("{sentence}."),
        _ => format!("{sentence} by {}. The other days were measured otherwise.", source(days.source)),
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

/// `unit` follows the size of the change, as in "12 min a day below".
fn direction(change: Estimate, unit: &str) -> String {
    if change.contains(0.0) {
        return "not clearly different from".into();
    }
    format!("{:.0} {unit} {}", change.value.abs(), if change.value < 0.0 { "below" } else { "above" })
}

/// An end that is near 0 keeps a decimal, since the words depend on its side.
fn interval(change: Estimate) -> String {
    let end = |value: f64| match value.abs() {
        ..0.05 => "0".into(),
        ..=0.5 => format!("{value:+.1}"),
        _ => format!("{value:+.0}"),
    };
    format!("95% interval {} to {}", end(change.low), end(change.high))
}

fn last_day(week: &WeekProgress) -> String {
    date(add_days(week.monday, 6))
}

/// What the source in use shows, and what the one before it showed.
pub fn trend(weeks: &[WeekProgress]) -> String {
    trend_in_steps(weeks).filter(|_| is_shown_in_steps(weeks)).unwrap_or_else(|| trend_in_minutes(weeks))
}

fn trend_in_steps(weeks: &[WeekProgress]) -> Option<String> {
    weeks.iter().rev().take(RECENT_WEEKS).find_map(|week| {
        let steps = week.steps.as_ref()?;
        let change = steps.change?;
        Some(format!(
            "In the four weeks to {}, the steps that {} counted were {} its first four weeks ({}).",
            last_day(week),
            steps.device,
            direction(change, "a day"),
            interval(change)
        ))
    })
}

fn trend_in_minutes(weeks: &[WeekProgress]) -> String {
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
    let ended = last_day(earlier[earlier.len() - 1]);
    let before = change(earlier).unwrap_or("It gave too few weeks for a trend.".into());
    format!(
        "{now} Until {ended} the source was {}, which cannot be compared with it. {before}",
        source(&earlier[0].source)
    )
}

/// The trend at the end of a run of weeks from one source.
fn change(weeks: &[&WeekProgress]) -> Option<String> {
    let week = weeks.iter().rev().take(RECENT_WEEKS).find(|week| week.change_minutes.is_some())?;
    let change = week.change_minutes?;
    let [first, last] = week.baseline_dates?;
    Some(format!(
        "In the four weeks to {}, walking was {} the {:.0} min a day of {}, both by {} ({} min).",
        last_day(week),
        direction(change, "min a day"),
        week.baseline_minutes?,
        dates(first, last),
        source(&week.source),
        interval(change)
    ))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_median_of_only_some_days_says_whose_they_are() {
        let day = |day, source: &str, minutes| DayRow {
            date: date(2026, 1, day),
            source: Some(source.into()),
            complete: true,
            ambulatory_minutes: Some(minutes),
            ..DayRow::default()
        };
        let before = "watch:stream:wrist@6ed94e";
        let rows = [day(1, before, 60.0), day(2, before, 70.0), day(3, "watch:stream:wrist", 10.0)];
        assert_eq!(median_day(&rows[..2]), "Walking took a median of 1 h 5 min a day, over 2 complete days.");
        assert!(
            median_day(&rows).contains("2 complete days by watch (wrist, as measured before an upgrade)")
        );
    }

    #[test]
    fn an_end_near_zero_shows_its_side() {
        assert_eq!(interval(Estimate { value: -10.0, low: -19.7, high: -0.3 }), "95% interval -20 to -0.3");
        assert_eq!(interval(Estimate { value: 4.0, low: -0.01, high: 8.0 }), "95% interval 0 to +8");
    }
}
