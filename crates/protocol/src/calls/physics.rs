//! Calls that the physics service answers. Each caller sees only the contexts that it opened.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use strum::Display;

pub const MODULE: &str = "physics";

super::functions! {
    Ping -> PhysicsLoad, repeatable, public;
    Step -> Result<StepReply, StepRefused>, public;
    Close -> (), repeatable, public;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ping;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PhysicsLoad {
    /// Those of every world.
    pub bodies: usize,
}

/// Applies an order to one zone instance's context, and steps it once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub context: u64,
    /// Whether the order starts the context, and so holds the ground and every body.
    pub opens: bool,
    pub order: Packed,
    /// For the reply.
    pub compression: Compression,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StepReply {
    pub report: Packed,
    pub decompression_us: u32,
    pub simulation_us: u32,
    pub compression_us: u32,
}

/// Why a step did not happen. The context is gone afterwards.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct StepRefused(pub String);

#[derive(Debug, Serialize, Deserialize)]
pub struct Close {
    pub context: u64,
}

/// Bytes that may be compressed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packed {
    pub compression: Compression,
    pub plain_bytes: usize,
    pub bytes: ByteBuf,
}

#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Compression {
    None,
    #[default]
    Lz4,
    Deflate1,
    Deflate3,
}

impl Compression {
    pub const ALL: [Self; 4] = [Self::None, Self::Lz4, Self::Deflate1, Self::Deflate3];
}

impl FromStr for Compression {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::ALL.into_iter().find(|each| each.to_string() == text);
        named.ok_or("write none, lz4, deflate1 or deflate3")
    }
}
