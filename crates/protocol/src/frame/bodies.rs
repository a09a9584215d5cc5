//! Rigid bodies within region frames.
//!
//! What a body is follows from its id and the zone's layout, so one kind of record serves for its
//! arrival, its movement and its place in a snapshot.

use glam::{Vec3, Vec3Swizzles};

use super::encoding::Record;
use crate::{
    Cell, Malformed, RegionPosition,
    limits::ZONE_BODIES,
    physics::{BodyId, PackedRotation, Pose},
    wire::ByteReader,
};

/// Set in the id of a body that has left, of which nothing more is said.
const LEFT: u16 = 1 << 15;

const _: () = assert!(ZONE_BODIES <= LEFT as usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyChange {
    /// Below [`ZONE_BODIES`].
    pub id: BodyId,
    /// `None` when it is no longer in the region.
    pub pose: Option<RegionPose>,
}

/// A body's pose within a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionPose {
    spot: RegionPosition,
    /// Of its centre above the ground, in a [`Pose`]'s steps.
    height: u16,
    pub turn: PackedRotation,
}

impl RegionPose {
    /// The region that holds `pose`, and the pose within it.
    #[inline]
    pub fn of(pose: Pose) -> (Cell, Self) {
        let (cell, spot) = RegionPosition::of(pose.position().xz());
        let height = pose.steps.y.clamp(0, u16::MAX.into()) as u16;
        (cell, Self { spot, height, turn: pose.turn })
    }

    /// The position that this stands for in `cell`.
    #[inline]
    pub fn within(self, cell: Cell) -> Vec3 {
        let place = self.spot.within(cell);
        Vec3::new(place.x, f32::from(self.height) / Pose::STEPS_PER_METRE, place.y)
    }
}

impl Record for BodyChange {
    #[inline]
    fn size(&self) -> usize {
        if self.pose.is_some() { 11 } else { 2 }
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        let id = self.id.0 as u16 | if self.pose.is_some() { 0 } else { LEFT };
        out.extend_from_slice(&id.to_le_bytes());
        if let Some(RegionPose { spot, height, turn }) = self.pose {
            out.extend_from_slice(&spot.0);
            out.extend_from_slice(&height.to_le_bytes());
            out.extend_from_slice(&turn.0.to_le_bytes());
        }
    }

    #[inline]
    fn read(bytes: &mut ByteReader) -> Result<Self, Malformed> {
        let bits = bytes.u16()?;
        if usize::from(bits & !LEFT) >= ZONE_BODIES {
            return Err(Malformed);
        }
        let lie = if bits & LEFT == 0 {
            Some(RegionPose {
                spot: RegionPosition(bytes.array()?),
                height: bytes.u16()?,
                turn: PackedRotation(bytes.u32()?),
            })
        } else {
            None
        };
        Ok(Self { id: BodyId((bits & !LEFT).into()), pose: lie })
    }
}
