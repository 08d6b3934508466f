//! steady's pure core: no tokio, SQL, command line, sockets, files or clock.
//! docs/architecture.md maps the modules.

pub mod blob;
pub mod chart;
pub mod checks;
pub mod digest;
pub mod domain;
pub mod files;
pub mod learn;
pub mod measures;
pub mod motion;
pub mod progression;
pub mod rollup;
pub mod signal;
pub mod simulate;
pub mod wire;
