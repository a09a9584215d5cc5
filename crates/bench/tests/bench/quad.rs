//! A glTF file of one square, which tests give materials, attributes and more.

use std::sync::Arc;

use content::{PackFiles, Problems, model::Model};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

/// It is 2 m wide, faces +z, and has the top left of a texture at its own.
pub(crate) const POSITIONS: [[f32; 3]; 4] =
    [[-1.0, 1.0, 0.0], [-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0]];
pub(crate) const UVS: [[f32; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
pub(crate) const INDICES: [u32; 6] = [0, 1, 2, 0, 2, 3];

#[derive(Clone)]
pub(crate) struct Quad {
    pub(crate) json: Value,
    bytes: Vec<u8>,
    images: Vec<RgbaImage>,
}

impl Quad {
    /// Matte and light grey.
    pub(crate) fn new() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": {}, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [0.6, 0.6, 0.6, 1], "metallicFactor": 0 } }],
            "accessors": [], "bufferViews": [], "images": [], "textures": [], "samplers": [{}],
        });
        let mut quad = Self { json, bytes: Vec::new(), images: Vec::new() };
        quad.primitive()["indices"] = quad.accessor(&INDICES, 5125, "SCALAR");
        quad.attribute("POSITION", &POSITIONS)
            .attribute("NORMAL", &[[0.0, 0.0, 1.0]; 4])
            .attribute("TEXCOORD_0", &UVS)
    }

    pub(crate) fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> Value {
        let items = self.json[list].as_array_mut().unwrap();
        items.push(item);
        json!(items.len() - 1)
    }

    /// Gives a view's fields.
    pub(crate) fn store(&mut self, bytes: &[u8]) -> Value {
        let view =
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        view
    }

    pub(crate) fn accessor<T: bytemuck::Pod>(
        &mut self,
        items: &[T],
        component: u32,
        shape: &str,
    ) -> Value {
        let mut view = self.store(bytemuck::cast_slice(items));
        if shape != "SCALAR" {
            view["byteStride"] = json!(size_of::<T>());
        }
        let view = self.push("bufferViews", view);
        let accessor = json!({
            "bufferView": view, "componentType": component, "type": shape, "count": items.len(),
            "min": [-1, -1, 0], "max": [1, 1, 0],
        });
        self.push("accessors", accessor)
    }

    pub(crate) fn attribute<const N: usize>(mut self, name: &str, items: &[[f32; N]]) -> Self
    where
        [f32; N]: bytemuck::Pod,
    {
        self.primitive()["attributes"][name] = self.accessor(items, 5126, &format!("VEC{N}"));
        self
    }

    /// Sets a part of the material, by a path such as `pbrMetallicRoughness/metallicFactor`.
    pub(crate) fn with(mut self, path: &str, value: Value) -> Self {
        *path.split('/').fold(&mut self.json["materials"][0], |within, key| &mut within[key]) =
            value;
        self
    }

    /// Gives it a map whose left half has one texel, and whose right half another.
    pub(crate) fn mapped(mut self, path: &str, halves: [[u8; 4]; 2]) -> Self {
        let source = self.push("images", json!({ "uri": format!("{}.png", self.images.len()) }));
        self.images.push(RgbaImage::from_fn(8, 8, |x, _| Rgba(halves[x as usize / 4])));
        let index = self.push("textures", json!({ "source": source, "sampler": 0 }));
        self.with(path, json!({ "index": index }))
    }

    /// Each file's name and bytes. The first is the glTF.
    fn files(&self) -> Vec<(String, Vec<u8>)> {
        let mut json = self.json.clone();
        let own = json!({ "uri": "quad.bin", "byteLength": self.bytes.len() });
        json["buffers"] = [own]
            .into_iter()
            .chain(self.json["buffers"].as_array().cloned().unwrap_or_default())
            .collect();
        let images = self.images.iter().enumerate().map(|(number, image)| {
            let mut png = std::io::Cursor::new(Vec::new());
            image.write_to(&mut png, image::ImageFormat::Png).unwrap();
            (format!("{number}.png"), png.into_inner())
        });
        [("quad.gltf".into(), json.to_string().into()), ("quad.bin".into(), self.bytes.clone())]
            .into_iter()
            .chain(images)
            .collect()
    }

    pub(crate) fn read(&self) -> Result<Arc<Model>, Problems> {
        let folder = tempfile::tempdir().unwrap();
        self.files()
            .into_iter()
            .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        Model::read(&folder.path().join("quad.gltf")).map(Arc::new)
    }

    /// The bundled pack, with this as `quad.gltf`.
    pub(crate) fn in_pack(&self) -> PackFiles {
        let mut files = PackFiles::bundled();
        self.files().into_iter().for_each(|(name, bytes)| files.insert(&name, bytes));
        files
    }
}
