//! Accelerometer recordings in files, read as a stream of samples.

use std::io::{Read, Seek};

use crate::sample::{Micros, Sample, Unit};

/// What the user has said about a file that the file may not say itself.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub unit: Option<Unit>,
    /// The zone of times that carry none.
    pub zone: Option<jiff::tz::TimeZone>,
    /// When a recording with relative times began.
    pub start: Option<Micros>,
    /// Read zone-less times as UTC and relative times as from 1970, and say so, rather than refuse.
    pub assume_utc: bool,
}

pub trait Recording: Send {
    /// Appends the next few thousand samples, in file order. Returns false once there are no more.
    fn read(&mut self, samples: &mut Vec<Sample>) -> anyhow::Result<bool>;

    /// What the user should know, complete once `read` has returned false: assumptions made,
    /// damaged blocks, truncation.
    fn notices(&self) -> Vec<String>;
}

/// Recognises a recording by its content.
pub fn open<R: Read + Seek + Send + 'static>(
    _source: R,
    _hints: &Hints,
) -> anyhow::Result<Box<dyn Recording>> {
    anyhow::bail!("this is not a recording that steady can read")
}
