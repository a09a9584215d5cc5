//! `classes.toml`, and the limits that monsters share with classes.

use protocol::{limits::SKILL_SLOTS, play::Attributes};
use serde::Deserialize;

use crate::{Catalog, ModelAsset, Models, Ref, Skill, check::Checker};

/// Health is shown and healed as a share, and an `f32` holds whole numbers up to a little over this.
pub(crate) const MAX_HEALTH: u32 = 10_000_000;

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

    pub(crate) fn check(&mut self, models: &Models, skills: &Catalog<Skill>, check: &mut Checker) {
        check.resolve("model", [&mut self.model], models);
        check_combatant(self.health, self.speed, &mut self.skills, skills, check);
        let mut earlier = 0;
        check.each("unlocks", &mut self.unlocks, |unlock, check| {
            check.resolve("skill", [&mut unlock.skill], skills);
            if unlock.level < earlier {
                let level = unlock.level;
                let message = format!("unlocks a skill at level {level} after one at {earlier}");
                check.fail("level", format!("{message}; list them from the lowest level up"));
            }
            earlier = unlock.level;
        });
        self.skills.extend(self.unlocks.iter().map(|unlock| unlock.skill.clone()));
        if !self.unlocks.is_empty() && self.skills.len() > SKILL_SLOTS {
            let message = format!("has {} skills with its unlocks", self.skills.len());
            check.fail("unlocks", format!("{message}; it may have {SKILL_SLOTS}"));
        }
    }
}

pub(crate) fn check_combatant(
    health: u32,
    speed: f32,
    known: &mut [Ref<Skill>],
    skills: &Catalog<Skill>,
    check: &mut Checker,
) {
    check.range("health", health, 1..=MAX_HEALTH, "");
    // A faster step could pass through a thin wall within one tick.
    check.range("speed", speed, 0.0..=12.0, "metres a second");
    let count = known.len();
    if !(1..=SKILL_SLOTS).contains(&count) {
        check.fail("skills", format!("has {count} skills; it must have from 1 to {SKILL_SLOTS}"));
    }
    check.resolve("skills", known, skills);
}
