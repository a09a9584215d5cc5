//! A scene's labels as triangles.

use content::Color;
use glam::Vec2;

use crate::{
    glyphs::{Glyph, GlyphAtlas},
    scene::Label,
    vertices::LabelVertex,
};

pub(crate) fn triangles(labels: &[Label], glyphs: &mut GlyphAtlas) -> Vec<LabelVertex> {
    let mut vertices = Vec::new();
    let mut quad = |min: Vec2, size: Vec2, texel: Vec2, texels: Vec2, color: Color| {
        let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::ONE, Vec2::X];
        let Color([red, green, blue]) = color;
        vertices.extend(corners.map(|corner| LabelVertex {
            pixel: min + size * corner,
            texel: texel + texels * corner,
            color: [red, green, blue, u8::MAX],
        }));
    };
    glyphs.begin_frame();
    for label in labels {
        match *label {
            Label::Box { min, max, color } => {
                quad(min, max - min, GlyphAtlas::SOLID, Vec2::ZERO, color)
            }
            Label::Text { foot, ref text, pixels, color } => {
                let letters: Vec<_> =
                    text.chars().filter_map(|it| glyphs.get(it, pixels)).collect();
                let width: f32 = letters.iter().map(|glyph| glyph.advance).sum();
                let mut pen = foot - Vec2::X * (width / 2.0).round();
                for Glyph { offset, size, texel, advance } in letters {
                    quad(pen + offset, size, texel, size, color);
                    pen.x += advance;
                }
            }
        }
    }
    vertices
}
