//! Composing what one player sees at one time, for the renderer.
//!
//! A view calls [`compose`] with its latest snapshot for each frame. That culls the entities
//! (`visibility`), holds some still to save bitrate (`holding`) and adds the nearest to a scene. The
//! rest are its `crowd`.
//! Animation and particles follow from how long ago something happened, so a view keeps no state
//! that a migration would lose.

mod animation;
mod arcode;
mod areas;
mod bodies;
pub(crate) mod camera;
mod characters;
mod crowd;
mod effects;
mod holding;
mod labels;
mod landmarks;
mod scene;
#[cfg(test)]
mod tests;
mod threat;
mod visibility;

use codec::RegionOfInterest;
use content::{ModelAsset, Pack, Ref};
use glam::{Quat, Vec2, Vec3};
use protocol::{EntityId, Seat, Size, Tick};
use renderer::scene::{Actor, Camera, Scene, on_floor};
use replica::{Avatar, TickTime, ZoneReplica};

pub(crate) use self::labels::LABEL_METRES;
use self::visibility::VisibleEntity;
pub use self::{
    animation::looped,
    arcode::{bitrate_deficit, standard_bitrate},
    characters::add_blob,
    crowd::CharacterCounts,
    holding::{ArcodeExtras, HoldPolicy, HoldState},
    scene::{compose, snapshot_scene},
};

/// How a player is looking at the world.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    pub seat: Seat,
    pub size: Size,
    /// Radians to the left of north.
    pub yaw: f32,
    /// As in [`protocol::channel::Controls`].
    pub zoom: f32,
    pub pitch: f32,
    pub target: Option<EntityId>,
    /// Whether the picture reaches to the far ring, as on `medium` and `high`.
    pub sees_far: bool,
}

/// Where a character was on screen, for turning a click into a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pickable {
    pub(crate) id: EntityId,
    /// The centre and the radius, in pixels.
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
}

/// How far from its true position an entity is shown.
#[derive(Clone, Copy, Debug)]
pub struct HoldError {
    pub pixels: f32,
    /// Whether it can hit the player or be hit by them.
    pub is_in_fight: bool,
}

/// A scene, and what was learnt in composing it.
pub struct ComposedScene {
    pub scene: Scene,
    pub(crate) tick: Tick,
    pub(crate) pickables: Vec<Pickable>,
    /// The characters near the player, in the picture or not.
    pub(crate) crowd: u16,
    /// The characters among the scene's own actors.
    pub characters: Vec<EntityId>,
    /// One for each entity on screen but the player's own.
    pub errors: Vec<HoldError>,
    /// Where the player and those in their fight are, the most important first.
    pub regions: Vec<RegionOfInterest>,
}

impl From<Scene> for ComposedScene {
    fn from(scene: Scene) -> Self {
        Self {
            scene,
            tick: Tick::default(),
            pickables: Vec::new(),
            crowd: 0,
            characters: Vec::new(),
            errors: Vec::new(),
            regions: Vec::new(),
        }
    }
}

impl ComposedScene {
    /// Whether `id` is among the characters that it shows.
    pub fn shows(&self, id: EntityId) -> bool {
        self.pickables.iter().any(|pickable| pickable.id == id)
    }
}

/// The time that loops and particles run by. It wraps long before a float would lose its fractions.
pub fn clock_seconds(time: TickTime) -> f32 {
    ((time.tick.0 % (1 << 16)) as f32 + time.fraction) * protocol::TICK_SECONDS
}

/// What every part of composing a scene needs to know.
#[derive(Clone, Copy)]
struct SceneContext<'a> {
    avatar: &'a Avatar,
    zone: &'a ZoneReplica,
    time: TickTime,
    own_position: Vec3,
    /// From 0 for standing to 1 for running.
    own_stride: f32,
    sees_far: bool,
    target: Option<EntityId>,
    /// Ticks between two moves of a damage number or a spark. `None` moves them in every frame.
    effect_step_ticks: Option<u32>,
}

impl SceneContext<'_> {
    /// The same scene at the earlier time at which an entity is held.
    fn at(&self, time: TickTime) -> Self {
        Self { time, ..*self }
    }

    fn pack(&self) -> &Pack {
        self.avatar.layout.pack()
    }

    fn seconds_since(&self, tick: Tick) -> f32 {
        self.time.since(tick) * protocol::TICK_SECONDS
    }

    /// The age of a damage number or a spark. It appears on time, and then moves in steps.
    fn stepped_seconds_since(&self, tick: Tick) -> f32 {
        let seconds = self.seconds_since(tick);
        let now = self.time.tick;
        let Some(step) = self.effect_step_ticks.filter(|_| seconds >= 0.0) else { return seconds };
        Tick(now.0 - now.0 % step).since(tick).max(0) as f32 * protocol::TICK_SECONDS
    }

    /// A point of the map, on the storey of `near`.
    fn on_floor(&self, point: Vec2, near: Vec3) -> Vec3 {
        on_floor(&self.avatar.layout, point, near)
    }

    /// The floor under someone who may be in the air, unless the camera is below that.
    fn floor_under(&self, visible: &VisibleEntity, camera: &Camera) -> Option<Vec3> {
        const HIGHEST_METRES: f32 = 6.0;
        let feet = visible.feet;
        let space = &self.avatar.layout.space;
        let is_airborne = visible.is_own
            || self.zone.get(visible.entity.id).is_some_and(|it| it.is_airborne(space));
        let floor =
            is_airborne.then(|| space.floor_below(feet + Vec3::Y * 0.5, HIGHEST_METRES)).flatten();
        Some(floor.map_or(feet, |floor| floor.point)).filter(|floor| floor.y < camera.eye.y)
    }
}

/// How far a looping animation is. Each `number` has its own phase, or a crowd would march in step.
fn loop_seconds(clock: f32, number: usize) -> f32 {
    clock + number as f32 * 0.37
}

/// An unposed model at its own scale.
fn actor(pack: &Pack, model: &Ref<ModelAsset>, position: Vec3, rotation: Quat) -> Actor {
    Actor::at_rest(model.index(), position, rotation, pack.models[model].scale)
}
