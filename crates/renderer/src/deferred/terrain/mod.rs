//! Terrain, as a quadtree of patches with skirts, after Ulrich, "Rendering Massive Terrains using
//! Chunked Level of Detail Control". Patches are made as views need them, and all views share them.

mod layers;
mod patch;
mod patterns;

use content::ZoneLayout;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use itertools::iproduct;
use rustc_hash::FxHashMap;
use wgpu::BindGroup;

use self::patch::{Patch, PatchKey};
pub(super) use self::{
    layers::LAYERS,
    patch::{
        APRON_METRES, PATCH_INDICES, TERRAIN_LAYOUT, TerrainVertex, is_on_apron, patch_indices,
    },
    patterns::Patterns,
};
use super::{
    frustum::{Frustum, distance_to_box},
    pool::Pool,
};
use crate::Gpu;

/// How far it is drawn.
pub(super) const RANGE_METRES: f32 = 8000.0;

/// The side of the coarsest patch.
const ROOT_METRES: f32 = 4096.0;

/// Patches that one zone keeps, at 14 kB each: enough for forty views far apart.
const MOST_PATCHES: usize = 6000;

/// In a zone, a patch is split while the eye is within so many of its sides, so that paths stay sharp.
const DETAIL_SIDES: f32 = 1.0;

pub(super) struct ZoneTerrain {
    pub(super) layers: BindGroup,
    patches: FxHashMap<PatchKey, Patch>,
    uses: u64,
}

pub(super) struct PatchQuery<'a> {
    pub(super) frustum: &'a Frustum,
    pub(super) eye: Vec3,
    pub(super) metres: f32,
    /// Metres, and metres for each metre from the eye, by which a patch may stray.
    pub(super) error: Vec2,
    /// How many patches may be made for it. After that it takes coarser ones.
    pub(super) budget: usize,
}

impl ZoneTerrain {
    pub(super) fn new(gpu: &Gpu, layout: &ZoneLayout, patterns: &Patterns) -> Self {
        Self { layers: layers::bind(gpu, layout, patterns), patches: FxHashMap::default(), uses: 0 }
    }

    /// Drops the patches that have gone longest unused, once there are too many.
    pub(super) fn begin_batch(&mut self) {
        self.uses += 1;
        if self.patches.len() > MOST_PATCHES {
            let mut uses: Vec<_> = self.patches.values().map(|patch| patch.last_use).collect();
            let (_, &mut cutoff, _) = uses.select_nth_unstable(MOST_PATCHES / 4);
            self.patches.retain(|_, patch| patch.last_use > cutoff);
        }
    }

    /// The first vertex of each patch to draw, the nearest first.
    pub(super) fn select(
        &mut self,
        layout: &ZoneLayout,
        pool: &mut Pool<TerrainVertex>,
        mut query: PatchQuery,
    ) -> Vec<u32> {
        let [first, last] = [-query.metres, query.metres]
            .map(|by| ((query.eye.xz() + by) / ROOT_METRES).floor().as_ivec2());
        let level = PatchKey::level_for(ROOT_METRES, layout);
        let roots = iproduct!(first.x..=last.x, first.y..=last.y);
        let mut pending: Vec<_> =
            roots.map(|(x, z)| PatchKey { level, cell: IVec2::new(x, z) }).collect();
        let mut selected = Vec::new();
        while let Some(key) = pending.pop() {
            let patch = self.patches.entry(key).or_insert_with(|| Patch::new(layout, key, pool));
            patch.last_use = self.uses;
            let metres = distance_to_box(query.eye, patch.bounds);
            if metres > query.metres || !query.frustum.sees_box(patch.bounds) {
                continue;
            }
            let first_vertex = patch.vertices.range.start;
            let is_near = query.error.y > 0.0
                && patch.is_in_zone
                && metres < key.metres(layout) * DETAIL_SIDES;
            let is_coarse = is_near || patch.error > query.error.x + query.error.y * metres;
            let children = key.children().filter(|_| is_coarse);
            let missing =
                children.iter().flatten().filter(|it| !self.patches.contains_key(it)).count();
            match children.filter(|_| missing <= query.budget) {
                Some(children) => {
                    query.budget -= missing;
                    pending.extend(children);
                }
                None => selected.push((metres.to_bits(), first_vertex)),
            }
        }
        selected.sort_unstable();
        selected.into_iter().map(|(_, first_vertex)| first_vertex).collect()
    }
}
