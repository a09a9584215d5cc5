//! What a placement decision reads.

use protocol::CharacterId;

/// One moment of the queue and the reservations, without what has expired.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueSnapshot {
    /// For the compare-and-set in `reserve`. Versions are drawn at random, so they have no order,
    /// and a Redis that has lost its data does not repeat them.
    pub version: u64,
    pub queued: usize,
    /// The front of the queue, in order.
    pub head: Vec<(CharacterId, Vec<u8>)>,
    /// In the order of their characters' ids.
    pub reservations: Vec<(CharacterId, Vec<u8>)>,
}
