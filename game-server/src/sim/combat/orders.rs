//! Hits that a script asks for. They are the pack's skills, and land as any others do.

use bevy_ecs::prelude::*;
use content::SkillShape;
use protocol::{
    EntityId, Facing, Point,
    frame::{Appearance, EntityKind},
    ticks_in,
};

use super::{areas::Area, hits::Hits};
use crate::sim::{
    characters::Stats,
    components::{Transform, Visual, ZoneContext},
    entity_ids::EntityIds,
    spatial_index::SpatialIndex,
};

/// Circles on one zone's ground, past which a script can add none.
const AREAS: usize = 1024;

/// Nobody is harmed in the safe area.
pub(crate) fn strike(
    world: &mut World,
    source: EntityId,
    skill: u8,
    victim: EntityId,
) -> Option<()> {
    let definition =
        world.resource::<ZoneContext>().pack().skills.items().get(usize::from(skill))?;
    let index = world.resource::<SpatialIndex>();
    index.get(source)?;
    let victim =
        index.get(victim).filter(|it| definition.is_friendly() || !it.is_protected)?.entity;
    world.resource_mut::<Hits>().strike(source, skill, victim);
    Some(())
}

pub(crate) fn blast(world: &mut World, source: EntityId, skill: u8, at: Point) -> Option<()> {
    let has_room = world.query::<&Area>().iter(world).len() < AREAS;
    let context = world.resource::<ZoneContext>();
    let caster = world.resource::<SpatialIndex>().get(source)?;
    let shape = context.pack().skills.items().get(usize::from(skill))?.shape;
    let SkillShape::Circle { delay, pulses, .. } = shape else { return None };
    let side = 0.0..context.layout.space.metres();
    let is_within = side.contains(&at.xz.x) && side.contains(&at.xz.y);
    let position = context.layout.resolve_near(at, caster.position);
    let stats = world.get::<Stats>(caster.entity).filter(|_| is_within && has_room)?;
    let area = Area::new(stats.allegiance(source, context), skill, ticks_in(delay), pulses);
    let visual = Visual(Appearance::plain(EntityKind::Area { skill }, stats.side, Some(source)));
    let id = world.resource_mut::<EntityIds>().allocate()?;
    world.spawn((id, area, Transform { position, facing: Facing::NORTH }, visual));
    Some(())
}
