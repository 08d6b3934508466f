//! Bluetooth wearables. None of this has met a real radio: the devices and BlueZ are simulated.

mod vectors;
