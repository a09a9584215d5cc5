//! Calls that a render node answers.

use serde::{Deserialize, Serialize};

use super::world::WorldError;
use crate::{
    EngineId, SessionId, Signed,
    ticket::Ticket,
    video::{VideoMode, ViewSettings},
};

pub const MODULE: &str = "render";

super::functions! {
    OpenView -> Result<ViewOpened, ViewError>;
    Watch -> Result<String, ViewError>;
}

/// The SHA-256 of the key in a link to watch.
pub type WatchKey = [u8; 32];

/// A spectator's WebRTC offer. The reply is its answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Watch {
    pub key: WatchKey,
    pub offer: String,
}

/// A player's WebRTC offer, with the ticket for the node to redeem at `world`.
#[derive(Debug, Serialize, Deserialize)]
pub struct OpenView {
    pub ticket: Signed<Ticket>,
    pub world: EngineId,
    pub offer: String,
    pub settings: ViewSettings,
    /// The most that the device has room for, if that is less than the player would like.
    pub limit: Option<VideoMode>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ViewOpened {
    pub answer: String,
    pub session: SessionId,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum ViewError {
    #[error("the render node is full")]
    Full,
    #[error("nobody is sharing their game by this link")]
    NotShared,
    #[error("the WebRTC offer cannot be used: {0}")]
    BadOffer(String),
    #[error(transparent)]
    World(#[from] WorldError),
    #[error("the render node failed: {0}")]
    Failed(String),
}
