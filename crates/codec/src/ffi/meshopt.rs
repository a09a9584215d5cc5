//! The decoders of `EXT_meshopt_compression`, which `meshopt` wraps only in part.

use meshopt::ffi;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

/// `count` items of `stride` bytes each. `None` if the bytes are damaged, or the mode or the
/// filter does not allow that stride.
pub fn decode_meshopt(
    encoded: &[u8],
    count: usize,
    stride: usize,
    mode: MeshoptMode,
    filter: MeshoptFilter,
) -> Option<Vec<u8>> {
    use {MeshoptFilter as Filter, MeshoptMode as Mode};
    let is_index = matches!(stride, 2 | 4) && filter == Filter::None;
    let is_allowed = match (mode, filter) {
        (Mode::Triangles, _) => is_index && count.is_multiple_of(3),
        (Mode::Indices, _) => is_index,
        (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
        (Mode::Attributes, Filter::Quaternion) => stride == 8,
        (Mode::Attributes, _) => (4..=256).contains(&stride) && stride.is_multiple_of(4),
    };
    let bytes = count.checked_mul(stride).filter(|_| is_allowed)?;
    let mut words = vec![0_u32; bytes.div_ceil(4)];
    let target = words.as_mut_ptr().cast();
    let decode = match mode {
        Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
        Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
        Mode::Indices => ffi::meshopt_decodeIndexSequence,
    };
    // SAFETY: `target` is aligned and has room for the items, and the stride is one that the library
    // takes. Its decoders are documented as safe for untrusted input.
    let status = unsafe { decode(target, count, stride, encoded.as_ptr(), encoded.len()) };
    let unfilter: Option<unsafe extern "C" fn(_, _, _)> = match filter {
        Filter::None => None,
        Filter::Octahedral => Some(ffi::meshopt_decodeFilterOct),
        Filter::Quaternion => Some(ffi::meshopt_decodeFilterQuat),
        Filter::Exponential => Some(ffi::meshopt_decodeFilterExp),
        Filter::Color => Some(ffi::meshopt_decodeFilterColor),
    };
    if let Some(unfilter) = unfilter {
        // SAFETY: as above. A filter works in place.
        unsafe { unfilter(target, count, stride) };
    }
    (status == 0).then(|| bytemuck::cast_slice(&words)[..bytes].to_vec())
}
