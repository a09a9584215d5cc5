//! Encoding one view's frames, with whichever of the node's encoders accepts it, and its audio.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, CodecError, Frame, GpuFrameAllocator, OpusEncoder};
use protocol::{
    cost::{CpuPart, FrameCost, GpuPass, milliseconds},
    video::FramePath,
};
use telemetry::Stopwatch;

use crate::{
    View,
    encoders::{EncoderChooser, EncoderPool, EncoderSession},
    frame::{EncodeParams, TIMESTAMPS_PER_SECOND, VideoFrame},
};

/// The least time between two tries at getting back to a better encoder.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

/// One thread would answer slowly for any larger picture.
pub(crate) const MOST_SOFTWARE_PIXELS: u32 = protocol::video::PIXELS_1080P;

/// `None` if the rate control skipped the frame, or if it is too large.
type EncodeResult = Result<Option<VideoFrame>, CodecError>;

pub struct ViewEncoder {
    chooser: EncoderChooser,
    session: Option<EncoderSession>,
    /// When an encoder was last chosen.
    chosen: Option<Instant>,
    is_first: bool,
    /// Whether a keyframe has been asked for, and has yet to come.
    keyframe_pending: bool,
    /// Of the last frame that was timed, which stands for those that are not.
    gpu_ms: Option<[f32; GpuPass::COUNT]>,
}

impl ViewEncoder {
    pub fn new(pool: &Arc<EncoderPool>, codec: Codec) -> Self {
        Self {
            chooser: EncoderChooser::new(pool, codec),
            session: None,
            chosen: None,
            is_first: true,
            keyframe_pending: false,
            gpu_ms: None,
        }
    }

    /// Where its next frame should be drawn. `None` asks for one that is read back.
    pub fn allocator(&self) -> Option<&GpuFrameAllocator> {
        match &self.session {
            Some(session) => session.working.allocator.as_ref(),
            None => self.chooser.best()?.allocator.as_ref(),
        }
    }

    /// The largest picture that its view should ask for.
    pub(crate) fn most_pixels(&self) -> u32 {
        let is_software =
            self.session.as_ref().is_some_and(|it| !it.working.config.kind.is_hardware());
        let most = if is_software { MOST_SOFTWARE_PIXELS } else { u32::MAX };
        self.chooser.most_pixels().map_or(most, |refused| refused.min(most))
    }

    /// An encoder that fails is replaced at once, so this fails only when there is none left to try.
    pub fn encode(&mut self, frame: Frame, params: &EncodeParams) -> EncodeResult {
        self.keyframe_pending |= params.keyframe;
        self.gpu_ms = params.cost.gpu_ms.or(self.gpu_ms);
        while !self.chooser.is_too_large(params.format.size) {
            let mut session = self.session_for(params)?;
            if session.encoder.format().size != params.format.size {
                self.session = Some(session);
                break;
            }
            match self.encode_with(&mut session, frame, params) {
                Ok(encoded) => {
                    self.session = Some(session);
                    return Ok(encoded);
                }
                Err(error) => self.chooser.close_failed(session, error),
            }
        }
        Ok(None)
    }

    fn session_for(&mut self, params: &EncodeParams) -> Result<EncoderSession, CodecError> {
        let format = params.format;
        let time = Duration::from_secs(params.timestamp) / TIMESTAMPS_PER_SECOND;
        let now = Instant::now();
        let kept = self.session.take();
        let may_retry = self.chosen.is_some_and(|chosen| now - chosen > RETRY_INTERVAL);
        let better = kept.as_ref().filter(|_| may_retry).and_then(|present| {
            self.chosen = Some(now);
            self.chooser.open_better(present.working.config.kind, format)
        });
        let opened = match (better, kept) {
            (Some(better), _) => better,
            (None, None) => self.chooser.open(format)?,
            (None, Some(mut kept)) => {
                match kept.encoder.reconfigure(format, self.keyframe_pending, time) {
                    None => return Ok(kept),
                    Some(config) => self.chooser.reopen(kept, config, format)?,
                }
            }
        };
        self.chosen = Some(now);
        self.is_first = true;
        Ok(opened)
    }

    fn encode_with(
        &mut self,
        session: &mut EncoderSession,
        frame: Frame,
        params: &EncodeParams,
    ) -> EncodeResult {
        let EncoderSession { encoder, working, .. } = session;
        let mut cost = FrameCost { gpu_ms: self.gpu_ms, ..params.cost };
        let mut stopwatch = Stopwatch::start();
        encoder.load(frame)?;
        if params.format.regions {
            encoder.set_regions(&params.regions);
        }
        cost.charge(CpuPart::Conversion, stopwatch.lap());

        let earlier_filler = encoder.filler_bytes();
        let started = Instant::now();
        let Some(encoded) = encoder.encode(self.keyframe_pending)? else { return Ok(None) };
        let encode_time = started.elapsed();
        self.keyframe_pending &= !encoded.is_keyframe;

        let kind = working.config.kind;
        cost.charge(CpuPart::Encoding, stopwatch.lap());
        cost.hardware_encoder_ms = kind.is_hardware().then(|| milliseconds(encode_time));
        cost.encoder_memory_bytes = working.memory.bytes(params.format.size);
        cost.memory_bytes += cost.encoder_memory_bytes;
        cost.bytes = encoded.bytes.len() as u32;
        cost.frame_ms = milliseconds(params.due.elapsed());
        Ok(Some(VideoFrame {
            encoded,
            due: params.due,
            timestamp: params.timestamp,
            encoder: kind,
            // An encoder that has no allocator reads even a GPU's frame back.
            path: if working.allocator.is_some() { frame.path() } else { FramePath::Cpu },
            is_first: std::mem::take(&mut self.is_first),
            filler_bytes: encoder.filler_bytes() - earlier_filler,
            encode_time,
            cost,
        }))
    }
}

pub struct AudioEncoder(OpusEncoder);

/// 20 ms of Opus.
pub struct AudioPacket {
    pub bytes: Vec<u8>,
    /// By RTP's clock: the count of samples before it.
    pub timestamp: u64,
    /// What mixing and encoding it took.
    pub cpu_time: Duration,
}

impl AudioEncoder {
    pub fn open() -> Result<Self, CodecError> {
        OpusEncoder::open(content::SAMPLE_RATE).map(Self)
    }

    pub fn encode(&mut self, block: &[[f32; 2]]) -> Result<Vec<u8>, CodecError> {
        self.0.encode(block)
    }

    /// A view's next packet, if one is due.
    pub fn poll(&mut self, view: &mut View, now: Instant) -> Option<AudioPacket> {
        // Most polls give nothing, and reading a thread's time is a system call.
        let mut stopwatch = (view.poll_timeout(now) <= now).then(Stopwatch::start)?;
        let (block, timestamp) = view.poll_audio(now)?;
        let bytes = self.encode(&block).ok()?;
        let cpu_time = stopwatch.lap();
        view.charge(CpuPart::Audio, cpu_time);
        Some(AudioPacket { bytes, timestamp, cpu_time })
    }
}
