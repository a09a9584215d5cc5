//! FFmpeg's hardware devices, and frames in their memory.

use std::{
    ffi::{CString, c_int, c_void},
    path::Path,
    ptr,
};

use ffmpeg_next::{Dictionary, Error, codec::Context, encoder, ffi, format::Pixel, frame};
use protocol::Size;

use super::ffmpeg::{AvResult, check};

/// VA-API cannot add to a pool of surfaces later.
const VAAPI_SURFACES: c_int = 4;

/// The safe wrapper has another name for it with FFmpeg 4.4.
pub(crate) fn vaapi_format() -> Pixel {
    ffi::AVPixelFormat::AV_PIX_FMT_VAAPI.into()
}

/// A counted reference to one of FFmpeg's objects.
#[derive(Debug)]
struct BufferRef {
    raw: *mut ffi::AVBufferRef,
}

// SAFETY: the count is atomic, and FFmpeg's device and frames contexts may be used from any thread
// once they are initialised.
unsafe impl Send for BufferRef {}
// SAFETY: as above.
unsafe impl Sync for BufferRef {}

impl BufferRef {
    fn new(raw: *mut ffi::AVBufferRef) -> AvResult<Self> {
        let no_memory = Error::Other { errno: ffmpeg_next::error::ENOMEM };
        if raw.is_null() { Err(no_memory) } else { Ok(Self { raw }) }
    }

    /// One more count, for FFmpeg to own.
    fn share(&self) -> *mut ffi::AVBufferRef {
        // SAFETY: the reference is live.
        unsafe { ffi::av_buffer_ref(self.raw) }
    }
}

impl Drop for BufferRef {
    fn drop(&mut self) {
        // SAFETY: this owns one count.
        unsafe { ffi::av_buffer_unref(&mut self.raw) };
    }
}

#[derive(Debug)]
pub(crate) struct HwDevice(BufferRef);

impl HwDevice {
    pub(super) fn cuda(ordinal: i32) -> AvResult<Self> {
        let name = ordinal.to_string();
        Self::open(ffi::AVHWDeviceType::AV_HWDEVICE_TYPE_CUDA, name.as_bytes(), Dictionary::new())
    }

    pub(crate) fn vaapi(render_node: &Path) -> AvResult<Self> {
        let name = render_node.as_os_str().as_encoded_bytes();
        Self::open(ffi::AVHWDeviceType::AV_HWDEVICE_TYPE_VAAPI, name, Dictionary::new())
    }

    pub(crate) fn quick_sync(render_node: &Path) -> AvResult<Self> {
        let mut options = Dictionary::new();
        options.set("child_device", &render_node.to_string_lossy());
        Self::open(ffi::AVHWDeviceType::AV_HWDEVICE_TYPE_QSV, b"hw_any", options)
    }

    fn open(kind: ffi::AVHWDeviceType, name: &[u8], options: Dictionary) -> AvResult<Self> {
        let name = CString::new(name).map_err(|_| Error::InvalidData)?;
        let mut device = ptr::null_mut();
        // SAFETY: FFmpeg only reads the name and the dictionary.
        check(unsafe {
            ffi::av_hwdevice_ctx_create(&mut device, kind, name.as_ptr(), options.as_mut_ptr(), 0)
        })?;
        BufferRef::new(device).map(Self)
    }

    /// The `CUcontext`.
    ///
    /// # Safety
    ///
    /// The device must be from [`HwDevice::cuda`].
    pub(super) unsafe fn cuda_context(&self) -> *mut c_void {
        // SAFETY: the data is an `AVHWDeviceContext`, whose `hwctx` for CUDA begins with the context.
        unsafe { *(*(*self.0.raw).data.cast::<ffi::AVHWDeviceContext>()).hwctx.cast() }
    }

    /// A pool of NV12 frames on this device, whose own pixel format is `format`.
    pub(crate) fn frames(&self, format: Pixel, size: Size) -> AvResult<HwFrames> {
        // SAFETY: the device is live, and a frames reference's data is an `AVHWFramesContext`.
        unsafe {
            let frames = BufferRef::new(ffi::av_hwframe_ctx_alloc(self.0.raw))?;
            let pool = &mut *(*frames.raw).data.cast::<ffi::AVHWFramesContext>();
            pool.format = format.into();
            pool.sw_format = Pixel::NV12.into();
            pool.width = size.width as c_int;
            pool.height = size.height as c_int;
            pool.initial_pool_size = if format == vaapi_format() { VAAPI_SURFACES } else { 0 };
            check(ffi::av_hwframe_ctx_init(frames.raw))?;
            Ok(HwFrames { frames, format })
        }
    }

    /// For an encoder that takes frames in system memory, and uploads them itself.
    pub(crate) fn attach(&self, encoder: &mut Context) {
        // SAFETY: the context is live, and frees the count that it is given.
        unsafe { (*encoder.as_mut_ptr()).hw_device_ctx = self.0.share() };
    }
}

pub(crate) struct HwFrames {
    frames: BufferRef,
    format: Pixel,
}

impl HwFrames {
    /// Makes an encoder take frames like these.
    pub(crate) fn attach(&self, encoder: &mut encoder::video::Video) {
        encoder.set_format(self.format);
        // SAFETY: the context is live, and frees the count that it is given.
        unsafe { (*encoder.as_mut_ptr()).hw_frames_ctx = self.frames.share() };
    }

    /// A frame whose planes are at `address` on the device. The CPU never dereferences it.
    pub(crate) fn wrap(&self, address: u64, size: Size, stride: u32) -> AvResult<frame::Video> {
        let mut frame = frame::Video::empty();
        frame.set_format(self.format);
        frame.set_width(size.width);
        frame.set_height(size.height);
        let chroma = address + u64::from(stride) * u64::from(size.height);
        // SAFETY: these are plain fields of a live frame, which frees the counts that it is given.
        unsafe {
            let raw = &mut *frame.as_mut_ptr();
            // FFmpeg would copy a frame that has no counted buffer.
            raw.buf[0] = BufferRef::new(ffi::av_buffer_alloc(1))?.share();
            raw.hw_frames_ctx = self.frames.share();
            raw.data[..2].copy_from_slice(&[address as *mut u8, chroma as *mut u8]);
            raw.linesize[..2].fill(stride as c_int);
        }
        Ok(frame)
    }
}

/// Copies a frame into the pool of an encoder that has one.
pub(crate) fn upload(encoder: &Context, frame: &frame::Video) -> AvResult<Option<frame::Video>> {
    // SAFETY: the pool is checked for null, and both frames are live.
    unsafe {
        let Some(pool) = (*encoder.as_ptr()).hw_frames_ctx.as_mut() else { return Ok(None) };
        let mut surface = frame::Video::empty();
        check(ffi::av_hwframe_get_buffer(pool, surface.as_mut_ptr(), 0))?;
        check(ffi::av_hwframe_transfer_data(surface.as_mut_ptr(), frame.as_ptr(), 0))?;
        check(ffi::av_frame_copy_props(surface.as_mut_ptr(), frame.as_ptr()))?;
        Ok(Some(surface))
    }
}

/// Copies a device's frame into one in system memory, which is NV12 and of the same size.
pub(crate) fn download(surface: &frame::Video, into: &mut frame::Video) -> AvResult<()> {
    // SAFETY: both frames are live.
    check(unsafe { ffi::av_hwframe_transfer_data(into.as_mut_ptr(), surface.as_ptr(), 0) })
}
