//! Finding what a glTF file holds that is not drawn.

use gltf::{Gltf, Semantic, khr_lights_punctual::Kind, mesh::Mode};

use super::document::SUPPORTED;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Model,
    Level,
}

/// In its author's words.
pub(crate) fn ignored(gltf: &Gltf, purpose: Purpose) -> Vec<String> {
    let primitives = || gltf.meshes().flat_map(|mesh| mesh.primitives());
    let has = |semantic: Semantic| primitives().any(|primitive| primitive.get(&semantic).is_some());
    let is_surface =
        |mode| matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
    let lights = gltf.nodes().filter_map(|node| node.light());
    let suns = lights.filter(|light| matches!(light.kind(), Kind::Directional)).count();
    let is_level = purpose == Purpose::Level;
    let features = [
        ("cameras", gltf.cameras().len() > 0),
        ("points and lines", primitives().any(|primitive| !is_surface(primitive.mode()))),
        ("UV sets after the second", has(Semantic::TexCoords(2))),
        ("vertex colours after the first set", has(Semantic::Colors(1))),
        ("joints after a vertex's first four", has(Semantic::Joints(1))),
        (
            "scenes other than the default",
            gltf.scenes().filter(|it| it.nodes().len() > 0).count() > 1,
        ),
        ("directional lights", !is_level && suns > 0),
        ("directional lights after the first", is_level && suns > 1),
        ("animations", is_level && gltf.animations().len() > 0),
        ("skins", is_level && gltf.skins().len() > 0),
    ];
    let features = features.into_iter().filter_map(|(name, is_held)| is_held.then_some(name));
    let extensions = gltf.extensions_used().filter(|name| !SUPPORTED.contains(name));
    features.chain(extensions).map(str::to_owned).collect()
}
