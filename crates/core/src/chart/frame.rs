//! The layout around the layers: title, legend, grid and lettering, from the top down.

use maud::{Markup, html};

use super::axis::Scale;
use super::layer::{Layer, caption};
use super::lettering::{printable, round, text_width};
use super::plot::Plot;

const LINE_HEIGHT: f64 = 17.0;
const EDGE: f64 = 4.0;
/// Layers may spill this far past the axes, so that a point on the edge is whole.
const SPILL: f64 = 4.0;
/// The least side of the plotting area, however little room the lettering leaves.
const LEAST_SIDE: f64 = 10.0;
const X_TICK_SPACING: f64 = 80.0;
const Y_TICK_SPACING: f64 = 45.0;
/// How much wider the bold title is than other text.
const TITLE_SCALE: f64 = 1.25;

impl Plot {
    /// The chart as the text of an .svg file, on white.
    pub fn svg(&self) -> String {
        draw(self, true).into_string() + "\n"
    }
}

/// As an element of a page. It scales to the width that it is given.
impl maud::Render for Plot {
    fn render(&self) -> Markup {
        draw(self, false)
    }
}

fn draw(plot: &Plot, standalone: bool) -> Markup {
    let edge = if standalone { 3.0 * EDGE } else { EDGE };
    let mut header = Header { left: edge, right: plot.width - edge, bottom: edge - EDGE };
    let title = header.paragraph(if plot.shows_title { &plot.title } else { "" }, TITLE_SCALE);
    let note = header.paragraph(&plot.note, 0.9);
    let legend = header.legend(&plot.layers);
    let y_label = header.paragraph(&plot.y.label, 1.0);

    let (xs, ys): (Vec<f64>, Vec<f64>) = plot.layers.iter().flat_map(Layer::reach).unzip();
    let mut x = plot.x.fit(&xs, plot.width / X_TICK_SPACING, false);
    let lines_below = f64::from(!x.ticks.is_empty()) + f64::from(!plot.x.label.is_empty());
    let top = round(header.bottom + 12.0);
    let bottom = (plot.height - edge - 2.0 - lines_below * LINE_HEIGHT).max(top + LEAST_SIDE);
    let mut y = plot.y.fit(&ys, (bottom - top) / Y_TICK_SPACING, true);
    let overhang = |tick: Option<&(f64, String)>| tick.map_or(0.0, |(_, label)| text_width(label) / 2.0);
    let y_labels = y.ticks.iter().map(|(_, label)| text_width(label) + 6.0).fold(0.0, f64::max);
    let left = (edge + y_labels.max(overhang(x.ticks.first()))).round();
    let right = (plot.width - edge - overhang(x.ticks.last())).round().max(left + LEAST_SIDE);
    x.start = left;
    x.end = right;
    y.start = bottom;
    y.end = top;

    let clip @ [clip_x, clip_y, clip_width, clip_height] =
        [left - SPILL, top - SPILL, right - left + 2.0 * SPILL, bottom - top + 2.0 * SPILL].map(round);
    html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (plot.width) " " (plot.height) } role="img"
            width=[standalone.then_some(plot.width)] height=[standalone.then_some(plot.height)]
            color=[standalone.then_some("#222")] fill="currentColor" stroke-linejoin="round"
            font-family="system-ui,sans-serif" font-size="12" {
            title { (printable(&plot.title)) }
            @if standalone { rect width="100%" height="100%" fill="#fff" {} }
            g font-size="14" font-weight="600" { (title) }
            g font-size="11" fill-opacity="0.75" { (note) }
            (legend)
            g fill-opacity="0.75" {
                (y_label)
                (axes(&x, &y))
                (caption((left + right) / 2.0, bottom + lines_below * LINE_HEIGHT, "middle", &plot.x.label))
            }
            // An inner viewport clips without an id, which charts on one page would have to share.
            svg x=(clip_x) y=(clip_y) width=(clip_width) height=(clip_height)
                viewBox=(clip.map(|side| side.to_string()).join(" ")) {
                @for layer in plot.layers.iter().filter_map(|layer| layer.draw(&x, &y)) { (layer) }
            }
        }
    }
}

fn axes(x: &Scale, y: &Scale) -> Markup {
    let x_ticks = x.spaced_ticks(|label| text_width(label) + 4.0);
    let y_ticks = y.spaced_ticks(|_| 11.0);
    let grid: String = y_ticks.iter().map(|(at, _)| format!("M{} {at}H{}", x.start, x.end)).collect();
    let marks: String = x_ticks.iter().map(|(at, _)| format!("M{at} {}v4", y.start)).collect();
    html! {
        path stroke="currentColor" stroke-opacity="0.12" d=(grid) {}
        path stroke="currentColor" stroke-opacity="0.5" d={ "M" (x.start) " " (y.start) "H" (x.end) (marks) } {}
        @for (at, label) in x_ticks { (caption(at, y.start + LINE_HEIGHT, "middle", label)) }
        @for (at, label) in y_ticks { (caption(x.start - 6.0, at + 4.0, "end", label)) }
    }
}

/// The lines above the plotting area. Each one added moves `bottom` down.
struct Header {
    left: f64,
    right: f64,
    bottom: f64,
}

impl Header {
    /// Text wrapped between words, in lettering `scale` times the usual width.
    fn paragraph(&mut self, text: &str, scale: f64) -> Markup {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if (text_width(line) + text_width(word)) * scale < self.right - self.left => {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        html! { @for line in lines { (caption(self.left, self.next_line(), "start", &line)) } }
    }

    fn legend(&mut self, layers: &[Layer]) -> Markup {
        const SWATCH: f64 = 21.0;
        let mut entries: Vec<(&str, Markup)> = Vec::new();
        let mut left = f64::INFINITY;
        for layer in layers {
            let Some(label) = layer.style.label.as_deref() else { continue };
            if entries.iter().any(|(listed, _)| *listed == label) {
                continue;
            }
            let width = SWATCH + text_width(label);
            if left + width > self.right {
                left = self.left;
                self.next_line();
            }
            let text = caption(left + SWATCH, self.bottom, "start", label);
            entries.push((label, html! { (layer.swatch(left, self.bottom - 4.0)) (text) }));
            left = (left + width + 12.0).round();
        }
        html! { @for (_, entry) in entries { (entry) } }
    }

    fn next_line(&mut self) -> f64 {
        self.bottom += LINE_HEIGHT;
        self.bottom
    }
}
