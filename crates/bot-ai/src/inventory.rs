//! What a bot makes of its belongings: what to wear, drink, keep, sell and buy.

use content::{Item, Pack, QuestTask};
use protocol::play::{Command, Lot, Sheet, Stack};
use replica::Avatar;

/// Potions that a bot buys up to, and that it keeps of any one kind.
const POTIONS_BOUGHT: u32 = 5;
const POTIONS_KEPT: u32 = 10;

/// Slots that are kept free for rewards and trades.
const FREE_SLOTS: usize = 4;

/// A point of might or armor is a percent, which is about this much health.
const HEALTH_PER_POINT: u32 = 3;

#[derive(Clone, Copy)]
pub(crate) struct Inventory<'a> {
    pub(crate) pack: &'a Pack,
    pub(crate) sheet: &'a Sheet,
    class: u8,
}

impl<'a> Inventory<'a> {
    pub(crate) fn of(avatar: &'a Avatar) -> Self {
        Self { pack: avatar.layout.pack(), sheet: avatar.sheet(), class: avatar.attached.class }
    }

    pub(crate) fn lot(self, item: u16, count: u32) -> Lot {
        Lot { item: self.item_id(item), count }
    }

    pub(crate) fn npc_id(self, npc: u16) -> String {
        self.pack.npcs.ids()[usize::from(npc)].clone()
    }

    /// Those of a vendor's wares that `gold` pays for, while the bag has room.
    pub(crate) fn affordable(self, vendor: u16, gold: u64) -> impl Iterator<Item = u16> {
        let has_room = self.slots_used() < self.pack.rules.bag_slots;
        let wares = self.pack.npcs[vendor].wares.iter().map(|ware| ware.index() as u16);
        wares.filter(move |ware| has_room && self.pack.items[*ware].price <= gold)
    }

    pub(crate) fn equip(self) -> Option<Command> {
        let unclaimed = self.sheet.bag.iter().filter(|stack| stack.count > self.asked(stack.item));
        let best = self.best_upgrade(unclaimed.map(|stack| stack.item))?;
        Some(Command::Equip { item: self.item_id(best) })
    }

    pub(crate) fn drink(self) -> Option<Command> {
        let strongest = self.potions().max_by_key(|stack| self.pack.items[stack.item].heals)?;
        Some(Command::Use { item: self.item_id(strongest.item) })
    }

    /// Throws the cheapest thing away, if the bag is nearly full.
    pub(crate) fn make_room(self) -> Option<Command> {
        if self.slots_used() + FREE_SLOTS <= self.pack.rules.bag_slots {
            return None;
        }
        let Stack { item, count } =
            self.spare().min_by_key(|one| self.pack.sell_price(one.item))?;
        Some(Command::Discard(self.lot(item, count)))
    }

    /// The next thing to sell to or buy from a vendor. None of it undoes another, so it ends.
    pub(crate) fn shop(self, vendor: u16) -> Option<Command> {
        if self.pack.npcs[vendor].wares.is_empty() {
            return None;
        }
        let villager = self.npc_id(vendor);
        if let Some(stack) = self.spare().find(|stack| self.pack.sell_price(stack.item) > 0) {
            return Some(Command::Sell { villager, lot: self.lot(stack.item, stack.count) });
        }
        let wares = || self.affordable(vendor, self.sheet.gold);
        let heals = |ware: &u16| self.pack.items[*ware].heals;
        let wants_potions = self.potions().map(|stack| stack.count).sum::<u32>() < POTIONS_BOUGHT;
        let ware = wares()
            .find(|ware| self.is_missing(*ware))
            .or_else(|| wares().filter(|ware| wants_potions && heals(ware) > 0).max_by_key(heals))
            .or_else(|| self.best_upgrade(wares().filter(|ware| self.sheet.in_bag(*ware) == 0)))?;
        Some(Command::Buy { villager, lot: self.lot(ware, 1) })
    }

    fn item_id(self, item: u16) -> String {
        self.pack.items.ids()[usize::from(item)].clone()
    }

    fn slots_used(self) -> usize {
        self.pack.slots_used(self.sheet.bag.iter().copied())
    }

    fn potions(self) -> impl Iterator<Item = &'a Stack> {
        self.sheet.bag.iter().filter(move |stack| self.pack.items[stack.item].heals > 0)
    }

    /// What no quest asks for, and the bot will neither drink nor wear.
    fn spare(self) -> impl Iterator<Item = Stack> {
        self.sheet.bag.iter().filter_map(move |&Stack { item, count }| {
            let potions = if self.pack.items[item].heals > 0 { POTIONS_KEPT } else { 0 };
            let kept = self.asked(item) + potions + u32::from(self.is_upgrade(item));
            (count > kept).then(|| Stack { item, count: count - kept })
        })
    }

    /// How many of `item` all the unfinished quests ask for.
    fn asked(self, item: u16) -> u32 {
        let quests = 0..self.pack.quests.ids().len() as u16;
        let unfinished = quests.filter(|quest| !self.sheet.finished_quests.contains(quest));
        unfinished.map(|quest| self.asked_by(quest, item)).sum()
    }

    fn is_missing(self, item: u16) -> bool {
        let held = self.sheet.in_bag(item);
        self.sheet.quests.iter().any(|progress| self.asked_by(progress.quest, item) > held)
    }

    fn asked_by(self, quest: u16, item: u16) -> u32 {
        let is_wanted = |task: &QuestTask| match task {
            QuestTask::Collect(wanted) => wanted.index() == usize::from(item),
            _ => false,
        };
        let objectives = self.pack.quests[quest].objectives.iter();
        objectives.filter(|one| is_wanted(&one.task)).map(|one| u32::from(one.count)).sum()
    }

    /// Whether `item` would be better than what is worn, at whatever level it can be.
    fn is_upgrade(self, item: u16) -> bool {
        let definition = &self.pack.items[item];
        let worn = |slot: usize| self.sheet.gear[slot].map(|worn| worth(&self.pack.items[worn]));
        definition.is_for_class(self.class)
            && definition.slot.is_some_and(|slot| Some(worth(definition)) > worn(slot as usize))
    }

    fn best_upgrade(self, items: impl Iterator<Item = u16>) -> Option<u16> {
        let is_wearable = |item: u16| self.pack.items[item].level <= self.sheet.level;
        let upgrades = items.filter(|item| self.is_upgrade(*item) && is_wearable(*item));
        upgrades.max_by_key(|item| worth(&self.pack.items[*item]))
    }
}

fn worth(Item { bonus, .. }: &Item) -> u32 {
    let points = u32::from(bonus.might) + u32::from(bonus.armor);
    bonus.health.saturating_add(points * HEALTH_PER_POINT)
}
