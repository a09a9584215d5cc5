//! Blows that a script asks for. They are the pack's skills, and land as any others do.

use bevy_ecs::prelude::*;
use content::Shape;
use glam::Vec2;
use protocol::{
    EntityId, Facing,
    frame::{Appearance, Kind},
    ticks_in,
};

use super::{Area, Blows};
use crate::{
    characters::Nature,
    zone::{Body, Index, Looks, Roster, Setting},
};

/// Circles on one zone's ground, past which a script can add none.
const AREAS: usize = 1024;

/// Nobody is harmed in the safe place.
pub(crate) fn strike(
    world: &mut World,
    source: EntityId,
    skill: u8,
    victim: EntityId,
) -> Option<()> {
    let is_friendly =
        world.resource::<Setting>().pack().skills.items().get(usize::from(skill))?.is_friendly();
    let victim = world
        .resource::<Index>()
        .get(victim)
        .filter(|victim| is_friendly || !victim.is_sheltered)?
        .entity;
    world.resource::<Index>().get(source)?;
    world.resource_mut::<Blows>().strike(source, skill, victim);
    Some(())
}

pub(crate) fn blast(world: &mut World, source: EntityId, skill: u8, position: Vec2) -> Option<()> {
    let has_room = world.query::<&Area>().iter(world).len() < AREAS;
    let setting = world.resource::<Setting>();
    let caster = world.resource::<Index>().get(source)?;
    let Shape::Circle { delay, pulses, .. } =
        setting.pack().skills.items().get(usize::from(skill))?.shape
    else {
        return None;
    };
    let is_within = position
        .to_array()
        .iter()
        .all(|along| (0.0..setting.layout.terrain.metres()).contains(along));
    let nature = world.get::<Nature>(caster.entity).filter(|_| is_within && has_room)?;
    let area = Area::new(nature.allegiance(source, setting), skill, ticks_in(delay), pulses);
    let looks = Looks(Appearance::plain(Kind::Area { skill }, nature.side, Some(source)));
    let id = world.resource_mut::<Roster>().enrol()?;
    world.spawn((id, area, Body { position, facing: Facing::NORTH }, looks));
    Some(())
}
