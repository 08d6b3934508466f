//! The inner loops, compiled for AVX2 as well and chosen at run time.
//!
//! The products work on tiles whose sums stay in registers, both in AVX2's 16 and in NEON's 32.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::lanes::{LANES, Lanes, mul_add, sigmoid, tanh};

/// `out[row] = Σ weights[column][row] × input[column]`, where a column holds `out.len()` weights.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn multiply(weights: &[f32], input: &[Lanes], out: &mut [Lanes]) {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const TILE_ROWS: usize = 5;
    let tiled = out.len() - out.len() % TILE_ROWS;
    for row in (0..tiled).step_by(TILE_ROWS) {
        multiply_tile::<FUSED, TILE_ROWS, 16>(weights, input, out, row);
    }
    for row in tiled..out.len() {
        multiply_tile::<FUSED, 1, LANES>(weights, input, out, row);
    }
}

#[inline(always)]
fn multiply_tile<const FUSED: bool, const ROWS: usize, const WIDTH: usize>(
    weights: &[f32],
    input: &[Lanes],
    out: &mut [Lanes],
    first_row: usize,
) {
    let rows = out.len();
    for first_lane in (0..LANES).step_by(WIDTH) {
        let mut sums = [[0.0; WIDTH]; ROWS];
        let mut at = first_row;
        for values in input {
            let (column, values) = (&weights[at..at + ROWS], &values.0[first_lane..first_lane + WIDTH]);
            for row in 0..ROWS {
                for lane in 0..WIDTH {
                    sums[row][lane] = mul_add::<FUSED>(column[row], values[lane], sums[row][lane]);
                }
            }
            at += rows;
        }
        for (out, sums) in out[first_row..].iter_mut().zip(&sums) {
            out.0[first_lane..first_lane + WIDTH].copy_from_slice(sums);
        }
    }
}

/// The first `width` rows of each step's `stride`.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub rows: &'a [Lanes],
    pub stride: usize,
    pub width: usize,
}

/// The gradient of `multiply`'s weights: `out[column][row] = Σ input[column] × slopes[row]`, summed
/// over lanes and `steps` steps.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn correlate(input: Steps<'_>, slopes: Steps<'_>, steps: usize, out: &mut [f32]) {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const TILE_ROWS: usize = 5;
    let tiled = slopes.width - slopes.width % TILE_ROWS;
    for row in (0..tiled).step_by(TILE_ROWS) {
        correlate_rows::<FUSED, TILE_ROWS>(input, slopes, steps, out, row);
    }
    for row in tiled..slopes.width {
        correlate_rows::<FUSED, 1>(input, slopes, steps, out, row);
    }
}

#[inline(always)]
fn correlate_rows<const FUSED: bool, const ROWS: usize>(
    input: Steps,
    slopes: Steps,
    steps: usize,
    out: &mut [f32],
    first_row: usize,
) {
    const COLUMNS: usize = 2;
    const WIDTH: usize = 8;
    for first_column in (0..input.width).step_by(COLUMNS) {
        // An odd last column shares a tile with the one before it.
        let first_column = first_column.min(input.width - COLUMNS);
        let mut sums = [[[0.0; WIDTH]; ROWS]; COLUMNS];
        for step in 0..steps {
            let values = &input.rows[step * input.stride + first_column..][..COLUMNS];
            let slopes = &slopes.rows[step * slopes.stride + first_row..][..ROWS];
            for part in 0..LANES / WIDTH {
                for row in 0..ROWS {
                    for column in 0..COLUMNS {
                        let (values, slopes) =
                            (&values[column].0[part * WIDTH..], &slopes[row].0[part * WIDTH..]);
                        let sums = &mut sums[column][row];
                        for lane in 0..WIDTH {
                            sums[lane] = mul_add::<FUSED>(values[lane], slopes[lane], sums[lane]);
                        }
                    }
                }
            }
        }
        // Hidden from the optimiser, which would otherwise vectorise across the sums, not along them.
        for (column, sums) in std::hint::black_box(sums).iter().enumerate() {
            for (out, s) in out[(first_column + column) * slopes.width + first_row..].iter_mut().zip(sums) {
                *out = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
            }
        }
    }
}

/// What a layer remembers of each unit at each step, in blocks of one row a unit: the four gates,
/// the cell before the step, and the tanh of the cell after it.
pub(super) const BLOCKS: usize = 6;
pub(super) const GATES: usize = 4;

#[inline(always)]
fn blocks(memory: &mut [Lanes], units: usize) -> [&mut [Lanes]; BLOCKS] {
    let mut blocks = memory.chunks_exact_mut(units);
    std::array::from_fn(|_| blocks.next().expect("a step's memory holds every block"))
}

/// Turns the gates' sums in `memory` into gates, advances `cells` and writes the units' outputs.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn advance(memory: &mut [Lanes], cells: &mut [Lanes], hidden: &mut [Lanes]) {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let [admit, keep, candidate, emit, before, squashed] = blocks(memory, cells.len());
    for gates in [&mut *admit, &mut *keep, &mut *emit] {
        for gate in gates {
            for value in &mut gate.0 {
                *value = sigmoid::<FUSED>(*value);
            }
        }
    }
    for gate in &mut *candidate {
        for value in &mut gate.0 {
            *value = tanh::<FUSED>(*value);
        }
    }
    for (unit, cell) in cells.iter_mut().enumerate() {
        before[unit] = *cell;
        *cell = keep[unit] * *cell + admit[unit] * candidate[unit];
    }
    for (unit, cell) in cells.iter().enumerate() {
        for lane in 0..LANES {
            squashed[unit][lane] = tanh::<FUSED>(cell[lane]);
        }
        hidden[unit] = emit[unit] * squashed[unit];
    }
}

/// The reverse of `advance`. The outputs' slopes come from the layer above and from the next step.
/// Each gate in `memory` is replaced by the slope of its sum, and `cell_slopes` moves a step back.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn retreat(
    memory: &mut [Lanes],
    from_above: &[Lanes],
    from_later: &[Lanes],
    cell_slopes: &mut [Lanes],
) {
    let [admit, keep, candidate, emit, before, squashed] = blocks(memory, cell_slopes.len());
    for (unit, cell_slope) in cell_slopes.iter_mut().enumerate() {
        let (admit, keep, candidate, emit) =
            (&mut admit[unit], &mut keep[unit], &mut candidate[unit], &mut emit[unit]);
        let (above, later, before, squashed) =
            (&from_above[unit], &from_later[unit], &before[unit], &squashed[unit]);
        for lane in 0..LANES {
            let (i, f, g, o, s) = (admit[lane], keep[lane], candidate[lane], emit[lane], squashed[lane]);
            let hidden = above[lane] + later[lane];
            let cell = cell_slope[lane] + hidden * o * (1.0 - s * s);
            admit[lane] = cell * g * i * (1.0 - i);
            keep[lane] = cell * before[lane] * f * (1.0 - f);
            candidate[lane] = cell * i * (1.0 - g * g);
            emit[lane] = hidden * s * o * (1.0 - o);
            cell_slope[lane] = cell * f;
        }
    }
}
