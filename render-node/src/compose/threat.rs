//! What an entity means to the player: how near it is, how far it reaches, and whether it is about
//! to hit them.

use content::{Ref, Skill, SkillShape};
use glam::{Vec2, Vec3Swizzles};
use protocol::frame::{Conditions, EntityKind};
use replica::Entity;

use super::{
    SceneContext,
    arcode::{ArcodeSubject, AttackReach},
    characters::CharacterInfo,
    visibility::VisibleEntity,
};

/// Metres across which a missile or a blow touches a player.
const TOUCH_METRES: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Threat {
    pub(super) subject: ArcodeSubject,
    /// It can hit the player or be hit by them, once any cooldown has passed.
    pub(super) is_in_fight: bool,
    pub(super) is_about_to_hit: bool,
}

/// A character's reach with the actions that are `ready`, a bit for each.
pub(super) fn reach(entity: &Entity, context: &SceneContext, ready: u8) -> AttackReach {
    let skills: &[Ref<Skill>] = match entity.appearance.kind {
        _ if !entity.is_alive() => &[],
        EntityKind::Player { class } => &context.pack().classes[class].skills,
        EntityKind::Monster { monster } => &context.pack().monsters[monster].skills,
        EntityKind::Missile { .. } | EntityKind::Area { .. } => &[],
    };
    // Another player's level is not known, so to be safe their locked skills count.
    let is_own = entity.id == context.avatar.attached.entity;
    let unlocked = if is_own { context.avatar.hud().skills.into() } else { skills.len() };
    let ranges = skills.iter().take(unlocked).map(|skill| context.pack().skills[skill].reach());
    AttackReach::of(ranges, ready)
}

impl Threat {
    /// `players_range` is how far the player reaches when nothing is on cooldown.
    pub(super) fn of(visible: &VisibleEntity, context: &SceneContext, players_range: f32) -> Self {
        let entity = visible.entity;
        let towards_player = (context.own_position - visible.feet).xz();
        let distance = context.own_position.distance(visible.feet);
        let is_foe = context.avatar.is_foe(entity);
        let skill_entity = |radius, is_about_to_hit, is_in_fight| Self {
            subject: ArcodeSubject { is_character: false, distance, radius, width: radius * 2.0 },
            is_in_fight,
            is_about_to_hit,
        };
        match entity.appearance.kind {
            EntityKind::Missile { .. } => {
                let flight = Vec2::from(visible.radians.sin_cos());
                let is_coming = is_foe
                    && flight.dot(towards_player) > 0.0
                    && flight.perp_dot(towards_player).abs() <= TOUCH_METRES;
                skill_entity(TOUCH_METRES / 2.0, is_coming, is_coming)
            }
            EntityKind::Area { skill } => {
                let skill = &context.pack().skills[skill];
                let radius =
                    if let SkillShape::Circle { radius, .. } = skill.shape { radius } else { 0.0 };
                let covers_player = distance <= radius + TOUCH_METRES / 2.0;
                // Once it has struck, only its flames move.
                let is_coming = is_foe
                    && !skill.is_friendly()
                    && entity.status.conditions.has(Conditions::WARNING);
                skill_entity(radius, covers_player && is_coming, covers_player)
            }
            EntityKind::Player { .. } | EntityKind::Monster { .. } => {
                let body =
                    CharacterInfo::of(entity, context.pack()).map_or(0.0, |info| info.radius);
                let radius = reach(entity, context, entity.status.ready).largest();
                let range = reach(entity, context, u8::MAX).largest();
                let can_hit =
                    |range: f32| is_foe && range > 0.0 && distance <= range + TOUCH_METRES / 2.0;
                let is_after_player = entity.target == Some(context.avatar.attached.entity);
                let width = body * 2.0;
                Self {
                    subject: ArcodeSubject { is_character: true, distance, radius, width },
                    is_in_fight: can_hit(range)
                        || (entity.is_alive() && distance <= players_range + body),
                    is_about_to_hit: is_after_player && can_hit(radius),
                }
            }
        }
    }
}
