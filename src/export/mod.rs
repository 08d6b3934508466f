//! What is stored, as tables. docs/exports.md lists the columns.

pub mod fhir;
pub mod rows;
pub mod summaries;
pub mod tables;
