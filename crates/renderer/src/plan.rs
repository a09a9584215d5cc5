//! Deciding what a frame draws: culling, and levels of detail.

use std::{ops::Range, sync::Arc};

use content::ZoneLayout;

use crate::{
    Gpu, Passes, Techniques,
    dynamic_buffers::DynamicBuffers,
    glyphs::GlyphAtlas,
    levels::LevelCache,
    meshes::{DrawCall, DrawList, MeshCache, MeshKey},
    pipelines::Pipelines,
    props::BoundingSphere,
    rasteriser::Rasteriser,
    scene::{Actor, Pose, Scene, tint},
    scenery::SceneryCache,
    shadows::{FrameShadows, SCENERY_RADIUS, ShadowCache},
    sky,
    static_mesh::StaticMesh,
    triangle_culling::{TriangleCuller, fog},
    vertices::Instance,
};

/// The screen-space error that a level of detail may have.
const MAX_ERROR_PIXELS: f32 = 0.9;

/// The level of detail of the props that cast the scenery's shadows, and the error of a level that does.
const SHADOW_LEVEL: u8 = 2;
const SHADOW_ERROR_METRES: f32 = 0.04;

/// A prop is left out once its radius in pixels is below this, or below the second where fog is whole.
const SMALLEST_PIXELS: f32 = 2.0;
const SMALLEST_FOGGED_PIXELS: f32 = 24.0;

/// What all the views on a device share.
pub(crate) struct SharedResources {
    pub(crate) gpu: Gpu,
    pub(crate) techniques: Techniques,
    pub(crate) pipelines: Pipelines,
    pub(crate) meshes: MeshCache,
    pub(crate) scenery: SceneryCache,
    pub(crate) levels: LevelCache,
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
    /// What to draw into the scenery's shadow map, unless it has them already.
    pub(crate) static_casters: Option<OpaquePlan>,
}

/// Models and static meshes. Each is either left to the device, or among the pretransformed triangles.
#[derive(Default)]
pub(crate) struct OpaquePlan {
    pub(crate) models: Vec<DrawCall>,
    pub(crate) meshes: Vec<Arc<StaticMesh>>,
    /// Whether the untextured triangles of those are among the pretransformed ones.
    pub(crate) is_culled: bool,
    /// The instance that leaves a mesh where it is.
    pub(crate) identity: Range<u32>,
    pub(crate) pretransformed: [Range<u32>; 2],
    /// Whether the software rasteriser has drawn the rest.
    pub(crate) is_rasterised: bool,
}

/// The ground, the level, the props and the sky.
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

/// The fog's colour, which is what shows beyond the draw distance.
pub(crate) fn clear_color(scene: &Scene) -> content::Color {
    scene.layout.as_ref().map_or(content::Color([0; 3]), |layout| layout.zone().sky.horizon)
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
                props.push((self.select_lod(prop.model, None, instance.scale, depth), instance));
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
        let ground = chunks
            .iter()
            .filter(|chunk| !chunk.ground.indices.is_empty() && in_frustum(chunk.bounds).is_some());
        meshes.extend(ground.map(|chunk| chunk.ground.clone()));
        SceneryPlan {
            opaque: self.plan_opaque(props, Some(meshes), false),
            shadows: self.shared.buffers.tinted.push(shadows),
            sky: self.shared.buffers.tinted.push(sky::above_horizon(camera, layout).0),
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
        let actors = self.plan_opaque(actors, None, joins_raster);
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
        scenery: Option<Vec<Arc<StaticMesh>>>,
        joins_raster: bool,
    ) -> OpaquePlan {
        let SharedResources { gpu, techniques, meshes, buffers, rasteriser, .. } =
            &mut *self.shared;
        let camera = &self.scene.camera;
        let is_scenery = scenery.is_some();
        let mut plan = OpaquePlan { meshes: scenery.unwrap_or_default(), ..OpaquePlan::default() };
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
            // What is rasterised here is beneath all else, so it starts with the scenery.
            plan.is_rasterised = is_scenery && gpu.can_upload_depth;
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
            for mesh in plan.meshes.iter().filter(|mesh| mesh.untextured > 0) {
                culler.add(
                    &mesh.vertices,
                    &mesh.indices[..mesh.untextured as usize],
                    &Instance::IDENTITY,
                );
            }
            plan.is_culled = true;
            plan.pretransformed = culler.finish();
        }
        plan.identity = buffers.instances.push([Instance::IDENTITY]);
        plan.models = meshes.batch(models, &mut buffers.instances);
        plan
    }

    fn plan_static_casters(&mut self, shadows: &FrameShadows) -> OpaquePlan {
        let Some(layout) = &self.scene.layout else { return OpaquePlan::default() };
        let SharedResources { gpu, scenery, levels, meshes, buffers, .. } = &mut *self.shared;
        let centre = shadows.scenery.centre;
        let scenery = scenery.of(layout);
        let chunks = scenery.chunks(
            layout,
            [centre - SCENERY_RADIUS, centre + SCENERY_RADIUS],
            centre,
            |_| true,
        );
        let props = chunks.iter().flat_map(|chunk| &chunk.props).chain(&*scenery.large_props);
        let key = |model: usize| MeshKey { model: model as u16, level: SHADOW_LEVEL, pose: None };
        let casters =
            props.filter(|prop| prop.is_tall()).map(|prop| (key(prop.model), prop.instance));
        let is_near =
            |it: BoundingSphere| it.centre.distance(centre) - it.radius < 2.0 * SCENERY_RADIUS;
        let level = layout.zone().level.as_ref();
        let pieces = level.map(|level| {
            levels.pieces(gpu, level, |it| is_near(it).then_some((0.0, SHADOW_ERROR_METRES)))
        });
        OpaquePlan {
            models: meshes.batch(casters.collect(), &mut buffers.instances),
            meshes: pieces.unwrap_or_default(),
            identity: buffers.instances.push([Instance::IDENTITY]),
            ..OpaquePlan::default()
        }
    }

    /// By how much a level of detail may stray, for each metre of depth.
    fn error_per_metre(&self) -> f32 {
        MAX_ERROR_PIXELS / self.scene.camera.focal_pixels
            * f32::from(self.shared.techniques.levels_of_detail)
    }

    /// The coarsest level of detail that looks like the model from `depth` metres away.
    fn select_lod(&self, model: usize, pose: Option<Pose>, scale: f32, depth: f32) -> MeshKey {
        let max_error = self.error_per_metre() * depth / scale;
        let levels = &self.shared.meshes.models[model].model.levels;
        let level = levels.iter().rposition(|level| level.error <= max_error).unwrap_or(0);
        let level = level.max(self.passes.coarse_lod.into()) as u8;
        MeshKey { model: model as u16, level, pose }
    }
}
