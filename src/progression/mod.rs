//! The weekly progression index.
