//! Frame times and their components, against the number of mazes.

use frametime::plot::{Chart, ChartSeries, svg_charts};

use super::MazeResult;

/// The components of each of two charts, whose scales are far apart.
const GROUPS: [(&str, &[&str]); 2] = [
    (
        "Rendering and encoding",
        &[
            "render_commands",
            "render_shadows",
            "render_world",
            "render_effects",
            "render_read_back",
            "encoding",
        ],
    ),
    ("The game", &["scripts", "ai", "physics", "replication", "scene", "animation", "audio"]),
];

/// A row of three charts for each quality.
pub fn maze_chart(results: &[MazeResult]) -> Option<String> {
    let mut charts = Vec::new();
    for row in results.chunk_by(|a, b| a.case.quality == b.case.quality) {
        let quality = row[0].case.quality;
        let line = |label: &str, figure: &dyn Fn(&MazeResult) -> f64| {
            let points = row.iter().map(|each| (each.case.mazes as f64, figure(each)));
            // One case alone would make no line.
            let origin = (row.len() == 1).then_some((0.0, 0.0));
            ChartSeries {
                label: Some(label.to_owned()),
                points: origin.into_iter().chain(points).collect(),
            }
        };
        let frames = vec![
            line("p99", &|each| each.frame_ms.p99),
            line("p90", &|each| each.frame_ms.p90),
            line("mean", &|each| each.frame_ms.mean),
            line("p10", &|each| each.frame_ms.p10),
        ];
        charts.push(Chart::from_zero(format!("A frame at {quality}"), "mazes", "ms", frames));
        charts.extend(GROUPS.map(|(title, names)| {
            let lines = names.iter().map(|name| {
                line(name, &|each| each.components[*name].as_f64().unwrap_or_default())
            });
            Chart::from_zero(format!("{title} at {quality}"), "mazes", "ms", lines.collect())
        }));
    }
    svg_charts(charts, 3, 480, 380)
}
