//! `items.toml`.

use protocol::play::{Attributes, Slot};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::MAX_AMOUNT;
use crate::{Catalog, Class, Color, ModelAsset, Ref, check::Checker, combatant::MAX_HEALTH};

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
}

impl Item {
    /// Whether it is for the class at this position in [`crate::Pack::classes`].
    pub fn is_for_class(&self, class: u8) -> bool {
        self.classes.is_empty()
            || self.classes.iter().any(|suited| suited.index() == usize::from(class))
    }

    pub(crate) fn checked(
        mut self,
        models: &Catalog<ModelAsset>,
        classes: &Catalog<Class>,
        check: &mut Checker,
    ) -> Self {
        check.resolve("model", &mut self.model, models, "model");
        check.resolve("classes", &mut self.classes, classes, "class");
        check.range("price", self.price, 0..=MAX_AMOUNT.into(), "gold");
        check.range("stack", self.stack, 1..=99, "");
        check.range("heals", self.heals, 0..=MAX_HEALTH, "");
        for (key, is_given) in
            [("bonus", self.bonus != Attributes::default()), ("model", self.model.is_some())]
        {
            if is_given && self.slot.is_none() {
                let advice = "give it a slot: weapon, head or body";
                check.fail(key, format!("has a {key} but cannot be worn; {advice}"));
            }
        }
        self
    }
}
