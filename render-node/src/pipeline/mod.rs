//! From a view's request to encoded bytes: a [`DrawStage`], and then an [`EncodeStage`].
//!
//! Players' frames go through them on [`threads`], and calibration's and benchmarks' through a
//! [`HeadlessStream`] on the caller's own.

mod draw;
mod encode;
mod headless;
mod sound;
pub(crate) mod threads;
pub(crate) mod turns;

use std::{sync::Arc, time::Instant};

use codec::{CodecError, EncoderKind, Region, VideoFormat};
use content::Pack;
use protocol::{
    channel::Quality,
    cost::{CpuPart, FrameCost},
};
use renderer::{Gpu, GpuError, Passes, Renderer, Techniques, scene::Scene};
use telemetry::Stopwatch;

pub(crate) use self::encode::MOST_SOFTWARE_PIXELS;
pub use self::{
    draw::{DrawStage, DrawnFrame},
    encode::{EncodeStage, VideoFrame},
    headless::{HeadlessFrame, HeadlessStream, HeadlessView},
    sound::SoundStage,
};
use crate::{Composition, EncoderPool, View, compose::CharacterCounts, probe};

/// RTP's clock for video.
pub(crate) const TIMESTAMPS_PER_SECOND: u32 = 90_000;

#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error("{0} cannot start: {1}")]
    Unusable(EncoderKind, String),
}

/// What all the views on a device share.
pub struct Pipeline {
    pub renderer: Renderer,
    pub encoders: Arc<EncoderPool>,
}

impl Pipeline {
    /// With just one encoder, once that has proved itself as it must for a node.
    pub fn with_encoder(gpu: &Gpu, pack: &Pack, kind: EncoderKind) -> Result<Self, PipelineError> {
        let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
        let report = probe(&mut renderer, kind);
        let working = report.working.ok_or(PipelineError::Unusable(kind, report.reason))?;
        Ok(Self { renderer, encoders: EncoderPool::new(vec![working]) })
    }
}

/// A frame to draw and encode.
#[derive(Clone)]
pub struct FrameRequest {
    pub scene: Scene,
    pub passes: Passes,
    pub order: EncodeOrder,
}

/// All of a request that outlasts its scene.
#[derive(Clone)]
pub struct EncodeOrder {
    pub format: VideoFormat,
    pub keyframe: bool,
    pub regions: Vec<Region>,
    pub characters: CharacterCounts,
    pub due: Instant,
    /// By RTP's clock.
    pub timestamp: u64,
    /// What it has cost so far.
    pub cost: FrameCost,
}

impl FrameRequest {
    pub fn new(
        composition: Composition,
        quality: Quality,
        format: VideoFormat,
        due: Instant,
    ) -> Self {
        let Composition { scene, regions, crowd, characters, .. } = composition;
        let size = [format.size.width, format.size.height];
        let cost = FrameCost { crowd, fps: format.fps, ..FrameCost::new(0, size, quality) };
        Self {
            scene,
            passes: Passes::of(quality, false),
            order: EncodeOrder {
                format,
                keyframe: false,
                regions,
                characters,
                due,
                timestamp: 0,
                cost,
            },
        }
    }

    /// Polls a view, which has no clock, and charges its frame with the time that composing took.
    pub fn of(view: &mut View, now: Instant) -> Option<Self> {
        let mut stopwatch = Stopwatch::start();
        let mut request = view.poll_frame(now)?;
        request.order.cost.charge(CpuPart::Scene, stopwatch.lap());
        Some(request)
    }
}
