//! One message's samples, as the journal holds them.

use anyhow::Result;

use super::bytes::{take, take_array};
use crate::domain::ids::DeviceId;
use crate::domain::sample::Sample;
use crate::domain::time::Micros;

/// Flag: a time for each sample follows.
const UNEVEN: u8 = 1;
/// Flag: values take 32 bits rather than 16.
const WIDE: u8 = 2;

/// Still packed.
pub struct JournalEntry<'a> {
    pub device: DeviceId,
    first: Micros,
    step: Micros,
    /// Empty where `first` and `step` give them.
    times: &'a [u8],
    values: &'a [u8],
    is_wide: bool,
}

/// Even times and values within ±8 g, which is nearly all, take 6 bytes a sample: every byte here
/// is written to storage twice.
pub fn push(body: &mut Vec<u8>, device: DeviceId, samples: &[Sample]) {
    let first = samples.first().map_or(0, |first| first.t);
    let step = samples.get(1).map_or(0, |second| second.t - first);
    let is_uneven = samples.windows(2).any(|pair| pair[1].t - pair[0].t != step);
    let is_wide = samples.iter().flat_map(|sample| sample.xyz).any(|count| i16::try_from(count).is_err());
    body.extend_from_slice([device.0, first, step].map(i64::to_le_bytes).as_flattened());
    body.extend_from_slice(&(samples.len() as u32).to_le_bytes());
    body.push(if is_uneven { UNEVEN } else { 0 } | if is_wide { WIDE } else { 0 });
    if is_uneven {
        body.extend(samples.iter().flat_map(|sample| sample.t.to_le_bytes()));
    }
    for Sample { xyz, .. } in samples {
        match is_wide {
            true => body.extend_from_slice(xyz.map(i32::to_le_bytes).as_flattened()),
            false => body.extend_from_slice(xyz.map(|count| (count as i16).to_le_bytes()).as_flattened()),
        }
    }
}

impl<'a> JournalEntry<'a> {
    /// Takes the first entry off `body`.
    pub fn take(body: &mut &'a [u8]) -> Result<JournalEntry<'a>> {
        let device = DeviceId(i64::from_le_bytes(take_array(body)?));
        let first = i64::from_le_bytes(take_array(body)?);
        let step = i64::from_le_bytes(take_array(body)?);
        let count = u32::from_le_bytes(take_array(body)?) as usize;
        let [flags] = take_array(body)?;
        let is_wide = flags & WIDE != 0;
        let times = take(body, if flags & UNEVEN != 0 { count * 8 } else { 0 })?;
        let values = take(body, count * if is_wide { 12 } else { 6 })?;
        Ok(JournalEntry { device, first, step, times, values, is_wide })
    }

    pub fn unpack(&self, samples: &mut Vec<Sample>) {
        let times = self.times.as_chunks::<8>().0;
        let sample = |(index, xyz): (usize, [i32; 3])| {
            let evenly = self.first.wrapping_add(self.step.wrapping_mul(index as i64));
            Sample { t: times.get(index).map_or(evenly, |t| i64::from_le_bytes(*t)), xyz }
        };
        if self.is_wide {
            let values = self.values.as_chunks::<4>().0.as_chunks::<3>().0.iter();
            samples.extend(values.map(|xyz| xyz.map(i32::from_le_bytes)).enumerate().map(sample));
        } else {
            let values = self.values.as_chunks::<2>().0.as_chunks::<3>().0.iter();
            samples.extend(
                values.map(|xyz| xyz.map(|count| i16::from_le_bytes(count).into())).enumerate().map(sample),
            );
        }
    }
}
