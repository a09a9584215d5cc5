//! Shadow maps as tiles that are anchored to the world, so that views near each other share them.

use std::sync::{Arc, Weak};

use glam::{IVec3, Mat4, Vec3, camera::rh};
use parking_lot::Mutex;
use protocol::Size;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::{Gpu, texture};

pub(super) const SHADOW_DEPTH: TextureFormat = TextureFormat::Depth16Unorm;

/// Textures that no tile has, and that are kept for the next.
const SPARE_TEXTURES: usize = 12;

/// A tile covers far more than its cell, so one tile of each scale serves a whole view.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scale {
    /// Views whose middle is in one cube of this side share a tile.
    pub(super) cell_metres: f32,
    /// From its centre to its edge.
    pub(super) radius: f32,
    pub(super) texels: u32,
}

impl Scale {
    pub(super) const NEAR: Self = Self { cell_metres: 16.0, radius: 48.0, texels: 2048 };
    pub(super) const MIDDLE: Self = Self { cell_metres: 96.0, radius: 256.0, texels: 2048 };
    pub(super) const FAR: Self = Self { cell_metres: 768.0, radius: 3072.0, texels: 1024 };
    /// Seen from straight above.
    pub(super) const SKY: Self = Self { cell_metres: 64.0, radius: 128.0, texels: 512 };
    pub(super) const CROWD: Self = Self { cell_metres: 64.0, radius: 128.0, texels: 2048 };
    /// One view's own, around its player.
    pub(super) const ACTORS: Self = Self { cell_metres: 0.0, radius: 18.0, texels: 1024 };

    pub(super) fn texel_metres(self) -> f32 {
        2.0 * self.radius / self.texels as f32
    }

    /// A parallel projection around `centre`. Snapping it to whole texels keeps edges from shimmering.
    pub(super) fn matrix(self, centre: Vec3, to_light: Vec3) -> Mat4 {
        let up = if to_light.y.abs() > 0.99 { Vec3::Z } else { Vec3::Y };
        let view = rh::view::look_to_mat4(Vec3::ZERO, -to_light, up);
        let texel = self.texel_metres();
        let middle = (view.transform_point3(centre) / texel).round() * texel;
        let min = middle - self.radius;
        let max = middle + self.radius;
        let depth = 2.0 * self.radius;
        rh::proj::directx::orthographic(
            min.x,
            max.x,
            min.y,
            max.y,
            -middle.z - depth,
            -middle.z + depth,
        ) * view
    }
}

type Spares = Arc<Mutex<Vec<TextureView>>>;

pub(super) struct Tile {
    pub(super) view: TextureView,
    pub(super) scale: Scale,
    cell: IVec3,
    /// Towards the light that it was last drawn for.
    pub(super) to_light: Mutex<Option<Vec3>>,
    spares: Spares,
}

impl Tile {
    pub(super) fn centre(&self) -> Vec3 {
        (self.cell.as_vec3() + 0.5) * self.scale.cell_metres
    }

    /// It serves a little beyond its cell, so that a view at the edge does not keep changing tiles.
    pub(super) fn serves(&self, middle: Vec3) -> bool {
        (middle - self.centre()).abs().max_element() <= self.scale.cell_metres * 0.75
    }
}

impl Drop for Tile {
    fn drop(&mut self) {
        let mut spares = self.spares.lock();
        if spares.len() < SPARE_TEXTURES {
            spares.push(self.view.clone());
        }
    }
}

/// Makes tiles, from the textures of those that have been dropped.
#[derive(Default)]
pub(super) struct TileAllocator(Spares);

pub(super) fn create_map(gpu: &Gpu, size: Size) -> TextureView {
    texture::create(gpu, size, SHADOW_DEPTH, TextureUsages::RENDER_ATTACHMENT)
}

/// The tiles of one zone's scenery, or of one crowd. Each lasts as long as a view holds it.
#[derive(Default)]
pub(super) struct TileSet(Vec<Weak<Tile>>);

impl TileSet {
    /// A tile that serves `middle`. If there was none, it has yet to be drawn.
    pub(super) fn around(
        &mut self,
        gpu: &Gpu,
        allocator: &TileAllocator,
        scale: Scale,
        middle: Vec3,
    ) -> Arc<Tile> {
        self.0.retain(|tile| tile.strong_count() > 0);
        let mut alive = self.0.iter().filter_map(Weak::upgrade);
        if let Some(tile) = alive.find(|tile| tile.scale == scale && tile.serves(middle)) {
            return tile;
        }
        let mut spares = allocator.0.lock();
        let spare = spares.iter().position(|view| view.texture().width() == scale.texels);
        let create = || create_map(gpu, Size::new(scale.texels, scale.texels));
        let tile = Arc::new(Tile {
            view: spare.map_or_else(create, |index| spares.swap_remove(index)),
            scale,
            cell: (middle / scale.cell_metres).floor().as_ivec3(),
            to_light: Mutex::new(None),
            spares: allocator.0.clone(),
        });
        self.0.push(Arc::downgrade(&tile));
        tile
    }
}
