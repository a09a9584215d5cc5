//! Deciding what a frame draws: what is in view, and at which level of detail.

use std::{ops::Range, sync::Arc};

use glam::{Vec3, Vec3Swizzles};

use crate::{
    Passes, Renderer,
    batch::{Batch, Instance},
    meshes::MeshKey,
    overlay,
    scene::{Actor, Camera, DRAW_METRES, Pose, Scene},
    scenery::Chunk,
    shadows::{FrameShadows, SCENERY_REACH},
    sky,
    triangle_culling::TriangleCuller,
};

/// Pixels by which a level of detail may stray from the full model.
const TOLERATED_PIXELS: f32 = 0.9;

/// The level of detail that casts the scenery's shadows.
const SHADOW_LEVEL: u8 = 2;

/// Models and ground. Each is either left to the device, or among the pretransformed triangles.
#[derive(Default)]
pub(crate) struct Solids {
    pub(crate) models: Batch,
    pub(crate) ground: Vec<Arc<Chunk>>,
    /// The instance that leaves the ground where it is.
    pub(crate) in_place: Range<u32>,
    pub(crate) pretransformed: [Range<u32>; 2],
    /// Whether the software rasteriser has drawn the rest.
    pub(crate) is_rasterised: bool,
}

/// The ground, its props and the sky.
#[derive(Default)]
pub(crate) struct SceneryPlan {
    pub(crate) solids: Solids,
    pub(crate) shadows: Range<u32>,
    pub(crate) sky: Range<u32>,
}

/// Everything that changes from frame to frame.
pub(crate) struct ActionPlan {
    pub(crate) decals: Range<u32>,
    pub(crate) actors: Solids,
    pub(crate) spectres: Batch,
    pub(crate) particles: Range<u32>,
    pub(crate) labels: Range<u32>,
}

/// What a picture is cleared to. A pinhole between two facets of the ground shows it, and so goes unseen.
pub(crate) fn backdrop(scene: &Scene) -> content::Color {
    scene.layout.as_ref().map_or(content::Color([0; 3]), |layout| layout.zone().colors.grass[0])
}

impl Renderer {
    pub(crate) fn plan_scenery(&mut self, scene: &Scene, passes: Passes) -> SceneryPlan {
        let camera = &scene.camera;
        let Some(layout) = &scene.layout else {
            return SceneryPlan {
                sky: self.streams.tinted.push(sky::plain(camera).0),
                ..SceneryPlan::default()
            };
        };
        // The land may dip below the player's feet, and let one see a little further.
        let (horizon_row, horizon_metres) = camera.horizon(-layout.zone().hills.max(0.5));
        let is_sunk = |top: Vec3| {
            self.techniques.horizon_culling
                && camera.ahead(top) > horizon_metres
                && camera.project(top).0.y > horizon_row
        };

        // A camera that follows nobody may stand far off.
        let centre = if camera.bend > 0.0 { camera.eye.xz() } else { camera.middle() };
        let area = (centre, DRAW_METRES * 1.6);
        let mut ground = self.scenery.chunks((&self.gpu.device, layout), area, |centre, radius| {
            camera.sees(centre, radius).is_some()
        });
        let mut props = Vec::new();
        let mut shadows = Vec::new();
        for prop in ground.iter().flat_map(|chunk| &chunk.props) {
            let (centre, radius) = prop.ball();
            if let Some(depth) = camera
                .sees(centre, radius)
                .filter(|_| !is_sunk(prop.foot() + Vec3::Y * prop.height))
            {
                let instance = prop.seen_by(camera);
                props.push((
                    self.mesh(prop.model, None, instance.scale, (camera, depth), passes),
                    instance,
                ));
            }
            if passes.painted_shadows
                && prop.is_tall()
                && camera.sees(prop.foot(), radius * 2.0).is_some()
                && !is_sunk(prop.foot())
            {
                shadows.extend(&prop.shadow.0);
            }
        }
        ground.retain(|chunk| camera.sees(chunk.ball.0, chunk.ball.1).is_some());
        SceneryPlan {
            solids: self.plan_solids(scene, passes, props, ground, false),
            shadows: self.streams.tinted.push(shadows),
            sky: self.streams.tinted.push(sky::above_horizon(camera, &layout.zone().sky).0),
        }
    }

    /// `joins_raster` says that the software rasteriser holds this frame's scenery, and will not be kept.
    pub(crate) fn plan_action(
        &mut self,
        scene: &Scene,
        passes: Passes,
        joins_raster: bool,
    ) -> ActionPlan {
        let seen = |actor: &Actor| {
            let model = &self.meshes.entries[actor.model].model;
            // A preview's animation may carry its model any distance from its origin.
            let reach =
                if scene.layout.is_some() { model.reach * actor.scale } else { f32::INFINITY };
            let depth = scene.camera.sees(actor.position, reach)?;
            let instance = Instance {
                position: actor.position,
                scale: actor.scale,
                turn: actor.turn.to_array(),
                stature: 1.0,
                flash: actor.flash,
            };
            Some((
                self.mesh(actor.model, actor.pose, actor.scale, (&scene.camera, depth), passes),
                instance,
            ))
        };
        let [actors, spectres] =
            [&scene.actors, &scene.spectres].map(|all| all.iter().filter_map(seen).collect());
        let blobs = scene.blobs.0.iter().filter(|_| passes.painted_shadows);
        ActionPlan {
            decals: self.streams.tinted.push(blobs.chain(&scene.decals.0).copied()),
            actors: self.plan_solids(scene, passes, actors, Vec::new(), joins_raster),
            spectres: Batch::new(spectres, &mut self.meshes, &mut self.streams.instances),
            particles: self.streams.tinted.push(scene.particles.0.iter().copied()),
            labels: self.streams.labels.push(overlay::triangles(&scene.labels, &mut self.glyphs)),
        }
    }

    fn plan_solids(
        &mut self,
        scene: &Scene,
        passes: Passes,
        mut models: Vec<(MeshKey, Instance)>,
        mut ground: Vec<Arc<Chunk>>,
        joins_raster: bool,
    ) -> Solids {
        let mut pretransformed = Default::default();
        let mut is_rasterised = false;
        if let Some(layout) = scene
            .layout
            .as_ref()
            .filter(|_| self.techniques.software_rasteriser && !passes.physical)
        {
            let is_untextured = |(key, _): &mut (MeshKey, _)| {
                self.meshes.entries[usize::from(key.model)].model.images.is_empty()
            };
            let mut untextured: Vec<_> = models.extract_if(.., is_untextured).collect();
            untextured.sort_by_cached_key(|(_, instance)| {
                instance.position.distance_squared(scene.camera.eye).to_bits()
            });
            // What is rasterised here is beneath all else, so it starts with the ground.
            is_rasterised = !ground.is_empty() && self.gpu.takes_depth;
            if is_rasterised {
                let [red, green, blue] = backdrop(scene).0;
                self.rasteriser.clear(scene.camera.size, [red, green, blue, u8::MAX]);
            }
            let haze = layout.zone().sky.horizon.to_vec3();
            let rasteriser = (is_rasterised || joins_raster).then_some(&mut self.rasteriser);
            let mut culler =
                TriangleCuller::new(&scene.camera, haze, &mut self.streams, rasteriser);
            for (key, instance) in untextured {
                let (vertices, indices) = self.meshes.triangles(key);
                culler.add(vertices, indices, &instance);
            }
            ground.drain(..).for_each(|chunk| {
                culler.add(&chunk.mesh.vertices, &chunk.mesh.indices, &Instance::IDENTITY)
            });
            pretransformed = culler.finish();
        }
        let in_place = self.streams.instances.push([Instance::IDENTITY]);
        Solids {
            models: Batch::new(models, &mut self.meshes, &mut self.streams.instances),
            ground,
            in_place,
            pretransformed,
            is_rasterised,
        }
    }

    /// The props that cast shadows into the scenery's map.
    pub(crate) fn plan_casters(&mut self, scene: &Scene, shadows: &FrameShadows) -> Batch {
        let Some(layout) = &scene.layout else { return Batch::default() };
        let chunks = self.scenery.chunks(
            (&self.gpu.device, layout),
            (shadows.scenery.centre, SCENERY_REACH),
            |_, _| true,
        );
        let tall = chunks.iter().flat_map(|chunk| &chunk.props).filter(|prop| prop.is_tall());
        let casters = tall.map(|prop| {
            (MeshKey { model: prop.model as u16, level: SHADOW_LEVEL, pose: None }, prop.upright())
        });
        Batch::new(casters.collect(), &mut self.meshes, &mut self.streams.instances)
    }

    /// The simplest mesh that looks like the model from `depth` metres away.
    fn mesh(
        &self,
        model: usize,
        pose: Option<Pose>,
        scale: f32,
        (camera, depth): (&Camera, f32),
        passes: Passes,
    ) -> MeshKey {
        let tolerated = if self.techniques.levels_of_detail {
            TOLERATED_PIXELS * depth / camera.focal_pixels / scale
        } else {
            0.0
        };
        let level = self.meshes.entries[model]
            .model
            .levels
            .iter()
            .rposition(|level| level.error <= tolerated)
            .unwrap_or(0);
        MeshKey { model: model as u16, level: level.max(passes.simple_models.into()) as u8, pose }
    }
}
