//! What a quest pays, or a new character starts with.

use protocol::limits::HELD_ITEMS;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::MAX_AMOUNT;
use crate::{Catalog, Item, Ref, check::Checker};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reward {
    pub experience: u64,
    pub gold: u64,
    /// A class gets only those that suit it.
    pub items: Vec<ItemGrant>,
}

#[serde_inline_default]
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ItemGrant {
    pub item: Ref<Item>,
    #[serde_inline_default(1)]
    pub count: u32,
}

impl Reward {
    pub(crate) fn check(&mut self, items: &Catalog<Item>, check: &mut Checker) {
        check.range("experience", self.experience, 0..=MAX_AMOUNT.into(), "");
        check.range("gold", self.gold, 0..=MAX_AMOUNT.into(), "");
        check.each("items", &mut self.items, |grant, check| {
            check.resolve("item", [&mut grant.item], items, "item");
            if grant.count == 0 {
                let id = grant.item.id();
                check.fail("count", format!("gives 0 of \"{id}\"; a count is at least 1"));
            }
        });
        let count: u64 = self.items.iter().map(|grant| u64::from(grant.count)).sum();
        check.range("items", count, 0..=HELD_ITEMS as u64, "in all");
    }
}
