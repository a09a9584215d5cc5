//! Compressing step inputs and reports for the network.

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use protocol::{
    calls::physics::{Compression, Packed},
    limits::BUS_MESSAGE_BYTES,
};

use crate::InputError;

/// Below this, no packet is saved, and setting DEFLATE up costs more than a quiet step.
const WORTHWHILE_BYTES: usize = 256;

/// The result is never longer than `plain`.
pub(crate) fn pack(plain: Vec<u8>, compression: Compression) -> Packed {
    let plain_bytes = plain.len();
    let compressed = match compression {
        _ if plain_bytes < WORTHWHILE_BYTES => None,
        Compression::None => None,
        Compression::Lz4 => Some(lz4_flex::block::compress(&plain)),
        Compression::Deflate1 => Some(compress_to_vec(&plain, 1)),
        Compression::Deflate3 => Some(compress_to_vec(&plain, 3)),
    };
    match compressed.filter(|bytes| bytes.len() < plain_bytes) {
        Some(bytes) => Packed { compression, plain_bytes, bytes: bytes.into() },
        None => Packed { compression: Compression::None, plain_bytes, bytes: plain.into() },
    }
}

pub(crate) fn unpack(packed: Packed) -> Result<Vec<u8>, InputError> {
    let Packed { compression, plain_bytes, bytes } = packed;
    let plain = match compression {
        _ if plain_bytes > BUS_MESSAGE_BYTES => None,
        Compression::None => Some(bytes.into_vec()),
        Compression::Lz4 => lz4_flex::block::decompress(&bytes, plain_bytes).ok(),
        // The spare byte lets the inflater reach the stream's end before its buffer's.
        Compression::Deflate1 | Compression::Deflate3 => {
            decompress_to_vec_with_limit(&bytes, plain_bytes + 1).ok()
        }
    };
    plain.filter(|plain| plain.len() == plain_bytes).ok_or(InputError::Malformed)
}
