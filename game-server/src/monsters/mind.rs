//! What a monster decides to do: rest, stroll, chase or retreat.

use bevy_ecs::prelude::*;
use content::Monster;
use glam::Vec2;
use protocol::{EntityId, Facing, input::Action, limits::SKILL_SLOTS, ticks_in};

use super::{Pathfinder, routes::Route, threat::Threat};
use crate::{
    characters::{Afflictions, Health, Nature, Skills, Will},
    zone::{Body, Dice, Id, Index, Presence, Setting},
};

/// Ticks between two looks around for foes.
const LOOK_TICKS: u32 = 16;

/// Ticks of chasing without getting a foe in reach, after which a monster gives up: nine seconds.
const PATIENCE_TICKS: u16 = 300;

/// Ticks after which a retreating monster is simply put back home: six seconds.
const RETREAT_TICKS: u16 = 200;

/// Ticks after which a stroll ends, even if something was in the way.
const STROLL_TICKS: u16 = 150;

const STROLL_PACE: f32 = 0.4;
const ARRIVED_METRES: f32 = 0.4;

/// The share of its weapon's reach that a monster closes to, so that a step does not escape it.
const CLOSE_IN: f32 = 0.85;

#[derive(Clone, Copy)]
enum Mood {
    Resting { ticks: u16 },
    Strolling { goal: Vec2, ticks: u16 },
    Chasing { fruitless_ticks: u16, recovery_ticks: u16 },
    Retreating { ticks: u16 },
}

#[derive(Component)]
#[require(Route)]
pub(crate) struct Mind {
    /// Its position in the pack's monsters.
    pub(crate) kind: u8,
    pub(super) home: Vec2,
    mood: Mood,
    threat: Threat,
    /// For one that a script has brought in, the ticks until it goes.
    pub(super) stays_ticks: Option<u16>,
    /// Ticks for which it has been chasing.
    pub(crate) fight_ticks: u32,
    /// A script's orders: a slot to use with its target, and a place to go to.
    pub(super) cast: Option<(u8, Option<EntityId>)>,
    pub(super) goal: Option<Vec2>,
}

impl Mind {
    pub(super) fn new(kind: u8, home: Vec2, stays_ticks: Option<u16>) -> Self {
        Self {
            kind,
            home,
            mood: Mood::Resting { ticks: 0 },
            threat: Threat::default(),
            stays_ticks,
            fight_ticks: 0,
            cast: None,
            goal: None,
        }
    }

    pub(super) fn calm(&mut self) {
        *self = Self::new(self.kind, self.home, self.stays_ticks);
    }

    /// Its target first.
    pub(crate) fn foes(&self) -> impl Iterator<Item = EntityId> {
        self.threat.foes()
    }

    pub(crate) fn is_retreating(&self) -> bool {
        matches!(self.mood, Mood::Retreating { .. })
    }

    pub(crate) fn provoke(&mut self, foe: EntityId, threat: f32) {
        self.threat.add(foe, threat);
        if matches!(self.mood, Mood::Resting { .. } | Mood::Strolling { .. }) {
            self.mood = Mood::Chasing { fruitless_ticks: 0, recovery_ticks: 0 };
        }
    }

    /// The most hated of those that `find` finds.
    pub(crate) fn most_hated<T>(&self, find: impl Fn(EntityId) -> Option<T>) -> Option<T> {
        self.threat.most_hated(find)
    }

    fn idle(&mut self, monster: &Monster, position: Vec2, dice: &mut Dice) -> Vec2 {
        match &mut self.mood {
            Mood::Resting { ticks: ticks @ 1.. } => {
                *ticks -= 1;
                return Vec2::ZERO;
            }
            Mood::Strolling { goal, ticks: ticks @ 1.. }
                if goal.distance_squared(position) > ARRIVED_METRES.powi(2) =>
            {
                *ticks -= 1;
                return (*goal - position).normalize() * STROLL_PACE;
            }
            Mood::Strolling { .. } if !monster.rests.is_zero() => {
                self.mood = Mood::Resting { ticks: dice.0.u16(..=ticks_in(monster.rests)) };
                return Vec2::ZERO;
            }
            _ => {}
        }
        let goal =
            self.home + Facing(dice.0.u8(..)).direction() * monster.wanders * dice.0.f32().sqrt();
        self.mood = Mood::Strolling { goal, ticks: STROLL_TICKS };
        if monster.wanders > 0.0 {
            (goal - position).normalize_or_zero() * STROLL_PACE
        } else {
            Vec2::ZERO
        }
    }
}

type Thinker<'a> = (
    Entity,
    &'a Id,
    &'a Nature,
    &'a Skills,
    &'a mut Mind,
    &'a mut Will,
    &'a mut Route,
    &'a mut Body,
    &'a mut Health,
    &'a mut Afflictions,
);

pub(crate) fn think(
    (setting, index, cueing): (Res<Setting>, Res<Index>, Res<crate::scripted::Cueing>),
    (mut dice, mut pathfinder): (ResMut<Dice>, ResMut<Pathfinder>),
    mut monsters: Query<Thinker>,
) {
    for (
        entity,
        &Id(id),
        nature,
        skills,
        mut mind,
        mut will,
        mut route,
        mut body,
        mut health,
        mut afflictions,
    ) in &mut monsters
    {
        *will = Will::default();
        if !health.is_alive() || afflictions.stun_ticks > 0 {
            continue;
        }
        let monster = &setting.pack().monsters[mind.kind];
        let position = body.position;
        let mut steer = |goal| route.steer((entity, id), position, goal, &setting, &mut pathfinder);
        mind.fight_ticks = if matches!(mind.mood, Mood::Chasing { .. }) {
            mind.fight_ticks.saturating_add(1)
        } else {
            0
        };
        match mind.mood {
            Mood::Resting { .. } | Mood::Strolling { .. } => {
                will.direction = mind.idle(monster, position, &mut dice);
                if monster.notices > 0.0
                    && setting.tick.is_turn_of::<LOOK_TICKS>(id.slot())
                    && let Some(foe) = index.nearest_foe(
                        position,
                        monster.notices,
                        nature.allegiance(id, &setting),
                    )
                {
                    mind.provoke(foe.id, 0.0);
                }
            }
            Mood::Chasing { fruitless_ticks, recovery_ticks: recovery_ticks @ 1.. } => {
                mind.mood = Mood::Chasing { fruitless_ticks, recovery_ticks: recovery_ticks - 1 };
            }
            Mood::Chasing { fruitless_ticks, .. } => {
                let willing = fruitless_ticks < PATIENCE_TICKS
                    && position.distance_squared(mind.home) <= monster.leash.powi(2);
                let exposed = |foe| index.get(foe).filter(|foe| !foe.is_sheltered);
                let Some(foe) = mind.threat.target(exposed).filter(|_| willing) else {
                    mind.mood = Mood::Retreating { ticks: RETREAT_TICKS };
                    mind.threat = Threat::default();
                    *afflictions = Afflictions::default();
                    continue;
                };
                let gap = foe.position.distance(position) - foe.radius;
                let weapon_reach = setting.pack().skills[&monster.skills[0]].reach() * CLOSE_IN;
                // Left to itself, a scripted monster uses only its weapon.
                let slots =
                    if cueing.hooks.monsters.contains(&mind.kind) { 1 } else { SKILL_SLOTS as u8 };
                let (ordered, target) =
                    mind.cast.take().filter(|(slot, _)| skills.ready(*slot).is_some()).unzip();
                let slot = ordered.or_else(|| choose_skill(skills, slots, gap, &setting));
                let recovery_ticks = slot
                    .and_then(|slot| skills.ready(slot))
                    .map(|skill| ticks_in(setting.pack().skills[skill].recovery));
                let target = target.flatten().or(Some(foe.id));
                will.action =
                    slot.map(|slot| Action { slot, aim: None, target, seen: setting.tick });
                mind.goal.take_if(|goal| goal.distance_squared(position) <= ARRIVED_METRES.powi(2));
                if let Some(goal) = mind.goal {
                    will.direction = steer(goal);
                } else if slot.is_none() && gap > weapon_reach {
                    will.direction = steer(station(id, foe, weapon_reach, position));
                }
                let fruitless_ticks = if gap > weapon_reach { fruitless_ticks + 1 } else { 0 };
                mind.mood =
                    Mood::Chasing { fruitless_ticks, recovery_ticks: recovery_ticks.unwrap_or(0) };
            }
            Mood::Retreating { ticks: ticks @ 1.. }
                if position.distance_squared(mind.home) > ARRIVED_METRES.powi(2) =>
            {
                will.direction = steer(mind.home);
                mind.mood = Mood::Retreating { ticks: ticks - 1 };
            }
            Mood::Retreating { ticks } => {
                body.position = if ticks == 0 { mind.home } else { position };
                *health = Health::full(health.max);
                mind.calm();
            }
        }
    }
}

/// The last of the first `slots` that is ready and reaches across `gap`.
fn choose_skill(skills: &Skills, slots: u8, gap: f32, setting: &Setting) -> Option<u8> {
    (0..slots).rev().find(|slot| {
        skills
            .ready(*slot)
            .is_some_and(|skill| gap <= setting.pack().skills[skill].reach() * CLOSE_IN)
    })
}

/// Where to make for. Each monster aims a little to its own side, so that a pack fans out.
fn station(id: EntityId, foe: &Presence, reach: f32, position: Vec2) -> Vec2 {
    let sideways = (id.slot() * 3 % 7) as f32 / 3.0 - 1.0;
    foe.position + (foe.position - position).normalize_or_zero().perp() * sideways * reach.min(1.5)
}
