//! `realmcast doctor`.

use std::{path::PathBuf, sync::Arc};

use calibration::Capacity;
use clap::Args;
use content::Pack;
use render_node::{Diagnosis, EncoderCheck, EncoderPool, Pipeline};
use renderer::{Gpu, Renderer, Techniques};
use serde::Serialize;

use crate::{
    content_pack::read_pack,
    output::{BadInput, CommandResult, ExitStatus, Output},
    table::{Columns, yes_or_no},
};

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
struct DoctorReport {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    score: Option<u32>,
    capacity: Vec<Capacity>,
    checks: Vec<EncoderCheck>,
}

pub(crate) fn run(arguments: &DoctorArguments, output: Output) -> CommandResult {
    let pack = arguments.content.as_deref().map(read_pack).transpose();
    let pack = pack.map_err(BadInput::of)?;
    let pack = &Arc::new(pack.unwrap_or_else(Pack::bundled));
    let gpu = &Gpu::open(arguments.adapter.as_deref())?;
    let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
    let diagnosis = render_node::diagnose(&mut renderer);
    let mut usable: Vec<_> =
        diagnosis.encoders.iter().filter_map(|one| one.working.clone()).collect();
    let has_encoder = !usable.is_empty();
    let mut report =
        DoctorReport { diagnosis, score: None, capacity: Vec::new(), checks: Vec::new() };
    if arguments.exercise {
        let hardware = usable.iter().filter(|one| one.config.kind.is_hardware()).count();
        usable.truncate(hardware.max(1));
        report.checks = render_node::exercise(gpu, pack, &usable);
    } else if has_encoder && !arguments.quick {
        let mut pipeline = Pipeline { renderer, encoders: EncoderPool::new(usable) };
        let calibration = calibration::calibrate(&mut pipeline, pack)?;
        let capacity = |frame| calibration::capacity(frame, &pipeline);
        report.capacity = calibration.frames.iter().map(capacity).collect();
        report.score = calibration.score;
    }
    output.print(&report, || describe(&report));
    Ok(ExitStatus::success_if(has_encoder && report.checks.iter().all(|check| check.passed)))
}

fn describe(DoctorReport { diagnosis, score, capacity, checks }: &DoctorReport) -> String {
    let adapters = Columns::of(&diagnosis.adapters)
        .column("INDEX", |adapter| adapter.index)
        .column("ADAPTER", |adapter| &adapter.name)
        .column("API", |adapter| format!("{:?}", adapter.api))
        .column("KIND", |adapter| if adapter.software { "software" } else { "GPU" })
        .column("DRIVER", |adapter| &adapter.driver);
    let encoders = Columns::of(&diagnosis.encoders)
        .column("ENCODER", |encoder| encoder.name)
        .column("USABLE", |encoder| yes_or_no(encoder.usable))
        .column("REASON", |encoder| &encoder.reason);
    let mut parts =
        vec![adapters.render(), format!("With {}:", diagnosis.chosen), encoders.render()];
    if let Some(score) = score {
        let presets = Columns::of(capacity)
            .column("PRESET", |preset| preset.quality)
            .column("SIZE", |preset| format!("{}x{}", preset.width, preset.height))
            .column("CPU MS A FRAME", |preset| format!("{:.1}", preset.cpu_ms_per_frame))
            .column("PLAYERS", |preset| preset.players);
        parts.push(format!("It scores {score} in the maze. At 30 frames a second it should hold:"));
        parts.push(presets.render());
    }
    if !checks.is_empty() {
        let checks = Columns::of(checks)
            .column("ENCODER", |check| check.encoder)
            .column("CHECK", |check| check.name)
            .column("RESULT", |check| if check.passed { "passed" } else { "FAILED" })
            .column("DETAIL", |check| &check.detail);
        parts.push(checks.render());
    }
    parts.join("\n\n")
}
