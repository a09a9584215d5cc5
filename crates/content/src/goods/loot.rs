//! `loot.toml`: what monsters leave.

use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::MAX_AMOUNT;
use crate::{Catalog, Item, Ref, check::Checker};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LootTable {
    /// The least and the most.
    #[serde(default)]
    pub gold: [u32; 2],
    /// Each is rolled for by itself.
    #[serde(default)]
    pub drops: Vec<LootDrop>,
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LootDrop {
    pub item: Ref<Item>,
    /// From 0 to 1.
    #[serde_inline_default(1.0)]
    pub chance: f32,
}

impl LootTable {
    pub(crate) fn checked(mut self, items: &Catalog<Item>, check: &mut Checker) -> Self {
        let [min, max] = self.gold;
        check.range("gold", max, 0..=MAX_AMOUNT, "");
        if min > max {
            check.fail("gold", format!("has gold from {min} to {max}; put the lesser first"));
        }
        check.each("drops", &mut self.drops, |drop, check| {
            check.resolve("item", [&mut drop.item], items, "item");
            check.range("chance", drop.chance, 0.0..=1.0, "");
        });
        self
    }
}
