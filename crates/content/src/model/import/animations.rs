//! glTF animations. Morph targets are left out.

use glam::{Vec3, Vec4};
use gltf::{
    accessor::{
        DataType::{F32, I8, I16, U8, U16},
        Dimensions,
    },
    animation::{Interpolation, Property as Target, util::ReadOutputs},
};

use super::{buffers::Buffers, tree::NodeTree};
use crate::model::skeleton::{AnimationClip, Channel, Easing, Property};

pub(super) fn clip(
    animation: &gltf::Animation,
    tree: &NodeTree,
    buffers: &Buffers,
) -> Result<AnimationClip, String> {
    let name =
        animation.name().map_or_else(|| format!("animation {}", animation.index()), str::to_owned);
    let mut channels = Vec::new();
    for channel in animation.channels() {
        let sampler = channel.sampler();
        let target = channel.target();
        let Some(node) = tree.positions[target.node().index()] else { continue };
        let property = match target.property() {
            Target::Translation => Property::Translation,
            Target::Scale => Property::Scale,
            Target::Rotation => Property::Rotation,
            Target::MorphTargetWeights => continue,
        };
        buffers.expect(Some(sampler.input()), &[Dimensions::Scalar], &[F32])?;
        let output = Some(sampler.output());
        match property {
            Property::Rotation => {
                buffers.expect(output, &[Dimensions::Vec4], &[F32, I8, U8, I16, U16])?
            }
            _ => buffers.expect(output, &[Dimensions::Vec3], &[F32])?,
        }
        let reader = channel.reader(|buffer| buffers.get(&buffer));
        let times: Vec<f32> = reader.read_inputs().into_iter().flatten().collect();
        let values: Vec<Vec4> = match reader.read_outputs() {
            Some(ReadOutputs::Translations(values) | ReadOutputs::Scales(values)) => {
                values.map(|value| Vec3::from(value).extend(0.0)).collect()
            }
            Some(ReadOutputs::Rotations(values)) => values.into_f32().map(Vec4::from).collect(),
            _ => Vec::new(),
        };
        let (easing, values_per_key) = match sampler.interpolation() {
            Interpolation::Step => (Easing::Step, 1),
            Interpolation::Linear => (Easing::Linear, 1),
            Interpolation::CubicSpline => (Easing::Spline, 3),
        };
        let finite = times.iter().all(|time| time.is_finite())
            && values.iter().all(|value| value.is_finite());
        if times.is_empty()
            || values.len() != times.len() * values_per_key
            || !times.is_sorted()
            || !finite
        {
            return Err(format!(
                "has keys in \"{name}\" that are missing, out of order or not finite"
            ));
        }
        channels.push(Channel { node, property, easing, times, values });
    }
    let seconds =
        channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
    Ok(AnimationClip { name, seconds, channels })
}
