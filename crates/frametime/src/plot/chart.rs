//! Line charts in SVG.

use std::ops::Range;

use plotters::{coord::Shift, prelude::*};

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
    let mut svg = String::new();
    {
        let whole = (width * columns as u32, height * rows as u32);
        let area = SVGBackend::with_string(&mut svg, whole).into_drawing_area();
        area.fill(&WHITE).ok()?;
        for (chart, panel) in charts.into_iter().zip(area.split_evenly((rows, columns))) {
            draw(chart, &panel)?;
        }
    }
    Some(svg)
}

fn draw(chart: Chart, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Option<()> {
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
        .bold_line_style(RGBColor(228, 231, 235))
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
