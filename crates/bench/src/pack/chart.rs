//! The comparison as a picture: for each workload, the devices and the late frames of each rule.

use plotters::{coord::Shift, prelude::*};

use super::{PackResult, PackingRule, PackingScore};

const PANEL_WIDTH: u32 = 480;
const PANEL_HEIGHT: u32 = 220;

const OUR_COLOR: RGBColor = RGBColor(38, 110, 190);
const OTHER_COLOR: RGBColor = RGBColor(160, 170, 180);

/// The room for names before the bars and for values after them, where the longest bar is 1.
const NAMES_WIDTH: f64 = 0.55;
const VALUES_WIDTH: f64 = 0.5;

/// A bar's length, and what is written after it.
type Measure = fn(&PackingScore) -> (f64, String);

const MEASURES: [(&str, Measure); 2] = [
    ("devices (times the means' need)", |score| {
        (score.ratio, format!("{} ({:.2}×)", score.devices, score.ratio))
    }),
    ("late frames", |score| (score.late_percent, format!("{:.2}%", score.late_percent))),
];

/// An SVG document; `None` when there is nothing to show.
pub fn pack_chart(results: &[PackResult]) -> Option<String> {
    if results.is_empty() {
        return None;
    }
    let mut svg = String::new();
    {
        let size = (PANEL_WIDTH * MEASURES.len() as u32, PANEL_HEIGHT * results.len() as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        area.fill(&WHITE).ok()?;
        let panels = area.split_evenly((results.len(), MEASURES.len()));
        for (row, result) in panels.chunks(MEASURES.len()).zip(results) {
            for (panel, (title, measure)) in row.iter().zip(MEASURES) {
                draw_bars(panel, result, title, measure)?;
            }
        }
    }
    Some(svg)
}

fn draw_bars(
    panel: &DrawingArea<SVGBackend<'_>, Shift>,
    result: &PackResult,
    title: &str,
    measure: Measure,
) -> Option<()> {
    let rows = result.rules.len() as f64;
    let longest = result.rules.iter().map(|each| measure(&each.score).0).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(panel)
        .margin(12)
        .caption(format!("{}: {title}", result.workload), ("sans-serif", 18))
        .build_cartesian_2d(-NAMES_WIDTH..1.0 + VALUES_WIDTH, 0.0..rows)
        .ok()?;
    for (row, each) in result.rules.iter().enumerate() {
        let (value, caption) = measure(&each.score);
        let top = rows - row as f64;
        let end = value / longest;
        let is_ours = matches!(each.rule, PackingRule::Ours | PackingRule::OursOnArrival);
        let color = if is_ours { OUR_COLOR } else { OTHER_COLOR };
        let bar = Rectangle::new([(0.0, top - 0.15), (end, top - 0.85)], color.filled());
        chart.draw_series(std::iter::once(bar)).ok()?;
        for (text, left) in [(each.rule.to_string(), -NAMES_WIDTH), (caption, end + 0.03)] {
            let label = Text::new(text, (left, top - 0.3), ("sans-serif", 16));
            chart.draw_series(std::iter::once(label)).ok()?;
        }
    }
    Some(())
}
