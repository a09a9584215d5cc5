//! A view's configuration, and the size, frame rate and bitrate that its limits leave it.

use std::time::Duration;

use codec::{VideoFormat, h264::H264Level};
use protocol::{
    Seat, Size,
    channel::Bottleneck,
    video::{FRAMES_PER_SECOND, VideoCeiling, VideoMode, ViewSettings},
};

use super::{FrameClock, rate::RateControl};
use crate::{ModeViewFactory, standard_bitrate};

/// What a view starts with. It keeps its copy up to date as it runs.
#[derive(Clone, Debug)]
pub struct ViewConfig {
    pub seat: Seat,
    pub settings: ViewSettings,
    pub ceiling: VideoCeiling,
    /// The most that the device has room for, if that is less than the player would like.
    pub limit: Option<VideoMode>,
    /// What the browser has agreed to decode.
    pub level: H264Level,
    /// Whether the size in `settings` is kept as it is, though no browser would be sent it.
    pub has_exact_size: bool,
    /// The bandwidth, which is assumed until there is feedback.
    pub estimate_bps: u32,
    pub clock: FrameClock,
    /// How long the player may do nothing before the view closes.
    pub idle_timeout: Duration,
    /// Whether it takes a session over from another node, and so shows nothing yet. That ends when
    /// it has the world in its picture.
    pub is_migrating: bool,
    /// What the page's statistics call the device.
    pub adapter: String,
    pub modes: ModeViewFactory,
}

/// The limits that a view finds out as it streams.
pub(super) struct VideoLimits {
    /// The most that its present encoder takes.
    pub(super) encoder_pixels: u32,
    pub(super) rate: RateControl,
}

impl VideoLimits {
    /// The mode that the view would have on an idle device and a perfect connection.
    fn possible(&self, config: &ViewConfig) -> VideoMode {
        let mode = config.ceiling.mode_for(&config.settings);
        VideoMode { pixels: mode.pixels.min(self.encoder_pixels), ..mode }
    }

    /// The mode that the view would have on an idle device.
    pub(super) fn wanted(&self, config: &ViewConfig) -> VideoMode {
        self.rate.fit(self.possible(config))
    }

    pub(super) fn mode(&self, config: &ViewConfig) -> VideoMode {
        self.wanted(config).within(config.limit)
    }

    pub(super) fn format(&self, config: &ViewConfig) -> VideoFormat {
        let mode = self.mode(config);
        let window = Size::new(config.settings.width, config.settings.height);
        let mut size = if config.has_exact_size { window } else { window.fitted(mode.pixels) };
        let mut fps = mode.fps.min(self.rate.starved_fps().unwrap_or(u32::MAX));
        if !config.has_exact_size && !config.level.covers(size, fps) {
            fps = fps.min(FRAMES_PER_SECOND);
            // Every level covers the smallest size at that rate.
            while !config.level.covers(size, fps) {
                size = window.fitted(size.pixels() / 10 * 9);
            }
        }
        let bits_per_second = self.rate.bits_per_second.min(standard_bitrate(size, fps));
        VideoFormat { size, fps, bits_per_second, regions: config.settings.sharp_fight }
    }

    pub(super) fn bottleneck(&self, config: &ViewConfig) -> Option<Bottleneck> {
        let wanted = self.wanted(config);
        let is_capped =
            config.settings.max_kbps.is_some_and(|cap| cap <= config.estimate_bps / 1000);
        if wanted != self.possible(config) {
            return Some(if is_capped { Bottleneck::Cap } else { Bottleneck::Connection });
        }
        (self.mode(config) != wanted).then_some(Bottleneck::Device)
    }
}
