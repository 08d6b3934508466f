//! Finding the rating that a window falls under.

use super::window::SPAN;
use crate::domain::time::{MILLISECOND, Micros};

/// An interval's end is often the time of its last sample, and the next begins a sample later.
pub const SLACK: Micros = 100 * MILLISECOND;

/// Intervals with a value each. Neighbours with equal values count as one.
pub struct Intervals<T> {
    /// By start: start, end and value.
    spans: Vec<(Micros, Micros, T)>,
    /// Of the spans up to each: the place of the one that ends last, and the latest end of the others.
    latest: Vec<(usize, Micros)>,
}

impl<T: Copy + Ord> Intervals<T> {
    pub fn new(intervals: impl IntoIterator<Item = (Micros, Micros, T)>) -> Self {
        let mut spans: Vec<_> = intervals.into_iter().collect();
        spans.sort_by_key(|&(start, _, value)| (value, start));
        spans.dedup_by(|next, kept| {
            let joins = next.2 == kept.2 && next.0 <= kept.1 + SLACK;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        spans.sort();
        let mut latest: Vec<(usize, Micros)> = Vec::new();
        for (at, &(_, end, _)) in spans.iter().enumerate() {
            latest.push(match latest.last() {
                None => (at, Micros::MIN),
                Some(&(last, _)) if end > spans[last].1 => (at, spans[last].1),
                Some(&(last, others)) => (last, others.max(end)),
            });
        }
        Intervals { spans, latest }
    }

    /// The value of the interval that holds the whole window, unless another overlaps it.
    pub fn at(&self, window_start: Micros) -> Option<T> {
        let from = window_start + SLACK;
        let to = window_start + SPAN - SLACK;
        let &(last, others_end) = self.latest[..self.spans.partition_point(|span| span.0 < to)].last()?;
        let (start, end, value) = self.spans[last];
        (start <= from && end >= to && others_end <= from).then_some(value)
    }

    pub fn spans(&self) -> impl Iterator<Item = (Micros, Micros)> {
        self.spans.iter().map(|span| (span.0, span.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::time::SECOND;

    #[test]
    fn a_window_is_rated_only_inside_one_rating() {
        let spans = [(0, 3, 0), (3, 10, 0), (10, 30, 1), (20, 26, 2)];
        let rated = Intervals::new(spans.map(|(start, end, value)| (start * SECOND, end * SECOND, value)));
        let at = |second: i64| rated.at(second * SECOND);
        assert_eq!([0, 5, 7, 10, 20, 28].map(at), [Some(0), Some(0), None, Some(1), None, None]);
    }

    #[test]
    fn a_long_rating_holds_between_the_short_ones_inside_it() {
        let spans = [(0, 100, 0), (10, 20, 1), (12, 14, 2), (40, 50, 1), (100, 110, 1)];
        let rated = Intervals::new(spans.map(|(start, end, value)| (start * SECOND, end * SECOND, value)));
        let at = |second: i64| rated.at(second * SECOND);
        assert_eq!(
            [-5, 0, 15, 20, 38, 50, 100].map(at),
            [None, Some(0), None, Some(0), None, Some(0), Some(1)]
        );
    }
}
