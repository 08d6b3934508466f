use rand::RngExt;

use super::tree::Node;
use super::*;
use crate::learn::validate::seeded;

/// Only features 1 and 4 of 8 matter, and only together.
fn synthetic(count: usize, seed: u64) -> (Vec<Vec<f32>>, Vec<bool>) {
    let mut random = seeded(seed, 0);
    let rows: Vec<Vec<f32>> =
        (0..count).map(|_| (0..8).map(|_| random.random_range(-1.0..1.0)).collect()).collect();
    let positive = rows.iter().map(|row| row[1] + row[4] > 0.0).collect();
    (rows, positive)
}

fn fit(rows: &[Vec<f32>], positive: &[bool], trees: usize, seed: u64) -> Forest {
    let settings = Settings { trees, ..Settings::usual(rows[0].len()) };
    Forest::fit(&Cases::new(rows, positive), &Vec::from_iter(0..rows.len()), settings, seed)
}

#[test]
fn it_learns_a_rule_from_few_cases_or_many() {
    let (unseen, truth) = synthetic(500, 2);
    for (count, trees, least) in [(300, 60, 450), (12_000, 10, 480)] {
        let (rows, positive) = synthetic(count, 1);
        let forest = fit(&rows, &positive, trees, 1);
        let right = unseen.iter().zip(&truth).filter(|(row, is)| (forest.probability(row) > 0.5) == **is);
        assert!(right.count() > least && forest.fits(8) && !forest.fits(4));
        assert!(forest.importances[1] + forest.importances[4] > 0.7);
    }
}

#[test]
fn a_seed_gives_one_forest_on_any_number_of_threads() {
    let (rows, positive) = synthetic(100, 3);
    let on = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&rows, &positive, 20, seed))
    };
    assert_eq!(on(1, 5), on(3, 5));
    assert_ne!(on(1, 5), on(1, 6));
}

#[test]
fn equal_values_are_never_parted_and_neighbouring_ones_are() {
    let positive: Vec<bool> = (0..200).map(|at| at < 50).collect();
    let flat = fit(&vec![vec![7.0]; 200], &positive, 50, 1);
    assert!((flat.probability(&[7.0]) - 0.25).abs() < 0.02 && flat.importances == [0.0]);
    let low = 1.0f32.next_down();
    let high = 1.0;
    let rows: Vec<Vec<f32>> = positive.iter().map(|&is| vec![if is { high } else { low }]).collect();
    let forest = fit(&rows, &positive, 5, 1);
    assert_eq!((forest.probability(&[low]), forest.probability(&[high])), (0.0, 1.0));
}

#[test]
fn a_tree_that_points_outside_itself_does_not_fit() {
    for tree in [vec![], vec![Node(0, 0.0, 1)], vec![Node(0, 2.0, 0)]] {
        assert!(!Forest { importances: vec![], trees: vec![tree] }.fits(1));
    }
}

#[test]
fn selection_finds_the_features_that_matter_every_time() {
    let (rows, positive) = synthetic(200, 4);
    let cases = Cases::new(&rows, &positive);
    let groups = Vec::from_iter(0..200);
    let ranked = search::rank(&cases, &groups, 2, 5, 1);
    assert!(ranked[..2].iter().all(|one| [1, 4].contains(&one.feature) && one.stability == 1.0));
    let tried = search::tune(&cases, &groups, 10, 1);
    assert!(tried[0].auroc > Some(0.95) && tried.is_sorted_by(|a, b| a.auroc >= b.auroc));
}
