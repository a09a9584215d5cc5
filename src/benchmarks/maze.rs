//! `realmcast bench maze`.

use std::path::PathBuf;

use anyhow::Context;
use bench::{FrameTimeSummary, MazeCase, MazeResult};
use clap::Args;
use codec::EncoderKind;
use itertools::Itertools;
use protocol::{Size, video::Quality};
use render_node::EncoderPool;
use renderer::Gpu;
use serde_json::json;

use super::cases::select;
use crate::{
    output::{self, Output},
    parsers,
    table::{Columns, table, yes_or_no},
};

const MAZES: [u8; 7] = [1, 2, 3, 4, 5, 6, 7];

#[derive(Args)]
pub(crate) struct MazeArguments {
    /// How many run at once, from 1 to 7, or several numbers with commas between [default: 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(1..=7))]
    mazes: Vec<u8>,
    /// low, medium or high, or several [default: low]
    #[arg(long, value_name = "Q", value_delimiter = ',')]
    quality: Vec<Quality>,
    #[arg(long, value_name = "WxH", default_value = "640x360")]
    size: Size,
    #[arg(long, value_name = "N", default_value = "300", value_parser = parsers::count)]
    frames: usize,
    /// Compare the player's processor time with everything there, with physics and AI offloaded, and with video alone
    #[arg(long)]
    architecture: bool,
    /// The GPU: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// Draw the frame times and their components against the number of mazes
    #[arg(long, value_name = "FILE.svg", value_parser = parsers::svg_file)]
    plot: Option<PathBuf>,
    /// Run every number of mazes at every quality, where no flag names some
    #[arg(long)]
    sweep: bool,
}

pub(super) fn run(arguments: &MazeArguments, output: Output) -> anyhow::Result<()> {
    let MazeArguments { size, frames, architecture: compares_architectures, sweep, .. } =
        *arguments;
    output::ensure_writable(arguments.plot.as_deref())?;
    let mut cases = Vec::new();
    for quality in select(&arguments.quality, sweep, &Quality::ALL, Quality::Low) {
        for mazes in select(&arguments.mazes, sweep, &MAZES, 1) {
            let mazes = mazes.into();
            cases.push(MazeCase { mazes, quality, size, frames, compares_architectures });
        }
    }
    let gpu = Gpu::open(arguments.adapter.as_deref())?;
    let results = bench::maze(&gpu, &EncoderPool::software(EncoderKind::X264), &cases)?;

    let adapter = gpu.report().to_string();
    let score = bench::maze_score(&results);
    output.print(&json!({ "adapter": adapter, "score": score, "results": results }), || {
        let tables = [frame_times(&results), components(&results), architectures(&results)];
        format!("{}\n\nScore on {adapter} at {size}: {score}", tables.join("\n\n").trim_end())
    });
    let chart = || bench::maze_chart(&results).context("the charts cannot be drawn");
    output::write(arguments.plot.as_deref(), chart)
}

fn title(result: &MazeResult) -> String {
    format!("{} at {}", result.case.mazes, result.case.quality)
}

fn frame_times(results: &[MazeResult]) -> String {
    let percentiles =
        |FrameTimeSummary { p50, p90, p99, .. }| format!("{p50:.2} / {p90:.2} / {p99:.2}");
    let signed = |ms: f64| format!("{ms:+.2}");
    Columns::of(results)
        .column("quality", |result| result.case.quality)
        .column("mazes", |result| result.case.mazes)
        .column("mean ms", |result| format!("{:.2}", result.frame_ms.mean))
        .column("p50 / p90 / p99", |result| percentiles(result.frame_ms))
        .column("ms a maze", |result| result.ms_per_added_maze.map(signed).unwrap_or_default())
        .column("playable", |result| yes_or_no(result.playable))
        .column("variability", |result| &result.variability)
        .column("score", |result| result.score)
        .render()
}

/// Those of the first case and the last, with bars. The JSON has every case's.
fn components(results: &[MazeResult]) -> String {
    const BAR_CHARACTERS: f64 = 40.0;
    let describe = |result: &MazeResult| {
        let rows = result.components.iter().map(|(name, ms)| {
            let ms = ms.as_f64().unwrap_or_default();
            let bar = "█".repeat((ms / result.frame_ms.mean * BAR_CHARACTERS).round() as usize);
            [name.clone(), format!("{ms:.3}"), bar]
        });
        let header = [title(result), "mean ms".to_owned(), String::new()];
        table(std::iter::once(header).chain(rows))
    };
    let ends = results.iter().take(1).chain(results[1..].last());
    ends.map(describe).join("\n\n")
}

fn architectures(results: &[MazeResult]) -> String {
    let spread =
        |FrameTimeSummary { mean, p10, p90, .. }| format!("{mean:.2} ({p10:.2} to {p90:.2})");
    let compared = results.iter().filter_map(|each| Some((each.architectures.as_ref()?, each)));
    let compared: Vec<_> = compared.collect();
    if compared.is_empty() {
        return String::new();
    }
    Columns::of(&compared)
        .column("player's CPU ms (p10 to p90)", |(_, result)| title(result))
        .column("all local", |(cpu, _)| spread(cpu.local_cpu_ms))
        .column("physics and AI offloaded", |(cpu, _)| spread(cpu.offloaded_cpu_ms))
        .column("video alone", |(cpu, _)| spread(cpu.streamed_cpu_ms))
        .render()
}
