//! Drivers for Bluetooth wearables: state machines from bytes to records and commands.
