//! What a zone shows scripts of its fights.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use protocol::{
    EntityId, ZoneId,
    frame::Kind,
    limits::SKILL_SLOTS,
    script::{Creature, Cue, Hooks},
};

use crate::{
    characters::{Health, Skills},
    monsters::Mind,
    players::Player,
    zone::{Body, Id, Index, Looks, Setting},
};

/// Ticks between two looks that a script gets at a fight.
const FIGHT_TICKS: u32 = 4;

/// Hits, and fights, that one zone shows in one tick. Further ones go unseen.
const CUES: usize = 128;

#[derive(Resource, Default)]
pub(crate) struct Cueing {
    pub(crate) hooks: Arc<Hooks>,
    /// The skill, its source and its victim.
    hits: Vec<(u8, EntityId, Entity)>,
}

impl Cueing {
    #[inline]
    pub(crate) fn note_hit(&mut self, skill: u8, source: EntityId, victim: Entity) {
        if self.hooks.skills.contains(&skill) && self.hits.len() < CUES {
            self.hits.push((skill, source, victim));
        }
    }
}

pub(crate) fn creature(world: &World, zone: ZoneId, entity: Entity) -> Option<Creature> {
    let entity = world.get_entity(entity).ok()?;
    let looks = &entity.get::<Looks>()?.0;
    let health = entity.get::<Health>()?;
    let name = match looks.kind {
        Kind::Monster { monster } => {
            world.resource::<Setting>().pack().monsters[monster].name.clone()
        }
        _ => looks.name.as_deref()?.to_owned(),
    };
    Some(Creature {
        zone,
        id: entity.get::<Id>()?.0,
        character: entity.get::<Player>().map(|player| player.0),
        name,
        position: entity.get::<Body>()?.position,
        health: health.current,
        max_health: health.max,
    })
}

/// Adds the cues of the tick that a zone has just run.
pub(crate) fn gather(world: &mut World, zone: ZoneId, cues: &mut Vec<Cue>) {
    let hits = std::mem::take(&mut world.resource_mut::<Cueing>().hits);
    let fighters = world.run_system_cached(fighters).expect("every zone has these resources");
    let by_id = |id| creature(world, zone, world.resource::<Index>().get(id)?.entity);
    let hit = |(skill, source, victim)| {
        Some(Cue::Hit { skill, caster: by_id(source)?, victim: creature(world, zone, victim)? })
    };
    let fight = |(entity, ticks): (Entity, u32)| {
        let mind = world.get::<Mind>(entity)?;
        let skills = world.get::<Skills>(entity)?;
        let foes: Vec<_> = mind.foes().filter_map(by_id).collect();
        let ready = (0..SKILL_SLOTS as u8).filter_map(|slot| skills.ready(slot)).collect();
        let monster = creature(world, zone, entity).filter(|_| !foes.is_empty())?;
        Some(Cue::Fight { kind: mind.kind, monster, foes, ready, ticks })
    };
    cues.extend(hits.into_iter().filter_map(hit).chain(fighters.into_iter().filter_map(fight)));
}

/// The scripted monsters whose turn it is, each with the ticks for which it has fought.
fn fighters(
    (setting, cueing): (Res<Setting>, Res<Cueing>),
    monsters: Query<(Entity, &Mind, &Health)>,
) -> Vec<(Entity, u32)> {
    if cueing.hooks.monsters.is_empty() || !setting.tick.is_turn_of::<FIGHT_TICKS>(0) {
        return Vec::new();
    }
    let fighting = monsters.iter().filter(|(_, mind, health)| {
        mind.fight_ticks > 0 && health.is_alive() && cueing.hooks.monsters.contains(&mind.kind)
    });
    fighting.map(|(entity, mind, _)| (entity, mind.fight_ticks)).take(CUES).collect()
}
