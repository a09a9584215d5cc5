//! The records within region frames. Every value is absolute, so none depends on another.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    Cell, EntityId, Facing, PartyId, RegionPosition, Seat, WalkerState,
    physics::{BodyId, PackedRotation, Pose},
    play::Gear,
};

/// What an entity is, as an index into the content pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityKind {
    Player { class: u8 },
    Monster { monster: u8 },
    Missile { skill: u8 },
    Area { skill: u8 },
}

impl EntityKind {
    pub fn is_character(self) -> bool {
        matches!(self, Self::Player { .. } | Self::Monster { .. })
    }
}

/// Who an entity fights for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Players,
    #[default]
    Monsters,
}

/// What seldom changes about an entity. When it does, its [`EntitySpawn`] is sent again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Appearance {
    pub kind: EntityKind,
    pub side: Side,
    /// Who cast this missile or area.
    pub caster: Option<EntityId>,
    /// A player's name. Everything else is named by the content pack.
    pub name: Option<Arc<str>>,
    /// What a player wears.
    pub gear: Gear,
    /// A player's party.
    pub party: Option<PartyId>,
}

impl Appearance {
    /// That of something with no name, gear or party.
    pub fn plain(kind: EntityKind, side: Side, caster: Option<EntityId>) -> Self {
        Self { kind, side, caster, name: None, gear: Gear::default(), party: None }
    }
}

/// Where an entity stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motion {
    pub id: EntityId,
    pub spot: RegionPosition,
    pub facing: Facing,
}

impl Motion {
    pub const BYTES: usize = 8;
}

/// States that others can see, as a set of bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions(pub u8);

impl Conditions {
    pub const SLOWED: Self = Self(1);
    pub const STUNNED: Self = Self(2);
    pub const WOUNDED: Self = Self(4);
    pub const IN_COMBAT: Self = Self(8);
    /// An area that is announced and has not struck yet.
    pub const WARNING: Self = Self(16);

    #[inline]
    pub fn has(self, condition: Self) -> bool {
        self.0 & condition.0 != 0
    }

    #[inline]
    pub fn with(self, condition: Self, present: bool) -> Self {
        Self(self.0 | (condition.0 * u8::from(present)))
    }
}

/// An entity's health and conditions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// Health in 255ths, rounded up: only a dead character has 0.
    pub health: u8,
    pub conditions: Conditions,
    /// One bit for each skill slot that is off cooldown.
    pub ready: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatusChange {
    pub id: EntityId,
    pub status: Status,
}

/// All there is to know about an entity that enters a region, or is in its snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntitySpawn {
    pub motion: Motion,
    pub status: Status,
    pub appearance: Appearance,
}

/// Something that happened in a tick and leaves no state. Losing one loses only a visual effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub subject: EntityId,
    /// The target of a skill, or the last source of this tick's damage or healing.
    pub other: Option<EntityId>,
    pub kind: EffectKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    Used {
        skill: u8,
    },
    Hurt {
        amount: u16,
    },
    Healed {
        amount: u16,
    },
    /// A position among the pack's emotes.
    Emoted {
        emote: u8,
    },
}

/// What a rigid body is follows from its id and the zone's layout, so this one record serves for its
/// arrival, its movement and its entry in a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyChange {
    /// Below [`crate::limits::ZONE_BODIES`].
    pub id: BodyId,
    /// `None` when it is no longer in the region.
    pub pose: Option<RegionPose>,
}

/// A body's pose within a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionPose {
    pub(super) position: RegionPosition,
    pub turn: PackedRotation,
}

impl RegionPose {
    /// The region that holds `pose`, and the pose within it.
    #[inline]
    pub fn of(pose: Pose) -> (Cell, Self) {
        let (cell, position) = RegionPosition::of(pose.position());
        (cell, Self { position, turn: pose.turn })
    }

    /// The position that this stands for in `cell`.
    #[inline]
    pub fn within(self, cell: Cell) -> Vec3 {
        self.position.within(cell)
    }
}

/// A session's private record: what its node needs to reconcile its prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnState {
    pub seat: Seat,
    /// The number of the last input that was applied.
    pub applied: u16,
    /// Inputs that have arrived and wait for a later tick.
    pub backlog: u8,
    pub walker: WalkerState,
    /// Metres a second at which the next input will move the character.
    pub speed: f32,
}
