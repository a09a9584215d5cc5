//! What a player can ask of their picture.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// Frames a second in a stream whose player asks for no other rate.
pub const FRAMES_PER_SECOND: u32 = 30;

/// How much work goes into each frame.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema, TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    Low,
    Medium,
    High,
}

impl Quality {
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];
}

impl fmt::Display for Quality {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["low", "medium", "high"][*self as usize])
    }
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
    /// The best that the node's device can hold.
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
    /// While bandwidth is short, moves what matters least less often.
    pub holding: bool,
    /// Encodes the fight more finely than its surroundings, where the encoder can.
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
