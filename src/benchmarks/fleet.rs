//! `realmcast bench fleet`.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use bench::{DemandCurve, FleetCase, FrameSources};
use clap::Args;

use super::cases::print_results;
use crate::{
    output::{BadInput, Output},
    parsers,
};

#[derive(Args)]
pub(crate) struct FleetArguments {
    /// CSV with the columns minute and players
    demand: PathBuf,
    /// Captures of frame times to cut sessions from, or folders of them [default: views of a battle]
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// What to divide the counts of players by
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    divisor: u32,
    /// The mean length of a session
    #[arg(long, value_name = "D", default_value = "108m", value_parser = parsers::duration)]
    session: Duration,
    #[arg(long, value_name = "D", default_value = "90s", value_parser = parsers::duration)]
    node_start: Duration,
    /// Places to keep free
    #[arg(long, value_name = "N", default_value_t = 20)]
    buffer: u16,
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The GPU for the battle: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
}

pub(super) fn run(arguments: FleetArguments, output: Output) -> anyhow::Result<()> {
    let FleetArguments { demand, captures, divisor, session, node_start, buffer, seed, adapter } =
        arguments;
    let demand = DemandCurve::read(&demand, divisor).map_err(BadInput::of)?;
    let mut sources = FrameSources::read(&captures).map_err(BadInput::of)?;
    if captures.is_empty() {
        tracing::info!("recording views of a battle; naming captures skips this");
        sources.record_battle(adapter.as_deref())?;
    }
    let session_hours = session.as_secs_f64() / 3600.0;
    let node_start_s = node_start.as_secs();
    let case = FleetCase { divisor, session_hours, node_start_s, buffer: buffer.into(), seed };
    let results = bench::fleet(&demand, &sources, case);
    print_results(&results.context("there are no frames to make sessions of")?, output);
    Ok(())
}
