//! A picture in system memory: BT.709 YUV in the limited range.

use ffmpeg_next::{color, format::Pixel, frame, software::scaling};
use protocol::Size;
use yuv::{
    BufferStoreMut, YuvBiPlanarImageMut, YuvConversionMode, YuvPlanarImageMut, YuvRange,
    YuvStandardMatrix,
};

use crate::{
    CodecError, Frame, GpuFrame, Pixels, RgbConverter,
    error::Result,
    ffi::{ffmpeg, hwcontext},
};

/// A picture in NV12 or I420.
pub struct YuvFrame {
    pub(crate) frame: frame::Video,
    swscale: Option<Box<Swscale>>,
}

/// FFmpeg's scaler, and the RGBA frame that it reads.
struct Swscale {
    scaler: scaling::Context,
    source: frame::Video,
}

impl Swscale {
    fn new(output: Pixel, Size { width, height }: Size) -> Result<Self> {
        let flags = scaling::Flags::BILINEAR;
        let mut scaler =
            scaling::Context::get(Pixel::RGBA, width, height, output, width, height, flags)?;
        ffmpeg::use_bt709(&mut scaler);
        Ok(Self { scaler, source: frame::Video::new(Pixel::RGBA, width, height) })
    }
}

impl YuvFrame {
    /// In NV12.
    pub fn new(size: Size) -> Self {
        Self::of_format(Pixel::NV12, size)
    }

    pub(crate) fn of_format(format: Pixel, size: Size) -> Self {
        let mut frame = frame::Video::new(format, size.width, size.height);
        frame.set_color_space(color::Space::BT709);
        frame.set_color_range(color::Range::MPEG);
        Self::of(frame)
    }

    pub(crate) fn of(frame: frame::Video) -> Self {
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

    /// Of its brightness, against another picture of the same size.
    pub fn mean_squared_error(&self, other: &Self) -> f64 {
        let square = |(one, other): (&u8, &u8)| u32::from(one.abs_diff(*other)).pow(2);
        // The widest row's sum fits 32 bits, in which the compiler adds many at once.
        let row = |(one, other): (&[u8], &[u8])| one.iter().zip(other).map(square).sum::<u32>();
        let rows = self.luma_rows().zip(other.luma_rows()).map(row);
        rows.map(f64::from).sum::<f64>() / f64::from(self.size().pixels())
    }

    /// The colour at a pixel of a decoded frame.
    pub fn rgb(&self, x: u32, y: u32) -> [f32; 3] {
        let chroma = |plane| {
            let index = y as usize / 2 * self.frame.stride(plane) + x as usize / 2;
            (f32::from(self.frame.data(plane)[index]) - 128.0) * 255.0 / 224.0
        };
        let luma = (f32::from(self.luma(x, y)) - 16.0) * 255.0 / 219.0;
        let blue = chroma(1);
        let red = chroma(2);
        [luma + 1.5748 * red, luma - 0.1873 * blue - 0.4681 * red, luma + 1.8556 * blue]
    }

    /// The rows of every plane, without their padding.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        let width = self.frame.width() as usize;
        let is_planar = self.frame.format() != Pixel::NV12;
        (0..self.frame.planes()).flat_map(move |plane| {
            let bytes = if plane > 0 && is_planar { width / 2 } else { width };
            self.frame.data(plane).chunks(self.frame.stride(plane)).map(move |row| &row[..bytes])
        })
    }

    /// Takes the picture of a frame of the same size, reading it back if it is on the GPU.
    pub fn load(&mut self, frame: Frame) -> Result<()> {
        ffmpeg::make_writable(&mut self.frame)?;
        match frame {
            Frame::Gpu(frame) => self.download(frame),
            Frame::Cpu(_, Pixels::Rgba { bytes, stride, converter }) => match converter {
                RgbConverter::Simd => self.fill_from_rgba(bytes, stride),
                RgbConverter::Swscale => self.fill_with_swscale(bytes, stride),
            },
            Frame::Cpu(size, Pixels::Nv12 { bytes, stride }) => {
                let (luma, chroma) = bytes.split_at(stride * size.height as usize);
                self.fill_from_nv12(luma, chroma, stride);
                Ok(())
            }
        }
    }

    fn download(&mut self, frame: &GpuFrame) -> Result<()> {
        if self.frame.format() == Pixel::NV12 {
            return Ok(hwcontext::download(&frame.to_ffmpeg()?, &mut self.frame)?);
        }
        let mut nv12 = Self::new(self.size());
        nv12.download(frame)?;
        self.fill_from_nv12(nv12.frame.data(0), nv12.frame.data(1), nv12.frame.stride(0));
        Ok(())
    }

    fn fill_from_rgba(&mut self, rgba: &[u8], stride: usize) -> Result<()> {
        let Size { width, height } = self.size();
        let range = YuvRange::Limited;
        let matrix = YuvStandardMatrix::Bt709;
        let mode = YuvConversionMode::Balanced;
        let mut planes = ffmpeg::planes_mut(&mut self.frame)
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

    fn fill_with_swscale(&mut self, rgba: &[u8], stride: usize) -> Result<()> {
        let size = self.size();
        let swscale = match &mut self.swscale {
            Some(swscale) => swscale,
            empty => empty.insert(Box::new(Swscale::new(self.frame.format(), size)?)),
        };
        let Swscale { scaler, source } = &mut **swscale;
        copy_rows(rgba, stride, source, 0, size.width as usize * 4);
        Ok(scaler.run(source, &mut self.frame)?)
    }

    fn fill_from_nv12(&mut self, luma: &[u8], chroma: &[u8], stride: usize) {
        let width = self.frame.width() as usize;
        copy_rows(luma, stride, &mut self.frame, 0, width);
        if self.frame.format() == Pixel::NV12 {
            return copy_rows(chroma, stride, &mut self.frame, 1, width);
        }
        let chroma_planes = ffmpeg::planes_mut(&mut self.frame).into_iter().skip(1);
        for (offset, (plane, plane_stride)) in chroma_planes.enumerate() {
            for (to, from) in plane.chunks_mut(plane_stride).zip(chroma.chunks(stride)) {
                let samples = from[offset..width].iter().step_by(2);
                to.iter_mut().zip(samples).for_each(|(to, from)| *to = *from);
            }
        }
    }
}

/// The peak signal-to-noise ratio of a mean squared error. No error at all gives a finite 88.
pub fn psnr_db(mean_squared_error: f64) -> f64 {
    10.0 * (255.0 * 255.0 / mean_squared_error.max(1e-4)).log10()
}

/// Copies the first `length` bytes of each row into one of a frame's planes.
fn copy_rows(bytes: &[u8], stride: usize, frame: &mut frame::Video, plane: usize, length: usize) {
    let frame_stride = frame.stride(plane);
    for (to, from) in frame.data_mut(plane).chunks_mut(frame_stride).zip(bytes.chunks(stride)) {
        to[..length].copy_from_slice(&from[..length]);
    }
}
