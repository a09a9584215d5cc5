//! The bytes and images that a glTF file refers to.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use gltf::{
    Accessor, Gltf,
    accessor::{DataType, Dimensions},
    buffer::{Source, View},
};
use image::RgbaImage;
use protocol::limits::LEVEL_TRIANGLES;

use crate::model::resources::{Fetch, check_size, decode_texture};

pub(crate) struct Buffers<'a> {
    pub(super) gltf: &'a Gltf,
    fetch_sibling: Fetch<'a>,
    bytes: Vec<Cow<'a, [u8]>>,
}

impl<'a> Buffers<'a> {
    pub(crate) fn load(gltf: &'a Gltf, fetch_sibling: Fetch<'a>) -> Result<Self, String> {
        let mut total_bytes = 0;
        let buffers = gltf.buffers().map(|buffer| {
            let bytes = match buffer.source() {
                Source::Bin => Cow::from(gltf.blob.as_deref().ok_or("lacks its binary chunk")?),
                Source::Uri(uri) => fetch(uri, fetch_sibling)?.into(),
            };
            total_bytes += bytes.len() as u64;
            check_size(total_bytes)?;
            let length = bytes.len();
            let declared = buffer.length();
            if length < declared {
                return Err(format!("has a buffer of {length} bytes where it declares {declared}"));
            }
            Ok(bytes)
        });
        buffers.collect::<Result<_, String>>().map(|bytes| Self { gltf, fetch_sibling, bytes })
    }

    pub(super) fn get(&self, buffer: &gltf::Buffer) -> Option<&[u8]> {
        self.bytes.get(buffer.index()).map(|bytes| &bytes[..])
    }

    /// Refuses an accessor of another type, or one that reads past its bytes. The library's
    /// readers would panic on either.
    pub(super) fn expect(
        &self,
        accessor: Option<Accessor>,
        shapes: &[Dimensions],
        types: &[DataType],
    ) -> Result<(), String> {
        let Some(accessor) = accessor else { return Ok(()) };
        let message = |reason: &str| Err(format!("has accessor {} {reason}", accessor.index()));
        if !shapes.contains(&accessor.dimensions()) || !types.contains(&accessor.data_type()) {
            return message("of the wrong type for its use");
        }
        let count = accessor.count();
        if !(1..=LEVEL_TRIANGLES * 3).contains(&count) {
            let limit = format!("a level or a model may have {LEVEL_TRIANGLES} triangles");
            return message(&format!("with {count} items; {limit}"));
        }
        let holds = |view: View, offset: usize, count: usize, size: usize| {
            let stride = view.stride().unwrap_or(size);
            let last = count.checked_sub(1).and_then(|last| last.checked_mul(stride));
            let end = last.and_then(|last| last.checked_add(offset)?.checked_add(size));
            stride >= size && self.view(&view).zip(end).is_some_and(|(all, end)| end <= all.len())
        };
        let size = accessor.size();
        let dense = accessor.view().is_none_or(|view| holds(view, accessor.offset(), count, size));
        let sparse = accessor.sparse().is_none_or(|sparse| {
            let indices = sparse.indices();
            let values = sparse.values();
            holds(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
                && holds(values.view(), values.offset(), sparse.count(), size)
        });
        if dense && sparse { Ok(()) } else { message("that reads past the end of its buffer") }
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

    fn view(&self, view: &View) -> Option<&[u8]> {
        self.get(&view.buffer())?.get(view.offset()..view.offset().checked_add(view.length())?)
    }
}

fn fetch(uri: &str, fetch_sibling: Fetch) -> Result<Vec<u8>, String> {
    let Some(data) = uri.strip_prefix("data:") else {
        let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        return fetch_sibling(&path).map_err(|reason| format!("needs \"{path}\", which {reason}"));
    };
    let bytes = data.split_once(";base64,").and_then(|(_, encoded)| STANDARD.decode(encoded).ok());
    bytes.ok_or_else(|| "has embedded data that is not base64".to_owned())
}
