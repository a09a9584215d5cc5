//! Terrain, as a quadtree of patches with skirts, after Ulrich, "Rendering Massive Terrains using
//! Chunked Level of Detail Control". Patches are made as views need them, and all views share them.

mod layers;
mod patch;
mod patterns;

use content::ZoneLayout;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use itertools::iproduct;
use rustc_hash::FxHashMap;
use wgpu::{BindGroup, util::DrawIndexedIndirectArgs};

use self::patch::{Patch, PatchKey};
pub(super) use self::{
    layers::LAYERS,
    patch::{APRON_METRES, TERRAIN_LAYOUT, TerrainVertex, is_on_apron, patch_indices},
    patterns::Patterns,
};
use super::{
    frustum::{Frustum, distance_to_box},
    pool::{Pool, idle_cutoff},
};
use crate::Gpu;

/// How far it is drawn.
pub(super) const RANGE_METRES: f32 = 8000.0;

/// The side of the coarsest patch.
const ROOT_METRES: f32 = 4096.0;

/// Patches that one zone keeps while no view needs them, at 14 kB each.
const MOST_PATCHES: usize = 6000;

/// In a zone, a patch is split while the eye is within so many of its sides, so that paths stay sharp.
const DETAIL_SIDES: f32 = 1.0;

/// However far it strays, a patch is not split from further than so many of its sides: beyond a zone,
/// and in it. That bounds a view's patches at any size of picture.
const FURTHEST_SIDES: [f32; 2] = [5.0, 10.0];

pub(super) struct ZoneTerrain {
    pub(super) layers: BindGroup,
    roots: FxHashMap<PatchKey, QuadNode>,
    /// In all the trees.
    nodes: usize,
    batch: u64,
}

struct QuadNode {
    key: PatchKey,
    patch: Patch,
    children: Option<Box<[QuadNode; 4]>>,
    /// The batch that last looked at its children.
    last_split: u64,
}

/// One walk down the trees.
struct Selection<'a> {
    layout: &'a ZoneLayout,
    pool: &'a mut Pool<TerrainVertex>,
    query: PatchQuery<'a>,
    batch: u64,
    nodes: &'a mut usize,
    /// The bits of each patch's distance, and its first vertex.
    patches: Vec<(u32, u32)>,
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
        let layers = layers::bind(gpu, layout, patterns);
        Self { layers, roots: FxHashMap::default(), nodes: 0, batch: 0 }
    }

    /// Drops the patches that have gone unused, once there are too many.
    pub(super) fn begin_batch(&mut self) {
        self.batch += 1;
        if let Some(cutoff) = idle_cutoff(self.batch).filter(|_| self.nodes > MOST_PATCHES) {
            self.nodes = self.roots.values_mut().map(|root| root.prune(cutoff)).sum();
        }
    }

    /// A draw of each patch, the nearest first.
    pub(super) fn select(
        &mut self,
        layout: &ZoneLayout,
        pool: &mut Pool<TerrainVertex>,
        query: PatchQuery,
    ) -> impl Iterator<Item = DrawIndexedIndirectArgs> + use<> {
        let [first, last] = [-query.metres, query.metres]
            .map(|by| ((query.eye.xz() + by) / ROOT_METRES).floor().as_ivec2());
        let level = PatchKey::level_for(ROOT_METRES, layout);
        let Self { roots, nodes, batch, .. } = self;
        let mut selection =
            Selection { layout, pool, query, batch: *batch, nodes, patches: Vec::new() };
        for (x, z) in iproduct!(first.x..=last.x, first.y..=last.y) {
            let key = PatchKey { level, cell: IVec2::new(x, z) };
            let root = roots.entry(key).or_insert_with(|| selection.make(key));
            selection.visit(root);
        }
        selection.patches.sort_unstable();
        selection.patches.into_iter().map(|(_, first_vertex)| DrawIndexedIndirectArgs {
            index_count: patch::PATCH_INDICES,
            instance_count: 1,
            base_vertex: first_vertex.cast_signed(),
            ..Default::default()
        })
    }
}

impl QuadNode {
    /// Keeps what was used after a `batch`, and counts it.
    fn prune(&mut self, batch: u64) -> usize {
        self.children.take_if(|_| self.last_split <= batch);
        let children = self.children.iter_mut().flat_map(|children| children.iter_mut());
        1 + children.map(|child| child.prune(batch)).sum::<usize>()
    }
}

impl Selection<'_> {
    fn make(&mut self, key: PatchKey) -> QuadNode {
        *self.nodes += 1;
        let patch = Patch::new(self.layout, key, self.pool);
        QuadNode { key, patch, children: None, last_split: 0 }
    }

    fn visit(&mut self, node: &mut QuadNode) {
        let QuadNode { key, patch, children, last_split } = node;
        let PatchQuery { eye, error, frustum, budget, .. } = self.query;
        let metres = distance_to_box(eye, patch.bounds);
        if metres > self.query.metres || !frustum.sees_box(patch.bounds) {
            return;
        }
        let sides = metres / key.metres(self.layout);
        let strays = patch.error > error.x + error.y * metres;
        let is_near = error.y > 0.0 && patch.is_in_zone && sides < DETAIL_SIDES;
        let is_coarse = is_near || strays && sides < FURTHEST_SIDES[usize::from(patch.is_in_zone)];
        if is_coarse
            && children.is_none()
            && let Some(keys) = key.children()
            && let Some(left) = budget.checked_sub(keys.len())
        {
            self.query.budget = left;
            *children = Some(Box::new(keys.map(|key| self.make(key))));
        }
        match children.as_mut().filter(|_| is_coarse) {
            Some(children) => {
                *last_split = self.batch;
                children.iter_mut().for_each(|child| self.visit(child));
            }
            None => self.patches.push((metres.to_bits(), patch.vertices.range.start)),
        }
    }
}
