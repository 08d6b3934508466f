//! steady monitors Parkinson's symptoms at home. docs/architecture.md maps the modules.

pub mod access;
pub mod attention;
pub mod broker;
pub mod chart;
pub mod cli;
pub mod config;
pub mod daemon;
pub mod digest;
pub mod export;
pub mod hub;
pub mod intake;
pub mod learn;
pub mod metrics;
pub mod motion;
pub mod progression;
pub mod rollup;
pub mod sample;
pub mod signal;
pub mod simulate;
pub mod sources;
pub mod store;
pub mod system;
pub mod tls;
pub mod voice;
pub mod web;
pub mod wire;
