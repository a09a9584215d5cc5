//! `KHR_lights_punctual`.

use glam::Vec3;
use gltf::khr_lights_punctual::Kind;

use super::{meshes::NOT_FINITE, skeleton::NodeTree};
use crate::model::{Light, Spot, Sun};

/// The lumens in a watt, by which Blender exports.
const LUMINOUS_EFFICACY: f32 = 683.0;

/// Each is considered for every frame of a view that is near. A town has some hundreds.
const MAX_LIGHTS: usize = 4096;

/// The scene's point and spot lights, and its first directional one.
pub(crate) fn lights(tree: &NodeTree) -> Result<(Vec<Light>, Option<Sun>), String> {
    let mut lights = Vec::new();
    let mut sun = None;
    for ((node, _), matrix) in tree.nodes[..tree.shown].iter().zip(tree.matrices()) {
        let Some(light) = node.light() else { continue };
        let intensity =
            (Vec3::from(light.color()) * light.intensity() / LUMINOUS_EFFICACY).max(Vec3::ZERO);
        if !(intensity.is_finite() && matrix.is_finite()) {
            return Err(NOT_FINITE.to_owned());
        }
        let direction = matrix.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Y);
        let spot = match light.kind() {
            Kind::Directional => {
                sun.get_or_insert(Sun { towards: -direction, illuminance: intensity });
                continue;
            }
            Kind::Point => None,
            Kind::Spot { inner_cone_angle, outer_cone_angle } => {
                Some(Spot { direction, angles: [inner_cone_angle, outer_cone_angle] })
            }
        };
        let natural = Light::natural_range(intensity);
        let range = light.range().map_or(natural, |range| range.min(Light::MAX_RANGE));
        if range > 0.0 {
            lights.push(Light { position: matrix.translation.into(), intensity, range, spot });
        }
    }
    match lights.len() {
        ..=MAX_LIGHTS => Ok((lights, sun)),
        count => Err(format!("has {count} lights; a level or a model may have {MAX_LIGHTS}")),
    }
}
