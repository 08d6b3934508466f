//! Bluetooth wearables through BlueZ.
