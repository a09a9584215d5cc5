//! A stream to no browser: a real view on the real threads, as fast as they go, decoded here.

use std::{
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{CodecError, VideoDecoder, YuvFrame};
use content::Pack;
use protocol::{
    Size,
    channel::{Controls, FromPage},
    video::{Quality, ViewSettings},
};
use renderer::{FRAMES_IN_FLIGHT, Gpu, Renderer, Techniques};

use crate::{
    EncoderPool, FrameRequest, HeadlessStream, NetworkFeedback, Pipeline, VideoFrame, View,
    ViewConfig, WorkingEncoder, offline,
    pipeline::{PipelineResult, RenderThread, VideoStream, poll_request},
};

pub(super) const FULL_HD: Size = Size::new(1920, 1080);
pub(super) const FPS: u32 = 60;

/// Radians by which the camera turns in a frame: enough to tell each from the last.
const TURN: f32 = 0.02;

/// A check's detail, whether it passed or failed, or else what it goes on with.
pub(super) type CheckResult<T = String> = Result<T, Box<dyn Error>>;

pub(super) struct TrialStream {
    pub(super) view: View,
    pub(super) settings: ViewSettings,
    /// The last frame that was decoded, and the bitrate that was asked for it.
    pub(super) decoded: YuvFrame,
    pub(super) bits_per_second: u32,
    thread: RenderThread,
    stream: VideoStream,
    decoder: VideoDecoder,
    last_request: Option<FrameRequest>,
    now: Instant,
    yaw: f32,
}

impl TrialStream {
    pub(super) fn new(gpu: &Gpu, pack: &Arc<Pack>, working: &WorkingEncoder) -> CheckResult<Self> {
        let codec = working.config.kind.codec();
        let renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
        let encoders = EncoderPool::new(vec![working.clone()]);
        let thread = RenderThread::spawn(Pipeline { renderer, encoders })?;
        let now = Instant::now();
        let quality = if gpu.report().software { Quality::Low } else { Quality::High };
        let mut config = ViewConfig::headless(offline::SEAT, quality, FULL_HD, now);
        config.settings.fps = FPS;
        let settings = config.settings;
        let snapshot = Arc::new(offline::replica(pack, now).snapshot());
        let mut view = View::new(config, snapshot, now).expect("the seat is taken");
        view.handle_connected();
        Ok(Self {
            view,
            settings,
            decoded: YuvFrame::new(FULL_HD),
            bits_per_second: 0,
            stream: thread.open_stream(codec)?,
            thread,
            decoder: VideoDecoder::open(codec)?,
            last_request: None,
            now,
            yaw: 0.0,
        })
    }

    pub(super) fn set_bandwidth(&mut self, estimate_bps: u32) {
        self.view.handle_feedback(NetworkFeedback { estimate_bps, ..Default::default() }, self.now);
    }

    /// Streams so many frames, with as many under way at once as a player's view may have. Also
    /// gives the time that they took, without their decoding.
    pub(super) fn stream(&mut self, count: u32) -> PipelineResult<(Vec<VideoFrame>, Duration)> {
        self.view.handle_message(FromPage::Settings(self.settings), self.now);
        let started = Instant::now();
        let mut frames = Vec::new();
        let mut submitted = 0;
        while frames.len() < count as usize {
            while submitted < (count as usize).min(frames.len() + FRAMES_IN_FLIGHT) {
                self.submit();
                submitted += 1;
            }
            let frame = block_on(self.stream.next())?;
            self.view.handle_frame(frame.as_ref(), self.now);
            frames.push(frame.ok_or_else(|| CodecError::Ffmpeg("it held a frame back".into()))?);
        }
        let elapsed = started.elapsed();
        for frame in &frames {
            self.decoded = self.decoder.decode(&frame.encoded.bytes)?;
        }
        Ok((frames, elapsed))
    }

    /// The last frame as it is without an encoder.
    pub(super) fn draw_again(&mut self, renderer: &mut Renderer) -> PipelineResult<YuvFrame> {
        let request = self.last_request.clone().expect("a frame has been streamed");
        let mut source = YuvFrame::new(request.params.format.size);
        let frame = HeadlessStream::without_encoder(None).run(renderer, request)?;
        source.load(frame.drawn.pixels.frame())?;
        Ok(source)
    }

    fn submit(&mut self) {
        self.now = self.view.poll_frame_timeout(self.now).expect("it is connected");
        self.yaw += TURN;
        let controls = Controls { yaw: self.yaw, ..Controls::default() };
        self.view.handle_message(FromPage::Controls(controls), self.now);
        let request = poll_request(&mut self.view, self.now).expect("it is due, and has room");
        self.bits_per_second = request.params.format.bits_per_second;
        self.last_request = Some(request.clone());
        loop {
            match self.thread.permits.take(true) {
                Some(permit) => return self.stream.submit(request, permit),
                None => block_on(self.thread.permits.wait()),
            }
        }
    }
}

impl Drop for TrialStream {
    fn drop(&mut self) {
        self.thread.stop();
    }
}

/// Blocking within a task of Tokio's would never see that task's budget renewed.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::unconstrained(future))
}
