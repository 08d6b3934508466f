//! What is stored, as tables. docs/exports.md lists the columns.

pub mod fhir;
pub mod summaries;
pub mod tables;
pub mod windows;
