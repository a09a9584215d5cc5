//! One video stream's encoder.

use std::path::PathBuf;

use ffmpeg_next::{Dictionary, Packet, codec, color, encoder, format::Pixel, picture};

use super::{Backend, CodecError, FrameSource, YuvFrame, ffi};
use crate::Size;

/// Frames of the bitrate that the rate control may hold. More would let one frame swell and be late.
const RATE_BUFFER_FRAMES: u32 = 3;

/// How far the bitrate must move before an encoder is reopened for it, which costs a keyframe.
const COARSE_STEP: f32 = 1.4;

#[derive(Clone, Debug)]
pub struct EncoderSettings {
    pub backend: Backend,
    pub size: Size,
    pub fps: u32,
    pub bits_per_second: u32,
    /// The DRM render node for VA-API. `None` takes the first.
    pub device: Option<PathBuf>,
}

impl EncoderSettings {
    /// Frames a second in every stream.
    pub const FPS: u32 = 30;

    /// A stream with all the bitrate that its size can use.
    pub fn new(backend: Backend, size: Size) -> Self {
        Self {
            backend,
            size,
            fps: Self::FPS,
            bits_per_second: Self::ample_bitrate(size),
            device: None,
        }
    }

    /// Bits a second past which a picture of this size hardly improves: a sixth of a bit a pixel.
    pub(crate) fn ample_bitrate(size: Size) -> u32 {
        size.pixels() * Self::FPS / 6
    }
}

#[derive(Clone, Debug)]
pub struct EncodedFrame {
    pub bytes: Vec<u8>,
    pub is_keyframe: bool,
}

pub struct VideoEncoder {
    settings: EncoderSettings,
    encoder: encoder::Video,
    input: YuvFrame,
    frames: i64,
}

impl VideoEncoder {
    pub fn open(settings: EncoderSettings) -> Result<Self, CodecError> {
        ffi::prepare();
        let EncoderSettings { backend, size, fps, .. } = settings;
        let codec = encoder::find_by_name(backend.name()).ok_or(CodecError::Missing)?;
        let format = if backend == Backend::Vpx { Pixel::YUV420P } else { Pixel::NV12 };
        let mut video = codec::Context::new_with_codec(codec).encoder().video()?;
        video.set_width(size.width);
        video.set_height(size.height);
        video.set_format(if backend == Backend::Vaapi { Pixel::VAAPI } else { format });
        video.set_time_base((1, fps as i32));
        video.set_frame_rate(Some((fps as i32, 1)));
        video.set_gop(backend.keyframe_interval());
        video.set_max_b_frames(0);
        video.set_colorspace(color::Space::BT709);
        video.set_color_primaries(color::Primaries::BT709);
        video.set_color_transfer_characteristic(color::TransferCharacteristic::IEC61966_2_1);
        video.set_color_range(color::Range::MPEG);
        set_rate(&mut video, &settings);
        if backend == Backend::Vaapi {
            ffi::attach_vaapi_frames(&mut video, settings.device.as_deref(), size)?;
        }
        // A node gets its parallelism from its many views.
        let mut options = Dictionary::new();
        backend
            .options()
            .iter()
            .chain(&[("threads", "1")])
            .for_each(|(name, value)| options.set(name, value));
        let (encoder, ignored) = ffi::open(video, options)?;
        if !ignored.is_empty() {
            return Err(CodecError::IgnoredOptions(ignored.join(", ")));
        }
        Ok(Self { settings, encoder, input: YuvFrame::new(format, size), frames: 0 })
    }

    pub fn settings(&self) -> &EncoderSettings {
        &self.settings
    }

    /// Follows a bitrate where that is free. Says whether the encoder is now near enough to it;
    /// if not, it must be opened anew.
    pub(crate) fn follow(&mut self, bits_per_second: u32) -> bool {
        if self.settings.backend.follows_bitrate() {
            self.settings.bits_per_second = bits_per_second;
            set_rate(&mut self.encoder, &self.settings);
        }
        (COARSE_STEP.recip().sqrt()..COARSE_STEP)
            .contains(&(bits_per_second as f32 / self.settings.bits_per_second as f32))
    }

    /// Takes a picture in, waiting for it if need be.
    pub fn load(&mut self, source: impl FrameSource) -> Result<(), CodecError> {
        assert_eq!(source.size(), self.settings.size, "an encoder has one size");
        ffi::make_writable(&mut self.input.frame)?;
        source.write_to(&mut self.input)
    }

    /// The picture that was loaded last.
    pub fn input(&self) -> &YuvFrame {
        &self.input
    }

    /// Encodes the picture that was loaded last. `None` if the rate control skipped it.
    pub fn encode(&mut self, keyframe: bool) -> Result<Option<EncodedFrame>, CodecError> {
        let frame = &mut self.input.frame;
        frame.set_pts(Some(self.frames));
        frame.set_kind(if keyframe { picture::Type::I } else { picture::Type::None });
        self.frames += 1;
        if self.settings.backend == Backend::Vaapi {
            let surface = ffi::upload(&self.encoder, frame)?;
            self.encoder.send_frame(&surface)?;
        } else {
            self.encoder.send_frame(frame)?;
        }
        let mut packet = Packet::empty();
        match self.encoder.receive_packet(&mut packet) {
            Ok(()) => Ok(packet
                .data()
                .map(|bytes| EncodedFrame { bytes: bytes.to_vec(), is_keyframe: packet.is_key() })),
            Err(ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// x264 follows a later change only if all three of these were set when it was opened.
fn set_rate(encoder: &mut encoder::Encoder, settings: &EncoderSettings) {
    encoder.set_bit_rate(settings.bits_per_second as usize);
    encoder.set_max_bit_rate(settings.bits_per_second as usize);
    ffi::set_rate_buffer(encoder, settings.bits_per_second / settings.fps * RATE_BUFFER_FRAMES);
}
