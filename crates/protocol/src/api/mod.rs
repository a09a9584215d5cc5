//! The JSON bodies of the HTTP API under `/api/v1/`.

mod accounts;
mod farm;
mod moderation;
mod modules;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{
    Signed,
    ticket::Ticket,
    video::{Quality, ViewSettings},
};

pub use self::{
    accounts::{
        Account, Confirmation, Credentials, Deletion, Login, NewCharacter, NewPassword,
        NewRecoveryCode, Recovery, Registration,
    },
    farm::{
        ContentPack, Decision, Device, Drain, Farm, NewScale, PlaySession, QueuedPlayer,
        RegionStatus, ResourceUsage, Scale, ZoneStatus,
    },
    moderation::{
        AccountName, AdminLogEntry, Announcement, Audit, Done, Grant, GrantedItems, Kick,
        LostReceipt, NewAudit, NewSanction, OneAccount, Receipt, RecoveryCode, Report, Teleport,
    },
    modules::{CallTally, Engine, Module, OnEngine, Routine},
};

/// An error, served as `application/problem+json`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Problem {
    pub title: String,
    pub status: u16,
    /// The cause, as a sentence for a person.
    pub detail: String,
    /// The cause, as a stable identifier for a program.
    pub code: String,
    /// With the code `full`, the player's position in the queue, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct RealmInfo {
    /// Tells this realm from another that is served at the same address.
    pub id: String,
    pub name: String,
    /// How long a guest may stay away, counting only time for which the realm is up.
    pub guest_expiry_seconds: u64,
    pub classes: Vec<ClassCard>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct ClassCard {
    pub id: String,
    pub name: String,
    pub description: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewGuest {
    /// The realm's first class when absent.
    pub class: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Guest {
    /// The bearer token for this guest's later requests.
    pub token: String,
    pub character: Character,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Character {
    pub id: String,
    pub name: String,
    pub class: String,
    pub level: u8,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewSession {
    /// A character's id. The account's first character when absent.
    pub character: Option<String>,
    /// A field from `/testing/zones`. Only a load test's characters may name one.
    pub zone: Option<u16>,
    /// What the connection will ask for, so that the reservation fits it.
    #[serde(default)]
    pub settings: ViewSettings,
}

/// Room for one session on a render node.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Reservation {
    /// It works once.
    #[ts(type = "string")]
    #[schema(value_type = String)]
    pub ticket: Signed<Ticket>,
    pub node: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewConnection {
    #[schema(value_type = String)]
    pub ticket: Signed<Ticket>,
    /// An SDP offer with video, a data channel and optionally audio.
    pub offer: String,
    #[serde(default)]
    pub settings: ViewSettings,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct ConnectionAnswer {
    pub answer: String,
    pub session: String,
    pub ice_servers: Vec<IceServer>,
}

/// A TURN relay as `RTCPeerConnection` takes it. The credentials last ten minutes.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct IceServer {
    pub urls: Vec<String>,
    pub username: String,
    pub credential: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewWatcher {
    /// What follows the `#` in a player's link.
    pub key: String,
    /// As in [`NewConnection`].
    pub offer: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Watcher {
    pub answer: String,
    pub ice_servers: Vec<IceServer>,
}

/// The first message on the `/events` WebSocket.
#[derive(Debug, Serialize, Deserialize)]
pub struct Subscribe {
    pub token: String,
    /// As in [`NewSession`].
    pub character: Option<String>,
}

/// A message from the server on the `/events` WebSocket.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum QueueEvent {
    /// The player's render node has gone, so the page is to ask for a session again.
    NodeLost,
    /// The player's position in the queue, from 1.
    Queued { position: usize },
    /// A reservation is being held. Asking for a session again takes it.
    Admitted,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Cluster {
    /// The address for `--join`. An unspecified IP means the host that was asked.
    pub bus: String,
    /// The realm's id, for `--realm`.
    pub realm: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Node {
    pub id: String,
    /// Its `--name`.
    pub name: String,
    pub device: String,
    pub state: NodeState,
    pub sessions: usize,
    pub max_views: usize,
    pub adapter: String,
    pub encoder: String,
    /// Its device's score in the maze benchmark, unless it was started without calibration.
    pub score: Option<u32>,
    /// The GPU that encodes, if that is not the device that draws.
    pub encoder_device: Option<String>,
    /// The sessions past which its hardware encoder has refused another.
    pub encoder_session_limit: Option<usize>,
    /// Why its hardware encoder takes no more sessions, or has lately failed a view.
    pub encoder_problem: Option<String>,
    /// Why frames are read back for an encoder that could take them on the GPU.
    pub read_back_reason: Option<String>,
    /// The mean share in use of each resource of its device and its host.
    pub load: BTreeMap<String, f32>,
    /// The share of frames in which those are expected to fall short.
    pub risk: f32,
    /// When it is full, what there is too little of. When it drains, why its players cannot leave.
    pub shortage: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    Ready,
    Full,
    /// It takes no players, and those that it has are being moved.
    Draining,
    /// It takes no players, and has none.
    Drained,
    /// It runs another content pack than the realm's, and takes no players.
    WrongPack,
}

/// A session. One without a stream, such as a bot's, has 0 for its size and rates.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Session {
    pub id: String,
    pub character: String,
    /// `null` while the session waits for its player to return.
    pub node: Option<String>,
    pub zone: String,
    /// `[x, z]`.
    pub position: [f32; 2],
    /// y.
    pub elevation: f32,
    pub width: u32,
    pub height: u32,
    pub fps: f32,
    pub bitrate_kbps: u32,
    pub quality: Option<Quality>,
    /// FFmpeg's name for what encoded its last frame.
    pub encoder: Option<String>,
    /// `h264` or `vp8`.
    pub codec: Option<String>,
    pub frame_path: Option<crate::video::FramePath>,
    pub frames: Option<FrameSummary>,
}

/// A stream's latest frames. A frame's time runs from when it is due until it is encoded.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct FrameSummary {
    /// The seconds that these statistics cover.
    pub window_s: f64,
    pub min_ms: f64,
    pub p25_ms: f64,
    pub p50_ms: f64,
    pub p75_ms: f64,
    pub p90_ms: f64,
    pub iqr_ms: f64,
    pub range_ms: f64,
    /// Unlike the range, one hitch does not decide this.
    pub p90_minus_p10_ms: f64,
    pub playable_good: bool,
    pub playable_fast: bool,
    /// `low` or `high`.
    pub variability: String,
    /// The mean of each part, and of each pass.
    pub cpu_ms: BTreeMap<String, f32>,
    pub gpu_ms: BTreeMap<String, f32>,
    pub memory_bytes: u32,
}

/// Every frame that was due in the fleet since the orchestrator started.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct FrameCounts {
    pub frames: u64,
    /// Those that were ready only after the next was due, or were left out.
    pub late: u64,
    /// The sum of each frame's predicted chance of that.
    pub predicted_late: f64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Purged {
    pub characters: u64,
}

/// A zone instance for a load test.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewZone {
    pub name: String,
    pub metres: Option<f32>,
    pub monsters: Option<u32>,
    #[serde(default)]
    pub seed: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct OpenedZone {
    pub id: u16,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewBots {
    /// One class for each bot.
    pub classes: Vec<String>,
    /// The bus engine that will redeem the tickets.
    pub engine: String,
    pub zone: Option<u16>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Bots {
    /// The bus engine of the world that takes the tickets.
    pub world: String,
    #[schema(value_type = Vec<String>)]
    pub tickets: Vec<Signed<Ticket>>,
}

/// Bots that have lost their world.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReturningBots {
    pub characters: Vec<String>,
    /// As in [`NewBots`].
    pub engine: String,
}
