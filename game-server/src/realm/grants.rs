//! Gifts from moderators and scripts.

use protocol::{
    CharacterId,
    play::{Goods, Notice, Stack},
};
use store::LedgerReason;

use super::{character::stack_of, state::RealmState};

/// The items of `goods`, if the character can take all of them and the gold.
pub(super) fn check_grant(
    realm: &RealmState,
    character: CharacterId,
    goods: &Goods,
) -> Result<Vec<Stack>, Notice> {
    let stacks: Vec<_> =
        goods.items.iter().map(|lot| stack_of(lot, &realm.pack)).collect::<Result<_, _>>()?;
    let state = &realm.sessions.get(character).ok_or(Notice::Unknown)?.state;
    state.check_gold(0, goods.gold)?;
    state.slots_after(&[], &stacks)?;
    Ok(stacks)
}

/// A grant may overflow the bag.
pub(super) fn grant(
    realm: &mut RealmState,
    character: CharacterId,
    goods: &Goods,
    experience: u64,
) -> Result<(), Notice> {
    let stacks = check_grant(realm, character, goods)?;
    let state = &mut realm.sessions.touch(character).ok_or(Notice::Unknown)?.state;
    state.gain_experience(experience);
    state.earn(goods.gold, LedgerReason::Grant);
    for stack in stacks {
        state.create(stack, LedgerReason::Grant, &mut realm.item_ids);
    }
    Ok(())
}
