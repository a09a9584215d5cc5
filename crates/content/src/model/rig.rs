//! `rigs/NAME.toml`: the bones and animations that models of parts share.

use std::collections::BTreeMap;

use glam::{Affine3A, EulerRot, Quat, Vec3, Vec4};
use gltf::animation::{Interpolation, Property};
use serde::Deserialize;

use super::skeleton::{AnimationClip, Channel, Skeleton, SkeletonNode};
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
pub(crate) fn rotation(degrees: Vec3) -> Quat {
    let [x, y, z] = degrees.to_array().map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, y, x, z)
}

impl Rig {
    /// For a model that never moves.
    pub(super) fn rigid() -> Self {
        let root = Bone { name: String::new(), parent: None, pivot: Vec3::ZERO };
        Self { bones: vec![root], animations: BTreeMap::new() }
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
        let named = self.bones.iter().filter(|bone| !bone.name.is_empty());
        let mut skeleton = Skeleton { bones: named.count(), ..Skeleton::default() };
        for (index, bone) in self.bones.iter().enumerate() {
            let check = &mut check.within("bones").into_child(index);
            let parent = bone.parent.as_ref().and_then(|it| self.bone(it, index, "parent", check));
            check.ranges("pivot", bone.pivot.to_array(), -100.0..=100.0, "metres");
            let origin = parent.map_or(Vec3::ZERO, |parent| self.bones[parent].pivot);
            skeleton.nodes.push(SkeletonNode::at(&bone.name, parent, bone.pivot - origin));
            skeleton.joints.push((index, Affine3A::from_translation(-bone.pivot)));
        }
        let mut clips = Vec::new();
        for (name, &Animation { seconds, ref bones }) in &self.animations {
            let check = &mut check.within("animations").into_child(name);
            check.range("seconds", seconds, 0.01..=60.0, "");
            let mut channels = Vec::new();
            for (bone, keys) in bones {
                let Some(node) = self.bone(bone, usize::MAX, bone, check) else { continue };
                let tracks = [("turn", &keys.turn), ("move", &keys.shift), ("scale", &keys.scale)];
                for (key, values) in tracks {
                    let numbers = values.iter().flat_map(Vec3::to_array);
                    check.within(bone).ranges(key, numbers, -3600.0..=3600.0, "");
                }
                channels.extend(keys.channels(
                    node,
                    skeleton.nodes[node].rest.translation,
                    seconds,
                ));
            }
            clips.push(AnimationClip { name: name.clone(), seconds, channels });
        }
        skeleton.set_upper_body(None);
        (skeleton, clips)
    }
}

impl Keyframes {
    fn channels(&self, node: usize, rest: Vec3, seconds: f32) -> Vec<Channel> {
        let channel = |property, values: Vec<Vec4>| {
            let step = seconds / values.len().checked_sub(1)?.max(1) as f32;
            let times = (0..values.len()).map(|key| key as f32 * step).collect();
            Some(Channel { node, property, interpolation: Interpolation::Linear, times, values })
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
