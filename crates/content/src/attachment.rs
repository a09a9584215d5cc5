//! Models that are drawn with a character: worn over its rig, or held at one of its bones.

use glam::{Affine3A, Vec3};
use serde::Deserialize;

/// Where a rigid model is held.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { bone = \"hand_right\" }")]
pub(crate) struct Grip {
    pub(crate) bone: String,
    /// Metres from the bone, along its own axes.
    #[serde(default)]
    pub(crate) at: Vec3,
    #[serde(default)]
    pub(crate) turn: Vec3,
}

/// A place on a model that moves with one of its joints.
#[derive(Clone, Copy, Debug)]
pub struct Socket {
    /// The holder's position in [`crate::Pack::models`].
    pub holder: usize,
    pub joint: usize,
    /// From the held model's space into that which the joint's matrix takes.
    pub matrix: Affine3A,
}

#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// A position in [`crate::Pack::models`].
    pub model: usize,
    /// A position in [`crate::Pack::sockets`]. Without one it plays its own clips of the same names.
    pub socket: Option<u32>,
}
