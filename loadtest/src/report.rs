//! A load test as one HTML file that needs nothing else.

use std::fmt::Write;

use plotters::prelude::*;

use crate::{Results, Second, results::rows};

const STYLE: &str = "
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem; color: #1f2933 }
h1 span { font-size: .6em; padding: .2em .7em; border-radius: 1em; color: white; vertical-align: middle }
.passed { background: #227a45 } .failed { background: #c0392b }
.warning { background: #fdf3d7; padding: .6rem 1rem; border-radius: .4rem }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(26rem, 1fr)); gap: 1rem 2rem }
figure { margin: 0 } figcaption { font-weight: 600 } svg { width: 100%; height: auto }
table { border-collapse: collapse } th, td { padding: .2rem 2rem .2rem 0; border-bottom: 1px solid #e4e7eb; text-align: left }
th { font-weight: 400; color: #52606d }";

type Series = fn(&Second) -> Option<f64>;

const CHARTS: [(&str, Series); 7] = [
    ("Bots playing", |second| Some(second.bots as f64)),
    ("Viewers playing", |second| Some(second.viewers as f64)),
    ("Viewers in the queue", |second| Some(second.queued as f64)),
    ("From action to result, p99 (ms)", |second| second.action_p99_ms),
    ("World tick, p99 (ms)", |second| second.tick_p99_ms),
    ("Viewers' frames a second, median", |second| second.fps_p50),
    ("World process (cores)", |second| second.server_cores),
];

const LINE_COLORS: [RGBColor; 4] =
    [RGBColor(38, 110, 190), RGBColor(214, 110, 32), RGBColor(34, 138, 80), RGBColor(130, 80, 170)];

pub fn html_report(results: &Results) -> String {
    let (missed, title) = (results.missed(), escape(&format!("Load test: {}", results.scenario)));
    let verdict = if missed.is_empty() { "passed" } else { "failed" };
    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{title}</title><style>{STYLE}</style>\n"
    );
    _ = writeln!(html, "<h1>{title} <span class=\"{verdict}\">{verdict}</span></h1>");
    for warning in missed.into_iter().chain(results.bottleneck()) {
        _ = writeln!(html, "<p class=\"warning\">{}</p>", escape(&warning));
    }
    html += "<main>\n";
    for (caption, series) in CHARTS {
        if let Some(svg) = chart(&results.timelines, series) {
            _ = writeln!(html, "<figure><figcaption>{caption}</figcaption>{svg}</figure>");
        }
    }
    html += "</main>\n<h2>Figures</h2>\n<table>\n";
    for (name, value) in rows(&results.summary()) {
        _ = writeln!(html, "<tr><th>{}</th><td>{}</td></tr>", escape(&name), escape(&value));
    }
    html + "</table></html>\n"
}

/// One line for each tester; `None` when there is nothing to show.
fn chart(timelines: &[Vec<Second>], series: Series) -> Option<String> {
    let points = |timeline: &Vec<Second>| {
        timeline.iter().filter_map(|second| Some((second.at, series(second)?))).collect::<Vec<_>>()
    };
    let lines: Vec<_> = timelines.iter().map(points).collect();
    let (end, top) = lines
        .iter()
        .flatten()
        .fold((1.0_f64, 0.0_f64), |(end, top), (at, value)| (end.max(*at), top.max(*value)));
    if top == 0.0 {
        return None;
    }
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 240)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .x_label_area_size(36)
            .y_label_area_size(48)
            .build_cartesian_2d(0.0..end, 0.0..top * 1.15)
            .ok()?;
        let plain = |value: &f64| ((value * 100.0).round() / 100.0).to_string();
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(RGBColor(228, 231, 235))
            .y_labels(6)
            .label_style(("sans-serif", 14))
            .x_desc("seconds");
        mesh.x_label_formatter(&plain).y_label_formatter(&plain).draw().ok()?;
        for (line, color) in lines.into_iter().zip(LINE_COLORS.iter().cycle()) {
            chart.draw_series(LineSeries::new(line, color.stroke_width(2))).ok()?;
        }
    }
    Some(svg)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
