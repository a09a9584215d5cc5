//! Composing what one player sees at one moment, for the renderer.
//!
//! A scene is a function of a snapshot and a viewpoint. Animation and particles follow from how long
//! ago something happened, so a view keeps no state that a migration would lose.

mod arcode;
mod bodies;
mod cast;
mod effects;
mod holding;
mod labels;
mod landmarks;
mod maze;
mod stakes;
#[cfg(test)]
mod tests;

use std::time::Instant;

use codec::Region;
use glam::{Vec2, Vec3};
use protocol::{EntityId, Seat, Size, Tick, ZoneId};
use renderer::scene::{Camera, Scene, on_ground};
use replica::{Avatar, Moment, Snapshot};

pub(crate) use self::labels::LABEL_METRES;
pub use self::{
    arcode::{bitrate_deficit, standard_bitrate},
    holding::{Extras, HoldError, Holding, Holds},
    maze::compose_mazes,
};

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

/// Where a character was on screen, for turning a click into a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pickable {
    pub(crate) id: EntityId,
    /// The centre and the radius, in pixels.
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CharacterCounts {
    /// Within the frustum.
    pub in_view: usize,
    pub drawn: usize,
}

/// A scene, and what was learnt in composing it.
pub struct Composition {
    pub scene: Scene,
    pub(crate) tick: Tick,
    pub(crate) pickables: Vec<Pickable>,
    /// The characters near the player, in the picture or not.
    pub(crate) crowd: u16,
    pub characters: CharacterCounts,
    /// One for each entity on screen but the player's own.
    pub errors: Vec<HoldError>,
    /// Where the player and those in their fight are, the most important first.
    pub regions: Vec<Region>,
}

impl From<Scene> for Composition {
    fn from(scene: Scene) -> Self {
        Self {
            scene,
            tick: Tick::default(),
            pickables: Vec::new(),
            crowd: 0,
            characters: CharacterCounts::default(),
            errors: Vec::new(),
            regions: Vec::new(),
        }
    }
}

impl Composition {
    /// Whether `id` is among the characters that it shows.
    pub fn shows(&self, id: EntityId) -> bool {
        self.pickables.iter().any(|pickable| pickable.id == id)
    }
}

/// What `viewpoint` shows at `now`, with each entity as it was at its last update. `holds` belongs
/// to one view. `None` if the seat is not in the snapshot.
pub fn compose(
    snapshot: &Snapshot,
    viewpoint: &Viewpoint,
    now: Instant,
    holding: Holding,
    holds: &mut Holds,
) -> Option<Composition> {
    let (avatar, mirror) = snapshot.view(viewpoint.seat)?;
    let moment = snapshot.shown_moment(now);
    if avatar.layout.zone().maze.is_some() {
        // Nothing predicts a runner, so its board is shown as early as it can be.
        let board = avatar.arcade.at(moment.plus(0.5));
        let seconds = clock_seconds(moment);
        return Some(
            compose_mazes(&avatar.layout, board.as_slice(), viewpoint.size, seconds).into(),
        );
    }
    let stage = Stage {
        avatar,
        moment,
        own_position: avatar.shown_at(snapshot.beat_share(now)),
        target: viewpoint.target,
        flourish_ticks: holding.flourish_ticks(),
    };
    let feet = stage.on_ground(stage.own_position);
    let camera = Camera::following(feet, viewpoint.yaw, viewpoint.zoom, viewpoint.size);
    let mut cast = cast::select(&stage, mirror, &camera);
    let errors = holds.apply(holding, &mut cast, (&stage, mirror, &camera));
    let scene = Scene {
        layout: Some(avatar.layout.clone()),
        seconds: stage.clock_seconds(),
        ..Scene::empty(camera)
    };
    let tick = moment.plus(0.5).tick;
    let characters = CharacterCounts { in_view: cast.in_view, drawn: cast.characters.len() };
    let mut composition =
        Composition { tick, crowd: cast.crowd, characters, errors, ..scene.into() };

    for (place, character) in cast.characters.iter().enumerate() {
        let is_dressed = place < cast::MOST_DRESSED;
        cast::add_character(&mut composition, &stage.of(character), character, is_dressed);
        effects::add_character_effects(&mut composition.scene, &stage.of(character), character);
    }
    let scene = &mut composition.scene;
    for missile in &cast.missiles {
        effects::add_missile(scene, &stage.of(missile), missile);
    }
    for area in &cast.areas {
        effects::add_area(scene, &stage.of(area), area);
    }
    bodies::add(scene, &stage, mirror);
    let captions = landmarks::add(scene, &stage);
    labels::add(scene, &stage, &cast.characters, captions);
    scene.lights.sort_by_key(|light| light.position.distance_squared(feet).to_bits());
    composition.regions.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    Some(composition)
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
        let seconds = self.seconds_since(tick);
        let now = self.moment.tick;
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
