//! `realmcast doctor`.

use std::{path::PathBuf, sync::Arc};

use clap::Args;
use content::Pack;
use loadtest::bench::{self, Capacity};
use render_node::{Diagnosis, Gpu, Renderer, Studio, Techniques};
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
}

#[derive(Serialize)]
struct Findings {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    score: Option<u32>,
    capacity: Vec<Capacity>,
}

pub(crate) fn run(arguments: &DoctorArguments, output: Output) -> anyhow::Result<Verdict> {
    let pack = arguments.content.as_deref().map(crate::tools::read_pack).transpose();
    let pack = pack.map_err(BadInput::of)?;
    let gpu = &Gpu::open(arguments.adapter.as_deref())?;
    let diagnosis = render_node::diagnose(gpu);
    let best = diagnosis.encoders.iter().find(|encoder| encoder.usable).map(|best| best.backend);
    let mut findings = Findings { diagnosis, score: None, capacity: Vec::new() };
    if let Some(backend) = best.filter(|_| !arguments.quick) {
        let pack = &Arc::new(pack.unwrap_or_else(Pack::bundled));
        let renderer = &mut Renderer::new(gpu, pack, Techniques::best_for(gpu));
        let calibration = bench::calibrate(&mut Studio { gpu, renderer, backend, pack })?;
        let capacity = |frame| bench::capacity(frame, gpu.report().software);
        findings.capacity = calibration.frames.iter().map(capacity).collect();
        findings.score = calibration.score;
    }
    output.print(&findings, || describe(&findings));
    Ok(Verdict::passed_if(best.is_some()))
}

fn describe(Findings { diagnosis, score, capacity }: &Findings) -> String {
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
    parts.join("\n\n")
}
