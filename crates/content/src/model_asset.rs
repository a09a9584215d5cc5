//! `models.toml`: models as the game uses them.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use glam::Vec2;
use navigation::{CollisionShape, Footprint};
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
    pub collider: Collider,
    shape: OnceLock<Option<Arc<CollisionShape>>>,
    clips: [Option<usize>; AnimationState::VARIANTS.len()],
}

impl ModelAsset {
    pub(crate) fn fixed(model: Model) -> Self {
        Self {
            model: Arc::new(model),
            scale: 1.0,
            collider: Collider::None,
            shape: OnceLock::new(),
            clips: Default::default(),
        }
    }

    pub(crate) fn is_solid(&self) -> bool {
        !matches!(self.collider, Collider::None)
    }

    /// Whether the camera stays in front of it as a prop. It passes through trunks and posts.
    pub fn stops_camera(&self, scale: f32) -> bool {
        const TRUNK_METRES: f32 = 1.0;
        match self.collider {
            Collider::None => false,
            Collider::Radius(radius) => radius * scale > TRUNK_METRES,
            Collider::Mesh | Collider::Size(_) => true,
        }
    }

    /// How far it reaches from its origin, before scaling.
    pub(crate) fn reach(&self) -> f32 {
        let [min, max] = self.model.rest_bounds;
        min.abs().max(max.abs()).length()
    }

    /// What it collides with as a prop, before scaling. It is built when it is first asked for.
    pub(crate) fn shape(&self) -> Option<&Arc<CollisionShape>> {
        let prism = |footprint| Some(CollisionShape::prism(footprint, self.model.height.max(0.01)));
        let build = || match self.collider {
            Collider::None => None,
            Collider::Mesh => self.model.collision_shape(),
            Collider::Radius(radius) => prism(Footprint::circle(Vec2::ZERO, radius)),
            Collider::Size(size) => prism(Footprint::block(Vec2::ZERO, size, 0.0)),
        };
        self.shape.get_or_init(|| build().map(Arc::new)).as_ref()
    }

    /// The position among the model's clips of the one that shows `state`.
    pub fn clip(&self, state: AnimationState) -> Option<usize> {
        self.clips[state as usize]
    }
}

/// What a prop collides with, before scaling. A circle or a box is raised to the model's height.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Collider {
    None,
    Mesh,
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
    pub(crate) collider: Option<Collider>,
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
            _ => {}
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
        let collider = self.collider.unwrap_or(Collider::Mesh);
        Some(ModelAsset { scale, collider, clips, ..ModelAsset::fixed(model) })
    }
}
