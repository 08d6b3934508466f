//! Voice checks: 26 measures of one recording, and the statistics of a cohort's measures.
//!
//! A sound becomes a pitch contour, the contour guides the search for glottal pulses, and
//! the pulses give the periods whose changes are jitter and shimmer. The definitions are those
//! of Boersma (1993) and of Praat's manual, with the standard settings of Praat's voice report.

mod check;
pub mod cohort;
mod correlation;
mod fitness;
mod measures;
mod peak;
mod periods;
mod pitch;
mod place;
mod pulses;
#[cfg(test)]
mod tests;

pub use check::{Check, Reason, measure, measure_for_trend};
pub use measures::{COUNT, MEASURES, Measure, PITCH, TRENDS, Trend};
