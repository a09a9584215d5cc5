//! What a zone shows scripts of its fights.

use bevy_ecs::prelude::*;
use protocol::{
    ZoneId,
    frame::EntityKind,
    limits::SKILL_SLOTS,
    script::{Creature, ScriptEvent},
};

use super::{
    characters::{Health, Skills},
    components::{Transform, Visual, ZoneContext},
    entity_ids::NetId,
    monsters::Ai,
    players::Player,
    script_hooks::{EVENTS_PER_TICK, ScriptHooks},
    spatial_index::SpatialIndex,
};

/// Ticks between two looks that a script gets at a fight.
const FIGHT_TICKS: u32 = 4;

pub(crate) fn creature(world: &World, zone: ZoneId, entity: Entity) -> Option<Creature> {
    let entity = world.get_entity(entity).ok()?;
    let visual = &entity.get::<Visual>()?.0;
    let health = entity.get::<Health>()?;
    let name = match visual.kind {
        EntityKind::Monster { monster } => {
            world.resource::<ZoneContext>().pack().monsters[monster].name.clone()
        }
        _ => visual.name.as_deref()?.to_owned(),
    };
    Some(Creature {
        zone,
        id: entity.get::<NetId>()?.0,
        character: entity.get::<Player>().map(|player| player.0),
        name,
        position: entity.get::<Transform>()?.position,
        health: health.current,
        max_health: health.max,
    })
}

/// Adds the script events of the tick that a zone has just run.
pub(crate) fn gather(world: &mut World, zone: ZoneId, events: &mut Vec<ScriptEvent>) {
    let hits = std::mem::take(&mut world.resource_mut::<ScriptHooks>().hits);
    let fighters = world.run_system_cached(fighters).expect("every zone has these resources");
    let by_id = |id| creature(world, zone, world.resource::<SpatialIndex>().get(id)?.entity);
    let hit = |(skill, source, victim)| {
        let caster = by_id(source)?;
        Some(ScriptEvent::Hit { skill, caster, victim: creature(world, zone, victim)? })
    };
    let fight = |(entity, ticks): (Entity, u32)| {
        let ai = world.get::<Ai>(entity)?;
        let skills = world.get::<Skills>(entity)?;
        let foes: Vec<_> = ai.foes().filter_map(by_id).collect();
        let ready = (0..SKILL_SLOTS as u8).filter_map(|slot| skills.ready(slot)).collect();
        let monster = creature(world, zone, entity).filter(|_| !foes.is_empty())?;
        Some(ScriptEvent::Fight { kind: ai.kind, monster, foes, ready, ticks })
    };
    events.extend(hits.into_iter().filter_map(hit).chain(fighters.into_iter().filter_map(fight)));
}

/// The scripted monsters whose turn it is, each with the ticks for which it has fought.
fn fighters(
    context: Res<ZoneContext>,
    script_hooks: Res<ScriptHooks>,
    monsters: Query<(Entity, &Ai, &Health)>,
) -> Vec<(Entity, u32)> {
    if script_hooks.hooks.monsters.is_empty() || !context.tick.is_turn_of::<FIGHT_TICKS>(0) {
        return Vec::new();
    }
    let fighting = monsters.iter().filter(|(_, ai, health)| {
        ai.fight_ticks > 0 && health.is_alive() && script_hooks.hooks.monsters.contains(&ai.kind)
    });
    fighting.map(|(entity, ai, _)| (entity, ai.fight_ticks)).take(EVENTS_PER_TICK).collect()
}
