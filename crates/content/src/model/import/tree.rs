//! A glTF scene's node hierarchy.

use glam::{Affine3A, Quat};
use gltf::Gltf;
use protocol::limits::MODEL_NODES;

use crate::model::skeleton::{Node, Skeleton};

/// The nodes of the scene, parents first.
pub(super) struct NodeTree<'a> {
    pub(super) nodes: Vec<(gltf::Node<'a>, Option<usize>)>,
    /// For each of the file's nodes, its position in `nodes`.
    pub(super) positions: Vec<Option<usize>>,
}

impl<'a> NodeTree<'a> {
    pub(super) fn of(gltf: &'a Gltf) -> Result<Self, String> {
        let count = gltf.nodes().len();
        if count > MODEL_NODES {
            return Err(format!("has {count} nodes; a model may have {MODEL_NODES}"));
        }
        let is_root = |node: &gltf::Node| {
            !gltf.nodes().any(|other| other.children().any(|child| child.index() == node.index()))
        };
        let roots: Vec<_> = match gltf.default_scene().or_else(|| gltf.scenes().next()) {
            Some(scene) => scene.nodes().collect(),
            None => gltf.nodes().filter(is_root).collect(),
        };
        let mut pending: Vec<_> = roots.into_iter().map(|node| (node, None)).collect();
        let mut tree = Self { nodes: Vec::new(), positions: vec![None; count] };
        while let Some((node, parent)) = pending.pop() {
            if tree.positions[node.index()].replace(tree.nodes.len()).is_some() {
                return Err(format!("has node {} in two places, or within itself", node.index()));
            }
            pending.extend(node.children().map(|child| (child, Some(tree.nodes.len()))));
            tree.nodes.push((node, parent));
        }
        Ok(tree)
    }

    /// A skeleton whose first joints are the nodes themselves, for meshes without a skin.
    pub(super) fn skeleton(&self) -> Skeleton {
        let nodes = self.nodes.iter().map(|(node, parent)| {
            let (translation, rotation, scale) = node.transform().decomposed();
            Node {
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
