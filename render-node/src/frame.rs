//! What a view gives the pipeline, and what it gets back.

use std::time::{Duration, Instant};

use codec::{EncodedFrame, EncoderKind, RegionOfInterest, VideoFormat};
use protocol::{
    EntityId,
    cost::FrameCost,
    video::{FramePath, Quality},
};
use renderer::{Passes, scene::Scene};

use crate::compose::ComposedScene;

/// RTP's clock for video.
pub(crate) const TIMESTAMPS_PER_SECOND: u32 = 90_000;

/// A frame to draw and encode.
#[derive(Clone)]
pub struct FrameRequest {
    pub scene: Scene,
    pub passes: Passes,
    pub params: EncodeParams,
}

/// The part of a request that goes on to the encoder.
#[derive(Clone)]
pub struct EncodeParams {
    pub format: VideoFormat,
    pub keyframe: bool,
    pub regions: Vec<RegionOfInterest>,
    /// Those among the scene's own actors.
    pub characters: Vec<EntityId>,
    pub due: Instant,
    /// By RTP's clock.
    pub timestamp: u64,
    /// What it has cost so far.
    pub cost: FrameCost,
}

impl FrameRequest {
    pub fn new(scene: ComposedScene, quality: Quality, format: VideoFormat, due: Instant) -> Self {
        let ComposedScene { scene, regions, crowd, characters, .. } = scene;
        let size = [format.size.width, format.size.height];
        let cost = FrameCost { crowd, fps: format.fps, ..FrameCost::new(0, size, quality) };
        let params =
            EncodeParams { format, keyframe: false, regions, characters, due, timestamp: 0, cost };
        Self { scene, passes: Passes::of(quality, false), params }
    }
}

/// An encoded frame, ready to be sent.
pub struct VideoFrame {
    pub encoded: EncodedFrame,
    pub due: Instant,
    /// By RTP's clock.
    pub timestamp: u64,
    pub encoder: EncoderKind,
    pub path: FramePath,
    /// Whether an encoder was opened for it.
    pub is_first: bool,
    /// The padding that was taken out of it.
    pub filler_bytes: usize,
    pub encode_time: Duration,
    pub cost: FrameCost,
}
