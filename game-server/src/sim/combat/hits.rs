//! Damage, healing and status effects, applied in one place.

use bevy_ecs::prelude::*;
use content::Skill;
use glam::Vec3;
use navigation::Space;
use protocol::{EntityId, limits::EFFECT_TARGETS, ticks_in};

use crate::sim::{
    characters::{CombatEvents, Health, Stats, StatusEffects, Wound},
    components::ZoneContext,
    monsters::Ai,
    script_hooks::ScriptHooks,
    spatial_index::{SpatialIndex, TargetSearch},
};

struct Hit {
    source: EntityId,
    skill: u8,
    victim: Entity,
    /// A pulse of the skill's wound, rather than the skill itself.
    is_wound: bool,
}

struct Candidate {
    /// Its squared distance, and its id.
    rank: (u32, EntityId),
    entity: Entity,
    position: Vec3,
}

/// Rays that one effect may cast, nearest first, which bounds its cost beside a crowd that a wall hides.
const SIGHT_RAYS: usize = 3 * EFFECT_TARGETS;

/// This tick's hits, in the order in which they were struck.
#[derive(Resource, Default)]
pub(crate) struct Hits {
    pending: Vec<Hit>,
    /// Scratch space for [`Self::strike_area`].
    candidates: Vec<Candidate>,
}

/// The players who have earned a kill, until the realm takes them.
#[derive(Resource, Default)]
pub(crate) struct Kills(pub(crate) Vec<Kill>);

pub(crate) struct Kill {
    pub(crate) killer: Entity,
    /// The victim's position in the pack's monsters. `None` for a player.
    pub(crate) monster: Option<u8>,
}

impl Hits {
    pub(super) fn strike(&mut self, source: EntityId, skill: u8, victim: Entity) {
        self.pending.push(Hit { source, skill, victim, is_wound: false });
    }

    /// Strikes the nearest [`EFFECT_TARGETS`] of those in sight that `search` finds and the skill
    /// `touches`, which is given each one's position and radius.
    pub(super) fn strike_area(
        &mut self,
        index: &SpatialIndex,
        space: &Space,
        search: TargetSearch,
        skill: u8,
        touches: impl Fn(Vec3, f32) -> bool,
    ) {
        let Self { pending, candidates } = self;
        candidates.clear();
        index.around(search, |victim, at| {
            if touches(at, victim.radius) {
                let rank = (at.distance_squared(search.centre).to_bits(), victim.id);
                candidates.push(Candidate { rank, entity: victim.entity, position: at });
            }
        });
        if candidates.len() > SIGHT_RAYS {
            candidates.select_nth_unstable_by_key(SIGHT_RAYS, |candidate| candidate.rank);
            candidates.truncate(SIGHT_RAYS);
        }
        // The order in which a tree finds its points depends on the processor's instructions.
        candidates.sort_unstable_by_key(|candidate| candidate.rank);
        let source = search.allegiance.caster;
        let victims =
            candidates.iter().filter(|victim| space.is_in_sight(search.centre, victim.position));
        pending.extend(victims.take(EFFECT_TARGETS).map(|victim| Hit {
            source,
            skill,
            victim: victim.entity,
            is_wound: false,
        }));
    }
}

/// Lets each wound do its damage when its time comes.
pub(crate) fn tick_wounds(
    context: Res<ZoneContext>,
    mut hits: ResMut<Hits>,
    mut wounded: Query<(Entity, &mut StatusEffects)>,
) {
    for (victim, mut effects) in &mut wounded {
        let Some(mut wound) = effects.wound else { continue };
        wound.wait_ticks -= 1;
        if wound.wait_ticks == 0 {
            let Wound { source, skill, .. } = wound;
            hits.pending.push(Hit { source, skill, victim, is_wound: true });
            wound.pulses -= 1;
            wound.wait_ticks =
                context.pack().skills[skill].wound.map_or(1, |it| ticks_in(it.every));
        }
        effects.wound = Some(wound).filter(|wound| wound.pulses > 0);
    }
}

type VictimQuery<'a> =
    (&'a Stats, &'a mut Health, &'a mut StatusEffects, &'a mut CombatEvents, Option<&'a mut Ai>);

pub(crate) fn apply_hits(
    context: Res<ZoneContext>,
    index: Res<SpatialIndex>,
    mut hits: ResMut<Hits>,
    mut kills: ResMut<Kills>,
    mut script_hooks: ResMut<ScriptHooks>,
    mut characters: Query<VictimQuery>,
) {
    let combat_ticks = ticks_in(context.pack().rules.combat_timeout);
    for hit in hits.pending.drain(..) {
        let source = index.get(hit.source);
        let player = source.filter(|source| source.is_player);
        let might = player.and_then(|player| characters.get(player.entity).ok());
        let might = might.map_or(0, |(stats, ..)| stats.might);
        let Ok((stats, mut health, mut effects, mut events, mut ai)) =
            characters.get_mut(hit.victim)
        else {
            continue;
        };
        // A retreating monster is out of the fight, or it could be killed without answering.
        if !health.is_alive() || ai.as_ref().is_some_and(|ai| ai.is_retreating()) {
            continue;
        }
        if !hit.is_wound {
            script_hooks.note_hit(hit.skill, hit.source, hit.victim);
        }
        let skill = &context.pack().skills[hit.skill];
        let add = |sum: Option<(u16, _)>, amount| {
            Some((sum.map_or(0, |(sum, _)| sum).saturating_add(amount), hit.source))
        };
        if skill.is_friendly() {
            let healed = u32::from(scaled(skill.heal, might, 0)).min(health.max - health.current);
            health.current += healed;
            if healed > 0 {
                events.healed = add(events.healed, healed as u16);
            }
            continue;
        }

        let damage =
            if hit.is_wound { skill.wound.map_or(0, |wound| wound.damage) } else { skill.damage };
        let damage = scaled(damage, might, stats.armor);
        health.current = health.current.saturating_sub(damage.into());
        health.combat_ticks = combat_ticks;
        events.hurt = add(events.hurt, damage);
        if !hit.is_wound {
            apply_status_effects(&mut effects, stats, skill, &hit);
        }
        if let Some(ai) = &mut ai {
            ai.add_threat(hit.source, f32::from(damage) * skill.threat);
        }
        if !health.is_alive() {
            *effects = StatusEffects::default();
            health.combat_ticks = 0;
            let player = |id| index.get(id).filter(|it| it.is_player).map(|player| player.entity);
            let killer = match &ai {
                Some(ai) => ai.top_threat(player),
                None => player(hit.source).filter(|killer| *killer != hit.victim),
            };
            let monster = ai.map(|ai| ai.kind);
            kills.0.extend(killer.map(|killer| Kill { killer, monster }));
        }
        let attacker = source.and_then(|source| characters.get_mut(source.entity).ok());
        if let Some((_, mut attacker, ..)) = attacker {
            attacker.combat_ticks = if attacker.is_alive() { combat_ticks } else { 0 };
        }
    }
}

/// An amount after its giver's might and its taker's armor. No armor stops a hit altogether.
fn scaled(amount: u16, might: u16, armor: u16) -> u16 {
    let more = 100 + u64::from(might);
    let less = 100 + u64::from(armor);
    let rounded = (u64::from(amount) * more + less / 2) / less;
    rounded.clamp(amount.min(1).into(), u16::MAX.into()) as u16
}

fn apply_status_effects(effects: &mut StatusEffects, stats: &Stats, skill: &Skill, hit: &Hit) {
    if let Some(wound) = skill.wound {
        let wait_ticks = effects.wound.map_or(ticks_in(wound.every), |open| open.wait_ticks);
        effects.wound =
            Some(Wound { source: hit.source, skill: hit.skill, pulses: wound.pulses, wait_ticks });
    }
    if stats.unstoppable {
        return;
    }
    if let Some(slow) = skill.slow {
        effects.slow_ticks = ticks_in(slow.lasts);
        effects.slow_to = slow.to;
    }
    if !skill.stun.is_zero() {
        effects.stun_ticks = effects.stun_ticks.max(ticks_in(skill.stun));
    }
}
