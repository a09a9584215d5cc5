//! Small glTF 2.0 files, made from a box 1 m wide and 2 m tall.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::values::ValueExt;

pub(crate) const BOX_TRIANGLES: usize = 12;

/// glTF's codes for the type of a component.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;

#[derive(Clone, Copy)]
pub(crate) struct BoxOptions {
    pub(crate) is_indexed: bool,
    pub(crate) has_normals: bool,
    /// How many times an indexed box has each triangle.
    pub(crate) copies: usize,
}

impl BoxOptions {
    pub(crate) const PLAIN: Self = Self { is_indexed: true, has_normals: true, copies: 1 };
}

#[derive(Clone, Copy)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
}

pub(crate) struct BoxModel {
    pub(crate) json: Value,
    /// Its buffer, which starts with the positions. A plain box's ends with the indices.
    pub(crate) bytes: Vec<u8>,
    vertices: Vec<Vertex>,
}

impl BoxModel {
    pub(crate) fn plain() -> Self {
        Self::new(BoxOptions::PLAIN)
    }

    pub(crate) fn new(options: BoxOptions) -> Self {
        let corners = corners();
        let indices: Vec<u16> = (0..6_u16)
            .flat_map(|face| [0_u16, 1, 2, 0, 2, 3].map(|corner| face * 4 + corner))
            .collect();
        let vertices: Vec<Vertex> = if options.is_indexed {
            corners
        } else {
            indices.iter().map(|index| corners[usize::from(*index)]).collect()
        };
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": {} }] }],
            "accessors": [],
            "bufferViews": [],
        });
        let mut model = Self { json, bytes: Vec::new(), vertices };

        let positions = model.add_attribute("POSITION", "VEC3", |vertex| vertex.position.to_vec());
        model.set_bounds(positions, &[-0.5, 0.0, -0.5], &[0.5, 2.0, 0.5]);
        if options.has_normals {
            model.add_attribute("NORMAL", "VEC3", |vertex| vertex.normal.to_vec());
        }
        if options.is_indexed {
            let accessor = model.add_shorts("SCALAR", &indices.repeat(options.copies));
            model.primitive()["indices"] = json!(accessor);
        }
        model
    }

    /// Covers it with a PNG that is within the file.
    pub(crate) fn textured(mut self, png: &[u8]) -> Self {
        let view = self.add_buffer_view(png);
        self.textured_with(json!({ "bufferView": view, "mimeType": "image/png" }))
    }

    /// Covers it with a glTF image, such as `{ "uri": "skin.png" }`.
    pub(crate) fn textured_with(mut self, image: Value) -> Self {
        self.add_attribute("TEXCOORD_0", "VEC2", |vertex| {
            vec![vertex.position[0] + 0.5, vertex.position[1] / 2.0]
        });
        self.primitive()["material"] = json!(0);
        let surface = json!({ "baseColorTexture": { "index": 0 }, "metallicFactor": 0 });
        self.with("images", json!([image]))
            .with("textures", json!([{ "source": 0 }]))
            .with("materials", json!([{ "pbrMetallicRoughness": surface }]))
    }

    /// Gives it two joints, and an animation `Bow` that tips its top over within a second.
    pub(crate) fn skinned(mut self) -> Self {
        let joints: Vec<u16> = self
            .vertices
            .iter()
            .flat_map(|vertex| [u16::from(vertex.position[1] > 1.0), 0, 0, 0])
            .collect();
        let accessor = self.add_shorts("VEC4", &joints);
        self.primitive()["attributes"]["JOINTS_0"] = json!(accessor);
        self.add_attribute("WEIGHTS_0", "VEC4", |_| vec![1.0, 0.0, 0.0, 0.0]);

        let times = self.add_floats("SCALAR", &[0.0, 1.0]);
        self.set_bounds(times, &[0.0], &[1.0]);
        let upright: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
        let tipped: [f32; 4] = [0.0, 0.0, 0.4_f32.sin(), 0.4_f32.cos()];
        let rotations = self.add_floats("VEC4", &[upright, tipped].concat());
        let bow = json!({
            "name": "Bow",
            "samplers": [{ "input": times, "output": rotations }],
            "channels": [{ "sampler": 0, "target": { "node": 2, "path": "rotation" } }],
        });
        self.with("scenes", json!([{ "nodes": [0, 1] }]))
            .with("nodes", json!([{ "mesh": 0, "skin": 0 }, { "children": [2] }, {}]))
            .with("skins", json!([{ "joints": [1, 2] }]))
            .with("animations", json!([bow]))
    }

    /// Replaces one key of its JSON.
    pub(crate) fn with(mut self, key: &str, value: Value) -> Self {
        self.json[key] = value;
        self
    }

    /// As text, with its buffer within it.
    pub(crate) fn gltf(&self) -> String {
        let buffer = STANDARD.encode(&self.bytes);
        self.gltf_with_buffer_at(&format!("data:application/octet-stream;base64,{buffer}"))
    }

    pub(crate) fn gltf_with_buffer_at(&self, uri: &str) -> String {
        self.document(json!({ "uri": uri, "byteLength": self.bytes.len() }))
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let mut text = self.document(json!({ "byteLength": self.bytes.len() })).into_bytes();
        pad(&mut text, b' ');
        let chunks = [glb_chunk(b"JSON", &text), glb_chunk(b"BIN\0", &self.bytes)].concat();
        let mut file = b"glTF".to_vec();
        file.extend_from_slice(&2_u32.to_le_bytes());
        file.extend_from_slice(&(12 + chunks.len() as u32).to_le_bytes());
        file.extend_from_slice(&chunks);
        file
    }

    fn document(&self, buffer: Value) -> String {
        let mut document = self.json.clone();
        document["buffers"] = json!([buffer]);
        document.to_string()
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn set_bounds(&mut self, accessor: usize, min: &[f32], max: &[f32]) {
        self.json["accessors"][accessor]["min"] = json!(min);
        self.json["accessors"][accessor]["max"] = json!(max);
    }

    /// Gives the index of its accessor.
    fn add_attribute(
        &mut self,
        name: &str,
        element: &str,
        values_of: impl Fn(&Vertex) -> Vec<f32>,
    ) -> usize {
        let values: Vec<f32> = self.vertices.iter().flat_map(values_of).collect();
        let accessor = self.add_floats(element, &values);
        self.primitive()["attributes"][name] = json!(accessor);
        accessor
    }

    fn add_floats(&mut self, element: &str, values: &[f32]) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.add_accessor(element, FLOAT, values.len(), &bytes)
    }

    fn add_shorts(&mut self, element: &str, values: &[u16]) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.add_accessor(element, UNSIGNED_SHORT, values.len(), &bytes)
    }

    fn add_accessor(
        &mut self,
        element: &str,
        component_type: u32,
        components: usize,
        bytes: &[u8],
    ) -> usize {
        let width: usize = match element {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            other => panic!("{other} is not a type of element"),
        };
        let view = self.add_buffer_view(bytes);
        let accessor = json!({
            "bufferView": view,
            "componentType": component_type,
            "type": element,
            "count": components / width,
        });
        self.append("accessors", accessor)
    }

    fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend_from_slice(bytes);
        pad(&mut self.bytes, 0);
        self.append("bufferViews", view)
    }

    /// Adds to one of the lists in its JSON, and gives the new index.
    fn append(&mut self, key: &str, element: Value) -> usize {
        let index = self.json[key].list().len();
        self.json[key].as_array_mut().unwrap().push(element);
        index
    }
}

/// Four for each face, counter-clockwise from outside.
fn corners() -> Vec<Vertex> {
    let mut corners = Vec::new();
    for axis in 0..3 {
        for side in [1.0_f32, -1.0] {
            for [across, up] in [[-1.0_f32, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
                let mut corner = [side, across * side, up];
                corner.rotate_right(axis);
                let mut normal = [side, 0.0, 0.0];
                normal.rotate_right(axis);
                let [x, y, z] = corner;
                corners.push(Vertex { position: [x / 2.0, y + 1.0, z / 2.0], normal });
            }
        }
    }
    corners
}

fn glb_chunk(chunk_type: &[u8], bytes: &[u8]) -> Vec<u8> {
    let length = (bytes.len() as u32).to_le_bytes();
    [length.as_slice(), chunk_type, bytes].concat()
}

/// glTF aligns everything to four bytes.
fn pad(bytes: &mut Vec<u8>, filler: u8) {
    bytes.resize(bytes.len().next_multiple_of(4), filler);
}
