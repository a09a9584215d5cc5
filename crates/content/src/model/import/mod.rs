//! Importing glTF 2.0. An error continues a sentence about the file.

mod buffers;
mod document;
mod meshes;
mod simplify;
mod skeleton;

use itertools::Itertools;
use protocol::limits::MODEL_NODES;

pub(super) use self::{
    buffers::Buffers,
    document::parse,
    meshes::{Binding, MeshBuilder, PrimitiveMesh},
    simplify::simplify,
    skeleton::NodeTree,
};
use self::{
    meshes::NOT_FINITE,
    skeleton::{add_skin, clip},
};
use super::{mesh::Model, resources::Fetch, skeleton::Skeleton};
use crate::document::did_you_mean;

pub(super) fn import(bytes: &[u8], hide: &[String], fetch_sibling: Fetch) -> Result<Model, String> {
    let gltf = parse(bytes)?;
    let buffers = Buffers::load(&gltf, fetch_sibling)?;
    let tree = NodeTree::of(&gltf)?;
    let names = || gltf.nodes().filter_map(|node| node.name());
    if let Some(unknown) = hide.iter().find(|name| !names().any(|known| known == *name)) {
        return Err(format!("has no node \"{unknown}\" to hide{}", did_you_mean(unknown, names())));
    }
    let clips = gltf.animations().map(|animation| clip(&animation, &tree, &buffers));
    let clips: Vec<_> = clips.collect::<Result<_, _>>()?;
    let is_animated = gltf.skins().len() > 0 || clips.iter().any(|clip| !clip.channels.is_empty());
    if is_animated && tree.nodes.len() > MODEL_NODES {
        return Err(format!(
            "has {} nodes; an animated model may have {MODEL_NODES}",
            tree.nodes.len()
        ));
    }

    let mut skeleton = if is_animated { tree.skeleton() } else { Skeleton::rigid() };
    let skins = gltf.skins().map(|skin| add_skin(&skin, &tree, &buffers, &mut skeleton));
    let skins: Vec<_> = skins.collect::<Result<_, _>>()?;
    let bones = gltf.skins().flat_map(|skin| skin.joints().map(|joint| joint.index()));
    skeleton.bones = bones.unique().count();

    let mut builder = MeshBuilder::default();
    let matrices = tree.matrices();
    let mut hidden = Vec::new();
    for (position, (node, parent)) in tree.nodes[..tree.shown].iter().enumerate() {
        let named = node.name().is_some_and(|name| hide.iter().any(|hide| hide == name));
        hidden.push(named || parent.is_some_and(|parent| hidden[parent]));
        let matrix = matrices[position];
        let binding = match node.skin() {
            Some(skin) => Binding::Skin(skins[skin.index()].clone()),
            None if is_animated => Binding::Node {
                joint: position as u16,
                is_mirrored: matrix.matrix3.determinant() < 0.0,
            },
            None => Binding::Fixed(matrix),
        };
        for primitive in
            node.mesh().filter(|_| !hidden[position]).iter().flat_map(gltf::Mesh::primitives)
        {
            builder.add(&buffers, &PrimitiveMesh::read(&buffers, &primitive, &binding)?)?;
        }
    }
    let back_faces = builder.back_faces;
    let (full, images) = builder.finish();
    let rest = skeleton.pose(None);
    if !full.vertices.iter().all(|vertex| vertex.posed_position(&rest).is_finite()) {
        return Err(NOT_FINITE.to_owned());
    }
    Ok(Model {
        clips,
        images,
        back_faces,
        nodes: names().map(str::to_owned).collect(),
        ignored: document::ignored(&gltf),
        ..Model::new(simplify::levels(full, &rest), skeleton)
    })
}
