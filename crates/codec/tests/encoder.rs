//! Real software encoders, which go through the same rate control as hardware does.

use protocol::Size;
use realmcast_codec::{
    Codec, EncodedFrame, EncoderConfig, EncoderEffort, EncoderKind, Frame, Pixels, RateControl,
    VideoDecoder, VideoEncoder, VideoFormat,
};

const SIZE: Size = Size::new(320, 180);
const FORMAT: VideoFormat =
    VideoFormat { size: SIZE, fps: 30, bits_per_second: 1_000_000, regions: false };

/// Encodes a picture that never stops changing, and reopens its encoder when told to.
struct TestStream {
    encoder: VideoEncoder,
    frames: u32,
    reopenings: usize,
}

impl TestStream {
    fn new(config: EncoderConfig, format: VideoFormat) -> Self {
        Self { encoder: VideoEncoder::open(config, format).unwrap(), frames: 0, reopenings: 0 }
    }

    fn frame(&mut self, format: VideoFormat) -> EncodedFrame {
        let time = std::time::Duration::from_secs(self.frames.into()) / format.fps;
        if let Some(config) = self.encoder.reconfigure(format, false, time) {
            self.encoder = VideoEncoder::open(config, format).unwrap();
            self.reopenings += 1;
        }
        self.frames += 1;
        let time = self.frames as f32;
        let wave = |index: u32| {
            let x = (index % SIZE.width) as f32;
            let y = (index / SIZE.width) as f32;
            (128.0
                + 60.0
                    * (x * y / 900.0 + time * 0.3).sin()
                    * (x / 7.0 - y / 11.0 + time * 0.1).cos()) as u8
        };
        let bytes: Vec<_> = (0..SIZE.pixels() * 3 / 2).map(wave).collect();
        let pixels = Pixels::Nv12 { bytes: &bytes, stride: SIZE.width as usize };
        self.encoder.load(Frame::Cpu(SIZE, pixels)).unwrap();
        self.encoder.encode(false).unwrap().unwrap()
    }

    /// The share of the bitrate that the last of some seconds takes.
    fn share_after(&mut self, seconds: u32, format: VideoFormat) -> f32 {
        let mut second =
            || (0..format.fps).map(|_| self.frame(format).bytes.len() * 8).sum::<usize>();
        (1..seconds).for_each(|_| _ = second());
        second() as f32 / format.bits_per_second as f32
    }
}

#[test]
fn a_second_takes_the_bitrate_at_any_frame_rate() {
    for fps in [15, 24, 60, 120] {
        let format = VideoFormat { fps, bits_per_second: 400_000, ..FORMAT };

        let share =
            TestStream::new(EncoderConfig::new(EncoderKind::X264), format).share_after(2, format);

        assert!((0.7..1.15).contains(&share), "{share} at {fps} fps");
    }
}

#[test]
fn x264_follows_a_bitrate_in_place_and_vp8_by_one_reopening() {
    let lower = VideoFormat { bits_per_second: 250_000, ..FORMAT };
    for (kind, reopenings) in [(EncoderKind::X264, 0), (EncoderKind::VPX, 1)] {
        let mut stream = TestStream::new(EncoderConfig::new(kind), FORMAT);
        stream.share_after(1, FORMAT);

        let share = stream.share_after(3, lower);

        assert!(share < 1.2, "{kind} takes {share}");
        assert_eq!(stream.reopenings, reopenings, "{kind}");
    }
}

#[test]
fn a_fall_is_followed_after_a_second_however_few_frames_that_had_and_at_once_with_a_keyframe() {
    let lower = VideoFormat { bits_per_second: 250_000, ..FORMAT };
    let is_reopened = |is_keyframe, ms| {
        let mut encoder = TestStream::new(EncoderConfig::new(EncoderKind::VPX), FORMAT).encoder;
        assert!(encoder.reconfigure(FORMAT, false, Default::default()).is_none());
        encoder.reconfigure(lower, is_keyframe, std::time::Duration::from_millis(ms)).is_some()
    };

    assert_eq!(
        [is_reopened(false, 500), is_reopened(false, 1000), is_reopened(true, 30)],
        [false, true, true]
    );
}

#[test]
fn a_new_frame_rate_takes_a_new_encoder() {
    let mut stream = TestStream::new(EncoderConfig::new(EncoderKind::X264), FORMAT);
    stream.frame(FORMAT);

    let frame = stream.frame(VideoFormat { fps: 60, ..FORMAT });

    assert!(frame.is_keyframe);
    assert_eq!(stream.encoder.format().fps, 60);
}

#[test]
fn an_encoder_without_rate_control_is_steered_down_to_the_bitrate_and_back_up() {
    let rate_control = RateControl::Quantiser(24);
    let config = EncoderConfig { rate_control, ..EncoderConfig::new(EncoderKind::X264) };
    let short = VideoFormat { bits_per_second: 300_000, ..FORMAT };
    let mut stream = TestStream::new(config, short);

    let unsteered = stream.share_after(1, short);
    let steered = stream.share_after(4, short);
    let restored = stream.share_after(13, VideoFormat { bits_per_second: 3_000_000, ..FORMAT });

    assert!(unsteered > 2.0 && (0.4..1.2).contains(&steered), "{unsteered} {steered}");
    assert!(restored * 10.0 > steered * 1.5, "{restored}");
}

#[test]
fn more_effort_takes_fewer_bits_for_the_same_quantiser() {
    let bytes = [EncoderEffort::Low, EncoderEffort::High].map(|effort| {
        let rate_control = RateControl::Quantiser(28);
        let config =
            EncoderConfig { effort, rate_control, ..EncoderConfig::new(EncoderKind::X264) };
        let mut stream = TestStream::new(config, FORMAT);
        let mut decoder = VideoDecoder::open(Codec::H264).unwrap();
        let frames = (0..20).map(|_| stream.frame(FORMAT).bytes);
        frames
            .inspect(|bytes| _ = decoder.decode(bytes).unwrap())
            .map(|bytes| bytes.len())
            .sum::<usize>()
    });

    assert!(bytes[1] < bytes[0], "{bytes:?}");
}
