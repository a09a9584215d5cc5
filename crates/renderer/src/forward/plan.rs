//! Deciding what a frame draws: culling, and levels of detail.

use std::{ops::Range, sync::Arc, time::Duration};

use content::{ZoneLayout, model::Pose};
use glam::Affine3A;
use wgpu::{BindGroup, Buffer, TextureView};

use super::{
    buffers::DynamicBuffers,
    levels::LevelCache,
    lighting::{FlatLight, FrameUniform},
    meshes::{DrawCall, DrawList, MeshCache, MeshKey, rounded},
    pipelines::{ATTACHMENT_USAGE, FRAME, create_depth},
    props::BoundingSphere,
    rasteriser::Rasteriser,
    scenery::SceneryCache,
    sky,
    static_mesh::StaticMesh,
    triangle_culling::{TriangleCuller, fog},
    vertices::Instance,
};
use crate::{
    Gpu, Passes, Techniques,
    assets::Assets,
    bind_groups::CachedBindGroup,
    scene::{Actor, Camera, Scene, tint},
    texture,
};

/// The screen-space error that a level of detail may have.
const MAX_ERROR_PIXELS: f32 = 0.9;

/// A prop is left out once its radius in pixels is below this, or below the second where fog is whole.
const SMALLEST_PIXELS: f32 = 2.0;
const SMALLEST_FOGGED_PIXELS: f32 = 24.0;

/// What all the views on a device share.
pub(crate) struct ForwardRenderer {
    pub(super) gpu: Gpu,
    techniques: Techniques,
    assets: Arc<Assets>,
    pub(super) meshes: MeshCache,
    scenery: SceneryCache,
    levels: LevelCache,
    pub(super) buffers: DynamicBuffers,
    pub(super) rasteriser: Rasteriser,
    frame_group: CachedBindGroup<Buffer>,
    /// As of the last upload.
    pub(super) uniforms: Option<BindGroup>,
}

/// The scenery's colour and depth, which a view keeps while its camera stands still.
#[derive(Default)]
pub(crate) struct CachedScenery {
    attachments: Option<[TextureView; 2]>,
    /// The light that they show it in, if they show it from the last frame's camera.
    light: Option<FlatLight>,
}

impl CachedScenery {
    pub(crate) fn textures(&self) -> impl Iterator<Item = &TextureView> {
        self.attachments.iter().flatten()
    }
}

pub(crate) struct ForwardPlan {
    pub(super) uniform: u32,
    pub(super) light: FlatLight,
    /// Where the scenery is kept, if it is.
    pub(super) cache: Option<[TextureView; 2]>,
    /// `None` when the cache has it already.
    pub(super) scenery: Option<SceneryPlan>,
    pub(super) dynamic: DynamicPlan,
    pub(crate) animation_time: Duration,
}

/// Models and static meshes. Each is either left to the device, or among the pretransformed triangles.
#[derive(Default)]
pub(super) struct OpaquePlan {
    pub(super) models: Vec<DrawCall>,
    pub(super) meshes: Vec<Arc<StaticMesh>>,
    /// Whether the untextured triangles of those are among the pretransformed ones.
    pub(super) is_culled: bool,
    /// The instance that leaves a mesh where it is.
    pub(super) identity: Range<u32>,
    pub(super) pretransformed: [Range<u32>; 2],
    /// Whether the software rasteriser has drawn the rest.
    pub(super) is_rasterised: bool,
}

/// The ground, the level, the props and the sky.
#[derive(Default)]
pub(super) struct SceneryPlan {
    pub(super) opaque: OpaquePlan,
    pub(super) shadows: Range<u32>,
    pub(super) sky: Range<u32>,
}

/// Everything that changes from frame to frame.
pub(super) struct DynamicPlan {
    pub(super) decals: Range<u32>,
    pub(super) actors: OpaquePlan,
    pub(super) translucent: Vec<DrawCall>,
    pub(super) particles: Range<u32>,
}

impl ForwardRenderer {
    pub(crate) fn new(gpu: &Gpu, assets: &Arc<Assets>, techniques: Techniques) -> Self {
        Self {
            gpu: gpu.clone(),
            techniques,
            assets: assets.clone(),
            meshes: MeshCache::new(gpu, &assets.models),
            scenery: SceneryCache::default(),
            levels: LevelCache::default(),
            buffers: DynamicBuffers::new(gpu),
            rasteriser: Rasteriser::default(),
            frame_group: CachedBindGroup::default(),
            uniforms: None,
        }
    }

    pub(crate) fn begin_batch(&mut self) {
        self.meshes.begin_batch(self.techniques.sharing);
    }

    pub(crate) fn plan(
        &mut self,
        scene: &Scene,
        passes: Passes,
        last_camera: Option<Camera>,
        cached: &mut CachedScenery,
    ) -> ForwardPlan {
        let light = FlatLight::of(scene);
        let size = scene.camera.size;
        let caches_scenery = self.techniques.scenery_cache
            && scene.layout.is_some()
            && last_camera == Some(scene.camera);
        let is_cached = caches_scenery && cached.light == Some(light);
        cached.light = caches_scenery.then_some(light);
        let gpu = &self.gpu;
        let create = || {
            [texture::create(gpu, size, texture::COLOR, ATTACHMENT_USAGE), create_depth(gpu, size)]
        };
        let cache = caches_scenery.then(|| cached.attachments.get_or_insert_with(create).clone());

        let mut planner = FramePlanner { shared: self, scene, passes, light };
        let scenery = (!is_cached).then(|| planner.plan_scenery());
        let is_rasterised = scenery.as_ref().is_some_and(|scenery| scenery.opaque.is_rasterised);
        let dynamic = planner.plan_dynamic(is_rasterised && !caches_scenery);
        ForwardPlan {
            uniform: self
                .buffers
                .uniforms
                .push(bytemuck::bytes_of(&FrameUniform::new(scene, light))),
            light,
            cache,
            scenery,
            dynamic,
            animation_time: std::mem::take(&mut self.meshes.animation_time),
        }
    }

    pub(crate) fn upload(&mut self) {
        self.meshes.upload(&self.gpu.queue);
        self.buffers.upload(&self.gpu);
        let uniforms = &self.buffers.uniforms;
        let bind = || self.gpu.bind(FRAME, [uniforms.binding()]);
        self.uniforms = Some(self.frame_group.get(&[uniforms.buffer()], bind));
    }
}

struct FramePlanner<'a> {
    shared: &'a mut ForwardRenderer,
    scene: &'a Scene,
    passes: Passes,
    light: FlatLight,
}

impl FramePlanner<'_> {
    fn plan_scenery(&mut self) -> SceneryPlan {
        let scene = self.scene;
        let camera = &scene.camera;
        let Some(layout) = &scene.layout else {
            let sky = self.shared.buffers.tinted.push(sky::plain(camera).0);
            return SceneryPlan { sky, ..SceneryPlan::default() };
        };
        let in_frustum = |it: BoundingSphere| camera.visible_depth(it.centre, it.radius);
        let detail_culling = self.shared.techniques.detail_culling;
        let is_noticed = |radius: f32, depth: f32| {
            let least =
                SMALLEST_PIXELS + SMALLEST_FOGGED_PIXELS * fog(camera, depth - radius).powi(2);
            !detail_culling || radius * camera.focal_pixels > least * depth
        };
        let mut meshes = self.plan_level(layout);
        let scenery = self.shared.scenery.of(layout);
        let large_props = scenery.large_props.clone();
        let chunks =
            scenery.chunks(layout, camera.bounds(), camera.eye, |it| in_frustum(it).is_some());
        let mut props = Vec::new();
        let mut shadows = Vec::new();
        for prop in chunks.iter().flat_map(|chunk| &chunk.props).chain(&*large_props) {
            let radius = prop.bounds.radius;
            if let Some(depth) = in_frustum(prop.bounds).filter(|depth| is_noticed(radius, *depth))
            {
                let instance = prop.seen_by(camera);
                props.push((
                    self.select_lod(prop.model, Pose::REST, instance.scale, depth),
                    instance,
                ));
            }
            if self.passes.decal_shadows
                && prop.foot().y < camera.eye.y
                && camera
                    .visible_depth(prop.foot(), radius * 2.0)
                    .is_some_and(|depth| is_noticed(radius / 2.0, depth))
            {
                shadows.extend(&prop.shadow.0);
            }
        }
        let ground = chunks.iter().filter(|chunk| {
            !chunk.ground.mesh.indices.is_empty() && in_frustum(chunk.bounds).is_some()
        });
        meshes.extend(ground.map(|chunk| chunk.ground.clone()));
        SceneryPlan {
            opaque: self.plan_opaque(props, Some(meshes), false),
            shadows: self.shared.buffers.tinted.push(shadows),
            sky: self.shared.buffers.tinted.push(sky::above_horizon(camera, layout, self.light).0),
        }
    }

    fn plan_level(&mut self, layout: &ZoneLayout) -> Vec<Arc<StaticMesh>> {
        let Some(level) = &layout.zone().level else { return Vec::new() };
        let error_per_metre = self.error_per_metre();
        let camera = &self.scene.camera;
        self.shared.levels.pieces(&self.shared.gpu, level, |bounds| {
            let depth = camera.visible_depth(bounds.centre, bounds.radius)?;
            Some((depth, (depth - bounds.radius) * error_per_metre))
        })
    }

    /// `joins_raster` says that the software rasteriser holds this frame's scenery, uncached.
    fn plan_dynamic(&mut self, joins_raster: bool) -> DynamicPlan {
        let scene = self.scene;
        let visible = |actor: &Actor| {
            let actor = actor.socket.map_or(*actor, |socket| self.held(actor, socket));
            let Actor { model, pose, position, scale, flash, .. } = actor;
            let source = &self.shared.assets.models[model];
            let reach = source.bounding_radius;
            // A preview's animation may carry its model any distance from its origin.
            let radius = if scene.layout.is_some() { reach * scale } else { f32::INFINITY };
            let depth = scene.camera.visible_depth(position, radius)?;
            let rotation = actor.rotation.to_array();
            let instance = Instance { position, scale, rotation, y_scale: 1.0, flash };
            Some((self.select_lod(model, rounded(pose, source), scale, depth), instance))
        };
        let [actors, translucent] = [&scene.actors, &scene.translucent_actors]
            .map(|all| all.iter().filter_map(visible).collect());
        let actors = self.plan_opaque(actors, None, joins_raster);
        let blobs = scene.blob_shadows.0.iter().filter(|_| self.passes.decal_shadows);
        let ForwardRenderer { meshes, buffers, .. } = &mut *self.shared;
        DynamicPlan {
            decals: buffers.tinted.push(blobs.chain(&scene.decals.0).copied()),
            actors,
            translucent: meshes.batch(translucent, &mut buffers.instances),
            particles: buffers.tinted.push(scene.particles.0.iter().copied()),
        }
    }

    fn plan_opaque(
        &mut self,
        mut models: DrawList,
        scenery: Option<Vec<Arc<StaticMesh>>>,
        joins_raster: bool,
    ) -> OpaquePlan {
        let ForwardRenderer { gpu, techniques, meshes, buffers, rasteriser, .. } =
            &mut *self.shared;
        let camera = &self.scene.camera;
        let is_scenery = scenery.is_some();
        let mut plan = OpaquePlan { meshes: scenery.unwrap_or_default(), ..OpaquePlan::default() };
        if self.scene.layout.is_some() && techniques.software_rasteriser {
            let is_untextured = |(key, _): &mut (MeshKey, _)| meshes.level(*key).mesh.is_all_flat();
            let mut untextured: Vec<_> = models.extract_if(.., is_untextured).collect();
            untextured.sort_by_cached_key(|(_, instance)| {
                instance.position.distance_squared(camera.eye).to_bits()
            });
            // What is rasterised here is beneath all else, so it starts with the scenery.
            plan.is_rasterised = is_scenery && gpu.can_upload_depth;
            if plan.is_rasterised {
                rasteriser.clear(camera.size, tint(self.light.horizon, 1.0));
            }
            let rasteriser = (plan.is_rasterised || joins_raster).then_some(rasteriser);
            let mut culler = TriangleCuller::new(camera, self.light, buffers, rasteriser);
            for (key, instance) in untextured {
                let (vertices, indices) = meshes.triangles(key);
                culler.add(vertices, indices, &instance);
            }
            for StaticMesh { mesh, .. } in plan.meshes.iter().map(Arc::as_ref) {
                if !mesh.flat_indices().is_empty() {
                    culler.add(&mesh.vertices, mesh.flat_indices(), &Instance::IDENTITY);
                }
            }
            plan.is_culled = true;
            plan.pretransformed = culler.finish();
        }
        plan.identity = buffers.instances.push([Instance::IDENTITY]);
        plan.models = meshes.batch(models, &mut buffers.instances);
        plan
    }

    /// Where something is that an actor holds.
    fn held(&self, actor: &Actor, socket: u32) -> Actor {
        let Assets { models, sockets } = &*self.shared.assets;
        let socket = sockets[socket as usize];
        let holder = &models[socket.holder];
        let joint = holder.matrices(rounded(actor.pose, holder))[socket.joint];
        let scale = glam::Vec3::splat(actor.scale);
        let placed =
            Affine3A::from_scale_rotation_translation(scale, actor.rotation, actor.position);
        let (scale, rotation, position) =
            (placed * joint * socket.matrix).to_scale_rotation_translation();
        Actor { flash: actor.flash, ..Actor::at_rest(actor.model, position, rotation, scale.y) }
    }

    /// By how much a level of detail may stray, for each metre of depth.
    fn error_per_metre(&self) -> f32 {
        MAX_ERROR_PIXELS / self.scene.camera.focal_pixels
            * f32::from(self.shared.techniques.levels_of_detail)
    }

    /// The coarsest level of detail that looks like the model from `depth` metres away.
    fn select_lod(&self, model: usize, pose: Pose, scale: f32, depth: f32) -> MeshKey {
        let max_error = self.error_per_metre() * depth / scale;
        let levels = &self.shared.meshes.models[model].model.levels;
        let level = levels.iter().rposition(|level| level.error <= max_error).unwrap_or(0);
        let level = level.max(self.passes.coarse_lod.into()).min(levels.len() - 1) as u8;
        MeshKey { model: model as u16, level, pose }
    }
}
