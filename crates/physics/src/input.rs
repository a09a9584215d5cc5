//! The changes that a scene applies before a step.

use std::sync::Arc;

use protocol::{
    EntityId,
    limits::STEP_PUSHES,
    physics::{Body, BodyId, Push, Pusher, StaticGeometry},
};
use serde::{Deserialize, Serialize};

use crate::validate::{self, InputError, OverlapCounter};

/// Only what differs from the last step. It takes effect in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepInput {
    pub(crate) open: Option<Arc<StaticGeometry>>,
    pub(crate) remove: Vec<BodyId>,
    pub(crate) add: Vec<Body>,
    pub(crate) gone_pushers: Vec<EntityId>,
    /// Those who are new or have moved.
    pub(crate) pushers: Vec<Pusher>,
    pub(crate) pushes: Vec<Push>,
}

impl StepInput {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Checks all that it holds, for a scene on this `ground`.
    pub(crate) fn validate(&self, ground: &StaticGeometry) -> Result<(), InputError> {
        let mut overlaps = OverlapCounter::default();
        for body in &self.add {
            validate::body(body, ground)?;
            overlaps.add(body)?;
        }
        self.pushers.iter().try_for_each(validate::pusher)?;
        validate::at_most("pushes", self.pushes.len(), STEP_PUSHES)?;
        self.pushes.iter().try_for_each(validate::push)
    }

    /// Fields go by position, since their names would double the size of a whole scene.
    pub(crate) fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("an input is plain data")
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, InputError> {
        rmp_serde::from_slice(bytes).map_err(|_| InputError::Malformed)
    }
}
