//! Importing glTF 2.0. An error continues a sentence about the file.

mod animations;
mod buffers;
mod meshes;
mod tree;

use std::collections::BTreeSet;

use glam::{Affine3A, Mat4};
use gltf::{
    Gltf,
    accessor::{DataType, Dimensions},
};
use protocol::decode_text;

use self::{buffers::Buffers, meshes::MeshBuilder, tree::NodeTree};
use super::{Model, Skeleton, resources::Fetch, simplify};
use crate::document::did_you_mean;

pub(super) fn import(
    bytes: &[u8],
    hide: &[String],
    fetch_sibling: Fetch<Vec<u8>>,
) -> Result<Model, String> {
    let gltf = parse(bytes)?;
    let buffers = Buffers::load(&gltf, fetch_sibling)?;
    let tree = NodeTree::of(&gltf)?;
    let names = || gltf.nodes().filter_map(|node| node.name());
    if let Some(unknown) = hide.iter().find(|name| !names().any(|known| known == *name)) {
        return Err(format!("has no node \"{unknown}\" to hide{}", did_you_mean(unknown, names())));
    }

    let mut skeleton = tree.skeleton();
    let skins = gltf
        .skins()
        .map(|skin| add_skin(&skin, &tree, &buffers, &mut skeleton))
        .collect::<Result<Vec<_>, _>>()?;
    let bones = gltf.skins().flat_map(|skin| skin.joints().map(|joint| joint.index()));
    skeleton.bones = bones.collect::<BTreeSet<_>>().len();

    let mut builder = MeshBuilder::new(&gltf, &buffers, fetch_sibling);
    let rest = skeleton.pose(None);
    let mut hidden = Vec::new();
    for (position, (node, parent)) in tree.nodes.iter().enumerate() {
        let named = node.name().is_some_and(|name| hide.iter().any(|hide| hide == name));
        hidden.push(named || parent.is_some_and(|parent| hidden[parent]));
        if let (Some(mesh), false) = (node.mesh(), hidden[position]) {
            let skin = node.skin().map(|skin| skins[skin.index()].clone());
            let mirrored = skin.is_none() && rest[position].matrix3.determinant() < 0.0;
            builder.add(&mesh, position as u16, skin, mirrored)?;
        }
    }
    let back_faces = builder.back_faces;
    let (full, images) = builder.finish();
    if !full.vertices.iter().all(|vertex| vertex.posed_position(&rest).is_finite()) {
        return Err("has a vertex or a transform that is not a finite number".to_owned());
    }
    let clips = gltf
        .animations()
        .map(|animation| animations::clip(&animation, &tree, &buffers))
        .collect::<Result<_, _>>()?;
    Ok(Model { back_faces, ..Model::new(simplify::levels(full, &rest), skeleton, clips, images) })
}

fn parse(bytes: &[u8]) -> Result<Gltf, String> {
    let gltf = match bytes.strip_prefix(b"glTF").map(|rest| rest.get(4..8)) {
        Some(length) => {
            let declared = length.map(|length| {
                u32::from_le_bytes([length[0], length[1], length[2], length[3]]) as usize
            });
            if !declared.is_some_and(|declared| (20..=bytes.len()).contains(&declared)) {
                return Err("is cut short: it is smaller than its header says".to_owned());
            }
            Gltf::from_slice_without_validation(bytes)
        }
        None => Gltf::from_slice_without_validation(
            decode_text(bytes)
                .map_err(|error| format!("is not valid glTF 2.0: it {error}"))?
                .as_bytes(),
        ),
    };
    let invalid = |error: gltf::Error| format!("is not valid glTF 2.0: {error}");
    let Gltf { document, blob } = gltf.map_err(invalid)?;
    let json = document.into_json();
    if let Some(extension) = json.extensions_required.first() {
        return Err(format!(
            "needs the extension {extension}, which is not supported; export it without"
        ));
    }
    // The library's own validation indexes with these before it has checked them.
    let primitives = json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    let channels = json.animations.iter().flat_map(|animation| &animation.channels);
    if attributes.any(|accessor| accessor.value() >= json.accessors.len())
        || channels.map(|channel| &channel.target).any(|target| {
            target.node.value() >= json.nodes.len()
                || target.path == gltf::json::validation::Checked::Invalid
        })
    {
        let reason = "a mesh or an animation refers to something that does not exist";
        return Err(format!("is not valid glTF 2.0: {reason}"));
    }
    Ok(Gltf { document: gltf::Document::from_json(json).map_err(invalid)?, blob })
}

/// Adds a skin's joints to the skeleton, and returns where they are in it.
fn add_skin(
    skin: &gltf::Skin,
    tree: &NodeTree,
    buffers: &Buffers,
    skeleton: &mut Skeleton,
) -> Result<std::ops::Range<u16>, String> {
    buffers.expect(skin.inverse_bind_matrices(), &[Dimensions::Mat4], &[DataType::F32])?;
    let reader = skin.reader(|buffer| buffers.get(&buffer));
    let mut matrices = reader.read_inverse_bind_matrices().into_iter().flatten();
    let first = skeleton.joints.len();
    for joint in skin.joints() {
        let node = tree.positions[joint.index()]
            .ok_or("has a skin with a joint that is not in the scene")?;
        let into_node = matrices.next().map_or(Affine3A::IDENTITY, |matrix| {
            Affine3A::from_mat4(Mat4::from_cols_array_2d(&matrix))
        });
        skeleton.joints.push((node, into_node));
    }
    let end =
        u16::try_from(skeleton.joints.len()).map_err(|_| "has too many joints in its skins")?;
    Ok(first as u16..end)
}
