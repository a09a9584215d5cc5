//! Finding out how an encoder works here. FFmpeg lists those that cannot, so the only test is to
//! draw, encode and decode.

use std::{error::Error, time::Instant};

use codec::{
    CodecError, EncoderApi, EncoderConfig, EncoderGpu, EncoderKind, GpuFrameAllocator, GpuIdentity,
    VideoDecoder, YuvFrame,
};
use content::Pack;
use itertools::Itertools;
use protocol::{
    Size,
    video::{FramePath, Quality},
};
use renderer::{Gpu, Renderer, Techniques, scene::Scene};
use serde::Serialize;

use super::{HeadlessStream, Pipeline, PipelineError, PipelineResult};
use crate::{
    FrameRequest,
    encoders::{EncoderPool, SMALL_FORMAT, SessionMemory, WorkingEncoder},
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
    /// Why it is not usable, or the evidence that it is.
    pub reason: String,
    /// `None` if it is not usable.
    pub frame_path: Option<FramePath>,
    #[serde(skip)]
    pub working: Option<WorkingEncoder>,
}

impl Pipeline {
    /// With just one encoder, once that has passed the probe.
    pub fn with_encoder(gpu: &Gpu, pack: &Pack, kind: EncoderKind) -> PipelineResult<Self> {
        let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
        let report = probe(&mut renderer, kind);
        let working = report.working.ok_or(PipelineError::Unusable(kind, report.reason))?;
        Ok(Self { renderer, encoders: EncoderPool::new(vec![working]) })
    }
}

/// Tries each GPU that `kind` could run on, the one that draws first, in each way that its driver
/// may want.
pub fn probe(renderer: &mut Renderer, kind: EncoderKind) -> EncoderReport {
    let outcome = match kind.is_hardware() {
        true => on_any_gpu(renderer, kind),
        false => with_best_path(renderer, EncoderConfig::new(kind)),
    };
    let (working, reason) = match outcome {
        Ok((working, proof)) => (Some(working.clone()), describe(&working, proof)),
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

/// An encoder with the evidence that it works, or else why the first attempt failed.
type ProbeResult = Result<(WorkingEncoder, String), Box<dyn Error>>;

fn first_success(attempts: impl Iterator<Item = ProbeResult>) -> ProbeResult {
    attempts.find_or_first(Result::is_ok).unwrap_or_else(|| Err("".into()))
}

fn on_any_gpu(renderer: &mut Renderer, kind: EncoderKind) -> ProbeResult {
    let drawing = GpuIdentity::of(renderer.gpu().device());
    let gpus = EncoderGpu::all(kind.api(), &drawing)?;
    first_success(gpus.into_iter().map(|gpu| {
        let variants = EncoderConfig::variants(kind, gpu.open()?);
        first_success(variants.into_iter().map(|config| with_best_path(renderer, config)))
    }))
}

/// With frames that stay on the GPU if that works, and else with a read-back.
fn with_best_path(renderer: &mut Renderer, config: EncoderConfig) -> ProbeResult {
    let measured = SessionMemory::measure(&config);
    let mut working = WorkingEncoder::from(config);
    if let Some(allocator) = working.config.device.frame_allocator(renderer.gpu().device()) {
        let attempt = || -> ProbeResult {
            let allocator = allocator?;
            allocator.allocate(SMALL_FORMAT.size)?;
            let memory = measured.unwrap_or(SessionMemory::ESTIMATE);
            let allocator = Some(allocator);
            verify(renderer, WorkingEncoder { allocator, memory, ..working.clone() })
        };
        match attempt() {
            Ok(success) => return Ok(success),
            Err(reason) => working.read_back_reason = Some(reason.to_string()),
        }
    }
    working.memory = measured.map_or(SessionMemory::ESTIMATE, SessionMemory::with_uploads);
    verify(renderer, working)
}

/// Encodes and decodes the colour bars, and checks the last frame before the second keyframe.
fn verify(renderer: &mut Renderer, working: WorkingEncoder) -> ProbeResult {
    let codec = working.config.kind.codec();
    let pool = EncoderPool::new(vec![working.clone()]);
    let mut stream = HeadlessStream::new(&pool, codec);
    let mut decoder = VideoDecoder::open(codec)?;
    let mut frames = Vec::new();
    for keyframe in KEYFRAMES {
        let bars = Scene::color_bars(SMALL_FORMAT.size).into();
        let mut request = FrameRequest::new(bars, Quality::Low, SMALL_FORMAT, Instant::now());
        request.params.keyframe = keyframe;
        if keyframe && !frames.is_empty() {
            request.params.format.bits_per_second -= SMALL_FORMAT.bits_per_second / 10;
        }
        let video = stream.run(renderer, request)?.video;
        let video = video.filter(|video| video.encoded.is_keyframe == keyframe);
        let video = video.ok_or("it holds frames back, or ignores requests for keyframes")?;
        frames.push(decoder.decode(&video.encoded.bytes)?);
    }
    if let Some(failure) = pool.recent_failure() {
        return Err(failure.into());
    }
    Ok((working, color_error(&frames[KEYFRAMES.len() - 2])?))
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
