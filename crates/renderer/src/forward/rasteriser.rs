//! A scanline rasteriser for the scenery's flat triangles, which a software device then draws over.
//!
//! A general rasteriser spends about as long setting up a triangle of five pixels as this spends on
//! filling twenty of them, and the scenery is thousands of such triangles. Whatever is textured,
//! translucent or moving is still the device's.

use glam::{Vec3, Vec3Swizzles};
use protocol::Size;

use crate::texture;

/// Bits of fraction in a depth while it is stepped along a row.
const FRACTION_BITS: i32 = 14;

#[derive(Default)]
pub(super) struct Rasteriser {
    width: usize,
    height: usize,
    colors: Vec<u32>,
    depths: Vec<u16>,
}

impl Rasteriser {
    pub(super) fn clear(&mut self, size: Size, color: [u8; 4]) {
        self.width = size.width as usize;
        self.height = size.height as usize;
        self.colors.clear();
        self.colors.resize(size.pixels() as usize, u32::from_ne_bytes(color));
        self.depths.clear();
        self.depths.resize(size.pixels() as usize, u16::MAX);
    }

    /// Fills the pixels whose centres are within a triangle and nearer than what is there.
    ///
    /// Each corner is a pixel from the top left, and a depth from 0 to 1.
    #[inline]
    pub(super) fn fill(&mut self, corners: [Vec3; 3], color: [u8; 4]) {
        let [mut top, mut middle, mut bottom] =
            corners.map(|corner| corner.with_z(corner.z * f32::from(u16::MAX)));
        if middle.y < top.y {
            std::mem::swap(&mut top, &mut middle);
        }
        if bottom.y < middle.y {
            std::mem::swap(&mut middle, &mut bottom);
        }
        if middle.y < top.y {
            std::mem::swap(&mut top, &mut middle);
        }
        let normal = (middle - top).cross(bottom - top);
        if normal.z == 0.0 {
            return;
        }
        let depth_slope = -normal.xy() / normal.z;
        let color = u32::from_ne_bytes(color);
        let width = self.width;
        let height = self.height;
        let fixed = |depth: f32| (depth * (1 << FRACTION_BITS) as f32) as i32;
        let step = fixed(depth_slope.x);

        // An edge is always followed downwards, so two triangles that share it agree to the bit.
        let edge = |from: Vec3, to: Vec3| (from, (to.x - from.x) / (to.y - from.y));
        let long = edge(top, bottom);
        for (from, to) in [(top, middle), (middle, bottom)] {
            let [left, right] =
                if normal.z > 0.0 { [long, edge(from, to)] } else { [edge(from, to), long] };
            for row in first_centre(from.y, height)..first_centre(to.y, height) {
                let y = row as f32 + 0.5;
                let [start, end] = [left, right]
                    .map(|(from, slope)| first_centre(from.x + (y - from.y) * slope, width));
                if start >= end {
                    continue;
                }
                let span = row * width + start..row * width + end;
                let along = depth_slope.x * (start as f32 + 0.5 - top.x);
                let mut depth = fixed(top.z + 0.5 + along + depth_slope.y * (y - top.y));
                let depths = &mut self.depths[span.clone()];
                for (pixel, nearest) in self.colors[span].iter_mut().zip(depths) {
                    // Without a branch, a long span is filled with vector instructions.
                    let whole = depth >> FRACTION_BITS;
                    let shows = whole <= i32::from(*nearest);
                    *pixel = std::hint::select_unpredictable(shows, color, *pixel);
                    *nearest = std::hint::select_unpredictable(shows, whole as u16, *nearest);
                    depth = depth.wrapping_add(step);
                }
            }
        }
    }

    pub(super) fn upload(&self, queue: &wgpu::Queue, [color, depth]: [&wgpu::TextureView; 2]) {
        let planes: [&[u8]; 2] =
            [bytemuck::cast_slice(&self.colors), bytemuck::cast_slice(&self.depths)];
        for (texture, bytes) in [color.texture(), depth.texture()].into_iter().zip(planes) {
            texture::write(queue, texture.as_image_copy(), texture.size(), bytes);
        }
    }
}

/// The first of `count` pixels whose centre is at or after `position`.
#[inline]
fn first_centre(position: f32, count: usize) -> usize {
    // Counting back from the end turns the cast's rounding down into the rounding up that is needed.
    const FAR: f32 = 8192.0;
    (FAR as i32).saturating_sub((FAR + 0.5 - position) as i32).clamp(0, count as i32) as usize
}
