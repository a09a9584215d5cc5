//! Using a skill.

use bevy_ecs::prelude::*;
use content::{SkillShape, ZoneLayout};
use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::{Cone, EYE_METRES, at_height};
use protocol::{
    Facing,
    frame::{Appearance, EntityKind},
    limits::LAG_COMPENSATION_TICKS,
    ticks_in,
};

use super::{areas::Area, hits::Hits, missiles::Missile};
use crate::sim::{
    characters::{CombatEvents, Control, Health, Refusal, Skills, Stats, StatusEffects},
    components::{Transform, Visual, ZoneContext},
    entity_ids::{EntityIds, NetId},
    spatial_index::{SpatialIndex, TargetSearch},
};

/// The share of its range at which a circle falls when it has no target and is not aimed.
const BLIND_THROW: f32 = 0.5;

/// A circle that is thrown at a wall falls this far short of it, and at most this far down.
const REBOUND_METRES: f32 = 0.3;
const DROP_METRES: f32 = 30.0;

type CasterQuery<'a> = (
    &'a Control,
    &'a NetId,
    &'a Stats,
    &'a StatusEffects,
    &'a mut Health,
    &'a mut Transform,
    &'a mut Skills,
    &'a mut CombatEvents,
);

/// Starts each character's action, with lag compensation: targets are rewound to the tick that it saw.
pub(crate) fn use_skills(
    mut commands: Commands,
    context: Res<ZoneContext>,
    index: Res<SpatialIndex>,
    mut entity_ids: ResMut<EntityIds>,
    mut hits: ResMut<Hits>,
    mut characters: Query<CasterQuery>,
) {
    let space = &*context.layout.space;
    let combat_ticks = ticks_in(context.pack().rules.combat_timeout);
    for (control, &NetId(id), stats, effects, mut health, mut transform, mut skills, mut events) in
        &mut characters
    {
        let can_act = health.is_alive() && effects.stun_ticks == 0;
        let Some(action) = control.action.filter(|_| can_act) else { continue };
        let Some(used) = skills.ready(action.slot) else { continue };
        let skill = &context.pack().skills[used];
        let centre = transform.position;
        let friends = skill.is_friendly();
        let allegiance = stats.allegiance(id, &context);
        let rewind =
            context.tick.since(action.seen).clamp(0, LAG_COMPENSATION_TICKS as i32) as usize;

        let target = action.target.and_then(|target| index.get(target));
        let target = target.filter(|target| {
            target.id != id && !target.is_protected && allegiance.is_friend(target) == friends
        });
        let seen_at = target.map(|target| index.past_position(target, rewind));
        let is_thrown = skill.range > 0.0 && !matches!(skill.shape, SkillShape::Cone { .. });
        events.refusal = match target.zip(seen_at).filter(|_| is_thrown) {
            Some((target, at)) if at.distance(centre) > skill.range + target.radius => {
                Some(Refusal::OutOfRange)
            }
            Some((_, at)) if !space.is_in_sight(centre, at) => Some(Refusal::OutOfSight),
            _ => None,
        };
        if events.refusal.is_some() {
            continue;
        }
        let aimed = action.aim.map(|aim| aim.offset());
        let direction = (seen_at.map(|at| at - centre).or(aimed))
            .and_then(|offset| offset.xz().try_normalize())
            .unwrap_or_else(|| transform.facing.direction());
        transform.facing = Facing::towards(direction);
        skills.cooldowns[usize::from(action.slot)] = ticks_in(skill.cooldown);
        let target = target.map(|target| target.id);
        events.used = Some((used, target));
        if target.is_some() && !friends && stats.is_player {
            health.combat_ticks = combat_ticks;
        }

        // Where it is aimed, or else the floor that is so far ahead.
        let pointed = |metres: f32| {
            let ahead = centre.xz() + direction * metres;
            aimed.unwrap_or_else(|| {
                at_height(ahead, context.layout.floor_height(ahead, centre)) - centre
            })
        };
        let visual = |kind| Visual(Appearance::plain(kind, stats.side, Some(id)));
        match skill.shape {
            SkillShape::Cone { degrees } => {
                let cone = Cone::new(centre, direction, skill.range, degrees);
                let search =
                    TargetSearch { centre, radius: skill.range, rewind, allegiance, friends };
                hits.strike_area(&index, space, search, used, |at, radius| {
                    cone.touches(at, radius)
                });
            }
            SkillShape::Missile { speed } => {
                let offset = seen_at.map_or_else(|| pointed(skill.range), |at| at - centre);
                let velocity = offset.normalize_or(at_height(direction, 0.0)) * speed;
                let missile = Missile::new(allegiance, used, target, velocity, skill.range);
                let parts = (missile, *transform, visual(EntityKind::Missile { skill: used }));
                entity_ids.allocate().map(|id| commands.spawn((id, parts)).id());
            }
            SkillShape::Circle { delay, pulses, .. } => {
                let position = match seen_at {
                    Some(at) if skill.range > 0.0 => at,
                    _ if friends => centre,
                    _ => throw(
                        &context.layout,
                        centre,
                        pointed(skill.range * BLIND_THROW).clamp_length_max(skill.range),
                    ),
                };
                let floor = space.floor_below(position + Vec3::Y * EYE_METRES, DROP_METRES);
                let position = floor.map_or(position, |floor| floor.point);
                let area = Area::new(allegiance, used, ticks_in(delay), pulses);
                let transform = Transform { position, ..*transform };
                let parts = (area, transform, visual(EntityKind::Area { skill: used }));
                entity_ids.allocate().map(|id| commands.spawn((id, parts)).id());
            }
        }
    }
}

/// How far something that is thrown by `offset` gets, before a wall or the zone's edge.
fn throw(layout: &ZoneLayout, from: Vec3, offset: Vec3) -> Vec3 {
    let eye = Vec3::Y * EYE_METRES;
    let wall = layout.space.cast_ray(from + eye, from + offset + eye);
    let end =
        wall.map_or(from + offset, |wall| (wall.point - eye).move_towards(from, REBOUND_METRES));
    at_height(end.xz().clamp(Vec2::ZERO, Vec2::splat(layout.space.metres() - 0.1)), end.y)
}
