//! Playing through any pack's quests, alone or in a party.

mod combat;
mod party;
mod quests;

use std::sync::Arc;

use content::{QuestTask, Skill, ZoneLocation};
use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    EntityId, ZoneId,
    limits::{QUEST_LOG, TALK_METRES},
    play::{ChatMessage, Command, Sheet},
};
use replica::Entity;

use self::{
    combat::{Combat, monster_of},
    party::Party,
    quests::{Goal, GoalKind, QuestStep},
};
use crate::{
    inventory::Inventory,
    navigator::{NPC_STOP_METRES, Navigator},
    senses::Senses,
    tactics::weapon_reach,
};

/// The share of its health below which a bot drinks in a fight.
const POTION_BELOW: f32 = 0.45;

/// The share of its weapon's reach that a bot closes to.
const CLOSE_IN: f32 = 0.75;

/// Deaths without getting a step further, after which a bot gains a level before it tries again.
const DEATHS_BEFORE_TRAINING: u8 = 3;

/// Metres that a bot goes out of its way for a vendor, and ticks before it does so again.
const DETOUR_METRES: f32 = 25.0;
const SHOPPING_TICKS: u32 = 2000;

/// Metres from a boss's notice at which a party gathers, how closely, and for how many ticks at most.
const BOSS_MARGIN_METRES: f32 = 6.0;
const GATHER_METRES: f32 = 15.0;
const GATHER_TICKS: u32 = 3000;

/// Ticks for which a hunter with no prey in sight makes for one spot in the camp.
const PATROL_TICKS: u32 = 300;

const ARRIVED_METRES: f32 = 0.4;

/// Where to walk in this tick, and whom to attack on the way.
pub(crate) struct Decision {
    pub(crate) direction: Vec2,
    pub(crate) foe: Option<EntityId>,
}

pub(crate) struct Adventure {
    navigator: Navigator,
    party: Party,
    combat: Combat,
    /// The bot's own next step, and the sheet from which it follows.
    own_step: QuestStep,
    planned_sheet: Option<Arc<Sheet>>,
    /// The party's step, and where that leads from this zone.
    goal: Option<(QuestStep, Option<Goal>)>,
    zone: Option<ZoneId>,
    /// The level to reach before any quest is taken further.
    wanted_level: u8,
    /// Deaths since the bot's own step last changed, and whether it is dead now.
    deaths: u8,
    is_dead: bool,
    /// The vendor that the bot is on its way to, and the age at which it last set out for one.
    vendor: Option<(u16, Vec3)>,
    shopped_at: Option<u32>,
    /// Ticks spent waiting for companions before a boss.
    gathering: u32,
}

impl Adventure {
    pub(crate) fn new(random: fastrand::Rng, number: u64) -> Self {
        Self {
            navigator: Navigator::new(random),
            party: Party::new(number),
            combat: Combat::default(),
            own_step: QuestStep::Done,
            planned_sheet: None,
            goal: None,
            zone: None,
            wanted_level: 1,
            deaths: 0,
            is_dead: false,
            vendor: None,
            shopped_at: None,
            gathering: 0,
        }
    }

    pub(crate) fn decide(&mut self, chat: &[Arc<ChatMessage>], senses: Senses) -> Decision {
        chat.iter().for_each(|message| self.party.handle_chat(message, senses));
        self.update_plan(senses);
        let hud = senses.avatar.hud();
        let threat = self.combat.threat(senses);
        let (foe, direction) = if hud.health == 0 || hud.travelling {
            (None, Vec2::ZERO)
        } else if self.combat.is_endless(threat, senses) {
            let (prey, direction) = self.pursue(senses);
            (prey.or(threat), direction)
        } else if let Some(threat) = threat {
            (Some(threat), self.close_with(threat, senses))
        } else if self.combat.rests(senses) {
            (None, Vec2::ZERO)
        } else if let Some(vendor) = self.vendor_to_visit(senses) {
            (None, self.navigator.towards(senses.avatar, vendor, NPC_STOP_METRES))
        } else {
            self.pursue(senses)
        };
        self.combat.engage(foe, senses.age);
        Decision { direction, foe: foe.map(|foe| foe.id) }
    }

    pub(crate) fn command(&mut self, senses: Senses) -> Option<Command> {
        let hud = senses.avatar.hud();
        let inventory = Inventory::of(senses.avatar);
        let needs_potion = hud.in_combat
            && hud.health > 0
            && (hud.health as f32) < hud.max_health as f32 * POTION_BELOW
            && senses.time.since(hud.tick) >= f32::from(hud.potion);
        let spawns = senses.avatar.layout.npcs.iter();
        let mut in_reach =
            spawns.filter(|spawn| hud.health > 0 && senses.metres_to(spawn.at) <= TALK_METRES);
        let layout = &senses.avatar.layout;
        let is_trapped = hud.health > 0
            && !hud.in_combat
            && !layout.space.is_connected(senses.avatar.walker(), layout.start_footing());
        (needs_potion.then(|| inventory.drink()).flatten())
            .or(is_trapped.then_some(Command::Recall))
            .or_else(|| self.party.command(self.own_step, senses))
            .or_else(|| inventory.equip())
            .or_else(|| inventory.make_room())
            .or_else(|| in_reach.find_map(|spawn| npc_command(spawn.npc, inventory)))
    }

    /// Brings the bot's own step and the party's goal up to date.
    fn update_plan(&mut self, senses: Senses) {
        let avatar = senses.avatar;
        let sheet = senses.avatar.sheet();
        if self.zone.replace(avatar.attached.zone) != Some(avatar.attached.zone) {
            self.goal = None;
            self.vendor = None;
            self.navigator.clear_path();
        }
        let is_dead = avatar.hud().health == 0;
        if !std::mem::replace(&mut self.is_dead, is_dead) && is_dead {
            self.deaths = (self.deaths + 1) % DEATHS_BEFORE_TRAINING;
            self.gathering = 0;
            if self.deaths == 0 {
                self.train_to(sheet.level + 1, senses);
            }
        }
        if !self.planned_sheet.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, sheet)) {
            let step = QuestStep::next(&avatar.layout, sheet, self.wanted_level);
            if step != self.own_step {
                self.deaths = 0;
            }
            self.own_step = step;
            self.planned_sheet = Some(sheet.clone());
        }
        let step = self.party.step(self.own_step, senses);
        if step != self.goal.as_ref().map(|(step, _)| *step) {
            self.goal = step.map(|step| (step, step.goal(&avatar.layout)));
            self.gathering = 0;
        }
    }

    fn train_to(&mut self, level: u8, senses: Senses) {
        let highest = senses.avatar.layout.pack().rules.level_at(u64::MAX);
        if level.min(highest) > self.wanted_level {
            self.wanted_level = level.min(highest);
            self.planned_sheet = None;
        }
    }

    /// Where a vendor stands who is worth a short detour.
    fn vendor_to_visit(&mut self, senses: Senses) -> Option<Vec3> {
        let inventory = Inventory::of(senses.avatar);
        if self.shopped_at.is_none_or(|set_out| senses.age - set_out > SHOPPING_TICKS) {
            let vendor = senses.avatar.layout.npcs.iter().find(|spawn| {
                senses.metres_to(spawn.at) <= DETOUR_METRES && inventory.shop(spawn.npc).is_some()
            });
            let vendor = vendor.filter(|_| self.goal.is_some());
            self.vendor = vendor.map(|spawn| (spawn.npc, spawn.at));
            self.shopped_at = vendor.map(|_| senses.age);
        }
        self.vendor.take_if(|(vendor, _)| inventory.shop(*vendor).is_none());
        self.vendor.map(|(_, at)| at)
    }

    /// Whom to attack and where to walk, for the party's goal.
    fn pursue<'a>(&mut self, senses: Senses<'a>) -> (Option<&'a Entity>, Vec2) {
        let layout = &*senses.avatar.layout;
        let Some((_, Some(Goal { site, kind }))) = &self.goal else { return (None, Vec2::ZERO) };
        let site = *site;
        let (spot, metres) = match kind {
            _ if site.zone != layout.zone_index() => return (None, self.travel(site.zone, senses)),
            GoalKind::Visit => (layout.resolve(site.at), NPC_STOP_METRES),
            GoalKind::Reach => (layout.resolve(site.at), (site.radius - 1.0).max(ARRIVED_METRES)),
            GoalKind::Hunt(kinds) => match self.combat.prey(kinds, site, senses) {
                Some(prey) if self.waits_before(prey, senses) => return (None, Vec2::ZERO),
                Some(prey) => return (Some(prey), self.close_with(prey, senses)),
                None => (patrol_point(site, senses), 2.0),
            },
        };
        (None, self.navigator.towards(senses.avatar, spot, metres))
    }

    fn travel(&mut self, zone: usize, senses: Senses) -> Vec2 {
        let layout = &senses.avatar.layout;
        let portal = layout.pack().portal_towards(layout.zone_index(), zone);
        let Some(portal) = portal.and_then(|portal| layout.portals.get(portal)) else {
            return Vec2::ZERO;
        };
        self.train_to(portal.level, senses);
        self.navigator.towards(senses.avatar, portal.at, portal.radius / 2.0)
    }

    /// Whether `prey` is a boss that had better not be woken before all are there.
    fn waits_before(&mut self, prey: &Entity, senses: Senses) -> bool {
        let boss = monster_of(prey, senses).filter(|monster| monster.boss);
        let weapon = senses.avatar.skill(0).map_or(0.0, Skill::reach);
        let waits = boss.is_some_and(|boss| {
            senses.metres_to(prey.position()) < boss.notices.max(weapon) + BOSS_MARGIN_METRES
        }) && prey.status.health == u8::MAX
            && self.gathering < GATHER_TICKS
            && !self.party.is_within(GATHER_METRES, senses);
        self.gathering += u32::from(waits);
        waits
    }

    fn close_with(&mut self, foe: &Entity, senses: Senses) -> Vec2 {
        self.navigator.close_in(
            senses.avatar,
            foe.position(),
            weapon_reach(senses.avatar) * CLOSE_IN,
        )
    }
}

/// The next thing to ask of an NPC who is within reach, whatever the bot came for.
fn npc_command(npc: u16, inventory: Inventory) -> Option<Command> {
    let Inventory { pack, sheet, .. } = inventory;
    let npc_index = usize::from(npc);
    let id = |quest: u16| pack.quests.ids()[usize::from(quest)].clone();
    for progress in &sheet.quests {
        let quest = &pack.quests[progress.quest];
        if quest.receiver.index() == npc_index && quest.is_complete(progress) {
            return Some(Command::FinishQuest { quest: id(progress.quest) });
        }
        let sends_here = quest.objectives.iter().zip(&progress.counts).any(|(objective, count)| {
            *count < objective.count
                && matches!(&objective.task, QuestTask::Talk(who) if who.index() == npc_index)
        });
        if sends_here {
            return Some(Command::Talk { villager: inventory.npc_id(npc) });
        }
    }
    let offered = (0..pack.quests.ids().len() as u16).find(|quest| {
        sheet.quests.len() < QUEST_LOG
            && pack.quests[*quest].giver.index() == npc_index
            && pack.is_quest_available(*quest, sheet)
    });
    offered.map(|quest| Command::AcceptQuest { quest: id(quest) }).or_else(|| inventory.shop(npc))
}

/// A spot in a camp at which to look for prey. It goes by the world's clock, so a party agrees.
fn patrol_point(site: ZoneLocation, senses: Senses) -> Vec3 {
    let turn = senses.time.tick.0 / PATROL_TICKS % 16;
    // A sunflower's spiral covers the camp evenly.
    let offset = Vec2::from_angle(turn as f32 * 2.4) * site.radius * (turn as f32 / 16.0).sqrt();
    let layout = &senses.avatar.layout;
    let centre = layout.resolve(site.at);
    let middle = layout.space.nearest(centre, f32::INFINITY, Some(layout.start_footing()));
    middle.map_or(centre, |middle| {
        layout.space.walk_straight(&middle, centre.xz() + offset).position()
    })
}
