//! Limits on how much work a small packed file can cause.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::files::table::gunzip;

/// A file may unpack to this much, and [`MAX_RATIO`] times its size. Moving sensors pack to about a fifth,
/// but ActiLife's idle rows pack as well as anything can: this is a week of them.
const FREE_BYTES: u64 = 1 << 30;
const MAX_RATIO: u64 = 100;
/// Unpacking may add this much between one sample and the next.
const MAX_BARREN_BYTES: u64 = 32 << 20;

/// An unpacker reads ahead of what it has given, so a ratio is judged only with this much to spare.
const LOOK_AHEAD_SLACK: u64 = 4 << 20;

/// The most that a file of this many bytes may unpack to.
pub(crate) fn most_unpacked(packed: u64) -> u64 {
    FREE_BYTES + MAX_RATIO * packed
}

/// Its kind is `FileTooLarge`.
pub(crate) fn over_limit() -> io::Error {
    let limit = format!("{} GiB and {MAX_RATIO} times its size", FREE_BYTES >> 30);
    io::Error::new(io::ErrorKind::FileTooLarge, refusal(&limit))
}

fn refusal(limit: &str) -> String {
    format!("it unpacks to more than the limit of {limit}; if it is sound, unpack it first")
}

/// Refuses a gzipped file that is past the limit, and leaves `source` where it was. A pipe is not looked at.
pub(super) fn look_ahead_in_gzip(source: &mut (impl Read + Seek + Send)) -> io::Result<()> {
    let Ok(position) = source.stream_position() else { return Ok(()) };
    source.rewind()?;
    let gauge = Gauge::default();
    gauge.look_ahead(gauge.packed(&mut *source))?;
    source.seek(SeekFrom::Start(position)).map(drop)
}

/// A source, and a function that is told the size of each read and may refuse it.
pub struct Watched<R, F: FnMut(u64) -> io::Result<()>>(pub R, pub F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(count as u64).map(|()| count)
    }
}

impl<R: Seek, F: FnMut(u64) -> io::Result<()>> Seek for Watched<R, F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[derive(Default)]
struct Bytes {
    packed: AtomicU64,
    unpacked: AtomicU64,
    /// How far the unpacked bytes exceed the packed ones: now, and at the latest sample.
    gained: AtomicU64,
    gained_at_sample: AtomicU64,
}

/// Compares what goes into an unpacker with what comes out. A file that is not packed meets no limit.
#[derive(Default)]
pub(super) struct Gauge(Arc<Bytes>);

impl Gauge {
    pub fn packed<R: Read + Seek + Send>(&self, source: R) -> impl Read + Seek + Send + use<R> {
        let bytes = self.0.clone();
        Watched(source, move |count| {
            bytes.packed.fetch_add(count, Relaxed);
            Ok(())
        })
    }

    pub fn unpacked<R: Read + Send>(&self, source: R) -> impl Read + Send + use<R> {
        let bytes = self.0.clone();

        Watched(source, move |count| {
            let unpacked = bytes.unpacked.fetch_add(count, Relaxed) + count;
            let packed = bytes.packed.load(Relaxed);
            let gained = unpacked.saturating_sub(packed);
            bytes.gained.store(gained, Relaxed);
            if gained > bytes.gained_at_sample.load(Relaxed) + MAX_BARREN_BYTES {
                Err(io::Error::other(refusal(&format!("{} MiB without a sample", MAX_BARREN_BYTES >> 20))))
            } else if unpacked > most_unpacked(packed) {
                Err(over_limit())
            } else {
                Ok(())
            }
        })
    }

    /// Unpacking alone is many times faster than reading, so this finds a file past the limit much sooner.
    /// It stops where `content`, which comes from [`Gauge::packed`], packs like a real recording. Damage is left
    /// for the reader to report.
    pub fn look_ahead(&self, content: impl Read + Send) -> io::Result<()> {
        let Ok(mut content) = gunzip(content) else { return Ok(()) };
        let mut unpacked = 0;
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = content.read(&mut buffer) {
            unpacked += count as u64;
            let packed = self.0.packed.load(Relaxed);
            if unpacked > most_unpacked(packed) {
                return Err(over_limit());
            }
            if unpacked + LOOK_AHEAD_SLACK < MAX_RATIO * packed {
                break;
            }
        }
        Ok(())
    }

    pub fn found_samples(&self) {
        self.0.gained_at_sample.store(self.0.gained.load(Relaxed), Relaxed);
    }
}
