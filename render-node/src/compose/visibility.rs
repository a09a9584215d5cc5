//! Which entities are in a scene: frustum culling, and then a limit by priority.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use navigation::EYE_METRES;
use protocol::{
    cost::CROWD_METRES,
    frame::{Conditions, EntityKind},
    limits::VIEW_METRES,
};
use renderer::scene::Camera;
use replica::{Entity, TickTime};

use super::{SceneContext, camera::is_hidden};

/// What one view draws at most, so that a frame's cost is bounded in any crowd.
const MOST_CHARACTERS: usize = 64;
const MOST_MISSILES: usize = 32;
const MOST_AREAS: usize = 12;

/// How long a corpse lies, and how long it then takes to sink away.
const CORPSE_SECONDS: f32 = 3.5;
const SINKING_SECONDS: f32 = 0.8;

/// An entity at its position in this scene.
#[derive(Clone, Copy)]
pub(super) struct VisibleEntity<'a> {
    pub(super) entity: &'a Entity,
    pub(super) feet: Vec3,
    pub(super) radians: f32,
    pub(super) is_own: bool,
    /// Behind a wall or a floor, where it has no label and cannot be clicked.
    pub(super) is_hidden: bool,
    /// The time that it is shown at, which is earlier than the scene's while it is held.
    pub(super) time: TickTime,
    /// From 0 to 1: how much it deserves the encoder's care.
    pub(super) importance: f32,
    /// Its priority tier, and then its distance. Smaller matters more.
    pub(super) rank: (u8, u32),
}

/// Each list has the most important first.
#[derive(Default)]
pub(super) struct VisibleSet<'a> {
    pub(super) characters: Vec<VisibleEntity<'a>>,
    pub(super) missiles: Vec<VisibleEntity<'a>>,
    pub(super) areas: Vec<VisibleEntity<'a>>,
    /// The characters near the player, in the picture or not.
    pub(super) crowd: u16,
    /// The characters in the picture, drawn or not.
    pub(super) in_view: usize,
}

impl<'a> VisibleSet<'a> {
    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut VisibleEntity<'a>> {
        self.characters.iter_mut().chain(&mut self.missiles).chain(&mut self.areas)
    }
}

/// The player, their target, bosses and whatever attacks them come first, and then the nearest.
pub(super) fn select<'a>(context: &SceneContext<'a>, camera: &Camera) -> VisibleSet<'a> {
    let own = context.avatar.attached.entity;
    let mut set = VisibleSet::default();
    for entity in context.zone.near(context.own_position, VIEW_METRES * 1.25) {
        let kind = entity.appearance.kind;
        let is_own = entity.id == own;
        let is_absent = match kind.is_character() {
            true => entity.status.health == 0 && !is_own && sunk(entity, context) >= 1.0,
            false => context.seconds_since(entity.appeared) < 0.0,
        };
        if is_absent || entity.gone.is_some_and(|gone| context.seconds_since(gone) >= 0.0) {
            continue;
        }
        let (feet, radians) =
            if is_own { own_pose(entity, context) } else { entity.pose_at(context.time) };
        let distance_squared = feet.distance_squared(context.own_position);
        let is_near = kind.is_character() && distance_squared <= CROWD_METRES.powi(2);
        set.crowd = set.crowd.saturating_add(is_near.into());
        let margin = if matches!(kind, EntityKind::Area { .. }) { 9.0 } else { 4.5 };
        if camera.visible_depth(feet + Vec3::Y, margin).is_none() {
            continue;
        }
        let attacks_player =
            entity.target == Some(own) && entity.status.conditions.has(Conditions::IN_COMBAT);
        let tier = match kind {
            _ if is_own => 0,
            _ if Some(entity.id) == context.target || entity.appearance.caster == Some(own) => 1,
            EntityKind::Monster { monster } if context.pack().monsters[monster].boss => 1,
            _ if attacks_player => 2,
            _ if kind.is_character() && !entity.is_alive() => 4,
            _ => 3,
        };
        let rank = (tier, distance_squared.to_bits());
        let list = match kind {
            EntityKind::Missile { .. } => &mut set.missiles,
            EntityKind::Area { .. } => &mut set.areas,
            EntityKind::Player { .. } | EntityKind::Monster { .. } => &mut set.characters,
        };
        let importance = f32::from(is_own);
        let time = context.time;
        list.push(VisibleEntity {
            entity,
            feet,
            radians,
            is_own,
            is_hidden: false,
            time,
            importance,
            rank,
        });
    }
    set.in_view = set.characters.len();
    for (list, most) in [
        (&mut set.characters, MOST_CHARACTERS),
        (&mut set.missiles, MOST_MISSILES),
        (&mut set.areas, MOST_AREAS),
    ] {
        list.sort_unstable_by_key(|visible| (visible.rank, visible.entity.id));
        list.truncate(most);
    }
    for character in set.characters.iter_mut().filter(|character| !character.is_own) {
        character.is_hidden =
            is_hidden(&context.avatar.layout, camera, character.feet + Vec3::Y * EYE_METRES);
    }
    set
}

/// The player's own character is where it is predicted to be, and faces where it is steered.
fn own_pose(entity: &Entity, context: &SceneContext) -> (Vec3, f32) {
    let heading = context.avatar.heading.direction();
    let (_, known) = entity.pose_at(context.time);
    if heading == Vec2::ZERO || !entity.is_alive() || context.avatar.hud().stunned {
        return (context.own_position, entity.facing().radians());
    }
    // Meeting the world's older facing part-way turns the character over a few frames.
    let turn = (heading.x.atan2(heading.y) - known + PI).rem_euclid(TAU) - PI;
    (context.own_position, known + turn * 0.7)
}

/// From 0 to 1: how far a corpse has sunk away.
pub(super) fn sunk(entity: &Entity, context: &SceneContext) -> f32 {
    entity.died.map_or(1.0, |died| {
        ((context.seconds_since(died) - CORPSE_SECONDS) / SINKING_SECONDS).clamp(0.0, 1.0)
    })
}
