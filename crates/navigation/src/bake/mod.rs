//! Baking a zone's geometry into tiles of navigation mesh.
//!
//! The steps are Recast's: find the cells that can be stood on (`surface`), split them into regions
//! that do not overlap (`regions`), trace and simplify those (`contours`), triangulate them
//! (`triangulation`), and merge the triangles into convex polygons (`polygons`). `rerecast` does the
//! voxelising. Its later steps are not used, since they fail on a region with a hole, such as a tree.

mod contours;
mod islands;
mod polygons;
mod regions;
mod stairs;
mod surface;
mod triangulation;
mod voxels;

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{IVec2, Vec2, Vec3Swizzles};
use rayon::prelude::*;
use serde_bytes::ByteBuf;

use self::{regions::Regions, surface::Surface};
use crate::{
    HeightGrid, Placement, Space, SpaceSettings,
    grid::TILE_METRES,
    space::BakedTiles,
    tile::{EdgeLink, Tile},
};

/// Solids this far outside a tile still keep characters from its edge.
const REACH_METRES: f32 = 2.0;

pub struct BakeSource<'a> {
    /// The terrain's height at a point.
    pub height: &'a (dyn Fn(Vec2) -> f32 + Sync),
    /// The solids that reach into the box between two corners, and any others.
    pub solids: &'a (dyn Fn(Vec2, Vec2) -> Vec<Placement> + Sync),
}

/// Continues a sentence about the zone.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "is too intricate to walk on within the {TILE_METRES} m from {corner}; give it simpler meshes to collide with"
)]
pub struct BakeError {
    corner: Vec2,
}

/// Bakes every tile, on all cores. `progress` is given the share that is done, from any thread.
pub fn bake(
    settings: SpaceSettings,
    source: &BakeSource,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Space, BakeError> {
    let per_side = settings.tiles_per_side();
    let count = per_side * per_side;
    let done = AtomicUsize::new(0);
    let packed = (0..count).into_par_iter().map(|index| {
        let corner = IVec2::new(index % per_side, index / per_side).as_vec2() * TILE_METRES;
        let tile = bake_tile(&settings, source, corner).ok_or(BakeError { corner })?;
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / count as f32);
        let floors = tile.planes.iter().map(|plane| plane.range[0]);
        let lowest = floors
            .chain(tile.terrain.iter().map(|terrain| terrain.range()[0]))
            .fold(f32::MAX, f32::min);
        let mut bytes = postcard::to_stdvec(&tile).expect("a tile is plain data");
        bytes.shrink_to_fit();
        Ok((ByteBuf::from(bytes), lowest))
    });
    let (tiles, lowest): (Vec<_>, Vec<f32>) = packed.collect::<Result<_, _>>()?;
    let lowest = lowest.into_iter().fold(f32::MAX, f32::min);
    let mut space = Space::new(settings, BakedTiles { tiles, islands: Vec::new(), lowest });
    space.baked.islands = islands::of_zone(&space);
    Ok(space)
}

fn bake_tile(settings: &SpaceSettings, source: &BakeSource, origin: Vec2) -> Option<Tile> {
    let terrain = settings.terrain.map(|terrain| {
        HeightGrid::sample(terrain.spacing, |point| (source.height)(origin + point))
    });
    let reaches = |solid: &Placement, margin: f32| {
        let [min, max] = solid.bounds(settings.shape(solid));
        (min.xz().cmple(origin + TILE_METRES + margin) & max.xz().cmpge(origin - margin)).all()
    };
    let mut solids = (source.solids)(origin - REACH_METRES, origin + TILE_METRES + REACH_METRES);
    solids.retain(|solid| reaches(solid, REACH_METRES));
    let mut tile = Tile { terrain, solids, origin, ..Tile::default() };

    let surface = Surface::of(&tile, settings)?;
    let regions = Regions::of(&surface);
    let mut faces = Vec::new();
    for region in regions.iter() {
        faces.extend(triangulation::triangulate(&region)?);
    }
    let faces = polygons::merge(faces);
    (faces.len() <= EdgeLink::MAX_POLYGONS).then_some(())?;
    polygons::add_to(&mut tile, &faces);
    islands::number_within(&mut tile);
    tile.solids.retain(|solid| reaches(solid, 0.0));
    Some(tile)
}
