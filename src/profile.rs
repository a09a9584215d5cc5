//! `realmcast profile`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use frametime::{
    Architecture, Capture, CaptureError, Classification, Setting, Statistics, Variability,
    text_box_plots,
};
use serde::Serialize;

use crate::output::{self, BadInput, Output, Verdict, table};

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
    quality: Setting,
    /// A capture of the same game at fast quality; the worse verdict of each kind then counts
    #[arg(long, value_name = "FILE", conflicts_with = "quality")]
    fast: Option<PathBuf>,
    /// Also draw the box plots in this file
    #[arg(long, value_name = "FILE.svg", value_parser = crate::cli::svg_file)]
    plot: Option<PathBuf>,
}

#[derive(Serialize)]
struct Profile {
    file: String,
    process: Option<String>,
    #[serde(flatten)]
    statistics: Statistics,
    playable_good: bool,
    playable_fast: bool,
    variability: Variability,
    quality: Setting,
    architecture: Architecture,
    cpu_gpu_correlation: Option<f64>,
    notes: Vec<String>,
}

/// A bad file does not cost the others their results, and one run names every bad file.
pub(crate) fn run(arguments: &ProfileArguments, output: Output) -> anyhow::Result<Verdict> {
    if arguments.fast.is_some() && arguments.files.len() > 1 {
        return Err(BadInput::of(
            "--fast goes with one FILE, the same game's capture at good quality",
        ));
    }
    output::ensure_writable(arguments.plot.as_deref())?;
    let files = arguments.files.iter().map(|path| (path, arguments.quality));
    let files: Vec<_> =
        files.chain(arguments.fast.iter().map(|path| (path, Setting::Fast))).collect();
    let mut profiles = Vec::new();
    for (path, quality) in &files {
        match profile_of(path, arguments.process.as_deref(), *quality) {
            Ok(profile) => profiles.push(profile),
            Err(error) => eprintln!("error: {error}"),
        }
    }
    if let ([good, fast], Some(_)) = (&mut profiles[..], &arguments.fast) {
        let architecture =
            Classification::of_both(&good.statistics, &fast.statistics).architecture();
        (good.architecture, fast.architecture) = (architecture, architecture);
    }
    if profiles.is_empty() {
        return Ok(Verdict::BadInput);
    }
    let plots = labelled(&profiles);
    let judged_at =
        if arguments.fast.is_some() { "both".to_owned() } else { arguments.quality.to_string() };
    output.print(&profiles, || for_people(&profiles, &plots, &judged_at));
    if let Some(path) = &arguments.plot {
        let svg = loadtest::svg_box_plots(&plots, arguments.quality)
            .context("the box plots cannot be drawn")?;
        output::write(path, svg)?;
    }
    Ok(if profiles.len() == files.len() { Verdict::Passed } else { Verdict::BadInput })
}

fn profile_of(
    path: &Path,
    process: Option<&str>,
    quality: Setting,
) -> Result<Profile, CaptureError> {
    let capture = Capture::read(path, process)?;
    let statistics = Statistics::of(&capture.frame_ms).expect("a capture has finite frame times");
    Ok(Profile {
        file: path.display().to_string(),
        process: capture.process,
        statistics,
        playable_good: statistics.is_playable(Setting::Good),
        playable_fast: statistics.is_playable(Setting::Fast),
        variability: statistics.variability(),
        quality,
        architecture: Classification::of(&statistics, quality).architecture(),
        cpu_gpu_correlation: capture.cpu_gpu_correlation,
        notes: capture.notes,
    })
}

/// Folders are left out where the files' own names tell them apart.
fn labelled(profiles: &[Profile]) -> Vec<(String, Statistics)> {
    let label = |file: &str| {
        let name = file_name(file);
        let namesakes = profiles.iter().filter(|other| file_name(&other.file) == name).count();
        let shown = if namesakes == 1 { name } else { file };
        shown.replace(char::is_control, "\u{fffd}")
    };
    profiles.iter().map(|profile| (label(&profile.file), profile.statistics)).collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn for_people(profiles: &[Profile], plots: &[(String, Statistics)], judged_at: &str) -> String {
    let mut figures = Vec::new();
    let mut verdicts = Vec::new();
    let mut notes = Vec::new();
    let answer = |yes: bool| String::from(if yes { "yes" } else { "no" });
    for (profile, (label, statistics)) in profiles.iter().zip(plots) {
        figures.push([
            label.clone(),
            profile.process.as_deref().unwrap_or("-").to_owned(),
            statistics.frames.to_string(),
            format!("{:.2}", statistics.p50_ms),
            format!("{:.2}", statistics.p90_ms),
            format!("{:.2}", statistics.iqr_ms),
            format!("{:.2}", statistics.range_ms),
            format!("{:.2}", statistics.p90_ms - statistics.p10_ms),
            profile.cpu_gpu_correlation.map_or_else(|| "-".to_owned(), |r| format!("{r:.2}")),
        ]);
        verdicts.push([
            label.clone(),
            answer(profile.playable_good),
            answer(profile.playable_fast),
            profile.variability.to_string(),
            profile.architecture.to_string(),
        ]);
        for note in &profile.notes {
            notes.push(format!("{label}: {note}"));
        }
    }
    let architecture = format!("ARCHITECTURE AT {}", judged_at.to_uppercase());
    let figure_names = [
        "FILE",
        "PROCESS",
        "FRAMES",
        "P50 MS",
        "P90 MS",
        "IQR MS",
        "RANGE MS",
        "P90-P10 MS",
        "CPU-GPU CORRELATION",
    ];
    let verdict_names =
        ["FILE", "PLAYABLE AT GOOD", "AT FAST", "VARIABILITY", architecture.as_str()];
    let sections = [
        table(Some(figure_names), figures),
        table(Some(verdict_names), verdicts),
        text_box_plots(plots),
        notes.join("\n"),
    ];
    sections.join("\n\n").trim_end().to_owned()
}
