//! Writing integers as decimals, exactly and without the formatting machinery.

use crate::sample::COUNTS_PER_G;

/// Writes `value` / 10^`places`, without trailing zeros.
pub fn push_scaled(out: &mut Vec<u8>, value: i64, places: u32) {
    let (size, scale) = (value.unsigned_abs(), 10u64.pow(places));
    if value < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(itoa::Buffer::new().format(size / scale).as_bytes());
    if size % scale != 0 {
        out.push(b'.');
        // Adding the scale supplies the leading zeros.
        out.extend_from_slice(
            itoa::Buffer::new().format(scale + size % scale)[1..].trim_end_matches('0').as_bytes(),
        );
    }
}

/// Writes counts as g. Five places read back as the same count.
pub fn push_counts(out: &mut Vec<u8>, counts: i32) {
    let scaled = f64::from(counts) * (1e5 / COUNTS_PER_G);
    push_scaled(out, (scaled + 0.5f64.copysign(scaled)) as i64, 5);
}
