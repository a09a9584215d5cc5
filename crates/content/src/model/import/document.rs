//! Parsing a glTF file.

use gltf::{Glb, Gltf, json::validation::Checked};
use protocol::decode_text;
use serde_json::{Value, json};

use super::buffers::MESHOPT;

const WEBP: &str = "EXT_texture_webp";

/// The extensions that are drawn as their specifications say.
pub(super) const SUPPORTED: [&str; 9] = [
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    MESHOPT[0],
    MESHOPT[1],
    WEBP,
];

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
    let has_custom_attributes = suit_the_library(&mut value);
    let mut json: gltf::json::Root =
        serde_json::from_value(value).map_err(|error| invalid(&error))?;
    // It is then reported as an unknown extension is.
    json.extensions_used.extend(has_custom_attributes.then(|| "custom vertex attributes".into()));

    // Without the other materials a file still has its shape and its colours.
    let is_optional = |name: &str| SUPPORTED.contains(&name) || name.starts_with("KHR_materials_");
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

/// Rewrites what is valid glTF, but which the `gltf` crate refuses or does not know. Says whether
/// it took out a custom attribute.
fn suit_the_library(root: &mut Value) -> bool {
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
    let mut has_custom_attributes = false;
    for primitive in items(root, "meshes").flat_map(|mesh| items(mesh, "primitives")) {
        if let Some(attributes) = primitive.get_mut("attributes").and_then(Value::as_object_mut) {
            let count = attributes.len();
            attributes.retain(|name, _| !name.starts_with('_'));
            has_custom_attributes |= attributes.len() < count;
        }
    }
    for texture in items(root, "textures") {
        if let Some(source) = texture.pointer(&format!("/extensions/{WEBP}/source")).cloned() {
            texture["source"] = source;
        }
    }
    has_custom_attributes
}
