//! Bytes to typed records, one file a format. Nothing here opens a file or reads a clock.

pub mod app;
pub mod ble;
mod bytes;
pub mod decimal;
pub mod labels;
pub mod message;
pub mod record;
pub mod recording;
pub mod rows;
pub mod table;
pub mod time;
pub mod topic;
pub mod wav;
