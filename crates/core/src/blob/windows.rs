//! One minute's windows: which of the 24 there are, then numbered columns.
//!
//! A column that holds only its default is left out, and one that is not known is passed over, so
//! measures can come and go without a migration.

use anyhow::{Context as _, Result, bail, ensure};

use super::bytes::{DAMAGED, seal, take, take_array, unseal};
use crate::domain::time::{MINUTE, Micros, UnixMinute};
use crate::motion::result::{Context, Length, Resolution, Scores, WindowResult};
use crate::motion::tremor::Tremor;
use crate::motion::window::HOP;
use crate::rollup::minute::WINDOWS;

const CONTEXT: u8 = 1;
const JUDGED: u8 = 2;
const STEPS_PER_MINUTE: u8 = 3;
const POSTURE: u8 = 4;
const MOTION: u8 = 5;
const TREMOR: u8 = 6;
const LENGTH: u8 = 7;
const STEP: u8 = 8;
const FAULTS: u8 = 9;
/// A score's number is this plus its column.
const FIRST_SCORE: u8 = 32;

/// By their stored numbers.
const CONTEXTS: [Context; 3] = [Context::Rest, Context::Moving, Context::Walking];

const DEFAULT: WindowResult = WindowResult::AT_REST;
/// In the byte that holds the constant axes.
const CLIPPED_BIT: u8 = 8;
/// Stands for no length, as a deviation.
const NO_LENGTH: [u8; 2] = [u8::MAX; 2];

pub fn pack(windows: &[WindowResult]) -> Vec<u8> {
    let slots =
        windows.iter().fold(0u32, |slots, window| slots | 1 << (window.start.rem_euclid(MINUTE) / HOP));
    let mut body = slots.to_le_bytes().to_vec();
    let amplitude = |g: f32| (Resolution::MOTION.increments(g) as u16).to_le_bytes();
    push(&mut body, CONTEXT, windows, |window| {
        [CONTEXTS.iter().position(|context| *context == window.context).unwrap_or(0) as u8]
    });
    push(&mut body, JUDGED, windows, |window| [u8::from(window.judged)]);
    push(&mut body, STEPS_PER_MINUTE, windows, |window| [window.steps_per_minute.unwrap_or(0)]);
    push(&mut body, POSTURE, windows, |window| {
        window.posture_g.map(|g| Resolution::POSTURE.increments(g) as u8)
    });
    push(&mut body, MOTION, windows, |window| amplitude(window.motion_g));
    push(&mut body, TREMOR, windows, |window| {
        let Tremor { hz, g } = window.tremor.unwrap_or(Tremor { hz: 0.0, g: 0.0 });
        let [hz, g] = [(Resolution::FREQUENCY.increments(hz) as u16).to_le_bytes(), amplitude(g)];
        [hz[0], hz[1], g[0], g[1]]
    });
    push(&mut body, LENGTH, windows, |window| {
        let [mean, deviation] = window
            .length
            .map_or([[0; 2], NO_LENGTH], |length| [length.mean_g, length.deviation_g].map(amplitude));
        [mean[0], mean[1], deviation[0], deviation[1]]
    });
    push(&mut body, STEP, windows, |window| [window.quality.step]);
    push(&mut body, FAULTS, windows, |window| {
        [window.quality.constant_axes | (CLIPPED_BIT * u8::from(window.quality.is_clipped))]
    });
    for column in 0..Scores::COLUMNS {
        push(&mut body, FIRST_SCORE + column, windows, |window| {
            window.scores.get(column).unwrap_or(Scores::ABSENT).to_le_bytes()
        });
    }
    seal(body)
}

fn push<const WIDTH: usize>(
    body: &mut Vec<u8>,
    number: u8,
    windows: &[WindowResult],
    cell: impl Fn(&WindowResult) -> [u8; WIDTH],
) {
    let default = cell(&DEFAULT);
    if windows.iter().any(|window| cell(window) != default) {
        body.extend([number, WIDTH as u8]);
        body.extend(windows.iter().flat_map(cell));
    }
}

pub fn unpack(minute: UnixMinute, sealed: &[u8]) -> Result<Vec<WindowResult>> {
    let mut body = unseal(sealed)?;
    let slots = u32::from_le_bytes(take_array(&mut body)?);
    ensure!(slots >> WINDOWS == 0, DAMAGED);
    let mut windows = Vec::with_capacity(slots.count_ones() as usize);
    for slot in (0..WINDOWS).filter(|slot| slots >> slot & 1 == 1) {
        windows.push(WindowResult { start: minute.start() + slot as Micros * HOP, ..DEFAULT });
    }
    while !body.is_empty() {
        let [number, width] = take_array(&mut body)?;
        ensure!(width > 0, DAMAGED);
        let cells = take(&mut body, windows.len() * usize::from(width))?;
        for (window, cell) in windows.iter_mut().zip(cells.chunks_exact(width.into())) {
            fill(window, number, cell)?;
        }
    }
    Ok(windows)
}

#[inline(always)]
fn fill(window: &mut WindowResult, number: u8, cell: &[u8]) -> Result<()> {
    let wide = |low, high| i32::from(u16::from_le_bytes([low, high]));
    match (number, cell) {
        (CONTEXT, &[context]) => window.context = *CONTEXTS.get(usize::from(context)).context(DAMAGED)?,
        (JUDGED, &[judged]) => window.judged = judged == 1,
        (STEPS_PER_MINUTE, &[steps]) => window.steps_per_minute = (steps > 0).then_some(steps),
        (POSTURE, &[x, y, z]) => {
            window.posture_g = [x, y, z].map(|axis| Resolution::POSTURE.value((axis as i8).into()))
        }
        (MOTION, &[low, high]) => window.motion_g = Resolution::MOTION.value(wide(low, high)),
        (TREMOR, &[0, 0, _, _]) => window.tremor = None,
        (TREMOR, &[hz_low, hz_high, g_low, g_high]) => {
            let hz = Resolution::FREQUENCY.value(wide(hz_low, hz_high));
            window.tremor = Some(Tremor { hz, g: Resolution::MOTION.value(wide(g_low, g_high)) });
        }
        (LENGTH, &[_, _, u8::MAX, u8::MAX]) => window.length = None,
        (LENGTH, &[mean_low, mean_high, low, high]) => {
            let [mean_g, deviation_g] =
                [wide(mean_low, mean_high), wide(low, high)].map(|g| Resolution::MOTION.value(g));
            window.length = Some(Length { mean_g, deviation_g });
        }
        (STEP, &[step]) => window.quality.step = step,
        (FAULTS, &[faults]) => {
            window.quality.constant_axes = faults & (CLIPPED_BIT - 1);
            window.quality.is_clipped = faults & CLIPPED_BIT != 0;
        }
        (CONTEXT..=FAULTS, _) => bail!(DAMAGED),
        (FIRST_SCORE.., &[low, high]) if number - FIRST_SCORE < Scores::COLUMNS => {
            window.scores.set(number - FIRST_SCORE, Some(i16::from_le_bytes([low, high])));
        }
        _ => {}
    }
    Ok(())
}
