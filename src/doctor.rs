//! `realmcast doctor`.

use std::{path::PathBuf, sync::Arc};

use clap::Args;
use content::Pack;
use loadtest::bench::{self, Capacity};
use render_node::{Check, Diagnosis, EncoderPool, Pipeline};
use renderer::{Gpu, Renderer, Techniques};
use serde::Serialize;

use crate::output::{BadInput, Output, Verdict, table};

#[derive(Args)]
pub(crate) struct DoctorArguments {
    /// The adapter to try: its index, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// A content pack to count players for, instead of the bundled game
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    /// Leave out the score and the players, which take a few seconds
    #[arg(long)]
    quick: bool,
    /// Instead of counting players, stream through each hardware encoder, or else the best there is
    #[arg(long)]
    exercise: bool,
}

#[derive(Serialize)]
struct Findings {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    score: Option<u32>,
    capacity: Vec<Capacity>,
    checks: Vec<Check>,
}

pub(crate) fn run(arguments: &DoctorArguments, output: Output) -> anyhow::Result<Verdict> {
    let pack = arguments.content.as_deref().map(crate::tools::read_pack).transpose();
    let pack = pack.map_err(BadInput::of)?;
    let pack = &Arc::new(pack.unwrap_or_else(Pack::bundled));
    let gpu = &Gpu::open(arguments.adapter.as_deref())?;
    let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
    let diagnosis = render_node::diagnose(&mut renderer);
    let mut usable: Vec<_> =
        diagnosis.encoders.iter().filter_map(|one| one.working.clone()).collect();
    let has_encoder = !usable.is_empty();
    let mut findings =
        Findings { diagnosis, score: None, capacity: Vec::new(), checks: Vec::new() };
    if arguments.exercise {
        let hardware = usable.iter().filter(|one| one.config.kind.is_hardware()).count();
        usable.truncate(hardware.max(1));
        findings.checks = render_node::exercise(gpu, pack, &usable);
    } else if has_encoder && !arguments.quick {
        let mut pipeline = Pipeline { renderer, encoders: EncoderPool::new(usable) };
        let calibration = bench::calibrate(&mut pipeline, pack)?;
        let capacity = |frame| bench::capacity(frame, &pipeline);
        findings.capacity = calibration.frames.iter().map(capacity).collect();
        findings.score = calibration.score;
    }
    output.print(&findings, || describe(&findings));
    Ok(Verdict::passed_if(has_encoder && findings.checks.iter().all(|check| check.passed)))
}

fn describe(Findings { diagnosis, score, capacity, checks }: &Findings) -> String {
    let adapters = diagnosis.adapters.iter().map(|adapter| {
        let kind = if adapter.software { "software" } else { "GPU" };
        [
            adapter.index.to_string(),
            adapter.name.clone(),
            format!("{:?}", adapter.api),
            kind.to_owned(),
            adapter.driver.clone(),
        ]
    });
    let encoders = diagnosis.encoders.iter().map(|encoder| {
        [encoder.name, if encoder.usable { "yes" } else { "no" }, &encoder.reason]
            .map(str::to_owned)
    });
    let presets = capacity.iter().map(|preset| {
        [
            preset.quality.to_string(),
            format!("{}x{}", preset.width, preset.height),
            format!("{:.1}", preset.cpu_ms_per_frame),
            preset.players.to_string(),
        ]
    });
    let mut parts = vec![
        table(Some(["INDEX", "ADAPTER", "API", "KIND", "DRIVER"]), adapters),
        format!("With {}:", diagnosis.chosen),
        table(Some(["ENCODER", "USABLE", "REASON"]), encoders),
    ];
    if let Some(score) = score {
        parts.push(format!("It scores {score} in the maze. At 30 frames a second it should hold:"));
        parts.push(table(Some(["PRESET", "SIZE", "CPU MS A FRAME", "PLAYERS"]), presets));
    }
    if !checks.is_empty() {
        let rows = checks.iter().map(|check| {
            let result = if check.passed { "passed" } else { "FAILED" };
            [check.encoder, check.name, result, &check.detail].map(str::to_owned)
        });
        parts.push(table(Some(["ENCODER", "CHECK", "RESULT", "DETAIL"]), rows));
    }
    parts.join("\n\n")
}
