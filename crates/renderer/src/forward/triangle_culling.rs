//! Transforming, culling and lighting the `low` preset's triangles on the CPU, for a software device.
//!
//! Such a device pays for every instance and triangle that it is given, and most of a low-poly
//! scene's triangles face away, are off the picture, or fall between pixels. Culling those here
//! is far cheaper, and leaves the device one draw call of triangles that all show.

use std::ops::Range;

use glam::{Mat3, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use super::{
    buffers::DynamicBuffers,
    lighting::{FlatLight, SUN},
    rasteriser::Rasteriser,
    vertices::{Instance, MeshVertex, PretransformedVertex},
};
use crate::scene::Camera;

/// Pixels by which a rasteriser's rounding may move a corner.
const ROUNDING: f32 = 0.01;

const NOT_EMITTED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct ProjectedVertex {
    clip: Vec4,
    pixel: Vec2,
    /// Its index among the pretransformed vertices.
    emitted: u32,
}

pub(super) struct TriangleCuller<'a> {
    camera: &'a Camera,
    light: FlatLight,
    buffers: &'a mut DynamicBuffers,
    /// Takes, instead of the device, every triangle that is wholly in front of the camera.
    rasteriser: Option<&'a mut Rasteriser>,
    corners: Vec<ProjectedVertex>,
    /// Triangles within the picture, and those that need clipping. The device clips slowly, and
    /// does so for a whole run of triangles if one of them needs it.
    triangles: [Vec<u32>; 2],
}

impl<'a> TriangleCuller<'a> {
    pub(super) fn new(
        camera: &'a Camera,
        light: FlatLight,
        buffers: &'a mut DynamicBuffers,
        rasteriser: Option<&'a mut Rasteriser>,
    ) -> Self {
        let triangles = Default::default();
        Self { camera, light, buffers, rasteriser, corners: Vec::new(), triangles }
    }

    /// Adds the triangles of a mesh that can show. Add the nearest meshes first.
    pub(super) fn add(&mut self, vertices: &[MeshVertex], indices: &[u32], instance: &Instance) {
        let camera = self.camera;
        let rotation = Mat3::from_quat(Quat::from_array(instance.rotation));
        let scale = Vec3::new(1.0, instance.y_scale, 1.0) * instance.scale;
        let axes = [rotation.x_axis, rotation.y_axis, rotation.z_axis].map(|axis| axis * scale);
        let [x, y, z] = axes.map(|axis| axis.extend(0.0));
        let model = Mat4::from_cols(x, y, z, instance.position.extend(1.0));
        let matrix = camera.view_projection * model;
        let size = camera.size.to_vec2();
        self.corners.clear();
        self.corners.extend(vertices.iter().map(|vertex| {
            let clip = matrix * vertex.position.extend(1.0);
            let pixel = (clip.xy() * (0.5 / clip.w) + 0.5) * size;
            ProjectedVertex { clip, pixel, emitted: NOT_EMITTED }
        }));

        let [sun, up] = [SUN, Vec3::Y].map(|towards| Vec3A::from(rotation.transpose() * towards));
        let lighting = Lighting {
            sun,
            up,
            ambient: self.light.ambient.into(),
            sunlight: self.light.sun.into(),
            fog_color: self.light.horizon.to_vec3().into(),
            flash: instance.flash,
        };
        let color_of =
            |index: usize, depth: f32| lighting.shade(&vertices[index], fog(camera, depth));
        let (triangles, _) = indices.as_chunks::<3>();
        for triangle in triangles {
            let triangle = triangle.map(|index| index as usize);
            let corners = triangle.map(|index| &self.corners[index]);
            let Some(needs_clipping) = classify(corners, size) else { continue };
            if let Some(rasteriser) = &mut self.rasteriser
                && corners.iter().all(|corner| corner.clip.z >= 0.0)
            {
                let on_screen = corners.map(|ProjectedVertex { pixel, clip, .. }| {
                    Vec3::new(pixel.x, size.y - pixel.y, clip.z / clip.w)
                });
                rasteriser.fill(
                    on_screen,
                    color_of(
                        triangle[0],
                        corners.iter().map(|corner| corner.clip.w).sum::<f32>() / 3.0,
                    ),
                );
                continue;
            }
            for index in triangle {
                let corner = &mut self.corners[index];
                if corner.emitted == NOT_EMITTED {
                    let color = color_of(index, corner.clip.w);
                    let vertex = PretransformedVertex { clip: corner.clip.into(), color };
                    corner.emitted = self.buffers.pretransformed.push([vertex]).start;
                }
                self.triangles[usize::from(needs_clipping)].push(corner.emitted);
            }
        }
    }

    /// The two runs of indices to draw.
    pub(super) fn finish(self) -> [Range<u32>; 2] {
        self.triangles.map(|indices| self.buffers.pretransformed_indices.push(indices))
    }
}

/// The share of a colour that fog replaces at a depth. The same as `fog` in the shaders.
#[inline]
pub(super) fn fog(camera: &Camera, depth: f32) -> f32 {
    let [start, end] = camera.fog;
    ((depth - start) / (end - start)).clamp(0.0, 1.0).powi(2)
}

/// Whether a triangle needs clipping. `None` if back-face, frustum or small-primitive culling drops it.
#[inline]
fn classify([a, b, c]: [&ProjectedVertex; 3], size: Vec2) -> Option<bool> {
    if a.clip.z.min(b.clip.z).min(c.clip.z) < 0.0 {
        return (a.clip.z.max(b.clip.z).max(c.clip.z) >= 0.0).then_some(true);
    }
    if (b.pixel - a.pixel).perp_dot(c.pixel - a.pixel) <= 0.0 {
        return None;
    }
    let min = a.pixel.min(b.pixel).min(c.pixel);
    let max = a.pixel.max(b.pixel).max(c.pixel);
    // The pixels' centres that lie before each of the two corners. Casting rounds down here.
    let centres_before = |corner: Vec2| (corner + 0.5).clamp(Vec2::ZERO, size).as_ivec2();
    let is_visible = centres_before(min - ROUNDING).cmplt(centres_before(max + ROUNDING)).all();
    is_visible.then(|| min.min_element() < 0.0 || max.cmpgt(size).any())
}

/// The light on one instance. `sun` and `up` are in its model space.
struct Lighting {
    sun: Vec3A,
    up: Vec3A,
    ambient: Vec3A,
    sunlight: Vec3A,
    fog_color: Vec3A,
    flash: f32,
}

impl Lighting {
    /// The same as `gouraud` in the shaders.
    #[inline]
    fn shade(&self, vertex: &MeshVertex, fog: f32) -> [u8; 4] {
        let Self { sun, up, ambient, sunlight, fog_color, flash } = *self;
        let normal = Vec3A::from_vec4(Vec4::from(vertex.normal.map(f32::from)) / 127.0);
        let color = Vec4::from(vertex.color.map(f32::from));
        let light = ambient + 0.1 * normal.dot(up) + sunlight * normal.dot(sun).max(0.0);
        let kept = (1.0 - fog) * (1.0 - flash);
        let lit = Vec3A::from_vec4(color) * light.lerp(Vec3A::ONE, color.w / 255.0) * kept;
        let [red, green, blue] = (lit + (fog_color * fog + flash) * 255.0 + 0.5).to_array();
        [red as u8, green as u8, blue as u8, u8::MAX]
    }
}
