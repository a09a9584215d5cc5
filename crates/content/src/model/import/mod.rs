//! Importing glTF 2.0. An error continues a sentence about the file.

mod buffers;
mod meshes;
mod simplify;
mod skeleton;

use gltf::{Gltf, json::validation::Checked};
use itertools::Itertools;
use protocol::decode_text;

use self::{
    buffers::Buffers,
    meshes::MeshBuilder,
    skeleton::{NodeTree, add_skin, clip},
};
use super::{Model, resources::Fetch};
use crate::document::did_you_mean;

pub(super) fn import(bytes: &[u8], hide: &[String], fetch_sibling: Fetch) -> Result<Model, String> {
    let gltf = parse(bytes)?;
    let buffers = Buffers::load(&gltf, fetch_sibling)?;
    let tree = NodeTree::of(&gltf)?;
    let names = || gltf.nodes().filter_map(|node| node.name());
    if let Some(unknown) = hide.iter().find(|name| !names().any(|known| known == *name)) {
        return Err(format!("has no node \"{unknown}\" to hide{}", did_you_mean(unknown, names())));
    }

    let mut skeleton = tree.skeleton();
    let skins = gltf.skins().map(|skin| add_skin(&skin, &tree, &buffers, &mut skeleton));
    let skins: Vec<_> = skins.collect::<Result<_, _>>()?;
    let bones = gltf.skins().flat_map(|skin| skin.joints().map(|joint| joint.index()));
    skeleton.bones = bones.unique().count();

    let mut builder = MeshBuilder::default();
    let rest = skeleton.pose(None);
    let mut hidden = Vec::new();
    for (position, (node, parent)) in tree.nodes.iter().enumerate() {
        let named = node.name().is_some_and(|name| hide.iter().any(|hide| hide == name));
        hidden.push(named || parent.is_some_and(|parent| hidden[parent]));
        if let (Some(mesh), false) = (node.mesh(), hidden[position]) {
            let skin = node.skin().map(|skin| skins[skin.index()].clone());
            let mirrored = skin.is_none() && rest[position].matrix3.determinant() < 0.0;
            builder.add(&buffers, &mesh, position as u16, skin, mirrored)?;
        }
    }
    let back_faces = builder.back_faces;
    let (full, images) = builder.finish();
    if !full.vertices.iter().all(|vertex| vertex.posed_position(&rest).is_finite()) {
        return Err("has a vertex or a transform that is not a finite number".to_owned());
    }
    let clips = gltf.animations().map(|animation| clip(&animation, &tree, &buffers));
    let clips = clips.collect::<Result<_, _>>()?;
    Ok(Model { clips, images, back_faces, ..Model::new(simplify::levels(full, &rest), skeleton) })
}

fn parse(bytes: &[u8]) -> Result<Gltf, String> {
    let gltf = match bytes.strip_prefix(b"glTF") {
        Some(header) => {
            let length = header.get(4..).and_then(|rest| rest.first_chunk::<4>());
            let declared = length.map_or(0, |length| u32::from_le_bytes(*length) as usize);
            if !(20..=bytes.len()).contains(&declared) {
                return Err("is cut short: it is smaller than its header says".to_owned());
            }
            Gltf::from_slice_without_validation(bytes)
        }
        None => {
            let text =
                decode_text(bytes).map_err(|error| format!("is not valid glTF 2.0: it {error}"))?;
            Gltf::from_slice_without_validation(text.as_bytes())
        }
    };
    let invalid = |error: gltf::Error| format!("is not valid glTF 2.0: {error}");
    let Gltf { document, blob } = gltf.map_err(invalid)?;
    let json = document.into_json();
    if let Some(extension) = json.extensions_required.first() {
        let reason = "which is not supported; export it without";
        return Err(format!("needs the extension {extension}, {reason}"));
    }
    // The library's own validation indexes with these before it has checked them.
    let primitives = json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    let channels = json.animations.iter().flat_map(|animation| &animation.channels);
    let mut targets = channels.map(|channel| &channel.target);
    if attributes.any(|accessor| accessor.value() >= json.accessors.len())
        || targets.any(|it| it.node.value() >= json.nodes.len() || it.path == Checked::Invalid)
    {
        let reason = "a mesh or an animation refers to something that does not exist";
        return Err(format!("is not valid glTF 2.0: {reason}"));
    }
    Ok(Gltf { document: gltf::Document::from_json(json).map_err(invalid)?, blob })
}
