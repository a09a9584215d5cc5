//! Timing a frame's passes on the graphics device.

use protocol::cost::GpuPass;
use wgpu::{Buffer, BufferUsages, CommandEncoder, Features, QuerySet};

use crate::Gpu;

/// A timestamp before the first pass, and one after each.
const TIMESTAMPS: u32 = GpuPass::COUNT as u32 + 1;

/// On a software device each timestamp synchronises its threads, and timing a frame adds a
/// twentieth to its cost. So only one frame in this many is timed there.
const SOFTWARE_INTERVAL: u32 = 8;

/// The timestamps are appended to the picture's read-back, so they cost no wait of their own.
pub(crate) struct PassTimer {
    queries: QuerySet,
    resolved: Buffer,
    interval: u32,
    frames: u32,
}

impl PassTimer {
    pub(crate) const BYTES: u64 = TIMESTAMPS as u64 * wgpu::QUERY_SIZE as u64;

    /// `None` if the device has no timestamp queries.
    pub(crate) fn new(gpu: &Gpu) -> Option<Self> {
        let device = &gpu.device;
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        device.features().contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS).then(|| Self {
            interval: if gpu.report().software { SOFTWARE_INTERVAL } else { 1 },
            frames: 0,
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: TIMESTAMPS,
            }),
            resolved: gpu.create_buffer(Self::BYTES, usage),
        })
    }

    /// Whether to time the next frame.
    pub(crate) fn is_due(&mut self) -> bool {
        self.frames = (self.frames + 1) % self.interval;
        self.frames == 1 % self.interval
    }

    pub(crate) fn begin(&self, encoder: &mut CommandEncoder, pass: GpuPass) {
        encoder.write_timestamp(&self.queries, pass as u32);
    }

    pub(crate) fn finish(&self, encoder: &mut CommandEncoder, read_back: &Buffer) {
        encoder.write_timestamp(&self.queries, TIMESTAMPS - 1);
        encoder.resolve_query_set(&self.queries, 0..TIMESTAMPS, &self.resolved, 0);
        let offset = read_back.size() - Self::BYTES;
        encoder.copy_buffer_to_buffer(&self.resolved, 0, read_back, offset, Self::BYTES);
    }

    /// Each pass's milliseconds, from a read-back that [`PassTimer::finish`] wrote to.
    pub(crate) fn read(gpu: &Gpu, read_back: &[u8]) -> [f32; GpuPass::COUNT] {
        let (ticks, _) = read_back[read_back.len() - Self::BYTES as usize..].as_chunks();
        let ms_per_tick = gpu.queue.get_timestamp_period() / 1e6;
        std::array::from_fn(|pass| {
            let [start, end] = [pass, pass + 1].map(|index| u64::from_le_bytes(ticks[index]));
            end.saturating_sub(start) as f32 * ms_per_tick
        })
    }
}
