//! The backdrop: sky, clouds and far mountains, as a few dozen triangles in the picture's pixels.

use std::f32::consts::TAU;

use content::{Color, Sky};
use glam::{Vec2, Vec3};
use navigation::scatter_hash;

use crate::scene::{Camera, Shapes, TintedVertex, tint};

const PEAKS: i32 = 44;
const CLOUDS: i32 = 17;

fn vertex(pixel: Vec2, color: Vec3) -> TintedVertex {
    TintedVertex { position: pixel.extend(0.0), color: tint(Color::from_vec3(color), 1.0) }
}

/// A strip across the picture that fades from one colour at one row to another at another.
fn gradient(shapes: &mut Shapes, width: f32, rows: [f32; 2], colors: [Vec3; 2]) {
    shapes.strip(1, |x| [0, 1].map(|end| vertex(Vec2::new(x * width, rows[end]), colors[end])));
}

/// For a model that is shown by itself.
pub(crate) fn plain(camera: &Camera) -> Shapes {
    let mut shapes = Shapes::default();
    let size = camera.size.to_vec2();
    let colors = [Vec3::new(0.62, 0.76, 0.88), Vec3::new(0.9, 0.93, 0.9)];
    gradient(&mut shapes, size.x, [0.0, size.y], colors);
    shapes
}

pub(crate) fn above_horizon(camera: &Camera, sky: &Sky) -> Shapes {
    let mut shapes = Shapes::default();
    let size = camera.size.to_vec2();
    let focal = camera.focal_pixels;
    let zenith = sky.zenith.to_vec3();
    let haze = sky.horizon.to_vec3();
    let horizon = camera.horizon(camera.subject.y).row;
    // It reaches well below the horizon, for where the land dips.
    let bottom = horizon + 0.2 * focal;
    gradient(&mut shapes, size.x, [0.0, horizon.max(1.0)], [zenith, haze]);
    gradient(&mut shapes, size.x, [horizon.max(1.0), bottom], [haze, haze]);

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
        let color = vertex(base, haze.lerp(Vec3::ONE, 0.8)).color;
        shapes.polygon(outline.map(|pixel| pixel.extend(0.0)), color);
    }
    for (seed, height, depth) in [(22, 0.12, 0.3), (23, 0.065, 0.55)] {
        let rock = haze.lerp(zenith * Vec3::new(0.85, 0.9, 0.8), depth);
        for peak in 0..PEAKS {
            let random = |purpose| scatter_hash(seed, peak, purpose);
            let Some(x) = column((peak as f32 + random(0)) / PEAKS as f32) else { continue };
            let top = Vec2::new(x, horizon - height * (0.4 + 0.6 * random(1)) * focal);
            let half_width = (0.13 + 0.08 * random(2)) * focal;
            let foot = horizon + 0.03 * focal;
            let base = |share: f32| vertex(Vec2::new(x + share * half_width, foot), haze);
            shapes.0.extend([vertex(top, rock.lerp(Vec3::ONE, 0.15)), base(-1.0), base(0.2)]);
            shapes.0.extend([vertex(top, rock * 0.93), base(0.2), base(1.0)]);
        }
    }
    shapes
}
