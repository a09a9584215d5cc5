//! The light of a frame on `low`, whose colours stay gamma-encoded throughout.

use bytemuck::{Pod, Zeroable};
use content::Color;
use glam::{Mat4, Vec3, Vec4};

use crate::{daylight::Daylight, scene::Scene};

/// Towards the sun, which stays in the south-west, since shadows are baked. Only its colour changes.
pub(super) const SUN: Vec3 = Vec3::new(-0.5050, 0.7475, 0.4315);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct FlatLight {
    pub(super) ambient: Vec3,
    pub(super) sun: Vec3,
    pub(super) zenith: Color,
    /// Also the fog's, which is what shows beyond the draw distance.
    pub(super) horizon: Color,
}

impl FlatLight {
    pub(super) fn of(scene: &Scene) -> Self {
        let Daylight { zenith, horizon, night, twilight, .. } = Daylight::of(scene);
        let by_hour = |[day, dusk, dark]: [[f32; 3]; 3]| {
            Vec3::from(day).lerp(dusk.into(), twilight).lerp(dark.into(), night)
        };
        Self {
            ambient: by_hour([[0.56, 0.59, 0.68], [0.53, 0.5, 0.58], [0.31, 0.36, 0.52]]),
            sun: by_hour([[0.52, 0.46, 0.33], [0.55, 0.34, 0.16], [0.12, 0.16, 0.22]]),
            zenith: Color::from_linear(zenith),
            horizon: Color::from_linear(horizon),
        }
    }

    /// What white looks like in the sun.
    pub(super) fn white(self) -> Vec3 {
        (self.ambient + self.sun).min(Vec3::ONE)
    }
}

/// It mirrors `Frame` in `shaders/frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct FrameUniform {
    view_projection: Mat4,
    eye: Vec3,
    fog_start: f32,
    to_sun: Vec3,
    fog_end: f32,
    ambient: Vec4,
    sun: Vec4,
    horizon: Vec4,
    size: Vec4,
}

impl FrameUniform {
    pub(super) fn new(scene: &Scene, light: FlatLight) -> Self {
        let camera = &scene.camera;
        Self {
            view_projection: camera.view_projection,
            eye: camera.eye,
            fog_start: camera.fog[0],
            to_sun: SUN,
            fog_end: camera.fog[1],
            ambient: light.ambient.extend(0.0),
            sun: light.sun.extend(0.0),
            horizon: light.horizon.to_vec3().extend(0.0),
            size: camera.size.to_vec2().extend(0.0).extend(0.0),
        }
    }
}
