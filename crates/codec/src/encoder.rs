//! One video stream's encoder.

use std::time::Duration;

use ffmpeg_next::{Packet, codec, color, encoder, format::Pixel, frame, picture};

use crate::{
    Codec, CodecError, EncoderApi, EncoderConfig, Frame, GpuFrame, RateControl, RegionOfInterest,
    VideoFormat, YuvFrame,
    error::Result,
    ffi::{ffmpeg, hwcontext},
    h264, options, rate_control,
};

/// NVENC knows a frame by its address for as long as it is open, so each must be kept until then.
/// A stream has two. Past this many, reopening frees those that it no longer uses.
const MAX_REGISTERED_FRAMES: usize = 8;

#[derive(Clone, Debug)]
pub struct EncodedFrame {
    pub bytes: Vec<u8>,
    pub is_keyframe: bool,
}

pub struct VideoEncoder {
    config: EncoderConfig,
    format: VideoFormat,
    encoder: encoder::Video,
    /// After `encoder`, so that they outlive it.
    registered: Vec<GpuFrame>,
    /// Made when a frame first arrives in system memory.
    staging: Option<YuvFrame>,
    /// The frame that was loaded, if that is in the encoder's device. Otherwise it is `staging`.
    surface: Option<frame::Video>,
    frames: i64,
    initial_bitrate: u32,
    /// When its bitrate was last set, by the time that [`VideoEncoder::reconfigure`] is given.
    bitrate_set_at: Option<Duration>,
    /// Of the current second, without keyframes.
    recent_bytes: usize,
    filler_bytes: usize,
}

impl VideoEncoder {
    pub fn open(config: EncoderConfig, format: VideoFormat) -> Result<Self> {
        ffmpeg::prepare();
        let found = encoder::find_by_name(config.kind.name()).ok_or(CodecError::Missing)?;
        let mut video = codec::Context::new_with_codec(found).encoder().video()?;
        video.set_width(format.size.width);
        video.set_height(format.size.height);
        video.set_format(pixel_format(config.kind.codec()));
        video.set_time_base((1, format.fps as i32));
        video.set_frame_rate(Some((format.fps as i32, 1)));
        video.set_gop(options::keyframe_interval(config.kind.api()));
        video.set_max_b_frames(0);
        video.set_colorspace(color::Space::BT709);
        video.set_color_primaries(color::Primaries::BT709);
        video.set_color_transfer_characteristic(color::TransferCharacteristic::IEC61966_2_1);
        video.set_color_range(color::Range::MPEG);
        config.rate_control.set_bitrate(&mut video, format.bits_per_second);
        config.rate_control.set_buffer(&mut video, format.bits_per_second, format.fps);
        config.device.attach(config.kind.api(), &mut video, format.size)?;
        let mut ignored = ffmpeg::set_options(&mut video, options::options(&config, format))?;
        ignored.retain(|name| !options::OPTIONAL.contains(&name.as_str()));
        if !ignored.is_empty() {
            return Err(CodecError::IgnoredOptions(ignored.join(", ")));
        }
        Ok(Self {
            config,
            format,
            encoder: video.open()?,
            registered: Vec::new(),
            staging: None,
            surface: None,
            frames: 0,
            initial_bitrate: format.bits_per_second,
            bitrate_set_at: None,
            recent_bytes: 0,
            filler_bytes: 0,
        })
    }

    pub fn config(&self) -> &EncoderConfig {
        &self.config
    }

    /// The bitrate may lag behind the last that was asked for.
    pub fn format(&self) -> VideoFormat {
        self.format
    }

    /// All the padding that has been taken out of its frames.
    pub fn filler_bytes(&self) -> usize {
        self.filler_bytes
    }

    /// Applies `wanted` in place if that is worth its cost, or returns the configuration of the
    /// encoder that must replace this one. Call it before each frame, with the frame's stream `time`.
    ///
    /// A change that costs a keyframe is free if the frame `is_keyframe` in any case.
    #[must_use]
    pub fn reconfigure(
        &mut self,
        wanted: VideoFormat,
        is_keyframe: bool,
        time: Duration,
    ) -> Option<EncoderConfig> {
        let at_same_bitrate =
            VideoFormat { bits_per_second: self.format.bits_per_second, ..wanted };
        if at_same_bitrate != self.format || self.registered.len() > MAX_REGISTERED_FRAMES {
            return Some(self.config.clone());
        }
        let elapsed = time.saturating_sub(*self.bitrate_set_at.get_or_insert(time));
        let EncoderConfig { kind, rate_control, reconfigures, .. } = self.config;
        if let RateControl::Quantiser(quantiser) = rate_control {
            self.format = wanted;
            return self.adjust_quantiser(quantiser, elapsed);
        }
        let ratio_to = |bitrate: u32| wanted.bits_per_second as f32 / bitrate as f32;
        let elapsed = if is_keyframe { Duration::MAX } else { elapsed };
        let growth = ratio_to(self.format.bits_per_second);
        let is_due = rate_control::is_worth_a_keyframe(growth, elapsed);
        let share = ratio_to(self.initial_bitrate);
        if !reconfigures || !rate_control::suits_buffer(kind.api(), share) {
            return is_due.then(|| self.config.clone());
        }
        // Hardware pays a keyframe for a new bitrate, and software nothing.
        if is_due || is_keyframe || !kind.is_hardware() {
            self.format = wanted;
            self.bitrate_set_at = Some(time);
            rate_control.set_bitrate(&mut self.encoder, wanted.bits_per_second);
            // Intel's driver refuses a reset that changes the buffer.
            if kind.api() != EncoderApi::QuickSync {
                rate_control.set_buffer(&mut self.encoder, wanted.bits_per_second, wanted.fps);
            }
        }
        None
    }

    fn adjust_quantiser(&mut self, current: u8, elapsed: Duration) -> Option<EncoderConfig> {
        let ends_second = self.frames % i64::from(self.format.fps) == 0;
        if !ends_second || self.config.rate_control == RateControl::LOSSLESS {
            return None;
        }
        let bits = std::mem::take(&mut self.recent_bytes) as f32 * 8.0;
        let share = bits / self.format.bits_per_second as f32;
        let next = rate_control::next_quantiser(current, share, elapsed);
        let rate_control = RateControl::Quantiser(next);
        (next != current).then(|| EncoderConfig { rate_control, ..self.config.clone() })
    }

    /// Takes a frame in. One on the GPU is only referred to, and must not be drawn on until it has
    /// been encoded.
    ///
    /// Any encoder takes either kind, but only NVENC takes one on the GPU without a copy.
    pub fn load(&mut self, frame: Frame) -> Result<()> {
        assert_eq!(frame.size(), self.format.size, "an encoder has one size");
        ffmpeg::prepare();
        self.surface = None;
        if let Frame::Gpu(frame) = frame
            && self.config.device.shares_context_with(frame)
        {
            if !self.registered.contains(frame) {
                self.registered.push(frame.clone());
            }
            self.surface = Some(frame.to_ffmpeg()?);
            return Ok(());
        }
        let pixels = pixel_format(self.config.kind.codec());
        let staging = self.staging.get_or_insert_with(|| YuvFrame::of_format(pixels, frame.size()));
        staging.load(frame)?;
        self.surface = hwcontext::upload(&self.encoder, &staging.frame)?;
        Ok(())
    }

    /// Names the parts of the loaded frame that matter most, the most important first.
    pub fn set_regions(&mut self, regions: &[RegionOfInterest]) {
        ffmpeg::set_regions(loaded(&mut self.surface, &mut self.staging), regions);
    }

    /// Encodes the frame that was loaded last. `None` if the rate control skipped it.
    pub fn encode(&mut self, keyframe: bool) -> Result<Option<EncodedFrame>> {
        let frame = loaded(&mut self.surface, &mut self.staging);
        frame.set_pts(Some(self.frames));
        frame.set_kind(if keyframe { picture::Type::I } else { picture::Type::None });
        self.frames += 1;
        self.encoder.send_frame(frame)?;
        let mut packet = Packet::empty();
        match self.encoder.receive_packet(&mut packet) {
            Ok(()) => Ok(packet.data().map(|bytes| self.finish_frame(bytes, packet.is_key()))),
            Err(ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn finish_frame(&mut self, padded: &[u8], is_keyframe: bool) -> EncodedFrame {
        let may_pad = self.config.kind.is_hardware() && self.config.kind.codec() == Codec::H264;
        let bytes = if may_pad { h264::without_filler(padded) } else { padded.to_vec() };
        self.filler_bytes += padded.len() - bytes.len();
        self.recent_bytes += if is_keyframe { 0 } else { bytes.len() };
        EncodedFrame { bytes, is_keyframe }
    }
}

fn loaded<'a>(
    surface: &'a mut Option<frame::Video>,
    staging: &'a mut Option<YuvFrame>,
) -> &'a mut frame::Video {
    let staged = staging.as_mut().map(|staging| &mut staging.frame);
    surface.as_mut().or(staged).expect("a frame is loaded before it is encoded")
}

fn pixel_format(codec: Codec) -> Pixel {
    if codec == Codec::H264 { Pixel::NV12 } else { Pixel::YUV420P }
}
