//! A zone's baked tiles, which are kept packed and unpacked as they are needed.
//!
//! Unpacking takes microseconds and no I/O, so the tick can do it, and a tile can be forgotten at any time.

use std::{collections::VecDeque, sync::Arc};

use arc_swap::{ArcSwapOption, Guard};
use glam::{IVec2, Vec2, Vec3Swizzles};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    Agent, CollisionShape, HeightGrid, Placement,
    grid::{SIDES, TILE_METRES},
    tile::{BorderEdge, EdgeLink, Tile},
};

/// Tiles that stay unpacked though nobody stands on them: four square kilometres, in about 30 MB.
const UNPACKED_TILES: usize = 4096;

/// Floors in neighbouring tiles are one if they meet within this height. Storeys are further apart.
const SEAM_METRES: f32 = 0.75;

/// What a zone's space is made of, besides its heights and the placement of its solids.
#[derive(Clone, Debug)]
pub struct SpaceSettings {
    /// The length of a side.
    pub metres: f32,
    pub agent: Agent,
    /// `None` where there is no ground but the solids'.
    pub terrain: Option<TerrainSettings>,
    /// The height of the water's surface.
    pub water: Option<f32>,
    /// The centre and radius of each circle of terrain that cannot be walked on.
    pub ponds: Vec<(Vec2, f32)>,
    pub shapes: Vec<Option<Arc<CollisionShape>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TerrainSettings {
    /// Metres between two samples of height: 1 or 2.
    pub spacing: f32,
    /// The steepest that can be walked on, in degrees.
    pub slope: f32,
}

impl SpaceSettings {
    /// Terrain, and nothing else.
    pub fn flat(metres: f32) -> Self {
        let agent = Agent::default();
        let terrain = Some(TerrainSettings { spacing: 2.0, slope: agent.slope });
        Self { metres, agent, terrain, water: None, ponds: Vec::new(), shapes: Vec::new() }
    }

    pub(crate) fn tiles_per_side(&self) -> i32 {
        (self.metres / TILE_METRES).ceil() as i32
    }

    /// The shape of a solid.
    pub fn shape(&self, solid: &Placement) -> &CollisionShape {
        self.shapes[solid.shape as usize].as_ref().expect("only shapes that exist are placed")
    }
}

/// What baking gives.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct BakedTiles {
    pub(crate) tiles: Vec<ByteBuf>,
    /// For each tile, the zone's number for each of its own islands.
    pub(crate) islands: Vec<Vec<u32>>,
    /// The height of the lowest floor.
    pub(crate) lowest: f32,
}

/// All of a zone that characters walk on, and that stops sight and missiles.
pub struct Space {
    settings: SpaceSettings,
    pub(crate) baked: BakedTiles,
    per_side: i32,
    unpacked: Box<[ArcSwapOption<Tile>]>,
    /// The indices of those that are, the oldest first.
    ages: Mutex<VecDeque<u16>>,
}

impl Space {
    pub(crate) fn new(settings: SpaceSettings, baked: BakedTiles) -> Self {
        Self {
            per_side: settings.tiles_per_side(),
            unpacked: baked.tiles.iter().map(|_| ArcSwapOption::empty()).collect(),
            ages: Mutex::default(),
            settings,
            baked,
        }
    }

    /// What was baked, with a checksum, for a cache.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = postcard::to_stdvec(&self.baked).expect("tiles are plain data");
        bytes.extend(protocol::sha256(&bytes));
        bytes
    }

    /// What [`Self::to_bytes`] gave for the same settings. `None` if it is damaged.
    pub fn from_bytes(settings: SpaceSettings, bytes: &[u8]) -> Option<Self> {
        let (body, checksum) = bytes.split_last_chunk()?;
        let body = Some(body).filter(|body| protocol::sha256(body) == *checksum)?;
        Some(Self::new(settings, postcard::from_bytes(body).ok()?))
    }

    #[inline]
    pub fn settings(&self) -> &SpaceSettings {
        &self.settings
    }

    /// The length of a side.
    #[inline]
    pub fn metres(&self) -> f32 {
        self.settings.metres
    }

    /// How many tiles are unpacked now.
    pub fn unpacked_tiles(&self) -> usize {
        self.ages.lock().len()
    }

    /// The terrain and the solids of each tile that a box overlaps, with its north-west corner.
    pub fn geometry(
        &self,
        min: Vec2,
        max: Vec2,
    ) -> impl Iterator<Item = (Vec2, Option<HeightGrid>, Vec<Placement>)> {
        let tiles = self.tiles_in(min, max).map(|index| self.tile(index));
        tiles.map(|tile| (tile.origin, tile.terrain.clone(), tile.solids.clone()))
    }

    pub(crate) fn tile(&self, index: u16) -> Arc<Tile> {
        self.unpacked[usize::from(index)].load_full().unwrap_or_else(|| self.unpack(index))
    }

    /// Cheaper than [`Self::tile`], for a look that keeps nothing.
    #[inline]
    pub(crate) fn with_tile<T>(&self, index: u16, look: impl FnOnce(&Arc<Tile>) -> T) -> T {
        let loaded: Guard<_> = self.unpacked[usize::from(index)].load();
        match &*loaded {
            Some(tile) => look(tile),
            None => look(&self.unpack(index)),
        }
    }

    /// The indices of the tiles that a box overlaps.
    #[inline]
    pub(crate) fn tiles_in(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = u16> + use<> {
        let per_side = self.per_side;
        let first = (min / TILE_METRES).as_ivec2().max(IVec2::ZERO);
        let last = (max / TILE_METRES).as_ivec2().min(IVec2::splat(per_side - 1));
        (first.y..last.y + 1)
            .flat_map(move |z| (first.x..last.x + 1).map(move |x| (z * per_side + x) as u16))
    }

    /// Visits each polygon of the next tile that adjoins `edge`, with the span that they share.
    pub(crate) fn across(
        &self,
        tile: &Tile,
        edge: BorderEdge,
        mut visit: impl FnMut(&Arc<Tile>, u16, [f32; 2]),
    ) {
        let cell = self.cell_of(tile.index) + SIDES[edge.side];
        if cell.min_element() < 0 || cell.max_element() >= self.per_side {
            return;
        }
        self.with_tile((cell.y * self.per_side + cell.x) as u16, |next| {
            for other in next.borders.iter().filter(|other| other.side == edge.side ^ 2) {
                let span = [edge.span[0].max(other.span[0]), edge.span[1].min(other.span[1])];
                let middle = span[0].midpoint(span[1]);
                let gap = || {
                    tile.height(edge.polygon, edge.point(middle))
                        - next.height(other.polygon, other.point(middle))
                };
                if span[0] < span[1] && gap().abs() < SEAM_METRES {
                    visit(next, other.polygon, span);
                }
            }
        });
    }

    fn cell_of(&self, index: u16) -> IVec2 {
        IVec2::new(i32::from(index) % self.per_side, i32::from(index) / self.per_side)
    }

    #[cold]
    fn unpack(&self, index: u16) -> Arc<Tile> {
        let packed = &self.baked.tiles[usize::from(index)];
        let mut tile: Tile = postcard::from_bytes(packed).expect("a tile is as it was packed");
        tile.index = index;
        tile.origin = self.cell_of(index).as_vec2() * TILE_METRES;
        tile.bounds =
            tile.solids.iter().map(|solid| solid.bounds(self.settings.shape(solid))).collect();
        for [min, max] in &tile.bounds {
            tile.occupancy.mark(min.xz() - tile.origin, max.xz() - tile.origin);
        }
        for (polygon, number) in tile.polygons.iter().zip(0..=u16::MAX) {
            let borders = polygon.edges().filter(|(_, link)| *link == EdgeLink::BORDER);
            tile.borders.extend(borders.map(|(ends, _)| BorderEdge::new(number, ends)));
        }
        let tile = Arc::new(tile);

        let mut ages = self.ages.lock();
        if self.unpacked[usize::from(index)].swap(Some(tile.clone())).is_none() {
            ages.push_back(index);
        }
        // Looking at more than one lets the count come down again after a crowd has left.
        for _ in 0..ages.len().saturating_sub(UNPACKED_TILES).min(4) {
            let Some(oldest) = ages.pop_front() else { break };
            let slot = &self.unpacked[usize::from(oldest)];
            if slot.load().as_ref().is_some_and(|tile| Arc::strong_count(tile) > 1) {
                ages.push_back(oldest);
            } else {
                slot.store(None);
            }
        }
        tile
    }
}

impl std::fmt::Debug for Space {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Space of {} metres", self.metres())
    }
}
