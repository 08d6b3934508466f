//! Zip archives: ActiGraph's .gt3x, and the exports of apps.

use std::io::{Read, Seek, SeekFrom};

use anyhow::{Result, bail};
use zip::ZipArchive;

use super::gt3x::{Gt3x, Info};
use super::{Format, Hints, Notes, open_stream, read_up_to};
use crate::wire::bytes::u16_at;
use crate::wire::table::Source;

pub const MAGIC: &[u8] = b"PK\x03\x04";
const MAX_INFO_BYTES: u64 = 64 << 10;
const LOG: &str = "log.bin";
/// What Sensor Logger, Empatica and phyphox call their acceleration, best first.
const MEMBERS: [&str; 6] =
    [LOG, "WristMotion.csv", "TotalAcceleration.csv", "Accelerometer.csv", "ACC.csv", "Raw Data.csv"];

pub fn open<R: Read + Seek + Send + 'static>(
    mut source: R,
    hints: &Hints,
    notes: &mut Notes,
) -> Result<Box<dyn Format>> {
    let mut info = Vec::new();
    let (start, size) = match ZipArchive::new(&mut source) {
        Ok(mut archive) => {
            if let Ok(member) = archive.by_name("info.txt") {
                member.take(MAX_INFO_BYTES).read_to_end(&mut info)?;
            }
            let index = choose(
                &archive.file_names().map(|name| name.unwrap_or_default().into()).collect::<Vec<_>>(),
            )?;
            let member = archive.by_index_raw(index)?;
            (member.header_start(), member.compressed_size())
        }
        // The directory is at the end, so a cut takes it first. The first member can still be read.
        Err(_) => {
            notes.truncated = true;
            (0, u64::MAX)
        }
    };
    let (name, member) = member_at(source, start, size, notes)?;
    if name == LOG {
        return Ok(Box::new(Gt3x::new(member, Info::parse(&String::from_utf8_lossy(&info)), hints)));
    }
    if notes.truncated && !MEMBERS.contains(&base_name(&name)) {
        bail!("the archive is truncated before its acceleration; copy or export it again");
    }
    notes.say(format!("read {name:?} from the archive"));
    open_stream(member, hints, notes)
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn choose(names: &[String]) -> Result<usize> {
    for wanted in MEMBERS {
        let mut found = (0..names.len()).filter(|&index| base_name(&names[index]) == wanted);
        match (found.next(), found.next()) {
            (Some(index), None) => return Ok(index),
            (Some(_), Some(_)) => {
                bail!("the archive holds several files named {wanted}; unpack it and name one")
            }
            _ => {}
        }
    }
    if names.iter().any(|name| name == "activity.bin") {
        bail!("this .gt3x has the layout of firmware 2.5 or older; export it from ActiLife as raw CSV");
    }
    if names.iter().any(|name| name == "[Content_Types].xml" || name == "content.xml") {
        bail!("this is a workbook; save the table as CSV");
    }
    if names.len() != 1 {
        bail!("the archive holds none of {}; unpack it and name the recording", MEMBERS.join(", "));
    }
    Ok(0)
}

/// The name and content of the member whose header is at `start`. Unlike the readers of the zip
/// crate, this one owns its source and needs no directory.
fn member_at<R: Read + Seek + Send + 'static>(
    mut source: R,
    start: u64,
    size: u64,
    notes: &mut Notes,
) -> Result<(String, Source<'static>)> {
    source.seek(SeekFrom::Start(start))?;
    let mut header = Vec::new();
    read_up_to(&mut source, 30, &mut header, notes)?;
    let [Some(flags), Some(method), Some(name_bytes), Some(extra_bytes)] =
        [6, 8, 26, 28].map(|at| u16_at(&header, at))
    else {
        bail!("the archive is truncated before its first file; copy or export it again");
    };
    let mut name = Vec::new();
    read_up_to(&mut source, name_bytes.into(), &mut name, notes)?;
    source.seek(SeekFrom::Current(extra_bytes.into()))?;
    let content: Source = match (flags & 1, method) {
        (0, 0) => Box::new(source.take(size)),
        (0, 8) => Box::new(flate2::read::DeflateDecoder::new(source.take(size))),
        _ => bail!("the archive is encrypted or packed in an unusual way; unpack it and name the recording"),
    };
    Ok((String::from_utf8_lossy(&name).into(), content))
}
