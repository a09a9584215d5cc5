//! Point and spot lights: which a frame has, where in its picture, and the shadows of those that never move.

use bytemuck::{Pod, Zeroable};
use content::model::Light;
use glam::{Mat4, UVec4, Vec2, Vec3, Vec4};
use protocol::Size;

use super::frustum::Frustum;
use crate::scene::Camera;

pub(super) const MOST_LIGHTS: usize = 64;

/// Tiles along each side of a picture.
pub(super) const LIGHT_TILES: usize = 32;

/// A light that reaches fewer pixels than this shows only as its model's glow.
const SMALLEST_PIXELS: f32 = 6.0;

/// The atlas has the six faces of a cube for each of so many lights, two lights to a row.
const SLOTS: usize = 32;
const FACE_TEXELS: u32 = 256;
pub(super) const ATLAS_SIZE: Size = Size::new(12 * FACE_TEXELS, SLOTS as u32 / 2 * FACE_TEXELS);

/// Frames, of all views together, after which an unused slot may go to another light.
const IDLE_FRAMES: u64 = 2000;

#[derive(Clone, Copy)]
pub(super) struct FixedLight {
    pub(super) light: Light,
    /// Metres within which nothing casts a shadow from it.
    pub(super) clearance: f32,
}

impl FixedLight {
    pub(super) fn bare(light: Light) -> Self {
        Self { light, clearance: 0.08_f32.min(light.range / 2.0) }
    }

    /// A lamp's own glass and flame must not put it out.
    pub(super) fn in_prop(light: Light, scale: f32) -> Self {
        Self { light, clearance: (0.5 * scale).min(light.range / 2.0) }
    }

    /// One face of its cube, as `light_visibility` in the shader reads it.
    pub(super) fn face_matrix(&self, face: usize) -> Mat4 {
        let Light { position, range, .. } = self.light;
        let [ahead, across, down] = [0, 1, 2].map(|turn| Vec4::AXES[(face / 2 + turn) % 3]);
        let depth = if face.is_multiple_of(2) { ahead } else { -ahead };
        let z = (depth - Vec4::W * self.clearance) * range / (range - self.clearance);
        Mat4::from_cols(across, -down, z, depth).transpose() * Mat4::from_translation(-position)
    }
}

/// The left, the top and the side of a face in the atlas.
pub(super) fn face_viewport(slot: usize, face: usize) -> [f32; 3] {
    [slot % 2 * 6 + face, slot / 2, 1].map(|faces| (faces as u32 * FACE_TEXELS) as f32)
}

/// Which light has each slot of the atlas: its zone's number and its own, and when it was last used.
#[derive(Default)]
pub(super) struct ShadowSlots(Vec<((u64, usize), u64)>);

impl ShadowSlots {
    pub(super) fn find(&mut self, light: (u64, usize), frame: u64) -> Option<usize> {
        let slot = self.0.iter().position(|(owner, _)| *owner == light)?;
        self.0[slot].1 = frame;
        Some(slot)
    }

    /// `None` while every slot is in use.
    pub(super) fn take(&mut self, light: (u64, usize), frame: u64) -> Option<usize> {
        if self.0.len() < SLOTS {
            self.0.push((light, frame));
            return Some(self.0.len() - 1);
        }
        let slot = self.0.iter().position(|(_, used)| frame - used > IDLE_FRAMES)?;
        self.0[slot] = (light, frame);
        Some(slot)
    }
}

/// It mirrors `Light` in `shaders/frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct LightUniform {
    position: Vec3,
    range: f32,
    intensity: Vec3,
    pub(super) shadow_slot: f32,
    direction: Vec3,
    pub(super) shadow_near: f32,
    /// The cone's scale and offset, and the square of its source's radius.
    cone: Vec4,
}

impl LightUniform {
    pub(super) fn of(light: &Light) -> Self {
        let cone = light.spot.map_or(Vec2::Y, |spot| {
            let [inner, outer] = spot.angles.map(f32::cos);
            Vec2::new(1.0, -outer) / (inner - outer).max(0.001)
        });
        // A source of some size keeps what is right beside it from burning out.
        let source = (light.range * 0.1).min(1.0);
        Self {
            position: light.position,
            range: light.range,
            intensity: light.intensity,
            shadow_slot: -1.0,
            direction: light.spot.map_or(Vec3::ZERO, |spot| spot.direction),
            shadow_near: 0.0,
            cone: cone.extend(source * source).extend(0.0),
        }
    }
}

/// The lights that matter most to a picture, the most first. Each comes with whatever it was given with.
pub(super) fn select<T>(
    camera: &Camera,
    frustum: &Frustum,
    lights: impl Iterator<Item = (Light, T)>,
) -> Vec<(Light, T)> {
    let pixels =
        |light: &Light| light.range * camera.focal_pixels / light.position.distance(camera.eye);
    let shown = lights.filter(|(it, _)| {
        frustum.sees_sphere(it.position, it.range) && pixels(it) > SMALLEST_PIXELS
    });
    let mut shown: Vec<_> = shown.collect();
    shown.sort_by_cached_key(|(light, _)| std::cmp::Reverse(pixels(light).to_bits()));
    shown.truncate(MOST_LIGHTS);
    shown
}

/// For each column and each row of tiles, a bit for every light that may touch it.
pub(super) fn masks(camera: &Camera, lights: &[LightUniform]) -> [UVec4; LIGHT_TILES] {
    let mut masks = [UVec4::ZERO; LIGHT_TILES];
    let ahead = camera.up.cross(camera.right);
    let tiles_per_unit = camera.focal_pixels * LIGHT_TILES as f32 / camera.size.to_vec2();
    for (index, light) in lights.iter().enumerate() {
        let offset = light.position - camera.eye;
        let depths = [-light.range, light.range].map(|by| (offset.dot(ahead) + by).max(1e-3));
        for (axis, along) in
            [offset.dot(camera.right), -offset.dot(camera.up)].into_iter().enumerate()
        {
            let tile = |edge: f32, depth: f32| {
                edge / depth * tiles_per_unit[axis] + LIGHT_TILES as f32 / 2.0
            };
            let [low, high] = [along - light.range, along + light.range]
                .map(|edge| depths.map(|depth| tile(edge, depth)));
            let first = low[0].min(low[1]) as usize;
            let last = (high[0].max(high[1]) as usize).min(LIGHT_TILES - 1);
            for mask in masks.iter_mut().take(last + 1).skip(first) {
                mask[axis * 2 + index / 32] |= 1 << (index % 32);
            }
        }
    }
    masks
}
