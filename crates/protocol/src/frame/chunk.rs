//! A region's records, cut into chunks that each fit a datagram.

use std::ops::Range;

use super::{
    encoding::{CHUNK_BYTES, Record},
    records::{BodyChange, Effect, EntitySpawn, Motion, StatusChange},
};
use crate::{Cell, EntityId, Malformed, wire::ByteReader};

pub(super) const CHUNK: u8 = 0x80;
const SNAPSHOT: u8 = 0x40;
const SECTIONS: u8 = 0x3f;

/// The bit that marks the section of movements.
const MOVEMENTS: u8 = 1;

/// Offset of a snapshot's part count within its chunk.
const PARTS_OFFSET: usize = 7;

/// What happened in one region in one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegionChanges {
    pub moved: Vec<Motion>,
    pub statuses: Vec<StatusChange>,
    pub effects: Vec<Effect>,
    pub arrived: Vec<EntitySpawn>,
    pub left: Vec<EntityId>,
    pub bodies: Vec<BodyChange>,
}

impl RegionChanges {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.moved.is_empty()
            && self.statuses.is_empty()
            && self.effects.is_empty()
            && self.arrived.is_empty()
            && self.left.is_empty()
            && self.bodies.is_empty()
    }

    /// Puts the movements of one layer of height together, so that they share a chunk.
    #[inline]
    pub fn sort(&mut self) {
        self.moved.sort_by_key(|motion| motion.spot.layer);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.moved.clear();
        self.statuses.clear();
        self.effects.clear();
        self.arrived.clear();
        self.left.clear();
        self.bodies.clear();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkHeader {
    pub cell: Cell,
    /// The number of the region's latest chunk of changes, this one included.
    pub sequence: u16,
    pub kind: ChunkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkKind {
    /// One tick's records, or as many of them as fit.
    Changes,
    /// Says that a quiet region is still there, so that losing its last change is noticed.
    Heartbeat,
    /// One of the chunks, counted from 0, that together hold all of the region.
    Snapshot { part: u16, parts: u16 },
}

/// Encoded chunks, ready to be copied into any link's datagrams.
#[derive(Debug)]
pub struct ChunkBuffer {
    bytes: Vec<u8>,
    /// Where each chunk starts, and then where the last one ends.
    bounds: Vec<u32>,
}

impl Default for ChunkBuffer {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl ChunkBuffer {
    /// What a chunk of movements takes besides its records.
    pub const HEADER_BYTES: usize = 7;

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.truncate(1);
    }

    /// The bytes of some consecutive chunks.
    #[inline]
    pub(super) fn bytes(&self, chunks: Range<u32>) -> &[u8] {
        let offset = |chunk: u32| self.bounds[chunk as usize] as usize;
        &self.bytes[offset(chunks.start)..offset(chunks.end)]
    }

    /// The index that the next chunk will have.
    pub fn next_index(&self) -> u32 {
        self.bounds.len() as u32 - 1
    }

    /// Encodes `changes`, or a heartbeat when there are none, and returns the chunks' indices.
    pub fn push_changes(
        &mut self,
        cell: Cell,
        sequence: &mut u16,
        changes: &RegionChanges,
    ) -> Range<u32> {
        let step = u16::from(!changes.is_empty());
        let mut writer = ChunkWriter::open(self, |bytes, _| {
            *sequence = sequence.wrapping_add(step);
            let [low, high] = sequence.to_le_bytes();
            bytes.extend_from_slice(&[CHUNK, cell.x, cell.z, low, high]);
        });
        writer.section(0, &changes.arrived);
        writer.movements(&changes.moved);
        writer.section(2, &changes.statuses);
        writer.section(3, &changes.effects);
        writer.section(4, &changes.left);
        writer.section(5, &changes.bodies);
        writer.close()
    }

    /// Encodes all of a region as it stands after the chunk numbered `sequence`.
    pub fn push_snapshot(
        &mut self,
        cell: Cell,
        sequence: u16,
        entities: &[EntitySpawn],
        bodies: &[BodyChange],
    ) -> Range<u32> {
        let mut writer = ChunkWriter::open(self, |bytes, part| {
            bytes.extend_from_slice(&[CHUNK | SNAPSHOT, cell.x, cell.z]);
            bytes.extend([sequence, part, 0].into_iter().flat_map(u16::to_le_bytes));
        });
        writer.section(0, entities);
        writer.section(5, bodies);
        let chunks = writer.close();
        let parts = (chunks.len() as u16).to_le_bytes();
        for index in chunks.clone() {
            let start = self.bounds[index as usize] as usize;
            self.bytes[start + PARTS_OFFSET..][..2].copy_from_slice(&parts);
        }
        chunks
    }
}

/// Writes sections, and opens a further chunk whenever one is full.
struct ChunkWriter<'a, Header> {
    buffer: &'a mut ChunkBuffer,
    write_header: Header,
    first: usize,
    start: usize,
}

impl<'a, Header: FnMut(&mut Vec<u8>, u16)> ChunkWriter<'a, Header> {
    fn open(buffer: &'a mut ChunkBuffer, mut write_header: Header) -> Self {
        let first = buffer.bounds.len() - 1;
        let start = buffer.bytes.len();
        write_header(&mut buffer.bytes, 0);
        Self { buffer, write_header, first, start }
    }

    #[inline]
    fn section<R: Record>(&mut self, bit: u8, mut records: &[R]) {
        while !records.is_empty() {
            let bytes = &mut self.buffer.bytes;
            let mut size = bytes.len() - self.start + 1;
            let fits = |record: &&R| {
                size += record.size();
                size <= CHUNK_BYTES
            };
            let count = records.iter().take(u8::MAX.into()).take_while(fits).count();
            if count > 0 {
                bytes[self.start] |= 1 << bit;
                bytes.push(count as u8);
                records[..count].iter().for_each(|record| record.write(bytes));
                records = &records[count..];
            }
            if !records.is_empty() {
                self.open_next();
            }
        }
    }

    /// Like [`Self::section`], but each layer of height takes a chunk of its own.
    #[inline]
    fn movements(&mut self, mut records: &[Motion]) {
        while let Some(layer) = records.first().map(|first| first.spot.layer) {
            let bytes = &mut self.buffer.bytes;
            let room = CHUNK_BYTES.saturating_sub(bytes.len() - self.start + 2) / Motion::BYTES;
            let count =
                records.iter().take(room).take_while(|record| record.spot.layer == layer).count();
            if count > 0 {
                bytes[self.start] |= 1 << MOVEMENTS;
                bytes.extend_from_slice(&[count as u8, layer]);
                records[..count].iter().for_each(|record| record.write(bytes));
                records = &records[count..];
            }
            if !records.is_empty() {
                self.open_next();
            }
        }
    }

    fn open_next(&mut self) {
        let ChunkBuffer { bytes, bounds } = self.buffer;
        self.start = bytes.len();
        bounds.push(self.start as u32);
        (self.write_header)(bytes, (bounds.len() - 1 - self.first) as u16);
    }

    fn close(self) -> Range<u32> {
        self.buffer.bounds.push(self.buffer.bytes.len() as u32);
        self.first as u32..self.buffer.bounds.len() as u32 - 1
    }
}

impl ByteReader<'_> {
    fn section<R: Record>(&mut self, is_present: bool, into: &mut Vec<R>) -> Result<(), Malformed> {
        into.clear();
        for _ in 0..if is_present { self.u8()? } else { 0 } {
            into.push(R::read(self)?);
        }
        Ok(())
    }

    /// Reads the rest of the chunk that begins with `flags`. Its records replace those in `changes`.
    pub(super) fn chunk(
        &mut self,
        flags: u8,
        changes: &mut RegionChanges,
    ) -> Result<ChunkHeader, Malformed> {
        let [x, z] = self.array()?;
        let sequence = self.u16()?;
        let kind = match (flags & SNAPSHOT, flags & SECTIONS) {
            (SNAPSHOT, _) => ChunkKind::Snapshot { part: self.u16()?, parts: self.u16()? },
            (_, 0) => ChunkKind::Heartbeat,
            _ => ChunkKind::Changes,
        };
        let has = |bit: u8| flags & (1 << bit) != 0;
        self.section(has(0), &mut changes.arrived)?;
        changes.moved.clear();
        let [count, layer] = if has(MOVEMENTS) { self.array()? } else { [0; 2] };
        for _ in 0..count {
            changes.moved.push(Motion::read(self, layer)?);
        }
        self.section(has(2), &mut changes.statuses)?;
        self.section(has(3), &mut changes.effects)?;
        self.section(has(4), &mut changes.left)?;
        self.section(has(5), &mut changes.bodies)?;
        Ok(ChunkHeader { cell: Cell { x, z }, sequence, kind })
    }
}
