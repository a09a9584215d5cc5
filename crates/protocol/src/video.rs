//! A stream's picture: what a player asks for, the modes that they can be given, and the steps by
//! which those go down and up.

use std::{ops::RangeInclusive, str::FromStr};

use serde::{Deserialize, Serialize};
use strum::Display;
use ts_rs::TS;
use utoipa::ToSchema;

/// Frames a second in a stream whose player asks for no other rate.
pub const FRAMES_PER_SECOND: u32 = 30;

/// How much work goes into each frame.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[strum(serialize_all = "snake_case")]
#[derive(Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    #[default]
    Low,
    Medium,
    High,
}

impl Quality {
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];
}

impl FromStr for Quality {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = |quality: &Self| quality.to_string().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(named).ok_or_else(|| "use low, medium or high".to_owned())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum QualityChoice {
    /// The best that the node's device can sustain.
    #[default]
    Auto,
    Low,
    Medium,
    High,
}

impl QualityChoice {
    pub fn or(self, automatic: Quality) -> Quality {
        match self {
            Self::Auto => automatic,
            Self::Low => Quality::Low,
            Self::Medium => Quality::Medium,
            Self::High => Quality::High,
        }
    }
}

impl From<Quality> for QualityChoice {
    fn from(quality: Quality) -> Self {
        [Self::Low, Self::Medium, Self::High][quality as usize]
    }
}

/// The picture that a player would like. The node rounds and clamps the size, keeping its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(default)]
pub struct ViewSettings {
    pub width: u32,
    pub height: u32,
    pub quality: QualityChoice,
    /// From 15 to 120. Any other counts as the nearest of those.
    pub fps: u32,
    pub motion_blur: bool,
    /// The most kilobits a second to send, whatever the connection could carry.
    pub max_kbps: Option<u32>,
    /// While bandwidth is short, animates the least important characters less often (ARCODE).
    pub holding: bool,
    /// Encodes the fight as a region of interest, more finely than the rest, where the encoder can.
    pub sharp_fight: bool,
    /// Shows colour bars instead of the game, to check a display or a decoder.
    pub color_bars: bool,
}

impl Default for ViewSettings {
    fn default() -> Self {
        Self {
            width: 1280,
            height: 720,
            quality: QualityChoice::Auto,
            fps: FRAMES_PER_SECOND,
            motion_blur: false,
            max_kbps: None,
            holding: true,
            sharp_fight: false,
            color_bars: false,
        }
    }
}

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
const MAX_PIXELS_PER_SECOND: u32 = PIXELS_2160P * 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VideoMode {
    pub quality: Quality,
    pub pixels: u32,
    /// Within [`FRAME_RATES`].
    pub fps: u32,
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
        let coarser = Quality::ALL.into_iter().rfind(|quality| *quality < self.quality);
        let coarser = coarser.map(|quality| Self { quality, ..self });
        self.slower().or(coarser).or_else(|| self.smaller())
    }

    /// Half the frame rate, but no less than the usual.
    pub fn slower(self) -> Option<Self> {
        let fps = (self.fps / 2).max(FRAMES_PER_SECOND);
        (fps < self.fps).then_some(Self { fps, ..self })
    }

    pub fn smaller(self) -> Option<Self> {
        SIZES.into_iter().find(|pixels| *pixels < self.pixels).map(|pixels| Self { pixels, ..self })
    }

    /// One step back towards `wanted`, in the opposite order to [`VideoMode::lower`].
    pub fn higher(self, wanted: Self) -> Option<Self> {
        let larger = SIZES.into_iter().rfind(|pixels| *pixels > self.pixels);
        let larger = larger.map(|pixels| Self { pixels, ..self });
        let finer = Quality::ALL.into_iter().find(|quality| *quality > self.quality);
        let rates = std::iter::successors(Some(wanted), |mode| mode.slower()).map(|mode| mode.fps);
        let faster = rates.take_while(|fps| *fps > self.fps).last();
        let steps = [
            larger.filter(|mode| mode.pixels <= PIXELS_1080P),
            finer.map(|quality| Self { quality, ..self }),
            faster.map(|fps| Self { fps, ..self }),
            larger,
        ];
        steps.into_iter().flatten().map(|step| wanted.within(Some(step))).find(|step| *step != self)
    }

    /// This mode, and each lower one in turn.
    pub fn and_lower(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |mode| mode.lower())
    }
}

/// How a frame gets from the device that draws it to its encoder.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
#[derive(Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum FramePath {
    /// It is read back to system memory.
    #[default]
    Cpu,
    /// No pixel leaves the GPU.
    Gpu,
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
        let most_pixels = self.pixels[quality as usize].min(MAX_PIXELS_PER_SECOND / fps);
        let pixels = settings.width.saturating_mul(settings.height).min(most_pixels);
        VideoMode { quality, pixels, fps }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: VideoCeiling = VideoCeiling { automatic: Quality::High, pixels: [PIXELS_2160P; 3] };

    fn wanted_in_4k(fps: u32) -> VideoMode {
        GPU.mode_for(&ViewSettings { width: 3840, height: 2160, fps, ..ViewSettings::default() })
    }

    #[test]
    fn a_player_gets_the_rate_that_they_ask_for_and_4k_up_to_sixty() {
        assert_eq!([0, 24, 75, 500].map(|fps| wanted_in_4k(fps).fps), [15, 24, 75, 120]);
        assert_eq!([60, 120].map(|fps| wanted_in_4k(fps).pixels), [PIXELS_2160P, PIXELS_2160P / 2]);
    }

    #[test]
    fn a_view_gives_up_4k_and_its_high_rate_before_any_quality() {
        let steps: Vec<_> = wanted_in_4k(90).and_lower().skip(1).take(5).collect();

        let high = |pixels, fps| VideoMode { quality: Quality::High, pixels, fps };
        let medium = VideoMode { quality: Quality::Medium, ..high(PIXELS_1080P, 30) };
        let full_hd = [90, 45, 30].map(|fps| high(PIXELS_1080P, fps));
        assert_eq!(steps, [high(PIXELS_1440P, 90), full_hd[0], full_hd[1], full_hd[2], medium]);
    }

    #[test]
    fn at_every_rate_a_view_comes_back_up_by_the_steps_that_it_went_down() {
        for wanted in FRAME_RATES.map(wanted_in_4k) {
            let mut down: Vec<_> = wanted.and_lower().collect();
            let up = std::iter::successors(down.last().copied(), |mode| mode.higher(wanted));
            let up: Vec<_> = up.collect();

            down.reverse();
            assert_eq!(up, down);
        }
    }
}
