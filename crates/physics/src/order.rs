//! What a scene is told before a step.

use std::sync::Arc;

use protocol::{
    EntityId,
    physics::{Body, BodyId, Ground, Push, Pusher},
};
use serde::{Deserialize, Serialize};

use crate::Refusal;

/// Only what differs from the last step. It takes effect in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) open: Option<Arc<Ground>>,
    pub(crate) remove: Vec<BodyId>,
    pub(crate) add: Vec<Body>,
    pub(crate) gone_pushers: Vec<EntityId>,
    /// Those who are new or have moved.
    pub(crate) pushers: Vec<Pusher>,
    pub(crate) pushes: Vec<Push>,
}

impl Order {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Fields go by position, since their names would double the size of a whole scene.
    pub(crate) fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("an order is plain data")
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Refusal> {
        rmp_serde::from_slice(bytes).map_err(|_| Refusal::Malformed)
    }
}
