//! What never moves: the ground and its props, built a chunk at a time as views come near.

use std::sync::{Arc, Weak};

use content::ZoneLayout;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::{
    ground::{self, CHUNK_METRES},
    props::{BoundingSphere, Prop},
    static_mesh::StaticMesh,
};
use crate::assets::layout_key;

/// Chunks that are cached for one zone, at about 40 kB each: enough for forty views far apart.
const MAX_CHUNKS: usize = 3072;

/// A listed prop that reaches further than this from its foot belongs to no chunk, and is culled by itself.
const SMALL_PROP_METRES: f32 = 6.0;

pub(super) struct Chunk {
    pub(super) ground: Arc<StaticMesh>,
    /// Of its ground, without the props.
    pub(super) bounds: BoundingSphere,
    pub(super) props: Vec<Prop>,
}

struct CachedChunk {
    /// Of all that may be in it, which is known before it is built.
    loose_bounds: BoundingSphere,
    chunk: Option<Arc<Chunk>>,
    last_use: u64,
}

/// That of one zone.
pub(super) struct ZoneScenery {
    layout: Weak<ZoneLayout>,
    pub(super) large_props: Arc<[Prop]>,
    /// How far any other prop reaches from its foot.
    reach: f32,
    chunks: FxHashMap<IVec2, CachedChunk>,
    uses: u64,
}

#[derive(Default)]
pub(super) struct SceneryCache(FxHashMap<usize, ZoneScenery>);

impl SceneryCache {
    pub(super) fn of(&mut self, layout: &Arc<ZoneLayout>) -> &mut ZoneScenery {
        self.0.retain(|_, zone| zone.layout.strong_count() > 0);
        self.0.entry(layout_key(layout)).or_insert_with(|| {
            let reach = layout.scatter_reach().max(SMALL_PROP_METRES);
            let large =
                layout.fixed_props().into_iter().filter(|prop| layout.prop_reach(prop) > reach);
            ZoneScenery {
                layout: Arc::downgrade(layout),
                large_props: large.map(|prop| Prop::new(prop, layout)).collect(),
                reach,
                chunks: FxHashMap::default(),
                uses: 0,
            }
        })
    }
}

impl ZoneScenery {
    /// The chunks around a box whose loose bounds are `wanted`, the nearest to `eye` first.
    pub(super) fn chunks(
        &mut self,
        layout: &ZoneLayout,
        [min, max]: [Vec3; 2],
        eye: Vec3,
        wanted: impl Fn(BoundingSphere) -> bool,
    ) -> Vec<Arc<Chunk>> {
        self.uses += 1;
        if self.chunks.len() > MAX_CHUNKS {
            let mut uses: Vec<_> = self.chunks.values().map(|cached| cached.last_use).collect();
            let (_, &mut cutoff, _) = uses.select_nth_unstable(MAX_CHUNKS / 4);
            self.chunks.retain(|_, cached| cached.last_use > cutoff);
        }
        let reach = self.reach;
        let first = ((min.xz() - reach) / CHUNK_METRES).floor().as_ivec2();
        let last = ((max.xz() + reach) / CHUNK_METRES).floor().as_ivec2();
        let mut chunks = Vec::new();
        for cell in iproduct!(first.y..=last.y, first.x..=last.x).map(|(z, x)| IVec2::new(x, z)) {
            let unbuilt = || CachedChunk {
                loose_bounds: loose_bounds(layout, cell, reach),
                chunk: None,
                last_use: 0,
            };
            let cached = self.chunks.entry(cell).or_insert_with(unbuilt);
            cached.last_use = self.uses;
            if wanted(cached.loose_bounds) {
                chunks.push(
                    cached
                        .chunk
                        .get_or_insert_with(|| Arc::new(build(layout, cell, reach)))
                        .clone(),
                );
            }
        }
        chunks.sort_by_key(|chunk| chunk.bounds.centre.distance_squared(eye).to_bits());
        chunks
    }
}

fn loose_bounds(layout: &ZoneLayout, cell: IVec2, reach: f32) -> BoundingSphere {
    let min = cell.as_vec2() * CHUNK_METRES;
    let points = iproduct!(0..=4_u8, 0..=4_u8)
        .map(|(x, z)| min + Vec2::new(x.into(), z.into()) * CHUNK_METRES / 4.0);
    let ground = points.map(|point| navigation::at_height(point, layout.ground.sample(point)));
    let water = layout.ground.water_level().map(|level| navigation::at_height(min, level));
    let props = layout.listed_props_in(min, min + CHUNK_METRES).map(|prop| prop.position);
    let bounds = bounds_of(ground.chain(water).chain(props));
    BoundingSphere { radius: bounds.radius + reach, ..bounds }
}

fn build(layout: &ZoneLayout, cell: IVec2, reach: f32) -> Chunk {
    let ground = ground::build(layout, cell);
    let min = cell.as_vec2() * CHUNK_METRES;
    let props = layout
        .props_in(min, min + CHUNK_METRES)
        .into_iter()
        .filter(|prop| layout.prop_reach(prop) <= reach);
    Chunk {
        bounds: bounds_of(ground.vertices.iter().map(|vertex| vertex.position)),
        ground: Arc::new(ground.into()),
        props: props.map(|placed| Prop::new(placed, layout)).collect(),
    }
}

fn bounds_of(points: impl Iterator<Item = Vec3>) -> BoundingSphere {
    let corners = points
        .map(|point| [point; 2])
        .reduce(|[min, max], [point, _]| [min.min(point), max.max(point)]);
    BoundingSphere::around(corners.unwrap_or_default())
}
