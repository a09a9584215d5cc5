//! What is known of a device before it has any players.

use std::{sync::Arc, time::Instant};

use bus::{Bus, Route};
use content::Pack;
use itertools::Itertools;
use protocol::{
    Size,
    calls::orchestrator::{NodeReport, RecallCalibration, RememberCalibration},
    channel::{Controls, FromPage},
    cost::{Calibration, FRAME_INTERVAL, FrameCost},
    video::Quality,
};

use super::setup::CalibrationPolicy;
use crate::{
    HeadlessStream, HeadlessView, Pipeline, PipelineError, ViewConfig, offline,
    pipeline::PipelineResult,
};

/// Frames of each mode that compile its shaders and build the ground, and those that are then timed.
const UNTIMED_FRAMES: u32 = 3;
const TIMED_FRAMES: u32 = 7;

const SMALL: Size = Size::new(640, 360);

/// Without a calibrator, the estimate is that of the warm-up.
pub(super) async fn run(
    policy: CalibrationPolicy,
    bus: &Bus,
    node: &NodeReport,
    pipeline: &mut Pipeline,
    pack: &Arc<Pack>,
) -> PipelineResult<Calibration> {
    let warm = tokio::task::block_in_place(|| warm_up(pipeline, pack));
    let frames = unless_refused(warm, pipeline)?.unwrap_or_default();
    let (CalibrationPolicy::Once(calibrate) | CalibrationPolicy::Always(calibrate)) = policy else {
        return Ok(Calibration { score: None, frames });
    };
    let key = identity(pipeline, node);
    if matches!(policy, CalibrationPolicy::Once(_))
        && let Ok(Some(known)) = bus.call(Route::Any, RecallCalibration { key }).await
    {
        tracing::info!(known.score, "the farm remembers this device");
        return Ok(known);
    }
    tracing::info!("calibrating the device, which takes a few seconds");
    let measured = tokio::task::block_in_place(|| calibrate(pipeline, pack));
    // A view that fell back to software says nothing of the devices that are like this one.
    let is_hardware = pipeline.encoders.best().config.kind.is_hardware();
    let is_typical = |frame: &FrameCost| frame.hardware_encoder_ms.is_some() == is_hardware;
    let measured = unless_refused(measured, pipeline)?;
    let Some(calibration) = measured.filter(|it| it.frames.iter().all(is_typical)) else {
        tracing::warn!("the encoder had no session to calibrate with");
        return Ok(Calibration { score: None, frames });
    };
    tracing::info!(calibration.score, "the device is calibrated");
    let replaces = matches!(policy, CalibrationPolicy::Always(_));
    let remember = RememberCalibration { key, calibration: calibration.clone(), replaces };
    if !matches!(bus.call(Route::Any, remember).await, Ok(true)) {
        tracing::warn!("the calibration could not be stored, and will run again");
    }
    Ok(calibration)
}

/// Another program may have taken every session, and may give them back. That is no reason not to start.
fn unless_refused<T>(outcome: PipelineResult<T>, pipeline: &Pipeline) -> PipelineResult<Option<T>> {
    match outcome {
        Err(PipelineError::Codec(_)) if pipeline.encoders.refusal().is_some() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// All GPUs of a model are alike. A software device is named alike on any processor, so it goes
/// by its label too.
fn identity(pipeline: &Pipeline, node: &NodeReport) -> [u8; 32] {
    let adapter = pipeline.renderer.gpu().report();
    let own = adapter.software.then_some((&node.device, node.host.cores));
    let device = (&adapter.name, adapter.api, &adapter.driver, own);
    let encoder = pipeline.encoders.best();
    let encoding = (encoder.config.kind.name(), encoder.frame_path());
    let all = (device, encoding, env!("CARGO_PKG_VERSION"), node.pack);
    protocol::sha256(format!("{all:?}").as_bytes())
}

/// Compiles the shaders, which the first player would otherwise wait for, and gives a typical frame
/// of a few modes from turning around where players arrive.
///
/// A software device would take seconds over the finer presets, which few of its players use.
fn warm_up(pipeline: &mut Pipeline, pack: &Arc<Pack>) -> PipelineResult<Vec<FrameCost>> {
    let (qualities, large) = match pipeline.renderer.gpu().report().software {
        true => (&[Quality::Low][..], Size::new(960, 540)),
        false => (&Quality::ALL[..], Size::new(1920, 1080)),
    };
    let start = Instant::now();
    let snapshot = Arc::new(offline::replica(pack, start).snapshot());
    let measure = |(quality, size): (Quality, Size)| {
        let config = ViewConfig::headless(offline::SEAT, quality, size, start);
        let codec = pipeline.encoders.best().config.kind.codec();
        let stream = HeadlessStream::new(&pipeline.encoders, codec);
        let mut headless =
            HeadlessView::new(config, snapshot.clone(), stream, start).with_audio(start);
        let mut costs = Vec::new();
        for frame in 0..UNTIMED_FRAMES + TIMED_FRAMES {
            let now = start + FRAME_INTERVAL * frame;
            let controls = Controls { yaw: frame as f32 * 0.05, ..Controls::default() };
            headless.view.handle_message(FromPage::Controls(controls), now);
            let cost = headless.next_frame(&mut pipeline.renderer, now)?.at_full_bitrate();
            costs.extend((frame >= UNTIMED_FRAMES).then_some(cost));
        }
        costs.sort_by(|a, b| a.frame_ms.total_cmp(&b.frame_ms));
        Ok(costs[costs.len() / 2])
    };
    qualities.iter().copied().cartesian_product([SMALL, large]).map(measure).collect()
}
