//! The ids that the store gives out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AccountId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GuildId(pub u64);

/// Drawn at random, so that no two processes need to agree on a counter. It fits a signed SQL
/// integer with room to count on from it.
pub(crate) fn random_id() -> u64 {
    u64::from_le_bytes(protocol::random_bytes()) >> 2
}
