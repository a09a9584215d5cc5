//! Labels as triangles, and the glyph atlas: letters, rasterised once at each size for all views.

use std::{ops::Range, sync::LazyLock};

use bytemuck::{Pod, Zeroable};
use content::Color;
use fontdue::{Font, FontSettings};
use glam::{UVec2, Vec2};
use itertools::iproduct;
use protocol::Size;
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, RenderPass, TextureFormat, TextureUsages};

use crate::{
    Gpu,
    bind_groups::{BindGroupKind, Binding},
    dynamic_buffers::DynamicBuffer,
    pipelines::{DepthTest, RenderSpec, per_vertex},
    scene::{Label, tint},
    texture,
};

const GROUP: BindGroupKind = &[Binding::Image];

const LABELS: RenderSpec = RenderSpec {
    sources: &[include_str!("shaders/labels.wgsl")],
    vertex: "label_vertex",
    fragment: Some("label_fragment"),
    groups: &[GROUP],
    buffers: &[per_vertex::<LabelVertex>(
        &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
    )],
    culls_backs: false,
    depth: None,
    targets: &[texture::COLOR],
    blend: Some(wgpu::BlendState::ALPHA_BLENDING),
    variant: None,
};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LabelVertex {
    clip: Vec2,
    texel: Vec2,
    color: [u8; 4],
}

static FONT: LazyLock<Font> = LazyLock::new(|| {
    let settings =
        FontSettings { scale: 16.0, load_substitutions: false, ..FontSettings::default() };
    Font::from_bytes(dejavu::sans::bold(), settings).expect("the font is bundled")
});

const ATLAS_SIDE: u32 = 512;

/// The width of the dark outline, which keeps text legible on any ground and at a low bitrate.
const OUTLINE: usize = 1;

/// A texel that has full coverage, for drawing boxes.
const SOLID: Vec2 = Vec2::splat(0.5);

#[derive(Clone, Copy)]
struct Glyph {
    /// Its top left corner, from the pen on the baseline.
    offset: Vec2,
    size: Vec2,
    texel: Vec2,
    advance: f32,
}

pub(crate) struct GlyphAtlas {
    gpu: Gpu,
    bind_group: wgpu::BindGroup,
    vertices: DynamicBuffer<LabelVertex>,
    view: wgpu::TextureView,
    cached: FxHashMap<(char, u8), Glyph>,
    /// Where the next glyph goes, and the row below the tallest so far.
    cursor: UVec2,
    bottom: u32,
}

impl GlyphAtlas {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let size = Size::new(ATLAS_SIDE, ATLAS_SIDE);
        let view = texture::create(gpu, size, TextureFormat::Rg8Unorm, TextureUsages::COPY_DST);
        let glyphs = Self {
            bind_group: gpu.bind_textures(GROUP, &[&view]),
            gpu: gpu.clone(),
            vertices: DynamicBuffer::new(gpu, BufferUsages::VERTEX),
            view,
            cached: FxHashMap::default(),
            cursor: UVec2::X,
            bottom: 1,
        };
        LazyLock::force(&FONT);
        glyphs.write(UVec2::ZERO, UVec2::ONE, &[u8::MAX; 2]);
        glyphs
    }

    /// Empties the atlas when there may not be room for the letters to come.
    pub(crate) fn begin_batch(&mut self) {
        if self.bottom > ATLAS_SIDE * 3 / 4 {
            self.cached.clear();
            self.cursor = UVec2::X;
            self.bottom = 1;
        }
    }

    /// Gives the vertices to [`Self::draw`].
    pub(crate) fn add(&mut self, labels: &[Label], picture: Size) -> Range<u32> {
        let first = self.vertices.len();
        let to_clip = Vec2::new(2.0, -2.0) / picture.to_vec2();
        let quad = |min: Vec2, size: Vec2, texel: Vec2, texels: Vec2, color: Color| {
            let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::ONE, Vec2::X];
            corners.map(|corner| LabelVertex {
                clip: (min + size * corner) * to_clip + Vec2::new(-1.0, 1.0),
                texel: texel + texels * corner,
                color: tint(color, 1.0),
            })
        };
        let mut letters = Vec::new();
        for label in labels {
            match *label {
                Label::Box { min, max, color } => {
                    self.vertices.push(quad(min, max - min, SOLID, Vec2::ZERO, color));
                }
                Label::Text { foot, ref text, pixels, color } => {
                    letters.extend(text.chars().filter_map(|it| self.get(it, pixels)));
                    let width: f32 = letters.iter().map(|glyph| glyph.advance).sum();
                    let mut pen = foot - Vec2::X * (width / 2.0).round();
                    for Glyph { offset, size, texel, advance } in letters.drain(..) {
                        self.vertices.push(quad(pen + offset, size, texel, size, color));
                        pen.x += advance;
                    }
                }
            }
        }
        first..self.vertices.len()
    }

    pub(crate) fn upload(&mut self) {
        self.vertices.upload(&self.gpu);
    }

    /// `depth` suits the pass's attachment, if it has one.
    pub(crate) fn draw(
        &self,
        pass: &mut RenderPass,
        vertices: &Range<u32>,
        depth: Option<DepthTest>,
    ) {
        if !vertices.is_empty() {
            self.gpu.use_pipeline(pass, RenderSpec { depth, ..LABELS });
            pass.set_bind_group(0, &self.bind_group, &[]);
            self.vertices.bind(pass, 0);
            pass.draw(vertices.clone(), 0..1);
        }
    }

    /// `None` when the atlas is full, which lasts for one frame.
    fn get(&mut self, letter: char, pixels: u8) -> Option<Glyph> {
        if let Some(cached) = self.cached.get(&(letter, pixels)) {
            return Some(*cached);
        }
        let (metrics, coverage) = FONT.rasterize(letter, pixels.into());
        let size = UVec2::new(metrics.width as u32, metrics.height as u32) + 2 * OUTLINE as u32;
        if self.cursor.x + size.x > ATLAS_SIDE {
            self.cursor = UVec2::new(0, self.bottom);
        }
        if (self.cursor + size).max_element() > ATLAS_SIDE {
            return None;
        }
        let ink = |x: usize, y: usize| {
            let x = x.checked_sub(2 * OUTLINE).filter(|x| *x < metrics.width);
            let y = y.checked_sub(2 * OUTLINE).filter(|y| *y < metrics.height);
            x.zip(y).map_or(0, |(x, y)| coverage[y * metrics.width + x])
        };
        let texels = iproduct!(0..size.y as usize, 0..size.x as usize).flat_map(|(y, x)| {
            let around = iproduct!(x..=x + 2 * OUTLINE, y..=y + 2 * OUTLINE);
            [ink(x + OUTLINE, y + OUTLINE), around.map(|(x, y)| ink(x, y)).max().unwrap_or(0)]
        });
        self.write(self.cursor, size, &texels.collect::<Vec<_>>());
        let top = -(metrics.ymin as f32) - metrics.height as f32;
        let offset = Vec2::new(metrics.xmin as f32, top) - OUTLINE as f32;
        let advance = (metrics.advance_width + 0.4).round();
        let glyph = Glyph { offset, size: size.as_vec2(), texel: self.cursor.as_vec2(), advance };
        self.bottom = self.bottom.max(self.cursor.y + size.y);
        self.cursor.x += size.x;
        self.cached.insert((letter, pixels), glyph);
        Some(glyph)
    }

    fn write(&self, at: UVec2, size: UVec2, texels: &[u8]) {
        let origin = wgpu::Origin3d { x: at.x, y: at.y, z: 0 };
        let target = wgpu::TexelCopyTextureInfo { origin, ..self.view.texture().as_image_copy() };
        let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        texture::write(&self.gpu.queue, target, size, texels);
    }
}
