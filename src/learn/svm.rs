//! One-class SVMs.
