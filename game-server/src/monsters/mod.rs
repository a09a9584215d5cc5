//! Characters that the world controls.

mod mind;
mod orders;
mod routes;
mod threat;

use bevy_ecs::prelude::*;
use protocol::{
    Facing,
    frame::{Appearance, Kind},
    ticks_in,
};

pub(crate) use self::{
    mind::{Mind, think},
    orders::{direct, summon},
    routes::{Pathfinder, find_paths},
};
use crate::{
    characters::{Health, Nature, Skills},
    zone::{Body, Dice, Looks, Roster, Setting},
};

pub(crate) fn populate(world: &mut World) {
    let layout = world.resource::<Setting>().layout.clone();
    let mut homes = layout.homes(&mut world.resource_mut::<Dice>().0);
    // Neighbours on the ground become neighbours in memory, which every system then gains from.
    homes.sort_by_key(|(_, home)| protocol::Spot::of(*home).0);
    homes.into_iter().try_for_each(|(kind, home)| spawn(world, Mind::new(kind, home, None)));
}

/// `None` when the zone is full.
fn spawn(world: &mut World, mind: Mind) -> Option<()> {
    let layout = world.resource::<Setting>().layout.clone();
    let Mind { kind, home, .. } = &mind;
    let kind = *kind;
    let home = *home;
    let id = world.resource_mut::<Roster>().enrol()?;
    let monster = &layout.pack().monsters[kind];
    let facing = Facing(world.resource_mut::<Dice>().0.u8(..));
    world.spawn((
        id,
        mind,
        Looks(Appearance::plain(Kind::Monster { monster: kind }, monster.side, None)),
        Body { position: home, facing },
        Nature {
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
    (setting, mut roster): (Res<Setting>, ResMut<Roster>),
    mut monsters: Query<(Entity, &crate::zone::Id, &mut Health, &mut Mind, &mut Body)>,
) {
    /// Long enough to be seen falling.
    const LYING_TICKS: u16 = 60;
    for (entity, id, mut health, mut mind, mut body) in &mut monsters {
        match mind.stays_ticks {
            Some(ticks @ 1..) if health.dead_ticks < LYING_TICKS => {
                mind.stays_ticks = Some(ticks - 1)
            }
            Some(_) => {
                roster.release(*id);
                commands.entity(entity).despawn();
            }
            None if !health.is_alive()
                && health.dead_ticks >= ticks_in(setting.pack().monsters[mind.kind].respawn) =>
            {
                *health = Health::full(health.max);
                mind.calm();
                body.position = mind.home;
            }
            None => {}
        }
    }
}
