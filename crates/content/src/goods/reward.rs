//! What a quest pays, or a new character starts with.

use protocol::limits::HELD_ITEMS;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::MOST_AT_ONCE;
use crate::{Catalog, Item, Ref, check::Check};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reward {
    pub experience: u64,
    pub gold: u64,
    /// A class gets only those that suit it.
    pub items: Vec<Grant>,
}

#[serde_inline_default]
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub item: Ref<Item>,
    #[serde_inline_default(1)]
    pub count: u32,
}

impl Reward {
    pub(crate) fn check(&mut self, items: &Catalog<Item>, check: &mut Check) {
        check.range("experience", self.experience, 0..=MOST_AT_ONCE.into(), "");
        check.range("gold", self.gold, 0..=MOST_AT_ONCE.into(), "");
        check.each("items", &mut self.items, |grant, check| {
            check.resolve("item", [&mut grant.item], items, "item");
            if grant.count == 0 {
                check.fail(
                    "count",
                    format!("gives 0 of \"{}\"; a count is at least 1", grant.item.id()),
                );
            }
        });
        let count: u64 = self.items.iter().map(|grant| u64::from(grant.count)).sum();
        check.range("items", count, 0..=HELD_ITEMS as u64, "in all");
    }
}
