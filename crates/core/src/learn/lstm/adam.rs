//! The Adam optimiser (Kingma and Ba, 2015), with its usual constants.

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

pub struct Adam {
    rate: f32,
    steps: i32,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Adam {
    pub fn new(parameters: usize, rate: f32) -> Self {
        Self { rate, steps: 0, means: vec![0.0; parameters], squares: vec![0.0; parameters] }
    }

    /// Moves the parameters one step against their gradient.
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        self.steps += 1;
        let rate = self.rate / (1.0 - MEAN_DECAY.powi(self.steps));
        let unbias = 1.0 / (1.0 - SQUARE_DECAY.powi(self.steps));
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((parameter, slope), (mean, square)) in parameters.iter_mut().zip(gradient).zip(moments) {
            *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * slope;
            *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * slope * slope;
            *parameter -= rate * *mean / ((*square * unbias).sqrt() + EPSILON);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_gradient_of_any_size_moves_by_the_rate() {
        let mut adam = Adam::new(2, 0.1);
        let mut parameters = [0.0, 0.0];
        (0..5).for_each(|_| adam.step(&mut parameters, &[1000.0, -0.01]));
        assert!((parameters[0] + 0.5).abs() < 1e-4 && (parameters[1] - 0.5).abs() < 1e-4, "{parameters:?}");
    }
}
