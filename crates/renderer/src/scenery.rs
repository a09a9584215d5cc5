//! What never moves: the ground and its props, built a chunk at a time as views come near.

use std::{
    f32::consts::TAU,
    sync::{Arc, Weak},
};

use content::{PropInstance, ZoneLayout, model::Model};
use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use itertools::{Itertools, iproduct};
use navigation::distance_to_segment;
use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages};

use crate::{
    Gpu,
    ground::{self, CHUNK_METRES},
    scene::{Camera, Shapes, on_ground},
    uniforms::SUN,
    vertices::Instance,
};

/// Chunks that are cached, at about 40 kB each: enough for forty views far apart.
const MAX_CHUNKS: usize = 2048;

/// Look-ups between two sweeps for the chunks of zones that nobody is in any more.
const SWEEP_INTERVAL: u64 = 16;

/// A lower prop casts no shadow, and never hides the player.
const TALL_METRES: f32 = 0.6;

/// The share of its height that a prop keeps while it stands between the camera and the player.
const OCCLUDER_Y_SCALE: f32 = 0.18;

#[derive(Clone, Copy)]
pub(crate) struct BoundingSphere {
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
}

pub(crate) struct Prop {
    pub(crate) model: usize,
    pub(crate) instance: Instance,
    pub(crate) height: f32,
    /// Metres from its foot to its widest part.
    spread: f32,
    /// Its baked shadow: triangles on the ground.
    pub(crate) shadow: Shapes,
}

impl Prop {
    fn new(placed: PropInstance, layout: &ZoneLayout) -> Self {
        let model = &layout.pack().models[placed.model].model;
        let position = on_ground(layout, placed.position);
        let rotation = Quat::from_rotation_y(placed.radians).to_array();
        let instance = Instance { position, scale: placed.scale, rotation, ..Instance::IDENTITY };
        let mut prop = Self {
            model: placed.model,
            instance,
            height: model.height * placed.scale,
            spread: model.horizontal_radius * placed.scale,
            shadow: Shapes::default(),
        };
        if prop.is_tall() && placed.is_compact {
            let outline = prop.shadow_outline(model).into_iter().map(|at| on_ground(layout, at));
            prop.shadow.polygon(outline, Shapes::SHADOW);
        }
        prop
    }

    pub(crate) fn is_tall(&self) -> bool {
        self.height >= TALL_METRES
    }

    pub(crate) fn foot(&self) -> Vec3 {
        self.instance.position
    }

    pub(crate) fn bounds(&self) -> BoundingSphere {
        let centre = self.foot() + Vec3::Y * self.height / 2.0;
        BoundingSphere { centre, radius: self.spread.hypot(self.height / 2.0) }
    }

    /// As `camera` sees it: shrunk, if it would hide the player.
    pub(crate) fn seen_by(&self, camera: &Camera) -> Instance {
        let behind = -camera.ahead(self.foot());
        let Camera { eye, subject, .. } = *camera;
        let rise = (eye.y - subject.y) * (behind - self.spread * 0.5) / -camera.ahead(eye);
        let sight_line = subject.y + 0.6 + rise;
        let aside =
            distance_to_segment(self.foot().xz(), subject.xz(), eye.xz()) - self.spread * 0.7;
        let ramp = |metres: f32| metres.clamp(0.0, 1.0);
        let hiding = ramp(behind - 0.5)
            * ramp(1.2 - aside)
            * ramp(self.foot().y + self.height - sight_line)
            * ramp(self.height - 2.6);
        Instance { y_scale: 1.0 - (1.0 - OCCLUDER_Y_SCALE) * hiding, ..self.instance }
    }

    /// The furthest points of the model's shadow in each of some directions.
    fn shadow_outline(&self, model: &Model) -> Vec<Vec2> {
        let rotation = Vec2::new(self.instance.rotation[1], -self.instance.rotation[0]);
        let rest = model.skeleton.pose(None);
        let projected = model.levels[0].vertices.iter().map(|vertex| {
            let (position, _) = vertex.posed(&rest);
            let point = position * self.instance.scale;
            self.foot().xz() + rotation.rotate(point.xz()) - SUN.xz() / SUN.y * point.y.max(0.0)
        });
        let projected: Vec<_> = projected.collect();
        let sides = if self.height > 2.0 { 10 } else { 6 };
        let outline = (0..sides).filter_map(|side| {
            let direction = Vec2::from_angle(side as f32 * TAU / sides as f32);
            projected.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
        });
        outline.dedup().collect()
    }
}

pub(crate) struct Chunk {
    pub(crate) vertices: Buffer,
    pub(crate) indices: Buffer,
    pub(crate) mesh: ground::GroundMesh,
    /// Of its ground, without the props.
    pub(crate) bounds: BoundingSphere,
    pub(crate) props: Vec<Prop>,
}

impl Chunk {
    fn build(gpu: &Gpu, layout: &ZoneLayout, cell: IVec2) -> Self {
        let mesh = ground::build(layout, cell);
        let min = cell.as_vec2() * CHUNK_METRES;
        let centre = on_ground(layout, min + CHUNK_METRES / 2.0);
        let distances = mesh.vertices.iter().map(|vertex| vertex.position.distance(centre));
        let props = layout.props_in(min, min + CHUNK_METRES).into_iter();
        Self {
            vertices: gpu.create_buffer_with(&mesh.vertices, BufferUsages::VERTEX),
            indices: gpu.create_buffer_with(&mesh.indices, BufferUsages::INDEX),
            bounds: BoundingSphere { centre, radius: distances.fold(0.0, f32::max) },
            props: props.map(|placed| Prop::new(placed, layout)).collect(),
            mesh,
        }
    }
}

/// Names a layout for as long as a [`Weak`] to it is held, which keeps its address from being reused.
pub(crate) fn layout_key(layout: &Arc<ZoneLayout>) -> usize {
    Arc::as_ptr(layout).addr()
}

struct CachedChunk {
    chunk: Arc<Chunk>,
    layout: Weak<ZoneLayout>,
    last_use: u64,
}

#[derive(Default)]
pub(crate) struct ChunkCache {
    chunks: FxHashMap<(usize, IVec2), CachedChunk>,
    uses: u64,
}

impl ChunkCache {
    /// The chunks within `radius` of `centre`, nearest first, whose loose bounds are `wanted`.
    pub(crate) fn near(
        &mut self,
        gpu: &Gpu,
        layout: &Arc<ZoneLayout>,
        centre: Vec2,
        radius: f32,
        wanted: impl Fn(BoundingSphere) -> bool,
    ) -> Vec<Arc<Chunk>> {
        self.uses += 1;
        if self.uses.is_multiple_of(SWEEP_INTERVAL) {
            self.chunks.retain(|_, cached| cached.layout.strong_count() > 0);
        }
        if self.chunks.len() > MAX_CHUNKS {
            let mut uses: Vec<_> = self.chunks.values().map(|cached| cached.last_use).collect();
            let (_, &mut cutoff, _) = uses.select_nth_unstable(MAX_CHUNKS / 4);
            self.chunks.retain(|_, cached| cached.last_use > cutoff);
        }
        let first = ((centre - radius) / CHUNK_METRES).floor().as_ivec2();
        let last = ((centre + radius) / CHUNK_METRES).floor().as_ivec2();
        let middle = |cell: &IVec2| (cell.as_vec2() + 0.5) * CHUNK_METRES;
        let cells = iproduct!(first.y..=last.y, first.x..=last.x).map(|(z, x)| IVec2::new(x, z));
        let bounds = |cell: &IVec2| BoundingSphere {
            centre: on_ground(layout, middle(cell)) + Vec3::Y * 2.0,
            radius: CHUNK_METRES,
        };
        let mut cells: Vec<_> = cells.filter(|cell| wanted(bounds(cell))).collect();
        cells.sort_by_key(|cell| middle(cell).distance_squared(centre).to_bits());
        let chunk = |cell| {
            let build = || CachedChunk {
                chunk: Arc::new(Chunk::build(gpu, layout, cell)),
                layout: Arc::downgrade(layout),
                last_use: 0,
            };
            let cached = self.chunks.entry((layout_key(layout), cell)).or_insert_with(build);
            cached.last_use = self.uses;
            cached.chunk.clone()
        };
        cells.into_iter().map(chunk).collect()
    }
}
