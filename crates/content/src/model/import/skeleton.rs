//! A glTF scene's node hierarchy, and the skins and animations that use it.

use std::ops::Range;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::{
    Gltf,
    accessor::{
        DataType::{F32, I8, I16, U8, U16},
        Dimensions,
    },
    animation::{Interpolation, Property, util::ReadOutputs},
};
use protocol::limits::LEVEL_NODES;

use super::buffers::Buffers;
use crate::model::skeleton::{AnimationClip, Channel, Skeleton, SkeletonNode};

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

    /// A skeleton whose first joints are the nodes themselves, for meshes without a skin.
    pub(super) fn skeleton(&self) -> Skeleton {
        let nodes = self.nodes.iter().map(|(node, parent)| {
            let (translation, rotation, scale) = node.transform().decomposed();
            SkeletonNode {
                parent: *parent,
                translation: translation.into(),
                rotation: Quat::from_array(rotation),
                scale: scale.into(),
            }
        });
        let joints = (0..self.nodes.len()).map(|node| (node, Affine3A::IDENTITY)).collect();
        Skeleton { nodes: nodes.collect(), joints, bones: 0 }
    }
}

/// Adds a skin's joints to the skeleton, and returns where they are in it.
pub(super) fn add_skin(
    skin: &gltf::Skin,
    tree: &NodeTree,
    buffers: &Buffers,
    skeleton: &mut Skeleton,
) -> Result<Range<u16>, String> {
    buffers.expect(skin.inverse_bind_matrices(), &[Dimensions::Mat4], &[F32])?;
    let reader = skin.reader(|buffer| buffers.get(&buffer));
    let mut matrices = reader.read_inverse_bind_matrices().into_iter().flatten();
    let first = skeleton.joints.len();
    for joint in skin.joints() {
        let node = tree.positions[joint.index()];
        let node = node.ok_or("has a skin with a joint that is within itself")?;
        let matrix = matrices.next().map(|columns| Mat4::from_cols_array_2d(&columns));
        skeleton.joints.push((node, matrix.map_or(Affine3A::IDENTITY, Affine3A::from_mat4)));
    }
    let end =
        u16::try_from(skeleton.joints.len()).map_err(|_| "has too many joints in its skins")?;
    Ok(first as u16..end)
}

/// Morph targets are left out.
pub(super) fn clip(
    animation: &gltf::Animation,
    tree: &NodeTree,
    buffers: &Buffers,
) -> Result<AnimationClip, String> {
    let name = animation.name().map_or(format!("animation {}", animation.index()), str::to_owned);
    let mut channels = Vec::new();
    for channel in animation.channels() {
        let sampler = channel.sampler();
        let target = channel.target();
        let Some(node) = tree.positions[target.node().index()] else { continue };
        let property = target.property();
        let (shape, types) = match property {
            Property::Translation | Property::Scale => (Dimensions::Vec3, &[F32][..]),
            Property::Rotation => (Dimensions::Vec4, &[F32, I8, U8, I16, U16][..]),
            Property::MorphTargetWeights => continue,
        };
        buffers.expect(Some(sampler.input()), &[Dimensions::Scalar], &[F32])?;
        buffers.expect(Some(sampler.output()), &[shape], types)?;
        let reader = channel.reader(|buffer| buffers.get(&buffer));
        let times: Vec<f32> = reader.read_inputs().into_iter().flatten().collect();
        let values: Vec<Vec4> = match reader.read_outputs() {
            Some(ReadOutputs::Translations(values) | ReadOutputs::Scales(values)) => {
                values.map(|value| Vec3::from(value).extend(0.0)).collect()
            }
            Some(ReadOutputs::Rotations(values)) => values.into_f32().map(Vec4::from).collect(),
            _ => Vec::new(),
        };
        let interpolation = sampler.interpolation();
        let values_per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let is_complete = !times.is_empty() && values.len() == times.len() * values_per_key;
        let is_finite =
            times.iter().all(|it| it.is_finite()) && values.iter().all(|it| it.is_finite());
        if !(is_complete && is_finite && times.is_sorted()) {
            let reason = "that are missing, out of order or not finite";
            return Err(format!("has keys in \"{name}\" {reason}"));
        }
        channels.push(Channel { node, property, interpolation, times, values });
    }
    let seconds = channels.iter().filter_map(|it| it.times.last().copied()).fold(0.0, f32::max);
    Ok(AnimationClip { name, seconds, channels })
}
