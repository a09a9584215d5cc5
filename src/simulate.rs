//! `realmcast simulate`.

use std::sync::atomic::{AtomicU64, Ordering};

use clap::Args;
use indicatif::ProgressBar;
use loadtest::Outcome;
use serde_json::json;

use crate::{
    cli::count,
    output::{Output, Verdict},
};

#[derive(Args)]
pub(crate) struct SimulateArguments {
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// How many seeds to run
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    seeds: usize,
}

pub(crate) fn run(
    &SimulateArguments { seed, seeds }: &SimulateArguments,
    output: Output,
) -> Verdict {
    let next = AtomicU64::new(seed.into());
    let progress = ProgressBar::new(seeds as u64);
    let work = || {
        let own = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let own = own.take_while(|own| *own < u64::from(seed) + seeds as u64);
        own.map(attempt).inspect(|_| progress.inc(1)).collect::<Vec<_>>()
    };
    let mut outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("each run's panic is caught"))
            .collect()
    });
    progress.finish_and_clear();
    outcomes.sort_by_key(|outcome| outcome.seed);

    let sum = |figure: fn(&Outcome) -> u64| outcomes.iter().map(figure).sum::<u64>();
    let faults = sum(|one| one.faults.len() as u64);
    let kills = sum(|one| one.kills);
    let trades = sum(|one| one.trades);
    let failures: Vec<_> = outcomes.iter().filter(|outcome| outcome.failure.is_some()).collect();
    let result = json!({ "seeds": seeds, "faults": faults, "kills": kills, "trades": trades, "failures": failures });
    output.print(&result, || {
        let story = outcomes.iter().filter(|_| seeds == 1).flat_map(|only| only.faults.clone());
        let failed = failures.iter().map(|Outcome { seed, failure, .. }| {
            format!("Seed {seed} failed {}. Replay it with --seed {seed}", failure.as_deref().unwrap_or_default())
        });
        let passed = seeds - failures.len();
        let summary = format!("{passed} of {seeds} seeds passed, through {faults} faults, {kills} kills and {trades} trades.");
        story.chain(failed).chain([summary]).collect::<Vec<_>>().join("\n")
    });
    Verdict::passed_if(failures.is_empty())
}

/// A panic in the rules fails its seed, and no other.
fn attempt(seed: u64) -> Outcome {
    std::panic::catch_unwind(|| loadtest::ordeal(seed)).unwrap_or_else(|_| Outcome {
        seed,
        failure: Some("with the panic above".into()),
        ..Outcome::default()
    })
}
