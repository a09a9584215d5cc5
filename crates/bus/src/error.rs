//! What can go wrong on the bus.

use std::{io, time::Duration};

use protocol::PROTOCOL;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum CallError {
    #[error("no process on the bus offers {0}")]
    NoTarget(String),
    /// The call was not sent.
    #[error("its process cannot be reached: {0}")]
    Unreachable(String),
    /// The call may or may not have run.
    #[error("the connection closed before the answer came")]
    Disconnected,
    #[error("no answer came within {0:?}")]
    Deadline(Duration),
    #[error("its process has too many calls in progress")]
    Busy,
    #[error("a message cannot be read or is too large: {0}")]
    Malformed(String),
    #[error("{0} is only for engines that have the realm's database; give this one --database")]
    Forbidden(String),
    /// The function ran, and failed.
    #[error("{0}")]
    Failed(String),
}

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it did not answer in time")]
    Timeout,
    #[error("it is not a Realmcast bus; pass the address that `--bus` set, not the web page's")]
    NotABus,
    #[error(
        "it speaks protocol {0}, and this program speaks {PROTOCOL}; run one release on every machine"
    )]
    OtherProtocol(u16),
    #[error("it refused the cluster secret; REALMCAST_SECRET must be the same on both sides")]
    WrongSecret,
    #[error("it belongs to {0}")]
    OtherRealm(protocol::WrongRealm),
}
