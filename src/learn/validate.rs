//! Grouped validation and its scores.
