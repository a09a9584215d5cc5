//! The limits on a view's size, frame rate and bitrate, and the video format that results.

use codec::{VideoFormat, h264::H264Level};
use protocol::{
    Size,
    channel::Bottleneck,
    video::{FRAMES_PER_SECOND, VideoCeiling, VideoMode, ViewSettings},
};

use super::rate::RateControl;
use crate::standard_bitrate;

pub(super) struct VideoLimits {
    pub(super) ceiling: VideoCeiling,
    /// The most that its present encoder takes.
    pub(super) encoder_pixels: u32,
    pub(super) rate: RateControl,
    /// An orchestrator's, while the device has no room for more.
    pub(super) device: Option<VideoMode>,
    /// What the browser has agreed to decode.
    pub(super) level: H264Level,
    pub(super) has_exact_size: bool,
}

impl VideoLimits {
    /// The mode that the view would have on an idle device and a perfect connection.
    fn possible(&self, settings: &ViewSettings) -> VideoMode {
        let mode = self.ceiling.mode_for(settings);
        VideoMode { pixels: mode.pixels.min(self.encoder_pixels), ..mode }
    }

    /// The mode that the view would have on an idle device.
    pub(super) fn wanted(&self, settings: &ViewSettings) -> VideoMode {
        self.rate.fit(self.possible(settings))
    }

    pub(super) fn mode(&self, settings: &ViewSettings) -> VideoMode {
        self.wanted(settings).within(self.device)
    }

    pub(super) fn format(&self, settings: &ViewSettings) -> VideoFormat {
        let mode = self.mode(settings);
        let window = Size::new(settings.width, settings.height);
        let mut size = if self.has_exact_size { window } else { window.fitted(mode.pixels) };
        let mut fps = mode.fps.min(self.rate.starved_fps().unwrap_or(u32::MAX));
        if !self.has_exact_size && !self.level.covers(size, fps) {
            fps = fps.min(FRAMES_PER_SECOND);
            // Every level covers the smallest size at that rate.
            while !self.level.covers(size, fps) {
                size = window.fitted(size.pixels() / 10 * 9);
            }
        }
        let bits_per_second = self.rate.bits_per_second.min(standard_bitrate(size, fps));
        VideoFormat { size, fps, bits_per_second, regions: settings.sharp_fight }
    }

    pub(super) fn bottleneck(
        &self,
        settings: &ViewSettings,
        estimate_bps: u32,
    ) -> Option<Bottleneck> {
        let wanted = self.wanted(settings);
        let is_capped = settings.max_kbps.is_some_and(|kbps| kbps <= estimate_bps / 1000);
        if wanted != self.possible(settings) {
            return Some(if is_capped { Bottleneck::Cap } else { Bottleneck::Connection });
        }
        (self.mode(settings) != wanted).then_some(Bottleneck::Device)
    }
}
