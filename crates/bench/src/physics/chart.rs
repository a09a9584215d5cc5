//! Time, its parts and the host's processor time, against the number of bodies.

use frametime::plot::{Chart, ChartSeries, svg_charts};
use protocol::calls::physics::Compression;

use super::{BodyShape, PhysicsResult};

type Figure = fn(&PhysicsResult) -> f64;

/// A row of three charts for each shape and kind of collision detection.
pub fn physics_chart(results: &[PhysicsResult]) -> Option<String> {
    let mut charts = Vec::new();
    for (shape, ccd) in BodyShape::ALL.into_iter().flat_map(|shape| [(shape, false), (shape, true)])
    {
        let mut row: Vec<&PhysicsResult> = results
            .iter()
            .filter(|each| (each.case.shape, each.case.ccd) == (shape, ccd))
            .collect();
        row.sort_by_key(|each| each.case.bodies);
        let Some(first) = row.first().map(|each| each.compression) else { continue };
        // From the origin, so that even one size makes a line.
        let line = |label: String, compression: Compression, figure: Figure| {
            let runs = row.iter().copied().filter(|each| each.compression == compression);
            let points = runs.map(|each| (each.case.bodies as f64, figure(each)));
            ChartSeries {
                label: Some(label),
                points: [(0.0, 0.0)].into_iter().chain(points).collect(),
            }
        };
        let homes = |local: Figure, edge: Figure| -> Vec<ChartSeries> {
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
        charts.extend([
            panel(
                format!("A step: {scene}"),
                homes(|each| each.local.step_ms, |each| each.edge.step_ms),
            ),
            panel(format!("Its parts at the edge, {first}"), parts),
            panel(
                "Host CPU".into(),
                homes(|each| each.local.host_cpu_ms, |each| each.edge.host_cpu_ms),
            ),
        ]);
    }
    svg_charts(charts, 3, 480, 340)
}

fn panel(title: String, lines: Vec<ChartSeries>) -> Chart {
    Chart::from_zero(title, "bodies", "ms a step", lines)
}
