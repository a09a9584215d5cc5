//! The bytes and images that a glTF file refers to.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use codec::{MeshoptFilter, MeshoptMode, decode_meshopt};
use gltf::{
    Gltf,
    buffer::{Source, View},
};
use image::RgbaImage;
use serde::Deserialize;

use crate::model::resources::{Fetch, check_size, decode_texture};

/// The extension's two names, which have one layout.
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub(crate) struct Buffers<'a> {
    pub(super) gltf: &'a Gltf,
    fetch_sibling: Fetch<'a>,
    bytes: Vec<Cow<'a, [u8]>>,
    /// For each view, its bytes if they were compressed.
    decompressed: Vec<Option<Vec<u8>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompressedView {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: MeshoptMode,
    #[serde(default)]
    filter: MeshoptFilter,
}

impl<'a> Buffers<'a> {
    pub(crate) fn load(gltf: &'a Gltf, fetch_sibling: Fetch<'a>) -> Result<Self, String> {
        let mut total_bytes = 0_u64;
        let mut reserve = |bytes: usize| {
            total_bytes = total_bytes.saturating_add(bytes as u64);
            check_size(total_bytes)
        };
        let buffers = gltf.buffers().map(|buffer| {
            let is_fallback =
                |name: &&str| buffer.extension_value(name).is_some_and(|it| it["fallback"] == true);
            let bytes = match buffer.source() {
                _ if MESHOPT.iter().any(is_fallback) => return Ok(Cow::default()),
                Source::Bin => Cow::from(gltf.blob.as_deref().ok_or("lacks its binary chunk")?),
                Source::Uri(uri) => fetch(uri, fetch_sibling)?.into(),
            };
            reserve(bytes.len())?;
            let length = bytes.len();
            let declared = buffer.length();
            if length < declared {
                return Err(format!("has a buffer of {length} bytes where it declares {declared}"));
            }
            Ok(bytes)
        });
        let bytes: Vec<_> = buffers.collect::<Result<_, String>>()?;
        let decompressed = gltf.views().map(|view| {
            let Some(json) = MESHOPT.iter().find_map(|name| view.extension_value(name)) else {
                return Ok(None);
            };
            let damaged = || format!("has damaged meshopt compression in view {}", view.index());
            let view = CompressedView::deserialize(json).map_err(|_| damaged())?;
            reserve(view.count.saturating_mul(view.byte_stride))?;
            view.decode(&bytes).map(Some).ok_or_else(damaged)
        });
        let decompressed = decompressed.collect::<Result<_, String>>()?;
        Ok(Self { gltf, fetch_sibling, bytes, decompressed })
    }

    pub(super) fn image(&self, index: usize) -> Result<RgbaImage, String> {
        let image = self.gltf.images().nth(index).ok_or("has a texture without an image")?;
        let json = &self.gltf.as_json().images[index];
        let bytes = match (&json.uri, json.buffer_view.is_some() && json.mime_type.is_some()) {
            (_, true) => match image.source() {
                gltf::image::Source::View { view, .. } => self.view(&view).map(<[u8]>::to_vec),
                gltf::image::Source::Uri { .. } => None,
            },
            (Some(uri), false) => Some(fetch(uri, self.fetch_sibling)?),
            (None, false) => None,
        };
        let bytes = bytes.ok_or_else(|| format!("has image {index} without its bytes"))?;
        decode_texture(&bytes).map_err(|reason| format!("has image {index}, which {reason}"))
    }

    pub(super) fn view(&self, view: &View) -> Option<&[u8]> {
        let plain = || slice(&self.bytes, view.buffer().index(), view.offset(), view.length());
        self.decompressed[view.index()].as_deref().or_else(plain)
    }
}

impl CompressedView {
    fn decode(&self, buffers: &[Cow<[u8]>]) -> Option<Vec<u8>> {
        let encoded = slice(buffers, self.buffer, self.byte_offset, self.byte_length)?;
        decode_meshopt(encoded, self.count, self.byte_stride, self.mode, self.filter)
    }
}

fn slice<'a>(
    buffers: &'a [Cow<[u8]>],
    buffer: usize,
    offset: usize,
    length: usize,
) -> Option<&'a [u8]> {
    buffers.get(buffer)?.get(offset..)?.get(..length)
}

fn fetch(uri: &str, fetch_sibling: Fetch) -> Result<Vec<u8>, String> {
    let Some(data) = uri.strip_prefix("data:") else {
        let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        return fetch_sibling(&path).map_err(|reason| format!("needs \"{path}\", which {reason}"));
    };
    let bytes = data.split_once(";base64,").and_then(|(_, encoded)| STANDARD.decode(encoded).ok());
    bytes.ok_or_else(|| "has embedded data that is not base64".to_owned())
}
