//! Still pictures: of one model by itself, framed to fit, or of any scene.

use std::sync::Arc;

use content::model::{Model, Pose, PoseLayer};
use glam::{Quat, Vec3};
use protocol::{Size, video::Quality};

use crate::{
    Gpu, GpuError, Passes, Renderer, Techniques, YuvConversion,
    scene::{Actor, Camera, Scene},
};

const FIELD_OF_VIEW_DEGREES: f32 = 28.0;

/// The radius that a model is scaled to, so that shadows and occlusion suit any size of model.
const RADIUS_METRES: f32 = 2.0;

/// Draws `model` from its front left, at rest or some seconds into the clip at that position.
pub fn preview(
    gpu: &Gpu,
    model: Arc<Model>,
    moment: Option<(usize, f32)>,
    size: Size,
) -> Result<image::RgbImage, GpuError> {
    let pose =
        moment.map_or(Pose::REST, |(clip, seconds)| PoseLayer::at(&model, clip, seconds).into());
    let positions = model.positions(pose);
    let min = positions.iter().copied().fold(Vec3::MAX, Vec3::min);
    let max = positions.iter().copied().fold(Vec3::MIN, Vec3::max);
    let scale = 2.0 * RADIUS_METRES / min.distance(max).max(1e-6);
    let narrowness = (size.height as f32 / size.width as f32).max(1.0);
    let distance = RADIUS_METRES * narrowness / (FIELD_OF_VIEW_DEGREES.to_radians() / 2.0).sin();
    let eye = Vec3::new(-0.45, 0.3, 1.0).normalize() * distance;
    let mut scene = Scene::empty(Camera::looking(eye, Vec3::ZERO, FIELD_OF_VIEW_DEGREES, size));
    let at_rest = Actor::at_rest(0, -min.midpoint(max) * scale, Quat::IDENTITY, scale);
    scene.actors.push(Actor { pose, ..at_rest });

    let techniques = Techniques { conversion: YuvConversion::SIMD, ..Techniques::PLAIN };
    photograph(Renderer::with_models(gpu, vec![model], techniques), &scene, Quality::High)
}

/// Draws one frame, and waits for it. The renderer must convert frames on the CPU.
pub fn photograph(
    mut renderer: Renderer,
    scene: &Scene,
    quality: Quality,
) -> Result<image::RgbImage, GpuError> {
    let mut target = renderer.target(scene.camera.size, None);
    let pending = renderer.draw(&mut target, scene, Passes::of(quality, false));
    Ok(pending.ok_or(GpuError::Lost)?.wait()?.to_image())
}
