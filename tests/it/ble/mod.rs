//! Bluetooth wearables against a fake BlueZ.
