//! `realmcast bench`.

mod arcode;
mod fleet;
mod maze;
mod pack;
mod physics;
mod render;

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use loadtest::bench::{self, Spacing, WorldCase};
use serde::Serialize;
use serde_json::json;

use self::pack::PackBenchArguments;
use crate::{
    cli::count,
    output::{BadInput, Output, Verdict, figures},
};

#[derive(Subcommand)]
pub(crate) enum BenchCommand {
    /// Time the world's tick with many players, all moving and fighting
    World {
        /// [default: 10000, or 2000 in a crowd]
        #[arg(long, value_name = "N", value_parser = count)]
        players: Option<usize>,
        /// [default: as many as players, or 0 in a crowd]
        #[arg(long, value_name = "N")]
        monsters: Option<u16>,
        #[arg(long, default_value = "spread")]
        layout: Layout,
        #[arg(long, value_name = "N", default_value = "600", value_parser = count)]
        ticks: usize,
        /// Run 1,000 and 10,000 spread, and the crowd
        #[arg(long)]
        sweep: bool,
    },
    /// Compare rules for packing sessions onto devices, and time one placement
    Pack(PackBenchArguments),
    /// Time a call over the bus, within a process and between two engines
    Bus,
    /// Replay a curve of demand through placement and scaling
    Fleet(fleet::FleetArguments),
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

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Layout {
    /// One entity for each 100 m²
    Spread,
    /// Mutually hostile players in one region
    Crowd,
}

pub(crate) fn run(command: BenchCommand, output: Output) -> anyhow::Result<Verdict> {
    match command {
        BenchCommand::World { players, monsters, layout, ticks, sweep } => {
            let case = |layout, players: Option<usize>, monsters: Option<u16>| {
                let (layout, usual_players, monsters_each) = if matches!(layout, Layout::Crowd) {
                    (Spacing::Crowd, 2000, 0)
                } else {
                    (Spacing::Spread, 10_000, 1)
                };
                let players = players.unwrap_or(usual_players);
                WorldCase {
                    layout,
                    players,
                    monsters: monsters.map_or(players * monsters_each, usize::from),
                    ticks,
                }
            };
            let cases = match sweep {
                true => vec![
                    case(Layout::Spread, None, None),
                    case(Layout::Spread, Some(1000), None),
                    case(Layout::Crowd, None, None),
                ],
                false => vec![case(layout, players, monsters)],
            };
            print(
                &cases
                    .into_iter()
                    .map(bench::world)
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(BadInput::of)?,
                output,
            );
        }
        BenchCommand::Pack(arguments) => pack::run(arguments, output)?,
        BenchCommand::Bus => {
            let result = std::thread::spawn(bench::bus).join();
            print(&[result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?], output);
        }
        BenchCommand::Fleet(arguments) => fleet::run(arguments, output)?,
        BenchCommand::Paths { map, scen } => {
            let paths = bench::paths(&map, &scen).map_err(BadInput::of)?;
            let found = paths.lengths.iter().flatten().count();
            let mismatches = paths.mismatches;
            let summary = json!({ "paths": paths.lengths.len(), "found": found, "mismatches": mismatches, "microseconds_per_path": paths.microseconds_per_path });
            output.print(&paths, || figures(&summary));
        }
        BenchCommand::Render(arguments) => render::run(&arguments, output)?,
        BenchCommand::Physics(arguments) => physics::run(&arguments, output)?,
        BenchCommand::Maze(arguments) => maze::run(&arguments, output)?,
        BenchCommand::Arcode(arguments) => arcode::run(&arguments, output)?,
    }
    Ok(Verdict::Passed)
}

/// The values that a flag has `named`, or else all of them in a sweep, or else the usual one.
fn chosen<T: Copy>(named: &[T], sweep: bool, all: &[T], usual: T) -> Vec<T> {
    match (named.is_empty(), sweep) {
        (false, _) => named.to_vec(),
        (true, true) => all.to_vec(),
        (true, false) => vec![usual],
    }
}

fn print(results: &[impl Serialize], output: Output) {
    print_with(results, output, figures);
}

/// The first case's figures stand at the top of the JSON, and every case's under `results`.
fn print_with<T: Serialize>(results: &[T], output: Output, describe: impl Fn(&T) -> String) {
    let mut document = json!(results[0]);
    document["results"] = json!(results);
    output.print(&document, || results.iter().map(describe).collect::<Vec<_>>().join("\n\n"));
}
