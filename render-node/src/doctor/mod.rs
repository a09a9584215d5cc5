//! `realmcast doctor`'s checks of a machine's adapters, and of all that a stream asks of an encoder.

mod trial;

use std::{sync::Arc, time::Instant};

use codec::{
    EncoderApi, EncoderKind, GpuFrameAllocator, VideoDecoder, VideoEncoder, VideoFormat, YuvFrame,
};
use content::Pack;
use protocol::{
    Size,
    video::{FramePath, Quality},
};
use renderer::{AdapterReport, Gpu, Renderer, Techniques, YuvConversion};
use serde::Serialize;

use self::trial::{CheckResult, FPS, FULL_HD, TrialStream};
use crate::{
    EncoderReport, HeadlessStream, HeadlessView, VideoFrame, ViewConfig, WorkingEncoder,
    cuda_frames, encoders::SMALL_FORMAT, offline, pipeline::color_error, probe,
};

/// Both leave a stream its 1080p60, and the second is less than a turning camera would spend.
const AMPLE_BANDWIDTH_BPS: u32 = 14_000_000;
const SHORT_BANDWIDTH_BPS: u32 = 2_600_000;

/// Seconds in which a lower bitrate must be reached. An encoder with no rate control needs several.
const SECONDS_TO_FOLLOW: u32 = 4;

/// The most of its bitrate that a second may take, and that a second of a still picture may.
const TOLERATED_SHARE: f32 = 1.25;
const STILL_SHARE: f32 = 0.05;

/// A frame that is decoded in place of the one before or after scores about 20.
const LEAST_PSNR_DB: f64 = 27.0;

/// More than the drivers that have a limit allow.
const MOST_SESSIONS: usize = 32;

/// Enough to use each of a view's buffers.
const FRAMES_TO_SAMPLE: u32 = 4;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub adapters: Vec<AdapterReport>,
    /// The adapter that the encoders were tried with.
    pub chosen: AdapterReport,
    pub encoders: Vec<EncoderReport>,
}

/// Lists the adapters, and tries each encoder as a node does when it starts.
pub fn diagnose(renderer: &mut Renderer) -> Diagnosis {
    let encoders = EncoderKind::ALL.map(|kind| probe(renderer, kind)).into();
    Diagnosis { adapters: Gpu::adapters(), chosen: renderer.gpu().report().clone(), encoders }
}

#[derive(Debug, Serialize)]
pub struct EncoderCheck {
    pub encoder: &'static str,
    pub name: &'static str,
    pub passed: bool,
    pub detail: String,
}

fn verdict(passed: bool, detail: String) -> CheckResult {
    if passed { Ok(detail) } else { Err(detail.into()) }
}

/// Exercises each of `encoders`, and CUDA's view of a frame wherever the GPU that draws has CUDA.
pub fn exercise(gpu: &Gpu, pack: &Arc<Pack>, encoders: &[WorkingEncoder]) -> Vec<EncoderCheck> {
    let techniques = Techniques { conversion: YuvConversion::Shader, ..Techniques::best_for(gpu) };
    let mut renderer = Renderer::new(gpu, pack, techniques);
    let mut checks = Vec::new();
    let mut note = |kind: EncoderKind, name, result: CheckResult| {
        let passed = result.is_ok();
        let detail = result.unwrap_or_else(|error| error.to_string());
        checks.push(EncoderCheck { encoder: kind.name(), name, passed, detail });
    };
    if let Ok(allocator) = cuda_frames(gpu) {
        note(EncoderKind::NVENC, "same_bytes", same_bytes(&mut renderer, pack, allocator));
    }
    for working in encoders {
        let kind = working.config.kind;
        if kind.is_hardware() {
            note(kind, "sessions", sessions(working));
        }
        let started = TrialStream::new(gpu, pack, working).and_then(|mut trial| {
            note(kind, "stream", Ok(stream(&mut trial)?));
            Ok(trial)
        });
        // No further check means anything unless a plain stream works.
        let Ok(mut trial) = started.map_err(|why| note(kind, "stream", Err(why))) else { continue };
        note(kind, "pixels", pixels(&mut trial, &mut renderer));
        if kind.api() == EncoderApi::Nvenc {
            note(kind, "frame_path", frame_path(&mut trial, working));
        }
        note(kind, "bitrate", bitrate(&mut trial));
        note(kind, "keyframes", keyframes(&mut trial));
        note(kind, "resize", resize(&mut trial));
        note(kind, "padding", padding(&mut trial));
        note(kind, "colours", color_error(&trial.decoded).map_err(Into::into));
    }
    checks
}

/// Draws one scene twice, and reads one frame back through CUDA and the other through Vulkan.
fn same_bytes(renderer: &mut Renderer, pack: &Arc<Pack>, cuda: GpuFrameAllocator) -> CheckResult {
    cuda.allocate(FULL_HD)?;
    let now = Instant::now();
    let snapshot = Arc::new(offline::replica(pack, now).snapshot());
    let mut draw = |allocator| -> CheckResult<Vec<u8>> {
        let config = ViewConfig::headless(offline::SEAT, Quality::Low, FULL_HD, now);
        let stream = HeadlessStream::without_encoder(allocator);
        let frame =
            HeadlessView::new(config, snapshot.clone(), stream, now).next_frame(renderer, now)?;
        let mut pixels = YuvFrame::new(FULL_HD);
        pixels.load(frame.drawn.pixels.frame())?;
        Ok(pixels.rows().flatten().copied().collect())
    };
    let imported = draw(Some(cuda))?;
    let read_back = draw(None)?;
    let differing = imported.iter().zip(&read_back).filter(|(one, other)| one != other).count();
    let total = read_back.len();
    let detail =
        format!("{differing} of a frame's {total} bytes differ between CUDA and a read-back");
    verdict(differing == 0, detail)
}

fn sessions(working: &WorkingEncoder) -> CheckResult {
    let format = VideoFormat { fps: FPS, bits_per_second: 1_000_000, ..SMALL_FORMAT };
    let mut open = Vec::new();
    while open.len() < MOST_SESSIONS {
        match VideoEncoder::open(working.config.clone(), format) {
            Ok(encoder) => open.push(encoder),
            Err(error) => {
                return verdict(!open.is_empty(), format!("the limit is {}: {error}", open.len()));
            }
        }
    }
    Ok(format!("{MOST_SESSIONS} opened at once, and no more were tried"))
}

fn stream(trial: &mut TrialStream) -> CheckResult {
    trial.set_bandwidth(AMPLE_BANDWIDTH_BPS);
    // The first frames compile shaders and build the ground.
    let (first, _) = trial.stream(FPS / 6)?;
    let (frames, elapsed) = trial.stream(FPS)?;
    let keyframes = first.iter().chain(&frames).filter(|frame| frame.encoded.is_keyframe).count();
    let encode_ms =
        frames.iter().map(|frame| frame.encode_time.as_secs_f32()).sum::<f32>() * 1000.0;
    let size = trial.decoded.size();
    let detail = format!(
        "a second of {size} at {FPS} fps took {:.2} s and {} kbit, with {:.1} ms of encoding a frame \
         and {keyframes} keyframe",
        elapsed.as_secs_f32(),
        bits(&frames) / 1000,
        encode_ms / FPS as f32,
    );
    verdict(keyframes == 1 && size == FULL_HD, detail)
}

fn pixels(trial: &mut TrialStream, renderer: &mut Renderer) -> CheckResult {
    let source = trial.draw_again(renderer)?;
    let psnr_db = codec::psnr_db(source.mean_squared_error(&trial.decoded));
    verdict(psnr_db >= LEAST_PSNR_DB, format!("a moving frame came back at {psnr_db:.1} dB"))
}

fn frame_path(trial: &mut TrialStream, working: &WorkingEncoder) -> CheckResult {
    let (frames, _) = trial.stream(FRAMES_TO_SAMPLE)?;
    if frames.iter().all(|frame| frame.path == FramePath::Gpu) {
        return Ok("no pixel was read back".into());
    }
    let reason = working.read_back_reason.as_deref().unwrap_or("the log has the cause");
    Err(format!("frames are read back: {reason}").into())
}

fn bitrate(trial: &mut TrialStream) -> CheckResult {
    trial.set_bandwidth(SHORT_BANDWIDTH_BPS);
    let mut has_reopened = false;
    let mut spent = 0;
    let mut has_followed = false;
    for _ in 0..SECONDS_TO_FOLLOW {
        let (frames, _) = trial.stream(FPS)?;
        has_reopened |= frames.iter().any(|frame| frame.is_first);
        spent = bits(&frames);
        has_followed = spent as f32 <= trial.bits_per_second as f32 * TOLERATED_SHARE;
        if has_followed {
            break;
        }
    }
    let how = if has_reopened { "by reopening" } else { "in place" };
    let kbps = trial.bits_per_second / 1000;
    verdict(has_followed, format!("lowered {how} to {kbps} kbit/s, it sent {}", spent / 1000))
}

fn keyframes(trial: &mut TrialStream) -> CheckResult {
    const REQUESTS: usize = 3;
    for _ in 0..REQUESTS {
        trial.view.handle_keyframe_request();
        let (frames, _) = trial.stream(FRAMES_TO_SAMPLE)?;
        if !frames[0].encoded.is_keyframe {
            return Err("a request for a keyframe was ignored".into());
        }
        VideoDecoder::open(frames[0].encoder.codec())?.decode(&frames[0].encoded.bytes)?;
    }
    Ok(format!("each of {REQUESTS} came in the next frame, and a new decoder could start at it"))
}

fn resize(trial: &mut TrialStream) -> CheckResult {
    // Neither side of the first is a whole number of blocks.
    let sizes = [Size::new(1366, 770), FULL_HD];
    for size in sizes {
        trial.settings.width = size.width;
        trial.settings.height = size.height;
        trial.stream(FRAMES_TO_SAMPLE)?;
        if trial.decoded.size() != size {
            return Err(format!("{size} was decoded as {}", trial.decoded.size()).into());
        }
    }
    Ok(format!("to {} and back", sizes[0]))
}

fn padding(trial: &mut TrialStream) -> CheckResult {
    trial.set_bandwidth(AMPLE_BANDWIDTH_BPS);
    trial.settings.color_bars = true;
    trial.view.handle_keyframe_request();
    trial.stream(FPS / 2)?;
    let (frames, _) = trial.stream(FPS / 2)?;
    let bits_per_second = bits(&frames) * 2;
    let filler = match frames.iter().map(|frame| frame.filler_bytes).sum::<usize>() {
        0 => "it adds no filler".to_owned(),
        bytes => format!("{bytes} bytes of filler were taken out"),
    };
    let detail = format!("a still picture costs {} kbit/s, and {filler}", bits_per_second / 1000);
    verdict(bits_per_second as f32 <= trial.bits_per_second as f32 * STILL_SHARE, detail)
}

fn bits(frames: &[VideoFrame]) -> usize {
    frames.iter().map(|frame| frame.encoded.bytes.len() * 8).sum()
}
