//! Calls that an orchestrator answers.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    CharacterId, EngineId, PackHash, SessionId, Signed, ZoneId,
    cost::{Calibration, FrameCost},
    ticket::Ticket,
    video::{FramePath, VideoCeiling, VideoMode, ViewSettings},
};

pub const MODULE: &str = "orchestrator";

super::functions! {
    DescribePack -> PackSummary, repeatable, public;
    FetchPack -> Option<ByteBuf>, repeatable, public;
    NodeReport -> NodeOrders, public;
    RecallCalibration -> Option<Calibration>, repeatable, public;
    RememberCalibration -> bool, repeatable, public;
}

/// Asks for a node's stored calibration. `key` stands for its device, driver, version and pack.
#[derive(Debug, Serialize, Deserialize)]
pub struct RecallCalibration {
    pub key: [u8; 32],
}

/// The answer says whether it was stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct RememberCalibration {
    pub key: [u8; 32],
    pub calibration: Calibration,
    /// Without this the better score is kept, since nodes that start together slow each other.
    pub replaces: bool,
}

/// Asks which content pack the realm runs.
#[derive(Debug, Serialize, Deserialize)]
pub struct DescribePack;

#[derive(Debug, Serialize, Deserialize)]
pub struct PackSummary {
    pub hash: PackHash,
    pub bytes: usize,
}

/// Asks for the piece of a pack's archive that starts at `offset`.
#[derive(Debug, Serialize, Deserialize)]
pub struct FetchPack {
    pub hash: PackHash,
    pub offset: usize,
}

/// All that an orchestrator knows about a render node. It is repeated several times a second, so
/// an orchestrator that restarts has lost only the frames' history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeReport {
    pub name: String,
    pub device: String,
    pub adapter: String,
    /// Whether the device is the host's processor.
    pub is_software: bool,
    /// The device's memory that views may use.
    pub memory_bytes: u64,
    pub encoder: String,
    /// Where its hardware encoder runs, if that is not the device that draws.
    pub encoder_device: Option<EncoderDeviceReport>,
    /// Why frames are read back for an encoder that could take them on the GPU.
    pub read_back_reason: Option<String>,
    pub encoder_refusal: Option<EncoderRefusal>,
    /// What has lately gone wrong with a session that it had. That limits nothing.
    pub encoder_failure: Option<String>,
    pub host: HostReport,
    pub ceiling: VideoCeiling,
    pub calibration: Calibration,
    pub pack: PackHash,
    pub max_views: usize,
    /// The node keeps this, so that it outlasts any orchestrator.
    pub drain_state: DrainState,
    pub views: Vec<ViewReport>,
    /// Streams that are over, each with why. They are repeated until a report is answered.
    pub ended: Vec<(StreamRecord, String)>,
}

impl NodeReport {
    /// The label of the device that its encoder is charged to.
    pub fn encoding_device(&self) -> &str {
        self.encoder_device.as_ref().map_or(&self.device, |other| &other.label)
    }
}

/// Whether a node takes players, and if not, who drained it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DrainState {
    #[default]
    Serving,
    DrainedByAdmin,
    DrainedByScaler,
    /// It ends as soon as it is empty. This cannot be undone.
    Leaving,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NodeOrders {
    /// Views' new limits. `None` lifts one.
    pub limits: Vec<(SessionId, Option<VideoMode>)>,
    /// Tickets to other nodes, to pass on to these sessions' players.
    pub moves: Vec<(SessionId, Signed<Ticket>)>,
    pub drain_state: Option<DrainState>,
}

/// All of one stream so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StreamRecord {
    pub session: SessionId,
    pub character: CharacterId,
    pub encoder: String,
    pub began_unix_seconds: u64,
    pub seconds: f32,
    /// Those that were due, and those of them that were late or left out.
    pub frames: u64,
    pub late_frames: u64,
    pub bytes: u64,
    /// The share of packets.
    pub loss: f32,
    pub round_trip_ms: f32,
}

impl StreamRecord {
    pub fn begin(session: SessionId, character: CharacterId, began_unix_seconds: u64) -> Self {
        Self {
            session,
            character,
            encoder: String::new(),
            began_unix_seconds,
            seconds: 0.0,
            frames: 0,
            late_frames: 0,
            bytes: 0,
            loss: 0.0,
            round_trip_ms: 0.0,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncoderDeviceReport {
    pub label: String,
    /// Its memory that views may use.
    pub memory_bytes: u64,
}

/// A hardware encoder's refusal of one more session, which is the only way to learn its limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncoderRefusal {
    pub reason: String,
    /// The sessions that this node had open at the time.
    pub sessions: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostReport {
    pub id: String,
    /// Those that the node may use.
    pub cores: usize,
    /// Of the whole machine, over the last seconds.
    pub idle_cores: Option<f32>,
    pub uplink_mbps: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewReport {
    pub session: SessionId,
    pub character: CharacterId,
    pub world: EngineId,
    pub zone: ZoneId,
    pub position: Vec3,
    /// The mode that it would have without its limit, and the one that it has.
    pub wanted: VideoMode,
    pub mode: VideoMode,
    pub settings: ViewSettings,
    pub watch_key: Option<super::node::WatchKey>,
    pub record: StreamRecord,
    /// Those of its last frame, if it has had one.
    pub codec: Option<String>,
    pub frame_path: Option<FramePath>,
    /// Those since the last report.
    pub frames: Vec<FrameCost>,
    /// Frames since the last report that were left out because earlier ones were late.
    pub missed_frames: u32,
}
