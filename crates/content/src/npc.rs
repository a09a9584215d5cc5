//! `villagers.toml`: the NPCs that talk, trade and give quests.

use serde::Deserialize;

use crate::{Catalog, Item, ModelAsset, Ref, check::Checker};

/// An NPC stands in one spot of one zone, and takes no part in combat.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a villager")]
pub struct Npc {
    pub name: String,
    #[serde(default)]
    pub greeting: String,
    pub model: Ref<ModelAsset>,
    /// What it sells. An NPC that sells anything also buys.
    #[serde(default)]
    pub wares: Vec<Ref<Item>>,
}

impl Npc {
    pub(crate) fn checked(
        mut self,
        models: &Catalog<ModelAsset>,
        items: &Catalog<Item>,
        check: &mut Checker,
    ) -> Self {
        check.resolve("model", [&mut self.model], models, "model");
        check.resolve("wares", &mut self.wares, items, "item");
        for (position, ware) in self.wares.iter().enumerate() {
            if items.get(ware).is_some_and(|item| item.price == 0) {
                let reason = "which has no price; give it one in items.toml";
                check.fail_item("wares", position, format!("sells \"{}\", {reason}", ware.id()));
            }
        }
        self
    }
}
