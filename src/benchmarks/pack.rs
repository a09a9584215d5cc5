//! `realmcast bench pack`.

use std::path::PathBuf;

use anyhow::Context;
use bench::{FrameSources, PackResult};
use clap::Args;
use serde_json::json;

use super::cases::describe_each;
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

pub(super) fn run(arguments: PackBenchArguments, output: Output) -> anyhow::Result<()> {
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
    if let Some(path) = plot {
        let svg = bench::pack_chart(&results).context("the comparison cannot be drawn")?;
        output::write(&path, svg)?;
    }
    Ok(())
}

fn describe(result: &PackResult) -> String {
    let rules = Columns::of(&result.rules)
        .column("rule", |each| &each.rule)
        .column("devices", |each| each.score.devices)
        .column("ratio", |each| format!("{:.2}", each.score.ratio))
        .column("late", |each| format!("{:.2}%", each.score.late_percent));
    format!(
        "{}: {} sessions, whose means need {:.1} devices. Ours saves {:.0}% over peak.\n{}",
        result.workload,
        result.sessions,
        result.devices_by_mean,
        result.saving_over_peak_percent,
        rules.render()
    )
}
