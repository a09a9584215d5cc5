//! The Opus encoder of one audio stream.

use ffmpeg_next::{
    ChannelLayout, Dictionary, Packet, codec, encoder, format::Sample, format::sample::Type, frame,
};

use crate::{CodecError, ffi::ffmpeg};

const FORMAT: Sample = Sample::F32(Type::Packed);
const BITS_PER_SECOND: usize = 64_000;

pub struct OpusEncoder {
    encoder: encoder::Audio,
    samples: i64,
}

impl OpusEncoder {
    pub fn open(sample_rate: u32) -> Result<Self, CodecError> {
        ffmpeg::prepare();
        let codec = encoder::find_by_name("libopus").ok_or(CodecError::Missing)?;
        let mut audio = codec::Context::new_with_codec(codec).encoder().audio()?;
        audio.set_rate(sample_rate as i32);
        audio.set_time_base((1, sample_rate as i32));
        audio.set_format(FORMAT);
        audio.set_channel_layout(ChannelLayout::STEREO);
        audio.set_bit_rate(BITS_PER_SECOND);
        // Higher levels cost three times as much, for a difference that effects do not show.
        audio.set_compression(Some(1));
        let mut options = Dictionary::new();
        options.set("application", "lowdelay");
        Ok(Self { encoder: audio.open_with(options)?, samples: 0 })
    }

    /// Encodes 20 ms of left and right.
    pub fn encode(&mut self, block: &[[f32; 2]]) -> Result<Vec<u8>, CodecError> {
        let mut frame = frame::Audio::new(FORMAT, block.len(), ChannelLayout::STEREO);
        frame.set_rate(self.encoder.rate());
        frame.set_pts(Some(self.samples));
        self.samples += block.len() as i64;
        let bytes: &[u8] = bytemuck::cast_slice(block);
        frame.data_mut(0)[..bytes.len()].copy_from_slice(bytes);
        self.encoder.send_frame(&frame)?;
        let mut packet = Packet::empty();
        self.encoder.receive_packet(&mut packet)?;
        Ok(packet.data().unwrap_or_default().to_vec())
    }
}
