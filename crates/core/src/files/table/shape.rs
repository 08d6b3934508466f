//! Reads a number eight bytes at a time, given that it has as many digits as the one above it.
//!
//! Most recordings are written with a fixed number of decimals, so the guess nearly always holds.

/// One in each byte of a word.
const EACH: u64 = 0x0101_0101_0101_0101;

/// Where the digits and the decimal mark of an unsigned number lie. The masks apply to the word
/// that ends with the number, whose last byte is its most significant.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub length: usize,
    pub decimals: u8,
    used: u64,
    /// The text of this shape's zero.
    zero: u64,
    /// Added to the text less `zero`, this carries into the top bit of any byte that is wrong.
    limit: u64,
    /// The digits before the mark, which move up to close its gap.
    whole: u64,
    /// The weight of the digits before the last eight bytes.
    weight: u64,
}

/// The value of eight digits, one a byte.
#[inline(always)]
fn value(ones: u64) -> u64 {
    let tens = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let hundreds = (tens.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    hundreds.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[inline(always)]
fn within(digits: u64, limit: u64) -> bool {
    (digits | digits.wrapping_add(limit)) & (0x80 * EACH) == 0
}

/// The last `count` bytes of a word.
#[inline(always)]
pub(super) fn last(count: usize) -> u64 {
    !u64::MAX.unbounded_shr(8 * count as u32)
}

impl Shape {
    /// For up to 16 bytes with up to 7 decimals.
    #[inline(always)]
    pub fn new(length: usize, decimals: u8, mark: u8) -> Option<Shape> {
        if length > 16 || decimals > 7 {
            return None;
        }
        let used = last(length);
        let at = 56 - 8 * u32::from(decimals);
        let digits = Shape {
            length,
            decimals,
            used,
            zero: 0x30 * EACH,
            limit: 0x76 * EACH,
            whole: 0,
            weight: 100_000_000,
        };
        Some(if decimals == 0 {
            digits
        } else {
            let zero = digits.zero ^ u64::from(mark ^ 0x30) << at;
            let limit = digits.limit | 0x7f << at;
            Shape { zero, limit, whole: (1 << at) - 1, weight: 10_000_000, ..digits }
        })
    }

    /// The digits of the number that ends `window`, if it has this shape.
    #[inline(always)]
    pub fn digits(&self, window: &[u8; 16]) -> Option<u64> {
        let word = |half: usize| u64::from_le_bytes(window.as_chunks().0[half]);
        let tail = (word(1) ^ self.zero) & self.used;
        if !within(tail, self.limit) {
            return None;
        }
        let digits = value(tail & !self.whole | (tail & self.whole) << 8);
        if self.length <= 8 {
            return Some(digits);
        }
        let head = (word(0) ^ (0x30 * EACH)) & last(self.length - 8);
        within(head, 0x76 * EACH).then(|| value(head) * self.weight + digits)
    }
}

/// For each column: its place among those wanted, and the shape of its last cell. It is kept between
/// calls, since a wide table whose every row is declined would otherwise pay its width for each.
#[derive(Default)]
pub(super) struct Slots {
    pub wanted: Vec<usize>,
    pub columns: Vec<(usize, Option<Shape>)>,
}

/// The shapes of the last row, if its cells are just the `N` that are wanted, in their order.
pub(super) fn shapes_of_all<const N: usize>(columns: &[(usize, Option<Shape>)]) -> Option<[Shape; N]> {
    let shapes = columns.iter().enumerate().map(|(at, &(slot, shape))| shape.filter(|_| slot == at));
    shapes.collect::<Option<Vec<Shape>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_reads_its_digits_and_no_other_byte() {
        for (length, decimals) in
            (1..=16).flat_map(|length| (0..length.min(8)).map(move |decimals| (length, decimals)))
        {
            let shape = Shape::new(length, decimals as u8, b'.').unwrap();
            let mut good = *b"9876543219876543";
            if decimals > 0 {
                good[15 - decimals] = b'.';
            }
            for (at, byte) in (0..16).flat_map(|at| (0..=255u8).map(move |byte| (at, byte))) {
                let mut window = good;
                window[at] = byte;
                let fits =
                    at < 16 - length || if good[at] == b'.' { byte == b'.' } else { byte.is_ascii_digit() };
                let expected = fits.then(|| {
                    String::from_utf8_lossy(&window[16 - length..]).replace('.', "").parse().unwrap()
                });
                assert_eq!(shape.digits(&window), expected);
            }
        }
    }
}
