//! Arrows and bolts in flight.

use bevy_ecs::prelude::*;
use glam::Vec2;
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

/// A missile with a target follows it over any obstacle, since the hit was judged when it was
/// loosed. One without flies straight, until it meets a foe or an obstacle.
#[derive(Component)]
pub(crate) struct Missile {
    allegiance: Allegiance,
    skill: u8,
    target: Option<EntityId>,
    /// Metres a tick.
    stride: Vec2,
    metres_left: f32,
}

impl Missile {
    pub(super) fn new(
        allegiance: Allegiance,
        skill: u8,
        target: Option<EntityId>,
        velocity: Vec2,
        range: f32,
    ) -> Self {
        let metres_left = if target.is_some() { range * PURSUIT } else { range };
        Self { allegiance, skill, target, stride: velocity * TICK_SECONDS, metres_left }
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
    let terrain = &context.layout.terrain;
    for (entity, id, mut missile, mut transform) in &mut missiles {
        let stride = missile.stride.length();
        let (victim, stopped) = match missile.target.map(|target| index.get(target)) {
            Some(Some(target)) => {
                let offset = target.position - transform.position;
                missile.stride = offset.normalize_or(Vec2::Y) * stride;
                transform.facing = Facing::towards(offset);
                ((offset.length() <= stride + target.radius).then_some(*target), false)
            }
            Some(None) => (None, true),
            None if context.pack().skills[missile.skill].is_friendly() => (None, true),
            None => {
                let halfway = transform.position + missile.stride / 2.0;
                let foe = index.nearest_foe(halfway, stride / 2.0, missile.allegiance);
                (foe, !terrain.is_free(transform.position + missile.stride))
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
