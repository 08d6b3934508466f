//! Unevenly timed samples to one analysis rate.
