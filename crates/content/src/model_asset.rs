//! `models.toml`: models as the game uses them.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec2;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use strum::{IntoStaticStr, VariantArray};

use crate::{Catalog, PackFiles, check::Checker, model::Model};

pub(crate) type Models = Catalog<ModelAsset>;

/// What a character is doing, as far as its model shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum AnimationState {
    Idle,
    Run,
    Attack,
    Cast,
    Hit,
    Die,
}

/// A model with its scale, its collider and a clip for each state.
#[derive(Debug)]
pub struct ModelAsset {
    pub model: Arc<Model>,
    pub scale: f32,
    pub collider: Option<Collider>,
    clips: [Option<usize>; AnimationState::VARIANTS.len()],
}

impl ModelAsset {
    pub(crate) fn fixed(model: Model) -> Self {
        Self { model: Arc::new(model), scale: 1.0, collider: None, clips: Default::default() }
    }

    /// The position among the model's clips of the one that shows `state`.
    pub fn clip(&self, state: AnimationState) -> Option<usize> {
        self.clips[state as usize]
    }
}

/// The ground that a prop blocks, before scaling: a circle or a box.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Collider {
    Radius(f32),
    Size(Vec2),
}

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelAssetFile {
    file: String,
    #[serde_inline_default(1.0)]
    scale: f32,
    collider: Option<Collider>,
    #[serde(default)]
    animations: BTreeMap<AnimationState, String>,
    /// Nodes of a glTF model that are left out, such as spare weapons.
    #[serde(default)]
    hide: Vec<String>,
}

impl ModelAssetFile {
    pub(crate) fn load(self, files: &PackFiles, check: &mut Checker) -> Option<ModelAsset> {
        let scale = self.scale;
        check.range("scale", scale, 0.001..=100.0, "");
        match self.collider {
            Some(Collider::Radius(radius)) => {
                check.range("collider", radius * scale, 0.01..=32.0, "metres")
            }
            Some(Collider::Size(size)) => {
                check.ranges("collider", (size * scale).to_array(), 0.01..=64.0, "metres")
            }
            None => {}
        }
        check.file("file", &self.file, files.get(&self.file))?;
        let model = Model::load(files, &self.file, &self.hide);
        let model = model.map_err(|problems| check.report(problems.0)).ok()?;
        let clips = std::array::from_fn(|index| {
            let state = AnimationState::VARIANTS[index];
            let default_name: &str = state.into();
            let named = self.animations.get(&state);
            let clip = model.clip_named(named.map_or(default_name, String::as_str));
            if let (Some(named), None) = (named, clip) {
                let known = model.clips.iter().map(|clip| &*clip.name);
                check.unknown("animations", "animation", named, known);
            }
            clip
        });
        Some(ModelAsset { model: Arc::new(model), scale, collider: self.collider, clips })
    }
}
