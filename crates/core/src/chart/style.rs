//! Colours and the look of a layer.
//!
//! The colours are Okabe and Ito's, which stay distinct with colour blindness. Even so, do not set
//! [`VERMILION`] against [`GREEN`].

use std::fmt;

/// A colour as `0xRRGGBB`, or the colour of the surrounding text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Rgb(u32),
    Text,
}

pub const BLUE: Color = Color::Rgb(0x0072b2);
pub const ORANGE: Color = Color::Rgb(0xe69f00);
pub const SKY: Color = Color::Rgb(0x56b4e9);
pub const PURPLE: Color = Color::Rgb(0xcc79a7);
pub const GREEN: Color = Color::Rgb(0x009e73);
pub const VERMILION: Color = Color::Rgb(0xd55e00);
pub const GREY: Color = Color::Rgb(0x8c8c8c);
pub const INK: Color = Color::Text;

/// Colours for several series, the most distinct first.
pub const PALETTE: [Color; 7] = [BLUE, ORANGE, PURPLE, SKY, GREEN, GREY, INK];

impl fmt::Display for Color {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rgb(rgb) => write!(out, "#{rgb:06x}"),
            Self::Text => out.write_str("currentColor"),
        }
    }
}

#[derive(Clone, Debug)]
#[must_use]
pub struct Style {
    pub(super) color: Color,
    pub(super) label: Option<String>,
    pub(super) opacity: Option<f64>,
    pub(super) width: Option<f64>,
    pub(super) dashed: bool,
}

impl Style {
    pub fn new(color: Color) -> Self {
        Self { color, label: None, opacity: None, width: None, dashed: false }
    }

    /// Names the layer in the legend. Layers with the same label share one entry.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// From 0 to 1. Bands default to 0.2, and everything else to 1.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity: Some(opacity), ..self }
    }

    /// The thickness of a line or rule, or the diameter of a point.
    pub fn width(self, width: f64) -> Self {
        Self { width: Some(width), ..self }
    }

    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }
}
