//! The table of measures. Storage, exports, the API, FHIR, Home Assistant, charts and dose curves
//! all loop over it, so a new measure is one file here and one line in `table.rs`.

pub mod extra_movement;
#[cfg(test)]
mod golden;
mod measure;
mod parts;
mod recipe;
mod runs;
pub mod slowness;
mod surprise;
mod table;
pub mod tremor;
pub mod walking;

pub use measure::{Chart, Figure, Kind, Measure, Needs, Observation, Statistic};
pub use parts::Part;
pub use recipe::{Recipe, Recipes, roll_up_version};
pub use surprise::{NOT_VALIDATED, surprise_of};
pub use table::{COUNT, LEADING, MEASURES, as_worn, charted, index_of, plain, score, surprises};
