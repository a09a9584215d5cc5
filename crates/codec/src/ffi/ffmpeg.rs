//! What FFmpeg's safe wrapper does not reach: its log, and some fields of its structures.

use std::{
    cell::RefCell,
    ffi::{CStr, c_char, c_int, c_void},
    ptr,
    sync::Once,
};

use ffmpeg_next::{Dictionary, Error, codec::Context, ffi, format::stream::StreamMut, frame};
use protocol::Size;

use crate::CodecError;

#[cfg(target_arch = "x86_64")]
type VaList = *mut ffi::__va_list_tag;
#[cfg(not(target_arch = "x86_64"))]
type VaList = ffi::va_list;

thread_local! {
    /// The first error that FFmpeg logged on this thread. Its return codes say far less.
    static LOGGED_ERROR: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Readies FFmpeg, and forgets the error that it has logged on this thread.
pub(crate) fn prepare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        ffmpeg_next::error::register_all();
        // SAFETY: `log_callback` has the signature that FFmpeg calls, and may run on any thread.
        unsafe { ffi::av_log_set_callback(Some(log_callback)) }
    });
    LOGGED_ERROR.take();
}

impl From<Error> for CodecError {
    fn from(error: Error) -> Self {
        Self::Ffmpeg(LOGGED_ERROR.take().unwrap_or_else(|| error.to_string()))
    }
}

unsafe extern "C" fn log_callback(
    source: *mut c_void,
    level: c_int,
    format: *const c_char,
    arguments: VaList,
) {
    if level > ffi::AV_LOG_ERROR {
        return;
    }
    let mut line = [0_u8; 256];
    let buffer = line.as_mut_ptr().cast::<c_char>();
    let length = line.len() as c_int;
    // SAFETY: the arguments are FFmpeg's own, and it writes no more than the length that it is given.
    unsafe { ffi::av_log_format_line2(source, level, format, arguments, buffer, length, &mut 0) };
    let text = CStr::from_bytes_until_nul(&line).unwrap_or_default().to_string_lossy();
    let text = text.trim().trim_end_matches('.');
    if !text.is_empty() {
        _ = LOGGED_ERROR.try_with(|first| _ = first.borrow_mut().get_or_insert(text.to_owned()));
    }
}

pub(super) type AvResult<T> = Result<T, Error>;

pub(super) fn check(code: c_int) -> AvResult<()> {
    if code < 0 { Err(Error::from(code)) } else { Ok(()) }
}

/// Sets an encoder's options, and returns the names of those that it does not know.
pub(crate) fn set_options(context: &mut Context, options: Dictionary) -> AvResult<Vec<String>> {
    // SAFETY: the context is live. FFmpeg replaces the dictionary with what it left unused, and that
    // is owned again at once.
    let (code, unused) = unsafe {
        let object = context.as_mut_ptr().cast();
        let mut options = options.disown();
        let code = ffi::av_opt_set_dict2(object, &mut options, ffi::AV_OPT_SEARCH_CHILDREN);
        (code, Dictionary::own(options))
    };
    check(code)?;
    Ok(unused.iter().map(|(name, _)| name.to_owned()).collect())
}

pub(crate) fn set_rate_buffer(context: &mut Context, bits: u32) {
    // SAFETY: a plain field of a live context.
    unsafe { (*context.as_mut_ptr()).rc_buffer_size = bits as c_int };
}

/// Copies the frame's pixels first if an encoder still refers to them.
pub(crate) fn make_writable(frame: &mut frame::Video) -> AvResult<()> {
    // SAFETY: the frame is live and has reference-counted buffers.
    check(unsafe { ffi::av_frame_make_writable(frame.as_mut_ptr()) })
}

/// Each of a writable frame's planes, with its stride.
pub(crate) fn planes_mut(frame: &mut frame::Video) -> Vec<(&mut [u8], usize)> {
    let planes = (0..frame.planes())
        .map(|plane| (ptr::from_mut(frame.data_mut(plane)), frame.stride(plane)));
    // SAFETY: the planes do not overlap, and each borrow lasts no longer than the frame's.
    planes.map(|(bytes, stride)| (unsafe { &mut *bytes }, stride)).collect()
}

/// Makes a scaler turn full-range RGB into limited-range BT.709, and not its default of BT.601.
pub(crate) fn use_bt709(scaler: &mut ffmpeg_next::software::scaling::Context) {
    const UNCHANGED: c_int = 1 << 16;
    // SAFETY: the scaler is live, and the table is one of FFmpeg's constants.
    unsafe {
        let table = ffi::sws_getCoefficients(ffi::SWS_CS_ITU709);
        let scaler = scaler.as_mut_ptr();
        ffi::sws_setColorspaceDetails(scaler, table, 1, table, 0, 0, UNCHANGED, UNCHANGED);
    }
}

/// A part of a picture that deserves more bits than the rest (ROI encoding).
#[derive(Clone, Copy, Debug)]
pub struct RegionOfInterest {
    /// In pixels from the top left.
    pub min: [u32; 2],
    pub max: [u32; 2],
    /// From 0 to 1.
    pub importance: f32,
}

/// Replaces a frame's regions of interest.
pub(crate) fn set_regions(frame: &mut frame::Video, regions: &[RegionOfInterest]) {
    /// Hundredths of the quantiser's range by which the most important region is finer.
    const FINER: f32 = 12.0;
    let kind = frame::side_data::Type::REGIONS_OF_INTEREST;
    frame.remove_side_data(kind);
    let bytes = regions.len() * size_of::<ffi::AVRegionOfInterest>();
    let Some(mut data) = (bytes > 0).then(|| frame.new_side_data(kind, bytes)).flatten() else {
        return;
    };
    for (index, RegionOfInterest { min, max, importance }) in regions.iter().enumerate() {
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

/// Says what a stream holds, for one that is copied and not encoded.
pub(crate) fn describe_stream(stream: &mut StreamMut, codec: ffmpeg_next::codec::Id, size: Size) {
    // SAFETY: a new stream always has its parameters, and these are plain fields.
    let parameters = unsafe { &mut *(*stream.as_mut_ptr()).codecpar };
    parameters.codec_type = ffi::AVMediaType::AVMEDIA_TYPE_VIDEO;
    parameters.codec_id = codec.into();
    parameters.width = size.width as c_int;
    parameters.height = size.height as c_int;
}
