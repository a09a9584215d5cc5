//! Line charts, and box plots of frame times, as SVG documents.

use std::ops::Range;

use plotters::{coord::Shift, prelude::*};

use crate::{LabelledStatistics, QualitySetting, Statistics, box_plot::TimeAxis};

const COLORS: [RGBColor; 8] = [
    RGBColor(38, 110, 190),
    RGBColor(214, 110, 32),
    RGBColor(34, 138, 80),
    RGBColor(130, 80, 170),
    RGBColor(192, 57, 43),
    RGBColor(20, 150, 160),
    RGBColor(150, 130, 20),
    RGBColor(90, 100, 110),
];

const FONT: (&str, i32) = ("sans-serif", 14);

// A box plot's sizes and colours.
const WIDTH_PX: u32 = 900;
const ROW_PX: u32 = 64;
/// The margins and the axis.
const FRAME_PX: u32 = 90;

const BOX: RGBColor = RGBColor(190, 214, 240);
const OUTLINE: RGBColor = RGBColor(31, 41, 51);
const P90: RGBColor = RGBColor(214, 110, 32);
const LIMIT: RGBColor = RGBColor(192, 57, 43);
const GRID: RGBColor = RGBColor(228, 231, 235);

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub struct ChartSeries {
    /// Its name in the legend, if it is to be there.
    pub label: Option<String>,
    pub points: Vec<(f64, f64)>,
}

pub struct ChartAxis {
    pub name: &'static str,
    pub range: Range<f64>,
}

pub struct Chart {
    pub title: Option<String>,
    pub x: ChartAxis,
    pub y: ChartAxis,
    pub lines: Vec<ChartSeries>,
}

impl Chart {
    /// With both axes from 0 to what the lines need.
    pub fn from_zero(
        title: String,
        x: &'static str,
        y: &'static str,
        lines: Vec<ChartSeries>,
    ) -> Self {
        let points = || lines.iter().flat_map(|line| &line.points);
        let right = points().map(|(x, _)| *x).fold(1.0, f64::max);
        let top = points().map(|(_, y)| *y).fold(0.01, f64::max);
        let x = ChartAxis { name: x, range: 0.0..right };
        let y = ChartAxis { name: y, range: 0.0..top * 1.1 };
        Self { title: Some(title), x, y, lines }
    }
}

/// One picture of `charts`, in rows of `columns`, each of so many pixels.
pub fn svg_charts(charts: Vec<Chart>, columns: usize, width: u32, height: u32) -> Option<String> {
    let rows = charts.len().div_ceil(columns);
    draw_svg(width * columns as u32, height * rows as u32, |area| {
        let panels = area.split_evenly((rows, columns));
        charts.into_iter().zip(panels).try_for_each(|(chart, panel)| draw_chart(chart, &panel))
    })
}

fn draw_svg(width: u32, height: u32, draw: impl FnOnce(&Canvas) -> Option<()>) -> Option<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area();
    area.fill(&WHITE).ok()?;
    draw(&area)?;
    // Dropping it writes the closing tags.
    drop(area);
    Some(svg)
}

fn draw_chart(chart: Chart, area: &Canvas) -> Option<()> {
    let Chart { title, x, y, lines } = chart;
    let mut builder = ChartBuilder::on(area);
    builder.margin(10).x_label_area_size(36).y_label_area_size(56);
    if let Some(title) = title {
        builder.caption(title, ("sans-serif", 18));
    }
    let mut plot = builder.build_cartesian_2d(x.range, y.range).ok()?;
    let plain = |value: &f64| ((value * 100.0).round() / 100.0).to_string();
    plot.configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .y_labels(6)
        .label_style(FONT)
        .x_desc(x.name)
        .y_desc(y.name)
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .draw()
        .ok()?;
    let has_legend = lines.iter().any(|line| line.label.is_some());
    for (line, color) in lines.into_iter().zip(COLORS.iter().cycle()) {
        let style = color.stroke_width(2);
        let series = plot.draw_series(LineSeries::new(line.points, style)).ok()?;
        if let Some(label) = line.label {
            series
                .label(label)
                .legend(move |(x, y)| PathElement::new(vec![(x, y), (x + 20, y)], style));
        }
    }
    if has_legend {
        plot.configure_series_labels()
            .position(SeriesLabelPosition::LowerRight)
            .background_style(WHITE.mix(0.8))
            .label_font(FONT)
            .draw()
            .ok()?;
    }
    Some(())
}

/// A box for each labelled series, on one axis; `None` when there is nothing to show.
///
/// The boxes are drawn by hand because the library's whiskers stop at 1.5 IQR, and a verdict turns
/// on the whole range.
pub fn svg_box_plots(plots: &[LabelledStatistics], setting: QualitySetting) -> Option<String> {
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
    draw_svg(WIDTH_PX, FRAME_PX + ROW_PX * plots.len() as u32, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(20)
            .x_label_area_size(50)
            .build_cartesian_2d(0.0..end_ms, 0.0..rows)
            .ok()?;
        let plain = |value: &f64| ((value * 1000.0).round() / 1000.0).to_string();
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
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
        Some(())
    })
}
