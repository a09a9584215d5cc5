//! The limits that classes and monsters share.

use protocol::limits::SKILL_SLOTS;

use crate::{Catalog, Ref, Skill, check::Checker};

/// Health is shown and healed as a share, and an `f32` holds whole numbers up to a little over this.
pub(crate) const MAX_HEALTH: u32 = 10_000_000;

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
    check.resolve("skills", known, skills, "skill");
}
