//! Importing glTF 2.0. An error continues a sentence about the file.

mod accessors;
mod buffers;
mod builder;
mod document;
mod factors;
mod ignored;
mod lights;
mod materials;
mod meshes;
mod simplify;
mod skeleton;
mod specular_glossiness;

use itertools::Itertools;

pub(super) use self::{
    buffers::Buffers,
    builder::{BuiltMesh, MeshBuilder},
    document::parse,
    ignored::{Purpose, ignored},
    lights::lights,
    meshes::{Binding, PrimitiveMesh},
    simplify::Simplifier,
    skeleton::NodeTree,
};
use self::{
    meshes::NOT_FINITE,
    skeleton::{add_skin, clip},
};
use super::{
    mesh::{Model, positions},
    resources::Fetch,
    skeleton::Skeleton,
};
use crate::document::did_you_mean;

pub(super) fn import(bytes: &[u8], hide: &[String], fetch_sibling: Fetch) -> Result<Model, String> {
    let gltf = parse(bytes)?;
    let buffers = Buffers::load(&gltf, fetch_sibling)?;
    let tree = NodeTree::of(&gltf)?;
    let names = || gltf.nodes().filter_map(|node| node.name());
    if let Some(unknown) = hide.iter().find(|name| !names().any(|known| known == *name)) {
        return Err(format!("has no node \"{unknown}\" to hide{}", did_you_mean(unknown, names())));
    }
    let is_animated = gltf.skins().len() > 0 || gltf.animations().any(|it| tree.is_moved_by(&it));
    let (mut skeleton, weights) =
        if is_animated { tree.skeleton()? } else { (Skeleton::rigid(), Vec::new()) };
    let clips = gltf.animations().map(|animation| clip(&animation, &tree, &weights, &buffers));
    let clips: Vec<_> = clips.collect::<Result<_, _>>()?;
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
            let first_weight = weights.get(position).map(|own| own.start);
            let mesh = PrimitiveMesh::read(&buffers, node, &primitive, &binding, first_weight)?;
            builder.add(&buffers, &mesh)?;
        }
    }
    let BuiltMesh { mesh, morphs, materials, images, back_faces } = builder.finish();
    let at_rest = positions(&mesh, &skeleton.rest_matrices(), &morphs);
    if !at_rest.iter().all(|position| position.is_finite()) {
        return Err(NOT_FINITE.to_owned());
    }
    let simplifier = Simplifier::new(&mesh, at_rest);
    let mut levels = simplifier.levels();
    levels.extend(is_animated.then(|| simplifier.stand_in(&materials, &images)));
    levels.insert(0, mesh);
    let (lights, _) = lights(&tree)?;
    Ok(Model {
        clips,
        materials,
        images,
        lights,
        back_faces,
        nodes: names().map(str::to_owned).collect(),
        ignored: ignored(&gltf, Purpose::Model),
        ..Model::new(levels, skeleton, morphs)
    })
}
