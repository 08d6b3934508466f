//! The acceleration at a simulated wrist.

use std::f32::consts::TAU;
use std::ops::Range;

use super::chance;
use super::routine::{Doing, Episode, Routine};
use crate::domain::sample::{Sample, Unit};
use crate::domain::time::{Micros, SECOND};

/// The width of the uniform sensor noise, in g: an SD of 2 mg.
const NOISE_G: f32 = 0.007;

#[derive(Clone, Debug)]
pub struct Wearer {
    pub seed: u64,
    pub hz: u32,
    pub routine: Routine,
}

impl Wearer {
    pub fn samples(&self, span: Range<Micros>) -> Vec<Sample> {
        let step = self.routine.step();
        let mut samples = Vec::new();
        for index in span.start.div_euclid(step)..=(span.end - 1).div_euclid(step) {
            let begins = index * step;
            let motion = Motion::new(self.routine.episode(self.seed, begins), self.seed, begins);
            motion.extend(&mut samples, span.start.max(begins)..span.end.min(begins + step), self.hz);
        }
        samples
    }
}

/// An oscillation: its size along each axis in g, and its frequency, which wanders a little.
struct Wave {
    size_g: [f32; 3],
    hz: f32,
    phase: f32,
    /// The share by which it waxes and wanes.
    swell: f32,
    /// The rate at which it waxes and wanes.
    swell_hz: f32,
    /// Its phase wanders by this many cycles, so that it keeps no rhythm.
    stray: f32,
}

/// How far the arm's tilt wanders, and about how fast.
#[derive(Default)]
struct Tilt {
    radians: f32,
    hz: f32,
}

/// One episode's movement.
pub struct Motion {
    seed: u64,
    begins: Micros,
    gravity: [f32; 3],
    tilt: Tilt,
    turns: bool,
    waves: Vec<Wave>,
}

impl Motion {
    pub fn new(episode: Episode, seed: u64, begins: Micros) -> Motion {
        let mut salt = 100;
        let mut between = |low: f32, high: f32| {
            salt += 1;
            low + (high - low) * chance(seed, begins, salt)
        };
        let (pace, size) = if episode.slow { (0.55, 0.45) } else { (1.0, 1.0) };
        let mut waves = Vec::new();
        let steady = |size_g, hz, phase| Wave { size_g, hz, phase, swell: 0.08, swell_hz: 0.13, stray: 0.0 };
        let mut irregular = |count: usize, band: Range<f32>, g: f32, swell: f32| {
            waves.extend((0..count).map(|_| Wave {
                // Hands work mostly across gravity; it is steps that go up and down.
                size_g: [1.2, 1.2, 0.3].map(|share| share * between(-g, g)),
                hz: between(band.start, band.end),
                phase: between(0.0, TAU),
                swell,
                swell_hz: between(0.1, 0.35),
                stray: 0.3 * pace,
            }));
        };
        match episode.doing {
            Doing::Chore => irregular(7, 0.6 * pace..3.2 * pace, 0.07 * size, 0.95),
            Doing::Sitting => irregular(3, 0.4..2.0, 0.009, 0.9),
            Doing::Walking => irregular(4, 0.8..7.0, 0.035, 0.5),
            _ => {}
        }
        if episode.dyskinesia {
            irregular(16, 1.0..2.9, 0.16, 0.6);
        }
        if episode.tremor {
            let hz = 4.5 + 1.3 * chance(seed, 0, 1) + between(-0.15, 0.15);
            let g = between(0.05, 0.25);
            waves.push(Wave { swell: 0.3, ..steady([0.3 * g, 0.8 * g, 0.5 * g], hz, 0.0) });
            waves.push(Wave { swell: 0.3, ..steady([0.15 * g, 0.05 * g, 0.1 * g], 2.0 * hz, 1.0) });
        }
        let mut gravity = [0.14, 0.35, 0.926];
        let mut tilt = Tilt::default();
        match episode.doing {
            Doing::Walking => {
                let hz = between(1.7, 1.95);
                let swing = if episode.slow { 0.08 } else { 0.17 };
                gravity = [0.96, 0.22, 0.173];
                waves.push(steady([0.21, 0.05, 0.03], hz, 0.0));
                waves.push(steady([0.06, 0.04, 0.02], 2.0 * hz, 0.6));
                waves.push(steady([0.03, swing, 0.04], hz / 2.0, 0.4));
            }
            Doing::Chore => tilt = Tilt { radians: 0.45 * size.sqrt(), hz: 0.25 * pace },
            Doing::Charging => gravity = [0.0, 0.0, 1.0],
            _ => {}
        }
        Motion { seed, begins, gravity, tilt, turns: episode.doing == Doing::Turning, waves }
    }

    /// Appends the samples in `span`. They lie on a grid that starts at each whole second.
    pub fn extend(&self, samples: &mut Vec<Sample>, span: Range<Micros>, hz: u32) {
        let hz = i64::from(hz);
        let first_from =
            |t: Micros| t.div_euclid(SECOND) * hz + (t.rem_euclid(SECOND) * hz + SECOND - 1) / SECOND;
        let times =
            (first_from(span.start)..first_from(span.end)).map(|n| n / hz * SECOND + n % hz * SECOND / hz);
        samples.extend(times.filter_map(|t| Sample::new(t, self.at(t).map(f64::from), Unit::G)));
    }

    fn at(&self, t: Micros) -> [f32; 3] {
        let seconds = (t - self.begins) as f32 / SECOND as f32;
        let Tilt { radians, hz } = self.tilt;
        let turn = if self.turns { (-(seconds - 30.0).powi(2) / 3.0).exp() } else { 0.0 };
        let angle = turn + radians * (sine(hz * seconds) + 0.6 * sine(1.73 * hz * seconds));
        let [x, y, z] = self.gravity;
        let (sin, cos) = angle.sin_cos();
        let mut g = [x * cos + z * sin, y, z * cos - x * sin];
        let wander = 0.015 * sine(0.09 * seconds);
        for wave in &self.waves {
            let swell = 1.0 + wave.swell * sine(wave.swell_hz * seconds + wave.phase);
            let stray = wave.stray * sine(1.7 * wave.swell_hz * seconds + 3.0 * wave.phase);
            let value = swell * sine(wave.hz * (seconds + wander) + wave.phase / TAU + stray);
            for (g, size_g) in g.iter_mut().zip(wave.size_g) {
                *g += size_g * value;
            }
        }
        std::array::from_fn(|axis| g[axis] + NOISE_G * (chance(self.seed, t, axis as u64) - 0.5))
    }
}

/// sin(2π·cycles) to about 0.001, for positive arguments. Thousands of wearers need it cheap.
fn sine(cycles: f32) -> f32 {
    let x = 1.0 - 2.0 * (cycles + 1.0 - (cycles + 1.0) as i32 as f32);
    let parabola = 4.0 * x * (1.0 - x.abs());
    parabola * (0.775 + 0.225 * parabola.abs())
}
