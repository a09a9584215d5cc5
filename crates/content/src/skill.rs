//! `skills.toml`: weapons and skills.

use std::time::Duration;

use protocol::limits::RANGE_METRES;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{
    AnimationName, Catalog, Color, ModelAsset, Models, Ref, Sound, body::MAX_FORCE, check::Checker,
};

/// Something that a character can do. The first in a character's list is its weapon.
#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub shape: SkillShape,
    /// Metres to the edge of the target. A circle with range 0 falls on its caster.
    pub range: f32,
    #[serde(with = "humantime_serde")]
    pub cooldown: Duration,
    /// How long a monster stands still after using it.
    #[serde(default, with = "humantime_serde")]
    pub recovery: Duration,
    #[serde(default)]
    pub damage: u16,
    /// A skill that heals touches its caster's friends, and any other their foes.
    #[serde(default)]
    pub heal: u16,
    pub slow: Option<SlowEffect>,
    #[serde(default, with = "humantime_serde")]
    pub stun: Duration,
    pub wound: Option<DamageOverTime>,
    /// Threat for each point of damage.
    #[serde_inline_default(1.0)]
    pub threat: f32,
    /// Newton seconds with which it throws rigid bodies.
    #[serde(default)]
    pub force: f32,
    pub look: SkillVisuals,
}

/// What a skill touches.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SkillShape {
    /// Everyone in a wedge, at once.
    Cone { degrees: f32 },
    /// The one whom it flies to.
    Missile { speed: f32 },
    /// Everyone on a patch of ground: first after `delay`, and `pulses` times in all.
    Circle {
        radius: f32,
        #[serde(default, with = "humantime_serde")]
        delay: Duration,
        pulses: u16,
        #[serde(with = "humantime_serde")]
        every: Duration,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlowEffect {
    /// The share of its speed that the victim keeps.
    pub to: f32,
    #[serde(with = "humantime_serde")]
    pub lasts: Duration,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DamageOverTime {
    pub damage: u16,
    pub pulses: u16,
    #[serde(with = "humantime_serde")]
    pub every: Duration,
}

/// How a skill looks and sounds. The rules never read this.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SkillVisuals {
    pub color: Color,
    #[serde(default)]
    pub icon: String,
    pub animation: AnimationName,
    /// A circle's particles come down from above, instead of rising.
    #[serde(default)]
    pub falls: bool,
    /// What flies, for a missile.
    pub model: Option<Ref<ModelAsset>>,
    pub sound: Option<Ref<Sound>>,
}

impl Skill {
    #[inline]
    pub fn is_friendly(&self) -> bool {
        self.heal > 0
    }

    /// Metres within which a target can be touched.
    pub fn reach(&self) -> f32 {
        match self.shape {
            SkillShape::Circle { radius, .. } if self.range == 0.0 => radius,
            _ => self.range,
        }
    }

    pub(crate) fn check(&mut self, models: &Models, sounds: &Catalog<Sound>, check: &mut Checker) {
        check.range("range", self.range, 0.0..=RANGE_METRES, "metres");
        check.range("threat", self.threat, 0.0..=100.0, "");
        check.range("force", self.force, 0.0..=MAX_FORCE, "newton seconds");
        check.interval("cooldown", self.cooldown);
        check.duration("recovery", self.recovery);
        check.duration("stun", self.stun);
        let mut shape = check.within("shape");
        match self.shape {
            SkillShape::Cone { degrees } => {
                shape.within("cone").range("degrees", degrees, 1.0..=360.0, "");
            }
            SkillShape::Missile { speed } => {
                shape.within("missile").range("speed", speed, 1.0..=100.0, "metres a second");
            }
            SkillShape::Circle { radius, delay, pulses, every } => {
                let mut check = shape.within("circle");
                check.range("radius", radius, 0.1..=16.0, "metres");
                check.range("pulses", pulses, 1..=1000, "");
                check.duration("delay", delay);
                check.interval("every", every);
            }
        }
        if let Some(slow) = self.slow {
            check.within("slow").range("to", slow.to, 0.0..=1.0, "");
            check.within("slow").interval("lasts", slow.lasts);
        }
        if let Some(wound) = self.wound {
            check.within("wound").range("pulses", wound.pulses, 1..=1000, "");
            check.within("wound").interval("every", wound.every);
        }
        let has_debuff = self.slow.is_some() || self.wound.is_some() || !self.stun.is_zero();
        if (self.damage > 0 || has_debuff) && self.is_friendly() {
            check.fail("heal", "both heals and harms; a skill does one or the other");
        }
        self.look.animation.check("animation", models, &mut check.within("look"));
        check.within("look").resolve("model", &mut self.look.model, models);
        check.within("look").resolve("sound", &mut self.look.sound, sounds);
    }
}
