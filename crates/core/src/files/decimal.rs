//! Writing numbers as decimals, exactly and without the formatting machinery.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use crate::domain::sample::COUNTS_PER_G;

/// Nearly every sample is within this many counts of zero, 2 g.
const USUAL: i32 = 2 * COUNTS_PER_G as i32;
/// The text of each usual count, padded, with its length. A copy of fixed size takes a third of the time.
static TEXTS: LazyLock<Vec<([u8; 8], u8)>> = LazyLock::new(|| {
    let mut text = Vec::new();
    let entry = |counts| {
        text.clear();
        spell_counts(&mut text, counts);
        (std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)), text.len() as u8)
    };
    (-USUAL..USUAL).map(entry).collect()
});

/// Writes `value` / 10^`places`, without trailing zeros.
#[inline]
pub(crate) fn push_scaled(out: &mut Vec<u8>, value: i64, places: u32) {
    let size = value.unsigned_abs();
    let scale = 10u64.pow(places);
    if value < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(itoa::Buffer::new().format(size / scale).as_bytes());
    if !size.is_multiple_of(scale) {
        out.push(b'.');
        // Adding the scale supplies the leading zeros.
        out.extend_from_slice(
            itoa::Buffer::new().format(scale + size % scale)[1..].trim_end_matches('0').as_bytes(),
        );
    }
}

/// Writes what `Display` would: the shortest digits that read back as `value`, with no exponent.
pub(crate) fn push_float(out: &mut Vec<u8>, value: impl zmij::Float + Display + Copy) -> io::Result<()> {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value).as_bytes();
    if text.contains(&b'e') {
        return write!(out, "{value}");
    }
    out.write_all(text.strip_suffix(b".0").unwrap_or(text))
}

/// Writes counts as g. Five places read back as the same count.
#[inline]
pub(crate) fn push_counts(out: &mut Vec<u8>, counts: i32) {
    let Some((text, length)) = TEXTS.get(counts.wrapping_add(USUAL) as usize) else {
        return spell_counts(out, counts);
    };
    let end = out.len() + usize::from(*length);
    out.extend_from_slice(text);
    out.truncate(end);
}

fn spell_counts(out: &mut Vec<u8>, counts: i32) {
    let scaled = f64::from(counts) * (1e5 / COUNTS_PER_G);
    push_scaled(out, (scaled + 0.5f64.copysign(scaled)) as i64, 5);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_is_written_as_display_writes_it() {
        for value in [0.0, 1.0, -20.0, 0.1, 0.000_012_5, 1e-9, 123_456.79, 3e20, f32::NAN, f32::INFINITY] {
            let mut text = Vec::new();
            push_float(&mut text, value).unwrap();
            assert_eq!(String::from_utf8(text).unwrap(), value.to_string());
        }
    }

    #[test]
    fn every_count_reads_back_as_itself() {
        for counts in -3 * USUAL..3 * USUAL {
            let mut text = b" ".to_vec();
            push_counts(&mut text, counts);
            let g: f64 = std::str::from_utf8(&text[1..]).unwrap().parse().unwrap();
            assert!((g - f64::from(counts) / COUNTS_PER_G).abs() < 5.1e-6, "{counts} as {g}");
        }
    }
}
