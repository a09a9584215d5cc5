//! One video stream's encoder.

use ffmpeg_next::{Dictionary, Packet, codec, color, encoder, format::Pixel, picture};

use protocol::cost::FRAMES_PER_SECOND;

use super::{Backend, Codec, CodecError, EncoderDevice, FrameSource, YuvFrame, ffi};
use crate::{Size, standard_bitrate};

/// Frames of the bitrate that the rate control may hold. More would let one frame swell and be late.
const RATE_BUFFER_FRAMES: u32 = 3;

/// How far the bitrate must move before an encoder is reopened for it, which costs a keyframe.
const COARSE_STEP: f32 = 1.4;

/// Seconds for which an encoder runs before it is reopened for a lower bitrate, and for a higher one.
const SECONDS_BEFORE_REOPENING: (i64, i64) = (1, 4);

#[derive(Clone, Debug)]
pub struct EncoderSettings {
    pub backend: Backend,
    pub size: Size,
    pub fps: u32,
    pub bits_per_second: u32,
    pub device: EncoderDevice,
    /// Whether it is to honour [`VideoEncoder::set_regions`]. NVENC never does.
    pub regions: bool,
    /// Ignores the bitrate, and keeps every pixel. Only x264 can.
    pub lossless: bool,
}

impl EncoderSettings {
    /// A stream with all the bitrate that its size can use.
    pub fn new(backend: Backend, size: Size) -> Self {
        Self {
            backend,
            size,
            fps: FRAMES_PER_SECOND,
            bits_per_second: standard_bitrate(size, FRAMES_PER_SECOND),
            device: EncoderDevice::default(),
            regions: false,
            lossless: false,
        }
    }

    fn options(&self) -> Dictionary<'static> {
        let mut options = Dictionary::new();
        // A node gets its parallelism from its many views.
        options.set("threads", "1");
        for (name, value) in self.backend.options() {
            if !(self.lossless && *name == "profile") {
                options.set(name, value);
            }
        }
        match (self.backend, self.device.cuda_index) {
            (Backend::Nvenc, Some(index)) => options.set("gpu", &index.to_string()),
            (Backend::X264, _) if self.lossless => options.set("qp", "0"),
            // Regions need adaptive quantisation to be on, but not to do anything of its own.
            (Backend::X264, _) if self.regions => [("aq-mode", "1"), ("aq-strength", "0.01")]
                .iter()
                .for_each(|(name, value)| options.set(name, value)),
            _ => {}
        }
        options
    }
}

/// A part of a picture that deserves more bits than the rest.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// In pixels from the top left.
    pub min: [u32; 2],
    pub max: [u32; 2],
    /// From 0 to 1.
    pub importance: f32,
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
        let format = if backend.codec() == Codec::H264 { Pixel::NV12 } else { Pixel::YUV420P };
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
        match (backend, settings.device.render_node.as_deref()) {
            (Backend::Vaapi, path) => ffi::attach_vaapi_frames(&mut video, path, size)?,
            (Backend::QuickSync, Some(path)) => ffi::attach_quick_sync_device(&mut video, path)?,
            _ => {}
        }
        let (encoder, ignored) = ffi::open(video, settings.options())?;
        if !ignored.is_empty() {
            return Err(CodecError::IgnoredOptions(ignored.join(", ")));
        }
        Ok(Self { settings, encoder, input: YuvFrame::new(format, size), frames: 0 })
    }

    pub fn settings(&self) -> &EncoderSettings {
        &self.settings
    }

    /// Follows a new bitrate where that is free. Says whether the encoder is now near enough to
    /// `wanted`; if not, it must be opened anew.
    pub(crate) fn follow(&mut self, wanted: &EncoderSettings) -> bool {
        if self.settings.backend.follows_bitrate() {
            self.settings.bits_per_second = wanted.bits_per_second;
            set_rate(&mut self.encoder, &self.settings);
        }
        let growth = wanted.bits_per_second as f32 / self.settings.bits_per_second as f32;
        let seconds = self.frames / i64::from(self.settings.fps);
        let is_too_fast =
            growth < COARSE_STEP.recip().sqrt() && seconds >= SECONDS_BEFORE_REOPENING.0;
        let is_too_slow = growth > COARSE_STEP && seconds >= SECONDS_BEFORE_REOPENING.1;
        (wanted.size, wanted.regions) == (self.settings.size, self.settings.regions)
            && !is_too_fast
            && !is_too_slow
    }

    /// An estimate, since no encoder tells: its input, its references and their padding.
    pub(crate) fn memory_bytes(&self) -> u32 {
        const FRAMES: u32 = 6;
        self.settings.size.pixels() * 3 / 2 * FRAMES
    }

    /// Names the parts of the next frame that matter most, the most important first.
    pub fn set_regions(&mut self, regions: &[Region]) {
        ffi::set_regions(&mut self.input.frame, regions);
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
    if settings.lossless {
        return encoder.set_bit_rate(0);
    }
    encoder.set_bit_rate(settings.bits_per_second as usize);
    encoder.set_max_bit_rate(settings.bits_per_second as usize);
    ffi::set_rate_buffer(encoder, settings.bits_per_second / settings.fps * RATE_BUFFER_FRAMES);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvenc_is_told_which_gpu_draws() {
        let device = EncoderDevice { cuda_index: Some(2), ..EncoderDevice::default() };
        let settings =
            EncoderSettings { device, ..EncoderSettings::new(Backend::Nvenc, Size::new(640, 360)) };

        assert_eq!(settings.options().get("gpu"), Some("2"));
    }
}
