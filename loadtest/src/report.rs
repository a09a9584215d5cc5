//! A load test as one HTML file that needs nothing else.

use std::fmt::Write;

use api_client::table_rows;
use frametime::plot::{Chart, ChartAxis, ChartSeries, svg_charts};

use crate::{LoadTestResults, TimelinePoint};

const STYLE: &str = "
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem; color: #1f2933 }
h1 span { font-size: .6em; padding: .2em .7em; border-radius: 1em; color: white; vertical-align: middle }
.passed { background: #227a45 } .failed { background: #c0392b }
.warning { background: #fdf3d7; padding: .6rem 1rem; border-radius: .4rem }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(26rem, 1fr)); gap: 1rem 2rem }
figure { margin: 0 } figcaption { font-weight: 600 } svg { width: 100%; height: auto }
table { border-collapse: collapse } th, td { padding: .2rem 2rem .2rem 0; border-bottom: 1px solid #e4e7eb; text-align: left }
th { font-weight: 400; color: #52606d }";

type Metric = fn(&TimelinePoint) -> Option<f64>;

const CHARTS: [(&str, Metric); 9] = [
    ("Bots playing", |point| Some(point.bots as f64)),
    ("Viewers playing", |point| Some(point.viewers as f64)),
    ("Viewers in the queue", |point| Some(point.queued as f64)),
    ("Trades confirmed so far", |point| Some(point.trades as f64)),
    ("Quests finished so far", |point| Some(point.quests as f64)),
    ("From action to result, p99 (ms)", |point| point.action_p99_ms),
    ("World tick, p99 (ms)", |point| point.tick_p99_ms),
    ("Viewers' frames a second, median", |point| point.fps_p50),
    ("World process (cores)", |point| point.server_cores),
];

const LINK_SERIES: [(&str, Metric); 2] =
    [("capacity", |point| point.capacity_kbps), ("received", |point| point.received_kbps)];

pub fn html_report(results: &LoadTestResults) -> String {
    let missed = results.missed();
    let title = escape(&format!("Load test: {}", results.scenario));
    let verdict = if missed.is_empty() { "passed" } else { "failed" };
    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{title}</title><style>{STYLE}</style>\n"
    );
    _ = writeln!(html, "<h1>{title} <span class=\"{verdict}\">{verdict}</span></h1>");
    for warning in missed.into_iter().chain(results.bottleneck()) {
        _ = writeln!(html, "<p class=\"warning\">{}</p>", escape(&warning));
    }
    html += "<main>\n";
    let by_tester = CHARTS.into_iter().map(|(caption, metric)| {
        let lines = results.timelines.iter().map(|timeline| line(None, timeline, metric));
        (caption, lines.collect::<Vec<_>>())
    });
    let links = results.timelines.iter().map(|timeline| {
        let lines = LINK_SERIES.map(|(label, metric)| line(Some(label), timeline, metric));
        ("A viewer's link, mean (kbit/s)", Vec::from(lines))
    });
    for (caption, lines) in by_tester.chain(links) {
        if let Some(svg) = chart_svg(lines) {
            _ = writeln!(html, "<figure><figcaption>{caption}</figcaption>{svg}</figure>");
        }
    }
    html += "</main>\n<h2>Figures</h2>\n<table>\n";
    for (name, value) in table_rows(&results.summary()) {
        _ = writeln!(html, "<tr><th>{}</th><td>{}</td></tr>", escape(&name), escape(&value));
    }
    html + "</table></html>\n"
}

fn line(label: Option<&str>, timeline: &[TimelinePoint], metric: Metric) -> ChartSeries {
    let points = timeline.iter().filter_map(|point| Some((point.at, metric(point)?)));
    ChartSeries { label: label.map(str::to_owned), points: points.collect() }
}

/// `None` when there is nothing to show.
fn chart_svg(mut lines: Vec<ChartSeries>) -> Option<String> {
    lines.retain(|line| !line.points.is_empty());
    let points = || lines.iter().flat_map(|line| &line.points);
    let end = points().map(|(at, _)| *at).fold(1.0, f64::max);
    let top = points().map(|(_, value)| *value).fold(0.0, f64::max);
    if top == 0.0 {
        return None;
    }
    let x = ChartAxis { name: "seconds", range: 0.0..end };
    let y = ChartAxis { name: "", range: 0.0..top * 1.15 };
    svg_charts(vec![Chart { title: None, x, y, lines }], 1, 540, 240)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_a_report_stays_text() {
        let mut document = LoadTestResults::default().to_json();
        document["raw"]["scenario"] = "<script>alert(1)</script>".into();

        let html = html_report(&LoadTestResults::from_json(&document.to_string()).unwrap());

        assert!(html.contains("&lt;script&gt;") && !html.contains("<script>"));
    }
}
