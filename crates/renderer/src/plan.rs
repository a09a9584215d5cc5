//! Deciding what a frame draws: frustum and horizon culling, and levels of detail.

use std::{ops::Range, sync::Arc};

use glam::{Vec3, Vec3Swizzles};

use crate::{
    Gpu, Passes, Techniques,
    dynamic_buffers::DynamicBuffers,
    glyphs::GlyphAtlas,
    meshes::{DrawCall, DrawList, MeshCache, MeshKey},
    pipelines::Pipelines,
    rasteriser::Rasteriser,
    scene::{Actor, DRAW_DISTANCE_METRES, Pose, Scene, tint},
    scenery::{BoundingSphere, Chunk, ChunkCache},
    shadows::{FrameShadows, SCENERY_RADIUS, ShadowCache},
    sky,
    triangle_culling::TriangleCuller,
    vertices::Instance,
};

/// The screen-space error that a level of detail may have.
const MAX_ERROR_PIXELS: f32 = 0.9;

/// The level of detail that casts the scenery's shadows.
const SHADOW_LEVEL: u8 = 2;

/// What all the views on a device share.
pub(crate) struct SharedResources {
    pub(crate) gpu: Gpu,
    pub(crate) techniques: Techniques,
    pub(crate) pipelines: Pipelines,
    pub(crate) meshes: MeshCache,
    pub(crate) chunks: ChunkCache,
    pub(crate) shadows: ShadowCache,
    pub(crate) glyphs: GlyphAtlas,
    pub(crate) buffers: DynamicBuffers,
    pub(crate) rasteriser: Rasteriser,
}

pub(crate) struct FramePlan {
    /// Whether the scenery goes through the target's cache.
    pub(crate) caches_scenery: bool,
    /// `None` when the cache has it already.
    pub(crate) scenery: Option<SceneryPlan>,
    pub(crate) dynamic: DynamicPlan,
    pub(crate) shadows: Option<FrameShadows>,
    /// The props to draw into the scenery's shadow map, unless it has them already.
    pub(crate) static_casters: Option<Vec<DrawCall>>,
}

/// Models and ground. Each is either left to the device, or among the pretransformed triangles.
#[derive(Default)]
pub(crate) struct OpaquePlan {
    pub(crate) models: Vec<DrawCall>,
    pub(crate) ground: Vec<Arc<Chunk>>,
    /// The instance that leaves the ground where it is.
    pub(crate) identity: Range<u32>,
    pub(crate) pretransformed: [Range<u32>; 2],
    /// Whether the software rasteriser has drawn the rest.
    pub(crate) is_rasterised: bool,
}

/// The ground, its props and the sky.
#[derive(Default)]
pub(crate) struct SceneryPlan {
    pub(crate) opaque: OpaquePlan,
    pub(crate) shadows: Range<u32>,
    pub(crate) sky: Range<u32>,
}

/// Everything that changes from frame to frame.
pub(crate) struct DynamicPlan {
    pub(crate) decals: Range<u32>,
    pub(crate) actors: OpaquePlan,
    pub(crate) translucent: Vec<DrawCall>,
    pub(crate) particles: Range<u32>,
    pub(crate) labels: Range<u32>,
}

/// The grass's colour, so that a crack between two facets of the ground goes unseen.
pub(crate) fn clear_color(scene: &Scene) -> content::Color {
    scene.layout.as_ref().map_or(content::Color([0; 3]), |layout| layout.zone().colors.grass[0])
}

pub(crate) struct FramePlanner<'a> {
    pub(crate) shared: &'a mut SharedResources,
    pub(crate) scene: &'a Scene,
    pub(crate) passes: Passes,
}

impl FramePlanner<'_> {
    pub(crate) fn plan(mut self, caches_scenery: bool, is_cached: bool) -> FramePlan {
        let sharing = self.shared.techniques.sharing;
        self.shared.meshes.begin_frame(sharing);
        let scenery = (!(caches_scenery && is_cached)).then(|| self.plan_scenery());
        let is_rasterised = scenery.as_ref().is_some_and(|scenery| scenery.opaque.is_rasterised);
        let dynamic = self.plan_dynamic(is_rasterised && !caches_scenery);
        let SharedResources { gpu, shadows, .. } = &mut *self.shared;
        let shadows = self.passes.pbr.then(|| shadows.prepare(gpu, self.scene));
        let stale = shadows.as_ref().filter(|shadows| shadows.is_new || !sharing);
        let static_casters = stale.map(|shadows| self.plan_static_casters(shadows));
        FramePlan { caches_scenery, scenery, dynamic, shadows, static_casters }
    }

    fn plan_scenery(&mut self) -> SceneryPlan {
        let scene = self.scene;
        let camera = &scene.camera;
        let Some(layout) = &scene.layout else {
            let sky = self.shared.buffers.tinted.push(sky::plain(camera).0);
            return SceneryPlan { sky, ..SceneryPlan::default() };
        };
        // The land may dip below the player's feet, and let one see a little further.
        let horizon = camera.horizon(-layout.zone().hills.max(0.5));
        let horizon_culling = self.shared.techniques.horizon_culling;
        let is_culled = |top: Vec3| horizon_culling && camera.is_behind(horizon, top);
        let in_frustum = |it: BoundingSphere| camera.visible_depth(it.centre, it.radius);

        // A camera that follows nobody may stand far off.
        let centre = if camera.bend > 0.0 { camera.eye.xz() } else { camera.middle() };
        let radius = DRAW_DISTANCE_METRES * 1.6;
        let SharedResources { gpu, chunks, .. } = &mut *self.shared;
        let mut ground = chunks.near(gpu, layout, centre, radius, |it| in_frustum(it).is_some());
        let mut props = Vec::new();
        let mut shadows = Vec::new();
        for prop in ground.iter().flat_map(|chunk| &chunk.props) {
            let bounds = prop.bounds();
            if let Some(depth) = in_frustum(bounds)
                && !is_culled(prop.foot() + Vec3::Y * prop.height)
            {
                let instance = prop.seen_by(camera);
                props.push((self.select_lod(prop.model, None, instance.scale, depth), instance));
            }
            if self.passes.decal_shadows
                && prop.is_tall()
                && camera.visible_depth(prop.foot(), bounds.radius * 2.0).is_some()
                && !is_culled(prop.foot())
            {
                shadows.extend(&prop.shadow.0);
            }
        }
        ground.retain(|chunk| in_frustum(chunk.bounds).is_some());
        SceneryPlan {
            opaque: self.plan_opaque(props, ground, false),
            shadows: self.shared.buffers.tinted.push(shadows),
            sky: self.shared.buffers.tinted.push(sky::above_horizon(camera, &layout.zone().sky).0),
        }
    }

    /// `joins_raster` says that the software rasteriser holds this frame's scenery, uncached.
    fn plan_dynamic(&mut self, joins_raster: bool) -> DynamicPlan {
        let scene = self.scene;
        let visible = |actor: &Actor| {
            let Actor { model, pose, position, scale, flash, .. } = *actor;
            let reach = self.shared.meshes.models[model].model.bounding_radius;
            // A preview's animation may carry its model any distance from its origin.
            let radius = if scene.layout.is_some() { reach * scale } else { f32::INFINITY };
            let depth = scene.camera.visible_depth(position, radius)?;
            let rotation = actor.rotation.to_array();
            let instance = Instance { position, scale, rotation, y_scale: 1.0, flash };
            Some((self.select_lod(model, pose, scale, depth), instance))
        };
        let [actors, translucent] = [&scene.actors, &scene.translucent_actors]
            .map(|all| all.iter().filter_map(visible).collect());
        let actors = self.plan_opaque(actors, Vec::new(), joins_raster);
        let blobs = scene.blob_shadows.0.iter().filter(|_| self.passes.decal_shadows);
        let SharedResources { meshes, buffers, glyphs, .. } = &mut *self.shared;
        DynamicPlan {
            decals: buffers.tinted.push(blobs.chain(&scene.decals.0).copied()),
            actors,
            translucent: meshes.batch(translucent, &mut buffers.instances),
            particles: buffers.tinted.push(scene.particles.0.iter().copied()),
            labels: buffers.labels.push(glyphs.triangles(&scene.labels)),
        }
    }

    fn plan_opaque(
        &mut self,
        mut models: DrawList,
        ground: Vec<Arc<Chunk>>,
        joins_raster: bool,
    ) -> OpaquePlan {
        let SharedResources { gpu, techniques, meshes, buffers, rasteriser, .. } =
            &mut *self.shared;
        let camera = &self.scene.camera;
        let mut plan = OpaquePlan { ground, ..OpaquePlan::default() };
        if let Some(layout) = &self.scene.layout
            && techniques.software_rasteriser
            && !self.passes.pbr
        {
            let is_untextured = |(key, _): &mut (MeshKey, _)| {
                meshes.models[usize::from(key.model)].model.images.is_empty()
            };
            let mut untextured: Vec<_> = models.extract_if(.., is_untextured).collect();
            untextured.sort_by_cached_key(|(_, instance)| {
                instance.position.distance_squared(camera.eye).to_bits()
            });
            // What is rasterised here is beneath all else, so it starts with the ground.
            plan.is_rasterised = !plan.ground.is_empty() && gpu.can_upload_depth;
            if plan.is_rasterised {
                rasteriser.clear(camera.size, tint(clear_color(self.scene), 1.0));
            }
            let fog_color = layout.zone().sky.horizon.to_vec3().into();
            let rasteriser = (plan.is_rasterised || joins_raster).then_some(rasteriser);
            let mut culler = TriangleCuller::new(camera, fog_color, buffers, rasteriser);
            for (key, instance) in untextured {
                let (vertices, indices) = meshes.triangles(key);
                culler.add(vertices, indices, &instance);
            }
            for chunk in plan.ground.drain(..) {
                culler.add(&chunk.mesh.vertices, &chunk.mesh.indices, &Instance::IDENTITY);
            }
            plan.pretransformed = culler.finish();
        }
        plan.identity = buffers.instances.push([Instance::IDENTITY]);
        plan.models = meshes.batch(models, &mut buffers.instances);
        plan
    }

    fn plan_static_casters(&mut self, shadows: &FrameShadows) -> Vec<DrawCall> {
        let Some(layout) = &self.scene.layout else { return Vec::new() };
        let SharedResources { gpu, chunks, meshes, buffers, .. } = &mut *self.shared;
        let chunks = chunks.near(gpu, layout, shadows.scenery.centre, SCENERY_RADIUS, |_| true);
        let tall = chunks.iter().flat_map(|chunk| &chunk.props).filter(|prop| prop.is_tall());
        let key = |model: usize| MeshKey { model: model as u16, level: SHADOW_LEVEL, pose: None };
        let casters = tall.map(|prop| (key(prop.model), prop.instance));
        meshes.batch(casters.collect(), &mut buffers.instances)
    }

    /// The coarsest level of detail that looks like the model from `depth` metres away.
    fn select_lod(&self, model: usize, pose: Option<Pose>, scale: f32, depth: f32) -> MeshKey {
        let max_error = match self.shared.techniques.levels_of_detail {
            true => MAX_ERROR_PIXELS * depth / self.scene.camera.focal_pixels / scale,
            false => 0.0,
        };
        let levels = &self.shared.meshes.models[model].model.levels;
        let level = levels.iter().rposition(|level| level.error <= max_error).unwrap_or(0);
        let level = level.max(self.passes.coarse_lod.into()) as u8;
        MeshKey { model: model as u16, level, pose }
    }
}
