//! Accelerometer recordings in files, read as a stream of samples.

mod actigraph_calibration;
mod archive;
mod cwa;
mod detect;
mod format;
mod geneactiv;
mod gt3x;
mod hints;
mod logger;
mod packing;
mod reader;
mod text;

pub(crate) use archive::{MAGIC as ZIP_MAGIC, base_name, directory};
pub use format::is_rate;
pub use hints::Hints;
pub use logger::Logger;
pub use packing::Watched;
pub(crate) use packing::{most_unpacked, over_limit};
pub use reader::{Recording, open};
