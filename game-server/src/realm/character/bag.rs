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

fn kind(item: u16, pack: &Pack) -> Arc<str> {
    pack.items.ids()[usize::from(item)].as_str().into()
}

impl CharacterState {
    /// An item that the pack lacks stays in the database, for its return.
    pub(super) fn load_bag(
        &mut self,
        stored: &[(ItemId, String)],
        pack: &Pack,
        item_ids: &mut ItemIds,
    ) {
        for (id, kind) in stored {
            let Some(item) = pack.items.position_of_stored(kind) else { continue };
            if pack.items.ids()[item] == *kind {
                self.bag.entry(item as u16).or_default().push(*id);
            } else {
                self.note(LedgerReason::Replacement, LedgerChange::Loss(*id, kind.as_str().into()));
                self.create(
                    Stack { item: item as u16, count: 1 },
                    LedgerReason::Replacement,
                    pack,
                    item_ids,
                );
            }
        }
    }

    pub(super) fn stacks(&self) -> impl Iterator<Item = Stack> {
        self.bag.iter().map(|(&item, ids)| Stack { item, count: ids.len() as u32 })
    }

    pub(super) fn count(&self, item: u16) -> u32 {
        self.bag.get(&item).map_or(0, |ids| ids.len() as u32)
    }

    /// Whether the bag holds `outgoing`, and then has room for `incoming`.
    ///
    /// An exchange that takes no more room is allowed even in a bag that overflows.
    pub(crate) fn check_bag(
        &self,
        outgoing: &[Stack],
        incoming: &[Stack],
        pack: &Pack,
    ) -> Result<(), Notice> {
        let allowed = pack.rules.bag_slots.max(pack.slots_used(self.stacks()));
        if self.slots_after(outgoing, incoming, pack)? <= allowed {
            Ok(())
        } else {
            Err(Notice::BagFull)
        }
    }

    pub(crate) fn has_room_for_loot(&self, item: u16, pack: &Pack) -> bool {
        let slots = self.slots_after(&[], &[Stack { item, count: 1 }], pack);
        slots.is_ok_and(|slots| slots <= pack.rules.bag_slots * OVERFLOW)
    }

    /// The slots that would be in use after an exchange that is possible at all.
    pub(crate) fn slots_after(
        &self,
        outgoing: &[Stack],
        incoming: &[Stack],
        pack: &Pack,
    ) -> Result<usize, Notice> {
        let mut counts: BTreeMap<_, _> = self.stacks().map(|one| (one.item, one.count)).collect();
        for Stack { item, count } in outgoing {
            let held = counts.entry(*item).or_default();
            *held = held.checked_sub(*count).ok_or(Notice::NotOwned)?;
        }
        for Stack { item, count } in incoming {
            let held = counts.entry(*item).or_default();
            *held = held.saturating_add(*count);
        }
        let items: u64 = counts.values().copied().map(u64::from).sum();
        if items > HELD_ITEMS as u64 && !incoming.is_empty() {
            return Err(Notice::BagFull);
        }
        Ok(pack.slots_used(counts.into_iter().map(|(item, count)| Stack { item, count })))
    }

    /// Brings new items into the world.
    pub(crate) fn create(
        &mut self,
        stack: Stack,
        reason: LedgerReason,
        pack: &Pack,
        item_ids: &mut ItemIds,
    ) {
        self.receive(stack.item, (0..stack.count).map(|_| item_ids.next()), reason, pack);
    }

    pub(crate) fn receive(
        &mut self,
        item: u16,
        ids: impl IntoIterator<Item = ItemId>,
        reason: LedgerReason,
        pack: &Pack,
    ) {
        let kind = kind(item, pack);
        for id in ids {
            self.bag.entry(item).or_default().push(id);
            self.note(reason, LedgerChange::Gain(id, kind.clone()));
        }
    }

    /// Follows [`CharacterState::check_bag`].
    pub(crate) fn give_up(
        &mut self,
        stack: Stack,
        reason: LedgerReason,
        pack: &Pack,
    ) -> Vec<ItemId> {
        let ids = self.unpack(stack);
        let kind = kind(stack.item, pack);
        ids.iter().for_each(|id| self.note(reason, LedgerChange::Loss(*id, kind.clone())));
        ids
    }

    pub(crate) fn use_up(
        &mut self,
        stack: Stack,
        reason: LedgerReason,
        pack: &Pack,
    ) -> Result<(), Notice> {
        self.check_bag(&[stack], &[], pack)?;
        self.give_up(stack, reason, pack);
        Ok(())
    }

    /// What was worn in its slot goes to the bag, even if that overflows it.
    pub(crate) fn equip(&mut self, item: u16, pack: &Pack) -> Result<(), Notice> {
        let definition = &pack.items[item];
        let slot = definition.slot.ok_or(Notice::Unsuitable)?;
        if !definition.is_for_class(self.class) {
            return Err(Notice::OtherClass);
        }
        if self.level(pack) < definition.level {
            return Err(Notice::LevelTooLow(definition.level));
        }
        let id = self.unpack(Stack { item, count: 1 }).pop().ok_or(Notice::NotOwned)?;
        self.wear(slot, Some((item, id)));
        Ok(())
    }

    pub(crate) fn unequip(&mut self, slot: Slot, pack: &Pack) -> Result<(), Notice> {
        let (item, _) = self.worn[slot as usize].ok_or(Notice::NotOwned)?;
        self.check_bag(&[], &[Stack { item, count: 1 }], pack)?;
        self.wear(slot, None);
        Ok(())
    }

    fn wear(&mut self, slot: Slot, worn: Option<(u16, ItemId)>) {
        if let Some((item, id)) = std::mem::replace(&mut self.worn[slot as usize], worn) {
            self.bag.entry(item).or_default().push(id);
        }
        self.note_progress();
    }

    /// Takes as many of `stack` out of the bag as there are.
    fn unpack(&mut self, Stack { item, count }: Stack) -> Vec<ItemId> {
        let Some(ids) = self.bag.get_mut(&item) else { return Vec::new() };
        let taken = ids.split_off(ids.len().saturating_sub(count as usize));
        if ids.is_empty() {
            self.bag.remove(&item);
        }
        taken
    }
}
