//! Rating a device: its score in the maze, and what views of a realm's own content cost on it.

use std::time::{Duration, Instant};

use protocol::{
    channel::Quality,
    cost::{Calibration, CpuPart, FRAME_INTERVAL, FrameCost, milliseconds},
};
use render_node::{CodecError, Rehearsal, Size, Studio};
use serde::Serialize;

use super::{Battle, maze};

/// The ramp's last step. More views than this cost no more each.
const MOST_VIEWS: usize = 8;

/// Rounds in which new views build their ground, and the most that are then timed.
const ROUNDS: (usize, usize) = (1, 10);

/// The time after which a mode's ramp takes no further round.
const PATIENCE: Duration = Duration::from_millis(600);

#[derive(Debug, Serialize)]
pub struct Capacity {
    pub quality: Quality,
    pub width: u32,
    pub height: u32,
    pub cpu_ms_per_frame: f64,
    pub players: usize,
}

/// A [`render_node::Calibrator`].
pub fn calibrate(studio: &mut Studio) -> Result<Calibration, CodecError> {
    let (small, large) = match studio.gpu.report().software {
        true => (Size::new(640, 360), vec![(Quality::Low, Size::new(960, 540))]),
        false => (Size::new(1280, 720), Quality::ALL.map(|it| (it, Size::new(1920, 1080))).into()),
    };
    let mut modes: Vec<_> = Quality::ALL.map(|it| (it, small)).into_iter().chain(large).collect();
    modes.sort_by_key(|(quality, _)| *quality);
    let score = Some(maze::score_of(studio)?);
    let mut battle = Battle::at_start(studio.pack, MOST_VIEWS);
    let frames = modes.into_iter().map(|mode| ramp(studio, &mut battle, mode));
    Ok(Calibration { score, frames: frames.collect::<Result<_, _>>()? })
}

/// The players that a device should hold at 30 frames a second, if all had frames like this.
pub fn capacity(frame: &FrameCost, is_software: bool) -> Capacity {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // One thread composes and draws all of a node's views.
    let painting_ms =
        frame.cpu_ms[CpuPart::Scene as usize] + frame.cpu_ms[CpuPart::Drawing as usize];
    let painted = (milliseconds(FRAME_INTERVAL) / painting_ms) as usize;
    Capacity {
        quality: frame.quality,
        width: frame.size[0],
        height: frame.size[1],
        cpu_ms_per_frame: super::rounded(frame.total_cpu_ms().into()),
        players: orchestrator::room_when_idle(frame, is_software, cores).min(painted),
    }
}

/// Doubles the views until the device is full, and gives the last step's mean frame. Views share
/// poses and crowd each other out of the caches, so one alone would be no guide.
fn ramp(
    studio: &mut Studio,
    battle: &mut Battle,
    (quality, size): (Quality, Size),
) -> Result<FrameCost, CodecError> {
    let (began, mut views) = (Instant::now(), Vec::new());
    loop {
        for _ in 0..views.len().max(if quality == Quality::Low { 2 } else { 1 }) {
            views.push(Rehearsal::new(studio, quality, size)?);
        }
        let mut frames = Vec::new();
        for round in 0..ROUNDS.0 + ROUNDS.1 {
            battle.step();
            for (number, view) in views.iter_mut().enumerate() {
                let take = view.perform(studio, |size| battle.scene(number, size), &mut |_| {})?;
                frames.extend((round >= ROUNDS.0).then_some(take.cost));
            }
            if round > ROUNDS.0 && began.elapsed() > PATIENCE {
                break;
            }
        }
        let mean = FrameCost::mean_of(&frames).expect("every step has frames");
        let most = capacity(&mean, studio.gpu.report().software).players.min(MOST_VIEWS);
        if views.len() >= most || began.elapsed() > PATIENCE {
            return Ok(mean);
        }
    }
}
