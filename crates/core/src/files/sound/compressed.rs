//! AAC, ALAC, FLAC, MP3 and Vorbis, through symphonia.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, bail, ensure};
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_ALAC, CODEC_ID_FLAC, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::codecs::audio::{AudioCodecId, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;
use symphonia::default::{get_codecs, get_probe};

use super::OPUS;
use super::samples::{check_length, check_rate, mix};
use crate::signal::audio::{Codec, Sound};

const DAMAGED: &str = "the recording is damaged or was never finished; copy or record it again";
const UNUSUAL: &str = "the recording's coding is unusual; convert it to WAV";
/// A small file of many silent channels would fill the memory.
const MAX_CHANNELS: usize = 2;

pub(super) fn decode(bytes: &[u8]) -> Result<Sound> {
    // symphonia asserts some things of its input. One such file must stop no other.
    std::panic::catch_unwind(|| read(bytes)).unwrap_or_else(|_| Err(anyhow!(DAMAGED)))
}

fn read(bytes: &[u8]) -> Result<Sound> {
    let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), MediaSourceStreamOptions::default());
    let mut file = get_probe()
        .probe(&Hint::new(), source, FormatOptions::default(), MetadataOptions::default())
        .map_err(explain)?;
    let track = file.default_track(TrackType::Audio).context("the file holds no sound")?;
    let track_id = track.id;
    let stated_frames = track.num_frames;
    let coding = track.codec_params.as_ref().and_then(|coding| coding.audio()).context(UNUSUAL)?;
    let codec = codec(coding.codec)?;
    let mut decoder =
        get_codecs().make_audio_decoder(coding, &AudioDecoderOptions::default()).map_err(explain)?;

    let mut all: Vec<f32> = Vec::new();
    let mut part: Vec<f32> = Vec::new();
    let mut layout = None;
    // Nothing after a fault is used, since a splice would be measured as a break in the sound.
    let met_a_fault = loop {
        let packet = match file.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break false,
            Err(_) => break true,
        };
        let Ok(decoded) = decoder.decode(&packet) else { break true };
        let rate_hz = decoded.spec().rate();
        let channels = decoded.num_planes();
        if *layout.get_or_insert((rate_hz, channels)) != (rate_hz, channels) {
            break true;
        }
        check_rate(rate_hz)?;
        ensure!((1..=MAX_CHANNELS).contains(&channels), "it has {channels} channels; convert it to WAV");
        decoded.copy_to_vec_interleaved(&mut part);
        check_length((all.len() + part.len()) / channels, rate_hz)?;
        all.extend_from_slice(&part);
    };
    let (rate_hz, channels) = layout.context(DAMAGED)?;
    let samples = mix(&all, channels, rate_hz, |sample| sample)?;
    // A lossy file's stated length may be an estimate, or count the encoder's padding.
    let lacks_frames = !codec.is_lossy() && stated_frames.is_some_and(|stated| stated > samples.len() as u64);
    Ok(Sound { rate_hz, samples, cut_short: met_a_fault || lacks_frames, codec })
}

fn codec(id: AudioCodecId) -> Result<Codec> {
    match id {
        CODEC_ID_AAC => Ok(Codec::Aac),
        CODEC_ID_ALAC => Ok(Codec::Alac),
        CODEC_ID_FLAC => Ok(Codec::Flac),
        CODEC_ID_MP3 => Ok(Codec::Mp3),
        CODEC_ID_VORBIS => Ok(Codec::Vorbis),
        CODEC_ID_OPUS => bail!(OPUS),
        _ => bail!(UNUSUAL),
    }
}

fn explain(error: Error) -> anyhow::Error {
    anyhow!("{DAMAGED}, or convert it to WAV ({error})")
}
