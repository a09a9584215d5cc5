//! What a monster decides to do: rest, wander, chase or retreat.

use bevy_ecs::prelude::*;
use content::Monster;
use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{EntityId, Facing, input::Action, limits::SKILL_SLOTS, ticks_in};

use super::{
    pathfinding::{Pathfinder, Steering, Traveller},
    spacing::Surrounds,
    threat::Threat,
};
use crate::sim::{
    characters::{Control, Health, Skills, Stats, StatusEffects},
    components::{Footing, Transform, ZoneContext, ZoneRng},
    entity_ids::NetId,
    script_hooks::ScriptHooks,
    spatial_index::{Combatant, SpatialIndex},
};

/// Ticks between two looks around for foes.
const LOOK_TICKS: u32 = 16;

/// Ticks between two looks for a foe that is hidden. One in sight is looked for before each blow.
const SIGHT_TICKS: u32 = 8;

/// Ticks of chasing without getting a foe in reach, after which a monster gives up: nine seconds.
const GIVE_UP_TICKS: u16 = 300;

/// Ticks after which a retreating monster is simply put back home: six seconds.
const RETREAT_TICKS: u16 = 200;

/// Ticks after which a wander ends, even if something was in the way.
const WANDER_TICKS: u16 = 150;

const WANDER_SPEED: f32 = 0.4;
const ARRIVED_METRES: f32 = 0.4;

/// The share of its weapon's reach that a monster closes to, so that a step does not escape it.
const CLOSE_IN: f32 = 0.85;

#[derive(Clone, Copy)]
enum AiState {
    Resting { ticks: u16 },
    Wandering { goal: Vec2, ticks: u16 },
    Chasing { fruitless_ticks: u16, recovery_ticks: u16 },
    Retreating { ticks: u16 },
}

#[derive(Component)]
#[require(Steering)]
pub(crate) struct Ai {
    /// Its position in the pack's monsters.
    pub(crate) kind: u8,
    pub(super) home: Vec3,
    state: AiState,
    threat: Threat,
    /// Whether its foe was in sight when it last looked.
    sees_foe: bool,
    /// For one that a script has brought in, the ticks until it goes.
    pub(super) lifetime_ticks: Option<u16>,
    /// Ticks for which it has been chasing.
    pub(crate) fight_ticks: u32,
    /// A script's orders: a slot to use with its target, and a place to go to.
    pub(super) cast: Option<(u8, Option<EntityId>)>,
    pub(super) goal: Option<Vec3>,
}

impl Ai {
    pub(super) fn new(kind: u8, home: Vec3, lifetime_ticks: Option<u16>) -> Self {
        Self {
            kind,
            home,
            state: AiState::Resting { ticks: 0 },
            threat: Threat::default(),
            sees_foe: true,
            lifetime_ticks,
            fight_ticks: 0,
            cast: None,
            goal: None,
        }
    }

    pub(super) fn reset(&mut self) {
        *self = Self::new(self.kind, self.home, self.lifetime_ticks);
    }

    pub(super) fn go_home(
        &self,
        context: &ZoneContext,
        transform: &mut Transform,
        footing: &mut Footing,
    ) {
        if let Some(home) = context.layout.space.locate(self.home) {
            footing.teleport(transform, home);
        }
    }

    /// Its target first.
    pub(crate) fn foes(&self) -> impl Iterator<Item = EntityId> {
        self.threat.foes()
    }

    pub(crate) fn is_retreating(&self) -> bool {
        matches!(self.state, AiState::Retreating { .. })
    }

    pub(crate) fn add_threat(&mut self, foe: EntityId, threat: f32) {
        self.threat.add(foe, threat);
        if matches!(self.state, AiState::Resting { .. } | AiState::Wandering { .. }) {
            self.state = AiState::Chasing { fruitless_ticks: 0, recovery_ticks: 0 };
        }
    }

    /// The highest in threat of those that `find` finds.
    pub(crate) fn top_threat<T>(&self, find: impl Fn(EntityId) -> Option<T>) -> Option<T> {
        self.threat.top_threat(find)
    }

    fn idle(&mut self, monster: &Monster, position: Vec2, rng: &mut ZoneRng) -> Vec2 {
        match &mut self.state {
            AiState::Resting { ticks: ticks @ 1.. } => {
                *ticks -= 1;
                return Vec2::ZERO;
            }
            AiState::Wandering { goal, ticks: ticks @ 1.. }
                if goal.distance_squared(position) > ARRIVED_METRES.powi(2) =>
            {
                *ticks -= 1;
                return (*goal - position).normalize() * WANDER_SPEED;
            }
            AiState::Wandering { .. } if !monster.rests.is_zero() => {
                self.state = AiState::Resting { ticks: rng.0.u16(..=ticks_in(monster.rests)) };
                return Vec2::ZERO;
            }
            _ => {}
        }
        let goal = self.home.xz()
            + Facing(rng.0.u8(..)).direction() * monster.wanders * rng.0.f32().sqrt();
        self.state = AiState::Wandering { goal, ticks: WANDER_TICKS };
        let direction = (goal - position).normalize_or_zero();
        if monster.wanders > 0.0 { direction * WANDER_SPEED } else { Vec2::ZERO }
    }
}

type AiQuery<'a> = (
    Entity,
    &'a NetId,
    &'a Stats,
    &'a Skills,
    &'a mut Ai,
    &'a mut Control,
    &'a mut Steering,
    &'a mut Footing,
    &'a mut Transform,
    &'a mut Health,
    &'a mut StatusEffects,
);

pub(crate) fn think(
    context: Res<ZoneContext>,
    index: Res<SpatialIndex>,
    script_hooks: Res<ScriptHooks>,
    mut rng: ResMut<ZoneRng>,
    mut pathfinder: ResMut<Pathfinder>,
    mut surrounds: ResMut<Surrounds>,
    mut monsters: Query<AiQuery>,
) {
    let space = &*context.layout.space;
    surrounds.clear();
    for (
        entity,
        &NetId(id),
        stats,
        skills,
        mut ai,
        mut control,
        mut steering,
        mut footing,
        mut transform,
        mut health,
        mut effects,
    ) in &mut monsters
    {
        *control = Control::default();
        if !health.is_alive() || effects.stun_ticks > 0 {
            continue;
        }
        let monster = &context.pack().monsters[ai.kind];
        let position = transform.position;
        // By a route if it has one, and else straight at `aim`.
        let mut steer = |goal: Vec3, aim: Vec2| {
            let traveller = Traveller { entity, id, walker: &footing.0, speed: stats.speed };
            let route = steering.steer(traveller, goal, &context, &mut pathfinder);
            route.unwrap_or_else(|| (aim - position.xz()).normalize_or_zero())
        };
        let is_chasing = matches!(ai.state, AiState::Chasing { .. });
        ai.fight_ticks = if is_chasing { ai.fight_ticks.saturating_add(1) } else { 0 };
        match ai.state {
            AiState::Resting { .. } | AiState::Wandering { .. } => {
                control.direction = ai.idle(monster, position.xz(), &mut rng);
                if monster.notices > 0.0
                    && context.tick.is_turn_of::<LOOK_TICKS>(id.slot())
                    && let Some(foe) = index.nearest_foe(
                        space,
                        position,
                        monster.notices,
                        stats.allegiance(id, &context),
                    )
                {
                    ai.add_threat(foe.id, 0.0);
                }
            }
            AiState::Chasing { fruitless_ticks, recovery_ticks: recovery_ticks @ 1.. } => {
                ai.state = AiState::Chasing { fruitless_ticks, recovery_ticks: recovery_ticks - 1 };
                if let Some(foe) = ai.foes().next().and_then(|foe| index.get(foe)) {
                    surrounds.claim(foe.id, (position - foe.position).xz(), stats.radius);
                }
            }
            AiState::Chasing { fruitless_ticks, .. } => {
                let willing = fruitless_ticks < GIVE_UP_TICKS
                    && position.distance_squared(ai.home) <= monster.leash.powi(2);
                let exposed = |foe| index.get(foe).filter(|foe| !foe.is_protected);
                let Some(foe) = ai.threat.target(exposed).filter(|_| willing) else {
                    ai.state = AiState::Retreating { ticks: RETREAT_TICKS };
                    ai.threat = Threat::default();
                    *effects = StatusEffects::default();
                    continue;
                };
                let gap = foe.position.distance(position) - foe.radius;
                let weapon_reach = context.pack().skills[&monster.skills[0]].reach() * CLOSE_IN;
                // Left to itself, a scripted monster uses only its weapon.
                let is_scripted = script_hooks.hooks.monsters.contains(&ai.kind);
                let slots = if is_scripted { 1 } else { SKILL_SLOTS as u8 };
                let (ordered, target) =
                    ai.cast.take().filter(|(slot, _)| skills.ready(*slot).is_some()).unzip();
                let chosen = choose_skill(skills, slots, gap, &context);
                let is_due = context.tick.is_turn_of::<SIGHT_TICKS>(id.slot());
                let looks = if ai.sees_foe { chosen.is_some() } else { is_due };
                if looks {
                    ai.sees_foe = space.is_in_sight(position, foe.position);
                }
                let is_in_reach = gap <= weapon_reach && ai.sees_foe;
                let slot = ordered.or(chosen.filter(|_| ai.sees_foe));
                let used = slot.and_then(|slot| skills.ready(slot));
                let recovery_ticks =
                    used.map_or(0, |skill| ticks_in(context.pack().skills[skill].recovery));
                let target = target.flatten().or(Some(foe.id));
                control.action =
                    slot.map(|slot| Action { slot, aim: None, target, seen: context.tick });
                ai.goal.take_if(|goal| goal.distance_squared(position) <= ARRIVED_METRES.powi(2));
                if let Some(goal) = ai.goal {
                    control.direction = steer(goal, goal.xz());
                } else if is_in_reach {
                    let aside =
                        surrounds.claim(foe.id, (position - foe.position).xz(), stats.radius);
                    control.direction = if slot.is_none() { aside } else { Vec2::ZERO };
                } else if slot.is_none() {
                    control.direction =
                        steer(foe.position, approach_point(id, foe, weapon_reach, position));
                }
                let fruitless_ticks = if is_in_reach { 0 } else { fruitless_ticks + 1 };
                ai.state = AiState::Chasing { fruitless_ticks, recovery_ticks };
            }
            AiState::Retreating { ticks: ticks @ 1.. }
                if position.distance_squared(ai.home) > ARRIVED_METRES.powi(2) =>
            {
                control.direction = steer(ai.home, ai.home.xz());
                ai.state = AiState::Retreating { ticks: ticks - 1 };
            }
            AiState::Retreating { ticks } => {
                if ticks == 0 {
                    ai.go_home(&context, &mut transform, &mut footing);
                }
                *health = Health::full(health.max);
                ai.reset();
            }
        }
    }
}

/// The last of the first `slots` that is ready and reaches across `gap`.
fn choose_skill(skills: &Skills, slots: u8, gap: f32, context: &ZoneContext) -> Option<u8> {
    let reaches = |skill: u8| gap <= context.pack().skills[skill].reach() * CLOSE_IN;
    (0..slots).rev().find(|slot| skills.ready(*slot).is_some_and(reaches))
}

/// Where to make for. Each monster aims a little to its own side, so that a pack fans out.
fn approach_point(id: EntityId, foe: &Combatant, reach: f32, position: Vec3) -> Vec2 {
    let sideways = (id.slot() * 3 % 7) as f32 / 3.0 - 1.0;
    foe.position.xz()
        + (foe.position - position).xz().normalize_or_zero().perp() * sideways * reach.min(1.5)
}
