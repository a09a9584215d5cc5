//! An encoder's input: BT.709 YUV in the limited range.

use ffmpeg_next::{color, format::Pixel, frame, software::scaling};
use yuv::{
    BufferStoreMut, YuvBiPlanarImageMut, YuvConversionMode, YuvPlanarImageMut, YuvRange,
    YuvStandardMatrix,
};

use super::{CodecError, ffi};
use crate::Size;

/// Something that an encoder can take a picture from.
///
/// This is the encoder's only way in, so a source that keeps its frames on the GPU has one place
/// to be added.
pub trait FrameSource {
    fn size(&self) -> Size;
    fn write_to(self, frame: &mut YuvFrame) -> Result<(), CodecError>;
}

/// A picture in NV12 or I420.
pub struct YuvFrame {
    pub(super) frame: frame::Video,
    /// The scaler, and the RGBA frame that it reads.
    swscale: Option<Box<(scaling::Context, frame::Video)>>,
}

impl YuvFrame {
    pub(super) fn new(format: Pixel, size: Size) -> Self {
        let mut frame = frame::Video::new(format, size.width, size.height);
        frame.set_color_space(color::Space::BT709);
        frame.set_color_range(color::Range::MPEG);
        Self::of(frame)
    }

    pub(super) fn of(frame: frame::Video) -> Self {
        Self { frame, swscale: None }
    }

    pub fn size(&self) -> Size {
        Size::new(self.frame.width(), self.frame.height())
    }

    /// The brightness at a pixel.
    pub fn luma(&self, x: u32, y: u32) -> u8 {
        self.frame.data(0)[y as usize * self.frame.stride(0) + x as usize]
    }

    pub fn luma_rows(&self) -> impl Iterator<Item = &[u8]> {
        let rows = self.frame.data(0).chunks(self.frame.stride(0));
        rows.map(|row| &row[..self.frame.width() as usize])
    }

    /// The colour at a pixel of a decoded frame.
    pub fn rgb(&self, x: u32, y: u32) -> [f32; 3] {
        let chroma = |plane| {
            (f32::from(
                self.frame.data(plane)[y as usize / 2 * self.frame.stride(plane) + x as usize / 2],
            ) - 128.0)
                * 255.0
                / 224.0
        };
        let (luma, blue, red) =
            ((f32::from(self.luma(x, y)) - 16.0) * 255.0 / 219.0, chroma(1), chroma(2));
        [luma + 1.5748 * red, luma - 0.1873 * blue - 0.4681 * red, luma + 1.8556 * blue]
    }

    pub(crate) fn fill_from_rgba(&mut self, rgba: &[u8], stride: usize) -> Result<(), CodecError> {
        let Size { width, height } = self.size();
        let (range, matrix, mode) =
            (YuvRange::Limited, YuvStandardMatrix::Bt709, YuvConversionMode::Balanced);
        let mut planes = ffi::planes_mut(&mut self.frame)
            .into_iter()
            .map(|(bytes, stride)| (BufferStoreMut::Borrowed(bytes), stride as u32));
        let converted = match (planes.next(), planes.next(), planes.next()) {
            (Some((y_plane, y_stride)), Some((uv_plane, uv_stride)), None) => {
                let mut image =
                    YuvBiPlanarImageMut { y_plane, y_stride, uv_plane, uv_stride, width, height };
                yuv::rgba_to_yuv_nv12(&mut image, rgba, stride as u32, range, matrix, mode)
            }
            (Some((y_plane, y_stride)), Some((u_plane, u_stride)), Some((v_plane, v_stride))) => {
                let mut image = YuvPlanarImageMut {
                    y_plane,
                    y_stride,
                    u_plane,
                    u_stride,
                    v_plane,
                    v_stride,
                    width,
                    height,
                };
                yuv::rgba_to_yuv420(&mut image, rgba, stride as u32, range, matrix, mode)
            }
            _ => unreachable!("a YUV frame has two planes or three"),
        };
        converted.map_err(|error| CodecError::Ffmpeg(error.to_string()))
    }

    pub(crate) fn fill_from_rgba_with_swscale(
        &mut self,
        rgba: &[u8],
        stride: usize,
    ) -> Result<(), CodecError> {
        let Size { width, height } = self.size();
        let (scaler, source) = &mut **match &mut self.swscale {
            Some(swscale) => swscale,
            empty => {
                let mut scaler = scaling::Context::get(
                    Pixel::RGBA,
                    width,
                    height,
                    self.frame.format(),
                    width,
                    height,
                    scaling::Flags::BILINEAR,
                )?;
                ffi::use_bt709(&mut scaler);
                empty.insert(Box::new((scaler, frame::Video::new(Pixel::RGBA, width, height))))
            }
        };
        copy_rows((rgba, stride), source, 0, width as usize * 4);
        Ok(scaler.run(source, &mut self.frame)?)
    }

    pub(crate) fn fill_from_nv12(&mut self, (luma, chroma): (&[u8], &[u8]), stride: usize) {
        let width = self.frame.width() as usize;
        copy_rows((luma, stride), &mut self.frame, 0, width);
        if self.frame.format() == Pixel::NV12 {
            return copy_rows((chroma, stride), &mut self.frame, 1, width);
        }
        for (offset, (plane, plane_stride)) in
            ffi::planes_mut(&mut self.frame).into_iter().skip(1).enumerate()
        {
            for (to, from) in plane.chunks_mut(plane_stride).zip(chroma.chunks(stride)) {
                to.iter_mut()
                    .zip(from[offset..width].iter().step_by(2))
                    .for_each(|(to, from)| *to = *from);
            }
        }
    }
}

/// Copies a picture, so that one which was drawn once can go to several encoders.
impl FrameSource for &YuvFrame {
    fn size(&self) -> Size {
        YuvFrame::size(self)
    }

    fn write_to(self, to: &mut YuvFrame) -> Result<(), CodecError> {
        let width = self.frame.width() as usize;
        let plane = |index| (self.frame.data(index), self.frame.stride(index));
        copy_rows(plane(0), &mut to.frame, 0, width);
        // NV12 has its two chroma planes interleaved in one.
        let place = |frame: &frame::Video, chroma: usize| match frame.format() {
            Pixel::NV12 => (1, chroma, 2),
            _ => (1 + chroma, 0, 1),
        };
        for chroma in 0..2 {
            let ((from, from_first, from_step), (into, first, step)) =
                (place(&self.frame, chroma), place(&to.frame, chroma));
            let ((bytes, from_stride), stride) = (plane(from), to.frame.stride(into));
            for (row, from) in
                to.frame.data_mut(into).chunks_mut(stride).zip(bytes.chunks(from_stride))
            {
                let samples = from[from_first..].iter().step_by(from_step).take(width / 2);
                row[first..]
                    .iter_mut()
                    .step_by(step)
                    .zip(samples)
                    .for_each(|(to, from)| *to = *from);
            }
        }
        Ok(())
    }
}

fn copy_rows(
    (bytes, stride): (&[u8], usize),
    frame: &mut frame::Video,
    plane: usize,
    row_bytes: usize,
) {
    let frame_stride = frame.stride(plane);
    for (to, from) in frame.data_mut(plane).chunks_mut(frame_stride).zip(bytes.chunks(stride)) {
        to[..row_bytes].copy_from_slice(&from[..row_bytes]);
    }
}
