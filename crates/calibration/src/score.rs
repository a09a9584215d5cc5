//! The maze as a video stream, and the score that a device gets for drawing it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use codec::VideoFormat;
use content::Pack;
use protocol::{
    Size,
    cost::{CpuPart, FRAME_INTERVAL},
    video::{FRAMES_PER_SECOND, Quality},
};
use render_node::{
    AudioEncoder, AudioMixer, EncoderPool, FrameRequest, HeadlessFrame, HeadlessStream, Pipeline,
    PipelineError, standard_bitrate,
};
use renderer::{Renderer, Techniques};

use crate::Mazes;

/// A part of a [`MazeStream`]'s frame.
#[derive(Clone, Copy)]
pub enum MazePhase {
    Scripts,
    Simulation(simulation::StepPhase),
    Pipeline(CpuPart),
}

/// Each frame is a tick of every maze, its sound, and one encoded picture of them all.
pub struct MazeStream {
    pub mazes: Mazes,
    pack: Arc<Pack>,
    quality: Quality,
    format: VideoFormat,
    video: HeadlessStream,
    mixer: AudioMixer,
    /// Where FFmpeg has no Opus, a stream has no sound.
    sound: Option<AudioEncoder>,
    unmixed: Duration,
}

impl MazeStream {
    /// Frames before timing starts, in which shaders compile and the ground is built.
    pub const WARM_UP_FRAMES: usize = 5;

    /// `pack` is the bundled one.
    pub fn new(
        pack: &Arc<Pack>,
        encoders: &Arc<EncoderPool>,
        mazes: usize,
        quality: Quality,
        size: Size,
    ) -> Self {
        let bits_per_second = standard_bitrate(size, FRAMES_PER_SECOND);
        Self {
            mazes: Mazes::new(pack, mazes),
            pack: pack.clone(),
            quality,
            format: VideoFormat { size, fps: FRAMES_PER_SECOND, bits_per_second, regions: false },
            video: HeadlessStream::new(encoders, encoders.best().config.kind.codec()),
            mixer: AudioMixer::default(),
            sound: AudioEncoder::open().ok(),
            unmixed: Duration::ZERO,
        }
    }

    /// Runs the parts one after another, so that their times add up, and reports each as `finished`.
    pub fn next_frame(
        &mut self,
        renderer: &mut Renderer,
        finished: &mut dyn FnMut(MazePhase),
    ) -> Result<HeadlessFrame, PipelineError> {
        let began = Instant::now();
        self.mazes.steer();
        finished(MazePhase::Scripts);
        self.mazes.simulation.step_in_parts(&mut |phase| finished(MazePhase::Simulation(phase)));
        self.mazes.sound(&mut self.mixer);
        self.unmixed += FRAME_INTERVAL;
        while let Some(rest) = self.unmixed.checked_sub(AudioMixer::BLOCK) {
            self.unmixed = rest;
            if let Some(sound) = &mut self.sound {
                sound.encode(&self.mixer.mix(&self.pack))?;
            }
        }
        finished(MazePhase::Pipeline(CpuPart::Audio));
        let scene = self.mazes.scene(self.format.size);
        let request = FrameRequest::new(scene.into(), self.quality, self.format, began);
        finished(MazePhase::Pipeline(CpuPart::Scene));
        self.video.run_in_parts(renderer, request, &mut |part| finished(MazePhase::Pipeline(part)))
    }
}

/// Frames a second in a short run of one maze, at the quality that uses most of the renderer.
pub(crate) fn device_score(pipeline: &Pipeline) -> Result<u32, PipelineError> {
    let gpu = pipeline.renderer.gpu();
    let pack = Arc::new(Pack::bundled());
    let mut renderer = Renderer::new(gpu, &pack, Techniques::best_for(gpu));
    let size = Size::new(640, 360);
    let mut stream = MazeStream::new(&pack, &pipeline.encoders, 1, Quality::Medium, size);
    let mut draw = || stream.next_frame(&mut renderer, &mut |_| {}).map(drop);
    (0..MazeStream::WARM_UP_FRAMES).try_for_each(|_| draw())?;
    let frames: u32 = if gpu.report().software { 15 } else { 600 };
    let began = Instant::now();
    (0..frames).try_for_each(|_| draw())?;
    Ok((f64::from(frames) / began.elapsed().as_secs_f64()).round().max(1.0) as u32)
}
