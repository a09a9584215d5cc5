//! Terrain heights from a greyscale image: the brighter, the higher.

use std::{io::Cursor, sync::Arc};

use glam::{FloatExt, UVec2, Vec2};
use image::{ImageError, ImageFormat, ImageReader};
use serde::Deserialize;

use crate::{PackFiles, check::Checker};

/// Pixels along a side. Terrain tools save a power of two, or one more.
const MAX_PIXELS: u32 = 4097;

/// From any higher a player would see past the end of the ground that is drawn.
const MAX_HEIGHT_METRES: f32 = 20.0;

/// Metres of rise in a metre, along each axis. The camera avoids nothing, and at its lowest it looks
/// down on the player's feet at 0.65, so a steeper hill behind the player could hide them.
const MAX_SLOPE: f32 = 0.4;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HeightmapFile {
    file: String,
    /// The height of white.
    metres: f32,
}

/// A picture's heights, with its corner pixels on the corners of its zone.
#[derive(Debug)]
pub(crate) struct Heightmap {
    size: UVec2,
    /// Row by row from the north-west.
    levels: Vec<u16>,
    metres_per_level: f32,
    pixels_per_metre: Vec2,
}

impl HeightmapFile {
    pub(super) fn load(
        &self,
        files: &PackFiles,
        zone_metres: f32,
        check: &mut Checker,
    ) -> Option<Arc<Heightmap>> {
        check.range("metres", self.metres, 0.0..=MAX_HEIGHT_METRES, "");
        let decoded = files.get(&self.file).and_then(decode);
        let (size, levels) = check.file("file", &self.file, decoded)?;
        let mut heightmap = Heightmap {
            size,
            levels,
            metres_per_level: self.metres / f32::from(u16::MAX),
            pixels_per_metre: (size - 1).as_vec2() / zone_metres,
        };
        heightmap.limit_slopes();
        Some(Arc::new(heightmap))
    }
}

/// A PNG's size, and each pixel's brightness as it shows over black. The error continues a
/// sentence about the file.
fn decode(bytes: &[u8]) -> Result<(UVec2, Vec<u16>), String> {
    let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    let broken = |error: ImageError| format!("is not a whole PNG; save it as one again ({error})");
    let size = UVec2::from(reader().into_dimensions().map_err(broken)?);
    if size.min_element() == 0 || size.max_element() > MAX_PIXELS {
        return Err(format!("is {}x{} pixels; a side may have {MAX_PIXELS}", size.x, size.y));
    }
    let picture = reader().decode().map_err(broken)?.into_luma_alpha16();
    let levels = picture.pixels().map(|pixel| {
        let [brightness, alpha] = pixel.0.map(u32::from);
        (brightness * alpha / u32::from(u16::MAX)) as u16
    });
    Ok((size, levels.collect()))
}

impl Heightmap {
    /// Lowers whatever rises faster than [`MAX_SLOPE`] from a neighbour.
    fn limit_slopes(&mut self) {
        let rise = MAX_SLOPE / self.pixels_per_metre / self.metres_per_level;
        let [across, down] = rise.to_array().map(|levels| levels as u16);
        let width = self.size.x as usize;
        let levels = &mut self.levels;
        // A sweep carries limits east and south. Reversed, the picture is turned half round.
        for _ in 0..2 {
            for index in 0..levels.len() {
                let west = (index % width > 0).then(|| levels[index - 1].saturating_add(across));
                let north = (index >= width).then(|| levels[index - width].saturating_add(down));
                levels[index] = west.into_iter().chain(north).fold(levels[index], u16::min);
            }
            levels.reverse();
        }
    }

    /// Between the four nearest pixels. Outside the zone, the edge's height carries on.
    fn height(&self, point: Vec2) -> f32 {
        let last = self.size - 1;
        let pixel = (point * self.pixels_per_metre).max(Vec2::ZERO).min(last.as_vec2());
        let low = pixel.as_uvec2();
        let share = pixel - pixel.floor();
        let high = (low + 1).min(last);
        let at = |x: u32, y: u32| f32::from(self.levels[(y * self.size.x + x) as usize]);
        let row = |y: u32| at(low.x, y).lerp(at(high.x, y), share.x);
        row(low.y).lerp(row(high.y), share.y) * self.metres_per_level
    }
}

/// A heightmap with level circles cut into it, or banked up on it, for ponds and clearings.
#[derive(Debug)]
pub(crate) struct TerracedHeightmap {
    heights: Arc<Heightmap>,
    stretch: f32,
    terraces: Vec<Terrace>,
}

#[derive(Clone, Copy, Debug)]
struct Terrace {
    at: Vec2,
    radius: f32,
    height: f32,
}

impl Terrace {
    /// The most by which the ground within `radius` of `point` may differ from this in height.
    fn max_difference(&self, point: Vec2, radius: f32) -> f32 {
        MAX_SLOPE * (point.distance(self.at) - self.radius - radius).max(0.0)
    }
}

impl TerracedHeightmap {
    /// `level` gives the centre and the radius of each circle that must be level.
    pub(crate) fn new(heights: Arc<Heightmap>, stretch: f32, level: &[(Vec2, f32)]) -> Self {
        let mut heightmap = Self { heights, stretch, terraces: Vec::new() };
        let terrace =
            |&(at, radius): &(Vec2, f32)| Terrace { at, radius, height: heightmap.original(at) };
        let mut unsettled: Vec<_> = level.iter().map(terrace).collect();
        // From the lowest up, each pulls the others to within a slope of it. Those that touch end
        // at one height, as the water of joined ponds must.
        while !unsettled.is_empty() {
            unsettled.sort_by(|a, b| a.height.total_cmp(&b.height));
            let lowest = unsettled.remove(0);
            for other in &mut unsettled {
                let highest = lowest.height + lowest.max_difference(other.at, other.radius);
                other.height = other.height.min(highest);
            }
            heightmap.terraces.push(lowest);
        }
        heightmap
    }

    /// Never below 0, which a renderer relies on to find what is behind the horizon.
    pub(crate) fn height(&self, point: Vec2) -> f32 {
        self.terraces.iter().fold(self.original(point), |height, terrace| {
            let max_difference = terrace.max_difference(point, 0.0);
            height.max(terrace.height - max_difference).min(terrace.height + max_difference)
        })
    }

    /// A zone that is opened smaller is lower too, so that it is no steeper.
    fn original(&self, point: Vec2) -> f32 {
        self.heights.height(point / self.stretch) * self.stretch.min(1.0)
    }
}
