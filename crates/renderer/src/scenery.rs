//! What never moves: the ground and its props, built a chunk at a time as views come near.

use std::{
    f32::consts::TAU,
    sync::{Arc, Weak},
};

use content::{Layout, Placed, model::Model};
use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use navigation::distance_to_segment;
use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages, util::DeviceExt};

use crate::{
    batch::Instance,
    ground::{self, CHUNK_METRES},
    scene::{Camera, Shapes, on_ground},
    uniforms::SUN,
};

/// Chunks that are kept, at about 40 kB each: enough for forty views far apart.
const KEPT_CHUNKS: usize = 2048;

/// Frames between two looks for the chunks of zones that nobody is in any more.
const SWEEP_USES: u64 = 16;

/// A lower prop casts no shadow, and never hides the player.
const TALL_METRES: f32 = 0.6;

/// The share of its height that a prop keeps while it stands between the camera and the player.
const DUCKED: f32 = 0.18;

pub(crate) struct Prop {
    pub(crate) model: usize,
    instance: Instance,
    pub(crate) height: f32,
    /// Metres from its foot to its widest part.
    spread: f32,
    /// Its shadow's triangles on the ground.
    pub(crate) shadow: Shapes,
}

impl Prop {
    fn new(placed: Placed, layout: &Layout) -> Self {
        let model = &layout.pack().figures.items()[placed.figure].model;
        let position = on_ground(layout, placed.position);
        let instance = Instance {
            position,
            scale: placed.scale,
            turn: Quat::from_rotation_y(placed.radians).to_array(),
            ..Instance::IDENTITY
        };
        let mut prop = Self {
            model: placed.figure,
            instance,
            height: model.height * placed.scale,
            spread: model.spread * placed.scale,
            shadow: Shapes::default(),
        };
        if prop.is_tall() && placed.is_compact {
            let outline =
                prop.shadow_outline(model).into_iter().map(|point| on_ground(layout, point));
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

    /// The centre and radius of a ball around it.
    pub(crate) fn ball(&self) -> (Vec3, f32) {
        (self.foot() + Vec3::Y * self.height / 2.0, self.spread.hypot(self.height / 2.0))
    }

    pub(crate) fn upright(&self) -> Instance {
        self.instance
    }

    /// As `camera` sees it: ducking, if it would hide the player.
    pub(crate) fn seen_by(&self, camera: &Camera) -> Instance {
        let behind = -camera.ahead(self.foot());
        let sight_line = camera.subject.y
            + 0.6
            + (camera.eye.y - camera.subject.y) * (behind - self.spread * 0.5)
                / -camera.ahead(camera.eye);
        let aside = distance_to_segment(self.foot().xz(), camera.subject.xz(), camera.eye.xz())
            - self.spread * 0.7;
        let ramp = |metres: f32| metres.clamp(0.0, 1.0);
        let hiding = ramp(behind - 0.5)
            * ramp(1.2 - aside)
            * ramp(self.foot().y + self.height - sight_line)
            * ramp(self.height - 2.6);
        Instance { stature: 1.0 - (1.0 - DUCKED) * hiding, ..self.instance }
    }

    /// The furthest points of the model's shadow in each of some directions.
    fn shadow_outline(&self, model: &Model) -> Vec<Vec2> {
        let turn = Vec2::new(self.instance.turn[1], -self.instance.turn[0]);
        let rest = model.skeleton.pose(None);
        let fallen = model.levels[0].vertices.iter().map(|vertex| {
            let point = vertex.posed(&rest).0 * self.instance.scale;
            self.foot().xz() + turn.rotate(point.xz()) - SUN.xz() / SUN.y * point.y.max(0.0)
        });
        let fallen: Vec<_> = fallen.collect();
        let sides = if self.height > 2.0 { 10 } else { 6 };
        let mut outline: Vec<_> = (0..sides)
            .map(|side| Vec2::from_angle(side as f32 * TAU / sides as f32))
            .filter_map(|direction| {
                fallen.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
            })
            .collect();
        outline.dedup();
        outline
    }
}

pub(crate) struct Chunk {
    pub(crate) vertices: Buffer,
    pub(crate) indices: Buffer,
    pub(crate) mesh: ground::GroundMesh,
    /// The centre and radius of a ball around its ground.
    pub(crate) ball: (Vec3, f32),
    pub(crate) props: Vec<Prop>,
}

impl Chunk {
    fn build(device: &wgpu::Device, layout: &Layout, place: IVec2) -> Self {
        let mesh = ground::build(layout, place);
        let buffer = |contents, usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let min = place.as_vec2() * CHUNK_METRES;
        let centre = on_ground(layout, min + CHUNK_METRES / 2.0);
        Self {
            vertices: buffer(bytemuck::cast_slice(&mesh.vertices), BufferUsages::VERTEX),
            indices: buffer(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX),

            ball: (
                centre,
                mesh.vertices
                    .iter()
                    .map(|vertex| vertex.position.distance(centre))
                    .fold(0.0, f32::max),
            ),
            props: layout
                .props_in(min, min + CHUNK_METRES)
                .into_iter()
                .map(|placed| Prop::new(placed, layout))
                .collect(),
            mesh,
        }
    }
}

/// Names a layout for as long as a [`Weak`] to it is held, which keeps its address from being reused.
pub(crate) fn layout_key(layout: &Arc<Layout>) -> usize {
    Arc::as_ptr(layout).addr()
}

struct Kept {
    chunk: Arc<Chunk>,
    layout: Weak<Layout>,
    last_use: u64,
}

#[derive(Default)]
pub(crate) struct Scenery {
    chunks: FxHashMap<(usize, IVec2), Kept>,
    uses: u64,
}

impl Scenery {
    /// The chunks within `reach` of `centre` that are `wanted`, judging by a generous ball around
    /// each, and nearest first.
    pub(crate) fn chunks(
        &mut self,
        (device, layout): (&wgpu::Device, &Arc<Layout>),
        (centre, reach): (Vec2, f32),
        wanted: impl Fn(Vec3, f32) -> bool,
    ) -> Vec<Arc<Chunk>> {
        self.uses += 1;
        if self.uses.is_multiple_of(SWEEP_USES) {
            self.chunks.retain(|_, kept| kept.layout.strong_count() > 0);
        }
        if self.chunks.len() > KEPT_CHUNKS {
            let mut uses: Vec<_> = self.chunks.values().map(|kept| kept.last_use).collect();
            let oldest_kept = *uses.select_nth_unstable(KEPT_CHUNKS / 4).1;
            self.chunks.retain(|_, kept| kept.last_use > oldest_kept);
        }
        let first = ((centre - reach) / CHUNK_METRES).floor().as_ivec2();
        let last = ((centre + reach) / CHUNK_METRES).floor().as_ivec2();
        let middle = |place: &IVec2| (place.as_vec2() + 0.5) * CHUNK_METRES;
        let places =
            (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        let above = |place: &IVec2| on_ground(layout, middle(place)) + Vec3::Y * 2.0;
        let mut places: Vec<_> =
            places.filter(|place| wanted(above(place), CHUNK_METRES)).collect();
        places.sort_by_key(|place| middle(place).distance_squared(centre).to_bits());
        let chunk = |place| {
            let build = || Kept {
                chunk: Arc::new(Chunk::build(device, layout, place)),
                layout: Arc::downgrade(layout),
                last_use: 0,
            };
            let kept = self.chunks.entry((layout_key(layout), place)).or_insert_with(build);
            kept.last_use = self.uses;
            kept.chunk.clone()
        };
        places.into_iter().map(chunk).collect()
    }
}
