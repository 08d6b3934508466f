//! WAV files, as recorders, browsers and scripts write them.
//!
//! Stated lengths are not trusted: a recorder that streams, or loses power, never corrects them.

use anyhow::{Context, Result, bail};

use super::samples::{check_rate, mix};
use crate::files::bytes::{u16_at, u32_at};
use crate::signal::audio::{Codec, Sound};

#[derive(Clone, Copy)]
struct Format {
    tag: u16,
    channels: usize,
    rate_hz: u32,
    sample_bytes: usize,
}

const INTEGER: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const EXTENSIBLE: u16 = 0xfffe;

/// Reads integer (8 to 32 bits), float (32 or 64), A-law or µ-law samples, and averages the
/// channels. Every sample of the result is finite, and there may be none.
pub(super) fn decode(bytes: &[u8]) -> Result<Sound> {
    let mut rest = &bytes[12..];
    let mut format = None;
    let mut long_length = None;
    while let Some(stated) = u32_at(rest, 4) {
        let name = &rest[..4];
        let stated = long_length.filter(|_| name == b"data" && stated == u32::MAX).unwrap_or(stated);
        let after = &rest[8..];
        let (body, next) = after.split_at(after.len().min(stated as usize));
        if name == b"fmt " {
            format = Some(Format::read(body)?);
        } else if name == b"ds64" {
            // RF64 states the sound's length here. Any that is within the limits fits the lower half.
            long_length = u32_at(body, 8);
        } else if name == b"data" {
            let format = format.context("the WAV file does not state its format; save it again")?;
            // A header that was never completed has 0, or about the largest length there is.
            let streamed = stated >= 0x7fff_0000 || (stated == 0 && !begins_chunk(after));
            let samples = format.samples(if streamed { after } else { body })?;
            let cut_short = !streamed && body.len() < stated as usize;
            let codec = if matches!(format.tag, A_LAW | MU_LAW) { Codec::G711 } else { Codec::Pcm };
            return Ok(Sound { rate_hz: format.rate_hz, samples, cut_short, codec });
        }
        // A chunk of odd length should be followed by a zero, which some writers leave out.
        rest = next.strip_prefix(&[0]).filter(|_| stated % 2 == 1).unwrap_or(next);
    }
    bail!("the WAV file ends before its sound begins; copy or record it again")
}

fn begins_chunk(bytes: &[u8]) -> bool {
    u32_at(bytes, 4).is_some_and(|length| length as usize <= bytes.len() - 8)
        && bytes[..4].iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b' ')
}

impl Format {
    fn read(chunk: &[u8]) -> Result<Format> {
        let fields = || {
            let tag = u16_at(chunk, if u16_at(chunk, 0)? == EXTENSIBLE { 24 } else { 0 })?;
            let channels = usize::from(u16_at(chunk, 2)?);
            let sample_bytes = usize::from(u16_at(chunk, 12)?).checked_div(channels)?;
            Some(Format { tag, channels, rate_hz: u32_at(chunk, 4)?, sample_bytes })
        };
        let format = fields().context("the WAV header is damaged; copy or record the file again")?;
        check_rate(format.rate_hz)?;
        Ok(format)
    }

    fn samples(self, data: &[u8]) -> Result<Vec<f32>> {
        // Fewer valid bits than a sample has room for stand at its top, so only the room matters.
        let scaled = |bytes: [u8; 4]| i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0;
        match (self.tag, self.sample_bytes) {
            (INTEGER, 1) => self.mix(data, |[a]| scaled([0, 0, 0, a ^ 0x80])),
            (INTEGER, 2) => self.mix(data, |[a, b]| scaled([0, 0, a, b])),
            (INTEGER, 3) => self.mix(data, |[a, b, c]| scaled([0, a, b, c])),
            (INTEGER, 4) => self.mix(data, scaled),
            (FLOAT, 4) => self.mix(data, f32::from_le_bytes),
            (FLOAT, 8) => self.mix(data, |bytes| f64::from_le_bytes(bytes) as f32),
            (A_LAW, 1) => self.mix(data, |[code]| a_law(code)),
            (MU_LAW, 1) => self.mix(data, |[code]| mu_law(code)),
            (tag, bytes) => bail!(
                "the WAV file is compressed or unusual (format {tag}, {bytes} bytes a sample); save it as 16-bit PCM"
            ),
        }
    }

    fn mix<const N: usize>(self, data: &[u8], value: impl Fn([u8; N]) -> f32) -> Result<Vec<f32>> {
        mix(data.as_chunks::<N>().0, self.channels, self.rate_hz, value)
    }
}

/// ITU-T G.711: a sign, three bits of exponent and four of mantissa, with every other bit inverted.
fn a_law(code: u8) -> f32 {
    let exponent = (code ^ 0x55) >> 4 & 7;
    let mantissa = i32::from((code ^ 0x55) & 15) * 16 + 8;
    let size = if exponent == 0 { mantissa } else { (mantissa + 256) << (exponent - 1) };
    (if code >= 0x80 { size } else { -size }) as f32 / 32_768.0
}

/// ITU-T G.711, with every bit inverted.
fn mu_law(code: u8) -> f32 {
    let size = ((i32::from(!code & 15) * 8 + 132) << (!code >> 4 & 7)) - 132;
    (if code >= 0x80 { size } else { -size }) as f32 / 32_768.0
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use hound::{SampleFormat, WavSpec, WavWriter};
    use rand::RngExt;

    use super::*;
    use crate::files::sound::decode;
    use crate::learn::validate::seeded;

    /// A file with a plain header, and `between` before its data chunk.
    fn file(tag: u16, channels: u16, bytes: u16, rate_hz: u32, between: &[u8], data: &[u8]) -> Vec<u8> {
        let words = |words: [u16; 2]| words.map(u16::to_le_bytes).concat();
        let format = [&words([tag, channels])[..], &rate_hz.to_le_bytes(), &[0; 4]].concat();
        let sizes = words([channels * bytes, 8 * bytes]);
        let length = (data.len() as u32).to_le_bytes();
        [&b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0"[..], &format, &sizes, between, b"data", &length, data].concat()
    }

    const HALVES: [u8; 4] = [0, 0x40, 0, 0xc0];

    #[test]
    fn what_another_library_writes_is_read_and_mixed() {
        for (bits_per_sample, channels) in [8, 16, 24, 32].into_iter().flat_map(|b| [(b, 1), (b, 2), (b, 6)])
        {
            let spec =
                WavSpec { channels, sample_rate: 2000, bits_per_sample, sample_format: SampleFormat::Int };
            let mut bytes = Cursor::new(Vec::new());
            let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
            for (eighths, channel) in [-8, 1, 7].into_iter().flat_map(|e| (0..channels).map(move |c| (e, c)))
            {
                writer.write_sample(if channel == 0 { eighths << (bits_per_sample - 4) } else { 0 }).unwrap();
            }
            writer.finalize().unwrap();
            let expected = [-1.0, 0.125, 0.875].map(|value| value * (1.0 / f32::from(channels)));
            assert_eq!(decode(bytes.get_ref()).unwrap(), Sound::new(2000, expected.to_vec()));
        }
    }

    #[test]
    fn floats_and_telephone_codes_are_read() {
        let read = |tag, bytes, data: &[u8]| decode(&file(tag, 1, bytes, 8000, b"", data)).unwrap().samples;
        assert_eq!(read(FLOAT, 4, &[0.25f32, -3.0].map(f32::to_le_bytes).concat()), [0.25, -3.0]);
        assert_eq!(read(FLOAT, 8, &[0.25, 1e-30].map(f64::to_le_bytes).concat()), [0.25, 0.0]);
        let counts = |counts: [f32; 4]| counts.map(|count| count / 32_768.0);
        assert_eq!(read(MU_LAW, 1, &[0, 0x80, 0xff, 0x7e]), counts([-32_124.0, 32_124.0, 0.0, -8.0]));
        assert_eq!(read(A_LAW, 1, &[0x2a, 0xaa, 0xd5, 0]), counts([-32_256.0, 32_256.0, 8.0, -5504.0]));
    }

    #[test]
    fn other_chunks_are_passed_over() {
        for between in [&b"LIST\x03\0\0\0abc\0"[..], b"LIST\x03\0\0\0abc", b"JUNK\0\0\0\0"] {
            let bytes = [file(INTEGER, 1, 2, 8000, between, &HALVES), b"id3 \x02\0\0\0ab".to_vec()].concat();
            assert_eq!(decode(&bytes).unwrap().samples, [0.5, -0.5]);
        }
        let empty = [file(INTEGER, 1, 2, 8000, b"", b""), b"id3 \x02\0\0\0ab".to_vec()].concat();
        assert!(decode(&empty).unwrap().samples.is_empty());
    }

    #[test]
    fn a_wrong_length_gives_what_the_file_holds() {
        for (stated, cut_short) in [(0, false), (u32::MAX, false), (0x7fff_f000, false), (4000, true)] {
            let mut bytes = file(INTEGER, 1, 2, 8000, b"", &[&HALVES[..], &[7]].concat());
            bytes[40..44].copy_from_slice(&stated.to_le_bytes());
            assert_eq!(decode(&bytes).unwrap(), Sound { cut_short, ..Sound::new(8000, vec![0.5, -0.5]) });
        }
    }

    #[test]
    fn rf64_ends_where_its_long_length_says() {
        let lengths = [&b"ds64\x10\0\0\0"[..], &[0; 8], &4u64.to_le_bytes()].concat();
        let mut bytes = file(INTEGER, 1, 2, 8000, &lengths, &HALVES);
        bytes[..4].copy_from_slice(b"RF64");
        bytes[64..68].fill(0xff);
        bytes.extend(b"id3 \x02\0\0\0ab");
        assert_eq!(decode(&bytes).unwrap().samples, [0.5, -0.5]);
    }

    #[test]
    fn channels_in_opposite_phase_do_not_cancel() {
        assert_eq!(decode(&file(INTEGER, 2, 2, 8000, b"", &HALVES)).unwrap().samples, [0.5]);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (bytes, cause) in [
            (b"notes under another name".to_vec(), "not a WAV"),
            (file(INTEGER, 0, 2, 8000, b"", &HALVES), "damaged"),
            (file(INTEGER, 1, 2, 999, b"", &HALVES), "999 Hz"),
            (file(2, 1, 256, 8000, b"", &HALVES), "compressed"),
            (file(FLOAT, 1, 4, 8000, b"", &f32::NAN.to_le_bytes()), "not numbers"),
            (file(INTEGER, 1, 1, 1000, b"", &vec![0; 600_001]), "limit of 600 s"),
            (file(INTEGER, 1, 2, 8000, b"", b"")[..38].to_vec(), "ends before"),
        ] {
            let message = decode(&bytes).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_damaged_file_never_gives_more_samples_than_bytes() {
        let mut random = seeded(8, 0);
        for _ in 0..20_000 {
            let mut bytes = file(random.random_range(1..4), 2, 4, 8000, b"LIST\x01\0\0\0a\0", &[0x3f; 24]);
            for _ in 0..3 {
                let at = random.random_range(12..bytes.len());
                bytes[at] = [0, 0xff, random.random()][random.random_range(0..3)];
            }
            bytes.truncate(random.random_range(0..2 * bytes.len()));
            if let Ok(Sound { samples, .. }) = decode(&bytes) {
                assert!(samples.len() < bytes.len() && samples.iter().all(|sample| sample.is_finite()));
            }
        }
    }
}
