//! Terrain heights from a greyscale image: the brighter, the higher.

mod formats;

use std::sync::Arc;

use glam::{FloatExt, UVec2, Vec2};
use protocol::limits::TERRAIN_METRES;
use serde::Deserialize;

use crate::{PackFiles, check::Checker};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeightmapFile {
    file: String,
    /// The height of white.
    pub(crate) metres: f32,
    /// The rise in a metre, along each axis, that anything steeper is cut down to.
    pub(crate) max_slope: Option<f32>,
}

/// A picture's heights, with its corner pixels on the corners of its zone.
#[derive(Debug)]
pub(crate) struct Heightmap {
    size: UVec2,
    /// Row by row from the north-west.
    levels: Vec<u16>,
    metres_per_level: f32,
    pub(crate) pixels_per_metre: Vec2,
    pub(crate) max_slope: Option<f32>,
    /// Of its file and its numbers.
    pub(crate) digest: [u8; 32],
}

impl HeightmapFile {
    pub(super) fn load(
        &self,
        files: &PackFiles,
        zone_metres: f32,
        check: &mut Checker,
    ) -> Option<Arc<Heightmap>> {
        check.range("metres", self.metres, 0.0..=TERRAIN_METRES, "");
        check.range("max_slope", self.max_slope.unwrap_or(1.0), 0.01..=10.0, "metres in a metre");
        let bytes = check.file("file", &self.file, files.get(&self.file))?;
        let (decoded, hash) =
            rayon::join(|| formats::decode(&self.file, bytes), || protocol::sha256(bytes));
        let (size, levels) = check.file("file", &self.file, decoded)?;
        let mut heightmap = Heightmap {
            size,
            levels,
            metres_per_level: self.metres / f32::from(u16::MAX),
            pixels_per_metre: (size - 1).as_vec2() / zone_metres,
            max_slope: self.max_slope,
            digest: protocol::sha256(format!("{self:?} {hash:?}").as_bytes()),
        };
        self.max_slope.into_iter().for_each(|slope| heightmap.limit_slopes(slope));
        Some(Arc::new(heightmap))
    }
}

impl Heightmap {
    /// Lowers whatever rises faster than `slope` from a neighbour.
    fn limit_slopes(&mut self, slope: f32) {
        let rise = slope / self.pixels_per_metre / self.metres_per_level;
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
    pub(crate) fn height(&self, point: Vec2) -> f32 {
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
