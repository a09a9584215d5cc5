//! `rigs/NAME.toml`: the bones and animations that models of parts share.

use std::collections::BTreeMap;

use glam::{Affine3A, EulerRot, Quat, Vec3, Vec4};
use serde::Deserialize;

use super::skeleton::{AnimationClip, Channel, Easing, Node, Property, Skeleton};
use crate::check::Checker;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rig {
    bones: Vec<Bone>,
    #[serde(default)]
    animations: BTreeMap<String, Animation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bone {
    name: String,
    parent: Option<String>,
    /// In the model's space.
    pivot: Vec3,
}

#[derive(Deserialize)]
struct Animation {
    seconds: f32,
    #[serde(flatten)]
    bones: BTreeMap<String, Keyframes>,
}

/// Keys that are evenly spaced over the animation, its first and last moments included.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keyframes {
    turn: Vec<Vec3>,
    #[serde(rename = "move")]
    shift: Vec<Vec3>,
    scale: Vec<Vec3>,
}

/// A turn in degrees about x, y and z, applied in the order z, x, y.
pub(super) fn rotation(degrees: Vec3) -> Quat {
    let [x, y, z] = degrees.to_array().map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, y, x, z)
}

impl Rig {
    /// For a model that never moves.
    pub(super) fn rigid() -> Self {
        Self {
            bones: vec![Bone { name: String::new(), parent: None, pivot: Vec3::ZERO }],
            animations: BTreeMap::new(),
        }
    }

    /// The position of the bone that `key` names, among the first `count` bones.
    pub(super) fn bone(
        &self,
        name: &str,
        count: usize,
        key: &str,
        check: &mut Checker,
    ) -> Option<usize> {
        let names = || self.bones.iter().take(count).map(|bone| &*bone.name);
        let found = names().position(|known| known == name);
        if found.is_none() {
            check.unknown(key, "bone", name, names());
        }
        found
    }

    pub(super) fn build(&self, check: &mut Checker) -> (Skeleton, Vec<AnimationClip>) {
        check.range("bones", self.bones.len(), 1..=protocol::limits::MODEL_NODES, "");
        let mut skeleton = Skeleton {
            bones: self.bones.iter().filter(|bone| !bone.name.is_empty()).count(),
            ..Skeleton::default()
        };
        for (index, bone) in self.bones.iter().enumerate() {
            let mut bones = check.within("bones");
            let check = &mut bones.within(index);
            let parent =
                bone.parent.as_ref().and_then(|name| self.bone(name, index, "parent", check));
            check.ranges("pivot", bone.pivot.to_array(), -100.0..=100.0, "metres");
            let translation =
                bone.pivot - parent.map_or(Vec3::ZERO, |parent| self.bones[parent].pivot);
            skeleton.nodes.push(Node::at(parent, translation));
            skeleton.joints.push((index, Affine3A::from_translation(-bone.pivot)));
        }
        let mut check = check.within("animations");
        let clips = self.animations.iter().map(|(name, animation)| {
            let mut check = check.within(name);
            check.range("seconds", animation.seconds, 0.01..=60.0, "");
            let channels = animation.bones.iter().filter_map(|(bone, keys)| {
                let node = self.bone(bone, usize::MAX, bone, &mut check)?;
                for (key, values) in
                    [("turn", &keys.turn), ("move", &keys.shift), ("scale", &keys.scale)]
                {
                    let numbers = values.iter().flat_map(Vec3::to_array);
                    check.within(bone).ranges(key, numbers, -3600.0..=3600.0, "");
                }
                Some(keys.channels(node, skeleton.nodes[node].translation, animation.seconds))
            });
            AnimationClip {
                name: name.clone(),
                seconds: animation.seconds,
                channels: channels.flatten().collect(),
            }
        });
        let clips = clips.collect();
        (skeleton, clips)
    }
}

impl Keyframes {
    fn channels(&self, node: usize, rest: Vec3, seconds: f32) -> Vec<Channel> {
        let channel = |property, values: Vec<Vec4>| {
            let step = seconds / values.len().checked_sub(1)?.max(1) as f32;
            let times = (0..values.len()).map(|key| key as f32 * step).collect();
            Some(Channel { node, property, easing: Easing::Linear, times, values })
        };
        let rotations = self.turn.iter().map(|turn| Vec4::from(rotation(*turn)));
        let translations = self.shift.iter().map(|shift| (rest + *shift).extend(0.0));
        let scales = self.scale.iter().map(|scale| scale.extend(0.0));
        let channels = [
            channel(Property::Rotation, rotations.collect()),
            channel(Property::Translation, translations.collect()),
            channel(Property::Scale, scales.collect()),
        ];
        channels.into_iter().flatten().collect()
    }
}
