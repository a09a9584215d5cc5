//! `realmcast simulate` and `realmcast replay`, which run the rules without a server.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;
use simulation::FaultReport;

use crate::{
    output::{BadInput, CommandResult, ExitStatus, Output},
    parsers,
};

#[derive(Args)]
pub(crate) struct SimulateArguments {
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// How many seeds to run
    #[arg(long, value_name = "N", default_value = "1", value_parser = parsers::count)]
    seeds: usize,
}

pub(crate) fn run(arguments: &SimulateArguments, output: Output) -> ExitStatus {
    let seeds = arguments.seeds;
    let first = u64::from(arguments.seed);
    let next = AtomicU64::new(first);
    let progress = ProgressBar::new(seeds as u64);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let claimed = claimed.take_while(|seed| *seed < first + seeds as u64);
        claimed.map(run_seed).inspect(|_| progress.inc(1)).collect::<Vec<_>>()
    };
    let mut reports: Vec<FaultReport> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("panics are caught")).collect()
    });
    progress.finish_and_clear();
    reports.sort_by_key(|report| report.seed);

    let faults: usize = reports.iter().map(|report| report.faults.len()).sum();
    let kills: u64 = reports.iter().map(|report| report.kills).sum();
    let trades: u64 = reports.iter().map(|report| report.trades).sum();
    let failures: Vec<_> = reports.iter().filter(|report| report.failure.is_some()).collect();
    let result = json!({ "seeds": seeds, "faults": faults, "kills": kills, "trades": trades, "failures": failures });
    output.print(&result, || {
        let timeline = reports.iter().filter(|_| seeds == 1).flat_map(|only| only.faults.clone());
        let failed = failures.iter().map(|FaultReport { seed, failure, .. }| {
            format!("Seed {seed} failed {}. Replay it with --seed {seed}", failure.as_deref().unwrap_or_default())
        });
        let passed = seeds - failures.len();
        let summary = format!("{passed} of {seeds} seeds passed, through {faults} faults, {kills} kills and {trades} trades.");
        timeline.chain(failed).chain([summary]).collect::<Vec<_>>().join("\n")
    });
    ExitStatus::success_if(failures.is_empty())
}

/// A panic in the rules fails its seed, and no other.
fn run_seed(seed: u64) -> FaultReport {
    std::panic::catch_unwind(|| simulation::simulate_faults(seed)).unwrap_or_else(|_| FaultReport {
        seed,
        failure: Some("with the panic above".into()),
        ..FaultReport::default()
    })
}

pub(crate) fn replay(file: &Path, output: Output) -> CommandResult {
    let replay = game_server::replay(file, maze::rules)
        .map_err(|error| BadInput::of(format!("{}: {error}", file.display())))?;
    output.print(&replay, || crate::table::fields(&replay));
    Ok(ExitStatus::success_if(replay.matches))
}
