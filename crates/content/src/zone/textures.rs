//! A zone's own textures for the layers of its terrain.

use image::RgbaImage;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{PackFiles, check::Checker, model::decode_texture};

/// A layer without one has a built-in pattern in the zone's colour.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundTextures {
    pub grass: Option<GroundTexture>,
    pub path: Option<GroundTexture>,
    pub shore: Option<GroundTexture>,
    pub rock: Option<GroundTexture>,
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { file = \"textures/grass.png\" }")]
pub struct GroundTexture {
    file: String,
    /// The side of one repeat.
    #[serde_inline_default(4.0)]
    pub metres: f32,
    #[serde(skip)]
    pub image: RgbaImage,
}

impl GroundTextures {
    pub(super) fn load(&mut self, files: &PackFiles, check: &mut Checker) {
        let Self { grass, path, shore, rock } = self;
        for (key, texture) in [("grass", grass), ("path", path), ("shore", shore), ("rock", rock)] {
            let Some(GroundTexture { file, metres, image }) = texture else { continue };
            let check = &mut check.within(key);
            check.range("metres", *metres, 0.1..=1000.0, "");
            let decoded = files.get(file).and_then(decode_texture);
            *image = check.file("file", file, decoded).unwrap_or_default();
        }
    }
}
