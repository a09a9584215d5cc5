//! What a script can have of monsters.

use bevy_ecs::prelude::*;
use glam::Vec2;
use protocol::EntityId;

use super::ai::Ai;
use crate::sim::{components::ZoneContext, spatial_index::SpatialIndex};

/// Monsters of scripts' making in one zone.
const SUMMONED: usize = 200;

/// Gives a fighting monster a skill of its own to use, or a place to go to.
pub(crate) fn direct(
    world: &mut World,
    monster: EntityId,
    cast: Option<(u8, Option<EntityId>)>,
    goal: Option<Vec2>,
) -> Option<()> {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let entity = world.resource::<SpatialIndex>().get(monster)?.entity;
    let mut ai = world.get_mut::<Ai>(entity).filter(|ai| ai.fight_ticks > 0)?;
    if let Some((skill, target)) = cast {
        let slot = layout.pack().monsters[ai.kind]
            .skills
            .iter()
            .position(|known| known.index() == usize::from(skill))?;
        ai.cast = Some((slot as u8, target));
    }
    ai.goal = goal.filter(|goal| layout.terrain.is_free(*goal)).or(ai.goal);
    Some(())
}

/// Brings in a monster that stays for some ticks, and does not come back after death.
pub(crate) fn spawn_temporary(world: &mut World, kind: u8, home: Vec2, ticks: u16) -> Option<()> {
    let summoned =
        world.query::<&Ai>().iter(world).filter(|ai| ai.lifetime_ticks.is_some()).count();
    let context = world.resource::<ZoneContext>();
    let is_possible = usize::from(kind) < context.pack().monsters.ids().len()
        && context.layout.terrain.is_free(home);
    (is_possible && summoned < SUMMONED)
        .then(|| super::spawn(world, Ai::new(kind, home, Some(ticks))))?
}
