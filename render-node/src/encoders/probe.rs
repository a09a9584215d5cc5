//! Finding out how an encoder works here. FFmpeg lists those that cannot, so the only test is to
//! draw, encode and decode.

use std::time::Instant;

use codec::{
    CodecError, EncoderApi, EncoderConfig, EncoderGpu, EncoderKind, GpuFrameAllocator, GpuIdentity,
    VideoDecoder, VideoFormat, YuvFrame,
};
use protocol::{Size, channel::Quality, cost::FRAMES_PER_SECOND, mode::FramePath};
use renderer::{Gpu, Renderer, scene::Scene};
use serde::Serialize;

use super::{EncoderPool, SessionMemory, WorkingEncoder};
use crate::{FrameRequest, HeadlessStream, PipelineError};

/// One that every encoder takes.
pub(super) const SMALL_FORMAT: VideoFormat = VideoFormat {
    size: Size::new(640, 360),
    fps: FRAMES_PER_SECOND,
    bits_per_second: 1_500_000,
    regions: false,
};

/// Levels, of 255, by which a decoded colour may be off.
const TOLERATED_LEVELS: f32 = 6.0;

/// A stream's first frame is coarse, to keep it small, and the next five refine it. A keyframe must
/// also come when it is asked for, and with that one the bitrate changes.
const KEYFRAMES: [bool; 7] = [true, false, false, false, false, false, true];

#[derive(Debug, Serialize)]
pub struct EncoderReport {
    pub name: &'static str,
    pub usable: bool,
    /// Why it is not usable, or how it proved that it is.
    pub reason: String,
    /// `None` if it is not usable.
    pub frame_path: Option<FramePath>,
    #[serde(skip)]
    pub working: Option<WorkingEncoder>,
}

/// Tries each GPU that `kind` could run on, the one that draws first, in each way that its driver
/// may want.
pub fn probe(renderer: &mut Renderer, kind: EncoderKind) -> EncoderReport {
    let outcome = match kind.is_hardware() {
        true => on_any_gpu(renderer, kind),
        false => with_best_path(renderer, EncoderConfig::new(kind)),
    };
    let (working, reason) = match outcome {
        Ok((working, proof)) => {
            let reason = describe(&working, proof);
            (Some(working), reason)
        }
        Err(error) => (None, format!("{error}. {}", kind.api().remedy())),
    };
    let frame_path = working.as_ref().map(WorkingEncoder::frame_path);
    EncoderReport { name: kind.name(), usable: working.is_some(), reason, frame_path, working }
}

/// A source of frames that CUDA can read, whether or not the GPU has an encoder.
pub fn cuda_frames(gpu: &Gpu) -> Result<GpuFrameAllocator, CodecError> {
    let mut gpus = EncoderGpu::all(EncoderApi::Nvenc, &GpuIdentity::of(gpu.device()))?;
    gpus.swap_remove(0).open()?.frame_allocator(gpu.device()).expect("CUDA can have one")
}

/// How nearly a decoded picture of the colour bars has their colours, as a sentence either way.
pub(crate) fn color_error(decoded: &YuvFrame) -> Result<String, String> {
    let Size { width, height } = decoded.size();
    let bar_width = width / Scene::BARS.len() as u32;
    let mut levels = 0.0_f32;
    for (expected, bar) in Scene::BARS.iter().zip(0..) {
        let shown = decoded.rgb(bar * bar_width + bar_width / 2, height / 2);
        for (shown, expected) in shown.into_iter().zip(expected) {
            levels = levels.max((shown - f32::from(*expected)).abs());
        }
    }
    match levels <= TOLERATED_LEVELS {
        true => Ok(format!("colour bars came back within {levels:.0} of 255 levels")),
        false => Err(format!("colour bars came back wrong by {levels:.0} of 255 levels")),
    }
}

/// An encoder with how it proved itself, or else why the first attempt failed.
type Outcome = Result<(WorkingEncoder, String), String>;

fn first_success(attempts: impl Iterator<Item = Outcome>) -> Outcome {
    let mut first_error = None;
    for attempt in attempts {
        match attempt {
            Ok(success) => return Ok(success),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_default())
}

fn on_any_gpu(renderer: &mut Renderer, kind: EncoderKind) -> Outcome {
    let drawing = GpuIdentity::of(renderer.gpu().device());
    let gpus = EncoderGpu::all(kind.api(), &drawing).map_err(|error| error.to_string())?;
    first_success(gpus.into_iter().map(|gpu| {
        let variants =
            EncoderConfig::variants(kind, gpu.open().map_err(|error| error.to_string())?);
        first_success(variants.into_iter().map(|config| with_best_path(renderer, config)))
    }))
}

/// With frames that stay on the GPU if that works, and else with a read-back.
fn with_best_path(renderer: &mut Renderer, config: EncoderConfig) -> Outcome {
    let measured = SessionMemory::measure(&config);
    let mut working = WorkingEncoder::from(config);
    if let Some(allocator) = working.config.device.frame_allocator(renderer.gpu().device()) {
        let attempt = || {
            let allocator = allocator.map_err(|error| error.to_string())?;
            allocator.allocate(SMALL_FORMAT.size).map_err(|error| error.to_string())?;
            let memory = measured.unwrap_or(SessionMemory::ESTIMATE);
            prove(
                renderer,
                WorkingEncoder { allocator: Some(allocator), memory, ..working.clone() },
            )
        };
        match attempt() {
            Ok(success) => return Ok(success),
            Err(reason) => working.read_back_reason = Some(reason),
        }
    }
    working.memory = measured.map_or(SessionMemory::ESTIMATE, SessionMemory::with_uploads);
    prove(renderer, working)
}

fn prove(renderer: &mut Renderer, working: WorkingEncoder) -> Outcome {
    let decoded = send_color_bars(renderer, &working).map_err(|error| error.to_string())?;
    Ok((working, color_error(&decoded)?))
}

/// Gives the last frame before the second keyframe.
fn send_color_bars(
    renderer: &mut Renderer,
    working: &WorkingEncoder,
) -> Result<YuvFrame, PipelineError> {
    let codec = working.config.kind.codec();
    let pool = EncoderPool::new(vec![working.clone()]);
    let mut stream = HeadlessStream::new(&pool, codec);
    let mut decoder = VideoDecoder::open(codec)?;
    let mut frames = Vec::new();
    for keyframe in KEYFRAMES {
        let bars = Scene::color_bars(SMALL_FORMAT.size).into();
        let mut request = FrameRequest::new(bars, Quality::Low, SMALL_FORMAT, Instant::now());
        request.order.keyframe = keyframe;
        if keyframe && !frames.is_empty() {
            request.order.format.bits_per_second -= SMALL_FORMAT.bits_per_second / 10;
        }
        let video = stream.run(renderer, request)?.video;
        let video =
            video.filter(|video| video.encoded.is_keyframe == keyframe).ok_or_else(|| {
                CodecError::Ffmpeg("it holds frames back, or ignores requests for keyframes".into())
            })?;
        frames.push(decoder.decode(&video.encoded.bytes)?);
    }
    if let Some(failure) = pool.recent_failure() {
        return Err(CodecError::Ffmpeg(failure).into());
    }
    Ok(frames.swap_remove(KEYFRAMES.len() - 2))
}

fn describe(working: &WorkingEncoder, mut proof: String) -> String {
    if working.config.kind.is_hardware() {
        proof += &format!(", with {}", working.config.rate_control);
    }
    if let Some(gpu) = working.other_gpu() {
        proof += &format!(". It runs on the GPU at {}, which does not draw", gpu.pci_address);
    }
    match &working.read_back_reason {
        Some(reason) => format!("{proof}. Frames are read back: {reason}"),
        None if working.allocator.is_some() => format!("{proof}. Frames stay on the GPU"),
        None => proof,
    }
}
