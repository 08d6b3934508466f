//! SVG charts, for a page or a file.
//!
//! A [`Plot`] has two axes and any number of layers, drawn in the order added. Positions are in
//! data coordinates. A value that is `None`, not finite, or not positive on a log axis is a gap.
//! Text is always escaped. Only presentation attributes are used, so no style sheet or script is
//! needed, and lettering takes the page's text colour. The outer element has the class `chart`.
//!
//! ```text
//! Plot::new("Walking")
//!     .x(Axis::new("Week"))
//!     .y(Axis::new("Minutes a day").including(0.0))
//!     .line([(1.0, Some(31.0)), (2.0, None), (3.0, Some(28.5))], Style::new(BLUE).label("Mean"))
//!     .svg()
//! ```

mod axis;
mod distribution;
mod frame;
mod layer;
mod lettering;
mod plot;
mod style;
#[cfg(test)]
mod tests;

pub use axis::Axis;
pub use layer::Rect;
pub use plot::Plot;
pub use style::{BLUE, Color, GREEN, GREY, INK, ORANGE, PALETTE, PURPLE, SKY, Style, VERMILION};
