//! The sun's shadow maps: one for the scenery of each neighbourhood, and one for the actors.
//!
//! The scenery never moves, so its map is drawn once and serves every view near it.

use std::sync::{Arc, Weak};

use content::Layout;
use glam::{IVec2, Mat4, Vec2, Vec3, Vec3Swizzles, camera::rh};
use protocol::Size;
use wgpu::{BindGroup, BindingResource, CommandEncoder, TextureUsages, TextureView};

use crate::{
    Gpu,
    batch::{Batch, Streams},
    meshes::Meshes,
    pipelines::{DEPTH, Group, Pipelines, Program},
    scene::{Camera, on_ground},
    scenery::layout_key,
    texture::describe,
    uniforms::{FrameUniform, SUN, Uniforms},
};

/// Views whose middle is in one square of this side share a map.
const NEIGHBOURHOOD_METRES: f32 = 32.0;

/// Metres from each map's centre to its edge, and its texels along a side.
pub(crate) const SCENERY_REACH: f32 = 56.0;
const SCENERY_TEXELS: u32 = 2048;
const ACTOR_REACH: f32 = 24.0;
const ACTOR_TEXELS: u32 = 1024;

/// Frames, of all views together, for which an unused scenery map is kept. Each takes 8 MB.
const KEPT_FRAMES: u64 = 600;

#[derive(Clone)]
pub(crate) struct ShadowMap {
    view: TextureView,
    uniforms: Uniforms,
    pub(crate) centre: Vec2,
    pub(crate) matrix: Mat4,
}

impl ShadowMap {
    fn new(gpu: &Gpu, pipelines: &Pipelines, texels: u32) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let view = gpu
            .device
            .create_texture(&describe(Size::new(texels, texels), DEPTH, usage))
            .create_view(&Default::default());
        Self {
            view,
            uniforms: Uniforms::new(&gpu.device, pipelines),
            centre: Vec2::ZERO,
            matrix: Mat4::IDENTITY,
        }
    }

    fn aim(&mut self, gpu: &Gpu, centre: Vec3, reach: f32) {
        let view = rh::view::look_to_mat4(Vec3::ZERO, -SUN, Vec3::Y);
        // Moving by whole texels keeps shadows' edges from crawling.
        let texel = 2.0 * reach / self.view.texture().width() as f32;
        let middle = (view.transform_point3(centre) / texel).round() * texel;
        let min = middle - reach;
        let max = middle + reach;
        self.matrix = rh::proj::directx::orthographic(
            min.x,
            max.x,
            min.y,
            max.y,
            -middle.z - 2.0 * reach,
            -middle.z + 2.0 * reach,
        ) * view;
        self.centre = centre.xz();
        self.uniforms.write(&gpu.queue, &FrameUniform::from_the_sun(self.matrix));
    }

    pub(crate) fn draw(
        &self,
        encoder: &mut CommandEncoder,
        casters: &Batch,
        (meshes, streams, pipelines): (&Meshes, &Streams, &Pipelines),
    ) {
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
        let depth_stencil_attachment = Some(wgpu::RenderPassDepthStencilAttachment {
            view: &self.view,
            depth_ops,
            stencil_ops: None,
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment,
            ..Default::default()
        });
        pass.set_bind_group(0, &self.uniforms.bind_group, &[]);
        streams.instances.bind(&mut pass, 1);
        casters.draw(&mut pass, meshes, pipelines.get(Program::Shadow), || {
            pipelines.get(Program::Shadow)
        });
    }
}

struct Neighbourhood {
    /// The last frame that needed it.
    used: u64,
    key: (usize, IVec2),
    layout: Option<Weak<Layout>>,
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
pub(crate) struct Shadows {
    frames: u64,
    /// Views are drawn one after another, so one map serves the actors of all.
    actors: Option<ShadowMap>,
    /// The most recently used last.
    neighbourhoods: Vec<Neighbourhood>,
}

impl Shadows {
    pub(crate) fn prepare(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        camera: &Camera,
        layout: Option<&Arc<Layout>>,
    ) -> FrameShadows {
        let distance = camera.eye.distance(camera.subject);
        let (middle, actor_reach) = match layout {
            Some(_) => (camera.middle(), ACTOR_REACH),
            None => (camera.subject.xz(), distance),
        };
        // A heightmap can lift the ground far above 0.
        let place =
            |point: Vec2| layout.map_or(point.extend(0.0).xzy(), |layout| on_ground(layout, point));
        let actors =
            self.actors.get_or_insert_with(|| ShadowMap::new(gpu, pipelines, ACTOR_TEXELS));
        actors.aim(gpu, place(middle), actor_reach);

        self.neighbourhoods
            .retain(|kept| kept.layout.as_ref().is_none_or(|layout| layout.strong_count() > 0));
        let key =
            (layout.map_or(0, layout_key), (middle / NEIGHBOURHOOD_METRES).floor().as_ivec2());
        let known = self.neighbourhoods.iter().position(|neighbourhood| neighbourhood.key == key);
        let neighbourhood =
            known.map(|place| self.neighbourhoods.remove(place)).unwrap_or_else(|| {
                let mut map = ShadowMap::new(gpu, pipelines, SCENERY_TEXELS);
                map.aim(gpu, place((key.1.as_vec2() + 0.5) * NEIGHBOURHOOD_METRES), SCENERY_REACH);
                let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                    mag_filter: wgpu::FilterMode::Linear,
                    min_filter: wgpu::FilterMode::Linear,
                    compare: Some(wgpu::CompareFunction::LessEqual),
                    ..Default::default()
                });
                let maps = [
                    BindingResource::TextureView(&map.view),
                    BindingResource::TextureView(&actors.view),
                    BindingResource::Sampler(&sampler),
                ];
                let bind_group = pipelines.bind(Group::Shadows, &maps);
                Neighbourhood { key, layout: layout.map(Arc::downgrade), map, bind_group, used: 0 }
            });
        let shadows = FrameShadows {
            scenery: neighbourhood.map.clone(),
            is_new: known.is_none(),
            actors: actors.clone(),
            bind_group: neighbourhood.bind_group.clone(),
        };
        self.frames += 1;
        self.neighbourhoods.push(Neighbourhood { used: self.frames, ..neighbourhood });
        self.neighbourhoods.retain(|kept| self.frames - kept.used < KEPT_FRAMES);
        shadows
    }
}
