//! How a bot fights, knowing only what its replica knows.

use content::{Skill, SkillShape};
use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    EntityId, Facing,
    frame::EntityKind,
    input::{Action, Heading},
};
use replica::{Avatar, Entity, TickTime, ZoneReplica};

use crate::navigator::Navigator;

/// Ticks between two looks around: about a person's reaction time.
const LOOK_TICKS: u32 = 8;

/// Metres within which a bot watches for fire and wounded friends, and within which it seeks a foe.
const NEARBY_METRES: f32 = 9.0;
const SEEK_METRES: f32 = 30.0;

/// Entities that a bot considers in one look, which bounds its cost in a crowd.
const MOST_CONSIDERED: usize = 64;

/// Health, in 255ths, below which a friend is healed.
const WOUNDED: u8 = 170;

const DETOUR_TICKS: u8 = 24;

pub(crate) struct Tactics {
    random: fastrand::Rng,
    foe: Option<EntityId>,
    heal_target: Option<EntityId>,
    /// The centre and radius of a hostile area that it is in.
    fire: Option<(Vec3, f32)>,
    /// Which way round it circles a foe.
    spin: f32,
    /// A direction to take regardless, and for how many ticks.
    detour: Vec2,
    detour_ticks: u8,
    looked_from: Vec3,
    /// While a wall, a drop or a floor is between it and its foe.
    navigator: Option<Box<Navigator>>,
}

impl Tactics {
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let spin = if random.bool() { 1.0 } else { -1.0 };
        Self {
            random,
            foe: None,
            heal_target: None,
            fire: None,
            spin,
            detour: Vec2::ZERO,
            detour_ticks: 0,
            looked_from: Vec3::ZERO,
            navigator: None,
        }
    }

    /// Sets the avatar's heading and action for the coming tick.
    pub(crate) fn play(&mut self, avatar: &mut Avatar, zone: &ZoneReplica, time: TickTime) {
        if avatar.hud().health == 0 {
            avatar.heading = Heading::default();
            return;
        }
        if time.tick.is_turn_of::<LOOK_TICKS>(avatar.attached.entity.slot()) {
            self.look(avatar, zone);
        }
        let foe = alive(zone, self.foe);
        avatar.heading = Heading::new(self.direction(avatar, foe));
        self.act(avatar, zone, time, foe);
    }

    /// Walks in `direction` instead, if there is one, unless it must step out of fire.
    pub(crate) fn divert(&mut self, avatar: &mut Avatar, direction: Option<Vec2>) {
        if let Some(direction) = direction {
            avatar.heading = Heading::new(self.escape(avatar.position()).unwrap_or(direction));
        }
    }

    /// Uses the last skill that is ready and reaches someone.
    pub(crate) fn act(
        &self,
        avatar: &mut Avatar,
        zone: &ZoneReplica,
        time: TickTime,
        foe: Option<&Entity>,
    ) {
        let heal_target = alive(zone, self.heal_target);
        let slots = (0..avatar.class().skills.len() as u8).rev();
        avatar.action = slots.filter(|slot| avatar.is_ready(*slot, time)).find_map(|slot| {
            let skill = avatar.skill(slot)?;
            let target = if skill.is_friendly() { heal_target } else { foe }?;
            let action = Action { slot, aim: None, target: Some(target.id), seen: time.tick };
            (target.position().distance(avatar.position()) <= skill.reach() && avatar.sees(target))
                .then_some(action)
        });
    }

    /// Notes fire and wounded friends, and gives the nearest foe that is close by.
    pub(crate) fn scan_nearby(&mut self, avatar: &Avatar, zone: &ZoneReplica) -> Option<EntityId> {
        let here = avatar.position();
        let pack = avatar.layout.pack();
        let mut nearest_foe = None;
        let mut least_distance = f32::INFINITY;
        let mut least_health = WOUNDED;
        self.heal_target = None;
        self.fire = None;
        for entity in zone.near(here, NEARBY_METRES).take(MOST_CONSIDERED) {
            let distance = entity.position().distance(here);
            match entity.appearance.kind {
                EntityKind::Area { skill }
                    if entity.gone.is_none()
                        && avatar.is_foe(entity)
                        && !pack.skills[skill].is_friendly() =>
                {
                    if let SkillShape::Circle { radius, .. } = pack.skills[skill].shape
                        && distance < radius + 1.0
                    {
                        self.fire = Some((entity.position(), radius + 1.0));
                    }
                }
                _ if !entity.is_alive() => {}
                _ if avatar.is_foe(entity) && distance < least_distance => {
                    least_distance = distance;
                    nearest_foe = Some(entity.id);
                }
                _ if !avatar.is_foe(entity) && entity.status.health < least_health => {
                    least_health = entity.status.health;
                    self.heal_target = Some(entity.id);
                }
                _ => {}
            }
        }
        nearest_foe
    }

    fn look(&mut self, avatar: &Avatar, zone: &ZoneReplica) {
        let here = avatar.position();
        let nearest_foe = self.scan_nearby(avatar, zone);
        let kept = || alive(zone, self.foe).or_else(|| avatar.nearest_foe(zone, SEEK_METRES));
        self.foe = nearest_foe.or_else(|| kept().map(|foe| foe.id));

        let is_cut_off = |foe: &Entity| {
            let is_in_reach =
                foe.position().distance(here) <= weapon_reach(avatar) && avatar.sees(foe);
            !is_in_reach && !avatar.layout.space.is_straight_walk(avatar.walker(), foe.position())
        };
        if alive(zone, self.foe).is_some_and(is_cut_off) {
            self.navigator.get_or_insert_with(|| Box::new(Navigator::new(self.random.fork())));
            return;
        }
        self.navigator = None;

        let is_stuck = std::mem::replace(&mut self.looked_from, here).distance(here) < 0.15
            && !avatar.hud().stunned;
        if is_stuck {
            self.spin = -self.spin;
        }
        if is_stuck || (self.foe.is_none() && self.detour_ticks == 0) {
            // A bot that has lost the fight drifts back towards where players arrive.
            let homeward = (avatar.layout.start() - here).xz() / avatar.layout.space.metres();
            let random = Facing(self.random.u8(..)).direction();
            self.detour = (random + homeward * 2.0).normalize_or_zero();
            self.detour_ticks = DETOUR_TICKS;
        }
    }

    fn direction(&mut self, avatar: &Avatar, foe: Option<&Entity>) -> Vec2 {
        let here = avatar.position();
        self.detour_ticks = self.detour_ticks.saturating_sub(1);
        match (self.escape(here), foe, &mut self.navigator) {
            (Some(out), ..) => out,
            (_, Some(foe), Some(navigator)) => {
                navigator.close_in(avatar, foe.position(), weapon_reach(avatar))
            }
            (_, Some(foe), None) if self.detour_ticks == 0 => {
                engage((foe.position() - here).xz(), weapon_reach(avatar), self.spin)
            }
            _ => self.detour,
        }
    }

    /// The way out of the fire, if it is in one.
    fn escape(&self, here: Vec3) -> Option<Vec2> {
        let (centre, _) = self.fire.filter(|(centre, radius)| centre.distance(here) < *radius)?;
        Some((here - centre).xz().normalize_or(Vec2::X * self.spin))
    }
}

pub(crate) fn weapon_reach(avatar: &Avatar) -> f32 {
    avatar.skill(0).map_or(1.0, Skill::reach)
}

pub(crate) fn alive(zone: &ZoneReplica, id: Option<EntityId>) -> Option<&Entity> {
    zone.get(id?).filter(|entity| entity.is_alive())
}

/// The way to go to fight someone at `offset`: in to a weapon's `reach`, and then slowly round.
pub fn engage(offset: Vec2, reach: f32, spin: f32) -> Vec2 {
    let towards = offset.normalize_or(Vec2::X);
    if offset.length() > reach * 0.7 { towards } else { towards.perp() * spin * 0.45 }
}

/// The last skill that is ready and reaches a foe, aimed at the nearest. For scripted players.
pub fn attack_nearest(avatar: &Avatar, zone: &ZoneReplica, time: TickTime) -> Option<Action> {
    (0..4).rev().filter(|slot| avatar.is_ready(*slot, time)).find_map(|slot| {
        let foe = avatar.nearest_foe_in_sight(zone, avatar.skill(slot)?.reach())?;
        Some(Action { slot, aim: None, target: Some(foe.id), seen: time.tick })
    })
}
