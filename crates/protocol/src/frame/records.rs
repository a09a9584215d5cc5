//! The records within region frames. Every value is absolute, so none depends on another.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{
    EntityId, Facing, Malformed, PartyId, Seat, Spot, limits::NAME_BYTES, play::Gear, wire::Bytes,
};

pub(super) trait Record: Sized {
    fn size(&self) -> usize;
    fn write(&self, out: &mut Vec<u8>);
    fn read(bytes: &mut Bytes) -> Result<Self, Malformed>;
}

/// What an entity is, as an index into the content pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Player { class: u8 },
    Monster { monster: u8 },
    Missile { skill: u8 },
    Area { skill: u8 },
}

impl Kind {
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

/// What seldom changes about an entity. When it does, the entity arrives again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Appearance {
    pub kind: Kind,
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

/// Where an entity stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motion {
    pub id: EntityId,
    pub spot: Spot,
    pub facing: Facing,
}

impl Motion {
    pub const BYTES: usize = 7;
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

/// How an entity is faring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// Health in 255ths, rounded up: only a dead character has 0.
    pub health: u8,
    pub conditions: Conditions,
    /// One bit for each skill slot that is off cooldown.
    pub ready: u8,
}

impl Status {
    fn to_bytes(self) -> [u8; 3] {
        [self.health, self.conditions.0, self.ready]
    }

    #[inline]
    fn from_bytes([health, conditions, ready]: [u8; 3]) -> Self {
        Self { health, conditions: Conditions(conditions), ready }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatusChange {
    pub id: EntityId,
    pub status: Status,
}

/// All there is to know about an entity that enters a region, or is in its snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub motion: Motion,
    pub status: Status,
    pub appearance: Appearance,
}

/// Something that happened in a tick and leaves no state. Losing one loses only a flourish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub subject: EntityId,
    /// The target of a skill, or the last source of this tick's damage or healing.
    pub other: Option<EntityId>,
    pub kind: EffectKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    Used { skill: u8 },
    Hurt { amount: u16 },
    Healed { amount: u16 },
}

/// A session's private record: what its node needs to check its prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnState {
    pub seat: Seat,
    /// The number of the last input that was applied.
    pub applied: u16,
    /// Inputs that have arrived and wait for a later tick.
    pub backlog: u8,
    pub position: Vec2,
    /// Metres a second at which the next input will move the character.
    pub speed: f32,
}

impl Record for EntityId {
    fn size(&self) -> usize {
        3
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_bytes());
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        bytes.entity()
    }
}

impl Record for Motion {
    #[inline]
    fn size(&self) -> usize {
        Self::BYTES
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        let (id, spot) = (self.id.to_bytes(), self.spot.0);
        out.extend_from_slice(&[id[0], id[1], id[2], spot[0], spot[1], spot[2], self.facing.0]);
    }

    #[inline]
    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        Ok(Self { id: bytes.entity()?, spot: Spot(bytes.array()?), facing: Facing(bytes.u8()?) })
    }
}

impl Record for StatusChange {
    fn size(&self) -> usize {
        6
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.id.write(out);
        out.extend_from_slice(&self.status.to_bytes());
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        Ok(Self { id: bytes.entity()?, status: Status::from_bytes(bytes.array()?) })
    }
}

impl Appearance {
    const MONSTER_SIDE: u8 = 0x80;
    /// Marks a player whose gear and party follow their name. Most bots have neither.
    const ADORNED: u8 = 0x40;
    const ADORNMENT_BYTES: usize = 10;

    /// That of something with no name, gear or party.
    pub fn plain(kind: Kind, side: Side, caster: Option<EntityId>) -> Self {
        Self { kind, side, caster, name: None, gear: Gear::default(), party: None }
    }

    fn is_adorned(&self) -> bool {
        matches!(self.kind, Kind::Player { .. })
            && (self.gear != Gear::default() || self.party.is_some())
    }

    fn name_bytes(&self) -> &[u8] {
        let name = self.name.as_deref().unwrap_or_default();
        &name.as_bytes()[..name.floor_char_boundary(NAME_BYTES)]
    }
}

impl Record for Arrival {
    fn size(&self) -> usize {
        let tail = match self.appearance.kind {
            Kind::Player { .. } => 1 + self.appearance.name_bytes().len(),
            Kind::Monster { .. } => 0,
            Kind::Missile { .. } | Kind::Area { .. } => 3,
        };
        let adornment = usize::from(self.appearance.is_adorned()) * Appearance::ADORNMENT_BYTES;
        Motion::BYTES + 5 + tail + adornment
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Appearance { kind, side, caster, gear, party, .. } = self.appearance;
        let adorned = u8::from(self.appearance.is_adorned()) * Appearance::ADORNED;
        let (tag, index) = match kind {
            Kind::Player { class } => (0, class),
            Kind::Monster { monster } => (1, monster),
            Kind::Missile { skill } => (2, skill),
            Kind::Area { skill } => (3, skill),
        };
        let side = if side == Side::Monsters { Appearance::MONSTER_SIDE } else { 0 };
        self.motion.write(out);
        out.extend_from_slice(&self.status.to_bytes());
        out.extend_from_slice(&[tag | side | adorned, index]);
        match kind {
            Kind::Player { .. } => {
                let name = self.appearance.name_bytes();
                out.push(name.len() as u8);
                out.extend_from_slice(name);
            }
            Kind::Monster { .. } => {}
            Kind::Missile { .. } | Kind::Area { .. } => caster.unwrap_or(EntityId::NONE).write(out),
        }
        if adorned != 0 {
            out.extend(gear.into_iter().flat_map(|item| item.unwrap_or(u16::MAX).to_le_bytes()));
            out.extend(party.map_or(0, |party| party.0.get()).to_le_bytes());
        }
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        let motion = Motion::read(bytes)?;
        let status = Status::from_bytes(bytes.array()?);
        let [tag, index] = bytes.array()?;
        let side = if tag & Appearance::MONSTER_SIDE == 0 { Side::Players } else { Side::Monsters };
        let (kind, caster, name) = match tag & !Appearance::MONSTER_SIDE {
            0 | Appearance::ADORNED => {
                let length = bytes.u8()?.into();
                let name = str::from_utf8(bytes.slice(length)?).map_err(|_| Malformed)?;
                (Kind::Player { class: index }, None, Some(name.into()))
            }
            1 => (Kind::Monster { monster: index }, None, None),
            2 => (Kind::Missile { skill: index }, bytes.optional_entity()?, None),
            3 => (Kind::Area { skill: index }, bytes.optional_entity()?, None),
            _ => return Err(Malformed),
        };
        let mut appearance = Appearance { name, ..Appearance::plain(kind, side, caster) };
        if tag & Appearance::ADORNED != 0 {
            for worn in &mut appearance.gear {
                *worn = Some(bytes.u16()?).filter(|item| *item != u16::MAX);
            }
            appearance.party = bytes.u32()?.try_into().ok().map(PartyId);
        }
        Ok(Self { motion, status, appearance })
    }
}

impl Record for Effect {
    fn size(&self) -> usize {
        9
    }

    fn write(&self, out: &mut Vec<u8>) {
        let (tag, value) = match self.kind {
            EffectKind::Used { skill } => (0, skill.into()),
            EffectKind::Hurt { amount } => (1, amount),
            EffectKind::Healed { amount } => (2, amount),
        };
        let [low, high] = value.to_le_bytes();
        self.subject.write(out);
        self.other.unwrap_or(EntityId::NONE).write(out);
        out.extend_from_slice(&[tag, low, high]);
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        let (subject, other) = (bytes.entity()?, bytes.optional_entity()?);
        let kind = match (bytes.u8()?, bytes.u16()?) {
            (0, skill) => EffectKind::Used { skill: skill.try_into().map_err(|_| Malformed)? },
            (1, amount) => EffectKind::Hurt { amount },
            (2, amount) => EffectKind::Healed { amount },
            _ => return Err(Malformed),
        };
        Ok(Self { subject, other, kind })
    }
}

impl Record for OwnState {
    fn size(&self) -> usize {
        19
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.seat.0.to_le_bytes());
        out.extend_from_slice(&self.applied.to_le_bytes());
        out.push(self.backlog);
        for value in [self.position.x, self.position.y, self.speed] {
            out.extend_from_slice(&value.to_le_bytes());
        }
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        Ok(Self {
            seat: Seat(bytes.u32()?),
            applied: bytes.u16()?,
            backlog: bytes.u8()?,
            position: Vec2::new(bytes.finite()?, bytes.finite()?),
            speed: bytes.finite()?,
        })
    }
}
