//! The backdrop: sky, clouds and far mountains, as a few dozen triangles in the picture's pixels.

use std::f32::consts::TAU;

use content::{Color, ZoneLayout};
use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::scatter_hash;

use super::lighting::FlatLight;
use crate::scene::{Camera, Shapes, TintedVertex, tint};

const PEAKS: i32 = 44;
const CLOUDS: i32 = 17;

/// How far above the horizon the sky has its zenith's colour, as a share of the focal length.
const ZENITH: f32 = 0.3;

/// Strips of a skyline across the picture, and the samples of the land along each within one ridge.
const SKYLINE_STRIPS: u32 = 48;
const SKYLINE_SAMPLES: u8 = 8;

/// Each ridge's distances, as multiples of the draw distance, and how much of it shows through the haze.
const RIDGES: [([f32; 2], f32); 3] = [([6.0, 24.0], 0.5), ([2.2, 6.0], 0.3), ([0.8, 2.2], 0.0)];

fn vertex(pixel: Vec2, color: Vec3) -> TintedVertex {
    TintedVertex { position: pixel.extend(0.0), color: tint(Color::from_vec3(color), 1.0) }
}

/// A strip across the picture that fades from one colour at one row to another at another.
fn gradient(shapes: &mut Shapes, width: f32, rows: [f32; 2], colors: [Vec3; 2]) {
    shapes.strip(1, |x| [0, 1].map(|end| vertex(Vec2::new(x * width, rows[end]), colors[end])));
}

/// For a model that is shown by itself.
pub(super) fn plain(camera: &Camera) -> Shapes {
    let mut shapes = Shapes::default();
    let size = camera.size.to_vec2();
    let colors = [Vec3::new(0.62, 0.76, 0.88), Vec3::new(0.9, 0.93, 0.9)];
    gradient(&mut shapes, size.x, [0.0, size.y], colors);
    shapes
}

pub(super) fn above_horizon(camera: &Camera, layout: &ZoneLayout, sky: FlatLight) -> Shapes {
    let mut shapes = Shapes::default();
    let size = camera.size.to_vec2();
    let focal = camera.focal_pixels;
    let zenith = sky.zenith.to_vec3();
    let haze = sky.horizon.to_vec3();
    let horizon = camera.horizon();
    let top = horizon - ZENITH * focal;
    gradient(&mut shapes, size.x, [top.min(0.0), top], [zenith, zenith]);
    gradient(&mut shapes, size.x, [top, horizon], [zenith, haze]);

    // The column of the thing at this share of a turn, unless it is far outside the picture.
    let column = |turns: f32| {
        let angle = ((turns + camera.yaw() / TAU + 0.5).rem_euclid(1.0) - 0.5) * TAU;
        Some(size.x / 2.0 + angle * focal)
            .filter(|column| (column - size.x / 2.0).abs() < size.x / 2.0 + 0.3 * focal)
    };
    for cloud in 0..CLOUDS {
        let random = |purpose| scatter_hash(21, cloud, purpose);
        let Some(x) = column((cloud as f32 + random(0)) / CLOUDS as f32) else { continue };
        let base = Vec2::new(x, horizon - (0.1 + 0.12 * random(1)) * focal);
        let half = Vec2::new(0.06 + 0.07 * random(2), 0.03) * focal;
        let outline =
            [(-1.0, 0.0), (-0.7, -0.5), (-0.15, -1.0), (0.35, -0.85), (0.8, -0.4), (1.0, 0.0)]
                .map(|corner| base + half * Vec2::from(corner));
        let color = vertex(base, haze.lerp(sky.white(), 0.8)).color;
        shapes.polygon(outline.map(|pixel| pixel.extend(0.0)), color);
    }
    if layout.zone().has_heightmap() {
        add_skyline(&mut shapes, camera, layout, sky);
        return shapes;
    }
    for (seed, height, depth) in [(22, 0.12, 0.3), (23, 0.065, 0.55)] {
        let rock = haze.lerp(zenith * Vec3::new(0.85, 0.9, 0.8), depth);
        for peak in 0..PEAKS {
            let random = |purpose| scatter_hash(seed, peak, purpose);
            let Some(x) = column((peak as f32 + random(0)) / PEAKS as f32) else { continue };
            let top = Vec2::new(x, horizon - height * (0.4 + 0.6 * random(1)) * focal);
            let half_width = (0.13 + 0.08 * random(2)) * focal;
            let foot = horizon;
            let base = |share: f32| vertex(Vec2::new(x + share * half_width, foot), haze);
            shapes.0.extend([vertex(top, rock.lerp(sky.white(), 0.15)), base(-1.0), base(0.2)]);
            shapes.0.extend([vertex(top, rock * 0.93), base(0.2), base(1.0)]);
        }
    }
    shapes
}

/// The true land beyond the draw distance, as ridges. The nearest has the fog's colour, so that
/// what fades into the fog goes on behind it.
fn add_skyline(shapes: &mut Shapes, camera: &Camera, layout: &ZoneLayout, sky: FlatLight) {
    let size = camera.size.to_vec2();
    let haze = sky.horizon.to_vec3();
    let rock = (layout.zone().colors.rock.to_vec3() * sky.white()).lerp(sky.zenith.to_vec3(), 0.55);
    let horizon = camera.horizon();
    for ([near, far], clarity) in RIDGES {
        shapes.strip(SKYLINE_STRIPS, |across| {
            let ray = camera.ray(Vec2::new(across, horizon / size.y)).xz();
            let row = |sample: u8| {
                let depth = camera.fog[1]
                    * near
                    * (far / near).powf(f32::from(sample) / f32::from(SKYLINE_SAMPLES));
                let point = camera.eye.xz() + ray * depth;
                let (pixel, depth) =
                    camera.project(navigation::at_height(point, layout.ground.sample(point)));
                if depth > 0.0 { pixel.y } else { horizon }
            };
            let top = (0..=SKYLINE_SAMPLES).map(row).fold(horizon, f32::min);
            let strength = clarity * ((horizon - top) / camera.focal_pixels * 12.0).min(1.0);
            [(top, haze.lerp(rock, strength)), (horizon, haze)]
                .map(|(row, color)| vertex(Vec2::new(across * size.x, row), color))
        });
    }
}
