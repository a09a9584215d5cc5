//! A picture on its way back from the GPU.

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use protocol::cost::GpuPass;
use wgpu::{Buffer, BufferAsyncError, CommandEncoder, SubmissionIndex, Texture};

use super::{Conversion, timer::PassTimer};
use crate::{CodecError, FrameSource, Gpu, GpuError, Size, YuvFrame};

/// Where a picture's rows lie in its read-back buffer: RGBA, or luma and then chroma.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    size: Size,
    conversion: Conversion,
    stride: u32,
}

impl Planes {
    pub(super) fn of(size: Size, conversion: Conversion) -> Self {
        let row_bytes = if conversion == Conversion::Shader { size.width } else { size.width * 4 };
        Self {
            size,
            conversion,
            stride: row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT),
        }
    }

    pub(super) fn bytes(self) -> u64 {
        self.first_plane_bytes() * if self.conversion == Conversion::Shader { 3 } else { 2 } / 2
    }

    fn first_plane_bytes(self) -> u64 {
        u64::from(self.stride) * u64::from(self.size.height)
    }

    pub(super) fn copy<'a>(
        self,
        encoder: &mut CommandEncoder,
        textures: impl IntoIterator<Item = &'a Texture>,
        buffer: &Buffer,
    ) {
        for (texture, offset) in textures.into_iter().zip([0, self.first_plane_bytes()]) {
            let layout = wgpu::TexelCopyBufferLayout {
                offset,
                bytes_per_row: Some(self.stride),
                rows_per_image: None,
            };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        }
    }
}

/// A picture that the GPU may still be drawing. Whoever reads it waits for it, so the thread that
/// draws never does.
pub struct Picture {
    gpu: Gpu,
    planes: Planes,
    buffer: Buffer,
    submission: Option<SubmissionIndex>,
    /// `None` once it has been waited for.
    mapping: Option<Receiver<Result<(), BufferAsyncError>>>,
    is_timed: bool,
    /// The processor time that posing its models took.
    pub(crate) animation_time: Duration,
    /// How long handing it over took, in which some drivers do much of the device's work.
    pub(crate) submit_time: Duration,
    /// The canvas's free buffers, which this one joins when it is dropped.
    home: Sender<Buffer>,
}

impl Picture {
    pub(super) fn new(
        gpu: &Gpu,
        planes: Planes,
        buffer: Buffer,
        submission: Option<SubmissionIndex>,
        home: Sender<Buffer>,
        (is_timed, animation_time, submit_time): (bool, Duration, Duration),
    ) -> Self {
        let (done, mapped) = bounded(1);
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = done.send(outcome));
        let mapping = Some(mapped);
        Self {
            gpu: gpu.clone(),
            planes,
            buffer,
            submission,
            mapping,
            is_timed,
            animation_time,
            submit_time,
            home,
        }
    }

    /// Waits for the picture, and gives the device's time for each pass if it was measured.
    pub fn gpu_ms(&mut self) -> Result<Option<[f32; GpuPass::COUNT]>, GpuError> {
        let bytes = self.wait()?;
        Ok(self.is_timed.then(|| PassTimer::read(&self.gpu, &bytes)))
    }

    /// The picture in RGB. It must not have been converted by a shader.
    pub fn into_image(mut self) -> Result<image::RgbImage, GpuError> {
        let Planes { size, stride, conversion } = self.planes;
        assert_ne!(conversion, Conversion::Shader, "only YUV was read back");
        let bytes = self.wait()?;
        Ok(image::RgbImage::from_fn(size.width, size.height, |x, y| {
            let pixel = &bytes[(y * stride + x * 4) as usize..];
            image::Rgb([pixel[0], pixel[1], pixel[2]])
        }))
    }

    fn wait(&mut self) -> Result<wgpu::BufferView, GpuError> {
        if let Some(mapping) = self.mapping.take() {
            // Another thread's poll can finish the mapping, and waiting for that one's call is brief.
            let wait =
                wgpu::PollType::Wait { submission_index: self.submission.clone(), timeout: None };
            self.gpu.device.poll(wait).map_err(|_| GpuError::Lost)?;
            mapping
                .recv_timeout(protocol::limits::PEER_TIMEOUT)
                .ok()
                .and_then(Result::ok)
                .ok_or(GpuError::Lost)?;
        }
        self.buffer
            .get_mapped_range(..)
            .ok()
            .filter(|_| !self.gpu.has_failed())
            .ok_or(GpuError::Lost)
    }
}

impl FrameSource for Picture {
    fn size(&self) -> Size {
        self.planes.size
    }

    fn write_to(mut self, frame: &mut YuvFrame) -> Result<(), CodecError> {
        let (bytes, stride) = (self.wait()?, self.planes.stride as usize);
        match self.planes.conversion {
            Conversion::Simd => frame.fill_from_rgba(&bytes, stride),
            Conversion::Swscale => frame.fill_from_rgba_with_swscale(&bytes, stride),
            Conversion::Shader => {
                frame.fill_from_nv12(
                    bytes.split_at(self.planes.first_plane_bytes() as usize),
                    stride,
                );
                Ok(())
            }
        }
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        self.buffer.unmap();
        // The canvas may be gone, and then so is the need for its buffer.
        _ = self.home.try_send(self.buffer.clone());
    }
}
