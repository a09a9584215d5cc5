//! The JSON that the page and a render node exchange over their data channel.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Signed,
    cards::{
        Blip, FloorPlan, NpcCard, QuestMarker, SheetCard, SkillCard, TargetCard, TradeCard, ZoneMap,
    },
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
    /// From -0.4, close behind, to 1, far.
    pub zoom: f32,
    /// Radians by which the camera is raised from the zoom's own pitch, from -0.75 to 0.9.
    pub pitch: f32,
    /// The slots whose keys are held, from 0.
    pub skills: Vec<u8>,
    /// A point of the picture, each part from 0 to 1. Harmful skills hit the foe under it, or else the
    /// ground there.
    pub aim: Option<[f32; 2]>,
}

impl Default for Controls {
    fn default() -> Self {
        Self {
            walk: [0.0; 2],
            yaw: 0.0,
            turn: 0.0,
            zoom: 0.45,
            pitch: 0.0,
            skills: Vec::new(),
            aim: None,
        }
    }
}

/// A node forgets `hidden` and `share` with the connection, so the page repeats them on a new one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromPage {
    /// Repeated, since they lapse after [`crate::limits::CONTROLS_TIMEOUT`].
    Controls(Controls),
    /// One press of the key for a slot, from 0.
    Skill { slot: u8 },
    /// One press of the key.
    Jump,
    /// Cycles through the foes nearby.
    NextTarget,
    /// A click at `x`, `y` (each from 0 to 1) on the picture whose RTP timestamp is `frame`.
    Click { frame: Option<u32>, x: f32, y: f32 },
    /// Replaces those that the stream was opened with.
    Settings(ViewSettings),
    /// Nothing is drawn for a page that cannot be seen.
    Hidden { hidden: bool },
    /// The answer to [`ToPage::Idle`].
    Present,
    /// Lets spectators watch, by a link derived from `key`. Another key, or none, disconnects them.
    Share { key: Option<String> },
    /// Each `id` is above the last. The `confirmed` of [`ToPage::Hud`] acknowledges it.
    Command { id: u32, command: Command },
}

/// `hud` is sent only when it changes, so the page counts its times down itself.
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
        can_jump: bool,
    },
    /// The state of the player's own character.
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
        /// The id of the last command that was carried out.
        confirmed: u32,
    },
    /// Sent whenever a change to the character has been stored.
    Sheet(SheetCard),
    /// The NPC who is within reach.
    #[serde(rename = "villager")]
    Npc { villager: Option<NpcCard> },
    /// `None` once the trade is over.
    Trade { trade: Option<TradeCard> },
    /// The HUD of the zone's game mode, as that mode writes it. `None` once the player has left it.
    #[serde(rename = "arcade")]
    Mode {
        #[serde(rename = "arcade")]
        #[ts(type = "unknown")]
        hud: Option<serde_json::Value>,
    },
    /// The player's party, guild, ignore list and invitation.
    #[serde(rename = "company")]
    Social(SocialStatus),
    /// Also carries announcements and the answers to chat commands.
    Chat(ChatMessage),
    /// A few times a second, while anything on the minimap changes.
    Map { position: [f32; 2], elevation: f32, blips: Vec<Blip>, goals: Vec<QuestMarker> },
    /// Sent when the player has moved on, or up or down.
    FloorPlan(FloorPlan),
    /// `None` while nothing is selected.
    Target { target: Option<TargetCard> },
    /// Why a request failed, as text for the player.
    Notice { text: String },
    /// Measurements of the stream, for the page's overlay.
    Stats(StreamStats),
    /// The session will end unless the player does something. `None` withdraws the warning.
    Idle { seconds_left: Option<u32> },
    /// What follows the `#` in the link. It hides the key, so no spectator can pose as the player.
    Sharing { link: Option<String> },
    /// Sent to the player whenever the number of spectators changes.
    Watchers { count: usize },
    /// All that a spectator is sent, besides [`ToPage::Closed`].
    Watching {
        name: String,
        /// The player's tab is hidden, so no picture comes.
        paused: bool,
    },
    /// A migration: the page is to connect anew, and to leave here once that shows a picture.
    Move {
        /// It works once.
        #[ts(type = "string")]
        ticket: Signed<Ticket>,
    },
    /// The last message.
    Closed { reason: CloseReason },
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
    /// The rate that is being sent, which may be below the one asked for.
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
    /// The link that a spectator came by no longer works.
    Revoked,
}
