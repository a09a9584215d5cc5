//! Characters that the world controls.

mod ai;
mod orders;
mod pathfinding;
mod threat;

use bevy_ecs::prelude::*;
use protocol::{
    Facing,
    frame::{Appearance, EntityKind},
    ticks_in,
};

use super::{
    characters::{Health, Skills, Stats},
    components::{Transform, Visual, ZoneContext, ZoneRng},
    entity_ids::{EntityIds, NetId},
};

pub(crate) use self::{
    ai::{Ai, think},
    orders::{direct, spawn_temporary},
    pathfinding::{Pathfinder, find_paths},
};

pub(crate) fn populate(world: &mut World) {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let mut homes = layout.monster_spawns(&mut world.resource_mut::<ZoneRng>().0);
    // Neighbours on the ground become neighbours in memory, which every system then gains from.
    homes.sort_by_key(|(_, home)| protocol::RegionPosition::of(*home).0);
    homes.into_iter().try_for_each(|(kind, home)| spawn(world, Ai::new(kind, home, None)));
}

/// `None` when the zone is full.
fn spawn(world: &mut World, ai: Ai) -> Option<()> {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let Ai { kind, home, .. } = &ai;
    let kind = *kind;
    let home = *home;
    let id = world.resource_mut::<EntityIds>().allocate()?;
    let monster = &layout.pack().monsters[kind];
    let facing = Facing(world.resource_mut::<ZoneRng>().0.u8(..));
    world.spawn((
        id,
        ai,
        Visual(Appearance::plain(EntityKind::Monster { monster: kind }, monster.side, None)),
        Transform { position: home, facing },
        Stats {
            side: monster.side,
            is_player: false,
            unstoppable: monster.boss,
            radius: monster.radius,
            speed: monster.speed,
            might: 0,
            armor: 0,
            party: None,
        },
        Health::full(monster.health),
        Skills::new(&monster.skills),
    ));
    Some(())
}

/// Brings the dead back, and takes away those of scripts' making that have died or had their time.
pub(crate) fn respawn(
    mut commands: Commands,
    context: Res<ZoneContext>,
    mut entity_ids: ResMut<EntityIds>,
    mut monsters: Query<(Entity, &NetId, &mut Health, &mut Ai, &mut Transform)>,
) {
    /// Long enough to be seen falling.
    const CORPSE_TICKS: u16 = 60;
    for (entity, id, mut health, mut ai, mut transform) in &mut monsters {
        match ai.lifetime_ticks {
            Some(ticks @ 1..) if health.dead_ticks < CORPSE_TICKS => {
                ai.lifetime_ticks = Some(ticks - 1)
            }
            Some(_) => {
                entity_ids.release(*id);
                commands.entity(entity).despawn();
            }
            None if !health.is_alive()
                && health.dead_ticks >= ticks_in(context.pack().monsters[ai.kind].respawn) =>
            {
                *health = Health::full(health.max);
                ai.reset();
                transform.position = ai.home;
            }
            None => {}
        }
    }
}
