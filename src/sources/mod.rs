//! Ways in. Each only hands records to the intake.

pub mod ble;
