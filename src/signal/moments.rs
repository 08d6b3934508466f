//! The first four moments of a series.
