//! What an entity means to the player: how near it is, how far it reaches, and whether it is about
//! to hit them.

use content::{Ref, Shape, Skill};
use glam::{Vec2, Vec3Swizzles};
use protocol::frame::{Conditions, Kind};
use replica::Entity;

use super::{
    Stage,
    arcode::{Reach, Subject},
    cast::{Build, Seen},
};

/// Metres across which a missile or a blow touches a player.
const TOUCH_METRES: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Stakes {
    pub(super) subject: Subject,
    /// It can hit the player or be hit by them, once any cooldown has passed.
    pub(super) is_in_fight: bool,
    pub(super) is_about_to_hit: bool,
}

/// A character's reach with the actions that are `ready`, a bit for each.
pub(super) fn reach(entity: &Entity, stage: &Stage, ready: u8) -> Reach {
    let skills: &[Ref<Skill>] = match entity.appearance.kind {
        _ if !entity.is_alive() => &[],
        Kind::Player { class } => &stage.pack().classes[class].skills,
        Kind::Monster { monster } => &stage.pack().monsters[monster].skills,
        Kind::Missile { .. } | Kind::Area { .. } => &[],
    };
    // Another player's level is not known, so their locked skills count. That errs towards care.
    let is_own = entity.id == stage.avatar.attached.entity;
    let unlocked = if is_own { stage.avatar.hud().skills.into() } else { skills.len() };
    Reach::of(skills.iter().take(unlocked).map(|skill| stage.pack().skills[skill].reach()), ready)
}

impl Stakes {
    /// `players_range` is how far the player reaches when nothing is on cooldown.
    pub(super) fn of(seen: &Seen, stage: &Stage, players_range: f32) -> Self {
        let entity = seen.entity;
        let towards_player = stage.own_position - seen.feet.xz();
        let distance = towards_player.length();
        let is_foe = stage.avatar.is_foe(entity);
        let skill_entity = |radius, is_about_to_hit, is_in_fight| Self {
            subject: Subject { is_character: false, distance, radius, width: radius * 2.0 },
            is_in_fight,
            is_about_to_hit,
        };
        match entity.appearance.kind {
            Kind::Missile { .. } => {
                let flight = Vec2::from(seen.radians.sin_cos());
                let is_coming = is_foe
                    && flight.dot(towards_player) > 0.0
                    && flight.perp_dot(towards_player).abs() <= TOUCH_METRES;
                skill_entity(TOUCH_METRES / 2.0, is_coming, is_coming)
            }
            Kind::Area { skill } => {
                let skill = &stage.pack().skills[skill];
                let radius =
                    if let Shape::Circle { radius, .. } = skill.shape { radius } else { 0.0 };
                let covers_player = distance <= radius + TOUCH_METRES / 2.0;
                // Once it has struck, only its flames move.
                let is_coming = is_foe
                    && !skill.is_friendly()
                    && entity.status.conditions.has(Conditions::WARNING);
                skill_entity(radius, covers_player && is_coming, covers_player)
            }
            Kind::Player { .. } | Kind::Monster { .. } => {
                let body = Build::of(entity, stage.pack()).map_or(0.0, |build| build.radius);
                let radius = reach(entity, stage, entity.status.ready).largest();
                let range = reach(entity, stage, u8::MAX).largest();
                let can_hit =
                    |range: f32| is_foe && range > 0.0 && distance <= range + TOUCH_METRES / 2.0;
                let is_after_player = entity.target == Some(stage.avatar.attached.entity);
                Self {
                    subject: Subject { is_character: true, distance, radius, width: body * 2.0 },
                    is_in_fight: can_hit(range)
                        || (entity.is_alive() && distance <= players_range + body),
                    is_about_to_hit: is_after_player && can_hit(radius),
                }
            }
        }
    }
}
