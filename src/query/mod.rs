//! The one read model. Pages, the API, the report, exports and publishers all see results through it.
//!
//! It writes nothing: it lays out what `derive` has stored, puts that beside the diary, and keeps unlike
//! versions of a measure apart.

pub mod checks;
pub mod days;
pub mod devices;
pub mod diary;
pub mod doses;
pub mod minutes;
pub mod nights;
pub mod period;
pub mod problems;
pub mod reader;
pub mod review;
mod sensors;
pub mod states;
pub mod today;
pub mod track;
pub mod wearing;
pub mod weeks;
pub mod windows;
