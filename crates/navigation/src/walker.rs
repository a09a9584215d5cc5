//! Where a character is, and which polygon it stands on.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use protocol::{Flight, WalkerState};

use crate::{Space, foothold::Foothold, tile::Tile};

/// A character's position on the navigation mesh. It keeps its tile unpacked.
#[derive(Clone)]
pub struct Walker {
    pub(crate) position: Vec3,
    /// With `polygon`, where it stands or last stood.
    pub(crate) tile: Arc<Tile>,
    pub(crate) polygon: u16,
    /// That of `tile`, which is then not read for a state.
    pub(crate) tile_index: u16,
    /// Whoever changes `polygon` clears this.
    pub(crate) foothold: Option<Foothold>,
    pub(crate) flight: Option<Box<Flight>>,
}

impl Walker {
    /// At a point of a polygon, which counts from the tile's corner.
    pub(crate) fn on(tile: &Arc<Tile>, polygon: u16, point: glam::Vec2) -> Self {
        Self::at(tile.position(polygon, point), tile.clone(), polygon)
    }

    #[inline]
    fn at(position: Vec3, tile: Arc<Tile>, polygon: u16) -> Self {
        Self { position, tile_index: tile.index, tile, polygon, foothold: None, flight: None }
    }

    /// Its feet.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// False while it jumps, falls or slides, when it moves even with no input.
    #[inline]
    pub fn is_grounded(&self) -> bool {
        self.flight.is_none()
    }

    /// Where it stands, or last stood before it left the mesh.
    pub fn footing(&self) -> Self {
        let position = self.flight.as_ref().map_or(self.position, |flight| flight.takeoff);
        Self::at(position, self.tile.clone(), self.polygon)
    }

    /// All that another machine needs to go on from here.
    #[inline]
    pub fn state(&self) -> WalkerState {
        WalkerState {
            position: self.position,
            polygon: self.node(),
            flight: self.flight.as_deref().copied(),
        }
    }

    /// Brings what its next step reads into the processor's cache. Doing so for many walkers in a row
    /// lets their waits for memory overlap.
    #[inline]
    pub fn prefetch(&self) {
        let local = self.position.xz() - self.tile.origin;
        let square = self.tile.terrain.as_ref().map(|terrain| terrain.square(local));
        std::hint::black_box((self.tile.polygons[usize::from(self.polygon)].count, square));
    }

    /// False, and no move, if `goal` is beyond it.
    #[inline]
    pub(crate) fn step_within_foothold(&mut self, goal: glam::Vec2) -> bool {
        let height = self.foothold.as_ref().and_then(|foothold| foothold.height(goal));
        height.inspect(|height| self.position = crate::at_height(goal, *height)).is_some()
    }

    /// Its polygon's number within the zone.
    #[inline]
    pub(crate) fn node(&self) -> u32 {
        node(self.tile_index, self.polygon)
    }
}

#[inline]
pub(crate) fn node(tile: u16, polygon: u16) -> u32 {
    u32::from(tile) << 16 | u32::from(polygon)
}

/// The tile and the polygon that [`node`] was given.
#[inline]
pub(crate) fn split_node(node: u32) -> (u16, u16) {
    ((node >> 16) as u16, node as u16)
}

impl Space {
    /// The walker that had `state`. `None` if that names no polygon of this space.
    pub fn resume(&self, state: &WalkerState) -> Option<Walker> {
        let (index, polygon) = split_node(state.polygon);
        let tile = (usize::from(index) < self.baked.tiles.len()).then(|| self.tile(index))?;
        tile.polygons.get(usize::from(polygon))?;
        Some(Walker {
            flight: state.flight.map(Box::new),
            ..Walker::at(state.position, tile, polygon)
        })
    }

    /// Whether one can walk from where either last stood to the other.
    pub fn is_connected(&self, one: &Walker, other: &Walker) -> bool {
        self.island(&one.tile, one.polygon) == self.island(&other.tile, other.polygon)
    }

    pub(crate) fn island(&self, tile: &Tile, polygon: u16) -> u32 {
        let local = tile.polygons[usize::from(polygon)].island;
        self.baked.islands[usize::from(tile.index)][usize::from(local)]
    }
}

impl std::fmt::Debug for Walker {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.state().fmt(out)
    }
}
