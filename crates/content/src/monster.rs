//! `monsters.toml`.

use std::time::Duration;

use protocol::{frame::Side, limits::RANGE_METRES};
use serde::Deserialize;

use crate::{
    Catalog, LootTable, ModelAsset, Ref, Skill, check::Checker, combatant::check_combatant,
};

/// A character that the world controls.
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
    pub(crate) fn checked(
        mut self,
        models: &Catalog<ModelAsset>,
        skills: &Catalog<Skill>,
        loot: &Catalog<LootTable>,
        check: &mut Checker,
    ) -> Self {
        check.resolve("model", [&mut self.model], models, "model");
        check.resolve("loot", &mut self.loot, loot, "loot table");
        check_combatant(self.health, self.speed, &mut self.skills, skills, check);
        check.range("radius", self.radius, 0.1..=4.0, "metres");
        check.range("notices", self.notices, 0.0..=RANGE_METRES, "metres");
        check.range("leash", self.leash, 1.0..=100.0, "metres");
        check.range("wanders", self.wanders, 0.0..=self.leash.max(0.0), "metres");
        check.duration("rests", self.rests);
        check.interval("respawn", self.respawn);
        self
    }
}
