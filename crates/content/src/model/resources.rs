//! The files that a model names, and the limits on their size.

use std::io::Cursor;

use image::{ImageReader, RgbaImage};
use protocol::limits::{ANIMATED_TRIANGLES, LEVEL_TRIANGLES, MODEL_BYTES, TEXTURE_SIDE};

/// Fetches a file that a model names. The error continues a sentence about that file.
pub(super) type Fetch<'a, T = Vec<u8>> = &'a dyn Fn(&str) -> Result<T, String>;

/// The error continues a sentence about the file.
pub(crate) fn decode_texture(bytes: &[u8]) -> Result<RgbaImage, String> {
    let broken =
        |error: &dyn std::error::Error| format!("is not a whole PNG, JPEG or WebP: {error}");
    let reader =
        || ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|it| broken(&it));
    let (width, height) = reader()?.into_dimensions().map_err(|error| broken(&error))?;
    if width.max(height) > TEXTURE_SIDE || width.min(height) == 0 {
        let limit = format!("a side may have {TEXTURE_SIDE} pixels");
        return Err(format!("is a texture of {width}x{height}; {limit}"));
    }
    Ok(reader()?.decode().map_err(|error| broken(&error))?.into_rgba8())
}

pub(super) fn check_size(bytes: u64) -> Result<(), String> {
    if bytes > MODEL_BYTES as u64 {
        return Err(format!("takes more than the {} MiB that a model may", MODEL_BYTES >> 20));
    }
    Ok(())
}

pub(super) fn check_triangle_count(count: usize, is_animated: bool) -> Result<(), String> {
    let (limit, kind) = match is_animated {
        true => (ANIMATED_TRIANGLES, "an animated model"),
        false => (LEVEL_TRIANGLES, "a level or a model"),
    };
    if count > limit {
        return Err(format!("has at least {count} triangles; {kind} may have {limit}"));
    }
    Ok(())
}
