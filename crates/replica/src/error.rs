//! Why a world cannot be joined.

use bus::CallError;
use protocol::calls::world::WorldError;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("a call over the bus failed: {0}")]
    Bus(#[from] CallError),
    #[error(transparent)]
    Refused(#[from] WorldError),
    #[error("the state link cannot be opened: {0}")]
    Io(#[from] std::io::Error),
    #[error("the realm's content pack cannot be used: {0}")]
    Pack(String),
}
