//! `monsters.toml` and `villagers.toml`: the characters that the world controls.

use std::time::Duration;

use protocol::{frame::Side, limits::RANGE_METRES};
use serde::Deserialize;

use crate::{
    Catalog, Item, LootTable, ModelAsset, Models, Ref, Skill, check::Checker,
    class::check_combatant,
};

/// A character that fights, under the world's control.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Monster {
    pub name: String,
    pub model: Ref<ModelAsset>,
    /// A guard is a monster on the players' side.
    #[serde(default)]
    pub side: Side,
    /// A boss cannot be slowed or stunned.
    #[serde(default)]
    pub boss: bool,
    pub health: u32,
    /// Metres a second in a chase.
    pub speed: f32,
    /// Its hit radius, in metres.
    pub radius: f32,
    /// It prefers the last of these that is ready and in reach.
    pub skills: Vec<Ref<Skill>>,
    /// Its aggro radius: metres within which it attacks unprovoked.
    pub notices: f32,
    /// Metres from home at which it gives a chase up.
    pub leash: f32,
    /// Metres from home within which it wanders.
    pub wanders: f32,
    /// The longest pause between two wanders.
    #[serde(with = "humantime_serde")]
    pub rests: Duration,
    #[serde(with = "humantime_serde")]
    pub respawn: Duration,
    /// What killing it is worth.
    #[serde(default)]
    pub experience: u32,
    pub loot: Option<Ref<LootTable>>,
}

impl Monster {
    pub(crate) fn check(
        &mut self,
        models: &Models,
        skills: &Catalog<Skill>,
        loot: &Catalog<LootTable>,
        check: &mut Checker,
    ) {
        check.resolve("model", [&mut self.model], models);
        check.resolve("loot", &mut self.loot, loot);
        check_combatant(self.health, self.speed, &mut self.skills, skills, check);
        check.range("radius", self.radius, 0.1..=4.0, "metres");
        check.range("notices", self.notices, 0.0..=RANGE_METRES, "metres");
        check.range("leash", self.leash, 1.0..=100.0, "metres");
        check.range("wanders", self.wanders, 0.0..=self.leash.max(0.0), "metres");
        check.duration("rests", self.rests);
        check.interval("respawn", self.respawn);
    }
}

/// One that talks, trades and gives quests. It stands in one spot, and takes no part in combat.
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
    pub(crate) fn check(&mut self, models: &Models, items: &Catalog<Item>, check: &mut Checker) {
        check.resolve("model", [&mut self.model], models);
        check.resolve("wares", &mut self.wares, items);
        for (position, ware) in self.wares.iter().enumerate() {
            if items.get(ware).is_some_and(|item| item.price == 0) {
                let reason = "which has no price; give it one in items.toml";
                check.fail_item("wares", position, format!("sells \"{}\", {reason}", ware.id()));
            }
        }
    }
}
