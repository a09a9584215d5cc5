//! What a script can have of monsters.

use bevy_ecs::prelude::*;
use glam::Vec2;
use protocol::EntityId;

use super::Mind;
use crate::zone::{Index, Setting};

/// Monsters of scripts' making in one zone.
const SUMMONED: usize = 200;

/// Gives a fighting monster a skill of its own to use, or a place to go to.
pub(crate) fn direct(
    world: &mut World,
    monster: EntityId,
    cast: Option<(u8, Option<EntityId>)>,
    goal: Option<Vec2>,
) -> Option<()> {
    let layout = world.resource::<Setting>().layout.clone();
    let entity = world.resource::<Index>().get(monster)?.entity;
    let mut mind = world.get_mut::<Mind>(entity).filter(|mind| mind.fight_ticks > 0)?;
    if let Some((skill, target)) = cast {
        let slot = layout.pack().monsters[mind.kind]
            .skills
            .iter()
            .position(|known| known.index() == usize::from(skill))?;
        mind.cast = Some((slot as u8, target));
    }
    mind.goal = goal.filter(|goal| layout.terrain.is_free(*goal)).or(mind.goal);
    Some(())
}

/// Brings in a monster that stays for some ticks, and does not come back after death.
pub(crate) fn summon(world: &mut World, kind: u8, home: Vec2, ticks: u16) -> Option<()> {
    let summoned =
        world.query::<&Mind>().iter(world).filter(|mind| mind.stays_ticks.is_some()).count();
    let setting = world.resource::<Setting>();
    let is_possible = usize::from(kind) < setting.pack().monsters.ids().len()
        && setting.layout.terrain.is_free(home);
    (is_possible && summoned < SUMMONED)
        .then(|| super::spawn(world, Mind::new(kind, home, Some(ticks))))?
}
