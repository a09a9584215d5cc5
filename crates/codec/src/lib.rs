//! Encoding and decoding through FFmpeg, and handing it frames that never leave the GPU.
//!
//! All of Realmcast's `unsafe` is here. This crate must never know of scenes, players or sockets.
//!
//! ```
//! use protocol::Size;
//! use realmcast_codec::{
//!     Codec, EncoderConfig, EncoderKind, Frame, Pixels, VideoDecoder, VideoEncoder, VideoFormat,
//! };
//!
//! let size = Size::new(320, 180);
//! let format = VideoFormat { size, fps: 60, bits_per_second: 1_000_000, regions: false };
//! let mut encoder = VideoEncoder::open(EncoderConfig::new(EncoderKind::X264), format)?;
//!
//! let grey = vec![128; 320 * 180 * 3 / 2];
//! encoder.load(Frame::Cpu(size, Pixels::Nv12 { bytes: &grey, stride: 320 }))?;
//! let encoded = encoder.encode(true)?.expect("no frame is held back");
//!
//! assert_eq!(VideoDecoder::open(Codec::H264)?.decode(&encoded.bytes)?.luma(9, 9), 128);
//! # Ok::<(), realmcast_codec::CodecError>(())
//! ```

mod audio_file;
mod config;
mod decoder;
mod device;
mod encoder;
mod error;
#[allow(unsafe_code, reason = "the boundary with FFmpeg, meshoptimizer, CUDA and Vulkan")]
mod ffi;
mod frame;
pub mod h264;
mod interop;
mod kind;
mod mp4;
mod options;
mod opus;
mod rate_control;
mod yuv;

pub use self::{
    audio_file::AudioDecoder,
    config::{EncoderConfig, VideoFormat},
    decoder::VideoDecoder,
    device::{EncoderDevice, EncoderGpu},
    encoder::{EncodedFrame, VideoEncoder},
    error::CodecError,
    ffi::{
        ffmpeg::RegionOfInterest,
        meshopt::{MeshoptFilter, MeshoptMode, decode_meshopt},
        vulkan::GpuIdentity,
    },
    frame::{Frame, Pixels, RgbConverter},
    interop::{GpuFrame, GpuFrameAllocator},
    kind::{Codec, EncoderApi, EncoderEffort, EncoderKind},
    mp4::{ClipWriter, Mp4Writer},
    opus::OpusEncoder,
    rate_control::RateControl,
    yuv::{YuvFrame, psnr_db},
};
