//! What an encoder is opened with.

use protocol::Size;

use crate::{EncoderApi, EncoderDevice, EncoderEffort, EncoderKind, RateControl, rate_control};

/// Which encoder to open, and how.
#[derive(Clone, Debug)]
pub struct EncoderConfig {
    pub kind: EncoderKind,
    pub effort: EncoderEffort,
    pub device: EncoderDevice,
    pub rate_control: RateControl,
    /// Quick Sync's fixed-function mode, which is the only one that Intel's free driver has.
    pub low_power: bool,
    /// Whether it takes a new bitrate without being reopened.
    pub reconfigures: bool,
}

impl EncoderConfig {
    /// The usual way to open a software encoder.
    pub fn new(kind: EncoderKind) -> Self {
        Self {
            kind,
            effort: EncoderEffort::default(),
            device: EncoderDevice::default(),
            rate_control: RateControl::of(kind.api())[0],
            low_power: false,
            reconfigures: rate_control::can_reconfigure(kind),
        }
    }

    /// Each configuration of `kind` that a driver may accept, the best first. Probing finds one.
    pub fn variants(kind: EncoderKind, device: EncoderDevice) -> Vec<Self> {
        let power_modes =
            if kind.api() == EncoderApi::QuickSync { &[false, true][..] } else { &[false] };
        let mut variants = Vec::new();
        for &rate_control in RateControl::of(kind.api()) {
            for &low_power in power_modes {
                let usual =
                    Self { device: device.clone(), rate_control, low_power, ..Self::new(kind) };
                let may_refuse = usual.reconfigures && kind.api() == EncoderApi::QuickSync;
                let reopening = may_refuse.then(|| Self { reconfigures: false, ..usual.clone() });
                variants.push(usual);
                variants.extend(reopening);
            }
        }
        variants
    }
}

/// What a stream asks of its encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VideoFormat {
    pub size: Size,
    pub fps: u32,
    pub bits_per_second: u32,
    /// Whether it is to honour [`crate::VideoEncoder::set_regions`]. NVENC never does.
    pub regions: bool,
}
