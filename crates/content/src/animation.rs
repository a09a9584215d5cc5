//! The names by which a pack asks any model for a clip.

use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray};

use crate::{
    Models, Pack,
    check::Checker,
    reader::{MODELS, PackReader},
};

/// What a character is doing, as far as its model shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum AnimationState {
    Idle,
    Run,
    Attack,
    Cast,
    Hit,
    Die,
}

/// A state, a key of a model's `animations`, or the name of a clip. Its letter case does not count.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct AnimationName(pub(crate) String);

impl From<String> for AnimationName {
    fn from(name: String) -> Self {
        Self(name.to_lowercase())
    }
}

impl AnimationState {
    fn names<'a>() -> impl Iterator<Item = &'a str> {
        Self::VARIANTS.iter().map(|state| -> &'a str { <&'static str>::from(state) })
    }
}

impl AnimationName {
    /// Some model must have it.
    pub(crate) fn check(&self, key: &str, models: &Models, check: &mut Checker) {
        let clips = || models.items().iter().flat_map(|asset| asset.named_clips.keys());
        let known = || AnimationState::names().chain(clips().map(|name| &*name.0));
        if models.is_complete() && known().all(|name| name != self.0) {
            check.unknown(key, "animation", &self.0, known());
        }
    }
}

/// A key of a model's `animations` that nothing asks for is a typo.
pub(crate) fn check_aliases(pack: &Pack, reader: &mut PackReader) {
    let skills = || pack.skills.items().iter().map(|skill| &skill.look.animation);
    let asked = || {
        AnimationState::names().chain(skills().chain(pack.rules.emotes.values()).map(|it| &*it.0))
    };
    for (id, asset) in pack.models.entries().filter(|_| pack.skills.is_complete()) {
        for AnimationName(alias) in
            asset.aliases.iter().filter(|it| asked().all(|name| name != it.0))
        {
            let hint = crate::document::did_you_mean(alias, asked());
            let message = format!(
                "has a clip for \"{alias}\", which is no state, skill's or emote's animation{hint}"
            );
            reader.entry(&MODELS, id).within("animations").fail(alias, message);
        }
    }
}
