//! The names by which a pack asks any model for a clip.

use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray};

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
    pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
        Self::VARIANTS.iter().map(|state| -> &'a str { <&'static str>::from(state) })
    }
}
