//! `models.toml`: models as the game uses them.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use glam::{Vec2, Vec3};
use navigation::{CollisionShape, Footprint};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use strum::VariantArray;

use crate::{
    AnimationName, AnimationState, Attachment, Catalog, Color, PackFiles, Ref,
    attachment::Grip,
    check::Checker,
    model::{Light, Model},
};

pub(crate) type Models = Catalog<ModelAsset>;

/// A model with its scale, its collider and a clip for each state.
#[derive(Debug)]
pub struct ModelAsset {
    pub model: Arc<Model>,
    pub scale: f32,
    pub collider: Collider,
    /// What it always holds.
    pub attachments: Vec<Attachment>,
    /// The same as its file has them, until they are linked.
    pub(crate) held_props: Vec<HeldProp>,
    shape: OnceLock<Option<Arc<CollisionShape>>>,
    state_clips: [Option<usize>; AnimationState::VARIANTS.len()],
    /// Positions among the model's clips, by their own names and by the `aliases`.
    pub(crate) named_clips: FxHashMap<AnimationName, usize>,
    pub(crate) aliases: Vec<AnimationName>,
}

impl ModelAsset {
    pub(crate) fn fixed(model: Model) -> Self {
        Self {
            model: Arc::new(model),
            scale: 1.0,
            collider: Collider::None,
            attachments: Vec::new(),
            held_props: Vec::new(),
            shape: OnceLock::new(),
            state_clips: Default::default(),
            named_clips: FxHashMap::default(),
            aliases: Vec::new(),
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
    #[inline]
    pub fn clip_for(&self, state: AnimationState) -> Option<usize> {
        self.state_clips[state as usize]
    }

    pub fn clip(&self, name: &AnimationName) -> Option<usize> {
        self.named_clips.get(name).copied()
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
    animations: BTreeMap<AnimationName, String>,
    /// The bone from which hangs all that acts while the legs run.
    upper_body: Option<String>,
    #[serde(default)]
    holds: Vec<HeldProp>,
    #[serde(default)]
    lights: Vec<LightFile>,
    /// Nodes of a glTF model that are left out, such as spare weapons.
    #[serde(default)]
    hide: Vec<String>,
}

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a light")]
struct LightFile {
    at: Vec3,
    color: Color,
    range: f32,
    #[serde_inline_default(1.0)]
    brightness: f32,
}

impl ModelAssetFile {
    pub(crate) fn load(mut self, files: &PackFiles, check: &mut Checker) -> Option<ModelAsset> {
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
        let mut model = model.map_err(|problems| check.report(problems.0)).ok()?;
        check.range("lights", self.lights.len(), 0..=64, "lights");
        check.each("lights", &mut self.lights, |light, check| {
            check.ranges("at", light.at.to_array(), -100.0..=100.0, "metres");
            check.range("range", light.range, 0.1..=Light::MAX_RANGE, "metres");
            check.range("brightness", light.brightness, 0.0..=100.0, "");
            let color = light.color.to_linear() * light.brightness;
            model.lights.push(Light::reaching(light.at, color, light.range));
        });
        if let Some(bone) = &self.upper_body {
            match model.skeleton.node_named(bone) {
                None => check.unknown("upper_body", "bone", bone, model.skeleton.names()),
                root => model.skeleton.set_upper_body(root),
            }
        }
        let own_names = model.clips.iter().map(|clip| clip.name.clone().into());
        let mut named_clips: FxHashMap<_, _> =
            own_names.enumerate().rev().map(|(clip, name)| (name, clip)).collect();
        for (alias, name) in &self.animations {
            match model.clip_named(name) {
                Some(clip) => _ = named_clips.insert(alias.clone(), clip),
                None => {
                    let known = model.clips.iter().map(|clip| &*clip.name);
                    check.unknown("animations", "animation", name, known);
                }
            }
        }
        let state_clips = std::array::from_fn(|index| {
            let state: &str = AnimationState::VARIANTS[index].into();
            named_clips.get(&AnimationName(state.to_owned())).copied()
        });
        Some(ModelAsset {
            scale,
            collider: self.collider.unwrap_or(Collider::Mesh),
            held_props: self.holds,
            state_clips,
            named_clips,
            aliases: self.animations.into_keys().collect(),
            ..ModelAsset::fixed(model)
        })
    }
}

/// Something that a model always holds.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeldProp {
    pub(crate) model: Ref<ModelAsset>,
    pub(crate) grip: Grip,
}

impl AnimationName {
    /// Some model must have it.
    pub(crate) fn check(&self, key: &str, models: &Catalog<ModelAsset>, check: &mut Checker) {
        let clips = || models.items().iter().flat_map(|asset| asset.named_clips.keys());
        let known = || AnimationState::names().chain(clips().map(|name| &*name.0));
        if models.is_complete() && known().all(|name| name != self.0) {
            check.unknown(key, "animation", &self.0, known());
        }
    }
}
