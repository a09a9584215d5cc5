//! What the shaders know about a frame. It mirrors `Frame` in `shaders/frame.wgsl`.

use bytemuck::{Pod, Zeroable};
use content::Sky;
use glam::{Mat4, Vec2, Vec3, Vec4};
use wgpu::{BindGroup, Buffer, BufferUsages};

use crate::{
    Gpu, Passes,
    bind_groups::BindGroupKind,
    scene::{Camera, Scene},
};

/// Towards the sun, which stands in the south-west so that a player who looks north sees lit faces.
pub(crate) const SUN: Vec3 = Vec3::new(-0.5050, 0.7475, 0.4315);

const MAX_POINT_LIGHTS: usize = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct FrameUniform {
    view_projection: Mat4,
    /// From this frame's clip space to the world, and to the last frame's clip space.
    unproject: Mat4,
    reproject: Mat4,
    /// From the world into the scenery's shadow map, and into the actors'.
    shadow_maps: [Mat4; 2],
    eye: Vec3,
    seconds: f32,
    subject: Vec3,
    fog_start: f32,
    sun: Vec3,
    fog_end: f32,
    zenith: Vec3,
    focal_pixels: f32,
    horizon: Vec3,
    light_count: u32,
    size: Vec2,
    padding: Vec2,
    /// 1 where it is on: sun shadows, reflections, SSAO, motion blur.
    flags: Vec4,
    /// For each, the position and radius, then the colour.
    lights: [[Vec4; 2]; MAX_POINT_LIGHTS],
}

impl FrameUniform {
    pub(crate) fn new(
        scene: &Scene,
        passes: Passes,
        last_camera: Option<Camera>,
        shadow_maps: Option<[Mat4; 2]>,
    ) -> Self {
        let camera = &scene.camera;
        let sky = scene.layout.as_ref().map_or_else(Sky::default, |layout| layout.zone().sky);
        let unproject = camera.view_projection.as_dmat4().inverse();
        let max_lights = if passes.point_lights { MAX_POINT_LIGHTS } else { 0 };
        let light_count = scene.lights.len().min(max_lights);
        let mut lights = [[Vec4::ZERO; 2]; MAX_POINT_LIGHTS];
        for (slot, light) in lights.iter_mut().zip(&scene.lights[..light_count]) {
            *slot = [light.position.extend(light.radius), light.color.extend(0.0)];
        }
        let last_view_projection = last_camera.unwrap_or(*camera).view_projection.as_dmat4();
        let flags = [passes.sun_shadows, passes.reflections, passes.ssao, passes.motion_blur];
        Self {
            view_projection: camera.view_projection,
            unproject: unproject.as_mat4(),
            reproject: (last_view_projection * unproject).as_mat4(),
            shadow_maps: shadow_maps.unwrap_or([Mat4::IDENTITY; 2]),
            eye: camera.eye,
            seconds: scene.seconds,
            subject: camera.subject,
            fog_start: camera.fog[0],
            sun: SUN,
            fog_end: camera.fog[1],
            zenith: sky.zenith.to_vec3(),
            focal_pixels: camera.focal_pixels,
            horizon: sky.horizon.to_vec3(),
            light_count: light_count as u32,
            padding: Vec2::ZERO,
            size: camera.size.to_vec2(),
            flags: Vec4::from(flags.map(f32::from)),
            lights,
        }
    }

    pub(crate) fn for_shadow_map(view_projection: Mat4) -> Self {
        Self { view_projection, ..Self::zeroed() }
    }
}

/// A [`FrameUniform`] on the device.
#[derive(Clone)]
pub(crate) struct UniformBuffer {
    buffer: Buffer,
    pub(crate) bind_group: BindGroup,
}

impl UniformBuffer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = gpu.create_buffer(size_of::<FrameUniform>() as u64, usage);
        let bind_group = gpu.layouts.bind(BindGroupKind::Frame, &[buffer.as_entire_binding()]);
        Self { buffer, bind_group }
    }

    pub(crate) fn write(&self, queue: &wgpu::Queue, uniform: &FrameUniform) {
        queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(uniform));
    }
}
