//! The sun's shadow maps: one for the scenery of each tile of the world, and one for the actors.
//!
//! The scenery never moves, so its map is drawn once and serves every view near it.

use std::sync::{Arc, Weak};

use content::ZoneLayout;
use glam::{IVec3, Mat4, Vec3, camera::rh};
use protocol::Size;
use wgpu::{BindGroup, BindingResource, SamplerDescriptor, TextureUsages, TextureView};

use crate::{
    Gpu,
    bind_groups::{BindGroupKind, bilinear},
    scene::Scene,
    scenery::layout_key,
    texture::{self, DEPTH},
    uniforms::{FrameUniform, SUN, UniformBuffer},
};

/// Views whose middle is in one cube of this side share a map.
const TILE_METRES: f32 = 32.0;

/// Metres from each map's centre to its edge, and its texels along a side.
pub(crate) const SCENERY_RADIUS: f32 = 56.0;
const SCENERY_TEXELS: u32 = 2048;
const ACTOR_RADIUS: f32 = 24.0;
const ACTOR_TEXELS: u32 = 1024;

/// Frames, of all views together, for which an unused scenery map is kept. Each takes 8 MB.
const MAX_IDLE_FRAMES: u64 = 600;

#[derive(Clone)]
pub(crate) struct ShadowMap {
    pub(crate) view: TextureView,
    pub(crate) uniforms: UniformBuffer,
    pub(crate) centre: Vec3,
    pub(crate) matrix: Mat4,
}

impl ShadowMap {
    fn new(gpu: &Gpu, texels: u32) -> Self {
        let size = Size::new(texels, texels);
        let view = texture::create(gpu, size, DEPTH, TextureUsages::RENDER_ATTACHMENT);
        Self { view, uniforms: UniformBuffer::new(gpu), centre: Vec3::ZERO, matrix: Mat4::IDENTITY }
    }

    fn centre_on(&mut self, gpu: &Gpu, centre: Vec3, radius: f32) {
        let view = rh::view::look_to_mat4(Vec3::ZERO, -SUN, Vec3::Y);
        // Snapping to whole texels keeps shadows' edges from shimmering.
        let texel = 2.0 * radius / self.view.texture().width() as f32;
        let middle = (view.transform_point3(centre) / texel).round() * texel;
        let min = middle - radius;
        let max = middle + radius;
        let near = -middle.z - 2.0 * radius;
        let far = -middle.z + 2.0 * radius;
        self.matrix = rh::proj::directx::orthographic(min.x, max.x, min.y, max.y, near, far) * view;
        self.centre = centre;
        self.uniforms.write(&gpu.queue, &FrameUniform::for_shadow_map(self.matrix));
    }
}

struct ShadowTile {
    /// The last frame that needed it.
    last_use: u64,
    /// The layout's key, or 0 without one.
    key: usize,
    cell: IVec3,
    layout: Option<Weak<ZoneLayout>>,
    map: ShadowMap,
    bind_group: BindGroup,
}

/// The maps for one frame.
pub(crate) struct FrameShadows {
    pub(crate) scenery: ShadowMap,
    /// The scenery's map has yet to be drawn.
    pub(crate) is_new: bool,
    pub(crate) actors: ShadowMap,
    pub(crate) bind_group: BindGroup,
}

#[derive(Default)]
pub(crate) struct ShadowCache {
    frames: u64,
    /// Views are drawn one after another, so one map serves the actors of all.
    actors: Option<ShadowMap>,
    /// The most recently used last.
    tiles: Vec<ShadowTile>,
}

impl ShadowCache {
    pub(crate) fn prepare(&mut self, gpu: &Gpu, scene: &Scene) -> FrameShadows {
        let camera = &scene.camera;
        let layout = scene.layout.as_ref();
        let (middle, actor_radius) = match layout {
            Some(_) => (camera.middle(), ACTOR_RADIUS),
            None => (camera.subject, camera.eye.distance(camera.subject)),
        };
        let actors = self.actors.get_or_insert_with(|| ShadowMap::new(gpu, ACTOR_TEXELS));
        actors.centre_on(gpu, middle, actor_radius);

        self.tiles
            .retain(|tile| tile.layout.as_ref().is_none_or(|layout| layout.strong_count() > 0));
        let cell = ((middle + Vec3::Y * TILE_METRES / 2.0) / TILE_METRES).floor().as_ivec3();
        let key = layout.map_or(0, layout_key);
        let cached = self.tiles.iter().position(|tile| tile.key == key && tile.cell == cell);
        let tile = cached.map(|index| self.tiles.remove(index)).unwrap_or_else(|| {
            let mut map = ShadowMap::new(gpu, SCENERY_TEXELS);
            map.centre_on(
                gpu,
                (cell.as_vec3() + Vec3::new(0.5, 0.0, 0.5)) * TILE_METRES,
                SCENERY_RADIUS,
            );
            let compare = Some(wgpu::CompareFunction::LessEqual);
            let sampler = gpu.device.create_sampler(&SamplerDescriptor { compare, ..bilinear() });
            let resources = [
                BindingResource::TextureView(&map.view),
                BindingResource::TextureView(&actors.view),
                BindingResource::Sampler(&sampler),
            ];
            let bind_group = gpu.layouts.bind(BindGroupKind::Shadows, &resources);
            let layout = layout.map(Arc::downgrade);
            ShadowTile { key, cell, layout, map, bind_group, last_use: 0 }
        });
        let shadows = FrameShadows {
            scenery: tile.map.clone(),
            is_new: cached.is_none(),
            actors: actors.clone(),
            bind_group: tile.bind_group.clone(),
        };
        self.frames += 1;
        self.tiles.push(ShadowTile { last_use: self.frames, ..tile });
        self.tiles.retain(|tile| self.frames - tile.last_use < MAX_IDLE_FRAMES);
        shadows
    }
}
