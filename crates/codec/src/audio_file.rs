//! Decoding a sound file that is in memory, a little at a time.

use std::{io::Cursor, sync::Arc};

use ffmpeg_next::{
    ChannelLayout, Dictionary, Error, Packet, codec, decoder,
    format::{self, Sample, context::StreamIo, sample::Type},
    frame, media,
    software::resampling,
};

use crate::{CodecError, error::Result, ffi};

const OUTPUT: Sample = Sample::F32(Type::Packed);

/// More than a resampler holds back.
const SPARE_SAMPLES: usize = 1024;

/// Gives any file that FFmpeg decodes as stereo at one rate. Mono is the same in both ears.
pub struct AudioDecoder {
    input: format::context::Input,
    stream: usize,
    decoder: decoder::Audio,
    resampler: Option<resampling::Context>,
    rate: u32,
    has_ended: bool,
}

impl AudioDecoder {
    pub fn open(file: Arc<[u8]>, rate: u32) -> Result<Self> {
        ffi::ffmpeg::prepare();
        // A playlist is a format too, and must not reach the files or hosts that it names.
        let options = Dictionary::from_iter([("protocol_whitelist", "none")]);
        let bytes = StreamIo::from_read_seek(Cursor::new(file))?;
        let input = format::input_from_stream(bytes, None, Some(options))?;
        let stream = input.streams().best(media::Type::Audio);
        let stream = stream.ok_or_else(|| CodecError::Ffmpeg("it has no audio".to_owned()))?;
        let decoder = codec::Context::from_parameters(stream.parameters())?.decoder().audio()?;
        let stream = stream.index();
        Ok(Self { input, stream, decoder, resampler: None, rate, has_ended: false })
    }

    /// Appends the next samples, left and right. False once there are no more.
    pub fn read(&mut self, samples: &mut Vec<[f32; 2]>) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        let mut packet = Packet::empty();
        match packet.read(&mut self.input) {
            Ok(()) if packet.stream() != self.stream => return Ok(true),
            // A tag or a damaged packet among sound ones is skipped, as players skip it.
            Ok(()) => _ = self.decoder.send_packet(&packet),
            Err(Error::Eof) => {
                self.has_ended = true;
                self.decoder.send_eof()?;
            }
            Err(error) => return Err(error.into()),
        }
        let mut frame = frame::Audio::empty();
        while self.decoder.receive_frame(&mut frame).is_ok() {
            self.resample(&mut frame, samples)?;
        }
        if let Some(resampler) = self.resampler.as_mut().filter(|_| self.has_ended) {
            let mut rest =
                frame::Audio::new(OUTPUT, SPARE_SAMPLES, resampler.output().channel_layout);
            resampler.flush(&mut rest)?;
            append(&rest, samples);
        }
        Ok(true)
    }

    fn resample(&mut self, frame: &mut frame::Audio, samples: &mut Vec<[f32; 2]>) -> Result<()> {
        if frame.channel_layout().is_empty() {
            frame.set_channel_layout(ChannelLayout::default(frame.channels().into()));
        }
        let source = (frame.format(), frame.channel_layout(), frame.rate());
        // Mixing mono up would make it quieter.
        let layout = if frame.channels() == 1 { source.1 } else { ChannelLayout::STEREO };
        let fits = |resampler: &resampling::Context| {
            let input = resampler.input();
            (input.format, input.channel_layout, input.rate) == source
        };
        let resampler = match self.resampler.take().filter(fits) {
            Some(resampler) => resampler,
            None => frame.resampler(OUTPUT, layout, self.rate)?,
        };
        let count = frame.samples() * self.rate as usize / frame.rate().max(1) as usize;
        let mut resampled = frame::Audio::new(OUTPUT, count + SPARE_SAMPLES, layout);
        self.resampler.insert(resampler).run(frame, &mut resampled)?;
        append(&resampled, samples);
        Ok(())
    }
}

fn append(frame: &frame::Audio, samples: &mut Vec<[f32; 2]>) {
    let channels = usize::from(frame.channels());
    let values: &[f32] = bytemuck::cast_slice(&frame.data(0)[..frame.samples() * channels * 4]);
    let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
    samples.extend(values.chunks(channels).map(|ears| [ears[0], ears[channels - 1]].map(finite)));
}
