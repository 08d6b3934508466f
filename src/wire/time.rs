//! Times and dates as people and devices write them.
