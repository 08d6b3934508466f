//! Grouped validation and its scores. A higher score always means more likely positive.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::stats::{self, Estimate};

/// The generator behind every seeded choice. Its stream is the same on every platform.
pub type Random = Xoshiro256PlusPlus;

/// One of many independent generators for a seed, so that parallel jobs need not share one.
pub fn seeded(seed: u64, stream: u64) -> Random {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    Random::seed_from_u64(seed ^ stream.wrapping_mul(GOLDEN_RATIO).rotate_left(32))
}

/// The counts of (positive, negative) cases at each distinct score, from the highest down.
/// `None` unless both classes are present and every score is a number.
fn levels(scores: &[f64], positive: &[bool]) -> Option<Vec<(usize, usize)>> {
    assert_eq!(scores.len(), positive.len(), "each score needs one label");
    if !positive.contains(&true) || !positive.contains(&false) || scores.iter().any(|score| score.is_nan()) {
        return None;
    }
    let mut cases: Vec<(f64, bool)> = scores.iter().copied().zip(positive.iter().copied()).collect();
    cases.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let counts = cases.chunk_by(|a, b| a.0 == b.0).map(|tied| {
        let positives = tied.iter().filter(|case| case.1).count();
        (positives, tied.len() - positives)
    });
    Some(counts.collect())
}

/// For each positive case the share of negatives that it outranks, and for each negative case the
/// share of positives that outrank it. A tie counts as half.
fn placements(scores: &[f64], positive: &[bool]) -> Option<(Vec<f64>, Vec<f64>)> {
    let levels = levels(scores, positive)?;
    let all_positives = levels.iter().map(|level| level.0).sum::<usize>() as f64;
    let all_negatives = scores.len() as f64 - all_positives;
    let mut of_positives = Vec::new();
    let mut of_negatives = Vec::new();
    for (positives, negatives) in levels {
        let positives_above = of_positives.len() as f64 + positives as f64 / 2.0;
        let negatives_above = of_negatives.len() as f64 + negatives as f64 / 2.0;
        of_positives.extend(std::iter::repeat_n(1.0 - negatives_above / all_negatives, positives));
        of_negatives.extend(std::iter::repeat_n(positives_above / all_positives, negatives));
    }
    Some((of_positives, of_negatives))
}

/// The area under the ROC curve. `None` without both classes, or with a NaN score.
pub fn auroc(scores: &[f64], positive: &[bool]) -> Option<f64> {
    stats::mean(&placements(scores, positive)?.0)
}

/// The AUROC of independent cases (one a subject), at least two of each class, with its interval.
///
/// It is DeLong's variance on the logit scale. Perfect separation has no such variance, and gets
/// the bound that holds for any distribution: k disjoint pairs are all in order with chance AUROC^k.
pub(crate) fn auroc_interval(scores: &[f64], positive: &[bool], confidence: f64) -> Option<Estimate> {
    let (of_positives, of_negatives) = placements(scores, positive)?;
    let value = stats::mean(&of_positives)?;
    let variance = stats::variance(&of_positives)? / of_positives.len() as f64
        + stats::variance(&of_negatives)? / of_negatives.len() as f64;
    if variance == 0.0 {
        let pairs = of_positives.len().min(of_negatives.len()) as f64;
        let slack = 1.0 - ((1.0 - confidence) / 2.0).powf(1.0 / pairs);
        return Some(Estimate { value, low: (value - slack).max(0.0), high: (value + slack).min(1.0) });
    }
    let reach = stats::normal_reach(confidence) * variance.sqrt() / (value * (1.0 - value));
    let shifted = |by: f64| 1.0 / (1.0 + (1.0 - value) / value * (-by).exp());
    Some(Estimate { value, low: shifted(-reach), high: shifted(reach) })
}

/// The area under the precision-recall curve, as a step function. `None` as for [`auroc`].
pub(crate) fn average_precision(scores: &[f64], positive: &[bool]) -> Option<f64> {
    let mut found = 0;
    let mut flagged = 0;
    let mut area = 0.0;
    for (positives, negatives) in levels(scores, positive)? {
        found += positives;
        flagged += positives + negatives;
        area += positives as f64 * found as f64 / flagged as f64;
    }
    Some(area / found as f64)
}

/// The fold (below `folds`) in which each row is held out.
///
/// Rows of one group share a fold, and each class is spread as evenly as the groups allow. With
/// fewer groups than folds, the last folds are empty.
pub(crate) fn stratified_folds<G: Ord>(
    groups: &[G],
    positive: &[bool],
    folds: usize,
    seed: u64,
) -> Vec<usize> {
    assert_eq!(groups.len(), positive.len(), "each row needs one label");
    let mut members: BTreeMap<&G, Vec<usize>> = BTreeMap::new();
    for (row, group) in groups.iter().enumerate() {
        members.entry(group).or_default().push(row);
    }
    let mut members: Vec<Vec<usize>> = members.into_values().collect();
    members.shuffle(&mut seeded(seed, 0));
    // Large groups go first, so that the small ones can level what they leave.
    members.sort_by_key(|rows| std::cmp::Reverse(rows.len()));

    let mut held = vec![(0, 0); folds.max(1)];
    let mut fold_of_row = vec![0; groups.len()];
    for rows in members {
        let positives = rows.iter().filter(|&&row| positive[row]).count();
        let negatives = rows.len() - positives;
        let crowding = |&fold: &usize| {
            let (has_positives, has_negatives) = held[fold];
            (has_positives * positives + has_negatives * negatives, has_positives + has_negatives)
        };
        let fold = (0..held.len()).min_by_key(crowding).unwrap_or(0);
        held[fold] = (held[fold].0 + positives, held[fold].1 + negatives);
        for row in rows.into_iter() {
            fold_of_row[row] = fold;
        }
    }
    fold_of_row
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn auroc_is_the_share_of_pairs_in_order() {
        let mut random = seeded(1, 0);
        for _ in 0..50 {
            let scores: Vec<f64> = (0..30).map(|_| f64::from(random.random_range(0..6))).collect();
            let positive: Vec<bool> = (0..30).map(|at| at % 3 == 0).collect();
            let pairs = (0..30).flat_map(|a| (0..30).map(move |b| (a, b)));
            let wins: f64 = pairs
                .filter(|&(a, b)| positive[a] && !positive[b])
                .map(|(a, b)| 0.5 + (scores[a] - scores[b]).clamp(-0.5, 0.5))
                .sum();
            assert!((auroc(&scores, &positive).unwrap() - wins / 200.0).abs() < 1e-12);
        }
    }

    #[test]
    fn average_precision_matches_scikit_learn_with_ties() {
        let scores = [0.9, 0.8, 0.8, 0.5, 0.5, 0.3, 0.1];
        let positive = [true, false, true, true, false, false, true];
        assert!((average_precision(&scores, &positive).unwrap() - 0.7095238).abs() < 1e-6);
    }

    #[test]
    fn one_class_or_a_nan_gives_no_score() {
        assert_eq!(auroc(&[1.0, 2.0], &[true, true]), None);
        assert_eq!(average_precision(&[1.0, f64::NAN], &[true, false]), None);
    }

    #[test]
    fn the_interval_covers_the_true_auroc_as_often_as_it_claims() {
        // Unit normals √2 apart have an AUROC of Φ(1).
        let shift = 2.0_f64.sqrt();
        let truth = 0.841_344_7;
        let positive: Vec<bool> = (0..60).map(|at| at < 25).collect();
        let mut random = seeded(2, 0);
        let covered = (0..2000).filter(|_| {
            let draw = |&is: &bool| random.sample::<f64, _>(StandardNormal) + shift * f64::from(is);
            let scores: Vec<f64> = positive.iter().map(draw).collect();
            auroc_interval(&scores, &positive, 0.95).unwrap().contains(truth)
        });
        assert!((1870..=1940).contains(&covered.count()));
    }

    #[test]
    fn perfect_separation_of_a_few_is_not_certainty() {
        let estimate = auroc_interval(&[4.0, 3.0, 2.0, 1.0], &[true, true, false, false], 0.95).unwrap();
        assert_eq!((estimate.value, estimate.high), (1.0, 1.0));
        assert!(estimate.low < 0.5);
    }

    #[test]
    fn folds_keep_groups_whole_and_classes_even() {
        let groups: Vec<usize> = (0..120).map(|row| row % 40).collect();
        let positive: Vec<bool> = groups.iter().map(|&group| group < 15).collect();
        let folds = stratified_folds(&groups, &positive, 5, 7);
        assert!((0..120).all(|row| folds[row] == folds[row % 40]));
        for fold in 0..5 {
            let count = |class| (0..120).filter(|&row| folds[row] == fold && positive[row] == class).count();
            assert_eq!((count(true), count(false)), (9, 15));
        }
        assert_eq!(folds, stratified_folds(&groups, &positive, 5, 7));
        assert_ne!(folds, stratified_folds(&groups, &positive, 5, 8));
    }
}
