//! What the user has said about a file that the file may not say itself.

use anyhow::{Result, anyhow, bail};
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::{Notes, is_rate};
use crate::sample::{Micros, Unit};
use crate::wire::time::{TimeUnit, parse_instant, parse_zone};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "What the file may not say")]
pub struct Hints {
    /// The unit of a table's acceleration: g, mg or m/s2
    #[arg(long)]
    pub unit: Option<Unit>,
    /// The zone of times that carry none, such as Europe/Paris
    #[arg(long, value_parser = parse_zone, allow_hyphen_values = true)]
    pub zone: Option<TimeZone>,
    /// The time of the first sample, for a table with relative times or none
    #[arg(long, value_name = "TIME")]
    pub start: Option<String>,
    /// The unit of a table's numeric times
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<TimeUnit>,
    /// Space a table's rows evenly at this rate, if its times are absent or too coarse
    #[arg(long, value_parser = parse_hz)]
    pub hz: Option<f64>,
    /// Reverse all three axes, to match a stream in the sensor-logger-ios format
    #[arg(long)]
    pub negate: bool,
    /// Read zone-less times as UTC and relative times as from 1970, and say so, rather than refuse.
    #[arg(skip)]
    pub assume_utc: bool,
}

fn parse_hz(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&hz| is_rate(hz)).ok_or("the rate must be a number from 0.01 to 10000")
}

impl Hints {
    /// The zone in which to read times that carry none.
    pub(super) fn local_zone(&self, notes: &mut Notes) -> Result<TimeZone> {
        if let Some(zone) = &self.zone {
            return Ok(zone.clone());
        }
        if !self.assume_utc {
            bail!("the file's times have no time zone; give --zone, such as --zone Europe/Paris");
        }
        notes.say("the times have no time zone and were read as UTC; --zone sets another");
        Ok(TimeZone::UTC)
    }

    /// The offset of a logger's clock that showed `first`. A logger is set once, and does not
    /// follow a later change to or from summer time.
    pub(super) fn logger_offset(&self, first: DateTime, notes: &mut Notes) -> Result<Offset> {
        let zone = self.local_zone(notes)?;
        Ok(zone.to_offset(zone.to_timestamp(first)?))
    }

    /// What to add to relative times of which the earliest is `first`.
    pub(super) fn shift(&self, first: Micros, notes: &mut Notes) -> Result<Micros> {
        if let Some(start) = &self.start {
            notes.used_start = true;
            let zone = self.zone.clone().or(self.assume_utc.then_some(TimeZone::UTC));
            let start = parse_instant(start, zone.as_ref())
                .map_err(|problem| anyhow!("--start {start:?} {problem}"))?;
            return Ok(start.saturating_sub(first));
        }
        if !self.assume_utc {
            bail!(
                "the file's times are relative; give the first sample's time, such as --start 2026-01-31T08:30:00Z"
            );
        }
        notes.say("the times are relative and were read as from 1970; --start sets the first sample's time");
        Ok(0)
    }
}
