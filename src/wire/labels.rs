//! Tables of rated intervals.
