//! steady's pure core, under the paths that it has there.

#[path = "../../src"]
mod source {
    pub mod chart;
    pub mod digest;
    pub mod heart;
    pub mod learn;
    pub mod motion;
    pub mod progression;
    pub mod rollup;
    pub mod sample;
    pub mod signal;
    pub mod spot;
    pub mod voice;
    pub mod wire;

    #[path = "store/codec.rs"]
    pub mod codec;
}

pub use source::*;
