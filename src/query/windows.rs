//! Windows as rows, stored or fresh from a file.

use std::ops::Range;

use anyhow::Result;
use steady_core::domain::device::Device;
use steady_core::domain::time::{ALL_TIME, Micros, UnixMinute};
use steady_core::files::rows::{Cell, cells};
use steady_core::measures::{LEADING, MEASURES, Measure, as_worn, tremor};
use steady_core::motion::result::WindowResult;
use steady_core::rollup::minute::Windows;

use crate::store::Store;

const MINUTES_A_READ: u32 = 1000;

/// Those of `measures` that a window has a column for.
pub fn measures(
    measures: &'static [&'static Measure],
) -> impl Iterator<Item = (&'static str, &'static Measure)> {
    measures.iter().filter_map(|measure| Some((measure.window_column?, *measure)))
}

/// `own` are the table's own last columns.
pub fn columns<'a>(own: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let names = |part| measures(part).map(|(name, _)| -> &'a str { name });
    let head = ["start", "context"].into_iter().chain(names(&MEASURES[..LEADING]));
    head.chain(["steps_per_minute", "motion_g"]).chain(own).chain(names(&MEASURES[LEADING..]))
}

/// For [`columns`].
pub fn cells<'a>(
    window: &WindowResult,
    own: impl IntoIterator<Item = Cell<'a>>,
) -> impl Iterator<Item = Cell<'a>> {
    let figures = |part| measures(part).map(|(_, measure)| Cell::from(measure.of_window(window)));
    let head = cells![Cell::Time(window.start), window.context.name()]
        .into_iter()
        .chain(figures(&MEASURES[..LEADING]));
    head.chain(cells![window.steps_per_minute, window.motion_g])
        .chain(own)
        .chain(figures(&MEASURES[LEADING..]))
}

/// Hands over the windows that start in `span`, a minute at a time, as the device was worn then.
pub async fn each_minute(
    store: &Store,
    device: &Device,
    span: &Range<Micros>,
    mut take: impl FnMut(&Windows) -> Result<()>,
) -> Result<()> {
    let (mut from, last) = UnixMinute::touched_by(span).into_inner();
    loop {
        let minutes = store.windows(device.id, from..=last, MINUTES_A_READ).await?;
        let Some(latest) = minutes.last() else { return Ok(()) };
        from = latest.minute + 1;
        for mut windows in minutes {
            let site = device.fitting.at(windows.minute.start()).site;
            windows.results.retain(|window| span.contains(&window.start));
            for window in &mut windows.results {
                *window = as_worn(*window, site);
            }
            take(&windows)?;
        }
    }
}

/// The minutes that the device spent on the arm, that lack tremor and cannot be computed again.
/// Format 1 stored none for a sensor that was said to be elsewhere.
pub async fn minutes_beyond_judging(store: &Store, device: &Device) -> Result<usize> {
    let mut lacking = store.recipes().await?;
    lacking.retain(|_, recipe| recipe.version(&tremor::SHARE).is_none());
    if lacking.is_empty() {
        return Ok(0);
    }
    let marks = store.minute_marks(device.id, UnixMinute::touched_by(&ALL_TIME), u32::MAX).await?;
    let is_on_arm = |minute: UnixMinute| device.fitting.at(minute.start()).site.is_on_arm();
    Ok(marks
        .iter()
        .filter(|mark| mark.frozen && lacking.contains_key(&mark.recipe) && is_on_arm(mark.minute))
        .count())
}
