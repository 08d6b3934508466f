//! The only SQL: rows in, rows out. One SQLite file in WAL mode, written through one connection.
//!
//! What is durable when:
//! - Inputs are synced before their write returns. [`Store::commit`] makes a whole batch of messages
//!   durable at once; its samples go to the *journal*, a few page writes however many devices sent them.
//! - What `derive` computes from them is not synced. A power cut can undo such a write whole, and
//!   leaves the work marked as still to do.
//!
//! A blob that fails its checksum is moved to `set_aside` by whoever reads it, and the read goes on.

mod accounts;
mod activity;
mod backup;
mod batch;
mod checks;
mod chunks;
mod damage;
mod database;
mod days;
mod devices;
mod erase;
mod events;
mod folder;
mod forget;
mod held;
mod journal;
mod locks;
mod meta;
mod migrations;
mod minutes;
mod models;
mod outbox;
mod progression;
mod refusals;
mod restore;
mod retention;
mod spans;
mod sql;
mod stale;
mod subjects;
mod update;

pub use accounts::{Account, AccountKind, Invitation};
pub use backup::{Contents, back_up};
pub use batch::Batch;
pub use checks::{Check, Recording};
pub use chunks::{Fingerprint, PAGE_MINUTES};
pub use database::Store;
pub use days::{DeviceDay, RolledUp};
pub use events::Edit;

pub use forget::{Amounts, Forgetting};
pub use held::Held;
pub use journal::{JournalRows, Shard};
pub use locks::FolderLock;
pub use meta::{Key, Network, Running};
pub use minutes::MinuteMark;
pub use models::ListedModel;
pub use outbox::Unforwarded;
pub use refusals::Refused;
pub use restore::restore;
pub use retention::ChunkMark;
pub use spans::SpanKind;
pub use sql::{SLOW_DISK, advice, is_of_database, problem};
pub use stale::{Rescore, Scope};
pub use update::{Arrival, Update};
