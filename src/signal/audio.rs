//! Rate conversion and filters for evenly sampled sound.
