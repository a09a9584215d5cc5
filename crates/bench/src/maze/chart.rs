//! Frame times and their components, against the number of mazes.

use frametime::plot::{Chart, ChartSeries, svg_charts};
use strum::VariantNames;

use super::{MazeResult, components::FrameComponent};

/// A row of three charts for each quality.
pub fn maze_chart(results: &[MazeResult]) -> Option<String> {
    // The scales of these two groups are far apart, so each has its own chart.
    let is_video = |name: &&str| name.starts_with("render_") || *name == "encoding";
    let (video, game): (Vec<&str>, _) =
        FrameComponent::VARIANTS.iter().copied().partition(is_video);
    let mut charts = Vec::new();
    for row in results.chunk_by(|a, b| a.case.quality == b.case.quality) {
        let quality = row[0].case.quality;
        let line = |label: &str, metric: &dyn Fn(&MazeResult) -> f64| {
            let points = row.iter().map(|each| (each.case.mazes as f64, metric(each)));
            // One case alone would make no line.
            let origin = (row.len() == 1).then_some((0.0, 0.0));
            let points = origin.into_iter().chain(points).collect();
            ChartSeries { label: Some(label.to_owned()), points }
        };
        let frames = vec![
            line("p99", &|each| each.frame_ms.p99),
            line("p90", &|each| each.frame_ms.p90),
            line("mean", &|each| each.frame_ms.mean),
            line("p10", &|each| each.frame_ms.p10),
        ];
        charts.push(Chart::from_zero(format!("A frame at {quality}"), "mazes", "ms", frames));
        for (title, names) in [("Rendering and encoding", &video), ("The game", &game)] {
            let mean_ms =
                |name: &str, each: &MazeResult| each.components[name].as_f64().unwrap_or_default();
            let lines = names.iter().map(|name| line(name, &|each| mean_ms(name, each))).collect();
            charts.push(Chart::from_zero(format!("{title} at {quality}"), "mazes", "ms", lines));
        }
    }
    svg_charts(charts, 3, 480, 380)
}
