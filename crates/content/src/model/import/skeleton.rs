//! A glTF scene's node hierarchy, and the skins and animations that use it.

use std::ops::Range;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::{
    Gltf,
    animation::{Interpolation, Property},
};
use protocol::limits::{LEVEL_NODES, MODEL_NODES};

use super::buffers::Buffers;
use crate::model::skeleton::{AnimationClip, Channel, Skeleton, SkeletonNode, Transform};

/// The nodes of the scene, parents first, and then any others that its skins need.
pub(crate) struct NodeTree<'a> {
    pub(crate) nodes: Vec<(gltf::Node<'a>, Option<usize>)>,
    /// How many of those are in the scene.
    pub(crate) shown: usize,
    /// For each of the file's nodes, its position in `nodes`.
    positions: Vec<Option<usize>>,
}

impl<'a> NodeTree<'a> {
    pub(crate) fn of(gltf: &'a Gltf) -> Result<Self, String> {
        let count = gltf.nodes().len();
        if count > LEVEL_NODES {
            return Err(format!("has {count} nodes; a level or a model may have {LEVEL_NODES}"));
        }
        let mut is_root = vec![true; count];
        gltf.nodes()
            .flat_map(|node| node.children())
            .for_each(|child| is_root[child.index()] = false);
        let roots = || gltf.nodes().filter(|node| is_root[node.index()]);
        let mut tree = Self { nodes: Vec::new(), shown: 0, positions: vec![None; count] };
        match gltf.default_scene().or_else(|| gltf.scenes().find(|scene| scene.nodes().len() > 0)) {
            Some(scene) => tree.add(scene.nodes().collect())?,
            None => tree.add(roots().collect())?,
        }
        tree.shown = tree.nodes.len();
        let is_missing = |node: &gltf::Node| tree.positions[node.index()].is_none();
        if gltf.skins().any(|skin| skin.joints().any(|joint| is_missing(&joint))) {
            tree.add(roots().filter(is_missing).collect())?;
        }
        Ok(tree)
    }

    fn add(&mut self, roots: Vec<gltf::Node<'a>>) -> Result<(), String> {
        let mut pending: Vec<_> = roots.into_iter().map(|node| (node, None)).collect();
        while let Some((node, parent)) = pending.pop() {
            if self.positions[node.index()].replace(self.nodes.len()).is_some() {
                return Err(format!("has node {} in two places, or within itself", node.index()));
            }
            pending.extend(node.children().map(|child| (child, Some(self.nodes.len()))));
            self.nodes.push((node, parent));
        }
        Ok(())
    }

    /// Each node's matrix at rest.
    pub(crate) fn matrices(&self) -> Vec<Affine3A> {
        let mut matrices: Vec<Affine3A> = Vec::new();
        for (node, parent) in &self.nodes {
            let local = Affine3A::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()));
            matrices.push(parent.map_or(local, |parent| matrices[parent] * local));
        }
        matrices
    }

    /// A skeleton whose first joints are the nodes themselves, for meshes without a skin, and then
    /// the weights of their morph targets. For each node, it also gives where its weights are.
    pub(super) fn skeleton(&self) -> Result<(Skeleton, Vec<Range<usize>>), String> {
        let nodes = self.nodes.iter().map(|(node, parent)| {
            let (translation, rotation, scale) = node.transform().decomposed();
            let rotation = Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W));
            SkeletonNode {
                rest: Transform { translation: translation.into(), rotation, scale: scale.into() },
                ..SkeletonNode::at(node.name().unwrap_or(""), *parent, Vec3::ZERO)
            }
        });
        let mut nodes: Vec<_> = nodes.collect();
        let mut weights = Vec::new();
        for (node, _) in &self.nodes {
            let first = nodes.len();
            let at_rest = morph_weights(node).into_iter();
            nodes.extend(at_rest.map(|weight| SkeletonNode::at("", None, Vec3::X * weight)));
            weights.push(first..nodes.len());
            if nodes.len() > MODEL_NODES {
                let count = format!("{} nodes", nodes.len());
                let limit = format!("an animated model may have {MODEL_NODES}");
                return Err(format!("has {count}, counting its morph targets; {limit}"));
            }
        }
        let joints = (0..nodes.len()).map(|node| (node, Affine3A::IDENTITY)).collect();
        let mut skeleton = Skeleton { nodes, joints, bones: 0 };
        skeleton.set_upper_body(None);
        Ok((skeleton, weights))
    }

    /// Whether an animation moves any of its nodes.
    pub(super) fn is_moved_by(&self, animation: &gltf::Animation) -> bool {
        animation.channels().any(|it| self.positions[it.target().node().index()].is_some())
    }
}

/// At rest: one for each morph target of a node's mesh.
pub(super) fn morph_weights(node: &gltf::Node) -> Vec<f32> {
    let Some(mesh) = node.mesh() else { return Vec::new() };
    let targets = mesh.primitives().map(|primitive| primitive.morph_targets().len()).max();
    let mut weights = node.weights().or(mesh.weights()).unwrap_or_default().to_vec();
    weights.resize(targets.unwrap_or(0), 0.0);
    weights
}

/// Adds a skin's joints to the skeleton, and returns where they are in it.
pub(super) fn add_skin(
    skin: &gltf::Skin,
    tree: &NodeTree,
    buffers: &Buffers,
    skeleton: &mut Skeleton,
) -> Result<Range<u16>, String> {
    let mut matrices = buffers.floats::<16>(skin.inverse_bind_matrices())?.into_iter();
    let first = skeleton.joints.len();
    for joint in skin.joints() {
        let node = tree.positions[joint.index()];
        let node = node.ok_or("has a skin with a joint that is within itself")?;
        let matrix = matrices.next().map(|columns| Mat4::from_cols_array(&columns));
        skeleton.joints.push((node, matrix.map_or(Affine3A::IDENTITY, Affine3A::from_mat4)));
    }
    let end =
        u16::try_from(skeleton.joints.len()).map_err(|_| "has too many joints in its skins")?;
    Ok(first as u16..end)
}

/// `weights` is from [`NodeTree::skeleton`].
pub(super) fn clip(
    animation: &gltf::Animation,
    tree: &NodeTree,
    weights: &[Range<usize>],
    buffers: &Buffers,
) -> Result<AnimationClip, String> {
    let name = animation.name().map_or(format!("animation {}", animation.index()), str::to_owned);
    let mut channels = Vec::new();
    for channel in animation.channels() {
        let sampler = channel.sampler();
        let target = channel.target();
        let Some(node) = tree.positions[target.node().index()] else { continue };
        let property = target.property();
        let times = buffers.floats::<1>(Some(sampler.input()))?.into_flattened();
        let output = Some(sampler.output());
        let (nodes, values): (_, Vec<Vec4>) = match property {
            Property::Rotation => (
                node..node + 1,
                buffers.floats(output)?.into_iter().map(Vec4::from_array).collect(),
            ),
            Property::Translation | Property::Scale => {
                let values = buffers.floats(output)?.into_iter();
                (node..node + 1, values.map(|it| Vec3::from_array(it).extend(0.0)).collect())
            }
            Property::MorphTargetWeights if weights[node].is_empty() => continue,
            Property::MorphTargetWeights => {
                let values = buffers.floats(output)?.into_iter();
                (weights[node].clone(), values.map(|[weight]| Vec4::X * weight).collect())
            }
        };
        let interpolation = sampler.interpolation();
        let values_per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let is_complete = values.len() == times.len() * values_per_key * nodes.len();
        let is_finite =
            times.iter().all(|it| it.is_finite()) && values.iter().all(|it| it.is_finite());
        if !(is_complete && is_finite && times.is_sorted()) {
            let reason = "that are missing, out of order or not finite";
            return Err(format!("has keys in \"{name}\" {reason}"));
        }
        channels.extend(nodes.clone().enumerate().map(|(offset, node)| {
            let values = values[offset..].iter().step_by(nodes.len()).copied().collect();
            Channel { node, property, interpolation, times: times.clone(), values }
        }));
    }
    let seconds = channels.iter().filter_map(|it| it.times.last().copied()).fold(0.0, f32::max);
    Ok(AnimationClip { name, seconds, channels })
}
