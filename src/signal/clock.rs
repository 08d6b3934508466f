//! Fitting a device's clock to the hub's.
