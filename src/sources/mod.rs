//! Ways in. Each only hands records to the intake.

pub mod ble;
pub mod embedded;
pub mod file;
pub mod subscriber;
