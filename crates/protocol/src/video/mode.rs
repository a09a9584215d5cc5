//! A view's quality, size and frame rate, and the steps by which they go down and up.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use super::settings::{FRAMES_PER_SECOND, Quality, ViewSettings};

pub const PIXELS_2160P: u32 = 3840 * 2160;
pub const PIXELS_1440P: u32 = 2560 * 1440;
pub const PIXELS_1080P: u32 = 1920 * 1080;
pub const PIXELS_720P: u32 = 1280 * 720;
pub const PIXELS_540P: u32 = 960 * 540;
pub const PIXELS_360P: u32 = 640 * 360;

/// The sizes that a view steps through, the largest first. None is made smaller than the last to
/// save time.
const SIZES: [u32; 6] =
    [PIXELS_2160P, PIXELS_1440P, PIXELS_1080P, PIXELS_720P, PIXELS_540P, PIXELS_360P];

/// The frame rates that a player can ask for.
pub const FRAME_RATES: RangeInclusive<u32> = 15..=120;

/// 4K at 60 frames a second fills level 5.2 of H.264, which is the highest that browsers negotiate.
const MOST_PIXELS_PER_SECOND: u32 = PIXELS_2160P * 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VideoMode {
    pub quality: Quality,
    pub pixels: u32,
    /// Within [`FRAME_RATES`].
    pub fps: u32,
}

/// How a frame gets from the device that draws it to its encoder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum FramePath {
    /// It is read back to the processor.
    #[default]
    Cpu,
    /// No pixel leaves the GPU.
    Gpu,
}

impl std::fmt::Display for FramePath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(["cpu", "gpu"][*self as usize])
    }
}

impl VideoMode {
    pub fn within(self, limit: Option<Self>) -> Self {
        let limit = limit.unwrap_or(self);
        Self {
            quality: self.quality.min(limit.quality),
            pixels: self.pixels.min(limit.pixels),
            fps: self.fps.min(limit.fps),
        }
    }

    /// One step cheaper. What is least missed goes first: a size above 1080p, then a frame rate above
    /// the usual, then quality, and then size.
    pub fn lower(self) -> Option<Self> {
        if self.pixels > PIXELS_1080P {
            return self.smaller();
        }
        let plainer = Quality::ALL.into_iter().rfind(|quality| *quality < self.quality);
        let plainer = plainer.map(|quality| Self { quality, ..self });
        self.slower().or(plainer).or_else(|| self.smaller())
    }

    /// Half the frame rate, but no less than the usual.
    pub fn slower(self) -> Option<Self> {
        let fps = (self.fps / 2).max(FRAMES_PER_SECOND);
        (fps < self.fps).then_some(Self { fps, ..self })
    }

    pub fn smaller(self) -> Option<Self> {
        SIZES.into_iter().find(|pixels| *pixels < self.pixels).map(|pixels| Self { pixels, ..self })
    }

    /// One step back towards `wish`, in the opposite order to [`VideoMode::lower`].
    pub fn higher(self, wish: Self) -> Option<Self> {
        let larger = SIZES.into_iter().rfind(|pixels| *pixels > self.pixels);
        let larger = larger.map(|pixels| Self { pixels, ..self });
        let finer = Quality::ALL.into_iter().find(|quality| *quality > self.quality);
        let rates = std::iter::successors(Some(wish), |mode| mode.slower()).map(|mode| mode.fps);
        let faster = rates.take_while(|fps| *fps > self.fps).last();
        let steps = [
            larger.filter(|mode| mode.pixels <= PIXELS_1080P),
            finer.map(|quality| Self { quality, ..self }),
            faster.map(|fps| Self { fps, ..self }),
            larger,
        ];
        steps.into_iter().flatten().map(|step| wish.within(Some(step))).find(|step| *step != self)
    }

    /// This mode, and each lower one in turn.
    pub fn and_lower(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |mode| mode.lower())
    }
}

/// The most that a node gives a view, however idle it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct VideoCeiling {
    /// The quality of a player who has not chosen one.
    pub automatic: Quality,
    /// For each quality.
    pub pixels: [u32; 3],
}

impl VideoCeiling {
    /// What a player with these settings gets when there is room.
    pub fn mode_for(&self, settings: &ViewSettings) -> VideoMode {
        let quality = settings.quality.or(self.automatic);
        let fps = settings.fps.clamp(*FRAME_RATES.start(), *FRAME_RATES.end());
        let most_pixels = self.pixels[quality as usize].min(MOST_PIXELS_PER_SECOND / fps);
        VideoMode {
            quality,
            pixels: settings.width.saturating_mul(settings.height).min(most_pixels),
            fps,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: VideoCeiling = VideoCeiling { automatic: Quality::High, pixels: [PIXELS_2160P; 3] };

    fn wish_in_4k(fps: u32) -> VideoMode {
        GPU.mode_for(&ViewSettings { width: 3840, height: 2160, fps, ..ViewSettings::default() })
    }

    #[test]
    fn a_player_gets_the_rate_that_they_ask_for_and_4k_up_to_sixty() {
        assert_eq!([0, 24, 75, 500].map(|fps| wish_in_4k(fps).fps), [15, 24, 75, 120]);
        assert_eq!([60, 120].map(|fps| wish_in_4k(fps).pixels), [PIXELS_2160P, PIXELS_2160P / 2]);
    }

    #[test]
    fn a_view_gives_up_4k_and_its_high_rate_before_any_quality() {
        let steps: Vec<_> = wish_in_4k(90).and_lower().skip(1).take(5).collect();

        let high = |pixels, fps| VideoMode { quality: Quality::High, pixels, fps };
        let medium = VideoMode { quality: Quality::Medium, ..high(PIXELS_1080P, 30) };
        let full_hd = [90, 45, 30].map(|fps| high(PIXELS_1080P, fps));
        assert_eq!(steps, [high(PIXELS_1440P, 90), full_hd[0], full_hd[1], full_hd[2], medium]);
    }

    #[test]
    fn at_every_rate_a_view_comes_back_up_by_the_steps_that_it_went_down() {
        for wish in FRAME_RATES.map(wish_in_4k) {
            let mut down: Vec<_> = wish.and_lower().collect();
            let up = std::iter::successors(down.last().copied(), |mode| mode.higher(wish));
            let up: Vec<_> = up.collect();

            down.reverse();
            assert_eq!(up, down);
        }
    }
}
