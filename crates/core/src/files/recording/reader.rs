//! Opens any recording, and reads it in batches.

use std::io::{Cursor, Read, Seek};
use std::ops::Range;

use anyhow::{Result, bail};

use super::archive;
use super::detect::open_stream;
use super::format::{Format, JITTER, Notes, read_up_to};
use super::hints::Hints;
use super::logger::Logger;
use super::packing::{Gauge, look_ahead_in_gzip};
use super::text::Companions;
use crate::domain::sample::Sample;
use crate::domain::time::{Micros, timestamp};
use crate::files::table::GZIP_MAGIC;

/// About how many samples one call to [`Recording::read`] appends.
const BATCH: usize = 4096;

pub trait Recording: Send {
    /// Appends the next few thousand samples, in file order. Returns false once there are no more.
    fn read(&mut self, samples: &mut Vec<Sample>) -> Result<bool>;

    /// What the user should know, complete once `read` has returned false: assumptions made,
    /// damaged blocks, truncation.
    fn notices(&self) -> Vec<String>;

    /// What the file says of its logger, complete after the first `read`.
    fn logger(&self) -> Logger;

    /// How many have been skipped so far.
    fn damaged_blocks(&self) -> u64;

    /// The spans found since the last call in which the logger wrote nothing because it lay still.
    /// The last may come with the `read` that returns false.
    fn take_idle_spans(&mut self) -> Vec<Range<Micros>>;
}

/// Recognises a recording by its content. Only a zip archive needs `source` to seek.
pub fn open<R: Read + Seek + Send + 'static>(source: R, hints: &Hints) -> Result<Box<dyn Recording>> {
    let gauge = Gauge::default();
    let mut source = gauge.packed(source);
    let mut notes = Notes::default();
    let mut magic = Vec::new();
    read_up_to(&mut source, 4, &mut magic, &mut notes)?;
    let format = if magic == archive::MAGIC {
        archive::open(source, &gauge, hints, &mut notes)?
    } else {
        if magic.starts_with(GZIP_MAGIC) {
            look_ahead_in_gzip(&mut source)?;
        }
        open_stream(Cursor::new(magic).chain(source), Companions::default(), &gauge, hints, &mut notes)?
    };
    if hints.start.is_some() && !notes.used_start {
        notes.say("--start is ignored, because the file has its own dates");
    }
    Ok(Box::new(Reader {
        format,
        notes,
        gauge,
        negate: hints.negate,
        ended: false,
        latest: None,
        steps_back: None,
    }))
}

struct Reader {
    format: Box<dyn Format>,
    notes: Notes,
    gauge: Gauge,
    negate: bool,
    ended: bool,
    /// The time of the last sample that was given.
    latest: Option<Micros>,
    steps_back: Option<StepsBack>,
}

struct StepsBack {
    count: u64,
    first_from: Micros,
    first_to: Micros,
}

impl Reader {
    fn note_steps_back(&mut self, samples: &[Sample]) {
        let Some(first) = samples.first() else { return };
        let mut latest = self.latest.unwrap_or(first.t);
        for sample in samples {
            if sample.t < latest - JITTER {
                let first = StepsBack { count: 0, first_from: latest, first_to: sample.t };
                self.steps_back.get_or_insert(first).count += 1;
            }
            latest = sample.t;
        }
        self.latest = Some(latest);
    }
}

impl Recording for Reader {
    fn read(&mut self, samples: &mut Vec<Sample>) -> Result<bool> {
        let before = samples.len();
        while !self.ended && samples.len() < before + BATCH {
            let count = samples.len();
            self.ended = !self.format.read(samples, &mut self.notes)?;
            if samples.len() > count {
                self.gauge.found_samples();
            }
        }
        if self.negate {
            for sample in samples[before..].iter_mut() {
                sample.xyz = sample.xyz.map(|count| -count);
            }
        }
        self.note_steps_back(&samples[before..]);
        if self.latest.is_none() {
            let causes: String = self.notices().iter().map(|notice| format!("; {notice}")).collect();
            bail!("the file holds no samples{causes}");
        }
        Ok(samples.len() > before)
    }

    fn notices(&self) -> Vec<String> {
        let Notes { said, damaged_blocks, incomplete_rows, truncated, .. } = &self.notes;
        let mut notices = said.clone();
        for (count, noun, cause) in
            [(damaged_blocks, "damaged block", ""), (incomplete_rows, "row", " with a missing value")]
        {
            if *count > 0 {
                notices.push(format!("skipped {count} {noun}{}{cause}", if *count == 1 { "" } else { "s" }));
            }
        }
        if let Some(StepsBack { count, first_from, first_to }) = self.steps_back {
            let places = if count == 1 { "once".into() } else { format!("{count} times, first") };
            notices.push(format!(
                "time runs backwards {places} from {:.0} to {:.0}; each sample was put at its written time",
                timestamp(first_from),
                timestamp(first_to)
            ));
        }
        if self.notes.has_gyroscope {
            notices.push("the file also holds a gyroscope, which was not read".into());
        }
        if *truncated {
            notices.push("the file is truncated; everything before the cut was read".into());
        }
        notices
    }

    fn damaged_blocks(&self) -> u64 {
        self.notes.damaged_blocks
    }

    fn logger(&self) -> Logger {
        self.notes.logger.clone()
    }

    fn take_idle_spans(&mut self) -> Vec<Range<Micros>> {
        std::mem::take(&mut self.notes.idle_spans)
    }
}
