//! Decoding, to check what was encoded.

use ffmpeg_next::{Packet, codec, decoder, frame};

use crate::{Codec, CodecError, YuvFrame, ffi::ffmpeg};

pub struct VideoDecoder(decoder::Video);

impl VideoDecoder {
    pub fn open(codec: Codec) -> Result<Self, CodecError> {
        ffmpeg::prepare();
        let found = decoder::find(codec.id()).ok_or(CodecError::Missing)?;
        let mut context = codec::Context::new_with_codec(found);
        context.set_flags(codec::Flags::LOW_DELAY);
        Ok(Self(context.decoder().video()?))
    }

    /// Decodes one frame. One that needed error concealment counts as an error.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<YuvFrame, CodecError> {
        ffmpeg::prepare();
        self.0.send_packet(&Packet::copy(bytes))?;
        let mut frame = frame::Video::empty();
        self.0.receive_frame(&mut frame)?;
        if frame.is_corrupt() || frame.has_decode_errors() {
            return Err(ffmpeg_next::Error::InvalidData.into());
        }
        Ok(YuvFrame::of(frame))
    }
}
