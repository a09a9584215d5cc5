//! What players and monsters have in common: health, skills, status effects and walking.
//!
//! Every timer counts down, so none is upset when the tick's number wraps.

use bevy_ecs::prelude::*;
use content::{Ref, Skill};
use glam::Vec2;
use protocol::{
    EntityId, Facing, PartyId, TICK_SECONDS,
    frame::{Conditions, Side, Status},
    input::Action,
    limits::SKILL_SLOTS,
};

use super::components::{Footing, Transform, ZoneContext};

/// Ticks between two steps of regeneration. One step a tick would be news a tick for every replica.
const REGENERATION_TICKS: u32 = 32;

/// A fall takes one step for each input, so that a node predicts it exactly. After this many ticks
/// without one it goes on by itself.
const HOVER_TICKS: u8 = 8;

/// What a character's kind fixes, or a player's class, level, gear and party.
#[derive(Component, Clone, Copy)]
#[require(Control, StatusEffects, CombatEvents)]
pub(crate) struct Stats {
    pub(crate) side: Side,
    pub(crate) is_player: bool,
    /// Cannot be slowed or stunned.
    pub(crate) unstoppable: bool,
    pub(crate) radius: f32,
    pub(crate) speed: f32,
    /// As in [`protocol::play::Attributes`].
    pub(crate) might: u16,
    pub(crate) armor: u16,
    pub(crate) party: Option<PartyId>,
}

impl Stats {
    pub(crate) fn allegiance(&self, caster: EntityId, context: &ZoneContext) -> Allegiance {
        let alone = self.is_player && context.layout.zone().hostile_players;
        Allegiance { caster, side: self.side, party: self.party, alone }
    }
}

#[derive(Component, Clone, Copy, Hash)]
pub(crate) struct Health {
    pub(crate) current: u32,
    pub(crate) max: u32,
    /// Ticks for which it still counts as fighting.
    pub(crate) combat_ticks: u16,
    /// Ticks for which it has been dead.
    pub(crate) dead_ticks: u16,
}

impl Health {
    pub(crate) fn full(max: u32) -> Self {
        Self { current: max, max, combat_ticks: 0, dead_ticks: 0 }
    }

    #[inline]
    pub(crate) fn is_alive(&self) -> bool {
        self.current > 0
    }

    #[inline]
    pub(crate) fn in_combat(&self) -> bool {
        self.combat_ticks > 0
    }
}

#[derive(Component, Clone, Copy, Hash)]
pub(crate) struct Skills {
    known: [u8; SKILL_SLOTS],
    /// How many are unlocked.
    pub(crate) count: u8,
    /// Ticks until each is ready.
    pub(crate) cooldowns: [u16; SKILL_SLOTS],
}

impl Skills {
    pub(crate) fn new(skills: &[Ref<Skill>]) -> Self {
        let known =
            std::array::from_fn(|slot| skills.get(slot).map_or(0, |skill| skill.index() as u8));
        Self { known, count: skills.len() as u8, cooldowns: [0; SKILL_SLOTS] }
    }

    /// The skill in `slot`, as its position in the pack, if there is one and it is ready.
    #[inline]
    pub(crate) fn ready(&self, slot: u8) -> Option<u8> {
        (slot < self.count && self.cooldowns[usize::from(slot)] == 0)
            .then(|| self.known[usize::from(slot)])
    }
}

/// A new slow, stun or wound replaces the last of its kind. None stacks.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct StatusEffects {
    pub(crate) stun_ticks: u16,
    pub(crate) slow_ticks: u16,
    pub(crate) slow_to: f32,
    pub(crate) wound: Option<Wound>,
}

#[derive(Clone, Copy)]
pub(crate) struct Wound {
    pub(crate) source: EntityId,
    pub(crate) skill: u8,
    pub(crate) pulses: u16,
    pub(crate) wait_ticks: u16,
}

/// What a character is trying to do this tick, whether a player or its AI decided.
#[derive(Component, Clone, Copy, Default)]
pub struct Control {
    /// At most 1 long.
    pub direction: Vec2,
    pub(crate) action: Option<Action>,
    pub(crate) jumps: bool,
    /// Ticks since a player's last input.
    pub(crate) silent_ticks: u8,
}

/// What a character did and suffered this tick, summed so that a crowd's hits make one number.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct CombatEvents {
    /// The skill, and its target.
    pub(crate) used: Option<(u8, Option<EntityId>)>,
    /// The amount, and its last source.
    pub(crate) hurt: Option<(u16, EntityId)>,
    pub(crate) healed: Option<(u16, EntityId)>,
    /// Why its action was not taken.
    pub(crate) refusal: Option<Refusal>,
}

#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    OutOfRange,
    OutOfSight,
}

/// Metres a second at which a character can walk now.
#[inline]
pub(crate) fn speed(stats: &Stats, health: &Health, effects: &StatusEffects) -> f32 {
    match effects {
        _ if !health.is_alive() => 0.0,
        StatusEffects { stun_ticks: 1.., .. } => 0.0,
        StatusEffects { slow_ticks: 1.., slow_to, .. } => stats.speed * slow_to,
        _ => stats.speed,
    }
}

/// A character as others see it.
#[inline]
pub(crate) fn status(health: &Health, effects: &StatusEffects, skills: &Skills) -> Status {
    let conditions = Conditions::default()
        .with(Conditions::SLOWED, effects.slow_ticks > 0)
        .with(Conditions::STUNNED, effects.stun_ticks > 0)
        .with(Conditions::WOUNDED, effects.wound.is_some())
        .with(Conditions::IN_COMBAT, health.in_combat());
    let ready =
        (0..SKILL_SLOTS).fold(0, |bits, slot| bits | u8::from(skills.cooldowns[slot] == 0) << slot);
    // Content keeps health small enough for this product to fit.
    let health = (health.current * 255).div_ceil(health.max) as u8;
    Status { health, conditions, ready: ready & ((1 << skills.count) - 1) }
}

/// Runs the timers down, and heals those who are not fighting.
pub(crate) fn recover(
    context: Res<ZoneContext>,
    mut characters: Query<(&mut Health, &mut Skills, &mut StatusEffects, &mut CombatEvents)>,
) {
    let share = context.pack().rules.regeneration * TICK_SECONDS * REGENERATION_TICKS as f32;
    for (turn, (mut health, mut skills, mut effects, mut events)) in
        characters.iter_mut().enumerate()
    {
        *events = CombatEvents::default();
        skills.cooldowns = skills.cooldowns.map(|ticks| ticks.saturating_sub(1));
        effects.stun_ticks = effects.stun_ticks.saturating_sub(1);
        effects.slow_ticks = effects.slow_ticks.saturating_sub(1);
        health.combat_ticks = health.combat_ticks.saturating_sub(1);
        if !health.is_alive() {
            health.dead_ticks = health.dead_ticks.saturating_add(1);
        } else if !health.in_combat() && context.tick.is_turn_of::<REGENERATION_TICKS>(turn) {
            let regained = (health.max as f32 * share).ceil() as u32;
            health.current = health.max.min(health.current + regained);
        }
    }
}

pub(crate) fn walk(
    context: Res<ZoneContext>,
    mut characters: Query<(
        &mut Transform,
        &mut Footing,
        &Control,
        &Stats,
        &Health,
        &StatusEffects,
    )>,
) {
    /// Steps whose tiles are fetched together, which must all stay in the processor's nearest cache.
    const BATCH: usize = 32;
    let space = &*context.layout.space;
    let mut waiting = Vec::new();
    for (mut transform, mut footing, control, stats, health, effects) in &mut characters {
        let speed = speed(stats, health, effects);
        let is_walking = control.direction != Vec2::ZERO && speed > 0.0;
        let may_fly = stats.is_player && !(1..HOVER_TICKS).contains(&control.silent_ticks);
        let flies = may_fly && (control.jumps || !footing.0.is_grounded());
        if is_walking {
            transform.facing = Facing::towards(control.direction);
        }
        if is_walking && !flies && space.try_walk(&mut footing.0, control.direction, speed) {
            transform.position = footing.0.position();
        } else if is_walking || flies {
            waiting.push((
                transform.into_inner(),
                &mut footing.into_inner().0,
                control,
                speed,
                may_fly,
            ));
        }
    }
    for batch in waiting.chunks_mut(BATCH) {
        batch.iter().for_each(|(_, walker, ..)| walker.prefetch());
        for (transform, walker, control, speed, may_fly) in batch {
            match may_fly {
                true => space.step(walker, control.direction, *speed, control.jumps),
                false => space.walk(walker, control.direction, *speed),
            }
            transform.position = walker.position();
        }
    }
}

/// For whom a skill is used.
#[derive(Clone, Copy)]
pub(crate) struct Allegiance {
    pub(crate) caster: EntityId,
    pub(crate) side: Side,
    pub(crate) party: Option<PartyId>,
    /// A player in a zone where all fight all but their own party.
    pub(crate) alone: bool,
}
