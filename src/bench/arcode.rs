//! `realmcast bench arcode`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Context;
use clap::Args;
use loadtest::bench::{
    self, ArcodeCase, ArcodeCodec, ArcodeMode, ArcodeResult, ArcodeScenario, Effort, Gain,
};
use protocol::Size;
use renderer::Gpu;

use crate::output::{self, Output, table};

const LONGEST_CLIP: Duration = Duration::from_secs(600);

#[derive(Args)]
pub(crate) struct ArcodeArguments {
    /// main, rotating, travelling, boss, movement or skills [default: main]
    #[arg(long, value_name = "NAME")]
    scenario: Option<ArcodeScenario>,
    /// h264 or h265 [default: h264]
    #[arg(long, value_name = "NAME")]
    codec: Option<ArcodeCodec>,
    /// Also measure error-cap, aligned, screen-anchored or regions; repeat it for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    mode: Vec<ArcodeMode>,
    /// Clips of 4 s, or 1.5 s in H.265, instead of 10 s
    #[arg(long, conflicts_with = "full")]
    quick: bool,
    /// Clips of 60 s, at 1080p as well as 720p
    #[arg(long)]
    full: bool,
    /// Clips of this length
    #[arg(long, value_name = "D", value_parser = clip_length)]
    duration: Option<Duration>,
    /// Clips of this size, with bitrates in proportion [default: 1280x720]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Save each source and each encoding as an MP4 file in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Draw the curves of quality against bitrate
    #[arg(long, value_name = "FILE.svg", value_parser = crate::cli::svg_file)]
    plot: Option<PathBuf>,
    /// The GPU: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// Run every scenario and codec that is not named
    #[arg(long)]
    sweep: bool,
}

fn clip_length(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text)
        .ok()
        .filter(|length| !length.is_zero() && *length <= LONGEST_CLIP)
        .ok_or_else(|| "write a duration like 10s, of at most 10m".to_owned())
}

pub(super) fn run(arguments: &ArcodeArguments, output: Output) -> anyhow::Result<()> {
    output::ensure_folder(arguments.keep.as_deref())?;
    output::ensure_writable(arguments.plot.as_deref())?;
    let gpu = Gpu::open(arguments.adapter.as_deref())?;
    let began = Instant::now();
    let mut results = Vec::new();
    let outcome = cases(arguments).iter().try_for_each(|case| {
        let name = format!("{} {} {}", case.scenario.name(), case.codec.name(), case.size);
        let progress = |line: &str| eprintln!("{:>4} s  {name}  {line}", began.elapsed().as_secs());
        results
            .push(bench::arcode(&gpu, case, &progress).with_context(|| format!("{name} failed"))?);
        anyhow::Ok(())
    });
    if !results.is_empty() {
        super::print_with(&results, output, describe);
        if let Some(path) = &arguments.plot {
            let svg = bench::arcode_plot(&results).context("the curves cannot be drawn")?;
            output::write(path, svg)?;
        }
    }
    outcome
}

fn cases(arguments: &ArcodeArguments) -> Vec<ArcodeCase> {
    let effort = match (arguments.quick, arguments.full) {
        (true, _) => Effort::Quick,
        (_, true) => Effort::Full,
        _ => Effort::Usual,
    };
    let mut cases = Vec::new();
    for size in arguments.size.map_or_else(|| effort.sizes(), |size| vec![size]) {
        for codec in chosen(arguments.codec, &ArcodeCodec::ALL, arguments.sweep) {
            for scenario in chosen(arguments.scenario, &ArcodeScenario::ALL, arguments.sweep) {
                cases.push(ArcodeCase {
                    scenario,
                    codec,
                    size,
                    effort,
                    duration: arguments.duration,
                    modes: arguments.mode.clone(),
                    keep: arguments.keep.clone(),
                });
            }
        }
    }
    cases
}

/// The one that is named, or else all of them in a sweep, or else the first.
fn chosen<T: Copy>(named: Option<T>, all: &[T], sweep: bool) -> Vec<T> {
    match named {
        None if sweep => all.to_vec(),
        _ => vec![named.unwrap_or(all[0])],
    }
}

fn describe(result: &ArcodeResult) -> String {
    let pixels =
        |value: Option<f64>| value.map_or_else(|| "-".to_owned(), |value| format!("{value:.1}"));
    let header = ["mode", "against baseline", "against smooth", "fight p99 px", "rest p99 px"];
    let modes = result.modes.iter().map(|each| {
        [
            each.mode.name().to_owned(),
            gain(each.against_baseline),
            gain(each.against_smooth),
            pixels(each.error_px.fight_p99),
            pixels(each.error_px.rest_p99),
        ]
    });
    let mut lines = vec![
        format!("{}, {} frames at {} fps", result.title(), result.frames, result.fps),
        table(Some(header), modes),
        format!(
            "The control updates every {} ms{}.",
            result.control.chosen.interval_ms,
            if result.control.is_matched {
                ""
            } else {
                ", which does not match the saving of arcode"
            }
        ),
    ];
    if let Some(regions) = &result.regions {
        let within = gain(regions.within_regions);
        let overall = gain(regions.overall);
        lines.push(format!("Regions against arcode: {within} within them, {overall} overall."));
    }
    lines.join("\n")
}

fn gain(gain: Gain) -> String {
    let rate = gain.bd_rate_percent.map(|percent| format!("{percent:+.1}%"));
    let psnr = gain.bd_psnr_db.map(|db| format!("{db:+.2} dB"));
    [rate, psnr].map(|figure| figure.unwrap_or_else(|| "-".to_owned())).join(" ")
}
