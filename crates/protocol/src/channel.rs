//! The JSON that the page and a render node exchange over their data channel.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    cards::{Blip, Chart, Goal, SheetCard, SkillCard, TargetCard, TradeCard, VillagerCard},
    play::{Command, Company, Line},
};

/// How much work goes into each frame.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QualityWish {
    /// The best that the node's device can hold.
    #[default]
    Auto,
    Low,
    Medium,
    High,
}

impl QualityWish {
    pub fn or(self, automatic: Quality) -> Quality {
        match self {
            Self::Auto => automatic,
            Self::Low => Quality::Low,
            Self::Medium => Quality::Medium,
            Self::High => Quality::High,
        }
    }
}

impl From<Quality> for QualityWish {
    fn from(quality: Quality) -> Self {
        [Self::Low, Self::Medium, Self::High][quality as usize]
    }
}

/// The picture that a player would like. The node rounds and clamps the size, keeping its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ViewSettings {
    pub width: u32,
    pub height: u32,
    pub quality: QualityWish,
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
            quality: QualityWish::Auto,
            fps: crate::cost::FRAMES_PER_SECOND,
            motion_blur: false,
            max_kbps: None,
            holding: true,
            sharp_fight: false,
            color_bars: false,
        }
    }
}

/// What the player holds down, and where their camera points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    /// To the camera's right and away from it, each from -1 to 1.
    #[serde(rename = "move")]
    pub walk: [f32; 2],
    /// Radians to the left of north.
    pub yaw: f32,
    /// Radians a second that the camera goes on turning until the next message.
    pub turn: f32,
    /// From 0, near, to 1, far.
    pub zoom: f32,
    pub skills: Vec<u8>,
    /// The point of the picture that harmful skills go to, each part from 0 to 1.
    pub aim: Option<[f32; 2]>,
}

impl Default for Controls {
    fn default() -> Self {
        Self { walk: [0.0; 2], yaw: 0.0, turn: 0.0, zoom: 0.45, skills: Vec::new(), aim: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromPage {
    Controls(Controls),
    Skill {
        slot: u8,
    },
    NextTarget,
    /// A click at `x`, `y` (each from 0 to 1) on the picture whose RTP timestamp is `frame`.
    Click {
        frame: Option<u32>,
        x: f32,
        y: f32,
    },
    Settings(ViewSettings),
    /// Nothing is drawn for a page that cannot be seen.
    Hidden {
        hidden: bool,
    },
    /// The answer to [`ToPage::Idle`].
    Present,
    /// Lets others watch, by a link that `key` gives. Another key, or none, sends them away.
    Share {
        key: Option<String>,
    },
    Command {
        id: u32,
        command: Command,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToPage {
    /// The first message, and the first again after each change of zone.
    Welcome {
        session: String,
        name: String,
        class: String,
        zone: String,
        /// Those that are still locked included.
        skills: Vec<SkillCard>,
        chart: Chart,
        /// Where to point the camera, as in [`Controls`], so that it faces away from a portal nearby.
        yaw: Option<f32>,
    },
    Hud {
        health: u32,
        max_health: u32,
        /// One for each skill that is unlocked.
        cooldowns_ms: Vec<u32>,
        potion_ms: u32,
        respawn_ms: Option<u32>,
        in_combat: bool,
        slowed: bool,
        stunned: bool,
        travelling: bool,
        confirmed: u32,
    },
    Sheet(SheetCard),
    /// The villager who is within reach.
    Villager {
        villager: Option<VillagerCard>,
    },
    Trade {
        trade: Option<TradeCard>,
    },
    /// The HUD of the zone's game mode, as that mode writes it. `None` once the player has left it.
    #[serde(rename = "arcade")]
    Mode {
        #[serde(rename = "arcade")]
        hud: Option<serde_json::Value>,
    },
    Company(Company),
    Chat(Line),
    /// A few times a second, while anything on the minimap changes.
    Map {
        position: [f32; 2],
        blips: Vec<Blip>,
        goals: Vec<Goal>,
    },
    Target {
        target: Option<TargetCard>,
    },
    Notice {
        text: String,
    },
    Stats(StreamStats),
    /// The place will be released unless the player does something. `None` withdraws the warning.
    Idle {
        seconds_left: Option<u32>,
    },
    /// What follows the `#` in the link. It does not reveal the key, so no watcher can pose as the player.
    Sharing {
        link: Option<String>,
    },
    Watchers {
        count: usize,
    },
    /// All that a watcher is told, besides why it is over.
    Watching {
        name: String,
        paused: bool,
    },
    /// The page is to connect with this ticket, and to leave once that shows a picture.
    Move {
        ticket: crate::Signed<crate::calls::world::Ticket>,
    },
    Closed {
        reason: CloseReason,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamStats {
    pub adapter: String,
    pub encoder: String,
    pub quality: Quality,
    pub width: u32,
    pub height: u32,
    pub render_ms: f32,
    pub encode_ms: f32,
    pub bitrate_kbps: u32,
    pub fps: u32,
    pub round_trip_ms: f32,
    pub limited_by: Option<Bottleneck>,
}

/// Why a picture is less than its player asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bottleneck {
    Connection,
    Device,
    /// The player's own [`ViewSettings::max_kbps`].
    Cap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CloseReason {
    Replaced,
    Shutdown,
    WorldLost,
    Kicked,
    /// The sign-in that the stream was opened with has ended.
    SignedOut,
    Failed,
    Idle,
    /// The page sent too much.
    Flooding,
    /// The link that a watcher came by no longer works.
    Revoked,
}
