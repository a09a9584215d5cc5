//! The limits that classes and monsters share.

use protocol::limits::SKILL_SLOTS;

use crate::{Catalog, Ref, Skill, check::Check};

/// Health is shown and healed as a share, and an `f32` holds whole numbers up to a little over this.
pub(crate) const MOST_HEALTH: u32 = 10_000_000;

pub(crate) fn check_combatant(
    health: u32,
    speed: f32,
    known: &mut [Ref<Skill>],
    skills: &Catalog<Skill>,
    check: &mut Check,
) {
    check.range("health", health, 1..=MOST_HEALTH, "");
    // A faster step could pass through a thin wall within one tick.
    check.range("speed", speed, 0.0..=12.0, "metres a second");
    if !(1..=SKILL_SLOTS).contains(&known.len()) {
        check.fail(
            "skills",
            format!("has {} skills; it must have from 1 to {SKILL_SLOTS}", known.len()),
        );
    }
    check.resolve("skills", known, skills, "skill");
}
