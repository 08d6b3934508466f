//! Recordings in files.

mod cases;
mod commands;
mod limits;
mod loggers;
mod steps;
mod summarise;
mod tables;
mod times;
mod workbooks;

use std::io::{Cursor, Write};

use steady_core::domain::sample::Sample;
use steady_core::files::recording::{self, Hints};

/// The samples and the notices, or the message.
pub fn read(bytes: impl Into<Vec<u8>>, hints: &Hints) -> Result<(Vec<Sample>, String), String> {
    let mut recording =
        recording::open(Cursor::new(bytes.into()), hints).map_err(|error| format!("{error:#}"))?;
    let mut samples = Vec::new();
    while recording.read(&mut samples).map_err(|error| error.to_string())? {}
    Ok((samples, recording.notices().join("\n")))
}

pub fn utc() -> Hints {
    Hints { assume_utc: true, ..Hints::default() }
}

fn zone(name: &str) -> Hints {
    Hints { zone: Some(steady_core::files::time::parse_zone(name).unwrap()), ..Hints::default() }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    zip_by(zip::CompressionMethod::Deflated, members)
}

fn zip_by(method: zip::CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default().compression_method(method))
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
