//! What a character owns and has achieved, and each change to it since it was last saved.
//!
//! Every operation checks first and changes afterwards, so a refusal leaves all as it was.

mod bag;
mod quests;
mod shop;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use content::{Pack, Reward};
use protocol::{
    ItemId, PartyId,
    limits::GOLD,
    play::{Attributes, Gear, Lot, Notice, QuestProgress, Sheet, Slot, Stack},
};
use store::{CharacterProgress, CharacterTotals, ClaimedCharacter, LedgerChange, LedgerReason};

use crate::sim::players::Loadout;

pub(crate) use self::bag::{ItemIds, stack_of};

pub(crate) struct CharacterState {
    pack: Arc<Pack>,
    class: u8,
    totals: CharacterTotals,
    /// The items of each kind that are not worn. An item that the pack has lost is not here, so
    /// nothing can happen to it, and it stays in the database for the day that it returns.
    bag: BTreeMap<u16, Vec<ItemId>>,
    worn: [Option<(u16, ItemId)>; Slot::ALL.len()],
    /// What can be bought back, the latest sale first.
    sold: Vec<Stack>,
    /// The count of an objective to collect is not kept here, but read from the bag.
    quests: Vec<QuestProgress>,
    finished: BTreeSet<u16>,
    /// Quests that the pack has lost, which are written back as they were.
    retired: CharacterProgress,
    unsaved: Option<Unsaved>,
}

#[derive(Default)]
pub(crate) struct Unsaved {
    pub(crate) changes: Vec<(LedgerReason, LedgerChange)>,
    /// Whether gear, sales or quests have changed, which are stored as one [`CharacterProgress`].
    pub(crate) progress: bool,
}

impl CharacterState {
    /// A character that has never played gets the pack's starting goods.
    pub(crate) fn load(
        claimed: &ClaimedCharacter,
        class: u8,
        pack: &Arc<Pack>,
        item_ids: &mut ItemIds,
    ) -> Self {
        let mut state = Self {
            pack: pack.clone(),
            class,
            totals: claimed.totals,
            bag: BTreeMap::new(),
            worn: Default::default(),
            sold: claimed.progress.sold.iter().filter_map(|lot| stack_of(lot, pack).ok()).collect(),
            quests: Vec::new(),
            finished: BTreeSet::new(),
            retired: CharacterProgress::default(),
            unsaved: None,
        };
        state.load_bag(&claimed.items, item_ids);
        let replacements = state.unsaved.take();
        let worn = claimed.progress.worn.iter();
        for item in worn.filter_map(|kind| pack.items.position_of_stored(kind)) {
            // What can no longer be worn stays in the bag.
            _ = state.equip(item as u16);
        }
        state.load_quests(&claimed.progress);
        state.unsaved = replacements;
        if !claimed.progress.started {
            state.award(&pack.rules.start, LedgerReason::Start, item_ids);
            state.note_progress();
        }
        state
    }

    pub(crate) fn totals(&self) -> CharacterTotals {
        self.totals
    }

    pub(crate) fn level(&self) -> u8 {
        self.pack.rules.level_at(self.totals.experience)
    }

    pub(crate) fn gear(&self) -> Gear {
        self.worn.map(|worn| worn.map(|(item, _)| item))
    }

    pub(crate) fn attributes(&self) -> Attributes {
        let bonuses = self.gear().into_iter().flatten().map(|item| self.pack.items[item].bonus);
        let base = self.pack.classes[self.class].attributes_at(self.level());
        bonuses.fold(base, |sum, bonus| sum + bonus)
    }

    pub(crate) fn loadout(&self, party: Option<PartyId>) -> Loadout {
        let level = self.level();
        let skills = self.pack.classes[self.class].skills_at(level);
        Loadout { level, skills, party, attributes: self.attributes(), gear: self.gear() }
    }

    pub(crate) fn sheet(&self, revision: (u32, u32)) -> Sheet {
        let CharacterTotals { kills, experience, gold, trades } = self.totals;
        Sheet {
            revision,
            level: self.level(),
            experience,
            attributes: self.attributes(),
            gold,
            kills,
            trades,
            bag: self.stacks().collect(),
            gear: self.gear(),
            sold: self.sold.clone(),
            quests: self.quests.iter().map(|quest| self.with_collected(quest)).collect(),
            finished_quests: self.finished.iter().copied().collect(),
        }
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.unsaved.is_none()
    }

    /// What a save must hold besides the totals. `None` when nothing at all has changed.
    pub(crate) fn take_unsaved(&mut self) -> Option<Unsaved> {
        self.unsaved.take()
    }

    pub(crate) fn count_kill(&mut self) {
        self.totals.kills += 1;
        self.unsaved.get_or_insert_default();
    }

    pub(crate) fn count_trade(&mut self) {
        self.totals.trades += 1;
        self.unsaved.get_or_insert_default();
    }

    pub(crate) fn gain_experience(&mut self, experience: u64) {
        // Experience is capped like gold, and for the same reason.
        self.totals.experience = self.totals.experience.saturating_add(experience).min(GOLD);
        self.unsaved.get_or_insert_default();
    }

    /// Whether the purse can pay `outgoing`, and then take `incoming`.
    pub(crate) fn check_gold(&self, outgoing: u64, incoming: u64) -> Result<(), Notice> {
        let left = self.totals.gold.checked_sub(outgoing).ok_or(Notice::TooPoor)?;
        if left.saturating_add(incoming) <= GOLD { Ok(()) } else { Err(Notice::PurseFull) }
    }

    /// Takes as much of `gold` as the purse holds.
    pub(crate) fn earn(&mut self, gold: u64, reason: LedgerReason) {
        let taken = gold.min(GOLD.saturating_sub(self.totals.gold));
        if taken > 0 {
            self.totals.gold += taken;
            self.note(reason, LedgerChange::Gold(taken.cast_signed()));
        }
    }

    /// The caller must have passed [`Self::check_gold`].
    pub(crate) fn pay(&mut self, gold: u64, reason: LedgerReason) {
        if gold > 0 {
            self.totals.gold -= gold;
            self.note(reason, LedgerChange::Gold(-gold.cast_signed()));
        }
    }

    fn award(&mut self, reward: &Reward, reason: LedgerReason, item_ids: &mut ItemIds) {
        self.gain_experience(reward.experience);
        self.earn(reward.gold, reason);
        for stack in self.share_of(reward) {
            self.create(stack, reason, item_ids);
        }
    }

    /// The items of a reward that suit this character's class.
    fn share_of(&self, reward: &Reward) -> Vec<Stack> {
        let grants = reward.items.iter();
        let suited = grants.filter(|grant| self.pack.items[&grant.item].is_for_class(self.class));
        suited.map(|grant| Stack { item: grant.item.index() as u16, count: grant.count }).collect()
    }

    pub(crate) fn progress(&self) -> CharacterProgress {
        let item = |item: u16| self.pack.items.ids()[usize::from(item)].clone();
        let quest = |quest: u16| self.pack.quests.ids()[usize::from(quest)].clone();
        let mut progress = CharacterProgress { started: true, ..self.retired.clone() };
        progress.worn = self.gear().into_iter().flatten().map(item).collect();
        progress.sold =
            self.sold.iter().map(|sold| Lot { item: item(sold.item), count: sold.count }).collect();
        let quests = self.quests.iter().map(|one| (quest(one.quest), one.counts.clone()));
        progress.quests.extend(quests);
        progress.finished.extend(self.finished.iter().copied().map(quest));
        progress
    }

    fn note(&mut self, reason: LedgerReason, change: LedgerChange) {
        self.unsaved.get_or_insert_default().changes.push((reason, change));
    }

    fn note_progress(&mut self) {
        self.unsaved.get_or_insert_default().progress = true;
    }
}
