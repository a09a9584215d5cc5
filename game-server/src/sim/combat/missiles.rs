//! Arrows and bolts in flight.

use bevy_ecs::prelude::*;
use glam::{Vec3, Vec3Swizzles};
use navigation::Space;
use protocol::{EntityId, Facing, TICK_SECONDS};

use super::hits::Hits;
use crate::sim::{
    characters::Allegiance,
    components::{Transform, ZoneContext},
    entity_ids::{EntityIds, NetId},
    spatial_index::SpatialIndex,
};

/// How many times its range a missile follows a target that runs away.
const PURSUIT: f32 = 2.0;

/// Strides that one ray clears. A missile that follows a runner strays from it by centimetres.
const LOOK_AHEAD: u8 = 4;

/// A missile with a target follows it, and one without flies straight at whoever is in its way. Walls
/// and the ground stop both. Its position is that of feet whose eyes it would be level with.
#[derive(Component)]
pub(crate) struct Missile {
    allegiance: Allegiance,
    skill: u8,
    target: Option<EntityId>,
    /// Metres a tick.
    stride: Vec3,
    metres_left: f32,
    /// Those ahead that are known to meet nothing.
    clear_strides: u8,
}

impl Missile {
    pub(super) fn new(
        allegiance: Allegiance,
        skill: u8,
        target: Option<EntityId>,
        velocity: Vec3,
        range: f32,
    ) -> Self {
        let metres_left = if target.is_some() { range * PURSUIT } else { range };
        Self {
            allegiance,
            skill,
            target,
            stride: velocity * TICK_SECONDS,
            metres_left,
            clear_strides: 0,
        }
    }

    /// Whether its next stride from `position` meets something. It has `metres` to go.
    fn is_stopped(&mut self, space: &Space, position: Vec3, metres: f32) -> bool {
        if self.clear_strides == 0 {
            let strides = ((metres / self.stride.length()) as u8).clamp(1, LOOK_AHEAD);
            let is_clear = |strides: &u8| {
                space.is_in_sight(position, position + self.stride * f32::from(*strides))
            };
            self.clear_strides = [strides, 1].into_iter().find(is_clear).unwrap_or(0);
        }
        self.clear_strides.checked_sub(1).inspect(|left| self.clear_strides = *left).is_none()
    }
}

pub(crate) fn fly_missiles(
    mut commands: Commands,
    context: Res<ZoneContext>,
    index: Res<SpatialIndex>,
    mut entity_ids: ResMut<EntityIds>,
    mut hits: ResMut<Hits>,
    mut missiles: Query<(Entity, &NetId, &mut Missile, &mut Transform)>,
) {
    let space = &*context.layout.space;
    for (entity, id, mut missile, mut transform) in &mut missiles {
        let stride = missile.stride.length();
        let (victim, stopped) = match missile.target.map(|target| index.get(target)) {
            Some(Some(target)) => {
                let offset = target.position - transform.position;
                missile.stride = offset.normalize_or(Vec3::Z) * stride;
                transform.facing = Facing::towards(offset.xz());
                let arrives = offset.length() <= stride + target.radius;
                let stopped = match arrives {
                    true => !space.is_in_sight(transform.position, target.position),
                    false => missile.is_stopped(space, transform.position, offset.length()),
                };
                ((arrives && !stopped).then_some(*target), stopped)
            }
            Some(None) => (None, true),
            None if context.pack().skills[missile.skill].is_friendly() => (None, true),
            None => {
                let next = transform.position + missile.stride;
                let halfway = transform.position.midpoint(next);
                let foe = index.nearest_foe(space, halfway, stride / 2.0, missile.allegiance);
                let is_inside =
                    next.xz().min_element() >= 0.0 && next.xz().max_element() < space.metres();
                let foe = foe.filter(|_| space.is_in_sight(transform.position, halfway));
                (foe, !is_inside || missile.is_stopped(space, transform.position, f32::INFINITY))
            }
        };
        missile.metres_left -= stride;
        if let Some(victim) = victim {
            hits.strike(missile.allegiance.caster, missile.skill, victim.entity);
        }
        if victim.is_some() || stopped || missile.metres_left < 0.0 {
            entity_ids.release(*id);
            commands.entity(entity).despawn();
        } else {
            transform.position += missile.stride;
        }
    }
}
