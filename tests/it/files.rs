//! Logger files and app exports.
