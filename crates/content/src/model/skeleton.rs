//! A model's tree of nodes, and the clips that move it.

use glam::{Affine3A, Quat, Vec3, Vec4};
use gltf::animation::{Interpolation, Property};

#[derive(Debug, Default)]
pub struct Skeleton {
    /// Parents come before their children.
    pub(super) nodes: Vec<SkeletonNode>,
    /// What vertices follow: a node, and the matrix from the model's space into that node's.
    pub(super) joints: Vec<(usize, Affine3A)>,
    /// The nodes that the model's author made to be bones.
    pub bones: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SkeletonNode {
    pub(super) parent: Option<usize>,
    pub(super) translation: Vec3,
    pub(super) rotation: Quat,
    pub(super) scale: Vec3,
}

#[derive(Debug)]
pub struct AnimationClip {
    pub name: String,
    pub seconds: f32,
    pub(super) channels: Vec<Channel>,
}

/// One property of one node over time. It has at least one key.
#[derive(Debug)]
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
    pub(super) fn at(parent: Option<usize>, translation: Vec3) -> Self {
        Self { parent, translation, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }
}

impl Skeleton {
    /// One joint that stays where it is.
    pub(super) fn rigid() -> Self {
        let root = SkeletonNode::at(None, Vec3::ZERO);
        Self { nodes: vec![root], joints: vec![(0, Affine3A::IDENTITY)], bones: 0 }
    }

    /// Each joint's matrix at some seconds into a clip, or at rest.
    pub fn pose(&self, moment: Option<(&AnimationClip, f32)>) -> Vec<Affine3A> {
        let mut nodes = self.nodes.clone();
        if let Some((clip, seconds)) = moment {
            for channel in &clip.channels {
                let node = &mut nodes[channel.node];
                let value = channel.sample(seconds);
                match channel.property {
                    Property::Translation => node.translation = value.truncate(),
                    Property::Rotation => {
                        node.rotation = Quat::from_vec4(value.normalize_or(Vec4::W))
                    }
                    Property::Scale => node.scale = value.truncate(),
                    Property::MorphTargetWeights => {}
                }
            }
        }
        let mut global: Vec<Affine3A> = Vec::with_capacity(nodes.len());
        for SkeletonNode { parent, translation, rotation, scale } in nodes {
            let local = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            global.push(parent.map_or(local, |parent| global[parent] * local));
        }
        self.joints.iter().map(|(node, into_node)| global[*node] * *into_node).collect()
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
