//! A step's result, and its wire format.
//!
//! A moving body takes a byte for the gap to its id, one or two for its travel along each axis,
//! and four for its rotation. The layout is columnar, which compresses better.

use glam::IVec3;
use protocol::{
    limits::ZONE_BODIES,
    physics::{BodyId, PackedRotation},
};

use crate::InputError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BodyMove {
    pub(crate) id: BodyId,
    /// From the pose that was last reported, in a pose's steps, so no error builds up.
    pub(crate) shift: IVec3,
    pub(crate) turn: PackedRotation,
}

/// Each list is in order of id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StepReport {
    pub(crate) moves: Vec<BodyMove>,
    pub(crate) slept: Vec<BodyId>,
    /// Whether every body sleeps.
    pub(crate) is_quiet: bool,
}

impl StepReport {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(16 + 10 * self.moves.len());
        bytes.push(self.is_quiet.into());
        write_ids(&mut bytes, self.slept.iter().copied());
        write_ids(&mut bytes, self.moves.iter().map(|each| each.id));
        for axis in 0..3 {
            for steps in self.moves.iter().map(|each| each.shift[axis]) {
                write_varint(&mut bytes, ((steps << 1) ^ (steps >> 31)) as u32);
            }
        }
        for byte in 0..4 {
            bytes.extend(self.moves.iter().map(|each| each.turn.0.to_le_bytes()[byte]));
        }
        bytes
    }

    pub(crate) fn decode(mut bytes: &[u8]) -> Result<Self, InputError> {
        let is_quiet = read_varint(&mut bytes)? != 0;
        let slept = read_ids(&mut bytes)?;
        let unmoved = |id| BodyMove { id, shift: IVec3::ZERO, turn: PackedRotation(0) };
        let mut moves: Vec<BodyMove> = read_ids(&mut bytes)?.into_iter().map(unmoved).collect();
        for axis in 0..3 {
            for each in &mut moves {
                let zigzag = read_varint(&mut bytes)?;
                each.shift[axis] = (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32);
            }
        }
        let count = moves.len();
        if bytes.len() != 4 * count {
            return Err(InputError::Malformed);
        }
        for (index, each) in moves.iter_mut().enumerate() {
            let turn = [0, 1, 2, 3].map(|byte: usize| bytes[byte * count + index]);
            each.turn = PackedRotation(u32::from_le_bytes(turn));
        }
        Ok(Self { moves, slept, is_quiet })
    }
}

/// LEB128: seven bits a byte, the lowest first.
#[inline]
fn write_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[inline]
fn read_varint(bytes: &mut &[u8]) -> Result<u32, InputError> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let (byte, rest) = bytes.split_first().ok_or(InputError::Malformed)?;
        *bytes = rest;
        value |= u32::from(*byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Ok(value);
        }
    }
    Err(InputError::Malformed)
}

fn write_ids(bytes: &mut Vec<u8>, ids: impl ExactSizeIterator<Item = BodyId>) {
    write_varint(bytes, ids.len() as u32);
    let mut last = 0;
    for BodyId(id) in ids {
        write_varint(bytes, id.wrapping_sub(last));
        last = id;
    }
}

fn read_ids(bytes: &mut &[u8]) -> Result<Vec<BodyId>, InputError> {
    let count = read_varint(bytes)? as usize;
    if count > ZONE_BODIES {
        return Err(InputError::Malformed);
    }
    let mut ids = Vec::with_capacity(count);
    let mut last = 0_u32;
    for _ in 0..count {
        last = last.wrapping_add(read_varint(bytes)?);
        ids.push(BodyId(last));
    }
    Ok(ids)
}
