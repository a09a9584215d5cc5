//! `realmcast profile`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use frametime::{
    Architecture, Capture, Classification, LabelledStatistics, QualitySetting, Statistics,
    Variability, plot::svg_box_plots, text_box_plots,
};
use serde::Serialize;

use crate::{
    output::{self, BadInput, CommandResult, ExitStatus, Output},
    parsers,
    table::{Columns, or_dash, yes_or_no},
};

#[derive(Args)]
pub(crate) struct ProfileArguments {
    /// Realmcast's exports, lists of milliseconds, or captures from PresentMon, OCAT, FrameView,
    /// CapFrameX or MangoHud
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The process or session to take [default: the busiest but for the desktop compositor]
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// The setting that the game ran at, which the architecture is judged for
    #[arg(long, value_name = "good|fast", default_value = "good")]
    quality: QualitySetting,
    /// A capture of the same game at fast quality; the worse verdict of each kind then counts
    #[arg(long, value_name = "FILE", conflicts_with = "quality")]
    fast: Option<PathBuf>,
    /// Also draw the box plots in this file
    #[arg(long, value_name = "FILE.svg", value_parser = parsers::svg_file)]
    plot: Option<PathBuf>,
}

#[derive(Serialize)]
struct CaptureProfile {
    file: String,
    process: Option<String>,
    #[serde(flatten)]
    statistics: Statistics,
    /// The same, of the times for which frames were on the display.
    shown: Option<Statistics>,
    playable_good: bool,
    playable_fast: bool,
    variability: Variability,
    quality: QualitySetting,
    architecture: Architecture,
    cpu_gpu_correlation: Option<f64>,
    notes: Vec<String>,
}

/// A bad file does not cost the others their results, and one run names every bad file.
pub(crate) fn run(arguments: &ProfileArguments, output: Output) -> CommandResult {
    if arguments.fast.is_some() && arguments.files.len() > 1 {
        let message = "--fast goes with one FILE, the same game's capture at good quality";
        return Err(BadInput::of(message));
    }
    output::ensure_writable(arguments.plot.as_deref())?;
    let files = arguments.files.iter().map(|path| (path, arguments.quality));
    let files: Vec<_> =
        files.chain(arguments.fast.iter().map(|path| (path, QualitySetting::Fast))).collect();
    let mut profiles = Vec::new();
    for (path, quality) in &files {
        match Capture::read(path, arguments.process.as_deref()) {
            Ok(capture) => profiles.push(profile_of(path, capture, *quality)),
            Err(error) => eprintln!("error: {error}"),
        }
    }
    if let ([good, fast], Some(_)) = (&mut profiles[..], &arguments.fast) {
        let both = Classification::of_both(&good.statistics, &fast.statistics);
        good.architecture = both.architecture();
        fast.architecture = good.architecture;
    }
    if profiles.is_empty() {
        return Ok(ExitStatus::BadInput);
    }
    let labelled = |profile: &CaptureProfile| (label(profile, &profiles), profile.statistics);
    let plots: Vec<_> = profiles.iter().map(labelled).collect();
    let judged_at =
        if arguments.fast.is_some() { "both".to_owned() } else { arguments.quality.to_string() };
    output.print(&profiles, || describe(&profiles, &plots, &judged_at));
    output::write(arguments.plot.as_deref(), || {
        svg_box_plots(&plots, arguments.quality).context("the box plots cannot be drawn")
    })?;
    Ok(if profiles.len() == files.len() { ExitStatus::Success } else { ExitStatus::BadInput })
}

fn profile_of(path: &Path, capture: Capture, quality: QualitySetting) -> CaptureProfile {
    let statistics = Statistics::of(&capture.frame_ms).expect("a capture has finite frame times");
    CaptureProfile {
        file: path.display().to_string(),
        process: capture.process,
        statistics,
        shown: capture.shown,
        playable_good: statistics.is_playable(QualitySetting::Good),
        playable_fast: statistics.is_playable(QualitySetting::Fast),
        variability: statistics.variability(),
        quality,
        architecture: Classification::of(&statistics, quality).architecture(),
        cpu_gpu_correlation: capture.cpu_gpu_correlation,
        notes: capture.notes,
    }
}

/// Folders are left out where the files' own names tell them apart.
fn label(profile: &CaptureProfile, all: &[CaptureProfile]) -> String {
    let name = file_name(&profile.file);
    let is_unique = all.iter().filter(|other| file_name(&other.file) == name).count() == 1;
    let shown = if is_unique { name } else { profile.file.as_str() };
    shown.replace(char::is_control, "\u{fffd}")
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn describe(profiles: &[CaptureProfile], plots: &[LabelledStatistics], judged_at: &str) -> String {
    let decimal = |value: f64| format!("{value:.2}");
    let times = Columns::of(profiles)
        .column("FILE", |profile| label(profile, profiles))
        .column("PROCESS", |profile| or_dash(profile.process.as_ref()))
        .column("FRAMES", |profile| profile.statistics.frames)
        .column("P50 MS", |profile| decimal(profile.statistics.p50_ms))
        .column("P90 MS", |profile| decimal(profile.statistics.p90_ms))
        .column("IQR MS", |profile| decimal(profile.statistics.iqr_ms))
        .column("RANGE MS", |profile| decimal(profile.statistics.range_ms))
        .column("P90-P10 MS", |each| decimal(each.statistics.p90_ms - each.statistics.p10_ms))
        .column("SHOWN P90 MS", |profile| or_dash(profile.shown.map(|shown| decimal(shown.p90_ms))))
        .column("CPU-GPU CORRELATION", |profile| or_dash(profile.cpu_gpu_correlation.map(decimal)));
    let architecture = format!("ARCHITECTURE AT {}", judged_at.to_uppercase());
    let classes = Columns::of(profiles)
        .column("FILE", |profile| label(profile, profiles))
        .column("PLAYABLE AT GOOD", |profile| yes_or_no(profile.playable_good))
        .column("AT FAST", |profile| yes_or_no(profile.playable_fast))
        .column("VARIABILITY", |profile| &profile.variability)
        .column(&architecture, |profile| profile.architecture);
    let mut notes = Vec::new();
    for (profile, (label, _)) in profiles.iter().zip(plots) {
        notes.extend(profile.notes.iter().map(|note| format!("{label}: {note}")));
    }
    let sections = [times.render(), classes.render(), text_box_plots(plots), notes.join("\n")];
    sections.join("\n\n").trim_end().to_owned()
}
