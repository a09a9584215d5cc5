//! `realmcast pack`: bin-packing recorded sessions onto devices.

use std::path::{Path, PathBuf};

use clap::Args;
use frametime::Capture;
use orchestrator::placement::{self, Load, PackingPlan, Risk};
use serde_json::json;

use crate::{
    output::{BadInput, CommandResult, Output},
    table::table,
};

#[derive(Args)]
pub(crate) struct PackArguments {
    /// Frame times, one file for each session, with their first rows at the same moment
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The time that a device has for one frame of all its sessions
    #[arg(long, value_name = "MS", default_value = "33.3", value_parser = budget, allow_negative_numbers = true)]
    budget_ms: f32,
    /// The share of frames that may be late, such as 0.01 or 1%
    #[arg(long, value_name = "P", default_value = "1%", allow_negative_numbers = true)]
    risk: Risk,
    /// The process to read, in captures of several [default: the busiest]
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
}

fn budget(text: &str) -> Result<f32, &'static str> {
    let budget = text.parse::<f32>().ok().filter(|budget| budget.is_finite() && *budget > 0.0);
    budget.ok_or("write a number of milliseconds above 0, such as 33.3")
}

pub(crate) fn run(arguments: PackArguments, output: Output) -> CommandResult {
    let PackArguments { files, budget_ms, risk, process } = arguments;
    let sessions = files.iter().map(|file| read(file, process.as_deref()));
    let sessions = sessions.collect::<anyhow::Result<Vec<_>>>()?;
    let frames = sessions.iter().map(Vec::len).max().unwrap_or(0);
    if let Some(short) = sessions.iter().position(|session| session.len() < frames) {
        eprintln!(
            "warning: {} has {} frames and the longest file has {frames}; shorter files are repeated",
            files[short].display(),
            sessions[short].len()
        );
    }

    let plan = placement::pack(&sessions, budget_ms, risk);
    for &session in &plan.oversized {
        eprintln!(
            "warning: {} alone is over {budget_ms} ms in more than {risk} of its frames; it has a device to itself",
            files[session].display()
        );
    }
    let each = |measure: fn(&Load) -> f32| -> Vec<f64> {
        plan.loads.iter().map(measure).map(rounded).collect()
    };
    let result = json!({
        "devices": plan.devices,
        "mean_ms": each(Load::mean),
        "late_share": each(Load::late_share),
        "oversized": plan.oversized,
        "frames": frames,
        "devices_by_mean": rounded(plan.devices_by_mean),
        "devices_by_peak": plan.devices_by_peak,
    });
    output.succeed(&result, || describe(&plan, &files))
}

fn read(file: &Path, process: Option<&str>) -> anyhow::Result<Vec<f32>> {
    let capture = Capture::read(file, process).map_err(BadInput::of)?;
    for note in &capture.notes {
        eprintln!("note: {}: {note}", file.display());
    }
    Ok(capture.aligned_ms.iter().map(|ms| *ms as f32).collect())
}

fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e5).round() / 1e5
}

fn describe(plan: &PackingPlan, files: &[PathBuf]) -> String {
    let mut rows = vec![["device", "mean ms", "late", "files"].map(str::to_owned)];
    for (device, (sessions, load)) in plan.devices.iter().zip(&plan.loads).enumerate() {
        let mean = format!("{:.1}", load.mean());
        let late = format!("{:.2}%", load.late_share() * 100.0);
        let mut first_row = Some([device.to_string(), mean, late]);
        for &session in sessions {
            let [device, mean, late] = first_row.take().unwrap_or_default();
            rows.push([device, mean, late, files[session].display().to_string()]);
        }
    }
    format!(
        "{}\n\nDevices: {}. The means alone need {:.1}, and reserving each peak takes {}.",
        table(rows),
        plan.devices.len(),
        plan.devices_by_mean,
        plan.devices_by_peak
    )
}
