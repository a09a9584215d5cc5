//! `realmcast loadtest`.

use std::{io::IsTerminal, num::NonZeroU32, path::PathBuf, time::Duration};

use anyhow::Context;
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use loadtest::{
    LinkPlan, LoadTest, LoadTestError, LoadTestResults, Scenario, TimelinePoint, html_report,
};
use protocol::{
    Size,
    api::Receipt,
    limits::ZONE_ENTITIES,
    video::{FRAME_RATES, Quality},
};

use crate::{
    options::{EndpointOptions, GlobalOptions},
    output::{self, BadInput, CommandResult, ExitStatus, Output},
    parsers,
    signals::ShutdownSignals,
    table::fields,
};

const MAX_PLAYERS: usize = ZONE_ENTITIES / 2;

#[derive(Args)]
pub(crate) struct LoadTestArguments {
    #[command(flatten)]
    server: EndpointOptions,
    /// Go on when a world is lost, if another takes its place within this time
    #[arg(long = "patience", value_name = "D", value_parser = parsers::duration)]
    failover_timeout: Option<Duration>,
    /// battle, boss, crowd, churn, fill, market, adventure, or a TOML file
    #[arg(long, value_name = "NAME", default_value = "battle")]
    scenario: String,
    /// Players without a picture [default: the scenario's, or 0 with --viewers]
    #[arg(long, value_name = "N")]
    bots: Option<usize>,
    /// Players who receive video [default: the scenario's]
    #[arg(long, value_name = "N")]
    viewers: Option<usize>,
    /// How many of the viewers decode it [default: all]
    #[arg(long, value_name = "N")]
    decode: Option<usize>,
    /// How long to measure once all have joined
    #[arg(long, value_name = "D", value_parser = duration)]
    duration: Option<Duration>,
    /// Over how long they join
    #[arg(long, value_name = "D", value_parser = duration)]
    ramp: Option<Duration>,
    /// Lays out the field, and sets the bots' choices
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The picture that viewers ask for
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// low, medium or high
    #[arg(long, value_name = "Q")]
    quality: Option<Quality>,
    /// The frames a second that viewers ask for, from 15 to 120
    #[arg(long, value_name = "N", value_parser = frame_rate)]
    fps: Option<u32>,
    /// The viewers' own cap on their video, in kbit/s
    #[arg(long, value_name = "N")]
    max_kbps: Option<NonZeroU32>,
    /// Viewers ask for smooth motion, however short their bandwidth is
    #[arg(long)]
    no_holding: bool,
    /// Put each viewer behind a link that follows this JSON trace of capacity and latency
    #[arg(long, value_name = "TRACE")]
    link: Option<PathBuf>,
    /// How far into the trace each link begins
    #[arg(long, value_name = "D", value_parser = duration)]
    link_start: Option<Duration>,
    /// What each viewer's link loses in each direction, as 0.02 or 2%
    #[arg(long, value_name = "P", value_parser = LinkPlan::parse_loss)]
    loss: Option<f64>,
    /// Add this to the round trip of each viewer's link
    #[arg(long, value_name = "D", value_parser = delay)]
    delay: Option<Duration>,
    /// Fail past a figure, such as action_p99_ms=100; repeat it for several
    #[arg(long, value_name = "NAME=VALUE")]
    threshold: Vec<String>,
    /// Save what each viewer saw as an MP4 file in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Write what each bot last saw confirmed, for `admin audit --receipts`
    #[arg(long, value_name = "FILE")]
    receipts: Option<PathBuf>,
    /// Write a report with charts
    #[arg(long, global = true, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<LoadTestCommand>,
}

#[derive(Subcommand)]
enum LoadTestCommand {
    /// Combine the --json results of testers that ran together
    Merge {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
}

fn frame_rate(text: &str) -> Result<u32, String> {
    let (least, most) = FRAME_RATES.into_inner();
    let fps = text.parse().ok().filter(|fps| FRAME_RATES.contains(fps));
    fps.ok_or_else(|| format!("use a whole number from {least} to {most}"))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text).ok().filter(|time| *time <= Scenario::LONGEST);
    duration.ok_or("write a duration like 30s or 5m")
}

fn delay(text: &str) -> Result<Duration, String> {
    let delay = humantime::parse_duration(text).map_err(|_| "write a delay like 40ms")?;
    LinkPlan::checked_delay(delay)
}

pub(crate) async fn run(arguments: LoadTestArguments, global: &GlobalOptions) -> CommandResult {
    output::ensure_writable(arguments.report.as_deref())?;
    let (results, receipts) = match &arguments.command {
        Some(LoadTestCommand::Merge { .. }) if arguments.receipts.is_some() => {
            return Err(BadInput::of("--receipts is for a test, and results hold none to merge"));
        }
        Some(LoadTestCommand::Merge { files }) => (merge(files)?, Vec::new()),
        None => test(&arguments, global).await?,
    };
    Output { json: global.json }.print(&results.to_json(), || fields(&results.summary()));
    write_receipts(&arguments, &receipts)?;
    output::write(arguments.report.as_deref(), || Ok(html_report(&results)))?;
    if let Some(bottleneck) = results.bottleneck() {
        eprintln!("warning: {bottleneck}");
    }
    Ok(ExitStatus::success_if(results.missed().is_empty()))
}

fn write_receipts(arguments: &LoadTestArguments, receipts: &[Receipt]) -> anyhow::Result<()> {
    let json = || anyhow::Ok(serde_json::to_string_pretty(receipts)? + "\n");
    output::write(arguments.receipts.as_deref(), json)
}

async fn test(
    arguments: &LoadTestArguments,
    global: &GlobalOptions,
) -> anyhow::Result<(LoadTestResults, Vec<Receipt>)> {
    let scenario = scenario(arguments)?;
    let link = scenario.link_plan().map_err(BadInput::of)?;
    if link.is_emulated() && scenario.viewers == 0 {
        return Err(BadInput::of("--link, --loss and --delay apply to viewers; add --viewers N"));
    }
    if scenario.link.is_none() && !scenario.link_start.is_zero() {
        return Err(BadInput::of("--link-start is a time in a trace; add --link TRACE"));
    }
    output::ensure_folder(arguments.record.as_deref())?;
    // A test that never reaches its server must not leave an earlier one's receipts in the file.
    write_receipts(arguments, &[])?;
    let seconds = (scenario.ramp() + scenario.duration).as_secs() + 1;
    let endpoint = arguments.server.endpoint()?;
    let secret = global.cluster_secret().find()?;
    let options = loadtest::TestOptions {
        record: arguments.record.clone(),
        keeps_receipts: arguments.receipts.is_some(),
        reconnect_timeout: arguments.failover_timeout,
    };
    let test = LoadTest::connect(endpoint, &secret, scenario, link, options).await;
    let test = test.map_err(|error| match error {
        LoadTestError::NotInPack { .. } => BadInput::of(error),
        error => error.into(),
    })?;
    let bar = ProgressBar::new(seconds).with_style(ProgressStyle::with_template("{bar:20} {msg}")?);
    let show = |point: &TimelinePoint| match std::io::stderr().is_terminal() {
        true => bar.clone().with_position(point.at as u64).set_message(progress(point)),
        false => eprintln!("{}", progress(point)),
    };
    let signals = ShutdownSignals::watch()?;
    let outcome = test.run(&signals.shutdown, show).await;
    bar.finish_and_clear();
    Ok(outcome)
}

fn scenario(arguments: &LoadTestArguments) -> anyhow::Result<Scenario> {
    let mut scenario = Scenario::named(&arguments.scenario).map_err(BadInput::of)?;
    scenario.bots = arguments.bots.or(arguments.viewers.map(|_| 0)).unwrap_or(scenario.bots);
    scenario.viewers = arguments.viewers.unwrap_or(scenario.viewers);
    scenario.decode = arguments.decode.or(scenario.decode);
    scenario.duration = arguments.duration.unwrap_or(scenario.duration);
    scenario.ramp = arguments.ramp.or(scenario.ramp);
    scenario.seed = arguments.seed.unwrap_or(scenario.seed);
    scenario.size = arguments.size.unwrap_or(scenario.size);
    scenario.quality = arguments.quality.map_or(scenario.quality, Into::into);
    scenario.fps = arguments.fps.unwrap_or(scenario.fps);
    scenario.max_kbps = arguments.max_kbps.or(scenario.max_kbps);
    scenario.holding &= !arguments.no_holding;
    scenario.link = arguments.link.clone().or(scenario.link);
    scenario.link_start = arguments.link_start.unwrap_or(scenario.link_start);
    scenario.loss = arguments.loss.unwrap_or(scenario.loss);
    scenario.delay = arguments.delay.unwrap_or(scenario.delay);
    for threshold in &arguments.threshold {
        let set = scenario.thresholds.set(threshold);
        set.map_err(|error| BadInput::of(format!("--threshold {threshold}: {error}")))?;
    }
    if !(1..=MAX_PLAYERS).contains(&scenario.bots.saturating_add(scenario.viewers)) {
        return Err(BadInput::of(format!("a test needs from 1 to {MAX_PLAYERS} bots and viewers")));
    }
    Ok(scenario)
}

fn progress(point: &TimelinePoint) -> String {
    let gauge = |name: &str, value: Option<f64>| value.map(|value| format!("  {name} {value:.1}"));
    let count = |name: &str, count: u64| (count > 0).then(|| format!("  {name} {count}"));
    let parts = [
        count("queued", point.queued as u64),
        count("trades", point.trades),
        count("quests", point.quests),
        gauge("action p99 ms", point.action_p99_ms),
        gauge("tick p99 ms", point.tick_p99_ms),
        gauge("fps", point.fps_p50),
        gauge("link kbit/s", point.capacity_kbps),
        gauge("received", point.received_kbps),
    ];
    let parts: String = parts.into_iter().flatten().collect();
    let TimelinePoint { at, bots, viewers, errors, .. } = point;
    format!("{at:>4.0} s  bots {bots}  viewers {viewers}  errors {errors}{parts}")
}

fn merge(files: &[PathBuf]) -> anyhow::Result<LoadTestResults> {
    let mut all = files.iter().map(|path| {
        let why = "is not the output of `realmcast loadtest --json`";
        LoadTestResults::from_json(&output::read_text(path)?)
            .map_err(|error| BadInput::of(format!("{} {why}: {error}", path.display())))
    });
    let mut merged = all.next().context("there is nothing to merge")??;
    for results in all {
        merged.merge(results?);
    }
    Ok(merged)
}
