//! `realmcast bench`.

mod arcode;
mod cases;
mod maze;
mod physics;
mod placement;
mod render;
mod world;

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;

use crate::{
    output::{BadInput, CommandResult, ExitStatus, Output},
    table::fields,
};

#[derive(Subcommand)]
pub(crate) enum BenchCommand {
    /// Time the world's tick with many players, all moving and fighting
    World(world::WorldArguments),
    /// Compare rules for packing sessions onto devices, and time one placement
    Pack(placement::PackBenchArguments),
    /// Time a call over the bus, within a process and between two engines
    Bus,
    /// Replay a curve of demand through placement and scaling
    Fleet(placement::FleetArguments),
    /// Run the monsters' pathfinder on a Moving AI map and scenario
    Paths { map: PathBuf, scen: PathBuf },
    /// Time drawing and encoding a fixed battle, against the plain way
    Render(render::RenderArguments),
    /// Measure the bits that holding entities still saves, and the error that it costs
    Arcode(arcode::ArcodeArguments),
    /// Compare rigid bodies stepped in this process with the same in a physics service
    Physics(physics::PhysicsBenchArguments),
    /// Rate this machine with mazes that play themselves, and time each part of the engine
    Maze(maze::MazeArguments),
}

pub(crate) fn run(command: BenchCommand, output: Output) -> CommandResult {
    match command {
        BenchCommand::World(arguments) => world::run(arguments, output)?,
        BenchCommand::Pack(arguments) => placement::pack(arguments, output)?,
        BenchCommand::Bus => cases::print_results(&[cases::off_the_runtime(bench::bus)?], output),
        BenchCommand::Fleet(arguments) => placement::fleet(arguments, output)?,
        BenchCommand::Paths { map, scen } => {
            let paths = bench::paths(&map, &scen).map_err(BadInput::of)?;
            let found = paths.lengths.iter().flatten().count();
            let summary = json!({ "paths": paths.lengths.len(), "found": found, "mismatches": paths.mismatches, "microseconds_per_path": paths.microseconds_per_path });
            output.print(&paths, || fields(&summary));
        }
        BenchCommand::Render(arguments) => render::run(&arguments, output)?,
        BenchCommand::Physics(arguments) => physics::run(&arguments, output)?,
        BenchCommand::Maze(arguments) => maze::run(&arguments, output)?,
        BenchCommand::Arcode(arguments) => arcode::run(&arguments, output)?,
    }
    Ok(ExitStatus::Success)
}
