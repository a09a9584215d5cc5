//! Muxing an encoded stream into an MP4 file.

use std::{path::Path, time::Duration};

use ffmpeg_next::{Packet, Rational, codec, format, packet};
use protocol::Size;

use crate::{Codec, CodecError, EncodedFrame, ffi::ffmpeg};

const MICROSECONDS: Rational = Rational(1, 1_000_000);

/// Dropping it finishes the file.
pub struct Mp4Writer {
    output: format::context::Output,
    is_finished: bool,
}

impl Mp4Writer {
    /// A file for H.264.
    pub fn create(path: &Path, size: Size) -> Result<Self, CodecError> {
        Self::of(path, Codec::H264, size)
    }

    fn of(path: &Path, video: Codec, size: Size) -> Result<Self, CodecError> {
        ffmpeg::prepare();
        let mut output = format::output_as(path, "mp4")?;
        let mut stream = output.add_stream(codec::Id::None)?;
        ffmpeg::describe_stream(&mut stream, video.id(), size);
        stream.set_time_base((1, 90_000));
        output.write_header()?;
        Ok(Self { output, is_finished: false })
    }

    /// Adds a frame that is shown `at` some time into the file. The first must be a keyframe.
    pub fn write(&mut self, frame: &EncodedFrame, at: Duration) -> Result<(), CodecError> {
        let mut packet = Packet::copy(&frame.bytes);
        packet.set_pts(Some(at.as_micros() as i64));
        packet.set_dts(packet.pts());
        if frame.is_keyframe {
            packet.set_flags(packet::Flags::KEY);
        }
        let time_base = self.output.stream(0).map_or(MICROSECONDS, |stream| stream.time_base());
        packet.rescale_ts(MICROSECONDS, time_base);
        Ok(packet.write_interleaved(&mut self.output)?)
    }

    fn finish(&mut self) -> Result<(), CodecError> {
        if !std::mem::replace(&mut self.is_finished, true) {
            self.output.write_trailer()?;
        }
        Ok(())
    }
}

impl Drop for Mp4Writer {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::error!(%error, "a recording could not be finished");
        }
    }
}

/// An MP4 file at a constant frame rate.
pub struct ClipWriter {
    file: Mp4Writer,
    fps: u32,
    frames: u64,
}

impl ClipWriter {
    pub fn create(path: &Path, codec: Codec, size: Size, fps: u32) -> Result<Self, CodecError> {
        Ok(Self { file: Mp4Writer::of(path, codec, size)?, fps, frames: 0 })
    }

    pub fn write(&mut self, frame: &EncodedFrame) -> Result<(), CodecError> {
        self.frames += 1;
        self.file.write(frame, Duration::from_secs(self.frames - 1) / self.fps)
    }

    pub fn finish(mut self) -> Result<(), CodecError> {
        self.file.finish()
    }
}
