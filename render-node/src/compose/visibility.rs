//! Which entities are in a scene: frustum culling, and then a limit by priority.

use std::f32::consts::{PI, TAU};

use content::SkillShape;
use glam::{FloatExt, Vec2, Vec3};
use protocol::{
    TICK_SECONDS,
    cost::CROWD_METRES,
    frame::{Conditions, EntityKind},
    limits::VIEW_METRES,
};
use renderer::scene::{Camera, Crowd};
use replica::{Entity, TickTime};

use super::SceneContext;

/// What one view composes itself at most, so that its cost is bounded in any crowd. Those who see far
/// have the other characters from the shared crowd.
const MOST_CHARACTERS: usize = Crowd::MOST_REPLACED;
const MOST_MISSILES: usize = 32;
const MOST_AREAS: usize = 12;

/// How far from the player those are. The near ring reaches at least most of the way.
pub(super) const NEAR_METRES: f32 = VIEW_METRES * 1.25;

/// Characters, missiles and areas that stand out with all their effects and labels, besides those that
/// concern the player. The more characters there are, the fewer: down to the second.
const STANDING_OUT: [[usize; 2]; 3] = [[24, 5], [32, 10], [6, 2]];

/// The characters in view at which that begins, and at which it ends.
const CROWDED: [f32; 2] = [24.0, 80.0];

/// The lowest priority tier that concerns the player.
const CONCERNS_PLAYER: u8 = 2;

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
    /// Whether it has all its effects and labels.
    pub(super) stands_out: bool,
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
    /// Metres from the player to the first character in the picture that was left out.
    pub(super) left_out_metres: Option<f32>,
}

impl<'a> VisibleSet<'a> {
    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut VisibleEntity<'a>> {
        self.characters.iter_mut().chain(&mut self.missiles).chain(&mut self.areas)
    }
}

/// The player, their target, bosses, their party and whatever attacks them come first, and then the nearest.
pub(super) fn select<'a>(context: &SceneContext<'a>, camera: &Camera) -> VisibleSet<'a> {
    let own = context.avatar.attached.entity;
    let mut set = VisibleSet::default();
    for entity in context.zone.near(context.own_position, NEAR_METRES) {
        let kind = entity.appearance.kind;
        let is_own = entity.id == own;
        if !(is_present(entity, context.time) || is_own && entity.gone.is_none()) {
            continue;
        }
        // Only those that are kept are interpolated.
        let feet = if is_own { context.own_position } else { entity.position() };
        let distance_squared = feet.distance_squared(context.own_position);
        let is_near = kind.is_character() && distance_squared <= CROWD_METRES.powi(2);
        set.crowd = set.crowd.saturating_add(is_near.into());
        let margin = if matches!(kind, EntityKind::Area { .. }) { 9.0 } else { 4.5 };
        if camera.visible_depth(feet + Vec3::Y, margin).is_none() {
            continue;
        }
        let attacks_player =
            entity.target == Some(own) && entity.status.conditions.has(Conditions::IN_COMBAT);
        let party = context.avatar.hud().party;
        let is_in_party = party.is_some() && entity.appearance.party == party;
        let threatens = |skill: u8| match context.pack().skills[skill].shape {
            SkillShape::Circle { radius, .. } => {
                distance_squared <= (radius + 1.0).powi(2)
                    && entity.status.conditions.has(Conditions::WARNING)
                    && context.avatar.is_foe(entity)
            }
            _ => false,
        };
        let tier = match kind {
            _ if is_own => 0,
            _ if Some(entity.id) == context.target || entity.appearance.caster == Some(own) => 1,
            EntityKind::Monster { monster } if context.pack().monsters[monster].boss => 1,
            _ if attacks_player || is_in_party => CONCERNS_PLAYER,
            EntityKind::Area { skill } if threatens(skill) => CONCERNS_PLAYER,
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
            radians: 0.0,
            is_own,
            is_hidden: false,
            stands_out: true,
            time,
            importance,
            rank,
        });
    }
    let [few, many] = CROWDED;
    let crowding = ((set.characters.len() as f32 - few) / (many - few)).clamp(0.0, 1.0);
    let lists = [&mut set.characters, &mut set.missiles, &mut set.areas];
    for ((list, most), [at_ease, crowded]) in
        lists.into_iter().zip([MOST_CHARACTERS, MOST_MISSILES, MOST_AREAS]).zip(STANDING_OUT)
    {
        let order = |visible: &VisibleEntity| (visible.rank, visible.entity.id);
        if list.len() > most {
            let (_, left_out, _) = list.select_nth_unstable_by_key(most, order);
            if left_out.entity.appearance.kind.is_character() {
                set.left_out_metres = Some(left_out.feet.distance(context.own_position));
            }
            list.truncate(most);
        }
        list.sort_unstable_by_key(order);
        let others = (at_ease as f32).lerp(crowded as f32, crowding) as usize;
        let concerning = list.partition_point(|visible| visible.rank.0 <= CONCERNS_PLAYER);
        for (position, visible) in list.iter_mut().enumerate() {
            visible.stands_out = position < concerning + others;
            (visible.feet, visible.radians) = match visible.is_own {
                true => own_pose(visible.entity, context),
                false => visible.entity.pose_at(context.time),
            };
        }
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

/// Whether it has come, and has neither gone nor sunk away.
#[inline]
pub(super) fn is_present(entity: &Entity, time: TickTime) -> bool {
    let has_gone = entity.gone.is_some_and(|gone| time.since(gone) >= 0.0);
    !has_gone
        && match entity.appearance.kind.is_character() {
            true => sunk(entity, time) < 1.0,
            false => time.since(entity.appeared) >= 0.0,
        }
}

/// From 0 to 1: how far a character has sunk away as a corpse.
#[inline]
pub(super) fn sunk(entity: &Entity, time: TickTime) -> f32 {
    let since = |died| (time.since(died) * TICK_SECONDS - CORPSE_SECONDS) / SINKING_SECONDS;
    if entity.status.health > 0 { 0.0 } else { entity.died.map_or(1.0, since).clamp(0.0, 1.0) }
}
