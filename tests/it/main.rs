//! Tests that run the real binary. They share one executable so that it is linked once.

mod apps;
mod ble;
mod files;
mod progression;
mod support;
mod voice;
