//! Histograms and box plots, built from the plain layers. Values are finite.

use super::layer::Rect;
use super::plot::Plot;
use super::style::{INK, Style};
use crate::learn::stats::{quantile, quartiles};

const BOX_HALF_WIDTH: f64 = 0.3;
/// Tukey's rule: whiskers reach up to this many times the box's height.
const WHISKER_REACH: f64 = 1.5;

impl Plot {
    /// Overlaid histograms on shared bins. Heights are percentages of each group, so that groups of
    /// different sizes compare.
    pub fn histogram(mut self, groups: &[(&[f64], Style)]) -> Self {
        let all: Vec<f64> = groups.iter().flat_map(|(values, _)| values.iter().copied()).collect();
        let Some((low, high)) = quantile(&all, 0.0).zip(quantile(&all, 1.0)) else { return self };
        // Rice's rule.
        let bins = (2.0 * (all.len() as f64).cbrt()).ceil() as usize;
        let width = if high > low { (high - low) / bins as f64 } else { 1.0 };
        for (values, style) in groups {
            let mut heights = vec![0.0; bins];
            for value in *values {
                heights[(((value - low) / width) as usize).min(bins - 1)] += 100.0 / values.len() as f64;
            }
            let bars = heights
                .into_iter()
                .enumerate()
                .map(|(bin, height)| (low + (bin as f64 + 0.5) * width, height));
            self = self.bars(bars, width, style.clone().opacity(0.5));
        }
        self
    }

    /// One box plot a group, at x = 0, 1 and so on.
    pub fn boxes(mut self, groups: &[(&[f64], Style)]) -> Self {
        for (at, (values, style)) in groups.iter().enumerate() {
            let Some([low, middle, high]) = quartiles(values) else { continue };
            let x = at as f64;
            let reach = WHISKER_REACH * (high - low);
            let (near, far): (Vec<f64>, Vec<f64>) =
                values.iter().partition(|value| (low - reach..=high + reach).contains(*value));
            let whiskers =
                [near.iter().copied().fold(low, f64::min), near.iter().copied().fold(high, f64::max)];
            let left = x - BOX_HALF_WIDTH;
            let right = x + BOX_HALF_WIDTH;
            let style = Style::new(style.color);
            self = self
                .line(whiskers.map(|y| (x, y)), style.clone().width(1.0))
                .rects([Rect::new((left, right), (low, high))], style.clone())
                .line([(left, middle), (right, middle)], Style::new(INK))
                .points(far.into_iter().map(|y| (x, y)), style.width(4.0));
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::BLUE;

    const VALUES: [f64; 8] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 20.0];

    fn heights(plot: &Plot) -> Vec<Vec<f64>> {
        plot.layers.iter().map(|layer| layer.reach().iter().map(|point| point.1).collect()).collect()
    }

    #[test]
    fn a_histogram_counts_every_value_once() {
        let plot = Plot::new("").histogram(&[(&VALUES, Style::new(BLUE))]);
        assert_eq!(heights(&plot), [[0.0, 62.5, 0.0, 25.0, 0.0, 0.0, 0.0, 12.5]]);
    }

    #[test]
    fn whiskers_stop_short_of_an_outlier() {
        let plot = Plot::new("").boxes(&[(&VALUES, Style::new(BLUE)), (&[], Style::new(BLUE))]);
        assert_eq!(heights(&plot), [vec![0.0, 6.0], vec![1.75, 5.25], vec![3.5, 3.5], vec![20.0]]);
    }
}
