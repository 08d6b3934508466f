//! Spectra of short frames.
