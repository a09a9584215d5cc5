//! The glyph atlas: letters, rasterised once at each size into a texture that all views share.

use fontdue::{Font, FontSettings};
use glam::{UVec2, Vec2};
use protocol::Size;
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages};

use crate::{Gpu, texture};

const ATLAS_SIDE: u32 = 512;

/// The width of the dark outline, which keeps text legible on any ground and at a low bitrate.
const OUTLINE: usize = 1;

#[derive(Clone, Copy)]
pub(crate) struct Glyph {
    /// Its top left corner, from the pen on the baseline.
    pub(crate) offset: Vec2,
    pub(crate) size: Vec2,
    pub(crate) texel: Vec2,
    pub(crate) advance: f32,
}

pub(crate) struct GlyphAtlas {
    pub(crate) bind_group: wgpu::BindGroup,
    queue: wgpu::Queue,
    view: wgpu::TextureView,
    font: Font,
    cached: FxHashMap<(char, u8), Glyph>,
    /// Where the next glyph goes, and the row below the tallest so far.
    cursor: UVec2,
    bottom: u32,
}

impl GlyphAtlas {
    /// A texel that has full coverage, for drawing boxes.
    pub(crate) const SOLID: Vec2 = Vec2::splat(0.5);

    pub(crate) fn new(gpu: &Gpu) -> Self {
        let size = Size::new(ATLAS_SIDE, ATLAS_SIDE);
        let view = texture::create(gpu, size, TextureFormat::Rg8Unorm, TextureUsages::COPY_DST);
        let settings =
            FontSettings { scale: 16.0, load_substitutions: false, ..FontSettings::default() };
        let glyphs = Self {
            bind_group: gpu.layouts.bind_image(&view, &gpu.layouts.screen_sampler),
            queue: gpu.queue.clone(),
            view,
            font: Font::from_bytes(dejavu::sans::bold(), settings)
                .expect("the bundled font is whole"),
            cached: FxHashMap::default(),
            cursor: UVec2::X,
            bottom: 1,
        };
        glyphs.write(UVec2::ZERO, UVec2::ONE, &[u8::MAX; 2]);
        glyphs
    }

    /// Empties the atlas, between frames, when there may not be room for another frame's letters.
    pub(crate) fn begin_frame(&mut self) {
        if self.bottom > ATLAS_SIDE * 3 / 4 {
            self.cached.clear();
            self.cursor = UVec2::X;
            self.bottom = 1;
        }
    }

    /// `None` when the atlas is full, which lasts for one frame.
    pub(crate) fn get(&mut self, letter: char, pixels: u8) -> Option<Glyph> {
        if let Some(cached) = self.cached.get(&(letter, pixels)) {
            return Some(*cached);
        }
        let (metrics, coverage) = self.font.rasterize(letter, pixels.into());
        let size = UVec2::new(metrics.width as u32, metrics.height as u32) + 2 * OUTLINE as u32;
        if self.cursor.x + size.x > ATLAS_SIDE {
            self.cursor = UVec2::new(0, self.bottom);
        }
        if (self.cursor + size).max_element() > ATLAS_SIDE {
            return None;
        }
        let ink =
            |x: usize, y: usize| match (x.checked_sub(2 * OUTLINE), y.checked_sub(2 * OUTLINE)) {
                (Some(x), Some(y)) if x < metrics.width && y < metrics.height => {
                    coverage[y * metrics.width + x]
                }
                _ => 0,
            };
        let texels = (0..size.y as usize)
            .flat_map(|y| (0..size.x as usize).map(move |x| (x, y)))
            .flat_map(|(x, y)| {
                let around =
                    (y..=y + 2 * OUTLINE).flat_map(|y| (x..=x + 2 * OUTLINE).map(move |x| (x, y)));
                [ink(x + OUTLINE, y + OUTLINE), around.map(|(x, y)| ink(x, y)).max().unwrap_or(0)]
            });
        self.write(self.cursor, size, &texels.collect::<Vec<_>>());
        let offset = Vec2::new(metrics.xmin as f32, -(metrics.ymin as f32) - metrics.height as f32)
            - OUTLINE as f32;
        let glyph = Glyph {
            offset,
            size: size.as_vec2(),
            texel: self.cursor.as_vec2(),
            advance: (metrics.advance_width + 0.4).round(),
        };
        self.bottom = self.bottom.max(self.cursor.y + size.y);
        self.cursor.x += size.x;
        self.cached.insert((letter, pixels), glyph);
        Some(glyph)
    }

    fn write(&self, at: UVec2, size: UVec2, texels: &[u8]) {
        let origin = wgpu::Origin3d { x: at.x, y: at.y, z: 0 };
        let target = wgpu::TexelCopyTextureInfo { origin, ..self.view.texture().as_image_copy() };
        let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        texture::write(&self.queue, target, size, texels);
    }
}
