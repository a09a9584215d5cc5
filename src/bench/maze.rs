//! `realmcast bench maze`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use codec::EncoderKind;
use loadtest::bench::{self, MazeCase, MazeResult, Spread};
use protocol::{Size, channel::Quality};
use render_node::EncoderPool;
use renderer::Gpu;
use serde_json::json;

use super::chosen;
use crate::{
    cli::{count, svg_file},
    output::{self, Output, table},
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
    #[arg(long, value_name = "N", default_value = "300", value_parser = count)]
    frames: usize,
    /// Compare the player's processor time with everything there, with physics and AI offloaded, and with video alone
    #[arg(long)]
    architecture: bool,
    /// The GPU: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// Draw the frame times and their components against the number of mazes
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    plot: Option<PathBuf>,
    /// Run every number of mazes at every quality, where no flag names some
    #[arg(long)]
    sweep: bool,
}

pub(crate) fn run(arguments: &MazeArguments, output: Output) -> anyhow::Result<()> {
    let MazeArguments { size, frames, architecture, sweep, .. } = *arguments;
    output::ensure_writable(arguments.plot.as_deref())?;
    let mut cases = Vec::new();
    for quality in chosen(&arguments.quality, sweep, &Quality::ALL, Quality::Low) {
        cases.extend(chosen(&arguments.mazes, sweep, &MAZES, 1).into_iter().map(|mazes| {
            MazeCase {
                mazes: mazes.into(),
                quality,
                size,
                frames,
                compares_architectures: architecture,
            }
        }));
    }
    let gpu = Gpu::open(arguments.adapter.as_deref())?;
    let results = bench::maze(&gpu, &EncoderPool::software(EncoderKind::X264), &cases)?;

    let adapter = gpu.report().to_string();
    let score = bench::maze_score(&results);
    output.print(&json!({ "adapter": adapter, "score": score, "results": results }), || {
        let tables = [frame_times(&results), components(&results), architectures(&results)];
        format!("{}\n\nScore on {adapter} at {size}: {score}", tables.join("\n\n").trim_end())
    });
    if let Some(path) = &arguments.plot {
        output::write(path, bench::maze_chart(&results).context("the charts cannot be drawn")?)?;
    }
    Ok(())
}

fn frame_times(results: &[MazeResult]) -> String {
    let row = |result: &MazeResult| {
        let Spread { mean, p50, p90, p99, .. } = result.frame_ms;
        [
            result.case.quality.to_string(),
            result.case.mazes.to_string(),
            format!("{mean:.2}"),
            format!("{p50:.2} / {p90:.2} / {p99:.2}"),
            result.ms_per_added_maze.map(|ms| format!("{ms:+.2}")).unwrap_or_default(),
            (if result.playable { "yes" } else { "no" }).to_owned(),
            result.variability.to_string(),
            result.score.to_string(),
        ]
    };
    let header = [
        "quality",
        "mazes",
        "mean ms",
        "p50 / p90 / p99",
        "ms a maze",
        "playable",
        "variability",
        "score",
    ];
    table(Some(header), results.iter().map(row))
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
        let title = format!("{} at {}", result.case.mazes, result.case.quality);
        table(Some([&title, "mean ms", ""]), rows)
    };
    let ends = results.iter().take(1).chain(results[1..].last());
    ends.map(describe).collect::<Vec<_>>().join("\n\n")
}

fn architectures(results: &[MazeResult]) -> String {
    let spread = |Spread { mean, p10, p90, .. }| format!("{mean:.2} ({p10:.2} to {p90:.2})");
    let row = |result: &MazeResult| {
        let all = result.architectures.as_ref()?;
        Some([
            format!("{} at {}", result.case.mazes, result.case.quality),
            spread(all.local_cpu_ms),
            spread(all.offloaded_cpu_ms),
            spread(all.streamed_cpu_ms),
        ])
    };
    let header =
        ["player's CPU ms (p10 to p90)", "all local", "physics and AI offloaded", "video alone"];
    let rows: Vec<_> = results.iter().filter_map(row).collect();
    if rows.is_empty() { String::new() } else { table(Some(header), rows) }
}
