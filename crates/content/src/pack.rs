//! A loaded pack, and the rules that need more than one of its files.

use std::sync::Arc;

use navigation::Space;
use protocol::{
    PackHash,
    play::{Sheet, Stack},
};

use crate::{
    BodyKind, Catalog, Class, GameRules, Item, LootTable, ModelAsset, Monster, Npc, Problem, Quest,
    Skill, Socket, Sound, Zone,
};

/// A game.
#[derive(Debug)]
pub struct Pack {
    pub rules: GameRules,
    pub classes: Catalog<Class>,
    pub monsters: Catalog<Monster>,
    pub skills: Catalog<Skill>,
    pub items: Catalog<Item>,
    pub loot: Catalog<LootTable>,
    pub quests: Catalog<Quest>,
    pub npcs: Catalog<Npc>,
    pub bodies: Catalog<BodyKind>,
    pub models: Catalog<ModelAsset>,
    pub sounds: Catalog<Sound>,
    pub zones: Catalog<Zone>,
    pub sockets: Vec<Socket>,
    /// What it holds that has no effect.
    pub notes: Vec<Problem>,
    /// For each zone, whether players can get there.
    pub(crate) linked: Vec<bool>,
    /// For each zone, what was baked of it as its file has it. Only a pack with problems lacks any.
    pub(crate) spaces: Vec<Option<Arc<Space>>>,
    pub(crate) archive: Vec<u8>,
    pub(crate) hash: PackHash,
}

impl Pack {
    /// The pack's files, for [`crate::PackFiles::from_archive`] on another machine.
    pub fn archive(&self) -> &[u8] {
        &self.archive
    }

    pub fn hash(&self) -> PackHash {
        self.hash
    }

    /// The gold that a vendor pays for one. At 0 no vendor takes it.
    pub fn sell_price(&self, item: u16) -> u64 {
        let item = &self.items[item];
        if item.bound || item.price == 0 {
            return 0;
        }
        // In binary 0.7 is a little less than that, and 0.7 of 10 would round down to 6.
        let millionths = (f64::from(self.rules.sell_share) * 1e6).round() as u64;
        (item.price * millionths / 1_000_000).max(1)
    }

    /// The slots that these items fill. Stacks of one kind are put together first.
    pub fn slots_used(&self, bag: impl IntoIterator<Item = Stack>) -> usize {
        let mut bag: Vec<_> = bag.into_iter().collect();
        bag.sort_unstable_by_key(|stack| stack.item);
        let slots = bag.chunk_by(|a, b| a.item == b.item).map(|kind| {
            let count: u64 = kind.iter().map(|stack| u64::from(stack.count)).sum();
            count.div_ceil(self.items[kind[0].item].stack.max(1).into())
        });
        slots.sum::<u64>() as usize
    }

    /// Whether the character with this sheet can take the quest now.
    pub fn is_quest_available(&self, quest: u16, sheet: &Sheet) -> bool {
        let is_finished = |quest: u16| sheet.finished_quests.contains(&quest);
        self.quests.items().get(usize::from(quest)).is_some_and(|definition| {
            sheet.level >= definition.level
                && sheet.progress(quest).is_none()
                && !is_finished(quest)
                && definition.after.iter().all(|earlier| is_finished(earlier.index() as u16))
        })
    }
}
