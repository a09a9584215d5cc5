//! Drawing one source, and encoding and scoring it at some bitrates.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use content::Pack;
use protocol::channel::Quality;
use render_node::{
    Backend, ClipWriter, CodecError, EncodedFrame, EncoderSettings, Gpu, GpuError, Holding, Holds,
    Passes, Renderer, Techniques, VideoDecoder, VideoEncoder, YuvFrame,
};

use super::{
    ArcodeCase, ArcodeMode, FPS,
    fight::Fight,
    result::{ArcodePoint, Errors},
    score::{Score, mask},
};
use crate::bench::rounded;

/// A source that is to be filmed.
pub(super) struct Shot {
    /// What progress and its kept files call it.
    pub(super) name: String,
    pub(super) holding: Holding,
    /// The encodings that it feeds, each with its bits a second.
    pub(super) takes: Vec<(ArcodeMode, u32)>,
}

/// What came of a [`Shot`].
pub(super) struct Clip {
    pub(super) errors: Errors,
    pub(super) points: Vec<ArcodePoint>,
}

impl Clip {
    /// Removes its kept files, to which no result will point.
    pub(super) fn discard(self) {
        let paths = self.points.into_iter().flat_map(|point| [point.reference, point.encoded]);
        paths.flatten().for_each(|path| _ = std::fs::remove_file(path));
    }
}

/// An encoder, and the file that it writes if clips are kept.
struct Recorder {
    encoder: VideoEncoder,
    file: Option<(PathBuf, ClipWriter)>,
}

impl Recorder {
    fn open(settings: EncoderSettings, path: Option<PathBuf>) -> Result<Self, CodecError> {
        let file = match path {
            Some(path) => {
                let writer =
                    ClipWriter::create(&path, settings.backend.codec(), settings.size, FPS)
                        .map_err(|error| unwritable(&path, &error))?;
                Some((path, writer))
            }
            None => None,
        };
        Ok(Self { encoder: VideoEncoder::open(settings)?, file })
    }

    /// Encodes the picture that was loaded. Scores and kept files need one frame for each.
    fn record(&mut self) -> Result<EncodedFrame, CodecError> {
        let frame = self.encoder.encode(false)?;
        let frame =
            frame.ok_or_else(|| CodecError::Ffmpeg("the encoder held a frame back".into()))?;
        if let Some((path, writer)) = &mut self.file {
            writer.write(&frame).map_err(|error| unwritable(path, &error))?;
        }
        Ok(frame)
    }

    fn finish(self) -> Result<Option<PathBuf>, CodecError> {
        let Some((path, writer)) = self.file else { return Ok(None) };
        writer.finish().map_err(|error| unwritable(&path, &error))?;
        Ok(Some(path))
    }
}

fn unwritable(path: &Path, error: &CodecError) -> CodecError {
    CodecError::Ffmpeg(format!("{} cannot be written: {error}", path.display()))
}

/// One encoding of a source.
struct Take {
    mode: ArcodeMode,
    bits_per_second: u32,
    recorder: Recorder,
    decoder: VideoDecoder,
    bytes: usize,
    overall: Score,
    within_regions: Score,
}

impl Take {
    fn open(
        case: &ArcodeCase,
        shot: &Shot,
        mode: ArcodeMode,
        bits_per_second: u32,
    ) -> Result<Self, CodecError> {
        let (backend, regions) = (case.codec.backend(), mode == ArcodeMode::Regions);
        let usual = EncoderSettings::new(backend, case.size);
        let settings = EncoderSettings { fps: FPS, bits_per_second, regions, ..usual };
        let (name, kbps) = (&shot.name, bits_per_second / 1000);
        let path = case.kept(&format!("{name}-at-{kbps}{}", if regions { "-regions" } else { "" }));
        Ok(Self {
            mode,
            bits_per_second,
            recorder: Recorder::open(settings, path)?,
            decoder: VideoDecoder::open(backend.codec())?,
            bytes: 0,
            overall: Score::default(),
            within_regions: Score::default(),
        })
    }

    fn source(&self) -> &YuvFrame {
        self.recorder.encoder.input()
    }

    fn score_frame(&mut self, mask: Option<&[bool]>) -> Result<(), CodecError> {
        let frame = self.recorder.record()?;
        let (source, decoded) = (self.recorder.encoder.input(), self.decoder.decode(&frame.bytes)?);
        self.bytes += frame.bytes.len();
        self.overall.add(source, &decoded);
        if let Some(mask) = mask {
            self.within_regions.add_within(source, &decoded, mask);
        }
        Ok(())
    }
}

pub(super) fn film(
    gpu: &Gpu,
    pack: &Arc<Pack>,
    case: &ArcodeCase,
    shot: &Shot,
) -> Result<Clip, CodecError> {
    let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
    let mut canvas = renderer.canvas(case.size, Passes::of(Quality::Low, false));
    let takes = shot.takes.iter().map(|(mode, bitrate)| Take::open(case, shot, *mode, *bitrate));
    let mut takes = takes.collect::<Result<Vec<_>, _>>()?;
    let lossless = EncoderSettings {
        fps: FPS,
        lossless: true,
        ..EncoderSettings::new(Backend::X264, case.size)
    };
    let reference = case.kept(&format!("{}-source", shot.name));
    let mut reference = reference.map(|path| Recorder::open(lossless, Some(path))).transpose()?;
    let has_regions = takes.iter().any(|take| take.mode == ArcodeMode::Regions);
    let (mut fight, mut holds) = (Fight::new(case.scenario, pack), Holds::default());
    let mut errors = Errors::default();

    for frame in 0..case.frames() {
        let scene = fight.scene(frame, case.size, shot.holding, &mut holds);
        for error in scene.errors() {
            errors.record(error.pixels, error.is_in_fight);
        }
        let (first, others) = takes.split_first_mut().expect("a shot has a take");
        first.recorder.encoder.load(renderer.draw(&mut canvas, &scene).ok_or(GpuError::Lost)?)?;
        for other in others {
            other.recorder.encoder.load(first.source())?;
        }
        if let Some(reference) = &mut reference {
            reference.encoder.load(first.source())?;
            reference.record()?;
        }
        let regions = if has_regions { scene.regions() } else { Vec::new() };
        let marked = has_regions.then(|| mask(&regions, case.size));
        for take in &mut takes {
            if take.mode == ArcodeMode::Regions {
                take.recorder.encoder.set_regions(&regions);
            }
            take.score_frame(marked.as_deref())?;
        }
    }

    let reference = reference.map(Recorder::finish).transpose()?.flatten();
    let seconds = f64::from(case.frames()) / f64::from(FPS);
    let mut points = Vec::new();
    for take in takes {
        points.push(ArcodePoint {
            mode: take.mode,
            target_kbps: take.bits_per_second / 1000,
            kbps: rounded(take.bytes as f64 * 8.0 / 1000.0 / seconds),
            psnr_db: take.overall.psnr_db().map_or(0.0, rounded),
            regions_psnr_db: take.within_regions.psnr_db().map(rounded),
            error_px: errors.percentiles(),
            reference: reference.as_deref().map(|path| path.display().to_string()),
            encoded: take.recorder.finish()?.map(|path| path.display().to_string()),
        });
    }
    Ok(Clip { errors, points })
}
