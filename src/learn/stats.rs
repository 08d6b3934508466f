//! Descriptive statistics and tests.
