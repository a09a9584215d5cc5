//! Characters that the world controls.

mod ai;
mod pathfinding;
mod spacing;
mod threat;

use bevy_ecs::prelude::*;
use glam::Vec3Swizzles;
use navigation::Walker;
use protocol::{
    Cell, EntityId, Facing, Point,
    frame::{Appearance, EntityKind},
    ticks_in,
};

use super::{
    characters::{Health, Skills, Stats},
    components::{Footing, Transform, Visual, ZoneContext, ZoneRng},
    entity_ids::{EntityIds, NetId},
    spatial_index::{Combatant, SpatialIndex},
};

pub(crate) use self::{
    ai::{Ai, think},
    pathfinding::{Pathfinder, find_paths},
    spacing::Surrounds,
};

/// Monsters of scripts' making in one zone.
const SUMMONED: usize = 200;

pub(crate) fn populate(world: &mut World) {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let mut homes = layout.monster_spawns(&mut world.resource_mut::<ZoneRng>().0);
    // Neighbours on the ground become neighbours in memory, which every system then gains from.
    homes.sort_by_key(|(_, home)| Cell::of(home.position().xz()));
    homes.into_iter().try_for_each(|(kind, home)| spawn(world, kind, home, None));
}

/// `None` when the zone is full.
fn spawn(world: &mut World, kind: u8, home: Walker, lifetime_ticks: Option<u16>) -> Option<()> {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let id = world.resource_mut::<EntityIds>().allocate()?;
    let monster = &layout.pack().monsters[kind];
    let facing = Facing(world.resource_mut::<ZoneRng>().0.u8(..));
    world.spawn((
        id,
        Ai::new(kind, home.position(), lifetime_ticks),
        Visual(Appearance::plain(EntityKind::Monster { monster: kind }, monster.side, None)),
        Transform { position: home.position(), facing },
        Footing(home),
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
    mut monsters: Query<(Entity, &NetId, &mut Health, &mut Ai, &mut Transform, &mut Footing)>,
) {
    /// Long enough to be seen falling.
    const CORPSE_TICKS: u16 = 60;
    for (entity, id, mut health, mut ai, mut transform, mut footing) in &mut monsters {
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
                ai.go_home(&context, &mut transform, &mut footing);
            }
            None => {}
        }
    }
}

/// For a script, gives a fighting monster a skill of its own to use, or a place to go to.
pub(crate) fn direct(
    world: &mut World,
    monster: EntityId,
    cast: Option<(u8, Option<EntityId>)>,
    goal: Option<Point>,
) -> Option<()> {
    let layout = world.resource::<ZoneContext>().layout.clone();
    let Combatant { entity, position, .. } = *world.resource::<SpatialIndex>().get(monster)?;
    let mut ai = world.get_mut::<Ai>(entity).filter(|ai| ai.fight_ticks > 0)?;
    if let Some((skill, target)) = cast {
        let skills = &layout.pack().monsters[ai.kind].skills;
        let slot = skills.iter().position(|known| known.index() == usize::from(skill))?;
        ai.cast = Some((slot as u8, target));
    }
    let goal = goal.and_then(|goal| layout.footing(layout.resolve_near(goal, position)));
    ai.goal = goal.map(|goal| goal.position()).or(ai.goal);
    Some(())
}

/// Brings in a monster that stays for some ticks, and does not come back after death.
pub(crate) fn spawn_temporary(world: &mut World, kind: u8, home: Point, ticks: u16) -> Option<()> {
    let summoned =
        world.query::<&Ai>().iter(world).filter(|ai| ai.lifetime_ticks.is_some()).count();
    let context = world.resource::<ZoneContext>();
    let home = context.layout.footing(home)?;
    let is_possible = usize::from(kind) < context.pack().monsters.ids().len();
    (is_possible && summoned < SUMMONED).then(|| spawn(world, kind, home, Some(ticks)))?
}
