//! What one player sees at one moment, as plain data for the renderer.
//!
//! A scene is a function of a replica and a viewpoint. Animation and particles follow from how long
//! ago something happened, so a view keeps no state that a move to another node would lose.

mod arcode;
mod bodies;
mod camera;
mod cast;
mod effects;
mod holding;
mod labels;
mod landmarks;
mod maze;
mod shapes;
mod stakes;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use content::{Color, Layout};
use glam::{Quat, Vec2, Vec3};
use protocol::{EntityId, Seat, Tick, ZoneId};
use replica::{Avatar, Moment, Replica};

pub use self::{
    arcode::bitrate_deficit,
    holding::{Extras, HoldError, Holding, Holds},
};
pub(crate) use self::{
    arcode::standard_bitrate,
    camera::{BEND_START_METRES, Camera, DRAW_METRES},
    labels::{LABEL_METRES, Label},
    shapes::{Shapes, TintedVertex},
};
use crate::{Region, Size};

/// Frames of animation in a second. Poses are cached by frame, and so are shared between views.
pub(crate) const POSES_PER_SECOND: f32 = 30.0;

/// How a player is looking at the world.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    pub seat: Seat,
    pub size: Size,
    /// Radians to the left of north.
    pub yaw: f32,
    /// From 0, near, to 1, far.
    pub zoom: f32,
    pub target: Option<EntityId>,
}

/// A character's time in one zone. Entity ids, places and pictures mean nothing in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stay(ZoneId, EntityId, Tick);

impl Stay {
    pub(crate) fn of(avatar: &Avatar) -> Self {
        Self(avatar.attached.zone, avatar.attached.entity, avatar.arrived)
    }
}

/// A frame of one of a model's clips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pose {
    pub(crate) clip: u16,
    pub(crate) frame: u16,
}

/// A model that moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Actor {
    pub(crate) model: usize,
    pub(crate) pose: Option<Pose>,
    pub(crate) position: Vec3,
    pub(crate) turn: Quat,
    pub(crate) scale: f32,
    /// From 0 to 1: how far it is whitened by a blow.
    pub(crate) flash: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Light {
    pub(crate) position: Vec3,
    pub(crate) radius: f32,
    pub(crate) color: Vec3,
}

/// Where a character was on screen, for turning a click into a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pickable {
    pub(crate) id: EntityId,
    /// The centre and the radius, in pixels.
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
}

pub struct Scene {
    pub(crate) camera: Camera,
    /// `None` shows the actors against a plain backdrop.
    pub(crate) layout: Option<Arc<Layout>>,
    pub(crate) tick: Tick,
    /// Drives what moves by itself, such as water. It starts again from 0 now and then.
    pub(crate) seconds: f32,
    pub(crate) actors: Vec<Actor>,
    /// Actors that can be seen through. They are drawn over all that is solid, and cast no shadow.
    pub(crate) spectres: Vec<Actor>,
    /// What stands in for the actors' shadows where there are no real ones.
    pub(crate) blobs: Shapes,
    /// Marks on the ground.
    pub(crate) decals: Shapes,
    pub(crate) particles: Shapes,
    /// The nearest first.
    pub(crate) lights: Vec<Light>,
    pub(crate) labels: Vec<Label>,
    pub(crate) pickables: Vec<Pickable>,
    pub(crate) crowd: u16,

    pub(crate) errors: Vec<HoldError>,
    pub(crate) regions: Vec<Region>,
}

impl Scene {
    /// The colours of [`Scene::color_bars`], from left to right.
    pub const BARS: [[u8; 3]; 8] = [
        [235, 235, 235],
        [191, 191, 0],
        [0, 191, 191],
        [0, 191, 0],
        [191, 0, 191],
        [191, 0, 0],
        [0, 0, 191],
        [16, 16, 16],
    ];

    /// What `viewpoint` shows at `now`; `None` if its seat is not in the replica.
    pub fn compose(
        replica: &Replica,
        viewpoint: &Viewpoint,
        now: std::time::Instant,
    ) -> Option<Self> {
        Self::compose_held(replica, viewpoint, now, Holding::Smooth, &mut Holds::default())
    }

    /// The same, with entities as they were at their last update. `holds` belongs to one view.
    pub fn compose_held(
        replica: &Replica,
        viewpoint: &Viewpoint,
        now: std::time::Instant,
        holding: Holding,
        holds: &mut Holds,
    ) -> Option<Self> {
        let (avatar, mirror) = replica.view(viewpoint.seat)?;
        let (moment, own_position) =
            (replica.shown_moment(now), avatar.shown_at(replica.beat_share(now)));
        if avatar.layout.zone().maze.is_some() {
            // Nothing predicts a runner, so its board is shown as early as it can be.
            let (board, size) = (avatar.arcade.at(moment.plus(0.5)), viewpoint.size);
            return Some(Self::of_mazes(
                &avatar.layout,
                board.as_slice(),
                size,
                clock_seconds(moment),
            ));
        }
        let feet = on_ground(&avatar.layout, own_position);
        let mut scene =
            Self::empty(Camera::following(feet, viewpoint.yaw, viewpoint.zoom, viewpoint.size));
        scene.layout = Some(avatar.layout.clone());
        scene.tick = moment.plus(0.5).tick;

        let stage = Stage {
            avatar,
            moment,
            own_position,
            target: viewpoint.target,
            flourish_ticks: holding.flourish_ticks(),
        };
        let mut cast = cast::select(&stage, mirror, &scene.camera);
        scene.errors = holds.apply(holding, &mut cast, (&stage, mirror, &scene.camera));
        (scene.seconds, scene.crowd) = (stage.clock_seconds(), cast.crowd);
        for (place, character) in cast.characters.iter().enumerate() {
            let is_dressed = place < cast::MOST_DRESSED;
            cast::add_character(&mut scene, &stage.of(character), character, is_dressed);
            effects::add_character_effects(&mut scene, &stage.of(character), character);
        }
        cast.missiles
            .iter()
            .for_each(|missile| effects::add_missile(&mut scene, &stage.of(missile), missile));
        cast.areas.iter().for_each(|area| effects::add_area(&mut scene, &stage.of(area), area));
        bodies::add(&mut scene, &stage, mirror);
        let captions = landmarks::add(&mut scene, &stage);
        labels::add(&mut scene, &stage, &cast.characters, captions);
        scene.lights.sort_by(|a, b| {
            a.position.distance_squared(feet).total_cmp(&b.position.distance_squared(feet))
        });
        Some(scene)
    }

    /// A test card.
    pub fn color_bars(size: Size) -> Self {
        let bar = size.to_vec2() / Vec2::new(Self::BARS.len() as f32, 1.0);
        let labels = Self::BARS.iter().zip(0..).map(|(color, place)| {
            let min = Vec2::X * bar.x * place as f32;
            Label::Box { min, max: min + bar, color: Color(*color) }
        });
        Self {
            labels: labels.collect(),
            ..Self::empty(Camera::following(Vec3::ZERO, 0.0, 0.5, size))
        }
    }

    /// One for each entity on screen but the player's own.
    pub fn errors(&self) -> &[HoldError] {
        &self.errors
    }

    /// Where the player and those in their fight are, the most important first.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions = self.regions.clone();
        regions.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        regions
    }

    /// How many models it shows of characters, their gear, villagers, missiles and bodies.
    pub fn actor_count(&self) -> usize {
        self.actors.len()
    }

    /// Whether `id` is among the characters that it shows.
    pub fn shows(&self, id: EntityId) -> bool {
        self.pickables.iter().any(|pickable| pickable.id == id)
    }

    pub(crate) fn empty(camera: Camera) -> Self {
        Self {
            camera,
            layout: None,
            tick: Tick::default(),
            seconds: 0.0,
            actors: Vec::new(),
            spectres: Vec::new(),
            blobs: Shapes::default(),
            decals: Shapes::default(),
            particles: Shapes::default(),
            lights: Vec::new(),
            labels: Vec::new(),
            pickables: Vec::new(),
            crowd: 0,

            errors: Vec::new(),
            regions: Vec::new(),
        }
    }
}

/// What every part of composing a scene needs to know.
#[derive(Clone, Copy)]
struct Stage<'a> {
    avatar: &'a Avatar,
    moment: Moment,
    own_position: Vec2,
    target: Option<EntityId>,
    /// Ticks between two moves of a damage number or a spark. `None` moves them in every frame.
    flourish_ticks: Option<u32>,
}

impl Stage<'_> {
    /// The stage at the moment that `seen` is shown at.
    fn of(&self, seen: &cast::Seen) -> Self {
        Self { moment: seen.moment, ..*self }
    }

    fn clock_seconds(&self) -> f32 {
        clock_seconds(self.moment)
    }

    fn pack(&self) -> &content::Pack {
        self.avatar.layout.pack()
    }

    fn seconds_since(&self, tick: Tick) -> f32 {
        self.moment.since(tick) * protocol::TICK_SECONDS
    }

    /// The age that a flourish from `tick` is shown at. It appears on time, and then moves in steps.
    fn flourish_seconds(&self, tick: Tick) -> f32 {
        let (seconds, now) = (self.seconds_since(tick), self.moment.tick);
        let Some(step) = self.flourish_ticks.filter(|_| seconds >= 0.0) else { return seconds };
        Tick(now.0 - now.0 % step).since(tick).max(0) as f32 * protocol::TICK_SECONDS
    }

    fn on_ground(&self, point: Vec2) -> Vec3 {
        on_ground(&self.avatar.layout, point)
    }
}

fn clock_seconds(moment: Moment) -> f32 {
    ((moment.tick.0 % (1 << 16)) as f32 + moment.fraction) * protocol::TICK_SECONDS
}

pub(crate) fn on_ground(layout: &Layout, point: Vec2) -> Vec3 {
    Vec3::new(point.x, layout.ground.height(point), point.y)
}
