//! Playing through any pack's quests, alone or in a party.

mod fray;
mod party;
mod step;

use std::sync::Arc;

use content::{Site, Skill, Task};
use glam::Vec2;
use protocol::{
    EntityId, ZoneId,
    limits::{QUEST_LOG, TALK_METRES},
    play::{Command, Line, Sheet},
};
use replica::Entity;

use self::{
    fray::{Fray, monster_of},
    party::Party,
    step::{Deed, Goal, Step},
};
use crate::{
    kit::Kit,
    senses::Senses,
    way::{COUNTER_METRES, Way},
};

/// The share of its health below which a bot drinks in a fight.
const THIRST: f32 = 0.45;

/// The share of its weapon's reach that a bot closes to.
const CLOSE_IN: f32 = 0.75;

/// Deaths without getting a step further, after which a bot gains a level before it tries again.
const DEATHS_BEFORE_TRAINING: u8 = 3;

/// Metres that a bot goes out of its way for a vendor, and ticks before it does so again.
const DETOUR_METRES: f32 = 25.0;
const SHOPPING_TICKS: u32 = 2000;

/// Metres from a boss's notice at which a party gathers, how closely, and for how many ticks at most.
const WARY_METRES: f32 = 6.0;
const GATHER_METRES: f32 = 15.0;
const GATHER_TICKS: u32 = 3000;

/// Ticks for which a hunter with no quarry in sight makes for one spot in the camp.
const PROWL_TICKS: u32 = 300;

const ARRIVED_METRES: f32 = 0.4;

/// Where an errand would have its bot go, and whom it would have it strike on the way.
pub(crate) struct Course {
    pub(crate) direction: Vec2,
    pub(crate) foe: Option<EntityId>,
}

pub(crate) struct Adventure {
    random: fastrand::Rng,
    way: Way,
    party: Party,
    fray: Fray,
    /// The bot's own next step, and the sheet from which it follows.
    own: (Step, Option<Arc<Sheet>>),
    /// The party's step, and where that leads from this zone.
    goal: Option<(Step, Option<Goal>)>,
    zone: Option<ZoneId>,
    /// The level to reach before any quest is taken further.
    wanted_level: u8,
    /// Deaths since the bot's own step last changed, and whether it is dead now.
    deaths: (u8, bool),
    /// The vendor that the bot is on its way to, and the age at which it last set out for one.
    shopping: (Option<(u16, Vec2)>, Option<u32>),
    /// Ticks spent waiting for companions before a boss.
    gathering: u32,
}

impl Adventure {
    pub(crate) fn new(mut random: fastrand::Rng, number: u64) -> Self {
        Self {
            way: Way::new(random.fork()),
            random,
            party: Party::new(number),
            fray: Fray::default(),
            own: (Step::Done, None),
            goal: None,
            zone: None,
            wanted_level: 1,
            deaths: (0, false),
            shopping: (None, None),
            gathering: 0,
        }
    }

    pub(crate) fn hear(&mut self, line: &Line, senses: Senses) {
        self.party.hear(line, senses);
    }

    pub(crate) fn course(&mut self, senses: Senses) -> Course {
        self.take_stock(senses);
        let hud = senses.avatar.hud();
        let (foe, direction) = if hud.health == 0 || hud.travelling {
            (None, Vec2::ZERO)
        } else if let Some(threat) = self.fray.threat(senses) {
            (Some(threat), self.close_with(threat, senses))
        } else if self.fray.rests(senses) {
            (None, Vec2::ZERO)
        } else if let Some(vendor) = self.vendor_to_visit(senses) {
            (None, self.way.towards(senses, vendor, COUNTER_METRES))
        } else {
            self.pursue(senses)
        };
        self.fray.engage(foe, senses.age);
        Course { direction, foe: foe.map(|foe| foe.id) }
    }

    pub(crate) fn command(&mut self, senses: Senses) -> Option<Command> {
        let avatar = senses.avatar;
        let hud = senses.avatar.hud();
        let kit = Kit::of(senses.avatar);
        let is_thirsty = hud.in_combat
            && hud.health > 0
            && (hud.health as f32) < hud.max_health as f32 * THIRST
            && senses.moment.since(hud.tick) >= f32::from(hud.potion);
        let posts = avatar.layout.villagers.iter();
        let mut in_reach =
            posts.filter(|post| hud.health > 0 && senses.metres_to(post.at) <= TALK_METRES);
        (is_thirsty.then(|| kit.drink()).flatten())
            .or_else(|| self.party.command(self.own.0, senses))
            .or_else(|| kit.equip())
            .or_else(|| kit.make_room())
            .or_else(|| in_reach.find_map(|post| business_with(post.villager, kit)))
    }

    /// Brings the bot's own step and the party's goal up to date.
    fn take_stock(&mut self, senses: Senses) {
        let avatar = senses.avatar;
        let sheet = senses.avatar.sheet();
        if self.zone.replace(avatar.attached.zone) != Some(avatar.attached.zone) {
            self.goal = None;
            self.shopping.0 = None;
            self.way.forget();
        }
        let is_dead = avatar.hud().health == 0;
        if !std::mem::replace(&mut self.deaths.1, is_dead) && is_dead {
            self.deaths.0 = (self.deaths.0 + 1) % DEATHS_BEFORE_TRAINING;
            self.gathering = 0;
            if self.deaths.0 == 0 {
                self.train_to(sheet.level + 1, senses);
            }
        }
        if !self.own.1.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, sheet)) {
            let step = Step::next(&avatar.layout, sheet, self.wanted_level);
            if step != self.own.0 {
                self.deaths.0 = 0;
            }
            self.own = (step, Some(sheet.clone()));
        }
        let step = self.party.step(self.own.0, senses);
        if step != self.goal.as_ref().map(|(step, _)| *step) {
            self.goal = step.map(|step| (step, step.goal(&avatar.layout)));
            self.gathering = 0;
        }
    }

    fn train_to(&mut self, level: u8, senses: Senses) {
        let highest = senses.avatar.layout.pack().rules.level_at(u64::MAX);
        if level.min(highest) > self.wanted_level {
            self.wanted_level = level.min(highest);
            self.own.1 = None;
        }
    }

    /// Where a vendor stands who is worth a short detour.
    fn vendor_to_visit(&mut self, senses: Senses) -> Option<Vec2> {
        let kit = Kit::of(senses.avatar);
        if self.shopping.1.is_none_or(|set_out| senses.age - set_out > SHOPPING_TICKS) {
            let vendor = senses.avatar.layout.villagers.iter().find(|post| {
                senses.metres_to(post.at) <= DETOUR_METRES && kit.shop(post.villager).is_some()
            });
            let vendor = vendor.filter(|_| self.goal.is_some());
            self.shopping =
                (vendor.map(|post| (post.villager, post.at)), vendor.map(|_| senses.age));
        }
        self.shopping.0.take_if(|(vendor, _)| kit.shop(*vendor).is_none());
        self.shopping.0.map(|(_, at)| at)
    }

    /// Whom to attack and where to walk, for the party's goal.
    fn pursue<'a>(&mut self, senses: Senses<'a>) -> (Option<&'a Entity>, Vec2) {
        let layout = &*senses.avatar.layout;
        let Some((_, Some(Goal { site, deed }))) = &self.goal else { return (None, Vec2::ZERO) };
        let site = *site;
        let (spot, metres) = match deed {
            _ if site.zone != layout.zone_index() => return (None, self.travel(site.zone, senses)),
            Deed::Visit => (site.at, COUNTER_METRES),
            Deed::Reach => (site.at, (site.radius - 1.0).max(ARRIVED_METRES)),
            Deed::Hunt(kinds) => match self.fray.quarry(kinds, site, senses) {
                Some(quarry) if self.waits_before(quarry, senses) => return (None, Vec2::ZERO),
                Some(quarry) => return (Some(quarry), self.close_with(quarry, senses)),
                None => (layout.free_point(prowl(site, senses), 0.0, &mut self.random), 2.0),
            },
        };
        (None, self.way.towards(senses, spot, metres))
    }

    fn travel(&mut self, zone: usize, senses: Senses) -> Vec2 {
        let layout = &senses.avatar.layout;
        let portal = layout.pack().portal_towards(layout.zone_index(), zone);
        let Some(portal) = portal.and_then(|portal| layout.portals.get(portal)) else {
            return Vec2::ZERO;
        };
        self.train_to(portal.level, senses);
        self.way.towards(senses, portal.at, portal.radius / 2.0)
    }

    /// Whether `quarry` is a boss that had better not be woken before all are there.
    fn waits_before(&mut self, quarry: &Entity, senses: Senses) -> bool {
        let boss = monster_of(quarry, senses).filter(|monster| monster.boss);
        let weapon = senses.avatar.skill(0).map_or(0.0, Skill::reach);
        let waits = boss.is_some_and(|boss| {
            senses.metres_to(quarry.position()) < boss.notices.max(weapon) + WARY_METRES
        }) && quarry.status.health == u8::MAX
            && self.gathering < GATHER_TICKS
            && !self.party.is_within(GATHER_METRES, senses);
        self.gathering += u32::from(waits);
        waits
    }

    fn close_with(&mut self, foe: &Entity, senses: Senses) -> Vec2 {
        let weapon = senses.avatar.skill(0).map_or(1.0, Skill::reach);
        self.way.towards(senses, foe.position(), weapon * CLOSE_IN)
    }
}

/// The next thing to say to a villager who is within reach, whatever the bot came for.
fn business_with(villager: u16, kit: Kit) -> Option<Command> {
    let Kit { pack, sheet, .. } = kit;
    let them = usize::from(villager);
    let id = |quest: u16| pack.quests.ids()[usize::from(quest)].clone();
    for progress in &sheet.quests {
        let quest = &pack.quests[progress.quest];
        if quest.receiver.index() == them && quest.is_met(progress) {
            return Some(Command::FinishQuest { quest: id(progress.quest) });
        }
        let sends_here = quest.objectives.iter().zip(&progress.counts).any(|(objective, count)| {
            *count < objective.count
                && matches!(&objective.task, Task::Talk(who) if who.index() == them)
        });
        if sends_here {
            return Some(Command::Talk { villager: kit.villager_id(villager) });
        }
    }
    let offered = (0..pack.quests.ids().len() as u16).find(|quest| {
        sheet.quests.len() < QUEST_LOG
            && pack.quests[*quest].giver.index() == them
            && pack.is_open(*quest, sheet)
    });
    offered.map(|quest| Command::AcceptQuest { quest: id(quest) }).or_else(|| kit.shop(villager))
}

/// A spot in a camp at which to look for quarry. It goes by the world's clock, so a party agrees.
fn prowl(site: Site, senses: Senses) -> Vec2 {
    let turn = senses.moment.tick.0 / PROWL_TICKS % 16;
    // A sunflower's spiral covers the camp evenly.
    site.at + Vec2::from_angle(turn as f32 * 2.4) * site.radius * (turn as f32 / 16.0).sqrt()
}
