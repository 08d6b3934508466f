//! A column of numbers, packed: each is stored as its difference from the one before, in blocks that
//! take only as many bits a number as their largest needs.
//!
//! Format 1 wrote each column as a pco file. Those are still read.

use anyhow::{Context, Result, ensure};
use bitpacking::{BitPacker, BitPacker1x};
use pco::standalone::{DecompressorItem, FileDecompressor};

use super::bytes::{DAMAGED, take, take_array};

/// Several times what the store puts in a column. A few damaged bytes can claim any number.
pub const MAX_COLUMN_VALUES: usize = 1 << 20;
const BLOCK: usize = BitPacker1x::BLOCK_LEN;
const PCO_MAGIC: &[u8] = b"pco!";

/// How many times differences are taken.
#[derive(Clone, Copy)]
pub enum Order {
    /// For a level that wanders.
    First = 1,
    /// For a value that rises evenly, as time does.
    Second = 2,
}

/// Appends a length and the packed column.
pub fn push_column(body: &mut Vec<u8>, values: &[i32], order: Order) {
    let order = order as usize;
    let mut differences = values.to_vec();
    for kept in 1..=order.min(values.len()) {
        differences = differences_after(kept, &differences);
    }
    let (head, rest) = differences.split_at(order.min(values.len()));
    // A coarse sensor's counts are all multiples of a power of two.
    let shift = rest.iter().fold(0, |bits, difference| bits | difference).trailing_zeros() % i32::BITS;

    let length_at = body.len();
    body.extend([0; 4]);
    body.extend([order as u8, shift as u8]);
    body.extend((values.len() as u32).to_le_bytes());
    body.extend(head.iter().flat_map(|value| value.to_le_bytes()));
    let mut folded: Vec<u32> = rest.iter().map(|difference| zigzag(difference >> shift)).collect();
    folded.resize(rest.len().next_multiple_of(BLOCK), 0);
    let packer = BitPacker1x::new();
    let mut packed = [0; 4 * BLOCK];
    for block in folded.as_chunks::<BLOCK>().0 {
        let bits = packer.num_bits(block);
        let bytes = packer.compress(block, &mut packed, bits);
        body.push(bits);
        body.extend_from_slice(&packed[..bytes]);
    }
    let length = (body.len() - length_at - 4) as u32;
    body[length_at..][..4].copy_from_slice(&length.to_le_bytes());
}

/// The first `kept` values as they are, and each later one less the one before it.
fn differences_after(kept: usize, values: &[i32]) -> Vec<i32> {
    let mut differences = Vec::with_capacity(values.len());
    differences.extend_from_slice(&values[..kept]);
    let pairs = values[kept..].iter().zip(&values[kept - 1..]);
    differences.extend(pairs.map(|(value, before)| value.wrapping_sub(*before)));
    differences
}

/// 0, -1, 1, -2 … become 0, 1, 2, 3 …
fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

fn from_zigzag(folded: u32) -> i32 {
    (folded >> 1) as i32 ^ -((folded & 1) as i32)
}

pub fn take_column(body: &mut &[u8]) -> Result<Vec<i32>> {
    let length = u32::from_le_bytes(take_array(body)?);
    let packed = take(body, length as usize)?;
    if packed.starts_with(PCO_MAGIC) { unpack_pco(packed).context(DAMAGED) } else { unpack(packed) }
}

fn unpack(mut packed: &[u8]) -> Result<Vec<i32>> {
    let [order, shift] = take_array(&mut packed)?;
    let count = u32::from_le_bytes(take_array(&mut packed)?) as usize;
    ensure!((1..=2).contains(&order) && u32::from(shift) < i32::BITS && count <= MAX_COLUMN_VALUES, DAMAGED);
    let head = usize::from(order).min(count);
    let mut values = Vec::with_capacity(count + BLOCK);
    for _ in 0..head {
        values.push(i32::from_le_bytes(take_array(&mut packed)?));
    }
    let packer = BitPacker1x::new();
    let mut block = [0; BLOCK];
    while values.len() < count {
        let [bits] = take_array(&mut packed)?;
        ensure!(u32::from(bits) <= u32::BITS, DAMAGED);
        packer.decompress(take(&mut packed, BitPacker1x::compressed_block_size(bits))?, &mut block, bits);
        values.extend(block.iter().map(|&folded| from_zigzag(folded) << shift));
    }
    ensure!(packed.is_empty(), DAMAGED);
    values.truncate(count);
    for kept in (1..=head).rev() {
        let mut sum = 0i32;
        for value in &mut values[kept - 1..] {
            sum = sum.wrapping_add(*value);
            *value = sum;
        }
    }
    Ok(values)
}

fn unpack_pco(packed: &[u8]) -> Result<Vec<i32>> {
    let (file, mut rest) = FileDecompressor::new(packed)?;
    let mut values = Vec::new();
    while let DecompressorItem::Chunk(mut chunk) = file.chunk_decompressor(rest)? {
        let before = values.len();
        ensure!(before + chunk.n() <= MAX_COLUMN_VALUES, "it claims too many samples");
        values.resize(before + chunk.n(), 0);
        chunk.read(&mut values[before..])?;
        rest = chunk.into_src();
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn packed(values: &[i32], order: Order) -> Vec<u8> {
        let mut body = Vec::new();
        push_column(&mut body, values, order);
        body
    }

    #[test]
    fn any_numbers_come_back_as_they_went_in() {
        let mut rng = StdRng::seed_from_u64(3);
        for round in 0..2000 {
            let dropped = rng.random_range(0..32);
            let zeros = rng.random_range(0..32);
            let values = Vec::from_iter((0..round % 100).map(|_| rng.random::<i32>() >> dropped << zeros));
            for order in [Order::First, Order::Second] {
                let body = packed(&values, order);
                assert_eq!(take_column(&mut &body[..]).unwrap(), values);
                assert!(unpack(&body[4..body.len() - 1]).is_err());
            }
        }
    }

    #[test]
    fn the_layout_is_the_documented_one() {
        // The differences 16, -8 and 0 are eighths of 2, -1 and 0, which fold to 4, 1 and 0: three bits each.
        let block = [&[3, 0b00_001_100][..], &[0; 11]].concat();
        let expected = [&[23, 0, 0, 0, 1, 3, 4, 0, 0, 0, 5, 0, 0, 0], &block[..]].concat();
        assert_eq!(packed(&[5, 21, 13, 13], Order::First), expected);
    }

    #[test]
    fn even_times_take_a_byte_a_block() {
        let times = Vec::from_iter((0..3202).map(|n| 7 + 19_230 * n));
        assert_eq!(packed(&times, Order::Second).len(), 18 + 100);
    }

    #[test]
    fn a_column_of_format_1_is_read() {
        let values = [7, -3, 4096, 4100];
        let file = pco::standalone::simple_compress(&values, &pco::ChunkConfig::default()).unwrap();
        let body = [&(file.len() as u32).to_le_bytes(), &file[..]].concat();
        assert_eq!(take_column(&mut &body[..]).unwrap(), values);
    }
}
