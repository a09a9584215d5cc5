//! Bodies of the routes with which an admin runs the farm.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use super::Node;

/// The farm at a glance.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Farm {
    pub orchestrators: usize,
    pub worlds: usize,
    /// The first 12 digits of the content pack's hash.
    pub pack: String,
    /// The share of frames that may be late.
    pub risk: f32,
    pub queued: usize,
    pub devices: Vec<Device>,
    pub scale: Scale,
    /// What needs an admin, each as a sentence.
    pub alarms: Vec<String>,
}

/// A GPU, with the nodes that share it.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Device {
    pub label: String,
    pub adapter: String,
    pub sessions: usize,
    /// How many more sessions of the usual cost would fit.
    pub room: usize,
    /// The share of frames in which it is expected to fall short.
    pub risk: f32,
    /// Those that have a budget.
    pub resources: Vec<ResourceUsage>,
    pub nodes: Vec<Node>,
}

/// One resource in one frame interval.
#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct ResourceUsage {
    /// `gpu`, `encoder` or `cpu`, in milliseconds; `bandwidth` or `memory`, in bytes; or
    /// `encoder_sessions`.
    pub resource: String,
    pub mean: f32,
    pub budget: f32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct QueuedPlayer {
    /// From 1.
    pub position: usize,
    pub character: String,
    pub waited_s: u64,
}

/// A running instance of a zone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, TS)]
pub struct ZoneStatus {
    pub name: String,
    pub instance: u16,
    pub world: String,
    /// The length of its side.
    pub metres: f32,
    pub region_metres: f32,
    pub players: usize,
    /// Of its world's last minute of ticks, which step all of that world's zones.
    pub tick_p50_ms: f32,
    pub tick_p99_ms: f32,
    /// Those with a character in them.
    pub regions: Vec<RegionStatus>,
    /// Where the first thousand players are, as `[x, z]`.
    pub positions: Vec<[f32; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct RegionStatus {
    /// Its column and its row.
    pub cell: [u16; 2],
    pub players: u32,
    pub monsters: u32,
}

/// Something that an orchestrator chose to do.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Decision {
    /// Seconds since 1970.
    pub time: u64,
    /// `place`, `move`, `wait`, `limit`, `lose`, `start`, `drain`, `undrain` or `stop`.
    pub action: String,
    /// A player's name, a session or a node.
    pub subject: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Drain {
    pub node: String,
    pub draining: bool,
    /// Those that are still on it.
    pub sessions: usize,
    /// Why they cannot leave just now, if they cannot.
    pub blocked: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Scale {
    /// `local`, `command` or `kubernetes`. `null` when nothing starts and stops nodes.
    pub scaler: Option<String>,
    pub min_nodes: usize,
    pub max_nodes: usize,
    /// The number that an admin has set instead of the policy's.
    pub fixed_nodes: Option<usize>,
    /// Those of the scaler's own that take players.
    pub nodes: usize,
    /// How many more sessions the whole farm has room for, and how many the policy keeps room for.
    pub room: usize,
    pub buffer: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewScale {
    /// `null` hands the choice back to the policy.
    pub nodes: Option<usize>,
}

/// One session's time on one render node.
// The store fills it from a row, by the order of the fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PlaySession {
    /// The id that the player's page shows.
    pub session: String,
    pub character: String,
    pub node: String,
    pub device: String,
    pub encoder: String,
    /// Seconds since 1970.
    pub began: u64,
    pub ended: u64,
    pub frames: u64,
    pub late_frames: u64,
    /// The share of media packets that did not arrive.
    pub loss: f32,
    pub round_trip_ms: f32,
    pub bitrate_kbps: u32,
    /// `left`, `moved`, `replaced`, `kicked`, `signed_out`, `idle`, `flooding`, `shutdown`,
    /// `world_lost`, `node_lost` or `failed`.
    pub end: String,
}

/// The content pack that the realm runs.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ContentPack {
    pub name: String,
    pub hash: String,
    /// Whether it was pushed, and is not the one that the orchestrator started with.
    pub pushed: bool,
}
