//! `realmcast bench pack` and `realmcast bench fleet`, which place sessions on devices.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use bench::{DemandCurve, FleetCase, FrameSources, PackResult};
use clap::Args;
use serde_json::json;

use super::cases::{describe_each, print_results};
use crate::{
    output::{self, BadInput, Output},
    parsers,
    table::{Columns, fields},
};

#[derive(Args)]
pub(crate) struct PackBenchArguments {
    /// Captures of frame times to cut sessions from, or folders of them
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    sessions: u16,
    /// Decides where sessions are cut, and when they fight
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Draw the comparison
    #[arg(long, value_name = "FILE.svg", value_parser = parsers::svg_file)]
    plot: Option<PathBuf>,
    /// Use only the captures, without recording views of a battle
    #[arg(long)]
    no_battle: bool,
    /// The GPU for the battle: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
}

pub(super) fn pack(arguments: PackBenchArguments, output: Output) -> anyhow::Result<()> {
    let PackBenchArguments { captures, sessions, seed, plot, no_battle, adapter } = arguments;
    if no_battle && captures.is_empty() {
        return Err(BadInput::of("there is nothing to pack; name a capture, or drop --no-battle"));
    }
    output::ensure_writable(plot.as_deref())?;
    let mut sources = FrameSources::read(&captures).map_err(BadInput::of)?;
    if !no_battle {
        tracing::info!("recording views of a battle; --no-battle skips this");
        sources.record_battle(adapter.as_deref())?;
    }
    let results = bench::pack(&sources, usize::from(sessions), seed);
    let placement = bench::placement_time(&sources, seed);

    let mut document = json!(results[0]);
    document["captures"] = json!(sources.files);
    document["placement"] = json!(placement);
    document["results"] = json!(results);
    output.print(&document, || {
        let placement = fields(&json!({ "placement": placement }));
        format!("{}\n\n{placement}", describe_each(&results, describe))
    });
    let chart = || bench::pack_chart(&results).context("the comparison cannot be drawn");
    output::write(plot.as_deref(), chart)
}

fn describe(result: &PackResult) -> String {
    let rules = Columns::of(&result.rules)
        .column("rule", |each| &each.rule)
        .column("devices", |each| each.score.devices)
        .column("ratio", |each| format!("{:.2}", each.score.ratio))
        .column("late", |each| format!("{:.2}%", each.score.late_percent));
    let PackResult { workload, sessions, devices_by_mean, saving_over_peak_percent, .. } = result;
    format!(
        "{workload}: {sessions} sessions, whose means need {devices_by_mean:.1} devices. Ours saves \
         {saving_over_peak_percent:.0}% over peak.\n{}",
        rules.render()
    )
}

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

pub(super) fn fleet(arguments: FleetArguments, output: Output) -> anyhow::Result<()> {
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
