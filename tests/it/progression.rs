//! The progression commands.
