//! Characters that the world controls.

mod mind;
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
    for (kind, home) in homes {
        let Some(id) = world.resource_mut::<Roster>().enrol() else { return };
        let monster = &layout.pack().monsters[kind];
        let facing = Facing(world.resource_mut::<Dice>().0.u8(..));
        world.spawn((
            id,
            Mind::new(kind, home),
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
    }
}

pub(crate) fn respawn(
    setting: Res<Setting>,
    mut monsters: Query<(&mut Health, &mut Mind, &mut Body)>,
) {
    for (mut health, mut mind, mut body) in
        monsters.iter_mut().filter(|(health, ..)| !health.is_alive())
    {
        if health.dead_ticks >= ticks_in(setting.pack().monsters[mind.kind].respawn) {
            *health = Health::full(health.max);
            *mind = Mind::new(mind.kind, mind.home);
            body.position = mind.home;
        }
    }
}
