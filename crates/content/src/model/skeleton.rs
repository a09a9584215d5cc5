//! A model's tree of nodes, and the clips that move it.

use glam::{Affine3A, Quat, Vec3, Vec4};
use gltf::animation::{Interpolation, Property};

/// Parts of the names that rigs give the bone from which the upper body hangs, the likeliest first.
const UPPER_BODY_NAMES: [&str; 4] = ["spine", "torso", "chest", "body"];

/// The weight of a morph target is a node too, whose translation along x is that weight. So it is
/// animated and blended as bones are.
#[derive(Debug, Default, PartialEq)]
pub struct Skeleton {
    /// Parents come before their children.
    pub nodes: Vec<SkeletonNode>,
    /// What vertices follow: a node, and the matrix from the model's space into that node's.
    pub joints: Vec<(usize, Affine3A)>,
    /// The nodes that the model's author made to be bones.
    pub bones: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SkeletonNode {
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Transform,
    pub is_upper_body: bool,
}

/// A node's, within its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

#[derive(Debug, PartialEq)]
pub struct AnimationClip {
    pub name: String,
    pub seconds: f32,
    pub(super) channels: Vec<Channel>,
}

/// One property of one node over time. It has at least one key.
#[derive(Debug, PartialEq)]
pub(super) struct Channel {
    pub(super) node: usize,
    pub(super) property: Property,
    pub(super) interpolation: Interpolation,
    pub(super) times: Vec<f32>,
    /// One for each time; for a spline three: the tangent in, the value and the tangent out.
    pub(super) values: Vec<Vec4>,
}

impl SkeletonNode {
    /// One that is neither rotated nor scaled.
    pub(super) fn at(name: &str, parent: Option<usize>, translation: Vec3) -> Self {
        let rest = Transform { translation, rotation: Quat::IDENTITY, scale: Vec3::ONE };
        Self { name: name.to_owned(), parent, rest, is_upper_body: false }
    }
}

impl Transform {
    pub(super) fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: self.rotation.lerp(other.rotation, share),
            scale: self.scale.lerp(other.scale, share),
        }
    }
}

impl Skeleton {
    /// One joint that stays where it is.
    pub(super) fn rigid() -> Self {
        let root = SkeletonNode::at("", None, Vec3::ZERO);
        Self { nodes: vec![root], joints: vec![(0, Affine3A::IDENTITY)], bones: 0 }
    }

    /// Each node's transform at some seconds into a clip, or at rest.
    pub fn sample(&self, moment: Option<(&AnimationClip, f32)>) -> Vec<Transform> {
        let mut nodes: Vec<_> = self.nodes.iter().map(|node| node.rest).collect();
        let Some((clip, seconds)) = moment else { return nodes };
        for channel in &clip.channels {
            let node = &mut nodes[channel.node];
            let value = channel.sample(seconds);
            match channel.property {
                Property::Translation | Property::MorphTargetWeights => {
                    node.translation = value.truncate()
                }
                Property::Rotation => node.rotation = Quat::from_vec4(value.normalize_or(Vec4::W)),
                Property::Scale => node.scale = value.truncate(),
            }
        }
        nodes
    }

    /// Each joint's matrix, for these transforms of the nodes.
    pub(super) fn matrices(&self, transforms: &[Transform]) -> Vec<Affine3A> {
        let mut global: Vec<Affine3A> = Vec::with_capacity(transforms.len());
        for (node, transform) in self.nodes.iter().zip(transforms) {
            let Transform { translation, rotation, scale } = *transform;
            let local = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            global.push(node.parent.map_or(local, |parent| global[parent] * local));
        }
        self.joints.iter().map(|(node, into_node)| global[*node] * *into_node).collect()
    }

    pub(super) fn rest_matrices(&self) -> Vec<Affine3A> {
        self.matrices(&self.sample(None))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().map(|node| &*node.name).filter(|name| !name.is_empty())
    }

    pub(crate) fn node_named(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    /// Makes the upper body of a node and all that hangs from it. Without one it guesses by name.
    pub(crate) fn set_upper_body(&mut self, root: Option<usize>) {
        let has_children = |index| self.nodes.iter().any(|node| node.parent == Some(index));
        let named = |part: &&str| {
            let is_named = |index: &usize| self.nodes[*index].name.to_lowercase().contains(part);
            (0..self.nodes.len()).filter(is_named).find(|index| has_children(*index))
        };
        let root = root.or_else(|| UPPER_BODY_NAMES.iter().find_map(named));
        for index in 0..self.nodes.len() {
            let parent = self.nodes[index].parent;
            // With no such bone, an action takes the whole body.
            self.nodes[index].is_upper_body = root.is_none_or(|root| root == index)
                || parent.is_some_and(|parent| self.nodes[parent].is_upper_body);
        }
    }
}

impl Channel {
    fn sample(&self, seconds: f32) -> Vec4 {
        let reached = self.times.partition_point(|time| *time <= seconds);
        let before = reached.saturating_sub(1);
        let after = reached.min(self.times.len() - 1);
        let span = self.times[after] - self.times[before];
        let share = if span > 0.0 { (seconds - self.times[before]) / span } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[before],
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] = [before, after].map(|key| Quat::from_vec4(self.values[key]));
                from.slerp(to, share).into()
            }
            Interpolation::Linear => self.values[before].lerp(self.values[after], share),
            Interpolation::CubicSpline => {
                let from = &self.values[before * 3..];
                let to = &self.values[after * 3..];
                let square = share.powi(2);
                let cube = share.powi(3);
                from[1].lerp(to[1], 3.0 * square - 2.0 * cube)
                    + (from[2] * (cube - 2.0 * square + share) + to[0] * (cube - square)) * span
            }
        }
    }
}
