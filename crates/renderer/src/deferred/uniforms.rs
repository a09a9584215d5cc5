//! What the shaders know about a frame. It mirrors `Frame` in `shaders/frame.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec4, Vec2, Vec3, Vec4};

use super::lights::{self, LIGHT_TILES, LightUniform, MOST_LIGHTS};
use crate::{
    Passes,
    daylight::Daylight,
    scene::{Camera, Scene},
};

/// Near, middle and far scenery, the sky, the crowd and the actors.
pub(super) const SHADOW_MAPS: usize = 6;

/// The share of the last frame that anti-aliasing keeps while the camera moves.
const HISTORY_WEIGHT: f32 = 0.8;

/// Far below anything.
const NO_WATER: f32 = -1e7;

/// All that a shader sees. A frame has only as many of the lights as it uses.
#[repr(C)]
pub(super) struct WholeUniform(FrameUniform, [LightUniform; MOST_LIGHTS]);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FrameUniform {
    view_projection: Mat4,
    last_view_projection: Mat4,
    shadows: [Mat4; SHADOW_MAPS],
    eye: Vec3,
    near: f32,
    ray: Vec3,
    seconds: f32,
    ray_across: Vec3,
    focal_pixels: f32,
    ray_down: Vec3,
    water_level: f32,
    subject: Vec3,
    haze: f32,
    to_light: Vec3,
    padding: u32,
    light: Vec3,
    night: f32,
    zenith: Vec3,
    cloud_drift: f32,
    horizon: Vec3,
    history_weight: f32,
    glow: Vec4,
    sky_light: Vec4,
    ground_light: Vec4,
    water: [Vec4; 2],
    size: Vec4,
    light_masks: [UVec4; LIGHT_TILES],
}

pub(super) struct FrameInputs<'a> {
    pub(super) scene: &'a Scene,
    pub(super) passes: Passes,
    pub(super) daylight: Daylight,
    pub(super) last_camera: Option<Camera>,
    /// Each map's projection, if the frame has that map.
    pub(super) shadows: [Option<Mat4>; SHADOW_MAPS],
    pub(super) lights: &'a [LightUniform],
}

impl FrameInputs<'_> {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [bytemuck::bytes_of(&self.uniform()), bytemuck::cast_slice(self.lights)].concat()
    }

    fn uniform(&self) -> FrameUniform {
        let Self { scene, passes, daylight, last_camera, .. } = *self;
        let camera = &scene.camera;
        let zone = scene.layout.as_ref().map(|layout| layout.zone());
        let water = zone.map(|zone| zone.colors).unwrap_or_default().water;
        let to_texture = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0))
            * Mat4::from_scale(Vec3::new(0.5, -0.5, 1.0));
        let outside = Mat4::from_cols(Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::NEG_ONE);
        let has_moved =
            last_camera.is_some_and(|last| last.view_projection != camera.view_projection);
        FrameUniform {
            view_projection: camera.infinite_view_projection(),
            last_view_projection: last_camera.unwrap_or(*camera).view_projection,
            shadows: self
                .shadows
                .map(|matrix| matrix.map_or(outside, |matrix| to_texture * matrix)),
            eye: camera.eye,
            near: camera.near,
            ray: camera.ray(Vec2::ZERO),
            seconds: scene.seconds,
            ray_across: camera.right / camera.focal_pixels,
            focal_pixels: camera.focal_pixels,
            ray_down: -camera.up / camera.focal_pixels,
            water_level: scene
                .layout
                .as_ref()
                .and_then(|it| it.ground.water_level())
                .unwrap_or(NO_WATER),
            subject: camera.subject,
            haze: zone.map_or(0.0, |zone| 3.0 / zone.sky.visibility),
            to_light: daylight.to_light,
            padding: 0,
            light: daylight.light,
            night: daylight.night,
            zenith: daylight.zenith,
            cloud_drift: (daylight.hour / 24.0 * std::f32::consts::TAU).sin() * 0.05,
            horizon: daylight.horizon,
            history_weight: if passes.temporal && has_moved { HISTORY_WEIGHT } else { 0.0 },
            glow: daylight.glow.extend(0.0),
            sky_light: daylight.sky_light.extend(0.0),
            ground_light: daylight.ground_light.extend(0.0),
            water: water.map(|color| color.to_linear().extend(0.0)),
            size: camera.size.to_vec2().extend(0.0).extend(0.0),
            light_masks: lights::masks(camera, self.lights),
        }
    }
}
