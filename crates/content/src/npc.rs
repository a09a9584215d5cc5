//! `villagers.toml`: those who talk, trade and give quests.

use serde::Deserialize;

use crate::{Catalog, Figure, Item, Ref, check::Check};

/// Someone who stands in one spot of one zone, and takes no part in fights.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Villager {
    pub name: String,
    #[serde(default)]
    pub greeting: String,
    pub model: Ref<Figure>,
    /// One with wares also buys.
    #[serde(default)]
    pub wares: Vec<Ref<Item>>,
}

impl Villager {
    pub(crate) fn checked(
        mut self,
        figures: &Catalog<Figure>,
        items: &Catalog<Item>,
        check: &mut Check,
    ) -> Self {
        check.resolve("model", [&mut self.model], figures, "model");
        check.resolve("wares", &mut self.wares, items, "item");
        for (position, ware) in self.wares.iter().enumerate() {
            if items.get(ware).is_some_and(|item| item.price == 0) {
                let complaint = format!(
                    "sells \"{}\", which has no price; give it one in items.toml",
                    ware.id()
                );
                check.fail_item("wares", position, complaint);
            }
        }
        self
    }
}
