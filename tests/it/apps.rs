//! Phone apps and home automation.
