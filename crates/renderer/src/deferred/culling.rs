//! What each pass may draw, for `shaders/culling.wgsl`, which culls for a whole batch at once.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder, util::DrawIndexedIndirectArgs};

use super::{
    frustum::Frustum,
    geometry::{Geometry, GeometryStore},
    poses::{NONE, PoseStore},
};
use crate::{
    Gpu,
    bind_groups::{
        BindGroupKind,
        Binding::{Storage, WritableStorage as Writable},
        CachedBindGroup,
    },
    dynamic_buffers::{DynamicBuffer, ScratchBuffer},
    pipelines::{BufferLayout, ComputeSpec, per_instance},
    scene::Crowd,
};

/// Instances in a workgroup.
const RUN: u32 = 64;

/// Runs in one batch: a million and a half instances, whose scratch fits any device's binding.
const MOST_RUNS: u32 = 24_576;

/// Workgroups that share the poses between them.
const POSE_GROUPS: u32 = 512;

/// The sizes of the shader's structs.
const VISIBLE_BYTES: usize = 64;
const VERDICT_BYTES: usize = 16;
const COUNTER_BYTES: usize = 8;
pub(super) const COMMAND_BYTES: usize = size_of::<DrawIndexedIndirectArgs>();

pub(super) const VISIBLE_LAYOUT: BufferLayout = per_instance(
    VISIBLE_BYTES,
    &wgpu::vertex_attr_array![6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Uint32x2],
);

const GROUP: BindGroupKind = &[
    Storage, Storage, Storage, Storage, Storage, Writable, Writable, Writable, Writable, Storage,
    Storage, Writable, Writable,
];

const fn step(entry: &'static str) -> ComputeSpec {
    let sources = &[include_str!("shaders/culling.wgsl"), include_str!("shaders/poses.wgsl")];
    ComputeSpec { sources, entry, groups: &[GROUP], variant: None }
}

/// How one pass looks at the scene.
#[derive(Clone, Copy, Default)]
pub(super) struct Viewer<'a> {
    pub(super) frustum: Frustum,
    pub(super) eye: Vec3,
    /// For a camera, whom it follows.
    pub(super) subject: Option<Vec3>,
    /// Metres, and metres for each metre from the eye: that a level of detail may stray, and the
    /// least radius of a prop that is drawn.
    pub(super) error: Vec2,
    pub(super) smallest: Vec2,
    pub(super) crowd: Option<&'a Crowd>,
}

/// It mirrors `Job` in the shader.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    planes: [Vec4; 6],
    eye: Vec3,
    ahead_seconds: f32,
    subject: Vec3,
    is_camera: u32,
    error: Vec2,
    smallest: Vec2,
    first_bucket: u32,
    buckets: u32,
    first_counter: u32,
    first_command: u32,
    replaced: [u32; Crowd::MOST_REPLACED],
}

/// What is left of some instances of a geometry once they have been culled.
pub(super) struct DrawList {
    pub(super) geometry: Arc<Geometry>,
    pub(super) first_command: u32,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    jobs: u32,
    runs: u32,
    counters: u32,
    commands: u32,
    most_buckets: u32,
}

pub(super) struct Culler {
    jobs: DynamicBuffer<Job>,
    /// Each is a job, its first instance and their count.
    runs: DynamicBuffer<[u32; 3]>,
    counters: ScratchBuffer,
    verdicts: ScratchBuffer,
    pub(super) visible: ScratchBuffer,
    pub(super) commands: ScratchBuffer,
    totals: Totals,
    cached_group: CachedBindGroup<Buffer>,
    /// From an upload until the batch has been culled.
    pending: Option<(BindGroup, Totals)>,
}

impl Culler {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let scratch = |usage| ScratchBuffer::new(gpu, BufferUsages::STORAGE | usage);
        Self {
            jobs: DynamicBuffer::new(gpu, BufferUsages::STORAGE),
            runs: DynamicBuffer::new(gpu, BufferUsages::STORAGE),
            counters: scratch(BufferUsages::empty()),
            verdicts: scratch(BufferUsages::empty()),
            visible: scratch(BufferUsages::VERTEX),
            commands: scratch(BufferUsages::INDIRECT),
            totals: Totals::default(),
            cached_group: CachedBindGroup::default(),
            pending: None,
        }
    }

    /// `None` without any instances. Those past a batch's limit are left out, the last first.
    pub(super) fn add(
        &mut self,
        geometry: &Arc<Geometry>,
        viewer: &Viewer,
        instances: impl IntoIterator<Item = Range<u32>>,
    ) -> Option<DrawList> {
        let job = self.jobs.len();
        let runs = instances.into_iter().flat_map(|range| {
            range
                .clone()
                .step_by(RUN as usize)
                .map(move |first| [job, first, RUN.min(range.end - first)])
        });
        let room = (MOST_RUNS - self.runs.len()) as usize;
        if self.runs.push(runs.take(room)).is_empty() {
            return None;
        }
        let mut replaced = [NONE; Crowd::MOST_REPLACED];
        let ids = viewer.crowd.into_iter().flat_map(|crowd| &crowd.replaced);
        replaced.iter_mut().zip(ids).for_each(|(slot, id)| *slot = *id);
        replaced.sort_unstable();
        let Totals { counters, commands, most_buckets, .. } = self.totals;
        self.jobs.push([Job {
            planes: viewer.frustum.0,
            eye: viewer.eye,
            ahead_seconds: viewer.crowd.map_or(0.0, |crowd| crowd.ahead_seconds),
            subject: viewer.subject.unwrap_or_default(),
            is_camera: viewer.subject.is_some().into(),
            error: viewer.error,
            smallest: viewer.smallest,
            first_bucket: geometry.draws.range.start,
            buckets: geometry.buckets,
            first_counter: counters,
            first_command: commands,
            replaced,
        }]);
        self.totals = Totals {
            jobs: self.jobs.len(),
            runs: self.runs.len(),
            counters: counters + geometry.buckets,
            commands: commands + geometry.commands(),
            most_buckets: most_buckets.max(geometry.buckets),
        };
        Some(DrawList { geometry: geometry.clone(), first_command: commands })
    }

    pub(super) fn upload(
        &mut self,
        gpu: &Gpu,
        instances: &Buffer,
        geometry: &GeometryStore,
        poses: &PoseStore,
    ) {
        let totals = std::mem::take(&mut self.totals);
        let lanes = (totals.runs * RUN) as usize;
        self.jobs.upload(gpu);
        self.runs.upload(gpu);
        self.counters.reserve(gpu, (totals.counters as usize + 1) * COUNTER_BYTES);
        self.verdicts.reserve(gpu, lanes * VERDICT_BYTES);
        self.visible.reserve(gpu, lanes * VISIBLE_BYTES);
        self.commands.reserve(gpu, totals.commands as usize * COMMAND_BYTES);
        let buffers = [
            instances,
            &geometry.meshes.buffer,
            &geometry.draws.buffer,
            self.jobs.buffer(),
            self.runs.buffer(),
            &self.counters.0,
            &self.verdicts.0,
            &self.visible.0,
            &self.commands.0,
            &poses.transforms.buffer,
            &poses.joints,
            &poses.requests.buffer,
            &poses.palettes.buffer,
        ];
        let bind = || gpu.bind(GROUP, buffers.map(Buffer::as_entire_binding));
        self.pending = (totals.jobs > 0).then(|| (self.cached_group.get(&buffers, bind), totals));
    }

    /// Only the first call after an upload has anything to do.
    pub(super) fn record(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let Some((group, totals)) = self.pending.take() else { return };
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &group, &[]);
        gpu.dispatch(&mut pass, step("cull"), [totals.runs, 1]);
        gpu.dispatch(&mut pass, step("pose"), [POSE_GROUPS, 1]);
        gpu.dispatch(&mut pass, step("allocate"), [totals.most_buckets.div_ceil(RUN), totals.jobs]);
        gpu.dispatch(&mut pass, step("scatter"), [totals.runs, 1]);
    }
}
