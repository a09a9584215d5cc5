//! Packing chunks and private records into datagrams, and reading them back.

use std::{ops::Range, sync::Arc, time::Duration};

use super::{
    chunk::{CHUNK, ChunkBuffer, ChunkHeader, RegionChanges},
    encoding::{HEADER_BYTES, Record, ZONE_BYTES},
    records::OwnState,
};
use crate::{Cell, Malformed, Seat, Tick, ZoneId, limits::PAYLOAD_BYTES, wire::ByteReader};

const PADDING: u8 = 0;
const ZONE: u8 = 1;
const OWN: u8 = 2;
const MODE_STATE: u8 = 3;
const FAR_ZONE: u8 = 4;

const PERIOD_STEP_MICROS: u64 = 50;

/// One of the two rings of interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ring {
    Near,
    Far,
}

/// Fills one link's datagrams for one tick.
///
/// All but the last are padded to [`PAYLOAD_BYTES`], because the kernel sends a batch in one call
/// only when its datagrams have one size.
#[derive(Debug, Default)]
pub struct Packer {
    bytes: Vec<u8>,
    header: [u8; HEADER_BYTES],
    /// Where the open datagram must end.
    limit: usize,
    zone: Option<(ZoneId, Ring)>,
}

impl Packer {
    /// Forgets what was packed, and starts on another link or tick.
    pub fn begin(&mut self, tick: Tick, period: Duration) {
        let steps = period.as_micros() as u64 / PERIOD_STEP_MICROS;
        self.header[..4].copy_from_slice(&tick.0.to_le_bytes());
        self.header[4..].copy_from_slice(&u16::try_from(steps).unwrap_or(u16::MAX).to_le_bytes());
        self.bytes.clear();
        self.limit = 0;
    }

    /// Adds consecutive chunks of one zone's near ring.
    #[inline]
    pub fn chunks(&mut self, zone: ZoneId, buffer: &ChunkBuffer, chunks: Range<u32>) {
        self.chunks_of(Ring::Near, zone, buffer, chunks);
    }

    /// The same for either ring. It copies as many at once as fit.
    #[inline]
    pub fn chunks_of(
        &mut self,
        ring: Ring,
        zone: ZoneId,
        buffer: &ChunkBuffer,
        chunks: Range<u32>,
    ) {
        let Range { mut start, end } = chunks;
        while start < end {
            self.make_room(ZONE_BYTES + buffer.bytes(start..start + 1).len());
            if self.zone != Some((zone, ring)) {
                let [low, high] = zone.0.to_le_bytes();
                self.bytes.extend_from_slice(&[
                    if ring == Ring::Near { ZONE } else { FAR_ZONE },
                    low,
                    high,
                ]);
                self.zone = Some((zone, ring));
            }
            let fits =
                |stop: &u32| buffer.bytes(start..*stop).len() <= self.limit - self.bytes.len();
            let stop = Some(end)
                .filter(fits)
                .or_else(|| (start + 1..end).take_while(fits).last())
                .unwrap_or(end);
            self.bytes.extend_from_slice(buffer.bytes(start..stop));
            start = stop;
        }
    }

    pub fn own(&mut self, state: &OwnState) {
        self.make_room(1 + state.size());
        self.bytes.push(OWN);
        state.write(&mut self.bytes);
    }

    /// `state` must fit one datagram. Only the game mode that wrote it can read it.
    pub fn mode_state(&mut self, seat: Seat, state: &[u8]) {
        self.make_room(7 + state.len());
        self.bytes.push(MODE_STATE);
        self.bytes.extend(seat.0.to_le_bytes());
        self.bytes.extend((state.len() as u16).to_le_bytes());
        self.bytes.extend(state);
    }

    pub fn datagrams(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks(PAYLOAD_BYTES)
    }

    #[inline]
    fn make_room(&mut self, size: usize) {
        if self.bytes.len() + size > self.limit {
            self.bytes.resize(self.limit, PADDING);
            self.bytes.extend_from_slice(&self.header);
            self.limit += PAYLOAD_BYTES;
            self.zone = None;
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DatagramItem {
    /// A chunk, whose records are in the [`RegionChanges`] given to [`Datagram::next_item`].
    Chunk(ZoneId, ChunkHeader),
    /// The same, of the far ring.
    FarChunk(ZoneId, Cell),
    Own(OwnState),
    ModeState(Seat, Arc<[u8]>),
}

/// A datagram from the world, being read.
pub struct Datagram<'a> {
    pub tick: Tick,
    /// Real time between ticks. It is longer than [`crate::TICK`] while the world is overloaded.
    pub period: Duration,
    zone: Option<(ZoneId, Ring)>,
    bytes: ByteReader<'a>,
}

impl<'a> Datagram<'a> {
    pub fn open(payload: &'a [u8]) -> Result<Self, Malformed> {
        let mut bytes = ByteReader(payload);
        let tick = Tick(bytes.u32()?);
        let period = Duration::from_micros(u64::from(bytes.u16()?) * PERIOD_STEP_MICROS);
        Ok(Self { tick, period, zone: None, bytes })
    }

    /// The next item. A chunk's records replace those in `changes`, whose memory is reused.
    pub fn next_item(
        &mut self,
        changes: &mut RegionChanges,
    ) -> Result<Option<DatagramItem>, Malformed> {
        loop {
            match self.bytes.u8().unwrap_or(PADDING) {
                PADDING => return Ok(None),
                ZONE => self.zone = Some((ZoneId(self.bytes.u16()?), Ring::Near)),
                FAR_ZONE => self.zone = Some((ZoneId(self.bytes.u16()?), Ring::Far)),
                OWN => return Ok(Some(DatagramItem::Own(OwnState::read(&mut self.bytes)?))),
                MODE_STATE => {
                    let seat = Seat(self.bytes.u32()?);
                    let length = self.bytes.u16()?.into();
                    let state = self.bytes.slice(length)?.into();
                    return Ok(Some(DatagramItem::ModeState(seat, state)));
                }
                flags if flags & CHUNK != 0 => {
                    let header = self.bytes.chunk(flags, changes)?;
                    return Ok(Some(match self.zone.ok_or(Malformed)? {
                        (zone, Ring::Near) => DatagramItem::Chunk(zone, header),
                        (zone, Ring::Far) => DatagramItem::FarChunk(zone, header.cell),
                    }));
                }
                _ => return Err(Malformed),
            }
        }
    }
}
