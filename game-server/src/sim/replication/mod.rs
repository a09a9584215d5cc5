//! Telling replicas what changed.
//!
//! On the tick's thread each watched region is encoded once, into a [`Publication`]. On the
//! network's thread a [`Fanout`] copies those bytes into each link's datagrams.

mod fanout;
mod regions;

use std::{ops::Range, time::Duration};

use protocol::{
    Cell, LinkId, RegionId, Tick, ZoneId,
    frame::{ChunkBuffer, Motion, OwnState},
};
use rustc_hash::FxHashMap;

use super::players::SeatKey;

pub use self::fanout::Fanout;
pub(crate) use self::regions::{Regions, publish};

/// A change in which regions the links need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionWatch {
    /// Encode the region from now on, and take a snapshot of it once.
    Snapshot(RegionId),
    Stop(RegionId),
    /// Encode the far ring around the region for a while.
    Afar(RegionId),
}

/// Where a zone's regions are among a publication's chunks.
#[derive(Debug)]
struct ZoneChunks {
    zone: ZoneId,
    per_side: usize,
    /// Row by row, each region's first chunk, and then the end of the last. Neighbours in a row are
    /// thus neighbours in memory, and a link's share of a row is one copy.
    starts: Vec<u32>,
}

impl ZoneChunks {
    /// The chunks of the regions from `first` to `last`, which are in one row.
    #[inline]
    fn of_row(&self, first: Cell, last: Cell) -> Range<u32> {
        let start_of = |x: usize| {
            self.starts.get(usize::from(first.z) * self.per_side + x.min(self.per_side)).copied()
        };
        let bounds = start_of(first.x.into()).zip(start_of(usize::from(last.x) + 1));
        bounds.map_or(0..0, |(start, end)| start..end)
    }
}

/// One tick, encoded.
#[derive(Debug, Default)]
pub struct Publication {
    tick: Tick,
    period: Duration,
    chunks: ChunkBuffer,
    zones: Vec<ZoneChunks>,
    snapshots: FxHashMap<RegionId, Range<u32>>,
    /// The far regions whose turn it is, unless they are empty.
    far: Vec<(RegionId, Range<u32>)>,
    /// In the order of their links, once the publication has ended.
    own: Vec<(LinkId, OwnState)>,
    mode_states: Vec<(SeatKey, Vec<u8>)>,
    movements: usize,
    chunk_count: usize,
}

impl Publication {
    /// Empties this for another tick, and keeps its memory.
    pub(crate) fn begin(&mut self, tick: Tick, period: Duration) {
        self.tick = tick;
        self.period = period;
        self.movements = 0;
        self.chunk_count = 0;
        self.chunks.clear();
        self.zones.clear();
        self.snapshots.clear();
        self.far.clear();
        self.own.clear();
        self.mode_states.clear();
    }

    /// Sends one seat the state of its game mode. It may be lost, so it must not rest on an earlier one.
    pub fn push_mode_state(&mut self, seat: SeatKey, state: Vec<u8>) {
        self.mode_states.push((seat, state));
    }

    pub(crate) fn end(&mut self) {
        self.own.sort_by_key(|(link, _)| *link);
    }

    fn own(&self, link: LinkId) -> impl Iterator<Item = &OwnState> {
        let from_first = &self.own[self.own.partition_point(|(other, _)| *other < link)..];
        from_first.iter().take_while(move |(other, _)| *other == link).map(|(_, state)| state)
    }

    /// The movement updates, and their bytes with the headers of the chunks that carry them.
    pub fn movement_cost(&self) -> (usize, usize) {
        let headers = self.chunk_count * ChunkBuffer::HEADER_BYTES;
        (self.movements, self.movements * Motion::BYTES + headers)
    }
}
