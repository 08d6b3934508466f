//! The fast path: regular rows, split and converted in one pass over the read buffer.

use super::reader::Table;
use super::shape::{Shape, Slots, shapes_of_all};
use crate::domain::time::Micros;
use crate::files::time::{Decimal, TimeColumn, TimeUnit, Written};

/// Any 19 digits fit in a `u64`.
const MAX_DIGITS: usize = 19;
const POWERS: [u64; MAX_DIGITS + 1] = {
    let mut powers = [1; MAX_DIGITS + 1];
    let mut index = 1;
    while index <= MAX_DIGITS {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// One cell, without its quotes. Where a getter gives `None`, the general path has the answer or the message.
#[derive(Clone, Copy, Default)]
pub struct PlainCell<'a> {
    text: &'a [u8],
    digits: u64,
    decimals: u8,
    negative: bool,
    /// The cell is a sign, digits and a decimal mark, and nothing else.
    simple: bool,
    point: bool,
}

impl PlainCell<'_> {
    /// The correctly rounded value.
    #[inline(always)]
    pub fn number(&self) -> Option<f64> {
        if self.simple && self.digits < 1 << 53 && self.decimals < 19 {
            // Both operands are exact, so the one division rounds correctly.
            let size = self.digits as i64 as f64 / POWERS[usize::from(self.decimals)] as i64 as f64;
            return Some(f64::from_bits(size.to_bits() | u64::from(self.negative) << 63));
        }
        self.point.then(|| fast_float2::parse(self.text.trim_ascii()).ok())?
    }

    /// A date with a time of day. `column` comes from [`Table::time_column`].
    pub fn written(&self, column: &mut TimeColumn) -> Option<Written> {
        column.read(self.text.trim_ascii())
    }

    /// The same as [`Decimal::micros`].
    #[inline(always)]
    pub fn micros(&self, unit: TimeUnit) -> Option<Micros> {
        if !self.simple || self.negative {
            return Decimal::parse(str::from_utf8(self.text).ok().filter(|_| self.point)?.trim())?
                .micros(unit);
        }
        let power = 6 - 3 * unit as i32 - i32::from(self.decimals);
        let scale = *POWERS.get(power.unsigned_abs() as usize)?;
        let micros =
            if power >= 0 { self.digits.checked_mul(scale)? } else { (self.digits + scale / 2) / scale };
        micros.try_into().ok()
    }
}

/// The cell at `start` and the position of the byte after it, if its text has this shape.
#[inline(always)]
fn cell_of_shape<'a>(
    text: &'a [u8],
    start: usize,
    mark: u8,
    shape: &Shape,
) -> Option<(PlainCell<'a>, usize)> {
    let negative = *text.get(start)? == b'-';
    let end = start + usize::from(negative) + shape.length;
    let [window @ .., _after] = text.get(..=end)?.last_chunk::<17>()?;
    let digits = shape.digits(window)?;
    let text = text.get(start..end)?;
    Some((
        PlainCell { text, digits, decimals: shape.decimals, negative, simple: true, point: mark == b'.' },
        end,
    ))
}

/// The row at `at` and the position of the next, if it has just these cells. It is the commonest kind, and with
/// nothing to look up or adapt to, it takes half the time.
#[inline(always)]
fn row_of_shapes<'a, const N: usize>(
    text: &'a [u8],
    mut at: usize,
    separator: u8,
    mark: u8,
    shapes: &[Shape; N],
) -> Option<([PlainCell<'a>; N], usize)> {
    let mut cells = [PlainCell::default(); N];
    for column in 0..N {
        let (cell, end) = cell_of_shape(text, at, mark, &shapes[column])?;
        cells[column] = cell;
        at = end + usize::from(column == N - 1 && text[end] == b'\r');
        if *text.get(at)? != if column == N - 1 { b'\n' } else { separator } {
            return None;
        }
        at += 1;
    }
    Some((cells, at))
}

/// Reads the cell at `start`, and returns it with the position of the byte that ends it. `shape`
/// is that of the cell above.
#[inline(always)]
fn cell<'a>(
    text: &'a [u8],
    start: usize,
    separator: u8,
    mark: u8,
    shape: &mut Option<Shape>,
) -> Option<(PlainCell<'a>, usize)> {
    let ends = |byte: u8| byte == separator || byte == b'\n' || byte == b'\r';
    if let Some(shape) = shape
        && let Some((cell, end)) = cell_of_shape(text, start, mark, shape)
        && ends(text[end])
    {
        return Some((cell, end));
    }
    let negative = *text.get(start)? == b'-';
    let first = start + usize::from(negative);
    let mut at = first;
    let mut digits = 0u64;
    let mut run = |at: &mut usize| loop {
        let byte = *text.get(*at)?;
        if !byte.is_ascii_digit() {
            return Some(byte);
        }
        digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte & 15));
        *at = at.wrapping_add(1);
    };
    let mut byte = run(&mut at)?;
    let whole = at - first;
    let mut decimals = 0;
    if byte == mark {
        at += 1;
        byte = run(&mut at)?;
        decimals = at - first - whole - 1;
    }
    let mut simple = (1..=MAX_DIGITS).contains(&(whole + decimals));
    if !ends(byte) {
        if byte == b'"' {
            return None;
        }
        at += text[at..].iter().position(|&byte| ends(byte))?;
        simple = false;
    }
    *shape = Shape::new(at - first, decimals as u8, mark).filter(|_| simple);
    let text = &text[start..at];
    Some((PlainCell { text, digits, decimals: decimals as u8, negative, simple, point: mark == b'.' }, at))
}

impl Table<'_> {
    pub fn time_column(&self) -> TimeColumn {
        TimeColumn::new(self.layout.order)
    }

    /// Hands `take` the given columns of each buffered row, and stops before the first row that is
    /// irregular or declined. The caller reads that one with [`Table::next_row`].
    /// Rows read here do not count towards the table's limits on rows and cells.
    #[inline]
    pub fn plain_rows<const N: usize>(
        &mut self,
        columns: [usize; N],
        mut take: impl FnMut(&[PlainCell<'_>; N]) -> bool,
    ) {
        let separator = self.layout.separator;
        let width = self.width();
        let mark = if self.layout.marks.only_comma() { b',' } else { b'.' };
        if mark == separator || columns.iter().any(|&column| column >= width) {
            return;
        }
        if self.slots.wanted != columns {
            let slot = |at| (columns.iter().position(|&column| column == at).unwrap_or(N), None);
            self.slots = Slots { wanted: columns.into(), columns: (0..width).map(slot).collect() };
        }
        let slots = &mut self.slots.columns[..];
        let text = self.rows.buffered();
        let mut done = 0;
        let mut lines = 0;
        let mut cells = [PlainCell::default(); N];
        'rows: loop {
            let mut at = done;
            let mut last = separator;
            for (slot, shape) in &mut *slots {
                let (cell, end) = match cell(text, at, separator, mark, shape) {
                    _ if last != separator => break 'rows,
                    Some(found) => found,
                    // Within quotes, a cell ends at the next one. The checks below see to what follows that.
                    None => match cell(text, at + 1, b'"', mark, shape) {
                        Some((cell, end))
                            if text[at] == b'"' && text[end] == b'"' && end + 1 < text.len() =>
                        {
                            (cell, end + 1)
                        }
                        _ => break 'rows,
                    },
                };
                if let Some(wanted) = cells.get_mut(*slot) {
                    *wanted = cell;
                }
                (at, last) = (end + 1, text[end]);
            }
            while last == separator {
                let Some(&next) = text.get(at) else { break 'rows };
                (at, last) = (at + 1, next);
            }
            if last == b'\r' {
                at += usize::from(text.get(at) == Some(&b'\n'));
            } else if last != b'\n' {
                break;
            }
            if !take(&cells) {
                break;
            }
            (done, lines) = (at, lines + 1);
            // A shape is read from the 16 bytes that end a cell, so the first row cannot be read by shapes.
            if lines == 1
                && let Some(shapes) = shapes_of_all::<N>(slots)
            {
                while let Some((cells, next)) = row_of_shapes(text, done, separator, mark, &shapes) {
                    if !take(&cells) {
                        break 'rows;
                    }
                    (done, lines) = (next, lines + 1);
                }
            }
        }
        self.rows.skip_lines(done, lines);
    }
}
