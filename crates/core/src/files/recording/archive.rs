//! Zip archives: ActiGraph's .gt3x, and the exports of apps.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use flate2::CrcReader;
use zip::ZipArchive;

use super::detect::open_stream;
use super::format::{Format, Notes, read_up_to};
use super::gt3x::{Gt3x, Info};
use super::hints::Hints;
use super::packing::{Gauge, Watched};
use super::text::Companions;
use crate::files::bytes::u16_at;
use crate::files::table::{Source, is_workbook_member};

pub const MAGIC: &[u8] = b"PK\x03\x04";
const END_MAGIC: &[u8] = b"PK\x05\x06";
/// The record that ends an archive, with the longest comment.
const MAX_END_BYTES: u64 = 22 + u16::MAX as u64;
/// Room for 40,000 files. An export has a few dozen.
const MAX_DIRECTORY_BYTES: i64 = 4 << 20;
const DAMAGED: &str = "the archive is damaged; copy or export it again";
const MAX_INFO_BYTES: u64 = 64 << 10;
const LOG: &str = "log.bin";
const WATCH: &str = "WristMotion.csv";
/// Sensor Logger leaves gravity out of this one, and writes it to [`GRAVITY`].
const PHONE: &str = "Accelerometer.csv";
const GRAVITY: &str = "Gravity.csv";
/// What ActiGraph, Sensor Logger, Empatica and phyphox call their acceleration, best first.
const MEMBERS: [&str; 8] = [
    LOG,
    WATCH,
    "TotalAcceleration.csv",
    PHONE,
    "ACC.csv",
    "Raw Data.csv",
    "Linear Acceleration.csv",
    "Linear Accelerometer.csv",
];

/// Where a member lies, and the CRC of its content if the directory gave one.
struct Place {
    start: u64,
    size: u64,
    crc: Option<u32>,
}

/// What the directory leads to.
struct Contents {
    recording: Place,
    gravity: Option<Place>,
    info: Info,
    /// phyphox's list of starts and pauses.
    runs: Option<Vec<u8>>,
}

pub fn open<R: Read + Seek + Send + 'static>(
    source: R,
    gauge: &Gauge,
    hints: &Hints,
    notes: &mut Notes,
) -> Result<Box<dyn Format>> {
    let source = SharedFile { file: Arc::new(Mutex::new(source)), position: 0 };
    let contents = directory(source.clone())?.map(|archive| look_up(archive, notes)).transpose()?;
    // The directory is at the end, so a cut takes it first. The first member can still be read.
    notes.truncated |= contents.is_none();
    let first = Place { start: 0, size: u64::MAX, crc: None };
    let Contents { recording, gravity, info, runs } =
        contents.unwrap_or(Contents { recording: first, gravity: None, info: Info::default(), runs: None });
    let trial = Gauge::default();
    trial.look_ahead(member_at(trial.packed(source.clone()), &recording, notes)?.1)?;
    let (name, member) = member_at(source.clone(), &recording, notes)?;
    if name == LOG {
        // Each of its records has a checksum, so damage costs only those that it touches.
        return Ok(Box::new(Gt3x::new(Box::new(gauge.unpacked(member)), info, hints, notes)));
    }
    if notes.truncated && !MEMBERS.contains(&base_name(&name)) {
        bail!("the archive is truncated before its acceleration; copy or export it again");
    }
    notes.say(format!("read {name:?} from the archive"));
    let mut companions = Companions { runs, gravity: None };
    if let Some(place) = gravity {
        let content = CrcReader::new(member_at(source, &place, notes)?.1);
        companions.gravity = Some(Box::new(gauge.unpacked(Checked { content, crc: place.crc })));
        notes.say(format!("added {GRAVITY:?} to it"));
    }
    open_stream(
        Checked { content: CrcReader::new(member), crc: recording.crc },
        companions,
        gauge,
        hints,
        notes,
    )
}

/// One of several readers of a file, each with a position of its own.
struct SharedFile<R> {
    file: Arc<Mutex<R>>,
    position: u64,
}

impl<R> Clone for SharedFile<R> {
    fn clone(&self) -> Self {
        SharedFile { file: self.file.clone(), position: self.position }
    }
}

impl<R: Read + Seek> Read for SharedFile<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Seek> Seek for SharedFile<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        self.position = file.seek(to)?;
        Ok(self.position)
    }
}

/// Reads an archive's list of files, within a limit. `None` if it has lost it.
pub fn directory<R: Read + Seek + Send>(
    mut source: R,
) -> Result<Option<ZipArchive<impl Read + Seek + Send + use<R>>>> {
    let length = source.seek(SeekFrom::End(0))?;
    source.seek(SeekFrom::Start(length.saturating_sub(MAX_END_BYTES)))?;
    let mut end = Vec::new();
    source.read_to_end(&mut end)?;
    if !end.windows(END_MAGIC.len()).any(|bytes| bytes == END_MAGIC) {
        return Ok(None);
    }
    let allowance = Arc::new(AtomicI64::new(MAX_DIRECTORY_BYTES));
    let left = allowance.clone();
    let archive = ZipArchive::new(Watched(source, move |bytes| {
        let is_spent = left.fetch_sub(bytes as i64, Relaxed) < bytes as i64;
        if is_spent { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }));
    ensure!(
        allowance.swap(i64::MAX, Relaxed) >= 0,
        "the archive's list of files is longer than the limit of {} MiB; unpack it and name the recording",
        MAX_DIRECTORY_BYTES >> 20
    );
    Ok(archive.ok())
}

fn look_up(mut archive: ZipArchive<impl Read + Seek>, notes: &mut Notes) -> Result<Contents> {
    let mut names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into()).collect();
    // An app writes a file for each sensor that was asked for, even one that gave nothing.
    let mut has_empty_watch = false;
    for wanted in MEMBERS[1..].iter().chain([&GRAVITY]) {
        if let Some(index) = names.iter().position(|name| base_name(name) == *wanted)
            && !has_rows(&mut archive, index)
        {
            has_empty_watch |= *wanted == WATCH;
            names[index].clear();
        }
    }
    let index = choose(&names)?;
    if has_empty_watch {
        notes.say(format!("{WATCH} is empty, so this is the phone's movement and not the watch's"));
    }
    let folder = names[index].strip_suffix(base_name(&names[index])).unwrap_or_default();
    let beside = |name: &str| names.iter().position(|other| other.strip_prefix(folder) == Some(name));
    notes.has_gyroscope |= beside("Gyroscope.csv").is_some_and(|index| has_rows(&mut archive, index));
    let mut small_file = |name| beside(name).map(|index| beginning(&mut archive, index)).transpose();
    let mut info = Info::parse(&String::from_utf8_lossy(&small_file("info.txt")?.unwrap_or_default()));
    if let Some(json) = small_file("calibration.json")? {
        info.calibrate(&json)?;
    }
    let runs = small_file("meta/time.csv")?;
    let gravity =
        beside(GRAVITY).filter(|_| base_name(&names[index]) == PHONE && beside("meta/device.csv").is_none());
    let mut place = |index| {
        let member = archive.by_index_raw(index).context(DAMAGED)?;
        anyhow::Ok(Place {
            start: member.header_start(),
            size: member.compressed_size(),
            crc: Some(member.crc32()),
        })
    };
    Ok(Contents { recording: place(index)?, gravity: gravity.map(place).transpose()?, info, runs })
}

fn beginning(archive: &mut ZipArchive<impl Read + Seek>, index: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive
        .by_index(index)
        .context(DAMAGED)?
        .take(MAX_INFO_BYTES)
        .read_to_end(&mut bytes)
        .context(DAMAGED)?;
    Ok(bytes)
}

/// Whether a table has more than a header. Damage is left for its reader to report.
fn has_rows(archive: &mut ZipArchive<impl Read + Seek>, index: usize) -> bool {
    beginning(archive, index).map_or(true, |text| text.trim_ascii().iter().any(|byte| b"\r\n".contains(byte)))
}

/// A changed digit in a table looks like any other, so only the CRC can show it.
struct Checked {
    content: CrcReader<Source<'static>>,
    crc: Option<u32>,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.crc.is_some_and(|crc| crc != self.content.crc().sum()) {
            return Err(io::Error::other(DAMAGED));
        }
        Ok(count)
    }
}

pub fn base_name(path: &str) -> &str {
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
    if names.iter().any(|name| is_workbook_member(name)) {
        bail!("this is a workbook; save the table as CSV");
    }
    // Besides folders, macOS adds a hidden file for each that it packs.
    let is_file = |name: &str| !name.is_empty() && !name.starts_with('.');
    match Vec::from_iter((0..names.len()).filter(|&index| is_file(base_name(&names[index]))))[..] {
        [only] => Ok(only),
        _ => bail!(
            "the archive has no rows in any of {}; unpack it and name the recording",
            MEMBERS.join(", ")
        ),
    }
}

/// The name and content of a member. Unlike the readers of the zip
/// crate, this one owns its source and needs no directory.
fn member_at<R: Read + Seek + Send + 'static>(
    mut source: R,
    &Place { start, size, .. }: &Place,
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
