//! Using a skill.

use bevy_ecs::prelude::*;
use content::SkillShape;
use glam::Vec2;
use navigation::Cone;
use protocol::{
    Facing,
    frame::{Appearance, EntityKind},
    limits::LAG_COMPENSATION_TICKS,
    ticks_in,
};

use super::{areas::Area, hits::Hits, missiles::Missile};
use crate::sim::{
    characters::{CombatEvents, Control, Health, Skills, Stats, StatusEffects},
    components::{Transform, Visual, ZoneContext},
    entity_ids::{EntityIds, NetId},
    spatial_index::{SpatialIndex, TargetSearch},
};

/// The share of its range at which a circle falls when it has no target and is not aimed.
const BLIND_THROW: f32 = 0.5;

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
        let too_far = target
            .zip(seen_at)
            .is_some_and(|(target, at)| at.distance(centre) > skill.range + target.radius);
        if too_far && skill.range > 0.0 && !matches!(skill.shape, SkillShape::Cone { .. }) {
            events.out_of_range = true;
            continue;
        }
        let aimed = action.aim.map(|aim| aim.offset());
        let direction = (seen_at.map(|at| at - centre).or(aimed))
            .and_then(Vec2::try_normalize)
            .unwrap_or_else(|| transform.facing.direction());
        transform.facing = Facing::towards(direction);
        skills.cooldowns[usize::from(action.slot)] = ticks_in(skill.cooldown);
        let target = target.map(|target| target.id);
        events.used = Some((used, target));
        if target.is_some() && !friends && stats.is_player {
            health.combat_ticks = combat_ticks;
        }

        let visual = |kind| Visual(Appearance::plain(kind, stats.side, Some(id)));
        match skill.shape {
            SkillShape::Cone { degrees } => {
                let cone = Cone::new(centre, direction, skill.range, degrees);
                let search =
                    TargetSearch { centre, radius: skill.range, rewind, allegiance, friends };
                hits.strike_area(&index, search, used, |at, radius| cone.touches(at, radius));
            }
            SkillShape::Missile { speed } => {
                let missile =
                    Missile::new(allegiance, used, target, direction * speed, skill.range);
                let parts = (missile, *transform, visual(EntityKind::Missile { skill: used }));
                entity_ids.allocate().map(|id| commands.spawn((id, parts)).id());
            }
            SkillShape::Circle { delay, pulses, .. } => {
                let throw =
                    aimed.map_or(skill.range * BLIND_THROW, |at| at.length().min(skill.range));
                let edge = Vec2::splat(context.layout.terrain.metres() - 0.1);
                let position = match seen_at {
                    Some(at) if skill.range > 0.0 => at,
                    _ if friends => centre,
                    _ => (centre + direction * throw).clamp(Vec2::ZERO, edge),
                };
                let area = Area::new(allegiance, used, ticks_in(delay), pulses);
                let transform = Transform { position, ..*transform };
                let parts = (area, transform, visual(EntityKind::Area { skill: used }));
                entity_ids.allocate().map(|id| commands.spawn((id, parts)).id());
            }
        }
    }
}
