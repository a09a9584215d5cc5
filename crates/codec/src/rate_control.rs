//! Keeping an encoder to a bitrate that changes.

use ffmpeg_next::encoder;

use crate::{EncoderApi, EncoderKind, VideoFormat, ffi::ffmpeg};

/// Frames of the bitrate that the rate control may hold. More would let one frame swell and be late.
const BUFFER_FRAMES: u32 = 3;

/// The share of the cap that a variable bitrate aims for. Quick Sync takes equal ones for constant.
const VARIABLE_TARGET: f32 = 0.9;

/// How far the bitrate must rise before that is worth a keyframe. A fall counts from half as far.
const COARSE_STEP: f32 = 1.4;

/// Seconds between keyframes for a lower bitrate, and for a higher one.
const SECONDS_BEFORE_FALLING: u32 = 1;
const SECONDS_BEFORE_RISING: u32 = 4;

/// H.264's quantiser. Finer than the first, a still scene would cost bits that nobody can see.
pub(crate) const FINEST_QUANTISER: u8 = 18;
const FIRST_QUANTISER: u8 = 30;
const COARSEST_QUANTISER: u8 = 51;

/// Steps of the quantiser that about halve the bits.
const HALVING_STEPS: f32 = 6.0;

/// The major version of libavcodec in FFmpeg 6.0.
const QUICK_SYNC_RECONFIGURES_FROM: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RateControl {
    /// Spends what the picture needs, up to the bitrate.
    CappedVariable,
    /// Aims at the bitrate. Hardware pads a still scene up to it, and software does not.
    Constant,
    /// For a driver with no rate control. [`crate::VideoEncoder::follow`] then steers the quantiser.
    Quantiser(u8),
}

impl RateControl {
    /// Keeps every pixel, whatever the bitrate. Only x264 can.
    pub const LOSSLESS: Self = Self::Quantiser(0);

    /// Those that a driver may have, the best first.
    ///
    /// Intel's free driver has rate control only with firmware that is often not loaded.
    pub(crate) fn of(api: EncoderApi) -> &'static [Self] {
        const FIXED: RateControl = RateControl::Quantiser(FIRST_QUANTISER);
        match api {
            EncoderApi::Nvenc => &[Self::CappedVariable],
            EncoderApi::Vaapi => &[Self::CappedVariable, Self::Constant, FIXED],
            EncoderApi::QuickSync => &[Self::CappedVariable, FIXED],
            EncoderApi::Software => &[Self::Constant],
        }
    }

    /// x264 follows a later change only if all three figures were set when it was opened.
    pub(crate) fn apply(self, encoder: &mut encoder::Encoder, format: VideoFormat) {
        let cap = format.bits_per_second;
        let target = match self {
            Self::CappedVariable => (cap as f32 * VARIABLE_TARGET) as u32,
            Self::Constant => cap,
            Self::Quantiser(_) => return encoder.set_bit_rate(0),
        };
        encoder.set_bit_rate(target as usize);
        encoder.set_max_bit_rate(cap as usize);
        ffmpeg::set_rate_buffer(encoder, cap / format.fps * BUFFER_FRAMES);
    }
}

impl std::fmt::Display for RateControl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::CappedVariable => "capped variable bitrate",
            Self::Constant => "constant bitrate",
            Self::Quantiser(_) => "a constant quantiser",
        })
    }
}

/// What a new bitrate costs an encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reconfiguration {
    Free,
    Keyframe,
    Reopening,
}

impl Reconfiguration {
    pub(crate) fn of(kind: EncoderKind) -> Self {
        let is_recent = ffmpeg_next::codec::version() >> 16 >= QUICK_SYNC_RECONFIGURES_FROM;
        match kind.api() {
            _ if kind == EncoderKind::X264 => Self::Free,
            EncoderApi::Nvenc => Self::Keyframe,
            EncoderApi::QuickSync if is_recent => Self::Keyframe,
            _ => Self::Reopening,
        }
    }
}

/// Whether to pay a keyframe for `wanted`, some `frames` after the last change.
pub(crate) fn is_worth_a_keyframe(present: VideoFormat, wanted: VideoFormat, frames: u32) -> bool {
    let growth = wanted.bits_per_second as f32 / present.bits_per_second as f32;
    let seconds = frames / present.fps;
    (growth < COARSE_STEP.recip().sqrt() && seconds >= SECONDS_BEFORE_FALLING)
        || (growth > COARSE_STEP && seconds >= SECONDS_BEFORE_RISING)
}

/// The quantiser with which to go on, after a second that took `share` of the bitrate.
pub(crate) fn next_quantiser(present: u8, share: f32, seconds_open: u32) -> u8 {
    let next = if share > COARSE_STEP.sqrt() {
        f32::from(present) + (HALVING_STEPS * share.log2()).ceil()
    } else if share < 1.0 / COARSE_STEP.powi(2) && seconds_open >= SECONDS_BEFORE_RISING {
        f32::from(present) - HALVING_STEPS / 2.0
    } else {
        return present;
    };
    (next as u8).clamp(FINEST_QUANTISER, COARSEST_QUANTISER)
}
