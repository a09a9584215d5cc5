//! Telling replicas what changed.
//!
//! On the tick's thread each watched region is encoded once, into a [`Publication`]. On the
//! network's thread a [`Fanout`] copies those bytes into each link's datagrams.

mod fanout;
mod regions;

use std::{ops::Range, time::Duration};

use protocol::{
    LinkId, RegionId, Tick,
    frame::{ChunkBuffer, Motion, OwnState},
};
use rustc_hash::FxHashMap;

pub use self::fanout::Fanout;
pub(crate) use self::regions::{Published, Regions, publish};

/// A change in which regions the links need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Encode the region from now on, and take a snapshot of it once.
    Snapshot(RegionId),
    Stop(RegionId),
}

#[derive(Clone, Debug)]
struct RegionChunks {
    changes: Range<u32>,
    snapshot: Range<u32>,
}

/// One tick, encoded.
#[derive(Debug, Default)]
pub struct Publication {
    tick: Tick,
    period: Duration,
    chunks: ChunkBuffer,
    regions: FxHashMap<RegionId, RegionChunks>,
    own: FxHashMap<LinkId, Vec<OwnState>>,
    movements: usize,
    chunk_count: usize,
}

impl Publication {
    /// Empties this for another tick, and keeps its memory.
    pub(crate) fn begin(&mut self, tick: Tick, period: Duration) {
        (self.tick, self.period, self.movements, self.chunk_count) = (tick, period, 0, 0);
        self.chunks.clear();
        self.regions.clear();
        self.own.retain(|_, states| !states.is_empty());
        self.own.values_mut().for_each(Vec::clear);
    }

    /// The movement updates, and their bytes with the headers of the chunks that carry them.
    pub fn movement_cost(&self) -> (usize, usize) {
        (
            self.movements,
            self.movements * Motion::BYTES + self.chunk_count * ChunkBuffer::HEADER_BYTES,
        )
    }

    /// All that was encoded, before it is copied for each link.
    pub fn byte_count(&self) -> usize {
        self.chunks.byte_count()
    }
}
