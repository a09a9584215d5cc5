//! Records as bytes.

use glam::Vec3;

use super::records::{
    Appearance, BodyChange, Conditions, Effect, EffectKind, EntityKind, EntitySpawn, Motion,
    OwnState, RegionPose, Side, Status, StatusChange,
};
use crate::{
    EntityId, Facing, Flight, Malformed, PartyId, RegionPosition, Seat, WalkerState,
    limits::{NAME_BYTES, PAYLOAD_BYTES, ZONE_BODIES},
    physics::{BodyId, PackedRotation},
    play::Gear,
    wire::ByteReader,
};

pub(super) const HEADER_BYTES: usize = 6;
pub(super) const ZONE_BYTES: usize = 3;

/// The most that a chunk may take and still fit a datagram of its own.
pub(super) const CHUNK_BYTES: usize = PAYLOAD_BYTES - HEADER_BYTES - ZONE_BYTES;

pub(super) trait Record: Sized {
    fn size(&self) -> usize;
    fn write(&self, out: &mut Vec<u8>);
    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed>;
}

impl Record for EntityId {
    fn size(&self) -> usize {
        3
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_bytes());
    }

    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        bytes.entity()
    }
}

/// Without its layer, which is written before it.
impl Motion {
    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let id = self.id.to_bytes();
        let spot = self.spot.bits;
        out.extend_from_slice(&[
            id[0],
            id[1],
            id[2],
            spot[0],
            spot[1],
            spot[2],
            spot[3],
            self.facing.0,
        ]);
    }

    #[inline]
    pub(super) fn read(bytes: &mut ByteReader, layer: u8) -> Result<Self, Malformed> {
        let id = bytes.entity()?;
        Ok(Self {
            id,
            spot: RegionPosition { bits: bytes.array()?, layer },
            facing: Facing(bytes.u8()?),
        })
    }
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

impl Record for StatusChange {
    fn size(&self) -> usize {
        6
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.id.write(out);
        out.extend_from_slice(&self.status.to_bytes());
    }

    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        Ok(Self { id: bytes.entity()?, status: Status::from_bytes(bytes.array()?) })
    }
}

impl Appearance {
    const MONSTER_SIDE: u8 = 0x80;
    /// Marks a player whose gear and party follow their name. Most bots have neither.
    const HAS_EXTRAS: u8 = 0x40;
    const EXTRAS_BYTES: usize = 10;

    fn has_extras(&self) -> bool {
        matches!(self.kind, EntityKind::Player { .. })
            && (self.gear != Gear::default() || self.party.is_some())
    }

    fn name_bytes(&self) -> &[u8] {
        let name = self.name.as_deref().unwrap_or_default();
        &name.as_bytes()[..name.floor_char_boundary(NAME_BYTES)]
    }
}

impl Record for EntitySpawn {
    fn size(&self) -> usize {
        let tail = match self.appearance.kind {
            EntityKind::Player { .. } => 1 + self.appearance.name_bytes().len(),
            EntityKind::Monster { .. } => 0,
            EntityKind::Missile { .. } | EntityKind::Area { .. } => 3,
        };
        let extras = usize::from(self.appearance.has_extras()) * Appearance::EXTRAS_BYTES;
        Motion::BYTES + 6 + tail + extras
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Appearance { kind, side, caster, gear, party, .. } = self.appearance;
        let caster = caster.unwrap_or(EntityId::NONE);
        let extras = u8::from(self.appearance.has_extras()) * Appearance::HAS_EXTRAS;
        let (tag, index) = match kind {
            EntityKind::Player { class } => (0, class),
            EntityKind::Monster { monster } => (1, monster),
            EntityKind::Missile { skill } => (2, skill),
            EntityKind::Area { skill } => (3, skill),
        };
        let side = if side == Side::Monsters { Appearance::MONSTER_SIDE } else { 0 };
        out.push(self.motion.spot.layer);
        self.motion.write(out);
        out.extend_from_slice(&self.status.to_bytes());
        out.extend_from_slice(&[tag | side | extras, index]);
        match kind {
            EntityKind::Player { .. } => {
                let name = self.appearance.name_bytes();
                out.push(name.len() as u8);
                out.extend_from_slice(name);
            }
            EntityKind::Monster { .. } => {}
            EntityKind::Missile { .. } | EntityKind::Area { .. } => caster.write(out),
        }
        if extras != 0 {
            out.extend(gear.into_iter().flat_map(|item| item.unwrap_or(u16::MAX).to_le_bytes()));
            out.extend(party.map_or(0, |party| party.0.get()).to_le_bytes());
        }
    }

    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let layer = bytes.u8()?;
        let motion = Motion::read(bytes, layer)?;
        let status = Status::from_bytes(bytes.array()?);
        let [tag, index] = bytes.array()?;
        let side = if tag & Appearance::MONSTER_SIDE == 0 { Side::Players } else { Side::Monsters };
        let (kind, caster, name) = match tag & !Appearance::MONSTER_SIDE {
            0 | Appearance::HAS_EXTRAS => {
                let length = bytes.u8()?.into();
                let name = str::from_utf8(bytes.slice(length)?).map_err(|_| Malformed)?;
                (EntityKind::Player { class: index }, None, Some(name.into()))
            }
            1 => (EntityKind::Monster { monster: index }, None, None),
            2 => (EntityKind::Missile { skill: index }, bytes.optional_entity()?, None),
            3 => (EntityKind::Area { skill: index }, bytes.optional_entity()?, None),
            _ => return Err(Malformed),
        };
        let mut appearance = Appearance { name, ..Appearance::plain(kind, side, caster) };
        if tag & Appearance::HAS_EXTRAS != 0 {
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
            EffectKind::Emoted { emote } => (3, emote.into()),
        };
        let [low, high] = value.to_le_bytes();
        self.subject.write(out);
        self.other.unwrap_or(EntityId::NONE).write(out);
        out.extend_from_slice(&[tag, low, high]);
    }

    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let subject = bytes.entity()?;
        let other = bytes.optional_entity()?;
        let kind = match (bytes.u8()?, bytes.u16()?) {
            (0, skill) => EffectKind::Used { skill: skill.try_into().map_err(|_| Malformed)? },
            (1, amount) => EffectKind::Hurt { amount },
            (2, amount) => EffectKind::Healed { amount },
            (3, emote) => EffectKind::Emoted { emote: emote.try_into().map_err(|_| Malformed)? },
            _ => return Err(Malformed),
        };
        Ok(Self { subject, other, kind })
    }
}

impl Record for OwnState {
    fn size(&self) -> usize {
        28 + if self.walker.flight.is_some() { 21 } else { 0 }
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.seat.0.to_le_bytes());
        out.extend_from_slice(&self.applied.to_le_bytes());
        out.push(self.backlog);
        let WalkerState { position, polygon, flight } = self.walker;
        for value in position.extend(self.speed).to_array() {
            out.extend_from_slice(&value.to_le_bytes());
        }
        out.extend_from_slice(&polygon.to_le_bytes());
        out.push(flight.map_or(0, |flight| 1 + u8::from(flight.can_jump)));
        if let Some(Flight { takeoff, rise, lowest, stranded_ticks, .. }) = flight {
            out.extend(
                [takeoff.x, takeoff.y, takeoff.z, rise, lowest]
                    .into_iter()
                    .flat_map(f32::to_le_bytes),
            );
            out.push(stranded_ticks);
        }
    }

    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let point = |bytes: &mut ByteReader| {
            Ok(Vec3::new(bytes.finite()?, bytes.finite()?, bytes.finite()?))
        };
        let seat = Seat(bytes.u32()?);
        let applied = bytes.u16()?;
        let backlog = bytes.u8()?;
        let position = point(bytes)?;
        let speed = bytes.finite()?;
        let polygon = bytes.u32()?;
        let flight = match bytes.u8()? {
            0 => None,
            state => Some(Flight {
                takeoff: point(bytes)?,
                rise: bytes.finite()?,
                lowest: bytes.finite()?,
                stranded_ticks: bytes.u8()?,
                can_jump: state > 1,
            }),
        };
        Ok(Self {
            seat,
            applied,
            backlog,
            walker: WalkerState { position, polygon, flight },
            speed,
        })
    }
}

/// Set in the id of a body that has left, of which nothing more is said.
const LEFT: u16 = 1 << 15;

const _: () = assert!(ZONE_BODIES <= LEFT as usize);

impl Record for BodyChange {
    #[inline]
    fn size(&self) -> usize {
        if self.pose.is_some() { 11 } else { 2 }
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        let id = self.id.0 as u16 | if self.pose.is_some() { 0 } else { LEFT };
        out.extend_from_slice(&id.to_le_bytes());
        if let Some(RegionPose { position, turn }) = self.pose {
            out.extend_from_slice(&position.bits);
            out.push(position.layer);
            out.extend_from_slice(&turn.0.to_le_bytes());
        }
    }

    #[inline]
    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let bits = bytes.u16()?;
        if usize::from(bits & !LEFT) >= ZONE_BODIES {
            return Err(Malformed);
        }
        let mut change = Self { id: BodyId((bits & !LEFT).into()), pose: None };
        if bits & LEFT == 0 {
            let position = RegionPosition { bits: bytes.array()?, layer: bytes.u8()? };
            change.pose = Some(RegionPose { position, turn: PackedRotation(bytes.u32()?) });
        }
        Ok(change)
    }
}
