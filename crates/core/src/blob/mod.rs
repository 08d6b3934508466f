//! The layouts of the database's blobs. Numbers are little-endian. docs/reference/storage.md describes each.

mod bytes;
pub mod chunk;
mod column;
pub mod entry;
#[cfg(test)]
mod tests;
pub mod timeline;
pub mod windows;

pub use bytes::{checksum, seal, unseal};
