//! What a frame may draw. Its cost on the CPU follows the view's own actors, and never the crowd's size.

use std::{ops::Range, time::Duration};

use content::{Color, ZoneLayout, model::Light};
use glam::{Affine3A, Vec2, Vec3};
use wgpu::{BindGroup, BindingResource};

use super::{
    actors::ActorBlock,
    attachments::PictureHistory,
    culling::{DrawList, Viewer},
    frustum::Frustum,
    lights::{self, LightUniform},
    pipelines::{self, SHADOWS},
    scenery::{CellQuery, Scattered, Tier, ZoneScenery},
    shadow_plan::{ShadowPlan, ShadowPlanner},
    state::{DeferredRenderer, ViewState},
    terrain::{self, PatchQuery},
    uniforms::FrameInputs,
};
use crate::{
    Passes,
    daylight::Daylight,
    pipelines::ComputeSpec,
    scene::{Actor, Camera, Scene},
};

/// The screen-space error that a level of detail may have, and that which a fine one may.
const ERROR_PIXELS: [f32; 2] = [1.5, 0.8];

/// A prop is left out once its radius in pixels is below this.
const SMALLEST_PIXELS: f32 = 1.5;

/// What one frame may make, unless it is a view's first in a zone: cells of each tier, patches of
/// terrain, and lights' shadows. The rest follows in the next frames.
const CELL_BUDGET: usize = 2;
const PATCH_BUDGET: usize = 8;
const LIGHT_BUDGET: usize = 1;

/// Lights of one view that may have shadows.
const SHADOWED_LIGHTS: usize = 16;

pub(crate) struct DeferredPlan {
    pub(super) uniform: u32,
    pub(super) passes: Passes,
    pub(super) lighting: ComputeSpec,
    pub(super) shadows: ShadowPlan,
    pub(super) shadow_group: BindGroup,
    pub(super) solids: Vec<DrawList>,
    pub(super) ghosts: Option<DrawList>,
    /// Its layers, and its patches.
    pub(super) terrain: Option<(BindGroup, Range<u32>)>,
    pub(super) decals: Range<u32>,
    pub(super) particles: Range<u32>,
    pub(super) history: Option<BindGroup>,
    /// For composing the crowd, if this frame was the first to need it.
    pub(crate) animation_time: Duration,
}

/// A zone's part in a frame.
#[derive(Default)]
struct SceneryPlan {
    props: Scattered,
    level: Option<DrawList>,
    terrain: Option<(BindGroup, Range<u32>)>,
}

impl DeferredRenderer {
    pub(crate) fn plan(
        &mut self,
        scene: &Scene,
        passes: Passes,
        last_camera: Option<Camera>,
        view: &mut ViewState,
    ) -> DeferredPlan {
        self.frames += 1;
        let daylight = Daylight::of(scene);
        let viewer = self.camera_viewer(scene, passes);
        let is_first = last_camera.is_none();
        let mut zone = scene.layout.as_ref().map(|layout| (layout, self.take_zone(layout)));
        let scenery = zone.as_mut().map(|(layout, (_, scenery))| {
            self.plan_scenery(
                layout,
                scenery,
                &viewer,
                allowed_error(&scene.camera, passes),
                is_first,
            )
        });
        let SceneryPlan { props, level, terrain } = scenery.unwrap_or_default();

        let mut stopwatch = telemetry::Stopwatch::start();
        let may_share = self.techniques.sharing;
        let crowd = scene.crowd.as_ref().map(|crowd| {
            let (builder, pool, crowds) = self.actor_builder();
            crowds.get(crowd, &mut view.crowd, &viewer.frustum, may_share, builder, pool)
        });
        let crowd = crowd.filter(|crowd| !crowd.actors.instances.range.is_empty());
        let [actors, ghosts] =
            [&scene.actors, &scene.translucent_actors].map(|all| self.add_actors(all));
        let animation_time = stopwatch.lap();
        let of_crowd = crowd.as_ref().map_or(0..0, |crowd| crowd.actors.instances.range.clone());
        let moving = [actors.instances.range.clone(), of_crowd];
        let models = self.geometry.models.clone();
        let solids =
            self.culler.add(&models, &viewer, moving.iter().chain(&props.instances).cloned());
        let ghosts = self.culler.add(&models, &viewer, [ghosts.instances.range.clone()]);

        let to_light = daylight.to_light;
        let mut planner =
            ShadowPlanner { shared: self, view, scene, to_light, plan: ShadowPlan::default() };
        if passes.sun_shadows {
            zone.iter_mut().for_each(|(layout, (_, scenery))| planner.add_sun(layout, scenery));
            crowd.iter().for_each(|crowd| planner.add_crowd(crowd));
            planner.add_actors(moving);
        }
        if passes.sky_occlusion {
            zone.iter_mut().for_each(|(layout, (_, scenery))| planner.add_sky(layout, scenery));
        }
        let budget = if is_first { SHADOWED_LIGHTS } else { LIGHT_BUDGET };
        let numbered = zone.as_ref().map(|(_, numbered)| numbered);
        let lights = match passes.point_lights {
            true => plan_lights(
                &mut planner,
                numbered,
                props.lights,
                passes.light_shadows.then_some(budget),
            ),
            false => Vec::new(),
        };
        let shadows = planner.plan;
        zone.into_iter().for_each(|(layout, zone)| self.put_back(layout, zone));

        let matrices = shadows.maps.each_ref().map(|map| map.as_ref().map(|(_, matrix)| *matrix));
        let inputs = FrameInputs {
            scene,
            passes,
            daylight,
            last_camera,
            shadows: matrices,
            lights: &lights,
        };
        let create = || PictureHistory::new(&self.gpu, scene.camera.size);
        DeferredPlan {
            history: passes
                .anti_aliasing
                .then(|| view.history.get_or_insert_with(create).advance()),
            uniform: self.uniforms.push(&inputs.to_bytes()),
            passes,
            lighting: pipelines::lighting(scene, passes),
            shadow_group: self.bind_shadows(&shadows),
            shadows,
            solids: solids.into_iter().chain(level).collect(),
            ghosts,
            terrain,
            decals: self.tinted.push(scene.decals.0.iter().copied()),
            particles: self.tinted.push(scene.particles.0.iter().copied()),
            animation_time,
        }
    }

    fn camera_viewer<'a>(&self, scene: &'a Scene, passes: Passes) -> Viewer<'a> {
        let camera = &scene.camera;
        let pixel = Vec2::Y / camera.focal_pixels;
        Viewer {
            // A preview's animation may carry its model any distance from its origin.
            frustum: match scene.layout {
                Some(_) => Frustum::of(camera.infinite_view_projection()),
                None => Frustum::default(),
            },
            eye: camera.eye,
            subject: Some(camera.subject),
            error: allowed_error(camera, passes) * f32::from(self.techniques.levels_of_detail),
            smallest: pixel * SMALLEST_PIXELS * f32::from(self.techniques.detail_culling),
            crowd: scene.crowd.as_ref(),
        }
    }

    /// Terrain has levels of detail whatever the techniques, or it would be millions of triangles.
    fn plan_scenery(
        &mut self,
        layout: &ZoneLayout,
        scenery: &mut ZoneScenery,
        viewer: &Viewer,
        error: Vec2,
        is_first: bool,
    ) -> SceneryPlan {
        let frustum = &viewer.frustum;
        let eye = viewer.eye;
        let within = |budget| if is_first { usize::MAX } else { budget };
        let visibility = layout.zone().sky.visibility * 1.5;
        let mut props =
            Scattered { instances: vec![scenery.listed.range.clone()], lights: Vec::new() };
        for tier in [Tier::Small, Tier::Large] {
            let metres = tier.range().min(visibility);
            let query =
                CellQuery { tier, frustum, centre: eye, metres, budget: within(CELL_BUDGET) };
            scenery.add_scattered(&mut props, layout, &mut self.prop_writer(), query);
        }
        let terrain = scenery.terrain.as_mut().map(|terrain| {
            let metres = terrain::RANGE_METRES.min(visibility);
            let query = PatchQuery { frustum, eye, metres, error, budget: within(PATCH_BUDGET) };
            let draws = terrain.select(layout, &mut self.patches, query);
            (terrain.layers.clone(), self.patch_draws.push(draws))
        });
        let level = scenery.level.as_ref();
        let level = level.and_then(|(geometry, pieces)| {
            self.culler.add(geometry, viewer, [pieces.range.clone()])
        });
        SceneryPlan { props, level, terrain }
    }

    fn add_actors(&mut self, actors: &[Actor]) -> ActorBlock {
        let (mut builder, pool, _) = self.actor_builder();
        actors.iter().for_each(|actor| _ = builder.add(actor));
        builder.finish(pool)
    }

    fn bind_shadows(&self, plan: &ShadowPlan) -> BindGroup {
        let resources = &self.shadows;
        let maps = plan.maps.iter().map(|map| map.as_ref().map(|(view, _)| view));
        let maps =
            maps.chain([resources.atlas.as_ref()]).map(|map| map.unwrap_or(&resources.unused));
        let sampler = BindingResource::Sampler(&resources.sampler);
        self.gpu.bind(SHADOWS, maps.map(BindingResource::TextureView).chain([sampler]))
    }
}

fn allowed_error(camera: &Camera, passes: Passes) -> Vec2 {
    Vec2::Y * ERROR_PIXELS[usize::from(passes.fine_lod)] / camera.focal_pixels
}

/// With a `budget`, those that never move have shadows, of which it may draw so many.
fn plan_lights(
    planner: &mut ShadowPlanner,
    zone: Option<&(u64, ZoneScenery)>,
    scattered: Vec<Light>,
    mut budget: Option<usize>,
) -> Vec<LightUniform> {
    let scene = planner.scene;
    let fixed = zone.into_iter().flat_map(|(_, scenery)| scenery.lights.iter().enumerate());
    let of_effects = scene.lights.iter().map(|light| {
        let color = Color::from_vec3(light.color).to_linear();
        Light::reaching(light.position, color, light.radius)
    });
    let carried = scene.actors.iter().flat_map(|actor| {
        planner.shared.assets.models[actor.model].lights.iter().map(|light| {
            let scale = Vec3::splat(actor.scale);
            light.placed(Affine3A::from_scale_rotation_translation(
                scale,
                actor.rotation,
                actor.position,
            ))
        })
    });
    let others = scattered.into_iter().chain(of_effects).chain(carried).map(|light| (light, None));
    let all = fixed.map(|(index, it)| (it.light, Some(index))).chain(others);
    let frustum = Frustum::of(scene.camera.infinite_view_projection());
    let selected = lights::select(&scene.camera, &frustum, all);

    let mut uniforms: Vec<_> = selected.iter().map(|(light, _)| LightUniform::of(light)).collect();
    let Some(((number, scenery), budget)) = zone.zip(budget.as_mut()) else { return uniforms };
    let fixed = uniforms
        .iter_mut()
        .zip(selected)
        .filter_map(|(uniform, (_, index))| Some((uniform, index?)));
    for (uniform, index) in fixed.take(SHADOWED_LIGHTS) {
        let light = &scenery.lights[index];
        let frame = planner.shared.frames;
        let slot = planner.shared.shadows.slots.find((*number, index), frame).or_else(|| {
            *budget = budget.checked_sub(1)?;
            let slot = planner.shared.shadows.slots.take((*number, index), frame)?;
            planner.draw_light(light, slot, scenery);
            Some(slot)
        });
        uniform.shadow_slot = slot.map_or(-1.0, |slot| slot as f32);
        uniform.shadow_near = light.clearance;
    }
    uniforms
}
