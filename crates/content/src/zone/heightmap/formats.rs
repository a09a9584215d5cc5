//! The files that terrain tools save heights in. An error continues a sentence about the file.

use std::io::Cursor;

use exr::prelude::{MetaData, ReadChannels, ReadLayers};
use glam::UVec2;
use image::{DynamicImage, ImageError, ImageFormat, ImageReader};

/// Pixels along a side: one a metre in the largest zone. Terrain tools save a power of two, or one more.
const MAX_PIXELS: u32 = 8193;

/// A picture's size, and its levels row by row from the north-west.
type Levels = (UVec2, Vec<u16>);

pub(super) fn decode(path: &str, bytes: &[u8]) -> Result<Levels, String> {
    match path.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
        Some("raw" | "r16") => raw(bytes),
        Some("exr") => open_exr(bytes),
        _ => png(bytes),
    }
}

fn checked(size: UVec2) -> Result<UVec2, String> {
    if size.min_element() == 0 || size.max_element() > MAX_PIXELS {
        return Err(format!("is {}x{} pixels; a side may have {MAX_PIXELS}", size.x, size.y));
    }
    Ok(size)
}

/// Each pixel's brightness as it shows over black.
fn png(bytes: &[u8]) -> Result<Levels, String> {
    let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    let broken = |error: ImageError| {
        format!("is not a whole PNG; save it as one again, or as .raw, .r16 or .exr ({error})")
    };
    let size = checked(reader().into_dimensions().map_err(broken)?.into())?;
    let mut reader = reader();
    // The library's own limit would refuse the largest size in colour.
    reader.no_limits();
    let picture = match reader.decode().map_err(broken)? {
        DynamicImage::ImageLuma16(grey) => return Ok((size, grey.into_raw())),
        picture => picture.into_luma_alpha16(),
    };
    let levels = picture.pixels().map(|pixel| {
        let [brightness, alpha] = pixel.0.map(u32::from);
        (brightness * alpha / u32::from(u16::MAX)) as u16
    });
    Ok((size, levels.collect()))
}

/// A square with no header, of 16 bits with the low byte first, or of 8. No length could be both.
fn raw(bytes: &[u8]) -> Result<Levels, String> {
    let side = |depth: usize| {
        Some((bytes.len() / depth).isqrt()).filter(|side| side * side * depth == bytes.len())
    };
    let size = |side: usize| checked(UVec2::splat(side as u32));
    match (side(2), side(1)) {
        (Some(side), _) => {
            Ok((size(side)?, bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()))
        }
        (_, Some(side)) => {
            Ok((size(side)?, bytes.iter().map(|level| u16::from(*level) * 257).collect()))
        }
        _ => Err(format!(
            "has {} bytes, which is not a square of 16-bit or 8-bit heights",
            bytes.len()
        )),
    }
}

/// Values from 0 to 1 are brightness. Any others are true heights, and are stretched from the lowest to the highest.
fn open_exr(bytes: &[u8]) -> Result<Levels, String> {
    let broken =
        |error: exr::error::Error| format!("is not a whole EXR; save it as one again ({error})");
    let to_size = |size: exr::math::Vec2<usize>| {
        checked(UVec2::from([size.0, size.1].map(|side| side.try_into().unwrap_or(u32::MAX))))
    };
    for header in MetaData::read_from_buffered(Cursor::new(bytes), false).map_err(broken)?.headers {
        to_size(header.layer_size)?;
        if header.channels.list.len() > 4 {
            return Err(format!(
                "has {} channels; save only the heights",
                header.channels.list.len()
            ));
        }
    }
    let reader = exr::image::read::read().no_deep_data().largest_resolution_level().all_channels();
    let layer = reader
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(bytes))
        .map_err(broken)?
        .layer_data;
    // Channels are in the order of their names, so this is red or luminance, and not alpha.
    let channel = layer.channel_data.list.last().ok_or("has no channel")?;
    let values = || channel.sample_data.values_as_f32();
    if !values().all(f32::is_finite) {
        return Err("has heights that are not finite numbers".to_owned());
    }
    let (low, high) =
        values().fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let (low, high) = if low >= -0.01 && high <= 1.01 { (0.0, 1.0) } else { (low, high) };
    let levels =
        values().map(|value| ((value - low) / (high - low) * f32::from(u16::MAX)).round() as u16);
    Ok((to_size(layer.size)?, levels.collect()))
}
