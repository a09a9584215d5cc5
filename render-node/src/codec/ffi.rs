//! The calls into FFmpeg, and into the driver beneath it, that need `unsafe`.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::Path,
    ptr,
    sync::{Once, OnceLock},
};

use ffmpeg_next::{Dictionary, Error, codec::Context, encoder, ffi, format, frame};

use crate::{Region, Size};

#[cfg(target_arch = "x86_64")]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type Arguments = ffi::va_list;

thread_local! {
    static COMPLAINT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Readies FFmpeg, and forgets what it has complained of on this thread.
pub(super) fn prepare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        ffmpeg_next::error::register_all();
        // SAFETY: `listen` has the signature that FFmpeg calls, and may run on any thread.
        unsafe { ffi::av_log_set_callback(Some(listen)) }
    });
    take_complaint();
}

/// The first error that FFmpeg logged on this thread. Its return codes say far less.
pub(super) fn take_complaint() -> Option<String> {
    COMPLAINT.take()
}

unsafe extern "C" fn listen(
    source: *mut c_void,
    level: c_int,
    format: *const c_char,
    arguments: Arguments,
) {
    if level > ffi::AV_LOG_ERROR {
        return;
    }
    let mut line = [0_u8; 256];
    // SAFETY: the arguments are FFmpeg's own, and it writes no more than the length that it is given.
    unsafe {
        ffi::av_log_format_line2(
            source,
            level,
            format,
            arguments,
            line.as_mut_ptr().cast(),
            line.len() as c_int,
            &mut 0,
        )
    };
    let text = CStr::from_bytes_until_nul(&line).unwrap_or_default().to_string_lossy();
    let text = text.trim().trim_end_matches('.');
    if !text.is_empty() {
        _ = COMPLAINT.try_with(|complaint| {
            _ = complaint.borrow_mut().get_or_insert_with(|| text.to_owned())
        });
    }
}

fn check(code: c_int) -> Result<(), Error> {
    if code < 0 { Err(Error::from(code)) } else { Ok(()) }
}

/// Opens an encoder, and also returns the names of the options that it did not know.
pub(super) fn open(
    mut settings: encoder::video::Video,
    options: Dictionary,
) -> Result<(encoder::Video, Vec<String>), Error> {
    // SAFETY: the context was made for its codec. FFmpeg replaces the dictionary with what it left
    // unused, and that is owned again at once.
    let (code, unused) = unsafe {
        let mut options = options.disown();
        (
            ffi::avcodec_open2(settings.as_mut_ptr(), ptr::null(), &mut options),
            Dictionary::own(options),
        )
    };
    check(code)?;
    Ok((
        encoder::video::Encoder(settings),
        unused.iter().map(|(name, _)| name.to_owned()).collect(),
    ))
}

pub(super) fn set_rate_buffer(context: &mut Context, bits: u32) {
    // SAFETY: a plain field of a live context.
    unsafe { (*context.as_mut_ptr()).rc_buffer_size = bits as c_int };
}

/// Copies the frame's pixels first if an encoder still refers to them.
pub(super) fn make_writable(frame: &mut frame::Video) -> Result<(), Error> {
    // SAFETY: the frame is live and has reference-counted buffers.
    check(unsafe { ffi::av_frame_make_writable(frame.as_mut_ptr()) })
}

/// Each of a writable frame's planes, with its stride.
pub(super) fn planes_mut(frame: &mut frame::Video) -> Vec<(&mut [u8], usize)> {
    let planes = (0..frame.planes())
        .map(|plane| (ptr::from_mut(frame.data_mut(plane)), frame.stride(plane)));
    // SAFETY: the planes do not overlap, and each borrow lasts no longer than the frame's.
    planes.map(|(bytes, stride)| (unsafe { &mut *bytes }, stride)).collect()
}

/// Makes a scaler turn full-range RGB into limited-range BT.709, and not its default of BT.601.
pub(super) fn use_bt709(scaler: &mut ffmpeg_next::software::scaling::Context) {
    const UNCHANGED: c_int = 1 << 16;
    // SAFETY: the scaler is live, and the table is one of FFmpeg's constants.
    unsafe {
        let table = ffi::sws_getCoefficients(ffi::SWS_CS_ITU709);
        ffi::sws_setColorspaceDetails(
            scaler.as_mut_ptr(),
            table,
            1,
            table,
            0,
            0,
            UNCHANGED,
            UNCHANGED,
        );
    }
}

/// A counted reference to one of FFmpeg's objects.
struct Reference(*mut ffi::AVBufferRef);

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: this owns one count, or is null, which FFmpeg ignores.
        unsafe { ffi::av_buffer_unref(&mut self.0) };
    }
}

/// Gives an encoder a pool of VA-API surfaces on the device at `path`, or on the default one.
pub(super) fn attach_vaapi_frames(
    context: &mut Context,
    path: Option<&Path>,
    size: Size,
) -> Result<(), Error> {
    let path = path.and_then(|path| CString::new(path.as_os_str().as_encoded_bytes()).ok());
    let (mut device, kind) =
        (Reference(ptr::null_mut()), ffi::AVHWDeviceType::AV_HWDEVICE_TYPE_VAAPI);
    // SAFETY: each pointer is checked before it is followed. A frames reference's data is an
    // `AVHWFramesContext`, and the codec's context frees the count that it is given.
    unsafe {
        check(ffi::av_hwdevice_ctx_create(
            &mut device.0,
            kind,
            path.as_deref().map_or(ptr::null(), CStr::as_ptr),
            ptr::null_mut(),
            0,
        ))?;
        let frames = Reference(ffi::av_hwframe_ctx_alloc(device.0));
        let pool =
            &mut *frames.0.as_ref().ok_or(Error::Unknown)?.data.cast::<ffi::AVHWFramesContext>();
        (pool.format, pool.sw_format) = (format::Pixel::VAAPI.into(), format::Pixel::NV12.into());
        (pool.width, pool.height, pool.initial_pool_size) =
            (size.width as c_int, size.height as c_int, 4);
        check(ffi::av_hwframe_ctx_init(frames.0))?;
        (*context.as_mut_ptr()).hw_frames_ctx = ffi::av_buffer_ref(frames.0);
    }
    Ok(())
}

/// Makes a Quick Sync encoder use the GPU at `path`.
pub(super) fn attach_quick_sync_device(context: &mut Context, path: &Path) -> Result<(), Error> {
    let (mut options, kind) = (Dictionary::new(), ffi::AVHWDeviceType::AV_HWDEVICE_TYPE_QSV);
    options.set("child_device", &path.to_string_lossy());
    // SAFETY: FFmpeg only reads the dictionary, and the codec's context frees the device.
    check(unsafe {
        let device = &raw mut (*context.as_mut_ptr()).hw_device_ctx;
        ffi::av_hwdevice_ctx_create(device, kind, c"hw_any".as_ptr(), options.as_mut_ptr(), 0)
    })
}

/// CUDA's number for the GPU at a PCI address, and its bytes of memory.
pub(super) fn cuda_device(pci_address: &str) -> Option<(c_int, u64)> {
    static CUDA: OnceLock<Option<libloading::Library>> = OnceLock::new();
    let address = CString::new(pci_address).ok().filter(|address| !address.is_empty())?;
    let (mut device, mut bytes) = (0, 0);
    // SAFETY: NVENC loads this library too, and it is never unloaded. The signatures are those of
    // `cuda.h`, in which a device's handle is its number.
    let statuses = unsafe {
        let cuda = CUDA.get_or_init(|| libloading::Library::new("libcuda.so.1").ok()).as_ref()?;
        let init = cuda.get::<unsafe extern "C" fn(u32) -> c_int>(b"cuInit").ok()?;
        let find = cuda
            .get::<unsafe extern "C" fn(*mut c_int, *const c_char) -> c_int>(
                b"cuDeviceGetByPCIBusId",
            )
            .ok()?;
        let memory = cuda
            .get::<unsafe extern "C" fn(*mut usize, c_int) -> c_int>(b"cuDeviceTotalMem_v2")
            .ok()?;
        [init(0), find(&mut device, address.as_ptr()), memory(&mut bytes, device)]
    };
    (statuses == [0; 3]).then_some((device, bytes as u64))
}

/// Replaces a frame's regions of interest.
pub(super) fn set_regions(frame: &mut frame::Video, regions: &[Region]) {
    /// Hundredths of the quantiser's range by which the most important region is finer.
    const FINER: f32 = 12.0;
    let kind = frame::side_data::Type::REGIONS_OF_INTEREST;
    frame.remove_side_data(kind);
    let bytes = regions.len() * size_of::<ffi::AVRegionOfInterest>();
    let Some(mut data) = (bytes > 0).then(|| frame.new_side_data(kind, bytes)).flatten() else {
        return;
    };
    for (index, Region { min, max, importance }) in regions.iter().enumerate() {
        let region = ffi::AVRegionOfInterest {
            self_size: size_of::<ffi::AVRegionOfInterest>() as u32,
            left: min[0] as c_int,
            top: min[1] as c_int,
            right: max[0] as c_int,
            bottom: max[1] as c_int,
            qoffset: ffi::AVRational { num: (-importance * FINER) as c_int, den: 100 },
        };
        // SAFETY: the side data was just made with room for every region, and FFmpeg aligns it.
        unsafe {
            (*data.as_mut_ptr()).data.cast::<ffi::AVRegionOfInterest>().add(index).write(region)
        };
    }
}

/// Copies a frame into a surface from the pool that [`attach_vaapi_frames`] made.
pub(super) fn upload(context: &Context, frame: &frame::Video) -> Result<frame::Video, Error> {
    let mut surface = frame::Video::empty();
    // SAFETY: the pool is checked for null, and both frames are live.
    unsafe {
        let pool = (*context.as_ptr()).hw_frames_ctx.as_mut().ok_or(Error::Unknown)?;
        check(ffi::av_hwframe_get_buffer(pool, surface.as_mut_ptr(), 0))?;
        check(ffi::av_hwframe_transfer_data(surface.as_mut_ptr(), frame.as_ptr(), 0))?;
        check(ffi::av_frame_copy_props(surface.as_mut_ptr(), frame.as_ptr()))?;
    }
    Ok(surface)
}

/// Says what a stream holds, for one that is copied and not encoded.
pub(super) fn describe_stream(
    stream: &mut format::stream::StreamMut,
    codec: ffmpeg_next::codec::Id,
    size: Size,
) {
    // SAFETY: a new stream always has its parameters, and these are plain fields.
    let parameters = unsafe { &mut *(*stream.as_mut_ptr()).codecpar };
    (parameters.codec_type, parameters.codec_id) =
        (ffi::AVMediaType::AVMEDIA_TYPE_VIDEO, codec.into());
    (parameters.width, parameters.height) = (size.width as c_int, size.height as c_int);
}
