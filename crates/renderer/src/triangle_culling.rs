//! Transforming, culling and lighting the `low` preset's triangles on the processor, for a software device.
//!
//! Such a device pays for every instance and triangle that it is given, and most of a low-poly
//! scene's triangles face away, are off the picture, or fall between pixels. Culling those here
//! is far cheaper, and leaves the device one draw call of triangles that all show.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::{
    batch::{Instance, Streams},
    meshes::MeshVertex,
    rasteriser::Rasteriser,
    scene::{BEND_START_METRES, Camera},
    uniforms::SUN,
};

/// Pixels by which a rasteriser's rounding may move a corner.
const ROUNDING: f32 = 0.01;

const NOT_EMITTED: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct PretransformedVertex {
    clip: [f32; 4],
    color: [u8; 4],
}

#[derive(Clone, Copy)]
struct Corner {
    clip: Vec4,
    pixel: Vec2,
    /// Metres past the start of the world's bend.
    beyond: f32,
    /// Its position among the pretransformed vertices.
    emitted: u32,
}

pub(crate) struct TriangleCuller<'a> {
    camera: &'a Camera,
    haze: Vec3A,
    streams: &'a mut Streams,
    /// Takes, instead of the device, every triangle that is wholly in front of the camera.
    rasteriser: Option<&'a mut Rasteriser>,
    corners: Vec<Corner>,
    /// Triangles within the picture, and those that need clipping. The device clips slowly, and
    /// does so for a whole run of triangles if one of them needs it.
    triangles: [Vec<u32>; 2],
}

impl<'a> TriangleCuller<'a> {
    pub(crate) fn new(
        camera: &'a Camera,
        haze: Vec3,
        streams: &'a mut Streams,
        rasteriser: Option<&'a mut Rasteriser>,
    ) -> Self {
        Self {
            camera,
            haze: haze.into(),
            streams,
            rasteriser,
            corners: Vec::new(),
            triangles: Default::default(),
        }
    }

    /// Adds the triangles of a mesh that can show. Add the nearest meshes first.
    pub(crate) fn add<Index: Copy + Into<u32>>(
        &mut self,
        vertices: &[MeshVertex],
        indices: &[Index],
        instance: &Instance,
    ) {
        let camera = self.camera;
        let turn = Mat3::from_quat(Quat::from_array(instance.turn));
        let stretch = Vec3::new(1.0, instance.stature, 1.0) * instance.scale;
        let axes = [turn.x_axis, turn.y_axis, turn.z_axis].map(|axis| axis * stretch);
        let place = Mat4::from_cols(
            axes[0].extend(0.0),
            axes[1].extend(0.0),
            axes[2].extend(0.0),
            instance.position.extend(1.0),
        );
        let matrix = camera.view_projection * place;
        let droop = camera.view_projection.y_axis * camera.bend;
        let ahead = Vec3::from(axes.map(|axis| axis.xz().dot(camera.forward)));
        let beyond_at_origin = camera.ahead(instance.position) - BEND_START_METRES;
        let size = camera.size.to_vec2();
        self.corners.clear();
        self.corners.extend(vertices.iter().map(|vertex| {
            let beyond = (vertex.position.dot(ahead) + beyond_at_origin).max(0.0);
            let clip = matrix * vertex.position.extend(1.0) - droop * (beyond * beyond);
            Corner {
                clip,
                pixel: (clip.xy() * (0.5 / clip.w) + 0.5) * size,
                beyond,
                emitted: NOT_EMITTED,
            }
        }));

        let sky = [SUN, Vec3::Y].map(|direction| Vec3A::from(turn.transpose() * direction));
        for triangle in indices.as_chunks::<3>().0 {
            let triangle = triangle.map(|index| index.into() as usize);
            let Some(needs_clipping) = judge(triangle.map(|index| &self.corners[index]), size)
            else {
                continue;
            };
            let color_of = |index: usize, corner: &Corner| {
                light(
                    &vertices[index],
                    sky,
                    (self.haze, corner.beyond * camera.bend),
                    instance.flash,
                )
            };
            let corners = triangle.map(|index| &self.corners[index]);
            if let Some(rasteriser) = &mut self.rasteriser
                && corners.iter().all(|corner| corner.clip.z >= 0.0)
            {
                let places = corners.map(|corner| {
                    Vec3::new(
                        corner.pixel.x,
                        size.y - corner.pixel.y,
                        corner.clip.z / corner.clip.w,
                    )
                });
                rasteriser.fill(places, color_of(triangle[0], corners[0]));
                continue;
            }
            for index in triangle {
                let corner = &mut self.corners[index];
                if corner.emitted == NOT_EMITTED {
                    let color = color_of(index, corner);
                    corner.emitted = self
                        .streams
                        .pretransformed
                        .push([PretransformedVertex { clip: corner.clip.into(), color }])
                        .start;
                }
                self.triangles[usize::from(needs_clipping)].push(corner.emitted);
            }
        }
    }

    /// The two runs of indices to draw.
    pub(crate) fn finish(self) -> [Range<u32>; 2] {
        self.triangles.map(|indices| self.streams.pretransformed_indices.push(indices))
    }
}

/// Whether a triangle needs clipping, or `None` if it covers no pixel.
#[inline]
fn judge([a, b, c]: [&Corner; 3], size: Vec2) -> Option<bool> {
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
    centres_before(min - ROUNDING)
        .cmplt(centres_before(max + ROUNDING))
        .all()
        .then(|| min.min_element() < 0.0 || max.cmpgt(size).any())
}

/// The same as `simple` and `fog` in the shaders. `sun` and `up` are in the model's space.
#[inline]
fn light(
    vertex: &MeshVertex,
    [sun, up]: [Vec3A; 2],
    (haze, bent): (Vec3A, f32),
    flash: f32,
) -> [u8; 4] {
    let normal = Vec4::from(vertex.normal.map(f32::from)) / 127.0;
    let color = Vec4::from(vertex.color.map(f32::from));
    let light = Vec3A::new(0.56, 0.59, 0.68)
        + 0.1 * Vec3A::from_vec4(normal).dot(up)
        + Vec3A::new(0.52, 0.46, 0.33) * Vec3A::from_vec4(normal).dot(sun).max(0.0);
    let fog = (bent * 1.9).min(0.62);
    let lit = Vec3A::from_vec4(color)
        * light.lerp(Vec3A::ONE, color.w / 255.0)
        * ((1.0 - fog) * (1.0 - flash));
    let [red, green, blue] = (lit + (haze * fog + flash) * 255.0 + 0.5).to_array();
    [red as u8, green as u8, blue as u8, u8::MAX]
}
