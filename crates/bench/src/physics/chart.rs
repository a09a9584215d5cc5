//! Time, its parts and the host's processor time, against the number of bodies.

use frametime::plot::{Chart, ChartSeries, svg_charts};
use protocol::calls::physics::Compression;

use super::{BodyShape, PhysicsResult};

type Metric = fn(&PhysicsResult) -> f64;

/// A row of three charts for each shape and kind of collision detection.
pub fn physics_chart(results: &[PhysicsResult]) -> Option<String> {
    let mut charts = Vec::new();
    let panel = |title, lines| Chart::from_zero(title, "bodies", "ms a step", lines);
    let scenes = BodyShape::ALL.into_iter().flat_map(|shape| [(shape, false), (shape, true)]);
    for (shape, ccd) in scenes {
        let is_of_scene = |each: &&PhysicsResult| each.case.shape == shape && each.case.ccd == ccd;
        let mut row: Vec<_> = results.iter().filter(is_of_scene).collect();
        row.sort_by_key(|each| each.case.bodies);
        let Some(first) = row.first().map(|each| each.compression) else { continue };
        // From the origin, so that even one size makes a line.
        let line = |label: String, compression: Compression, metric: Metric| {
            let runs = row.iter().copied().filter(|each| each.compression == compression);
            let points = runs.map(|each| (each.case.bodies as f64, metric(each)));
            let points = std::iter::once((0.0, 0.0)).chain(points).collect();
            ChartSeries { label: Some(label), points }
        };
        let by_mode = |local: Metric, edge: Metric| -> Vec<ChartSeries> {
            let edges = Compression::ALL.map(|each| line(format!("edge, {each}"), each, edge));
            let edges = edges.into_iter().filter(|line| line.points.len() > 1);
            [line("local".into(), first, local)].into_iter().chain(edges).collect()
        };
        let parts = vec![
            line("simulation".into(), first, |each| each.edge.simulation_ms),
            line("network".into(), first, |each| each.edge.network_ms),
            line("compression".into(), first, |each| each.edge.compression_ms),
        ];
        let scene = format!("{shape}{}", if ccd { " with CCD" } else { "" });
        let steps = by_mode(|each| each.local.step_ms, |each| each.edge.step_ms);
        let host_cpu = by_mode(|each| each.local.host_cpu_ms, |each| each.edge.host_cpu_ms);
        charts.push(panel(format!("A step: {scene}"), steps));
        charts.push(panel(format!("Its parts at the edge, {first}"), parts));
        charts.push(panel("Host CPU".to_owned(), host_cpu));
    }
    svg_charts(charts, 3, 480, 340)
}
