//! The JSON that the page and a render node exchange over their data channel.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Signed,
    cards::{Blip, NpcCard, QuestMarker, SheetCard, SkillCard, TargetCard, TradeCard, ZoneMap},
    play::{ChatMessage, Command, SocialStatus},
    ticket::Ticket,
    video::{Quality, ViewSettings},
};

/// What the player holds down, and where their camera points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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
        chart: ZoneMap,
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
    /// The NPC who is within reach.
    #[serde(rename = "villager")]
    Npc {
        villager: Option<NpcCard>,
    },
    Trade {
        trade: Option<TradeCard>,
    },
    /// The HUD of the zone's game mode, as that mode writes it. `None` once the player has left it.
    #[serde(rename = "arcade")]
    Mode {
        #[serde(rename = "arcade")]
        #[ts(type = "unknown")]
        hud: Option<serde_json::Value>,
    },
    #[serde(rename = "company")]
    Social(SocialStatus),
    Chat(ChatMessage),
    /// A few times a second, while anything on the minimap changes.
    Map {
        position: [f32; 2],
        blips: Vec<Blip>,
        goals: Vec<QuestMarker>,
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
        #[ts(type = "string")]
        ticket: Signed<Ticket>,
    },
    Closed {
        reason: CloseReason,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Bottleneck {
    Connection,
    Device,
    /// The player's own [`ViewSettings::max_kbps`].
    Cap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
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
