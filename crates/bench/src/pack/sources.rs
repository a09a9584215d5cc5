//! The frame times that sessions are cut from.

use std::path::{Path, PathBuf};

use calibration::Battle;
use codec::{Codec, EncoderKind};
use frametime::Capture;
use protocol::{Size, video::Quality};
use render_node::{EncoderPool, HeadlessStream, PipelineError};
use renderer::{Gpu, Renderer, Techniques};

use crate::device::WINDOW_FRAMES;

/// Sessions wrap round the end of a capture. In a shorter one, a rule would have seen much of what
/// it is judged on.
const FEWEST_FRAMES: usize = 1000;

/// Few and small, so that a software device records them in under a minute.
const RECORDED_VIEWS: usize = 5;
const RECORDED_SIZE: Size = Size::new(426, 240);

/// Frames before recording starts, in which shaders compile and the first ground is built.
const WARM_UP_FRAMES: usize = 30;

#[derive(Debug, thiserror::Error)]
pub enum FrameSourcesError {
    #[error("{0}")]
    Unreadable(String),
    #[error("{0} has {1} frames; sessions are cut from captures of at least {FEWEST_FRAMES}")]
    TooShort(String, usize),
    #[error("{0} holds no capture of at least {FEWEST_FRAMES} frames")]
    NoCaptures(String),
}

#[derive(Debug, Default)]
pub struct FrameSources {
    /// The files that the captures came from.
    pub files: Vec<String>,
    pub(super) captures: Vec<Vec<f32>>,
    /// For each view of one battle, the same frames.
    pub(super) battle: Vec<Vec<f32>>,
}

impl FrameSources {
    /// Reads captures, and folders of them. Whatever else is in a folder is passed over.
    pub fn read(paths: &[PathBuf]) -> Result<Self, FrameSourcesError> {
        let mut sources = Self::default();
        for path in paths {
            if path.is_dir() {
                sources.read_folder(path)?;
            } else {
                sources.read_file(path)?;
            }
        }
        Ok(sources)
    }

    fn read_folder(&mut self, folder: &Path) -> Result<(), FrameSourcesError> {
        let name = folder.display().to_string();
        let unreadable =
            |error| FrameSourcesError::Unreadable(format!("{name} cannot be read: {error}"));
        let entries = std::fs::read_dir(folder).map_err(unreadable)?;
        let mut files: Vec<PathBuf> =
            entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
        files.sort();
        let before = self.captures.len();
        files.iter().for_each(|file| _ = self.read_file(file));
        (self.captures.len() > before).then_some(()).ok_or(FrameSourcesError::NoCaptures(name))
    }

    fn read_file(&mut self, file: &Path) -> Result<(), FrameSourcesError> {
        let capture = Capture::read(file, None)
            .map_err(|error| FrameSourcesError::Unreadable(error.to_string()))?;
        let name = file.display().to_string();
        if capture.frame_ms.len() < FEWEST_FRAMES {
            return Err(FrameSourcesError::TooShort(name, capture.frame_ms.len()));
        }
        self.files.push(name);
        self.captures.push(capture.frame_ms.iter().map(|ms| *ms as f32).collect());
        Ok(())
    }

    /// Draws and encodes some views of a battle, and keeps the processor time of each frame. That
    /// counts every thread of the process, and so the driver's too.
    pub fn record_battle(&mut self, adapter: Option<&str>) -> Result<(), PipelineError> {
        let gpu = Gpu::open(adapter)?;
        let mut battle = Battle::new(RECORDED_VIEWS);
        let mut renderer = Renderer::new(&gpu, &battle.pack, Techniques::best_for(&gpu));
        let encoders = EncoderPool::software(EncoderKind::X264);
        let view = |number| {
            let stream = HeadlessStream::new(&encoders, Codec::H264);
            battle.view(number, Quality::Low, RECORDED_SIZE, stream)
        };
        let mut views: Vec<_> = (0..RECORDED_VIEWS).map(view).collect();
        let mut traces: Vec<Vec<f32>> = vec![Vec::new(); RECORDED_VIEWS];
        for frame in 0..WARM_UP_FRAMES + 2 * WINDOW_FRAMES {
            battle.step();
            for (number, view) in views.iter_mut().enumerate() {
                let cost = battle.frame(number, view, &mut renderer)?.cost;
                traces[number].extend((frame >= WARM_UP_FRAMES).then(|| cost.total_cpu_ms()));
            }
        }
        self.battle = traces;
        Ok(())
    }
}
