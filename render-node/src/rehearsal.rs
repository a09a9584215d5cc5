//! A view with no player: each frame is drawn, encoded and waited for on one thread, and timed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use content::Pack;
use protocol::{
    Tick,
    channel::Quality,
    cost::{
        Calibration, CpuPart, FRAME_INTERVAL, FRAMES_PER_SECOND, FrameCost, GpuPass, milliseconds,
    },
};
use replica::{Avatar, Mirror};
use telemetry::Stopwatch;

use crate::{
    Backend, Canvas, CodecError, EncoderSettings, Gpu, GpuError, Passes, Renderer, Scene, Size,
    VideoEncoder,
    audio::{BLOCK, Mixer},
    codec::OpusEncoder,
    standard_bitrate,
};

/// Rates a device. It comes from outside, since it plays the game, and a node knows no rules.
pub type Calibrator = fn(&mut Studio) -> Result<Calibration, CodecError>;

/// A device, with what it is to draw and encode.
pub struct Studio<'a> {
    pub gpu: &'a Gpu,
    pub renderer: &'a mut Renderer,
    pub backend: Backend,
    pub pack: &'a Arc<Pack>,
}

pub struct Rehearsal {
    quality: Quality,
    canvas: Canvas,
    encoder: VideoEncoder,
    mixer: Mixer,
    /// `None` where FFmpeg has none, as a stream then has no sound.
    opus: Option<OpusEncoder>,
    /// Sound that the frames so far have lasted for, and that has not been mixed.
    owed: Duration,
    gpu_ms: Option<[f32; GpuPass::COUNT]>,
}

/// One frame of a rehearsal.
pub struct Take {
    pub cost: FrameCost,
    pub bytes: Vec<u8>,
    /// The parts of [`CpuPart::Drawing`]'s time by the clock that went on posing models, and on
    /// the driver's taking the frame.
    pub animation_time: Duration,
    pub submit_time: Duration,
}

impl Rehearsal {
    pub fn new(studio: &Studio, quality: Quality, size: Size) -> Result<Self, CodecError> {
        let device = studio.gpu.encoder_device();
        let settings = EncoderSettings { device, ..EncoderSettings::new(studio.backend, size) };
        Ok(Self {
            quality,
            canvas: studio.renderer.canvas(size, Passes::of(quality, false)),
            encoder: VideoEncoder::open(settings)?,
            mixer: Mixer::default(),
            opus: OpusEncoder::open().ok(),
            owed: Duration::ZERO,
            gpu_ms: None,
        })
    }

    /// Starts the sounds of what a player has heard up to `tick`.
    pub fn listen(&mut self, (avatar, mirror): (&Avatar, &Mirror), tick: Tick) {
        self.mixer.listen(avatar, mirror, tick, 0.0);
    }

    /// Says when each part has `finished`. [`CpuPart::Driver`] is the wait for the device.
    ///
    /// All the time of the process's other threads counts as the driver's, so none may be busy.
    pub fn perform(
        &mut self,
        studio: &mut Studio,
        compose: impl FnOnce(Size) -> Scene,
        finished: &mut dyn FnMut(CpuPart),
    ) -> Result<Take, CodecError> {
        let (began, process, mut stopwatch) =
            (Instant::now(), telemetry::cpu_time(), Stopwatch::start());
        let size = self.encoder.settings().size;
        let mut cost = FrameCost::new(0, [size.width, size.height], self.quality);
        let mut lap = |part| {
            cost.charge(part, stopwatch.lap());
            finished(part);
        };
        let scene = compose(size);
        lap(CpuPart::Scene);
        let mut picture = studio.renderer.draw(&mut self.canvas, &scene).ok_or(GpuError::Lost)?;
        lap(CpuPart::Drawing);
        let (gpu_ms, animation_time, submit_time) =
            (picture.gpu_ms()?, picture.animation_time, picture.submit_time);
        lap(CpuPart::Driver);
        self.encoder.load(picture)?;
        lap(CpuPart::Conversion);
        let encoding = Instant::now();
        let bytes = self.encoder.encode(false)?.map(|frame| frame.bytes).unwrap_or_default();
        let encode_ms = milliseconds(encoding.elapsed());
        lap(CpuPart::Encoding);
        self.play_sound(studio.pack)?;
        lap(CpuPart::Audio);

        self.gpu_ms = gpu_ms.or(self.gpu_ms);
        let others_ms = milliseconds(telemetry::cpu_time() - process) - cost.total_cpu_ms();
        cost.cpu_ms[CpuPart::Driver as usize] += others_ms.max(0.0);
        let cost = FrameCost {
            frame_ms: milliseconds(began.elapsed()),
            gpu_ms: self.gpu_ms,
            is_timed: gpu_ms.is_some(),
            hardware_encoder_ms: studio.backend.is_hardware().then_some(encode_ms),
            // What a player's frames may grow to, however plain this one was.
            bytes: standard_bitrate(size, FRAMES_PER_SECOND) / FRAMES_PER_SECOND / 8,
            memory_bytes: self.canvas.memory_bytes() + self.encoder.memory_bytes(),
            crowd: scene.crowd,
            ..cost
        };
        Ok(Take { cost, bytes, animation_time, submit_time })
    }

    fn play_sound(&mut self, pack: &Pack) -> Result<(), CodecError> {
        self.owed += FRAME_INTERVAL;
        while let Some(rest) = self.owed.checked_sub(BLOCK) {
            self.owed = rest;
            let block = self.mixer.mix(pack);
            self.opus.as_mut().map(|opus| opus.encode(&block)).transpose()?;
        }
        Ok(())
    }
}
