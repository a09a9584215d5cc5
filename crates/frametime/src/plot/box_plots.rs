//! Box plots of frame times, as an SVG file.

use plotters::prelude::*;

use crate::{QualitySetting, Statistics, TimeAxis};

const WIDTH_PX: u32 = 900;
const ROW_PX: u32 = 64;
/// The margins and the axis.
const FRAME_PX: u32 = 90;

const BOX: RGBColor = RGBColor(190, 214, 240);
const OUTLINE: RGBColor = RGBColor(31, 41, 51);
const P90: RGBColor = RGBColor(214, 110, 32);
const LIMIT: RGBColor = RGBColor(192, 57, 43);

/// A box for each labelled series, on one axis; `None` when there is nothing to show.
///
/// The boxes are drawn by hand because the library's whiskers stop at 1.5 IQR, and a verdict turns
/// on the whole range.
pub fn svg_box_plots(plots: &[(String, Statistics)], setting: QualitySetting) -> Option<String> {
    if plots.is_empty() {
        return None;
    }
    let end_ms = TimeAxis::shared_by(plots).end_ms();
    let rows = plots.len() as f64;
    let limit_ms = setting.limit_ms();
    let mut legend =
        "ms a frame. Box: p25, median, p75. Whiskers: min, max. Orange: p90.".to_owned();
    if limit_ms <= end_ms {
        legend.push_str(&format!(" Red: the limit for p90 at {setting} quality."));
    }
    let mut svg = String::new();
    {
        let size = (WIDTH_PX, FRAME_PX + ROW_PX * plots.len() as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        area.fill(&WHITE).ok()?;
        let mut chart = ChartBuilder::on(&area)
            .margin(20)
            .x_label_area_size(50)
            .build_cartesian_2d(0.0..end_ms, 0.0..rows)
            .ok()?;
        let plain = |value: &f64| ((value * 1000.0).round() / 1000.0).to_string();
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(228, 231, 235))
            .label_style(("sans-serif", 15))
            .x_desc(legend);
        mesh.x_label_formatter(&plain).draw().ok()?;

        let at = |ms: f64, height: f64| chart.backend_coord(&(ms.min(end_ms), height));
        let line = |from: (i32, i32), to: (i32, i32), color: RGBColor| {
            area.draw(&PathElement::new(vec![from, to], color.stroke_width(2))).ok()
        };
        if limit_ms <= end_ms {
            line(at(limit_ms, 0.0), at(limit_ms, rows), LIMIT)?;
        }
        let font = TextStyle::from(("sans-serif", 16));
        for (index, (label, statistics)) in plots.iter().enumerate() {
            let Statistics { min_ms, p25_ms, p50_ms, p75_ms, p90_ms, max_ms, .. } = *statistics;
            let middle = rows - index as f64 - 0.62;
            let tick = |ms: f64, reach: f64, color: RGBColor| {
                line(at(ms, middle - reach), at(ms, middle + reach), color)
            };
            line(at(min_ms, middle), at(max_ms, middle), OUTLINE)?;
            let corners = [at(p25_ms, middle + 0.2), at(p75_ms, middle - 0.2)];
            area.draw(&Rectangle::new(corners, BOX.filled())).ok()?;
            area.draw(&Rectangle::new(corners, OUTLINE.stroke_width(1))).ok()?;
            tick(min_ms, 0.1, OUTLINE)?;
            tick(p90_ms, 0.2, P90)?;
            tick(p50_ms, 0.2, OUTLINE)?;
            let caption = if max_ms <= end_ms {
                tick(max_ms, 0.1, OUTLINE)?;
                label.clone()
            } else {
                format!("{label} (max {max_ms:.1} ms, off the axis)")
            };
            area.draw_text(&caption, &font, at(end_ms / 200.0, middle + 0.52)).ok()?;
        }
    }
    Some(svg)
}
