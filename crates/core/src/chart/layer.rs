//! What is drawn inside the axes.

use maud::{Markup, html};

use super::axis::Scale;
use super::lettering::{printable, round, text_width};
use super::style::Style;
use crate::signal::decimal::rounded;

/// A rectangle in data coordinates. An infinite edge reaches the end of its axis.
#[derive(Clone, Debug)]
#[must_use]
pub struct Rect {
    x: (f64, f64),
    y: (f64, f64),
    opacity: Option<f64>,
}

impl Rect {
    pub fn new(x: (f64, f64), y: (f64, f64)) -> Self {
        Self { x, y, opacity: None }
    }

    /// The whole height of the plot between two values of x.
    pub fn column(from: f64, to: f64) -> Self {
        Self::new((from, to), (f64::NEG_INFINITY, f64::INFINITY))
    }

    /// In place of the layer's opacity.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity: Some(opacity), ..self }
    }

    fn draw(&self, x: &Scale, y: &Scale) -> Option<Markup> {
        let side = |scale: &Scale, (from, to): (f64, f64)| {
            let a = scale.place_within(from)?;
            let b = scale.place_within(to)?;
            // Something brief must not be rounded out of sight.
            let in_sight = from != to && scale.place(from) == Some(a) && scale.place(to) == Some(b);
            Some((a.min(b), round((a - b).abs()).max(if in_sight { 0.5 } else { 0.0 })))
        };
        let (left, width) = side(x, self.x)?;
        let (top, height) = side(y, self.y)?;
        Some(html! {
            rect x=(left) y=(top) width=(width) height=(height) fill-opacity=[self.opacity.map(share)] {}
        })
    }
}

/// Gaps are NaN here.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    Line(Vec<(f64, f64)>),
    Band(Vec<(f64, (f64, f64))>),
    Points(Vec<(f64, f64)>),
    Rects(Vec<Rect>),
    HorizontalRule(f64, String),
    VerticalRule(f64, String),
    Text(f64, f64, String),
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub shape: Shape,
    pub style: Style,
}

const BAND_OPACITY: f64 = 0.2;
const LINE_WIDTH: f64 = 2.0;
const POINT_WIDTH: f64 = 6.0;

impl Layer {
    /// The (x, y) positions that automatic axes must hold.
    pub fn reach(&self) -> Vec<(f64, f64)> {
        match &self.shape {
            Shape::Line(points) | Shape::Points(points) => points.clone(),
            Shape::Band(spans) => spans.iter().flat_map(|&(x, (low, high))| [(x, low), (x, high)]).collect(),
            Shape::Rects(rects) => rects.iter().flat_map(|r| [(r.x.0, r.y.0), (r.x.1, r.y.1)]).collect(),
            Shape::HorizontalRule(y, _) => vec![(f64::NAN, *y)],
            Shape::VerticalRule(x, _) => vec![(*x, f64::NAN)],
            Shape::Text(x, y, _) => vec![(*x, *y)],
        }
    }

    pub fn draw(&self, x: &Scale, y: &Scale) -> Option<Markup> {
        let place = |&(at_x, at_y): &(f64, f64)| Some((x.place(at_x)?, y.place(at_y)?));
        Some(match &self.shape {
            Shape::Line(points) => {
                let (lone, runs): (Vec<_>, Vec<_>) =
                    runs(points.iter().map(place)).into_iter().partition(|run| run.len() == 1);
                html! {
                    @if !lone.is_empty() { (self.dots(lone.concat(), 2.0 * self.width())) }
                    (self.stroke(&runs.into_iter().map(polyline).collect::<String>()))
                }
            }
            Shape::Band(spans) => {
                let edges = spans.iter().map(|&(at, (low, high))| place(&(at, low)).zip(place(&(at, high))));
                let outlines = runs(edges).into_iter().map(|run| match run[..] {
                    [((at, low), (_, high))] => format!("M{} {low}h4V{high}h-4z", round(at - 2.0)),
                    _ => {
                        polyline(run.iter().map(|edge| edge.0).chain(run.iter().rev().map(|edge| edge.1)))
                            + "z"
                    }
                });
                self.filled(html! { path d=(outlines.collect::<String>()) {} })
            }
            Shape::Points(points) => self.dots(points.iter().filter_map(place).collect(), self.width()),
            Shape::Rects(rects) => {
                self.filled(html! { @for rect in rects.iter().filter_map(|rect| rect.draw(x, y)) { (rect) } })
            }
            Shape::HorizontalRule(at, text) => {
                let at = y.place(*at)?;
                let baseline = if at - 16.0 < y.end { at + 13.0 } else { at - 4.0 };
                html! { (self.stroke(&format!("M{} {at}H{}", x.start, x.end))) (caption(x.end - 3.0, baseline, "end", text)) }
            }
            Shape::VerticalRule(at, text) => {
                let at = x.place(*at)?;
                let (side, anchor) =
                    if at + text_width(text) < x.end { (4.0, "start") } else { (-4.0, "end") };
                html! { (self.stroke(&format!("M{at} {}V{}", y.start, y.end))) (caption(at + side, y.end + 11.0, anchor, text)) }
            }
            Shape::Text(at_x, at_y, text) => {
                let (at_x, at_y) = place(&(*at_x, *at_y))?;
                self.filled(caption(at_x, at_y + 4.0, "middle", text))
            }
        })
    }

    /// The layer's sample for the legend, 16 units wide from `left`.
    pub fn swatch(&self, left: f64, middle: f64) -> Markup {
        match self.shape {
            Shape::Points(_) => self.dots(vec![(left + 8.0, middle)], POINT_WIDTH),
            Shape::Band(_) | Shape::Rects(_) | Shape::Text(..) => {
                self.filled(html! { rect x=(left) y=(middle - 5.0) width="16" height="10" {} })
            }
            _ => {
                // A faint hairline would be unreadable on its own.
                let style = Style { opacity: None, width: Some(self.width().max(1.5)), ..self.style.clone() };
                Self { shape: Shape::Line(Vec::new()), style }.stroke(&format!("M{left} {middle}h16"))
            }
        }
    }

    fn width(&self) -> f64 {
        self.style.width.unwrap_or(match self.shape {
            Shape::Points(_) => POINT_WIDTH,
            Shape::Line(_) => LINE_WIDTH,
            _ => 1.0,
        })
    }

    fn stroke(&self, path: &str) -> Markup {
        let Style { color, opacity, dashed, .. } = self.style;
        html! {
            path fill="none" stroke=(color) stroke-width=(self.width()) stroke-opacity=[opacity.map(share)]
                stroke-dasharray=[dashed.then_some("5 3")] d=(path) {}
        }
    }

    /// Dots are strokes of no length with round caps, which is far shorter than a circle each.
    fn dots(&self, places: Vec<(f64, f64)>, diameter: f64) -> Markup {
        let path: String = places.iter().map(|(x, y)| format!("M{x} {y}h0")).collect();
        html! {
            path stroke=(self.style.color) stroke-width=(diameter) stroke-linecap="round"
                stroke-opacity=[self.style.opacity.map(share)] d=(path) {}
        }
    }

    fn filled(&self, shapes: Markup) -> Markup {
        let opacity = self.style.opacity.or(matches!(self.shape, Shape::Band(_)).then_some(BAND_OPACITY));
        html! { g fill=(self.style.color) fill-opacity=[opacity.map(share)] { (shapes) } }
    }
}

/// One line of text with its baseline at `y`; nothing if it is empty.
pub(super) fn caption(x: f64, y: f64, anchor: &str, text: &str) -> Markup {
    let anchor = Some(anchor).filter(|&anchor| anchor != "start");
    html! { @if !text.is_empty() { text x=(round(x)) y=(round(y)) text-anchor=[anchor] { (printable(text)) } } }
}

/// The unbroken stretches between gaps.
fn runs<T: Copy>(items: impl Iterator<Item = Option<T>>) -> Vec<Vec<T>> {
    let items: Vec<_> = items.collect();
    let runs = items.split(Option::is_none).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().flatten().copied().collect()).collect()
}

fn polyline(places: impl IntoIterator<Item = (f64, f64)>) -> String {
    let pairs: Vec<String> = places.into_iter().map(|(x, y)| format!("{x} {y}")).collect();
    format!("M{}", pairs.join(" "))
}

fn share(opacity: f64) -> f64 {
    if opacity.is_nan() { 0.0 } else { rounded(opacity.clamp(0.0, 1.0), 2) }
}
