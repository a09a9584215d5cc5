//! Rating a device: its score in the maze, and what views of a realm's own content cost on it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use content::Pack;
use protocol::{
    Size,
    cost::{Calibration, CpuPart, FRAME_INTERVAL, FrameCost, milliseconds},
    video::Quality,
};
use render_node::{HeadlessStream, Pipeline, PipelineError};
use serde::Serialize;

use crate::{Battle, score::device_score};

/// The ramp's last step. More views than this cost no more each.
const MOST_VIEWS: usize = 8;

/// Rounds in which new views build their ground, and the most that are then timed.
const WARM_UP_ROUNDS: usize = 1;
const TIMED_ROUNDS: usize = 10;

/// The time after which a mode's ramp takes no further round.
const TIME_LIMIT: Duration = Duration::from_millis(600);

#[derive(Debug, Serialize)]
pub struct Capacity {
    pub quality: Quality,
    pub width: u32,
    pub height: u32,
    pub cpu_ms_per_frame: f64,
    pub players: usize,
}

/// A [`render_node::Calibrator`].
pub fn calibrate(pipeline: &mut Pipeline, pack: &Arc<Pack>) -> Result<Calibration, PipelineError> {
    let (small, large) = match pipeline.renderer.gpu().report().software {
        true => (Size::new(640, 360), vec![(Quality::Low, Size::new(960, 540))]),
        false => (Size::new(1280, 720), Quality::ALL.map(|it| (it, Size::new(1920, 1080))).into()),
    };
    let mut modes: Vec<_> = Quality::ALL.map(|it| (it, small)).into_iter().chain(large).collect();
    modes.sort_by_key(|(quality, _)| *quality);
    let score = Some(device_score(pipeline)?);
    let mut battle = Battle::at_start(pack, MOST_VIEWS);
    let frames =
        modes.into_iter().map(|(quality, size)| ramp(pipeline, &mut battle, quality, size));
    Ok(Calibration { score, frames: frames.collect::<Result<_, _>>()? })
}

/// The players that a device should hold at 30 frames a second, if all had frames like this.
pub fn capacity(frame: &FrameCost, pipeline: &Pipeline) -> Capacity {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let is_software = pipeline.renderer.gpu().report().software;
    // One thread draws all of a node's views.
    let drawing_ms =
        frame.cpu_ms[CpuPart::Animation as usize] + frame.cpu_ms[CpuPart::Drawing as usize];
    let drawn = (milliseconds(FRAME_INTERVAL) / drawing_ms) as usize;
    let sessions = pipeline.encoders.refusal().map_or(usize::MAX, |refusal| refusal.sessions);
    Capacity {
        quality: frame.quality,
        width: frame.size[0],
        height: frame.size[1],
        cpu_ms_per_frame: (f64::from(frame.total_cpu_ms()) * 1000.0).round() / 1000.0,
        players: orchestrator::room_when_idle(frame, is_software, cores).min(drawn).min(sessions),
    }
}

/// Doubles the views until the device is full or its encoder refuses one, and gives the last step's
/// mean frame. Views share poses and crowd each other out of the caches, so one alone would be no guide.
fn ramp(
    pipeline: &mut Pipeline,
    battle: &mut Battle,
    quality: Quality,
    size: Size,
) -> Result<FrameCost, PipelineError> {
    let began = Instant::now();
    let mut views = Vec::new();
    let mut wanted = if quality == Quality::Low { 2 } else { 1 };
    loop {
        for number in views.len()..wanted {
            let best = pipeline.encoders.best().config.kind;
            let stream = HeadlessStream::new(&pipeline.encoders, best.codec());
            let mut view = battle.view(number, quality, size, stream).with_audio(battle.now);
            let is_refused = match battle.frame(number, &mut view, &mut pipeline.renderer) {
                Ok(frame) => frame.video.is_some_and(|video| video.encoder != best),
                Err(PipelineError::Codec(_)) if number > 0 => true,
                Err(error) => return Err(error),
            };
            // The first view takes whichever encoder it can get.
            if is_refused && number > 0 {
                break;
            }
            views.push(view);
        }
        let mut frames = Vec::new();
        for round in 0..WARM_UP_ROUNDS + TIMED_ROUNDS {
            battle.step();
            for (number, view) in views.iter_mut().enumerate() {
                let cost = battle.frame(number, view, &mut pipeline.renderer)?.at_full_bitrate();
                frames.extend((round >= WARM_UP_ROUNDS).then_some(cost));
            }
            if round > WARM_UP_ROUNDS && began.elapsed() > TIME_LIMIT {
                break;
            }
        }
        let mean = FrameCost::mean_of(&frames).expect("every step has frames");
        let most = capacity(&mean, pipeline).players.min(MOST_VIEWS);
        if views.len() < wanted || views.len() >= most || began.elapsed() > TIME_LIMIT {
            return Ok(mean);
        }
        wanted *= 2;
    }
}
