//! What characters own and where it comes from: `items.toml`, `loot.toml` and rewards.

use protocol::{
    limits::HELD_ITEMS,
    play::{Attributes, Slot},
};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{
    Catalog, Class, Color, ModelAsset, Models, Ref, attachment::Grip, check::Checker,
    class::MAX_HEALTH,
};

/// The most gold or experience in one price, drop or reward. It is far below what a purse holds.
const MAX_AMOUNT: u32 = 1_000_000_000;

/// A kind of thing that a bag can hold.
#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub name: String,
    /// The ids of former items, which turn into this one.
    #[serde(default)]
    pub replaces: Vec<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub icon: String,
    #[serde_inline_default(Color([0xc9, 0xd5, 0xe0]))]
    pub color: Color,
    /// What a vendor asks. At 0 it cannot be sold.
    #[serde(default)]
    pub price: u64,
    /// How many fill one slot.
    #[serde_inline_default(1)]
    pub stack: u32,
    /// For a quest: it cannot be sold or traded, and drops only while it is needed.
    #[serde(default)]
    pub bound: bool,
    /// The health that drinking it restores.
    #[serde(default)]
    pub heals: u32,
    pub slot: Option<Slot>,
    /// What wearing it adds.
    #[serde(default)]
    pub bonus: Attributes,
    #[serde_inline_default(1)]
    pub level: u8,
    /// Those that it is for. With none, it is for all.
    #[serde(default)]
    pub classes: Vec<Ref<Class>>,
    /// Drawn over its wearer, in the wearer's pose.
    pub model: Option<Ref<ModelAsset>>,
    /// Where that is held, if it is rigid.
    pub(crate) grip: Option<Grip>,
    /// Positions in [`crate::Pack::sockets`]: one for each model that holds it.
    #[serde(skip)]
    pub(crate) sockets: Vec<u32>,
}

impl Item {
    /// Whether it is for the class at this position in [`crate::Pack::classes`].
    pub fn is_for_class(&self, class: u8) -> bool {
        self.classes.is_empty() || self.classes.iter().any(|it| it.index() == usize::from(class))
    }

    pub(crate) fn check(&mut self, models: &Models, classes: &Catalog<Class>, check: &mut Checker) {
        check.resolve("model", &mut self.model, models);
        check.resolve("classes", &mut self.classes, classes);
        check.range("price", self.price, 0..=MAX_AMOUNT.into(), "gold");
        check.range("stack", self.stack, 1..=99, "");
        check.range("heals", self.heals, 0..=MAX_HEALTH, "");
        if self.grip.is_some() && self.model.is_none() {
            check.fail("grip", "has a grip but no model to hold");
        }
        let has_bonus = self.bonus != Attributes::default();
        for (key, is_given) in [("bonus", has_bonus), ("model", self.model.is_some())] {
            if is_given && self.slot.is_none() {
                let advice = "give it a slot: weapon, head or body";
                check.fail(key, format!("has a {key} but cannot be worn; {advice}"));
            }
        }
    }
}

/// What a monster leaves.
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
    pub(crate) fn check(&mut self, items: &Catalog<Item>, check: &mut Checker) {
        let [min, max] = self.gold;
        check.range("gold", max, 0..=MAX_AMOUNT, "");
        if min > max {
            check.fail("gold", format!("has gold from {min} to {max}; put the lesser first"));
        }
        check.each("drops", &mut self.drops, |drop, check| {
            check.resolve("item", [&mut drop.item], items);
            check.range("chance", drop.chance, 0.0..=1.0, "");
        });
    }
}

/// What a quest pays, or a new character starts with.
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
            check.resolve("item", [&mut grant.item], items);
            if grant.count == 0 {
                let id = grant.item.id();
                check.fail("count", format!("gives 0 of \"{id}\"; a count is at least 1"));
            }
        });
        let count: u64 = self.items.iter().map(|grant| u64::from(grant.count)).sum();
        check.range("items", count, 0..=HELD_ITEMS as u64, "in all");
    }
}
