//! Calls that an orchestrator answers.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{CharacterId, SessionId, channel::Quality};

pub const MODULE: &str = "orchestrator";

super::functions! {
    DescribePack -> PackSummary;
    FetchPack -> Option<ByteBuf>;
    NodeReport -> ();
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
/// an orchestrator that restarts has lost nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeReport {
    pub device: String,
    pub adapter: String,
    pub encoder: String,
    pub pack: PackHash,
    /// 0 while the node is stopping.
    pub max_views: usize,
    pub views: Vec<ViewReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewReport {
    pub session: SessionId,
    pub character: CharacterId,
    pub width: u32,
    pub height: u32,
    pub quality: Quality,
    pub fps: f32,
    pub bitrate_kbps: u32,
}
