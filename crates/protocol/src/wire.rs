//! Reading the state link's little-endian bytes.

use crate::EntityId;

/// A datagram that is cut short or holds an unknown tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a state datagram is malformed")]
pub struct Malformed;

pub(crate) struct ByteReader<'a>(pub(crate) &'a [u8]);

impl<'a> ByteReader<'a> {
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*head)
    }

    pub(crate) fn slice(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed)
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn finite(&mut self) -> Result<f32, Malformed> {
        Some(f32::from_bits(self.u32()?)).filter(|value| value.is_finite()).ok_or(Malformed)
    }

    #[inline]
    pub(crate) fn entity(&mut self) -> Result<EntityId, Malformed> {
        self.array().map(EntityId::from_bytes)
    }

    #[inline]
    pub(crate) fn optional_entity(&mut self) -> Result<Option<EntityId>, Malformed> {
        Ok(Some(self.entity()?).filter(|id| *id != EntityId::NONE))
    }
}
