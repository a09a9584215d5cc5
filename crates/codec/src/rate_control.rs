//! Keeping an encoder to a bitrate that changes.

use std::{ops::RangeInclusive, time::Duration};

use derive_more::Display;
use ffmpeg_next::{codec, encoder};

use crate::{EncoderApi, EncoderKind, ffi::ffmpeg};

/// The size of the VBV buffer, in frames. A larger one would let one frame grow and arrive late.
const VBV_FRAMES: u32 = 3;

/// The share of the cap that a variable bitrate aims for. Quick Sync takes equal ones for constant.
const VARIABLE_TARGET: f32 = 0.9;

/// How far the bitrate must rise before that is worth a keyframe. A fall counts from half as far.
const KEYFRAME_THRESHOLD: f32 = 1.4;

/// The least time between keyframes for a lower bitrate, and for a higher one.
const DECREASE_INTERVAL: Duration = Duration::from_secs(1);
const INCREASE_INTERVAL: Duration = Duration::from_secs(4);

/// Quick Sync keeps the buffer that it was opened with, which suits these shares of that bitrate.
const FIXED_BUFFER_SHARES: RangeInclusive<f32> = 0.4..=1.5;

/// H.264's quantiser (QP). Finer than the first, a still scene would cost bits that nobody can see.
pub(crate) const FINEST_QUANTISER: u8 = 18;
const INITIAL_QUANTISER: u8 = 30;
const COARSEST_QUANTISER: u8 = 51;

/// Steps of the quantiser that about halve the bits.
const HALVING_STEPS: f32 = 6.0;

/// The major version of libavcodec in FFmpeg 6.0.
const QUICK_SYNC_RECONFIGURES_FROM: u32 = 60;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
pub enum RateControl {
    /// Spends what the picture needs, up to the bitrate.
    #[display("capped variable bitrate")]
    CappedVariable,
    /// Aims at the bitrate. Hardware pads a still scene up to it, and software does not.
    #[display("constant bitrate")]
    Constant,
    /// For a driver with no rate control. [`crate::VideoEncoder::reconfigure`] then adjusts it.
    #[display("a constant quantiser")]
    Quantiser(u8),
}

impl RateControl {
    /// Keeps every pixel, whatever the bitrate. Only x264 can.
    pub const LOSSLESS: Self = Self::Quantiser(0);

    /// Those that a driver may have, the best first.
    ///
    /// Intel's free driver has rate control only with firmware that is often not loaded.
    pub(crate) fn of(api: EncoderApi) -> &'static [Self] {
        const FIXED: RateControl = RateControl::Quantiser(INITIAL_QUANTISER);
        match api {
            EncoderApi::Nvenc => &[Self::CappedVariable],
            EncoderApi::Vaapi => &[Self::CappedVariable, Self::Constant, FIXED],
            EncoderApi::QuickSync => &[Self::CappedVariable, FIXED],
            EncoderApi::Software => &[Self::Constant],
        }
    }

    /// x264 follows a later change only if both figures and the buffer were set when it was opened.
    pub(crate) fn set_bitrate(self, encoder: &mut encoder::Encoder, cap: u32) {
        let target = match self {
            Self::CappedVariable => (cap as f32 * VARIABLE_TARGET) as u32,
            Self::Constant => cap,
            Self::Quantiser(_) => return encoder.set_bit_rate(0),
        };
        encoder.set_bit_rate(target as usize);
        encoder.set_max_bit_rate(cap as usize);
    }

    pub(crate) fn set_buffer(self, encoder: &mut encoder::Encoder, bitrate: u32, fps: u32) {
        if !matches!(self, Self::Quantiser(_)) {
            ffmpeg::set_rate_buffer(encoder, bitrate / fps * VBV_FRAMES);
        }
    }
}

/// Whether an open encoder can go to `share` of the bitrate that it was opened with.
pub(crate) fn suits_buffer(api: EncoderApi, share: f32) -> bool {
    api != EncoderApi::QuickSync || FIXED_BUFFER_SHARES.contains(&share)
}

/// Whether FFmpeg passes a new bitrate on to an open encoder of this kind.
pub(crate) fn can_reconfigure(kind: EncoderKind) -> bool {
    match kind.api() {
        EncoderApi::Nvenc => true,
        EncoderApi::Vaapi => false,
        EncoderApi::QuickSync => codec::version() >> 16 >= QUICK_SYNC_RECONFIGURES_FROM,
        EncoderApi::Software => kind == EncoderKind::X264,
    }
}

/// Whether to pay a keyframe for a bitrate that is `growth` times the one set `elapsed` ago.
pub(crate) fn is_worth_a_keyframe(growth: f32, elapsed: Duration) -> bool {
    (growth < KEYFRAME_THRESHOLD.recip().sqrt() && elapsed >= DECREASE_INTERVAL)
        || (growth > KEYFRAME_THRESHOLD && elapsed >= INCREASE_INTERVAL)
}

/// The quantiser with which to go on, after a second that took `share` of the bitrate.
pub(crate) fn next_quantiser(current: u8, share: f32, elapsed: Duration) -> u8 {
    let next = if share > KEYFRAME_THRESHOLD.sqrt() {
        f32::from(current) + (HALVING_STEPS * share.log2()).ceil()
    } else if share < 1.0 / KEYFRAME_THRESHOLD.powi(2) && elapsed >= INCREASE_INTERVAL {
        f32::from(current) - HALVING_STEPS / 2.0
    } else {
        return current;
    };
    (next as u8).clamp(FINEST_QUANTISER, COARSEST_QUANTISER)
}
