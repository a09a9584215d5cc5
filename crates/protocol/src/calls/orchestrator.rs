//! Calls that an orchestrator answers.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    CharacterId, SessionId, ZoneId,
    cost::FrameCost,
    mode::{Ceiling, Mode},
};

pub const MODULE: &str = "orchestrator";

super::functions! {
    DescribePack -> PackSummary;
    FetchPack -> Option<ByteBuf>;
    NodeReport -> Vec<(SessionId, Option<Mode>)>;
}

/// The SHA-256 of a content pack's archive.
pub type PackHash = [u8; 32];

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
///
/// The reply gives views a new limit, or with `None` lifts theirs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeReport {
    pub device: String,
    pub adapter: String,
    /// Whether the device is the host's processor.
    pub is_software: bool,
    /// The device's memory that views may use.
    pub memory_bytes: u64,
    pub encoder: String,
    pub encoder_refusal: Option<EncoderRefusal>,
    pub host: HostReport,
    pub ceiling: Ceiling,
    /// Frames that the node drew for itself when it started.
    pub calibration: Vec<FrameCost>,
    pub pack: PackHash,
    /// 0 while the node is stopping.
    pub max_views: usize,
    pub views: Vec<ViewReport>,
}

/// A hardware encoder's recent failure.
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
    pub zone: ZoneId,
    pub position: Vec2,
    /// The mode that it would have without its limit, and the one that it has.
    pub wish: Mode,
    pub mode: Mode,
    pub has_chosen_quality: bool,
    /// Those since the last report.
    pub frames: Vec<FrameCost>,
    /// Frames since the last report that were left out because earlier ones were late.
    pub missed_frames: u32,
}
