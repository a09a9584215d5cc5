//! Drawing one source, and encoding and scoring it at some bitrates.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use codec::{
    ClipWriter, CodecError, EncodedFrame, EncoderConfig, EncoderKind, RateControl, VideoDecoder,
    VideoFormat, YuvFrame,
};
use content::Pack;
use protocol::video::Quality;
use render_node::{
    DrawnFrame, EncodeParams, EncoderPool, FrameRequest, HeadlessStream, HoldPolicy, HoldState,
    PipelineError, ViewEncoder,
};
use renderer::{Gpu, Renderer, Techniques};

use super::{
    case::{ArcodeCase, ArcodeMode, FPS},
    fight::Fight,
    result::{ArcodePoint, PositionErrors},
    score::{LumaError, mask},
};
use crate::figures::rounded;

type Result<T, E = CodecError> = std::result::Result<T, E>;

/// A source that is to be recorded.
pub(super) struct ClipPlan {
    /// What progress and its kept files call it.
    pub(super) name: String,
    pub(super) holding: HoldPolicy,
    /// The encodings that it feeds, each with its bits a second.
    pub(super) encodings: Vec<(ArcodeMode, u32)>,
}

/// What came of a [`ClipPlan`].
pub(super) struct Clip {
    pub(super) errors: PositionErrors,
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
    encoder: ViewEncoder,
    format: VideoFormat,
    file: Option<(PathBuf, ClipWriter)>,
}

impl Recorder {
    fn open(config: EncoderConfig, format: VideoFormat, path: Option<PathBuf>) -> Result<Self> {
        let codec = config.kind.codec();
        let create = |path: PathBuf| match ClipWriter::create(&path, codec, format.size, FPS) {
            Ok(writer) => Ok((path, writer)),
            Err(error) => Err(unwritable(&path, &error)),
        };
        let file = path.map(create).transpose()?;
        let encoder = ViewEncoder::new(&EncoderPool::new(vec![config.into()]), codec);
        Ok(Self { encoder, format, file })
    }

    /// Scores and kept files need one frame for each that is drawn.
    fn record(&mut self, drawn: &DrawnFrame) -> Result<EncodedFrame> {
        let params = EncodeParams { format: self.format, ..drawn.params.clone() };
        let video = self.encoder.encode(drawn.pixels.frame(), &params)?;
        let held_back = || CodecError::Ffmpeg("the encoder held a frame back".into());
        let frame = video.ok_or_else(held_back)?.encoded;
        if let Some((path, writer)) = &mut self.file {
            writer.write(&frame).map_err(|error| unwritable(path, &error))?;
        }
        Ok(frame)
    }

    fn finish(self) -> Result<Option<PathBuf>> {
        let Some((path, writer)) = self.file else { return Ok(None) };
        writer.finish().map_err(|error| unwritable(&path, &error))?;
        Ok(Some(path))
    }
}

fn unwritable(path: &Path, error: &CodecError) -> CodecError {
    CodecError::Ffmpeg(format!("{} cannot be written: {error}", path.display()))
}

/// One encoding of a source.
struct Encoding {
    mode: ArcodeMode,
    recorder: Recorder,
    decoder: VideoDecoder,
    bytes: usize,
    overall: LumaError,
    within_regions: LumaError,
}

impl Encoding {
    fn open(case: &ArcodeCase, name: &str, mode: ArcodeMode, bits_per_second: u32) -> Result<Self> {
        let kind = case.codec.encoder();
        let regions = mode == ArcodeMode::Regions;
        let format = VideoFormat { size: case.size, fps: FPS, bits_per_second, regions };
        let kbps = bits_per_second / 1000;
        let path = case.kept(&format!("{name}-at-{kbps}{}", if regions { "-regions" } else { "" }));
        Ok(Self {
            mode,
            recorder: Recorder::open(EncoderConfig::new(kind), format, path)?,
            decoder: VideoDecoder::open(kind.codec())?,
            bytes: 0,
            overall: LumaError::default(),
            within_regions: LumaError::default(),
        })
    }
}

/// Records the clips of one case.
pub(super) struct ClipRunner<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) pack: Arc<Pack>,
    pub(super) case: &'a ArcodeCase,
    pub(super) progress: &'a (dyn Fn(&str) + Sync),
}

impl ClipRunner<'_> {
    pub(super) fn record(&self, plan: &ClipPlan) -> Result<Clip, PipelineError> {
        let Self { gpu, pack, case, progress } = self;
        let mut renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
        let mut stream = HeadlessStream::without_encoder(None);
        let mut source = YuvFrame::new(case.size);
        let open =
            |&(mode, bitrate): &(ArcodeMode, u32)| Encoding::open(case, &plan.name, mode, bitrate);
        let mut encodings = plan.encodings.iter().map(open).collect::<Result<Vec<_>>>()?;
        let format = VideoFormat { size: case.size, fps: FPS, bits_per_second: 0, regions: false };
        let mut lossless = EncoderConfig::new(EncoderKind::X264);
        lossless.rate_control = RateControl::LOSSLESS;
        let reference = case.kept(&format!("{}-source", plan.name));
        let mut reference =
            reference.map(|path| Recorder::open(lossless, format, Some(path))).transpose()?;
        let has_regions = encodings.iter().any(|encoding| encoding.mode == ArcodeMode::Regions);
        let mut fight = Fight::new(case.scenario, pack);
        let mut holds = HoldState::default();
        let mut errors = PositionErrors::default();

        for frame in 0..case.frames() {
            let composition = fight.scene(frame, case.size, plan.holding, &mut holds);
            for error in &composition.errors {
                errors.record(error.pixels, error.is_in_fight);
            }
            let marked = has_regions.then(|| mask(&composition.regions, case.size));
            let request = FrameRequest::new(composition, Quality::Low, format, Instant::now());
            let drawn = stream.run(&mut renderer, request)?.drawn;
            source.load(drawn.pixels.frame())?;
            if let Some(reference) = &mut reference {
                reference.record(&drawn)?;
            }
            for encoding in &mut encodings {
                let encoded = encoding.recorder.record(&drawn)?;
                let decoded = encoding.decoder.decode(&encoded.bytes)?;
                encoding.bytes += encoded.bytes.len();
                encoding.overall.add(&source, &decoded);
                if let Some(mask) = &marked {
                    encoding.within_regions.add_within(&source, &decoded, mask);
                }
            }
        }

        let reference = reference.map(Recorder::finish).transpose()?.flatten();
        let seconds = f64::from(case.frames()) / f64::from(FPS);
        let mut points = Vec::new();
        for encoding in encodings {
            points.push(ArcodePoint {
                mode: encoding.mode,
                target_kbps: encoding.recorder.format.bits_per_second / 1000,
                kbps: rounded(encoding.bytes as f64 * 8.0 / 1000.0 / seconds),
                psnr_db: encoding.overall.psnr_db().map_or(0.0, rounded),
                regions_psnr_db: encoding.within_regions.psnr_db().map(rounded),
                error_px: errors.percentiles(),
                reference: reference.as_deref().map(|path| path.display().to_string()),
                encoded: encoding.recorder.finish()?.map(|path| path.display().to_string()),
            });
        }
        let describe =
            |point: &ArcodePoint| format!("{:.2} dB at {:.0} kbit/s", point.psnr_db, point.kbps);
        let scores: Vec<_> = points.iter().map(describe).collect();
        progress(&format!("{}: {}", plan.name, scores.join(", ")));
        Ok(Clip { errors, points })
    }
}
