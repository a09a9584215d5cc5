//! `realmcast bench world`.

use bench::{Spacing, WorldCase};
use clap::{Args, ValueEnum};

use super::cases::{off_the_runtime, print_results};
use crate::{
    output::{BadInput, Output},
    parsers,
};

#[derive(Args)]
pub(crate) struct WorldArguments {
    /// [default: 10000, or 2000 in a crowd]
    #[arg(long, value_name = "N", value_parser = parsers::count)]
    players: Option<usize>,
    /// [default: as many as players, or 0 in a crowd]
    #[arg(long, value_name = "N")]
    monsters: Option<u16>,
    #[arg(long, default_value = "spread")]
    layout: Layout,
    #[arg(long, value_name = "N", default_value = "600", value_parser = parsers::count)]
    ticks: usize,
    /// Run 1,000 and 10,000 spread, and the crowd
    #[arg(long)]
    sweep: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// One entity for each 100 m²
    Spread,
    /// Mutually hostile players in one region
    Crowd,
}

pub(super) fn run(arguments: WorldArguments, output: Output) -> anyhow::Result<()> {
    let case = |layout: Layout, players: Option<usize>, monsters: Option<u16>| {
        let is_crowd = matches!(layout, Layout::Crowd);
        let layout = if is_crowd { Spacing::Crowd } else { Spacing::Spread };
        let players = players.unwrap_or(if is_crowd { 2000 } else { 10_000 });
        let monsters = monsters.map_or(if is_crowd { 0 } else { players }, usize::from);
        WorldCase { layout, players, monsters, ticks: arguments.ticks }
    };
    let cases = match arguments.sweep {
        true => vec![
            case(Layout::Spread, None, None),
            case(Layout::Spread, Some(1000), None),
            case(Layout::Crowd, None, None),
        ],
        false => vec![case(arguments.layout, arguments.players, arguments.monsters)],
    };
    let results: Result<Vec<_>, _> =
        off_the_runtime(|| cases.into_iter().map(bench::world).collect());
    print_results(&results.map_err(BadInput::of)?, output);
    Ok(())
}
