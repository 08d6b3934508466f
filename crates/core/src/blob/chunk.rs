//! One minute's samples at rest: columns of time within the minute, x, y and z.

use anyhow::{Result, ensure};

use super::bytes::DAMAGED;
use super::column::{Order, push_column, take_column};
use crate::domain::sample::{COUNTS_PER_G, MAX_G, Sample};
use crate::domain::time::{MINUTE, Micros, UnixMinute};

pub fn pack(minute: UnixMinute, samples: &[Sample]) -> Vec<u8> {
    let start = minute.start();
    let [mut t, mut x, mut y, mut z] = [(); 4].map(|()| vec![0; samples.len()]);
    for (at, sample) in samples.iter().enumerate() {
        t[at] = (sample.t - start) as i32;
        [x[at], y[at], z[at]] = sample.xyz;
    }
    let mut body = Vec::with_capacity(5 * samples.len());
    push_column(&mut body, &t, Order::Second);
    for axis in [x, y, z] {
        push_column(&mut body, &axis, Order::First);
    }
    body
}

pub fn unpack(minute: UnixMinute, mut body: &[u8]) -> Result<Vec<Sample>> {
    let t = take_column(&mut body)?;
    let [x, y, z] = [take_column(&mut body)?, take_column(&mut body)?, take_column(&mut body)?];
    // Without an early exit, the loop is vectorised.
    let within =
        |column: &[i32], low, high| column.iter().fold(true, |all, value| all & (low..=high).contains(value));
    let most = (MAX_G * COUNTS_PER_G) as i32;
    ensure!(within(&t, 0, MINUTE as i32 - 1), DAMAGED);
    ensure!([&x, &y, &z].iter().all(|axis| axis.len() == t.len() && within(axis, -most, most)), DAMAGED);
    let start = minute.start();
    Ok((0..t.len()).map(|i| Sample { t: start + Micros::from(t[i]), xyz: [x[i], y[i], z[i]] }).collect())
}
