//! Timing a frame's passes on the graphics device.

use protocol::cost::GpuPass;
use wgpu::{Buffer, BufferUsages, CommandEncoder, Features, QuerySet};

use crate::Gpu;

/// A timestamp before the first pass, and one after each.
const MARKS: u32 = GpuPass::COUNT as u32 + 1;

/// On a software device each timestamp is a round of its threads, and a frame's add a twentieth to
/// its cost. So only one frame in this many is timed there.
const SOFTWARE_STRIDE: u32 = 8;

/// The timestamps ride at the end of the picture's read-back, so they cost no wait of their own.
pub(crate) struct PassTimer {
    queries: QuerySet,
    resolved: Buffer,
    stride: u32,
    frames: u32,
}

impl PassTimer {
    pub(crate) const BYTES: u64 = MARKS as u64 * wgpu::QUERY_SIZE as u64;

    /// `None` if the device has no timestamp queries.
    pub(crate) fn new(gpu: &Gpu) -> Option<Self> {
        let device = &gpu.device;
        device.features().contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS).then(|| Self {
            stride: if gpu.report().software { SOFTWARE_STRIDE } else { 1 },
            frames: 0,
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: MARKS,
            }),
            resolved: device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: Self::BYTES,
                usage: BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            }),
        })
    }

    /// Whether to time the next frame.
    pub(crate) fn is_due(&mut self) -> bool {
        self.frames = (self.frames + 1) % self.stride;
        self.frames == 1 % self.stride
    }

    pub(crate) fn begin(&self, encoder: &mut CommandEncoder, pass: GpuPass) {
        encoder.write_timestamp(&self.queries, pass as u32);
    }

    pub(crate) fn finish(&self, encoder: &mut CommandEncoder, read_back: &Buffer) {
        encoder.write_timestamp(&self.queries, MARKS - 1);
        encoder.resolve_query_set(&self.queries, 0..MARKS, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(
            &self.resolved,
            0,
            read_back,
            read_back.size() - Self::BYTES,
            Self::BYTES,
        );
    }

    /// Each pass's milliseconds, from a read-back that [`PassTimer::finish`] wrote to.
    pub(crate) fn read(gpu: &Gpu, read_back: &[u8]) -> [f32; GpuPass::COUNT] {
        let marks = read_back[read_back.len() - Self::BYTES as usize..].as_chunks().0;
        let ms_per_count = gpu.queue.get_timestamp_period() / 1e6;
        std::array::from_fn(|pass| {
            let [start, end] = [pass, pass + 1].map(|mark| u64::from_le_bytes(marks[mark]));
            end.saturating_sub(start) as f32 * ms_per_count
        })
    }
}
