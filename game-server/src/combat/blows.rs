//! Damage, healing and afflictions, applied in one place.

use bevy_ecs::prelude::*;
use content::Skill;
use glam::Vec2;
use protocol::{EntityId, limits::EFFECT_TARGETS, ticks_in};

use crate::{
    characters::{Afflictions, Deeds, Health, Nature, Wound},
    monsters::Mind,
    zone::{Index, Presence, Setting},
};

struct Blow {
    source: EntityId,
    skill: u8,
    victim: Entity,
    /// A pulse of the skill's wound, rather than the skill itself.
    festering: bool,
}

/// This tick's blows, in the order in which they were struck.
#[derive(Resource, Default)]
pub(crate) struct Blows {
    struck: Vec<Blow>,
    candidates: Vec<(f32, EntityId, Entity)>,
}

/// The players who have earned a kill, until the realm takes them.
#[derive(Resource, Default)]
pub(crate) struct Kills(pub(crate) Vec<Kill>);

pub(crate) struct Kill {
    pub(crate) killer: Entity,
    /// The victim's position in the pack's monsters. `None` for a player.
    pub(crate) monster: Option<u8>,
}

impl Blows {
    pub(super) fn strike(&mut self, source: EntityId, skill: u8, victim: Entity) {
        self.struck.push(Blow { source, skill, victim, festering: false });
    }

    pub(super) fn sweep(&mut self, source: EntityId, skill: u8, centre: Vec2) -> Sweep<'_> {
        self.candidates.clear();
        Sweep { blows: self, source, skill, centre }
    }
}

/// One effect that may touch many, of whom it strikes the nearest [`EFFECT_TARGETS`].
pub(super) struct Sweep<'a> {
    blows: &'a mut Blows,
    source: EntityId,
    skill: u8,
    centre: Vec2,
}

impl Sweep<'_> {
    #[inline]
    pub(super) fn consider(&mut self, victim: &Presence, position: Vec2) {
        self.blows.candidates.push((
            position.distance_squared(self.centre),
            victim.id,
            victim.entity,
        ));
    }

    pub(super) fn strike(self) {
        let Blows { struck, candidates } = self.blows;
        if candidates.len() > EFFECT_TARGETS {
            candidates.select_nth_unstable_by_key(EFFECT_TARGETS, |(distance, id, _)| {
                (distance.to_bits(), *id)
            });
            candidates.truncate(EFFECT_TARGETS);
        }
        // The order in which a tree finds its points depends on the processor's instructions.
        candidates.sort_unstable_by_key(|(_, id, _)| *id);
        let source = self.source;
        let skill = self.skill;
        struck.extend(candidates.iter().map(|&(.., victim)| Blow {
            source,
            skill,
            victim,
            festering: false,
        }));
    }
}

/// Lets each wound do its damage when its time comes.
pub(crate) fn fester(
    setting: Res<Setting>,
    mut blows: ResMut<Blows>,
    mut wounded: Query<(Entity, &mut Afflictions)>,
) {
    for (victim, mut afflictions) in &mut wounded {
        let Some(mut wound) = afflictions.wound else { continue };
        wound.wait_ticks -= 1;
        if wound.wait_ticks == 0 {
            blows.struck.push(Blow {
                source: wound.source,
                skill: wound.skill,
                victim,
                festering: true,
            });
            wound.pulses -= 1;
            wound.wait_ticks = setting.pack().skills[wound.skill]
                .wound
                .map_or(1, |written| ticks_in(written.every));
        }
        afflictions.wound = Some(wound).filter(|wound| wound.pulses > 0);
    }
}

type Victim<'a> =
    (&'a Nature, &'a mut Health, &'a mut Afflictions, &'a mut Deeds, Option<&'a mut Mind>);

pub(crate) fn land_blows(
    (setting, index): (Res<Setting>, Res<Index>),
    (mut blows, mut kills): (ResMut<Blows>, ResMut<Kills>),
    mut cueing: ResMut<crate::scripted::Cueing>,
    mut characters: Query<Victim>,
) {
    let combat_ticks = ticks_in(setting.pack().rules.combat_timeout);
    for blow in blows.struck.drain(..) {
        let source = index.get(blow.source);
        let player = source.filter(|source| source.is_player);
        let might = player.and_then(|player| characters.get(player.entity).ok());
        let might = might.map_or(0, |(nature, ..)| nature.might);
        let Ok((nature, mut health, mut afflictions, mut deeds, mut mind)) =
            characters.get_mut(blow.victim)
        else {
            continue;
        };
        // A retreating monster is out of the fight, or it could be killed without answering.
        if !health.is_alive() || mind.as_ref().is_some_and(|mind| mind.is_retreating()) {
            continue;
        }
        if !blow.festering {
            cueing.note_hit(blow.skill, blow.source, blow.victim);
        }
        let skill = &setting.pack().skills[blow.skill];
        let add = |sum: Option<(u16, _)>, amount| {
            Some((sum.map_or(0, |(sum, _)| sum).saturating_add(amount), blow.source))
        };
        if skill.is_friendly() {
            let mended = u32::from(scaled(skill.heal, might, 0)).min(health.max - health.current);
            health.current += mended;
            deeds.healed = if mended > 0 { add(deeds.healed, mended as u16) } else { deeds.healed };
            continue;
        }

        let damage =
            if blow.festering { skill.wound.map_or(0, |wound| wound.damage) } else { skill.damage };
        let damage = scaled(damage, might, nature.armor);
        health.current = health.current.saturating_sub(damage.into());
        health.combat_ticks = combat_ticks;
        deeds.hurt = add(deeds.hurt, damage);
        if !blow.festering {
            afflict(&mut afflictions, nature, skill, &blow);
        }
        if let Some(mind) = &mut mind {
            mind.provoke(blow.source, f32::from(damage) * skill.threat);
        }
        if !health.is_alive() {
            *afflictions = Afflictions::default();
            health.combat_ticks = 0;
            let player = |id| {
                index.get(id).filter(|presence| presence.is_player).map(|presence| presence.entity)
            };
            let killer = match &mind {
                Some(mind) => mind.most_hated(player),
                None => player(blow.source).filter(|killer| *killer != blow.victim),
            };
            let monster = mind.map(|mind| mind.kind);
            kills.0.extend(killer.map(|killer| Kill { killer, monster }));
        }
        if let Some((_, mut attacker, ..)) =
            source.and_then(|source| characters.get_mut(source.entity).ok())
        {
            attacker.combat_ticks = if attacker.is_alive() { combat_ticks } else { 0 };
        }
    }
}

/// An amount after its giver's might and its taker's armor. No armor stops a blow altogether.
fn scaled(amount: u16, might: u16, armor: u16) -> u16 {
    let more = 100 + u64::from(might);
    let less = 100 + u64::from(armor);
    let rounded = (u64::from(amount) * more + less / 2) / less;
    rounded.clamp(amount.min(1).into(), u16::MAX.into()) as u16
}

fn afflict(afflictions: &mut Afflictions, nature: &Nature, skill: &Skill, blow: &Blow) {
    if let Some(wound) = skill.wound {
        let wait_ticks = afflictions.wound.map_or(ticks_in(wound.every), |open| open.wait_ticks);
        afflictions.wound = Some(Wound {
            source: blow.source,
            skill: blow.skill,
            pulses: wound.pulses,
            wait_ticks,
        });
    }
    if nature.unstoppable {
        return;
    }
    if let Some(slow) = skill.slow {
        afflictions.slow_ticks = ticks_in(slow.lasts);
        afflictions.slow_to = slow.to;
    }
    if !skill.stun.is_zero() {
        afflictions.stun_ticks = afflictions.stun_ticks.max(ticks_in(skill.stun));
    }
}
