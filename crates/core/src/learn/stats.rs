//! Descriptive statistics and tests. Inputs are finite; what they cannot determine is `None`.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

pub use crate::signal::order::{median, quantile};

/// An estimate with the ends of its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The interval of an estimate that follows Student's t. `confidence` is a share, such as 0.95.
    pub fn student(value: f64, standard_error: f64, freedom: f64, confidence: f64) -> Option<Self> {
        let reach =
            StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.5 + confidence / 2.0) * standard_error;
        Some(Self { value, low: value - reach, high: value + reach })
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The same estimate on another scale. `convert` must be increasing.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { value: convert(self.value), low: convert(self.low), high: convert(self.high) }
    }
}

/// How many standard errors a two-sided normal interval reaches: 1.96 at a confidence of 0.95.
pub fn normal_reach(confidence: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + confidence / 2.0)
}

/// The lower quartile, the median and the upper quartile.
pub fn quartiles(values: &[f64]) -> Option<[f64; 3]> {
    Some([quantile(values, 0.25)?, median(values)?, quantile(values, 0.75)?])
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The sample variance, with n − 1 below the line.
pub fn variance(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    Some(values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
}

/// The sample standard deviation.
pub fn sd(values: &[f64]) -> Option<f64> {
    variance(values).map(f64::sqrt)
}

/// The mean of independent values, with Student's interval.
pub fn mean_interval(values: &[f64], confidence: f64) -> Option<Estimate> {
    let count = values.len() as f64;
    Estimate::student(mean(values)?, sd(values)? / count.sqrt(), count - 1.0, confidence)
}

/// The least-squares slope through (x, y) points.
pub fn slope(points: &[(f64, f64)]) -> Option<f64> {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let mean_x = mean(&xs)?;
    let mean_y = mean(&ys)?;
    let spread: f64 = xs.iter().map(|x| (x - mean_x).powi(2)).sum();
    (spread > 0.0).then(|| points.iter().map(|(x, y)| (x - mean_x) * (y - mean_y)).sum::<f64>() / spread)
}

/// Pearson's correlation of (x, y) points. `None` unless both vary.
pub fn correlation(points: &[(f64, f64)]) -> Option<f64> {
    let first = points.first()?;
    let mut sum_x = 0.0;
    let mut sum_y = 0.0;
    let mut sum_xx = 0.0;
    let mut sum_yy = 0.0;
    let mut sum_xy = 0.0;
    for point in points {
        // Distances from one of the points are exactly 0 where nothing varies.
        let x = point.0 - first.0;
        let y = point.1 - first.1;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_yy += y * y;
        sum_xy += x * y;
    }
    let count = points.len() as f64;
    let spread = (sum_xx - sum_x * sum_x / count).sqrt() * (sum_yy - sum_y * sum_y / count).sqrt();
    (spread > 0.0).then(|| (sum_xy - sum_x * sum_y / count) / spread)
}

/// The first group's mean minus the second's in pooled SDs, with Hedges and Olkin's normal interval.
pub fn cohen_d(first: &[f64], second: &[f64], confidence: f64) -> Option<Estimate> {
    let n1 = first.len() as f64;
    let n2 = second.len() as f64;
    let pooled = ((n1 - 1.0) * variance(first)? + (n2 - 1.0) * variance(second)?) / (n1 + n2 - 2.0);
    let value = (mean(first)? - mean(second)?) / pooled.sqrt();
    let reach = normal_reach(confidence) * (1.0 / n1 + 1.0 / n2 + value * value / (2.0 * (n1 + n2))).sqrt();
    reach.is_finite().then_some(Estimate { value, low: value - reach, high: value + reach })
}

/// Welch's test of two means, which does not assume equal variances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Welch {
    /// The first group's mean minus the second's.
    pub difference: f64,
    pub standard_error: f64,
    pub t: f64,
    /// Degrees of freedom, by Welch and Satterthwaite.
    pub freedom: f64,
    /// Two-sided.
    pub p: f64,
}

impl Welch {
    /// The difference with its interval.
    pub fn interval(&self, confidence: f64) -> Option<Estimate> {
        Estimate::student(self.difference, self.standard_error, self.freedom, confidence)
    }
}

/// `None` when a group has fewer than two values, or neither varies.
pub fn welch(first: &[f64], second: &[f64]) -> Option<Welch> {
    let n1 = first.len() as f64;
    let n2 = second.len() as f64;
    let v1 = variance(first)? / n1;
    let v2 = variance(second)? / n2;
    if [first, second].iter().all(|group| group.iter().all(|value| *value == group[0])) {
        return None;
    }
    let difference = mean(first)? - mean(second)?;
    let standard_error = (v1 + v2).sqrt();
    let t = difference / standard_error;
    let freedom = (v1 + v2).powi(2) / (v1 * v1 / (n1 - 1.0) + v2 * v2 / (n2 - 1.0));
    let student = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| t.is_finite())?;
    Some(Welch { difference, standard_error, t, freedom, p: 2.0 * student.sf(t.abs()) })
}

/// Holm's adjustment of a family of p-values for multiple tests, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut floor = 0.0_f64;
    for (rank, &at) in order.iter().enumerate() {
        floor = floor.max((p_values.len() - rank) as f64 * p_values[at]).min(1.0);
        adjusted[at] = floor;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: [f64; 6] = [4.1, 5.3, 2.2, 8.9, 6.0, 5.5];
    const B: [f64; 4] = [1.0, 2.5, 2.0, 3.1];

    #[track_caller]
    fn close(got: f64, expected: f64) {
        assert!((got - expected).abs() < 1e-6, "{got} is not {expected}");
    }

    #[test]
    fn summaries_match_numpy_and_scipy() {
        close(sd(&A).unwrap(), 2.2150997);
        close(quantile(&A, 0.3).unwrap(), 4.7);
        assert_eq!((quantile(&A, 0.0), median(&B), quantile(&A, 1.0)), (Some(2.2), Some(2.25), Some(8.9)));
        close(mean_interval(&A, 0.95).unwrap().low, 3.0087288);
        close(slope(&A.into_iter().zip(B).collect::<Vec<_>>()).unwrap(), 0.2204082);
        close(correlation(&A.into_iter().zip(B).collect::<Vec<_>>()).unwrap(), 0.6997435);
        close(cohen_d(&A, &B, 0.95).unwrap().value, 1.7358974);
        close(normal_reach(0.99), 2.575_829_3);
    }

    #[test]
    fn welch_matches_scipy() {
        let test = welch(&A, &B).unwrap();
        close(test.t, 3.1592913);
        close(test.freedom, 7.0239154);
        close(test.p, 0.0158727);
        close(test.interval(0.99).unwrap().high, 6.7053613);
    }

    #[test]
    fn holm_steps_down_and_keeps_the_order() {
        for (got, expected) in
            holm(&[0.04, 0.01, 0.6, 0.03, 0.7]).into_iter().zip([0.12, 0.05, 1.0, 0.12, 1.0])
        {
            close(got, expected);
        }
    }

    #[test]
    fn too_little_data_gives_nothing() {
        assert_eq!((mean(&[]), median(&[]), sd(&[1.0])), (None, None, None));
        assert_eq!(slope(&[(1.0, 2.0), (1.0, 3.0)]), None);
        assert_eq!(correlation(&[(0.1, 2.0), (0.1, 3.0), (0.1, 5.0)]), None);
        assert_eq!(welch(&[1.0], &B), None);
        assert_eq!(welch(&[0.1; 3], &[0.7; 3]), None);
    }
}
