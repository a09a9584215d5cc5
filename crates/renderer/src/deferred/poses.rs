//! Skeletons and clips on the device, and requests for poses, which `shaders/poses.wgsl` computes.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use content::model::{AnimationClip, Model, Pose, PoseLayer};
use glam::{Affine3A, Mat4, Vec3, Vec4};
use wgpu::{Buffer, BufferUsages};

use super::{
    geometry::is_skinned,
    pool::{Block, Pool},
};
use crate::{Gpu, assets::Assets};

/// In place of a position in any table.
pub(super) const NONE: u32 = u32::MAX;

/// Clips are sampled this often, and interpolated between.
const FRAMES_PER_SECOND: f32 = 60.0;

/// Transforms in one clip, which bounds a long one of many nodes at 12 MB.
const CLIP_TRANSFORMS: usize = 1 << 18;

/// These three mirror the shader's structs.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Transform {
    translation: Vec3,
    parent: u32,
    rotation: [f32; 4],
    scale: Vec3,
    is_upper_body: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Joint {
    rows: [Vec4; 3],
    node: u32,
    reach: f32,
    padding: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PoseRequest {
    is_requested: u32,
    palette: u32,
    rest: u32,
    nodes: u32,
    first_joint: u32,
    joints: u32,
    layer_count: u32,
    padding: u32,
    layers: [[u32; 2]; Pose::LAYERS],
}

/// A skeleton with its clips. Models that have the same are posed once for all.
struct Rig {
    model: Arc<Model>,
    rest: Block,
    first_joint: u32,
    /// Each clip's frames, once some pose has had it.
    clips: Vec<Option<Block>>,
}

/// Poses that are computed when a pass first shows them, and kept while this is.
pub(super) struct PoseBlock {
    pub(super) requests: Block,
    _palettes: Block,
}

pub(super) struct PoseStore {
    rigs: Vec<Rig>,
    /// For each skinned model, its position in `rigs`.
    rig_of: Vec<Option<usize>>,
    pub(super) transforms: Pool<Transform>,
    /// The sockets, and then each rig's joints.
    pub(super) joints: Buffer,
    pub(super) requests: Pool<PoseRequest>,
    pub(super) palettes: Pool<[Vec4; 3]>,
    /// One for each rig.
    at_rest: Option<PoseBlock>,
}

impl PoseStore {
    pub(super) fn new(gpu: &Gpu, assets: &Assets) -> Self {
        let sockets = assets.sockets.iter().map(|socket| Joint {
            reach: assets.models[socket.holder].bounding_radius,
            ..Joint::of(socket.joint, socket.matrix)
        });
        let mut joints: Vec<_> = sockets.chain([Joint::zeroed()]).collect();
        let mut transforms = Pool::new(gpu, BufferUsages::STORAGE);
        let mut rigs: Vec<Rig> = Vec::new();
        let mut add_rig = |model: &Arc<Model>| {
            let is_alike =
                |rig: &Rig| rig.model.skeleton == model.skeleton && rig.model.clips == model.clips;
            rigs.iter().position(is_alike).unwrap_or_else(|| {
                rigs.push(Rig {
                    model: model.clone(),
                    rest: transforms.add(&frame(model, None)),
                    first_joint: joints.len() as u32,
                    clips: model.clips.iter().map(|_| None).collect(),
                });
                joints.extend(
                    model.skeleton.joints.iter().map(|(node, matrix)| Joint::of(*node, *matrix)),
                );
                rigs.len() - 1
            })
        };
        let is_holder = |index: usize| assets.sockets.iter().any(|socket| socket.holder == index);
        let models = assets.models.iter().enumerate();
        let rig_of = models
            .map(|(index, model)| (is_skinned(model) || is_holder(index)).then(|| add_rig(model)))
            .collect();
        let mut store = Self {
            rigs,
            rig_of,
            transforms,
            joints: gpu.create_buffer_with(&joints, BufferUsages::STORAGE),
            requests: Pool::new(gpu, BufferUsages::STORAGE),
            palettes: Pool::new(gpu, BufferUsages::STORAGE),
            at_rest: None,
        };
        let at_rest: Vec<_> = (0..store.rigs.len()).map(|rig| (rig, Pose::REST)).collect();
        store.at_rest = Some(store.add(&at_rest));
        store
    }

    pub(super) fn begin_batch(&mut self) {
        self.requests.begin_batch();
        self.palettes.begin_batch();
    }

    #[inline]
    pub(super) fn rig_of(&self, model: usize) -> Option<usize> {
        self.rig_of[model]
    }

    /// The request for a model at rest, or [`NONE`] for a rigid one.
    #[inline]
    pub(super) fn at_rest(&self, model: usize) -> u32 {
        let first = self.at_rest.as_ref().map_or(0, |poses| poses.requests.range.start);
        self.rig_of[model].map_or(NONE, |rig| first + rig as u32)
    }

    /// A request for each rig in its pose.
    pub(super) fn add(&mut self, poses: &[(usize, Pose)]) -> PoseBlock {
        let joints = poses.iter().map(|(rig, _)| self.rigs[*rig].model.skeleton.joints.len());
        let palettes = self.palettes.allocate(joints.sum());
        let mut palette = palettes.range.start;
        let requests = poses.iter().map(|&(rig, pose)| {
            let rig = &mut self.rigs[rig];
            let mut request = PoseRequest {
                palette,
                rest: rig.rest.range.start,
                nodes: rig.rest.range.len() as u32,
                first_joint: rig.first_joint,
                joints: rig.model.skeleton.joints.len() as u32,
                ..PoseRequest::zeroed()
            };
            for (slot, layer) in request.layers.iter_mut().zip(pose.used_layers()) {
                *slot = rig.pack(layer, &mut self.transforms);
                request.layer_count += 1;
            }
            palette += request.joints;
            request
        });
        let requests: Vec<_> = requests.collect();
        PoseBlock { requests: self.requests.add(&requests), _palettes: palettes }
    }
}

impl Rig {
    fn pack(&mut self, layer: PoseLayer, transforms: &mut Pool<Transform>) -> [u32; 2] {
        let model = &self.model;
        let clip = &model.clips[usize::from(layer.clip)];
        let nodes = model.skeleton.nodes.len();
        let frames = self.clips[usize::from(layer.clip)].get_or_insert_with(|| {
            let steps = ((clip.seconds * FRAMES_PER_SECOND).round() as usize)
                .clamp(1, CLIP_TRANSFORMS / nodes);
            let at =
                |step: usize| frame(model, Some((clip, clip.seconds * step as f32 / steps as f32)));
            transforms.add(&(0..=steps).flat_map(at).collect::<Vec<_>>())
        });
        let steps = (frames.range.len() / nodes - 1) as u32;
        let position = f32::from(layer.progress) / f32::from(u16::MAX) * steps as f32;
        let step = (position as u32).min(steps - 1);
        let [low, high] = (((position - step as f32) * f32::from(u16::MAX)) as u16).to_le_bytes();
        let [lower, upper] = layer.weights;
        [frames.range.start + step * nodes as u32, u32::from_le_bytes([low, high, lower, upper])]
    }
}

fn frame(model: &Model, moment: Option<(&AnimationClip, f32)>) -> Vec<Transform> {
    let sampled = model.skeleton.sample(moment).into_iter().zip(&model.skeleton.nodes);
    let transforms = sampled.map(|(transform, node)| Transform {
        translation: transform.translation,
        parent: node.parent.map_or(NONE, |parent| parent as u32),
        rotation: transform.rotation.to_array(),
        scale: transform.scale,
        is_upper_body: node.is_upper_body.into(),
    });
    transforms.collect()
}

impl Joint {
    fn of(node: usize, matrix: Affine3A) -> Self {
        let rows = [0, 1, 2].map(|row| Mat4::from(matrix).row(row));
        Self { rows, node: node as u32, ..Self::zeroed() }
    }
}
