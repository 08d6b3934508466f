//! steady monitors Parkinson's symptoms at home. docs/architecture.md maps the modules.

pub mod chart;
pub mod cli;
pub mod learn;
pub mod progression;
pub mod sample;
pub mod signal;
pub mod sources;
pub mod wire;
