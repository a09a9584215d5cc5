//! Using a skill.

use bevy_ecs::prelude::*;
use content::Shape;
use navigation::Cone;
use protocol::{
    Facing,
    frame::{Appearance, Kind},
    limits::REWIND_TICKS,
    ticks_in,
};

use super::{Area, Blows, missiles::Missile};
use crate::{
    characters::{Afflictions, Deeds, Health, Nature, Skills, Will},
    zone::{Body, Id, Index, Looks, Roster, Setting},
};

/// The share of its range at which a circle falls when it has no target and is not aimed.
const BLIND_THROW: f32 = 0.5;

type Caster<'a> = (
    &'a Will,
    &'a Id,
    &'a Nature,
    &'a Afflictions,
    &'a mut Health,
    &'a mut Body,
    &'a mut Skills,
    &'a mut Deeds,
);

/// Starts each character's action, judged by where its targets were when it saw them.
pub(crate) fn use_skills(
    mut commands: Commands,
    (setting, index): (Res<Setting>, Res<Index>),
    (mut roster, mut blows): (ResMut<Roster>, ResMut<Blows>),
    mut characters: Query<Caster>,
) {
    let combat_ticks = ticks_in(setting.pack().rules.combat_timeout);
    for (will, &Id(id), nature, afflictions, mut health, mut body, mut skills, mut deeds) in
        &mut characters
    {
        let Some(action) = will.action.filter(|_| health.is_alive() && afflictions.stun_ticks == 0)
        else {
            continue;
        };
        let Some(skill_index) = skills.ready(action.slot) else { continue };
        let skill = &setting.pack().skills[skill_index];
        let allegiance = nature.allegiance(id, &setting);
        let rewind = setting.tick.since(action.seen).clamp(0, REWIND_TICKS as i32) as usize;

        let target = action.target.and_then(|target| index.get(target));
        let target = target.filter(|target| {
            target.id != id
                && !target.is_sheltered
                && allegiance.is_friend(target) == skill.is_friendly()
        });
        let seen_at = target.map(|target| index.past_position(target, rewind));
        let too_far = target
            .zip(seen_at)
            .is_some_and(|(target, at)| at.distance(body.position) > skill.range + target.radius);
        if too_far && skill.range > 0.0 && !matches!(skill.shape, Shape::Cone { .. }) {
            deeds.out_of_range = true;
            continue;
        }
        let aimed = action.aim.map(|aim| aim.offset());
        let direction = (seen_at.map(|at| at - body.position).or(aimed))
            .and_then(glam::Vec2::try_normalize)
            .unwrap_or_else(|| body.facing.direction());
        body.facing = Facing::towards(direction);
        skills.cooldowns[usize::from(action.slot)] = ticks_in(skill.cooldown);
        deeds.used = Some((skill_index, target.map(|target| target.id)));
        if target.is_some() && !skill.is_friendly() && nature.is_player {
            health.combat_ticks = combat_ticks;
        }

        let looks = |kind| Looks(Appearance::plain(kind, nature.side, Some(id)));
        match skill.shape {
            Shape::Cone { degrees } => {
                let cone = Cone::new(body.position, direction, skill.range, degrees);
                let mut sweep = blows.sweep(id, skill_index, body.position);
                index.around(
                    (body.position, skill.range),
                    rewind,
                    (allegiance, skill.is_friendly()),
                    |victim, at| {
                        if cone.touches(at, victim.radius) {
                            sweep.consider(victim, at);
                        }
                    },
                );
                sweep.strike();
            }
            Shape::Missile { speed } => {
                let missile = Missile::new(
                    allegiance,
                    skill_index,
                    target.map(|target| target.id),
                    direction * speed,
                    skill.range,
                );
                let parts = (missile, *body, looks(Kind::Missile { skill: skill_index }));
                roster.enrol().map(|id| commands.spawn((id, parts)).id());
            }
            Shape::Circle { delay, pulses, .. } => {
                let throw =
                    aimed.map_or(skill.range * BLIND_THROW, |at| at.length().min(skill.range));
                let position = match seen_at {
                    Some(at) if skill.range > 0.0 => at,
                    _ if skill.is_friendly() => body.position,
                    _ => (body.position + direction * throw).clamp(
                        glam::Vec2::ZERO,
                        glam::Vec2::splat(setting.layout.terrain.metres() - 0.1),
                    ),
                };
                let area = Area::new(allegiance, skill_index, ticks_in(delay), pulses);
                let parts =
                    (area, Body { position, ..*body }, looks(Kind::Area { skill: skill_index }));
                roster.enrol().map(|id| commands.spawn((id, parts)).id());
            }
        }
    }
}
