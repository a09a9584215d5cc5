//! `realmcast bench arcode`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Context;
use bench::{
    ArcodeCase, ArcodeCodec, ArcodeEffort, ArcodeMode, ArcodeResult, ArcodeScenario, BdGain,
};
use clap::Args;
use itertools::iproduct;
use protocol::Size;
use renderer::Gpu;

use super::cases::{describe_each, select, to_json};
use crate::{
    output::{self, Output},
    parsers,
    table::{Columns, or_dash},
};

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
    #[arg(long, value_name = "FILE.svg", value_parser = parsers::svg_file)]
    plot: Option<PathBuf>,
    /// The GPU: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// Run every scenario and codec that is not named
    #[arg(long)]
    sweep: bool,
}

fn clip_length(text: &str) -> Result<Duration, &'static str> {
    let is_allowed = |length: &Duration| !length.is_zero() && *length <= LONGEST_CLIP;
    let length = humantime::parse_duration(text).ok().filter(is_allowed);
    length.ok_or("write a duration like 10s, of at most 10m")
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
        let result = bench::arcode(&gpu, case, &progress);
        results.push(result.with_context(|| format!("{name} failed"))?);
        anyhow::Ok(())
    });
    if !results.is_empty() {
        output.print(&to_json(&results), || describe_each(&results, describe));
        let plot = || bench::arcode_plot(&results).context("the curves cannot be drawn");
        output::write(arguments.plot.as_deref(), plot)?;
    }
    outcome
}

fn cases(arguments: &ArcodeArguments) -> Vec<ArcodeCase> {
    let effort = match (arguments.quick, arguments.full) {
        (true, _) => ArcodeEffort::Quick,
        (_, true) => ArcodeEffort::Full,
        _ => ArcodeEffort::Usual,
    };
    let ArcodeArguments { codec, scenario, sweep, duration, .. } = *arguments;
    let codecs = select(codec.as_slice(), sweep, &ArcodeCodec::ALL, ArcodeCodec::ALL[0]);
    let scenarios =
        select(scenario.as_slice(), sweep, &ArcodeScenario::ALL, ArcodeScenario::ALL[0]);
    let sizes = arguments.size.map_or_else(|| effort.sizes(), |size| vec![size]);
    let case = |(size, codec, scenario)| {
        let modes = arguments.mode.clone();
        ArcodeCase { scenario, codec, size, effort, duration, modes, keep: arguments.keep.clone() }
    };
    iproduct!(sizes, codecs, scenarios).map(case).collect()
}

fn describe(result: &ArcodeResult) -> String {
    let pixels = |value: Option<f64>| or_dash(value.map(|value| format!("{value:.1}")));
    let modes = Columns::of(&result.modes)
        .column("mode", |each| each.mode.name())
        .column("against baseline", |each| gain(each.against_baseline))
        .column("against smooth", |each| gain(each.against_smooth))
        .column("fight p99 px", |each| pixels(each.error_px.fight_p99))
        .column("rest p99 px", |each| pixels(each.error_px.rest_p99));
    let control = &result.control;
    let caveat =
        if control.is_matched { "" } else { ", which does not match the saving of arcode" };
    let mut lines = vec![
        format!("{}, {} frames at {} fps", result.title(), result.frames, result.fps),
        modes.render(),
        format!("The control updates every {} ms{caveat}.", control.chosen.interval_ms),
    ];
    if let Some(regions) = &result.regions {
        let within = gain(regions.within_regions);
        let overall = gain(regions.overall);
        lines.push(format!("Regions against arcode: {within} within them, {overall} overall."));
    }
    lines.join("\n")
}

fn gain(gain: BdGain) -> String {
    let rate = gain.bd_rate_percent.map(|percent| format!("{percent:+.1}%"));
    let psnr = gain.bd_psnr_db.map(|db| format!("{db:+.2} dB"));
    format!("{} {}", or_dash(rate), or_dash(psnr))
}
