//! The report's charts.

use super::compare::Comparison;
use super::predict::RatingPrediction;
use crate::chart::{Axis, BLUE, GREY, INK, ORANGE, Plot, Style};
use crate::checks::voice::measures::MEASURES;

/// For the cases, then the controls.
fn styles(labels: &[String; 2]) -> [Style; 2] {
    [(ORANGE, &labels[0]), (BLUE, &labels[1])]
        .map(|(color, label)| Style::new(color).label(format!("Group {label}")))
}

fn value_axis(name: &str) -> Axis {
    let unit = MEASURES.iter().find(|measure| measure.name == name).map_or("", |measure| measure.unit);
    Axis::new(if unit.is_empty() { name.to_owned() } else { format!("{name}, {unit}") })
}

/// `ranked` runs from the largest effect down.
pub(super) fn effects(ranked: &[&Comparison]) -> Plot {
    let rows = || ranked.iter().enumerate().map(|(rank, one)| (-(rank as f64), one));
    let mut plot = Plot::new("Effects, with 95% intervals that are not corrected for multiple tests")
        .size(720, 110 + 20 * ranked.len() as u32)
        .x(Axis::new("Cohen's d: cases minus controls, in standard deviations").including(0.0))
        .y(Axis::default()
            .range(-(ranked.len() as f64), 1.0)
            .ticks(rows().map(|(y, one)| (y, &one.column.name))))
        .vertical_rule(0.0, "", Style::new(GREY));
    for (y, one) in rows() {
        let Some(d) = one.effect else { continue };
        let style = if one.is_selected() { Style::new(ORANGE).label("Selected") } else { Style::new(INK) };
        plot = plot.line([(d.low, y), (d.high, y)], style.clone().width(1.0)).points([(d.value, y)], style);
    }
    plot
}

/// A histogram and a box plot. `unit` says what is counted.
pub(super) fn distributions(one: &Comparison, labels: &[String; 2], unit: &str) -> [Plot; 2] {
    let name = &one.column.name;
    let [cases, controls] = &one.observations;
    let [case_style, control_style] = styles(labels);
    let groups = [(&cases[..], case_style), (&controls[..], control_style)];
    let histogram = Plot::new(format!("Histogram of {name}")).size(440, 240).x(value_axis(name));
    let boxes = Plot::new(format!("Box plot of {name}")).size(280, 240).y(value_axis(name));
    [
        histogram.hide_title().y(Axis::new(format!("% of the group's {unit}"))).histogram(&groups),
        boxes
            .hide_title()
            .x(Axis::new("Group").range(-0.6, 1.6).ticks([0.0, 1.0].into_iter().zip(labels)))
            .boxes(&groups),
    ]
}

pub(super) fn ratings(rating: &RatingPrediction) -> Plot {
    let actual = &rating.held_out.actual;
    let predicted = &rating.held_out.predicted;
    Plot::new(format!("{} of held-out patients", rating.name))
        .size(440, 340)
        .x(Axis::new("Rated"))
        .y(Axis::new("Predicted"))
        .line(
            actual.iter().map(|&rated| (rated, rated)),
            Style::new(GREY).width(1.0).label("Perfect prediction"),
        )
        .points(actual.iter().copied().zip(predicted.iter().copied()), Style::new(ORANGE))
}
