//! A stream whose true rate is not the one that its messages state.
//!
//! Its messages then overlap, or fall short of one another, by the same share each time, and every
//! frequency in it is wrong by that share.

use std::ops::{Range, RangeInclusive};

use crate::domain::sample::Sample;
use crate::domain::time::Micros;
use crate::learn::stats::median;

/// The true rate over the stated one. Within this, a tremor's frequency is off by under 0.4 Hz.
const TOLERATED: RangeInclusive<f64> = 0.92..=1.08;
/// Below this, it is rather a sensor that rests between bursts.
const LEAST_RATIO: f64 = 0.45;
/// Fewer could agree by the chance of lost messages.
const LEAST_PAIRS: usize = 8;
const AGREEING_SHARE: f64 = 0.6;
const AGREEMENT: f64 = 0.03;
const LEAST_SAMPLES: usize = 10;

/// The time that a message's samples claim to fill. `samples` are in order.
pub fn claimed_span(samples: &[Sample]) -> Option<Range<Micros>> {
    let first = samples.first()?.t;
    let last = samples.last()?.t;
    (samples.len() >= LEAST_SAMPLES).then(|| first..last + (last - first) / (samples.len() as i64 - 1))
}

/// The time of these messages, if their rate is wrong.
pub fn wrongly_rated(messages: &mut Vec<Range<Micros>>) -> Option<Range<Micros>> {
    messages.sort_by_key(|message| message.start);
    messages.dedup_by_key(|message| message.start);
    let ratio = |pair: &[Range<Micros>]| {
        (pair[0].end - pair[0].start) as f64 / (pair[1].start - pair[0].start) as f64
    };
    let ratios: Vec<f64> = messages.windows(2).map(ratio).collect();
    let usual = median(&ratios).filter(|usual| *usual >= LEAST_RATIO && !TOLERATED.contains(usual))?;
    let agreeing = ratios.iter().filter(|ratio| (*ratio / usual - 1.0).abs() <= AGREEMENT).count();
    let is_wrong = agreeing >= LEAST_PAIRS && agreeing as f64 >= AGREEING_SHARE * ratios.len() as f64;
    is_wrong.then(|| messages[0].start..messages[messages.len() - 1].end)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::domain::time::SECOND;

    #[test]
    fn a_rate_that_is_off_is_found_through_loss_and_loss_alone_is_not_one() {
        let mut rng = StdRng::seed_from_u64(1);
        for (share_of_stated, is_wrong) in
            [(0.5, true), (0.8, true), (0.98, false), (1.0, false), (1.25, true), (2.0, true)]
        {
            let sent =
                (0..60).map(|second| second * SECOND..second * SECOND + (share_of_stated * 1e6) as Micros);
            let mut arrived: Vec<_> = sent.filter(|_| rng.random_bool(0.8)).collect();
            assert_eq!(wrongly_rated(&mut arrived).is_some(), is_wrong, "{share_of_stated}");
        }
    }
}
