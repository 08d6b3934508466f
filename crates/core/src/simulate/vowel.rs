//! A synthetic sustained vowel.

use std::f32::consts::TAU;
use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};

use super::chance;
use crate::domain::time::Micros;

const RATE_HZ: u32 = 8000;
const SECONDS: u32 = 3;
const FORMANT_HZ: f32 = 700.0;

/// A WAV of one formant, struck by pulses whose length and strength waver by amounts that depend on `t`.
pub fn vowel(seed: u64, t: Micros) -> hound::Result<Vec<u8>> {
    let spec =
        WavSpec { channels: 1, sample_rate: RATE_HZ, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec)?;
    let pitch_hz = 125.0 + 15.0 * chance(seed, t, 1);
    let waver = 0.012 + 0.01 * chance(seed, t, 2);
    let mut since_pulse = 0.0;
    let mut period = 1.0 / pitch_hz;
    let mut strength = 1.0;
    for n in 0..i64::from(RATE_HZ * SECONDS) {
        let random = |salt| chance(seed, t + n, salt) - 0.5;
        since_pulse += 1.0 / RATE_HZ as f32;
        if since_pulse >= period {
            since_pulse -= period;
            period = (1.0 + waver * random(3)) / pitch_hz;
            strength = 1.0 + 6.0 * waver * random(4);
        }
        let ring = strength * (-400.0 * since_pulse).exp() * (TAU * FORMANT_HZ * since_pulse).sin();
        writer.write_sample((15_000.0 * (ring + 0.05 * random(5))) as i16)?;
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}
