//! A stacked LSTM with a linear output at every step, and its back-propagation.
//!
//! It runs [`LANES`] sequences at once. Lanes never mix, so a sequence gives the same outputs in
//! any lane and any company; a shorter one is padded at its end and given zero slopes there.
//!
//! The parameters are one matrix for each layer and one for the output, each stored column by
//! column. A layer's columns are its inputs, its own last outputs and a bias. Its rows are the
//! input, forget, candidate and output gates, in blocks of one row a unit. The output's columns are
//! the top layer's units and a bias.

mod adam;
mod kernel;
mod lanes;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use adam::Adam;
use kernel::{BLOCKS, GATES, Steps};
pub use lanes::{LANES, Lanes};

/// Every size is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub inputs: usize,
    pub units: usize,
    pub layers: usize,
    pub outputs: usize,
}

/// Where one matrix lies among the parameters.
#[derive(Clone, Copy)]
struct Matrix {
    start: usize,
    rows: usize,
    columns: usize,
}

impl Matrix {
    fn span(self) -> std::ops::Range<usize> {
        self.start..self.start + self.rows * self.columns
    }
}

impl Shape {
    pub fn parameters(self) -> usize {
        self.matrix(self.layers).span().end
    }

    /// A layer's matrix, or for `level == layers` the output's.
    fn matrix(self, level: usize) -> Matrix {
        let start = level.checked_sub(1).map_or(0, |below| self.matrix(below).span().end);
        match level {
            _ if level == self.layers => Matrix { start, rows: self.outputs, columns: self.units + 1 },
            0 => Matrix { start, rows: GATES * self.units, columns: self.inputs + self.units + 1 },
            _ => Matrix { start, rows: GATES * self.units, columns: 2 * self.units + 1 },
        }
    }

    /// The rows of a step's memory. The spare one keeps successive steps out of the same cache sets.
    fn memory(self) -> usize {
        BLOCKS * self.units + 1
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lstm {
    pub shape: Shape,
    /// `shape.parameters()` of them.
    pub parameters: Vec<f32>,
}

/// What a forward pass leaves for the backward pass. Reusing one saves allocating it.
#[derive(Default)]
pub struct Tape {
    steps: usize,
    /// For each matrix, what it multiplied at each step.
    operands: Vec<Vec<Lanes>>,
    /// For each layer, its gates and cells at each step.
    memories: Vec<Vec<Lanes>>,
    outputs: Vec<Lanes>,
    /// The slopes of one layer's outputs at each step.
    slopes: Vec<Lanes>,
}

impl Lstm {
    /// Parameters drawn evenly within ±1/√units, and then biased as Tallec and Ollivier (2018)
    /// propose, so that the units start out remembering for between 1 and `memory_steps` steps.
    pub fn new(shape: Shape, memory_steps: usize, random: &mut impl Rng) -> Self {
        let reach = (shape.units as f32).sqrt().recip();
        let mut parameters: Vec<f32> =
            (0..shape.parameters()).map(|_| random.random_range(-reach..reach)).collect();
        for matrix in (0..shape.layers).map(|layer| shape.matrix(layer)) {
            let (admit, keep) = parameters[matrix.span().end - matrix.rows..].split_at_mut(shape.units);
            for (admit, keep) in admit.iter_mut().zip(keep) {
                let bias = random.random_range(1.0..=memory_steps.max(1) as f32).ln();
                *admit -= bias;
                *keep += bias;
            }
        }
        Self { shape, parameters }
    }

    /// From a blank state, takes `shape.inputs` rows a step and gives `shape.outputs` rows a step.
    pub fn forward<'a>(&self, inputs: &[Lanes], tape: &'a mut Tape) -> &'a [Lanes] {
        let Shape { units, layers, outputs, .. } = self.shape;
        tape.steps = inputs.len() / self.shape.inputs;
        tape.operands.resize_with(layers + 1, Vec::new);
        tape.memories.resize_with(layers, Vec::new);
        for (level, operands) in tape.operands.iter_mut().enumerate() {
            operands.resize(tape.steps * self.shape.matrix(level).columns, Lanes::ZERO);
        }
        let first_operands = tape.operands[0].chunks_exact_mut(self.shape.matrix(0).columns);
        for (operand, input) in first_operands.zip(inputs.chunks_exact(self.shape.inputs)) {
            operand[..input.len()].copy_from_slice(input);
        }

        for layer in 0..layers {
            let matrix = self.shape.matrix(layer);
            let (operands, above) = tape.operands[layer..].split_at_mut(1);
            let operands = operands[0].chunks_exact_mut(matrix.columns);
            let above = above[0].chunks_exact_mut(self.shape.matrix(layer + 1).columns);
            tape.memories[layer].resize(tape.steps * self.shape.memory(), Lanes::ZERO);
            let memories = tape.memories[layer].chunks_exact_mut(self.shape.memory());
            let mut cells = vec![Lanes::ZERO; units];
            let blank = vec![Lanes::ZERO; units];
            let mut hidden = &blank[..];
            for ((operand, memory), above) in operands.zip(memories).zip(above) {
                operand[matrix.columns - 1 - units..][..units].copy_from_slice(hidden);
                operand[matrix.columns - 1] = Lanes::ONE;
                kernel::multiply(&self.parameters[matrix.span()], operand, &mut memory[..matrix.rows]);
                kernel::advance(memory, &mut cells, &mut above[..units]);
                hidden = &above[..units];
            }
        }

        let matrix = self.shape.matrix(layers);
        tape.outputs.resize(tape.steps * outputs, Lanes::ZERO);
        let operands = tape.operands[layers].chunks_exact_mut(matrix.columns);
        for (operand, out) in operands.zip(tape.outputs.chunks_exact_mut(outputs)) {
            operand[units] = Lanes::ONE;
            kernel::multiply(&self.parameters[matrix.span()], operand, out);
        }
        &tape.outputs
    }

    /// Writes the gradient of a loss, given its slope at each output of the last forward pass.
    /// This uses the tape up.
    pub fn backward(&self, output_slopes: &[Lanes], tape: &mut Tape, gradient: &mut [f32]) {
        let Shape { units, layers, outputs, .. } = self.shape;
        let steps = std::mem::take(&mut tape.steps);
        assert_eq!(output_slopes.len(), steps * outputs, "each output of a forward pass needs a slope");
        let mut correlate = |level: usize, rows: &[Lanes], stride: usize| {
            let matrix = self.shape.matrix(level);
            let operands =
                Steps { rows: &tape.operands[level], stride: matrix.columns, width: matrix.columns };
            let slopes = Steps { rows, stride, width: matrix.rows };
            kernel::correlate(operands, slopes, &mut gradient[matrix.span()]);
        };

        tape.slopes.resize(steps * units, Lanes::ZERO);
        let transposed = self.transposed(layers, units);
        for (slopes, below) in output_slopes.chunks_exact(outputs).zip(tape.slopes.chunks_exact_mut(units)) {
            kernel::multiply(&transposed, slopes, below);
        }
        correlate(layers, output_slopes, outputs);

        for layer in (0..layers).rev() {
            // The slopes of the operand: the layer below's outputs, if there is one, then this one's.
            let below = if layer == 0 { 0 } else { units };
            let transposed = self.transposed(layer, below + units);
            let mut operand = vec![Lanes::ZERO; below + units];
            let mut cells = vec![Lanes::ZERO; units];
            let memories = tape.memories[layer].chunks_exact_mut(self.shape.memory());
            for (memory, slopes) in memories.zip(tape.slopes.chunks_exact_mut(units)).rev() {
                kernel::retreat(memory, slopes, &operand[below..], &mut cells);
                kernel::multiply(&transposed, &memory[..GATES * units], &mut operand);
                slopes[..below].copy_from_slice(&operand[..below]);
            }
            correlate(layer, &tape.memories[layer], self.shape.memory());
        }
    }

    /// The last `columns` columns of a matrix before its bias, stored row by row.
    fn transposed(&self, level: usize, columns: usize) -> Vec<f32> {
        let matrix = self.shape.matrix(level);
        let kept = &self.parameters[matrix.span()][(matrix.columns - 1 - columns) * matrix.rows..];
        let mut transposed = vec![0.0; matrix.rows * columns];
        for (row, out) in transposed.chunks_exact_mut(columns).enumerate() {
            for (column, out) in out.iter_mut().enumerate() {
                *out = kept[column * matrix.rows + row];
            }
        }
        transposed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::validate::seeded;

    fn noise(rows: usize, random: &mut impl Rng) -> Vec<Lanes> {
        (0..rows).map(|_| Lanes(std::array::from_fn(|_| random.random_range(-1.0..1.0)))).collect()
    }

    #[test]
    fn every_gradient_matches_finite_differences() {
        const NUDGE: f32 = 0.01;
        for (inputs, units, layers, outputs) in [(7, 20, 2, 8), (1, 1, 1, 1), (2, 3, 3, 6)] {
            let mut random = seeded(3, 0);
            let mut network = Lstm::new(Shape { inputs, units, layers, outputs }, 5, &mut random);
            let inputs = noise(5 * inputs, &mut random);
            let slopes = noise(5 * outputs, &mut random);
            let mut tape = Tape::default();
            let mut gradient = vec![0.0; network.parameters.len()];
            network.forward(&inputs, &mut tape);
            network.backward(&slopes, &mut tape, &mut gradient);
            for (at, &exact) in gradient.iter().enumerate() {
                let start = network.parameters[at];
                let [up, down] = [NUDGE, -NUDGE].map(|by| {
                    network.parameters[at] = start + by;
                    let terms = network.forward(&inputs, &mut tape).iter().zip(&slopes);
                    terms.flat_map(|(&out, &slope)| (out * slope).0).map(f64::from).sum::<f64>()
                });
                network.parameters[at] = start;
                let measured = (up - down) as f32 / (2.0 * NUDGE);
                assert!((measured - exact).abs() < 2e-4 + 1e-3 * exact.abs(), "{at}: {measured} vs {exact}");
            }
        }
    }

    #[test]
    fn a_sequence_ignores_its_lane_its_company_and_the_tapes_past() {
        let mut random = seeded(4, 0);
        let network = Lstm::new(Shape { inputs: 3, units: 7, layers: 2, outputs: 2 }, 9, &mut random);
        let first = noise(3 * 9, &mut random);
        let mut second = noise(3 * 4, &mut random);
        second.iter_mut().zip(&first).for_each(|(to, from)| to[29] = from[2]);
        let mut tape = Tape::default();
        let long: Vec<f32> = network.forward(&first, &mut tape).iter().map(|row| row[2]).collect();
        let short: Vec<f32> = network.forward(&second, &mut tape).iter().map(|row| row[29]).collect();
        assert_eq!(short, long[..2 * 4]);
    }
}
