use super::*;

/// The `d` of the last path, which belongs to the last layer.
fn last_path(plot: &Plot) -> String {
    plot.svg().rsplit(" d=\"").next().unwrap().split('"').next().unwrap().to_owned()
}

#[test]
fn a_line_breaks_at_gaps_and_keeps_a_lone_value() {
    let values = [Some(1.0), Some(2.0), None, Some(3.0), Some(f64::NAN), Some(1.0), Some(2.0)];
    let plot = Plot::new("").line((0..).map(f64::from).zip(values), Style::new(BLUE));
    let path = last_path(&plot);
    let numbers: Vec<usize> = path.split('M').skip(1).map(|run| run.split(' ').count()).collect();
    assert_eq!(numbers, [4, 4], "{path}");
    assert_eq!(plot.svg().matches("h0").count(), 1);
}

#[test]
fn text_stays_text_everywhere() {
    let text = "<script>\"&\u{1}";
    let style = || Style::new(BLUE).label(text);
    let svg = Plot::new(text)
        .note(text)
        .x(Axis::new(text).ticks([(0.5, text)]))
        .y(Axis::new(text))
        .rects([Rect::new((0.0, 1.0), (0.0, 1.0))], style())
        .horizontal_rule(0.5, text, style())
        .vertical_rule(0.5, text, style())
        .text(0.5, 0.5, text, style())
        .svg();
    assert!(!svg.contains("<script") && !svg.contains('\u{1}'));
    assert_eq!(svg.matches("&lt;script&gt;&quot;&amp;").count(), 10);
}

#[test]
fn empty_flat_and_extreme_data_give_finite_coordinates() {
    let cases: [&[f64]; 6] =
        [&[], &[0.0], &[5.0, 5.0], &[1e-300, 1e300], &[f64::INFINITY, -1.0], &[1e15, 1e15 + 0.125]];
    for values in cases {
        for axis in [Axis::default(), Axis::default().log(), Axis::default().range(2.0, 2.0)] {
            let points = || values.iter().map(|&value| (value, value));
            let plot = Plot::new("").size(10, 10).y(axis).line(points(), Style::new(BLUE));
            let svg = plot.bars(points(), 1.0, Style::new(SKY)).svg();
            assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 5000, "{svg}");
        }
    }
}

#[test]
fn larger_values_lie_higher_and_further_right() {
    let plot = Plot::new("").points([(0.0, 0.0), (1.0, 1.0)], Style::new(BLUE));
    let at: Vec<f64> = last_path(&plot).replace("h0", "").split(['M', ' ']).flat_map(str::parse).collect();
    assert!(at[2] > at[0] && at[3] < at[1], "{at:?}");
}
