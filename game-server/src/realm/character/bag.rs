//! Items: making, carrying, wearing and parting with them.

use std::{collections::BTreeMap, sync::Arc};

use content::Pack;
use protocol::{
    ItemId,
    limits::HELD_ITEMS,
    play::{Lot, Notice, Slot, Stack},
};
use store::{LedgerChange, LedgerReason};

use super::CharacterState;

/// Loot may fill this many times a bag's slots, so that a full bag loses none.
const OVERFLOW: usize = 2;

/// The source of items' identities.
///
/// It counts up from a realm's random seed, so worlds and restarts need not agree on a counter.
pub(crate) struct ItemIds(u64);

impl ItemIds {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed >> 2)
    }

    fn next(&mut self) -> ItemId {
        self.0 += 1;
        ItemId(self.0)
    }
}

/// A lot as a player wrote it, if it names something.
pub(crate) fn stack_of(lot: &Lot, pack: &Pack) -> Result<Stack, Notice> {
    let item = pack.items.position_of_stored(&lot.item).ok_or(Notice::Unknown)? as u16;
    if lot.count > 0 { Ok(Stack { item, count: lot.count }) } else { Err(Notice::NoQuantity) }
}

impl CharacterState {
    /// An item that the pack lacks stays in the database, for its return.
    pub(super) fn load_bag(&mut self, stored: &[(ItemId, String)], item_ids: &mut ItemIds) {
        for (id, kind) in stored {
            let Some(item) = self.pack.items.position_of_stored(kind) else { continue };
            if self.pack.items.ids()[item] == *kind {
                self.bag.entry(item as u16).or_default().push(*id);
            } else {
                let reason = LedgerReason::Replacement;
                self.note(reason, LedgerChange::Loss(*id, kind.as_str().into()));
                self.create(Stack { item: item as u16, count: 1 }, reason, item_ids);
            }
        }
    }

    pub(super) fn stacks(&self) -> impl Iterator<Item = Stack> {
        self.bag.iter().map(|(&item, ids)| Stack { item, count: ids.len() as u32 })
    }

    pub(super) fn count(&self, item: u16) -> u32 {
        self.bag.get(&item).map_or(0, |ids| ids.len() as u32)
    }

    /// Whether the bag holds `gives`, and then has room for `gets`.
    ///
    /// An exchange that takes no more room is allowed even in a bag that overflows.
    pub(crate) fn check_bag(&self, gives: &[Stack], gets: &[Stack]) -> Result<(), Notice> {
        let allowed = self.pack.rules.bag_slots.max(self.pack.slots_used(self.stacks()));
        let needed = self.slots_after(gives, gets)?;
        if needed <= allowed { Ok(()) } else { Err(Notice::BagFull) }
    }

    pub(crate) fn has_room_for_loot(&self, item: u16) -> bool {
        let slots = self.slots_after(&[], &[Stack { item, count: 1 }]);
        slots.is_ok_and(|slots| slots <= self.pack.rules.bag_slots * OVERFLOW)
    }

    /// The slots that would be in use after an exchange that is possible at all.
    pub(crate) fn slots_after(&self, gives: &[Stack], gets: &[Stack]) -> Result<usize, Notice> {
        let mut counts: BTreeMap<_, _> = self.stacks().map(|one| (one.item, one.count)).collect();
        for Stack { item, count } in gives {
            let held = counts.entry(*item).or_default();
            *held = held.checked_sub(*count).ok_or(Notice::NotOwned)?;
        }
        for Stack { item, count } in gets {
            let held = counts.entry(*item).or_default();
            *held = held.saturating_add(*count);
        }
        let items: u64 = counts.values().copied().map(u64::from).sum();
        if items > HELD_ITEMS as u64 && !gets.is_empty() {
            return Err(Notice::BagFull);
        }
        Ok(self.pack.slots_used(counts.into_iter().map(|(item, count)| Stack { item, count })))
    }

    /// Brings new items into the world.
    pub(crate) fn create(&mut self, stack: Stack, reason: LedgerReason, item_ids: &mut ItemIds) {
        self.receive(stack.item, (0..stack.count).map(|_| item_ids.next()).collect(), reason);
    }

    pub(crate) fn receive(&mut self, item: u16, ids: Vec<ItemId>, reason: LedgerReason) {
        let kind = self.kind(item);
        for id in ids {
            self.bag.entry(item).or_default().push(id);
            self.note(reason, LedgerChange::Gain(id, kind.clone()));
        }
    }

    /// The caller must have passed [`Self::check_bag`].
    pub(crate) fn give_up(&mut self, stack: Stack, reason: LedgerReason) -> Vec<ItemId> {
        let ids = self.take_out(stack);
        let kind = self.kind(stack.item);
        ids.iter().for_each(|id| self.note(reason, LedgerChange::Loss(*id, kind.clone())));
        ids
    }

    pub(crate) fn use_up(&mut self, stack: Stack, reason: LedgerReason) -> Result<(), Notice> {
        self.check_bag(&[stack], &[])?;
        self.give_up(stack, reason);
        Ok(())
    }

    /// What was worn in its slot goes to the bag, even if that overflows it.
    pub(crate) fn equip(&mut self, item: u16) -> Result<(), Notice> {
        let definition = &self.pack.items[item];
        let slot = definition.slot.ok_or(Notice::Unsuitable)?;
        if !definition.is_for_class(self.class) {
            return Err(Notice::OtherClass);
        }
        if self.level() < definition.level {
            return Err(Notice::LevelTooLow(definition.level));
        }
        let id = self.take_out(Stack { item, count: 1 }).pop().ok_or(Notice::NotOwned)?;
        self.wear(slot, Some((item, id)));
        Ok(())
    }

    pub(crate) fn unequip(&mut self, slot: Slot) -> Result<(), Notice> {
        let (item, _) = self.worn[slot as usize].ok_or(Notice::NotOwned)?;
        self.check_bag(&[], &[Stack { item, count: 1 }])?;
        self.wear(slot, None);
        Ok(())
    }

    fn wear(&mut self, slot: Slot, worn: Option<(u16, ItemId)>) {
        if let Some((item, id)) = std::mem::replace(&mut self.worn[slot as usize], worn) {
            self.bag.entry(item).or_default().push(id);
        }
        self.note_progress();
    }

    /// An item's id in the pack, by which the ledger knows its kind.
    fn kind(&self, item: u16) -> Arc<str> {
        self.pack.items.ids()[usize::from(item)].as_str().into()
    }

    /// Takes as many of `stack` out of the bag as there are.
    fn take_out(&mut self, Stack { item, count }: Stack) -> Vec<ItemId> {
        let Some(ids) = self.bag.get_mut(&item) else { return Vec::new() };
        let taken = ids.split_off(ids.len().saturating_sub(count as usize));
        if ids.is_empty() {
            self.bag.remove(&item);
        }
        taken
    }
}
