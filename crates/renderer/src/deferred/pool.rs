//! A buffer on the device that is handed out in blocks, and grows.

use std::{marker::PhantomData, ops::Range, sync::Arc};

use bytemuck::Pod;
use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use wgpu::{Buffer, BufferUsages};

use crate::Gpu;

const FIRST_CAPACITY: u32 = 4096;

/// Every so many batches: the last batch whose leftovers a full cache may drop. Every view has drawn
/// since, so nothing in use is lost, however much that is.
pub(super) fn idle_cutoff(batch: u64) -> Option<u64> {
    const IDLE_BATCHES: u64 = 512;
    batch.checked_sub(IDLE_BATCHES).filter(|_| batch.is_multiple_of(IDLE_BATCHES))
}

type Returned = Arc<Mutex<Vec<Range<u32>>>>;

pub(super) struct Pool<T> {
    gpu: Gpu,
    /// It is another one once the pool has grown.
    pub(super) buffer: Buffer,
    allocator: RangeAllocator<u32>,
    returned: Returned,
    item: PhantomData<T>,
}

/// Positions in a [`Pool`], which are free again in the batch after this is dropped.
pub(super) struct Block {
    pub(super) range: Range<u32>,
    returned: Returned,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.returned.lock().extend(Some(self.range.clone()).filter(|range| !range.is_empty()));
    }
}

impl<T: Pod> Pool<T> {
    pub(super) fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            gpu: gpu.clone(),
            buffer: gpu.create_buffer(Self::bytes(FIRST_CAPACITY), usage),
            allocator: RangeAllocator::new(0..FIRST_CAPACITY),
            returned: Returned::default(),
            item: PhantomData,
        }
    }

    pub(super) fn begin_batch(&mut self) {
        self.returned.lock().drain(..).for_each(|range| self.allocator.free_range(range));
    }

    pub(super) fn add(&mut self, items: &[T]) -> Block {
        let block = self.allocate(items.len());
        self.write(&block, items);
        block
    }

    pub(super) fn write(&self, block: &Block, items: &[T]) {
        if !items.is_empty() {
            let offset = Self::bytes(block.range.start);
            self.gpu.queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(items));
        }
    }

    pub(super) fn allocate(&mut self, count: usize) -> Block {
        let range = loop {
            match (count > 0).then(|| self.allocator.allocate_range(count as u32)) {
                None => break 0..0,
                Some(Ok(range)) => break range,
                Some(Err(_)) => self.grow(count as u32),
            }
        };
        Block { range, returned: self.returned.clone() }
    }

    fn grow(&mut self, by: u32) {
        let capacity = self.allocator.initial_range().end;
        let capacity = capacity + by.max(capacity / 2);
        let larger = self.gpu.create_buffer(Self::bytes(capacity), self.buffer.usage());
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, self.buffer.size());
        self.gpu.queue.submit([encoder.finish()]);
        self.buffer = larger;
        self.allocator.grow_to(capacity);
    }

    fn bytes(count: u32) -> u64 {
        u64::from(count) * size_of::<T>() as u64
    }
}
