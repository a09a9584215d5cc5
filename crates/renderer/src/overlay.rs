//! A scene's labels as triangles.

use bytemuck::{Pod, Zeroable};
use content::Color;
use glam::Vec2;

use crate::{glyphs::Glyphs, scene::Label};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct LabelVertex {
    pixel: Vec2,
    texel: Vec2,
    color: [u8; 4],
}

pub(crate) fn triangles(labels: &[Label], glyphs: &mut Glyphs) -> Vec<LabelVertex> {
    let mut vertices = Vec::new();
    let mut quad =
        |min: Vec2, size: Vec2, (texel, texels): (Vec2, Vec2), Color([red, green, blue]): Color| {
            let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::ONE, Vec2::X];
            let color = [red, green, blue, u8::MAX];
            vertices.extend(corners.map(|corner| LabelVertex {
                pixel: min + size * corner,
                texel: texel + texels * corner,
                color,
            }));
        };
    glyphs.begin();
    for label in labels {
        match label {
            Label::Box { min, max, color } => {
                quad(*min, max - min, (Glyphs::SOLID, Vec2::ZERO), *color)
            }
            Label::Text { foot, text, pixels, color } => {
                let letters: Vec<_> =
                    text.chars().filter_map(|letter| glyphs.get(letter, *pixels)).collect();
                let mut pen = foot
                    - Vec2::X
                        * (letters.iter().map(|glyph| glyph.advance).sum::<f32>() / 2.0).round();
                for glyph in letters {
                    quad(pen + glyph.offset, glyph.size, (glyph.texel, glyph.size), *color);
                    pen.x += glyph.advance;
                }
            }
        }
    }
    vertices
}
