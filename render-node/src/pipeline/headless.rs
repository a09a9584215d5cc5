//! The pipeline with no player: each frame is drawn, waited for and encoded on the caller's thread.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, GpuFrameAllocator, h264::H264Level};
use protocol::{
    Seat, Size,
    channel::ToPage,
    cost::{CpuPart, FrameCost, milliseconds},
    video::{Quality, VideoCeiling, ViewSettings},
};
use renderer::{GpuError, Renderer, scene::Scene};
use replica::Snapshot;

use super::{
    AudioEncoder, DrawnFrame, PipelineResult, ViewEncoder, poll_request,
    render::{DrawRequest, ViewRenderer, draw_all},
};
use crate::{EncoderPool, FrameClock, FrameRequest, PageChannel, VideoFrame, View, ViewConfig};

/// More than any size and rate can use.
const AMPLE_BPS: u32 = 1_000_000_000;

/// One view's renderer and encoder.
pub struct HeadlessStream {
    view_renderer: ViewRenderer,
    encoder: Option<ViewEncoder>,
    /// Where frames go if there is no encoder to say.
    allocator: Option<GpuFrameAllocator>,
}

pub struct HeadlessFrame {
    pub scene: Scene,
    pub drawn: DrawnFrame,
    /// `None` without an encoder, or if that skipped it.
    pub video: Option<VideoFrame>,
    /// All the time of the process's other threads counts as the driver's, so none may be busy.
    pub cost: FrameCost,
}

type HeadlessResult = PipelineResult<HeadlessFrame>;

impl HeadlessFrame {
    /// Its cost with the bytes that a player's frames may grow to, however plain this one was.
    pub fn at_full_bitrate(&self) -> FrameCost {
        let format = self.drawn.params.format;
        FrameCost { bytes: format.bits_per_second / format.fps / 8, ..self.cost }
    }
}

impl HeadlessStream {
    pub fn new(encoders: &Arc<EncoderPool>, codec: Codec) -> Self {
        Self { encoder: Some(ViewEncoder::new(encoders, codec)), ..Self::without_encoder(None) }
    }

    /// Its frames are from `allocator`, or else are read back.
    pub fn without_encoder(allocator: Option<GpuFrameAllocator>) -> Self {
        Self { view_renderer: ViewRenderer::default(), encoder: None, allocator }
    }

    pub fn run(&mut self, renderer: &mut Renderer, request: FrameRequest) -> HeadlessResult {
        self.run_in_parts(renderer, request, &mut |_| {})
    }

    /// Says when each part has `finished`. [`CpuPart::Driver`] is the wait for the device.
    pub fn run_in_parts(
        &mut self,
        renderer: &mut Renderer,
        request: FrameRequest,
        finished: &mut dyn FnMut(CpuPart),
    ) -> HeadlessResult {
        Ok(Self::run_all(renderer, vec![(self, request)], finished)?.remove(0))
    }

    /// Draws the frames together, as a node does with those that are due together.
    fn run_all(
        renderer: &mut Renderer,
        mut requests: Vec<(&mut Self, FrameRequest)>,
        finished: &mut dyn FnMut(CpuPart),
    ) -> PipelineResult<Vec<HeadlessFrame>> {
        let process_time = telemetry::cpu_time();
        let earlier_ms: f32 =
            requests.iter().map(|(_, request)| request.params.cost.total_cpu_ms()).sum();
        let frames =
            requests.iter_mut().map(|(Self { view_renderer, encoder, allocator }, request)| {
                // Its view may live in virtual time.
                request.params.due = Instant::now();
                let allocator = encoder.as_ref().map_or(allocator.as_ref(), ViewEncoder::allocator);
                DrawRequest { view: view_renderer, request, allocator }
            });
        let submitted = draw_all(renderer, &mut frames.collect::<Vec<_>>());
        finished(CpuPart::Drawing);
        let mut frames = Vec::new();
        for ((stream, request), submitted) in requests.into_iter().zip(submitted) {
            let drawn = submitted?.wait()?;
            finished(CpuPart::Driver);
            let video = match &mut stream.encoder {
                Some(encoder) => encoder.encode(drawn.pixels.frame(), &drawn.params)?,
                None => None,
            };
            finished(CpuPart::Encoding);
            let cost = video.as_ref().map_or(drawn.params.cost, |video| video.cost);
            frames.push(HeadlessFrame { scene: request.scene, drawn, video, cost });
        }
        let all_ms = earlier_ms + milliseconds(telemetry::cpu_time() - process_time);
        let charged_ms: f32 = frames.iter().map(|frame| frame.cost.total_cpu_ms()).sum();
        let share = (all_ms - charged_ms).max(0.0) / frames.len() as f32;
        frames.iter_mut().for_each(|frame| frame.cost.cpu_ms[CpuPart::Driver as usize] += share);
        Ok(frames)
    }
}

/// A [`View`] and its pipeline, in whatever time its caller keeps.
pub struct HeadlessView {
    pub view: View,
    stream: HeadlessStream,
    audio: Option<AudioEncoder>,
}

impl ViewConfig {
    /// For exactly this picture, with unlimited bandwidth, with a frame due `now` and at
    /// each interval after.
    pub fn headless(seat: Seat, quality: Quality, size: Size, now: Instant) -> Self {
        Self {
            seat,
            settings: ViewSettings { width: size.width, height: size.height, ..Default::default() },
            ceiling: VideoCeiling { automatic: quality, pixels: [u32::MAX; 3] },
            limit: None,
            level: H264Level::HIGHEST,
            has_exact_size: true,
            estimate_bps: AMPLE_BPS,
            clock: FrameClock::new(now, Duration::ZERO),
            idle_timeout: Duration::MAX,
            is_migrating: false,
            modes: |_| None,
            adapter: String::new(),
        }
    }
}

/// Serialises each message, as a real channel would, and discards it.
struct NullChannel;

impl PageChannel for NullChannel {
    fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool {
        !crate::view::encode_for_page(&message(), usize::MAX).is_empty()
    }
}

impl HeadlessView {
    /// # Panics
    ///
    /// If the snapshot has nobody at the seat.
    pub fn new(
        config: ViewConfig,
        snapshot: Arc<Snapshot>,
        stream: HeadlessStream,
        now: Instant,
    ) -> Self {
        let mut view = View::new(config, snapshot, now).expect("the seat is taken");
        view.handle_connected();
        Self { view, stream, audio: None }
    }

    /// Its frames' costs then include their sound, unless FFmpeg has no Opus.
    pub fn with_audio(mut self, now: Instant) -> Self {
        self.audio = AudioEncoder::open().ok();
        self.audio.iter().for_each(|_| self.view.handle_audio_wanted(now));
        self
    }

    /// Does all that is due at `now`, and gives the frame if one was.
    pub fn poll(
        &mut self,
        renderer: &mut Renderer,
        page: &mut impl PageChannel,
        now: Instant,
    ) -> PipelineResult<Option<HeadlessFrame>> {
        self.view.poll_page(page, now);
        let Some(request) = poll_request(&mut self.view, now) else { return Ok(None) };
        let mut frame = self.stream.run(renderer, request)?;
        self.finish(&mut frame, now);
        Ok(Some(frame))
    }

    fn finish(&mut self, frame: &mut HeadlessFrame, now: Instant) {
        while let Some(packet) = self.audio.as_mut().and_then(|it| it.poll(&mut self.view, now)) {
            frame.cost.charge(CpuPart::Audio, packet.cpu_time);
        }
        self.view.handle_frame(frame.video.as_ref(), now);
    }

    /// For a caller that has no pages, and has waited a whole interval since these views' last frames.
    pub fn next_frames(
        views: &mut [&mut Self],
        renderer: &mut Renderer,
        now: Instant,
    ) -> PipelineResult<Vec<HeadlessFrame>> {
        let requests = views.iter_mut().map(|Self { view, stream, .. }| {
            view.poll_page(&mut NullChannel, now);
            Some((stream, poll_request(view, now)?))
        });
        let requests = requests.collect::<Option<_>>().ok_or(GpuError::Lost)?;
        let mut frames = HeadlessStream::run_all(renderer, requests, &mut |_| {})?;
        views.iter_mut().zip(&mut frames).for_each(|(view, frame)| view.finish(frame, now));
        Ok(frames)
    }

    pub fn next_frame(&mut self, renderer: &mut Renderer, now: Instant) -> HeadlessResult {
        Ok(Self::next_frames(&mut [self], renderer, now)?.remove(0))
    }
}
