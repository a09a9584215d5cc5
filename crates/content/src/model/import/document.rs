//! Parsing a glTF file, and finding what it holds that is not drawn.

use gltf::{Glb, Gltf, json::validation::Checked, material::AlphaMode, mesh::Mode};
use protocol::decode_text;
use serde_json::{Value, json};

const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
const WEBP: &str = "EXT_texture_webp";

/// The error continues a sentence about the file.
pub(crate) fn parse(bytes: &[u8]) -> Result<Gltf, String> {
    let invalid = |error: &dyn std::fmt::Display| format!("is not valid glTF 2.0: {error}");
    let (text, blob) = match bytes.strip_prefix(b"glTF") {
        Some(header) => {
            let length = header.get(4..).and_then(|rest| rest.first_chunk::<4>());
            let declared = length.map_or(0, |length| u32::from_le_bytes(*length) as usize);
            if !(20..=bytes.len()).contains(&declared) {
                return Err("is cut short: it is smaller than its header says".to_owned());
            }
            let Glb { json, bin, .. } = Glb::from_slice(bytes).map_err(|error| invalid(&error))?;
            (json, bin.map(|bin| bin.into_owned()))
        }
        None => (bytes.into(), None),
    };
    let text = decode_text(&text).map_err(|error| invalid(&format_args!("it {error}")))?;
    let mut value = serde_json::from_str(&text).map_err(|error| invalid(&error))?;
    suit_the_library(&mut value);
    let mut json: gltf::json::Root =
        serde_json::from_value(value).map_err(|error| invalid(&error))?;

    // Without these a file still has its shape and its colours.
    let is_optional = |name: &str| {
        [TEXTURE_TRANSFORM, WEBP, "KHR_lights_punctual"].contains(&name)
            || name.starts_with("KHR_materials_")
    };
    if let Some(extension) = json.extensions_required.drain(..).find(|name| !is_optional(name)) {
        return Err(format!(
            "needs the extension {extension}, which is not supported; export it without"
        ));
    }
    // The library's own validation indexes with these before it has checked them.
    let primitives = json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    let channels = json.animations.iter().flat_map(|animation| &animation.channels);
    let mut targets = channels.map(|channel| &channel.target);
    if attributes.any(|accessor| accessor.value() >= json.accessors.len())
        || targets.any(|it| it.node.value() >= json.nodes.len() || it.path == Checked::Invalid)
    {
        return Err(invalid(&"a mesh or an animation refers to something that does not exist"));
    }
    Ok(Gltf { document: gltf::Document::from_json(json).map_err(|error| invalid(&error))?, blob })
}

/// Rewrites what is valid glTF, but which the `gltf` crate refuses or does not know.
fn suit_the_library(root: &mut Value) {
    fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        let list = value.get_mut(key).and_then(Value::as_array_mut);
        list.into_iter().flatten().filter(|item| item.is_object())
    }
    for scene in items(root, "scenes").filter(|scene| scene.get("nodes").is_none()) {
        scene["nodes"] = json!([]);
    }
    for channels in items(root, "animations")
        .filter_map(|animation| animation.get_mut("channels")?.as_array_mut())
    {
        channels.retain(|channel| channel.pointer("/target/node").is_some());
    }
    for primitive in items(root, "meshes").flat_map(|mesh| items(mesh, "primitives")) {
        if let Some(attributes) = primitive.get_mut("attributes").and_then(Value::as_object_mut) {
            attributes.retain(|name, _| !name.starts_with('_'));
        }
    }
    for texture in items(root, "textures") {
        if let Some(source) = texture.pointer(&format!("/extensions/{WEBP}/source")).cloned() {
            texture["source"] = source;
        }
    }
}

/// What a file holds that is not drawn, in its author's words.
pub(crate) fn ignored(gltf: &Gltf) -> Vec<String> {
    let primitives = || gltf.meshes().flat_map(|mesh| mesh.primitives());
    let any_material = |has: fn(gltf::Material) -> bool| gltf.materials().any(has);
    let is_surface =
        |mode| matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
    let features = [
        ("cameras", gltf.cameras().len() > 0),
        ("points and lines", primitives().any(|primitive| !is_surface(primitive.mode()))),
        ("morph targets", primitives().any(|primitive| primitive.morph_targets().len() > 0)),
        ("normal maps", any_material(|it| it.normal_texture().is_some())),
        ("occlusion maps", any_material(|it| it.occlusion_texture().is_some())),
        ("emissive maps", any_material(|it| it.emissive_texture().is_some())),
        (
            "metallic-roughness maps",
            any_material(|it| it.pbr_metallic_roughness().metallic_roughness_texture().is_some()),
        ),
        ("blending", any_material(|it| it.alpha_mode() == AlphaMode::Blend)),
    ];
    let features = features.into_iter().filter_map(|(name, is_held)| is_held.then_some(name));
    let extensions =
        gltf.extensions_used().filter(|name| ![TEXTURE_TRANSFORM, WEBP].contains(name));
    features.chain(extensions).map(str::to_owned).collect()
}
