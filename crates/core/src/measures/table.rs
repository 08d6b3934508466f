//! The measures, in the order of their columns and charts.

use super::measure::{Kind, Measure, Needs, Scoring};
use super::{extra_movement, slowness, surprise, tremor, walking};
use crate::domain::placement::Site;
use crate::domain::symptom::Symptom;
use crate::motion::model::Models;
use crate::motion::result::WindowResult;
use crate::motion::score::{Measured, Scorer};
use crate::motion::window::Window;

pub const MEASURES: &[&Measure] = &[
    &tremor::SHARE,
    &tremor::FREQUENCY,
    &tremor::AMPLITUDE,
    &surprise::TREMOR,
    &surprise::DYSKINESIA,
    &surprise::BRADYKINESIA,
    &slowness::LEVEL,
    &extra_movement::LEVEL,
    &walking::SHARE,
];

/// The columns of the first this many come before a table's own last columns, and the rest after, so
/// that no column that has been released moves.
pub const LEADING: usize = 6;

pub const COUNT: usize = MEASURES.len();

/// A measure's place in [`MEASURES`], and so in every array that holds something for each.
pub fn index_of(measure: &Measure) -> usize {
    MEASURES.iter().position(|listed| std::ptr::eq(*listed, measure)).expect("every measure is in the table")
}

/// Those that are drawn against time.
pub fn charted() -> impl Iterator<Item = &'static Measure> {
    MEASURES.iter().copied().filter(|measure| measure.chart.is_some())
}

/// The charted measures that a family understands: all but the surprises.
pub fn plain() -> impl Iterator<Item = &'static Measure> {
    charted().filter(|measure| surprises().all(|surprise| surprise.key != measure.key))
}

pub fn surprises() -> impl Iterator<Item = &'static Measure> {
    Symptom::ALL.into_iter().map(surprise::surprise_of)
}

/// A window's result as if the sensor were on the arm, and its features. Files, the live view and
/// the store all come through here. The published features are 0 unless asked for.
pub fn score(scorer: &mut Scorer, window: &Window, models: &Models, with_published: bool) -> Measured {
    let measured = scorer.measure(window, with_published || models.need_published());
    let scoring = Scoring { window, analysis: scorer.analysis(), measured: &measured, models };
    let mut result = measured.result.rounded();
    for measure in MEASURES {
        if let Kind::Score { column, compute } = measure.kind {
            let most = i32::from(i16::MAX);
            let increments = |value| measure.resolution.increments(value).clamp(-most, most) as i16;
            result.scores.set(column, compute(&scoring).map(increments));
        }
    }
    Measured { result, ..measured }
}

/// Empties what a sensor at `site` cannot tell. This is done on reading, so that a placement can be
/// corrected long after its samples have expired.
pub fn as_worn(mut result: WindowResult, site: Site) -> WindowResult {
    if site.is_on_arm() {
        return result;
    }
    for measure in MEASURES.iter().filter(|measure| measure.needs == Needs::Arm) {
        if let Kind::Score { column, .. } = measure.kind {
            result.scores.set(column, None);
        }
    }
    WindowResult { judged: false, tremor: None, ..result }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::motion::result::Scores;

    #[test]
    fn no_two_measures_share_a_key_or_a_column() {
        let mut names = HashSet::new();
        for measure in MEASURES {
            let mut own = vec![format!("key {}", measure.key)];
            own.extend(measure.window_column.map(|name| format!("window {name}")));
            own.extend(measure.minute_columns.iter().map(|(name, _)| format!("minute {name}")));
            own.extend(measure.day_columns.iter().map(|(name, _)| format!("day {name}")));
            if let Kind::Score { column, .. } = measure.kind {
                assert!(column < Scores::COLUMNS);
                own.push(format!("score {column}"));
            }
            for name in own {
                assert!(names.insert(name.clone()), "{name} is used twice");
            }
        }
    }
}
