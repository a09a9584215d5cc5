//! `classes.toml`.

use protocol::{limits::SKILL_SLOTS, play::Attributes};
use serde::Deserialize;

use crate::{Catalog, ModelAsset, Ref, Skill, check::Checker, combatant::check_combatant};

/// What a player can be.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub model: Ref<ModelAsset>,
    pub health: u32,
    /// Metres a second.
    pub speed: f32,
    /// Those that it starts with, and then those that it unlocks.
    pub skills: Vec<Ref<Skill>>,
    /// What each level after the first adds.
    #[serde(default)]
    pub per_level: Attributes,
    /// The ids of former classes, whose characters are of this one now.
    #[serde(default)]
    pub replaces: Vec<String>,
    #[serde(default)]
    pub(crate) unlocks: Vec<Unlock>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unlock {
    pub(crate) level: u8,
    skill: Ref<Skill>,
}

impl Class {
    /// The hit radius of a player, in metres.
    pub const RADIUS: f32 = 0.45;

    /// How many of [`Class::skills`], from the first, can be used at `level`.
    #[inline]
    pub fn skills_at(&self, level: u8) -> u8 {
        let locked = self.unlocks.iter().filter(|unlock| unlock.level > level).count();
        (self.skills.len() - locked) as u8
    }

    /// The level from which the skill in `slot` can be used.
    pub fn unlock_level(&self, slot: usize) -> u8 {
        let unlock = slot.checked_sub(self.skills.len() - self.unlocks.len());
        unlock.and_then(|unlock| self.unlocks.get(unlock)).map_or(1, |unlock| unlock.level)
    }

    /// Without equipment.
    pub fn attributes_at(&self, level: u8) -> Attributes {
        let gained = level.saturating_sub(1);
        Attributes {
            health: self.per_level.health.saturating_mul(gained.into()).saturating_add(self.health),
            might: self.per_level.might.saturating_mul(gained.into()),
            armor: self.per_level.armor.saturating_mul(gained.into()),
        }
    }

    pub(crate) fn checked(
        mut self,
        models: &Catalog<ModelAsset>,
        skills: &Catalog<Skill>,
        check: &mut Checker,
    ) -> Self {
        check.resolve("model", [&mut self.model], models, "model");
        check_combatant(self.health, self.speed, &mut self.skills, skills, check);
        let mut earlier = 0;
        check.each("unlocks", &mut self.unlocks, |unlock, check| {
            check.resolve("skill", [&mut unlock.skill], skills, "skill");
            if unlock.level < earlier {
                let message =
                    format!("unlocks a skill at level {} after one at {earlier}", unlock.level);
                check.fail("level", format!("{message}; list them from the lowest level up"));
            }
            earlier = unlock.level;
        });
        self.skills.extend(self.unlocks.iter().map(|unlock| unlock.skill.clone()));
        if !self.unlocks.is_empty() && self.skills.len() > SKILL_SLOTS {
            let message = format!("has {} skills with its unlocks", self.skills.len());
            check.fail("unlocks", format!("{message}; it may have {SKILL_SLOTS}"));
        }
        self
    }
}
