//! Recordings with their labels.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use steady_core::files::labels::Label;
use steady_core::motion::rated::Intervals;
use steady_core::motion::window::Window;

use crate::cli::flags::HintFlags;
use crate::cli::shared::load_labels;
use crate::ingest::file::{RecordingFile, progress};

#[derive(clap::Args)]
pub struct Files {
    /// Fit on this recording rather than on the store; may be repeated, each with its --labels
    #[arg(long, value_name = "FILE", requires = "labels")]
    pub recording: Vec<PathBuf>,
    /// A table with subject, start, end, and a column for each thing rated
    #[arg(long, value_name = "FILE", requires = "recording")]
    labels: Vec<PathBuf>,
    /// What the data is and whose, kept in the model [default: the names of the files or subjects]
    #[arg(long, value_name = "TEXT")]
    pub credit: Option<String>,
    #[arg(long, default_value_t = 42)]
    pub seed: u64,
    #[command(flatten)]
    pub hints: HintFlags,
}

impl Files {
    /// Hands over each window that lies within one `rating`, with its subject's number.
    pub fn each_rated<T: Copy + Ord>(
        &self,
        rating: impl Fn(&Label) -> Option<T>,
        mut take: impl FnMut(&Window, usize, T) -> Result<()>,
    ) -> Result<()> {
        ensure!(self.recording.len() == self.labels.len(), "give one --labels for each --recording");
        let hints = self.hints.assuming_utc();
        let bar = progress(&self.recording);
        let mut subjects: HashMap<String, usize> = HashMap::new();
        for (recording, labels) in self.recording.iter().zip(&self.labels) {
            let labels = load_labels(labels, Some(hints.zone.as_ref().unwrap_or(&TimeZone::UTC)))?;
            let mut number = |name: &String| {
                let next = subjects.len();
                *subjects.entry(name.clone()).or_insert(next)
            };
            let rated = Intervals::new(labels.iter().filter_map(|label| {
                Some((label.start, label.end, (rating(label)?, number(&label.subject))))
            }));
            RecordingFile::open(recording, &hints, &bar)?.each_window(|window| {
                rated.at(window.start).map_or(Ok(()), |(value, subject)| take(window, subject, value))
            })?;
        }
        Ok(())
    }

    pub fn credit(&self) -> String {
        let names = self.recording.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        self.credit.clone().unwrap_or_else(|| names.collect::<Vec<_>>().join(", "))
    }
}
