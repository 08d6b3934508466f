//! Finding the rating that a window falls under.

use super::window::SPAN;
use crate::sample::{MILLISECOND, Micros};

/// An interval's end is often the time of its last sample, and the next begins a sample later.
pub const SLACK: Micros = 100 * MILLISECOND;

/// Intervals with a value each. Neighbours with equal values count as one.
pub struct Intervals<T> {
    /// By start: start, end, value, and the latest end so far.
    spans: Vec<(Micros, Micros, T, Micros)>,
}

impl<T: Copy + Ord> Intervals<T> {
    pub fn new(intervals: impl IntoIterator<Item = (Micros, Micros, T)>) -> Self {
        let mut spans: Vec<_> =
            intervals.into_iter().map(|(start, end, value)| (start, end, value, end)).collect();
        spans.sort_by_key(|&(start, _, value, _)| (value, start));
        spans.dedup_by(|next, kept| {
            let joins = next.2 == kept.2 && next.0 <= kept.1 + SLACK;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        spans.sort();
        let mut latest = Micros::MIN;
        for span in &mut spans {
            latest = latest.max(span.1);
            span.3 = latest;
        }
        Intervals { spans }
    }

    /// The value of the interval that holds the whole window, unless another overlaps it.
    pub fn at(&self, window_start: Micros) -> Option<T> {
        let (from, to) = (window_start + SLACK, window_start + SPAN - SLACK);
        let begun = &self.spans[..self.spans.partition_point(|span| span.0 < to)];
        let mut overlapping =
            begun.iter().rev().take_while(|span| span.3 > from).filter(|span| span.1 > from);
        let &(start, end, value, _) = overlapping.next()?;
        (start <= from && end >= to && overlapping.next().is_none()).then_some(value)
    }

    pub fn spans(&self) -> impl Iterator<Item = (Micros, Micros)> {
        self.spans.iter().map(|span| (span.0, span.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::SECOND;

    #[test]
    fn a_window_is_rated_only_inside_one_rating() {
        let spans = [(0, 3, 0), (3, 10, 0), (10, 30, 1), (20, 26, 2)];
        let rated = Intervals::new(spans.map(|(start, end, value)| (start * SECOND, end * SECOND, value)));
        let at = |second: i64| rated.at(second * SECOND);
        assert_eq!([0, 5, 7, 10, 20, 28].map(at), [Some(0), Some(0), None, Some(1), None, None]);
    }
}
