//! `realmcast bench physics`.

use std::path::PathBuf;

use anyhow::Context;
use bench::{BodyShape, PhysicsCase, PhysicsResult, PhysicsRig};
use clap::{Args, builder::BoolishValueParser};
use protocol::{calls::physics::Compression, limits::ZONE_BODIES};

use super::cases::{select, to_json};
use crate::{
    output::{self, Output},
    parsers,
    table::Columns,
};

const SIZES: [usize; 5] = [500, 1000, 2000, 4000, 8000];

#[derive(Args)]
pub(crate) struct PhysicsBenchArguments {
    /// How many, or several numbers with commas between [default: 2000]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = bodies)]
    bodies: Vec<usize>,
    /// ball, capsule, cuboid or compound, or several [default: ball]
    #[arg(long, value_name = "S", value_delimiter = ',')]
    shape: Vec<BodyShape>,
    /// Continuous collision detection between bodies: on, off or both [default: off]
    #[arg(long, value_name = "on|off", value_delimiter = ',', num_args = 0..=1, default_missing_value = "on", value_parser = BoolishValueParser::new())]
    ccd: Vec<bool>,
    /// none, lz4, deflate1 or deflate3, or several [default: a world's]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    compression: Vec<Compression>,
    /// Steps of 30 ms, after the one that builds the scene
    #[arg(long, value_name = "N", default_value = "500", value_parser = parsers::count)]
    steps: usize,
    /// Reach the service through an emulated link of this many megabits a second
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    link_mbps: Option<u32>,
    /// The share of one core that the world's side gets
    #[arg(long, value_name = "SHARE", default_value = "1", value_parser = share)]
    host_share: f64,
    /// Write what every step cost
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the time, its parts and the host's processor time against the number of bodies
    #[arg(long, value_name = "FILE.svg", value_parser = parsers::svg_file)]
    plot: Option<PathBuf>,
    /// Run every size, shape, kind of detection and compression, where no flag names some
    #[arg(long)]
    sweep: bool,
}

/// One of a zone's bodies is kept for the ball that strikes the others.
fn bodies(text: &str) -> Result<usize, String> {
    let number = text.parse().ok().filter(|number| (1..ZONE_BODIES).contains(number));
    number.ok_or_else(|| format!("write a whole number from 1 to {}", ZONE_BODIES - 1))
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share: &f64| (0.01..=1.0).contains(share));
    share.ok_or("write a share of a core from 0.01 to 1, such as 0.25")
}

pub(super) fn run(arguments: &PhysicsBenchArguments, output: Output) -> anyhow::Result<()> {
    let PhysicsBenchArguments { steps, link_mbps, host_share, sweep, .. } = *arguments;
    output::ensure_writable(arguments.csv.as_deref())?;
    output::ensure_writable(arguments.plot.as_deref())?;
    let mut cases = Vec::new();
    for shape in select(&arguments.shape, sweep, &BodyShape::ALL, BodyShape::Ball) {
        for ccd in select(&arguments.ccd, sweep, &[false, true], false) {
            let sizes = select(&arguments.bodies, sweep, &SIZES, 2000).into_iter();
            cases.extend(sizes.map(|bodies| PhysicsCase { bodies, shape, ccd, steps, host_share }));
        }
    }
    let compressions =
        select(&arguments.compression, sweep, &Compression::ALL, Compression::default());

    let program = std::env::current_exe()?;
    let mut results = Vec::new();
    let ended = tokio::task::block_in_place(|| -> anyhow::Result<()> {
        let starting = PhysicsRig::start(&program, link_mbps);
        let rig = tokio::runtime::Handle::current().block_on(starting);
        let rig = rig.context("the physics service cannot be started")?;
        for case in cases {
            tracing::info!(case.bodies, %case.shape, case.ccd, "stepping");
            results.extend(bench::physics(&rig, case, &compressions)?);
        }
        Ok(())
    });
    if results.is_empty() {
        return ended;
    }

    output.print(&to_json(&results), || describe(&results));
    output::write(arguments.csv.as_deref(), || Ok(bench::physics_csv(&results)))?;
    let chart = || bench::physics_chart(&results).context("the charts cannot be drawn");
    output::write(arguments.plot.as_deref(), chart)?;
    ended
}

fn describe(results: &[PhysicsResult]) -> String {
    let shape = |PhysicsResult { case, .. }: &PhysicsResult| {
        format!("{}{}", case.shape, if case.ccd { ", CCD" } else { "" })
    };
    let parts = |PhysicsResult { edge, .. }: &PhysicsResult| {
        format!("{:.2} + {:.2} + {:.2}", edge.simulation_ms, edge.network_ms, edge.compression_ms)
    };
    Columns::of(results)
        .column("bodies", |result| result.case.bodies)
        .column("shape", shape)
        .column("codec", |result| result.compression)
        .column("local ms", |result| format!("{:.2}", result.local.step_ms))
        .column("edge ms", |result| format!("{:.2}", result.edge.step_ms))
        .column("simulation + network + compression", parts)
        .column("host CPU freed", |result| format!("{:.1}%", result.host_cpu_freed_percent))
        .column("bytes a body", |result| format!("{:.1}", result.edge.bytes_per_body))
        .render()
}
