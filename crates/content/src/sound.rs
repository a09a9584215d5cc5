//! `sounds.toml`: sounds that are synthesised, or read from the pack's files.

use std::{f32::consts::TAU, io::Cursor};

use hound::SampleFormat;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{PackFiles, check::Checker};

/// Samples a second in every loaded sound: Opus's own rate.
pub const SAMPLE_RATE: u32 = 48_000;

/// A sound is held decoded, at 11 MB a minute.
const MAX_SECONDS: f32 = 120.0;

/// Mono samples from -1 to 1.
#[derive(Debug)]
pub struct Sound(pub Vec<f32>);

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SoundFile {
    /// A WAV or Ogg Vorbis file.
    file: Option<String>,
    #[serde_inline_default(1.0)]
    volume: f32,
    #[serde(default)]
    layers: Vec<SynthLayer>,
}

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SynthLayer {
    wave: Waveform,
    /// The pitch, or for noise the brightness, at the start and at the end.
    hertz: [f32; 2],
    seconds: f32,
    volume: f32,
    /// The seconds at which the layer plays.
    #[serde_inline_default(vec![0.0])]
    at: Vec<f32>,
    /// The share of its length over which it swells, before it fades.
    #[serde(default)]
    swell: f32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Waveform {
    Sine,
    Saw,
    Noise,
}

impl SoundFile {
    pub(crate) fn load(mut self, files: &PackFiles, check: &mut Checker) -> Option<Sound> {
        check.range("volume", self.volume, 0.0..=4.0, "");
        let mut samples = match &self.file {
            Some(path) => check.file("file", path, files.get(path).and_then(decode))?,
            None => Vec::new(),
        };
        check.each("layers", &mut self.layers, |layer, check| {
            let within = |seconds: &f32| (0.0..=MAX_SECONDS).contains(seconds);
            check.ranges("hertz", layer.hertz, 10.0..=20_000.0, "");
            check.range("volume", layer.volume, 0.0..=4.0, "");
            check.range("swell", layer.swell, 0.0..=0.9, "");
            let fits = |at: &f32| within(at) && within(&(at + layer.seconds));
            if within(&layer.seconds) && layer.at.iter().all(fits) {
                layer.at.iter().for_each(|at| layer.add_to(&mut samples, *at));
            } else {
                check.fail("seconds", format!("has a layer outside 0 to {MAX_SECONDS} seconds"));
            }
        });
        if samples.is_empty() {
            check.fail("file", "is empty; give it a file or layers");
        }
        Some(Sound(samples.into_iter().map(|sample| sample * self.volume).collect()))
    }
}

impl SynthLayer {
    fn add_to(&self, samples: &mut Vec<f32>, at_seconds: f32) {
        let rate = SAMPLE_RATE as f32;
        let start = (at_seconds * rate) as usize;
        let length = (self.seconds * rate) as usize;
        samples.resize(samples.len().max(start + length), 0.0);
        let mut random = fastrand::Rng::with_seed(start as u64);
        let mut phase = 0.0_f32;
        let mut smoothed = [0.0; 2];
        let mut turns = self.hertz[0] / rate;
        let glide = (self.hertz[1] / self.hertz[0]).powf(1.0 / length as f32);
        // Even a sharp sound swells for a moment, or it would click.
        let swell = self.swell.max(0.003 / self.seconds);
        for (index, sample) in samples[start..start + length].iter_mut().enumerate() {
            turns *= glide;
            phase = (phase + turns).fract();
            let value = match self.wave {
                Waveform::Sine => (phase * TAU).sin(),
                Waveform::Saw => phase * 2.0 - 1.0,
                Waveform::Noise => {
                    let follow = (turns * TAU).min(1.0);
                    smoothed[0] += (random.f32() * 2.0 - 1.0 - smoothed[0]) * follow;
                    smoothed[1] += (smoothed[0] - smoothed[1]) * follow;
                    smoothed[1] / follow.sqrt()
                }
            };
            let progress = index as f32 / length as f32;
            let envelope = (progress / swell).min(((1.0 - progress) / (1.0 - swell)).powi(2));
            *sample += value * envelope * self.volume;
        }
    }
}

/// The error continues a sentence about the file.
fn decode(bytes: &[u8]) -> Result<Vec<f32>, String> {
    let Pcm { rate, channels, interleaved } = match bytes.first_chunk::<4>() {
        Some(b"RIFF") => {
            decode_wav(bytes).map_err(|error| format!("is a broken WAV file: {error}"))?
        }
        Some(b"OggS") => {
            decode_ogg(bytes).map_err(|error| format!("is not valid Ogg Vorbis: {error}"))?
        }
        _ => return Err("is neither WAV nor Ogg Vorbis".to_owned()),
    };
    let mean = |frame: &[f32]| frame.iter().sum::<f32>() / frame.len() as f32;
    let mono: Vec<f32> = interleaved.chunks(channels.max(1)).map(mean).collect();
    if mono.len() as f32 > MAX_SECONDS * rate as f32 || interleaved.len() >= MAX_SAMPLES {
        return Err(format!("is longer than {MAX_SECONDS} seconds"));
    }
    let step = f64::from(rate.max(1)) / f64::from(SAMPLE_RATE);
    let resample = |index: usize| {
        let position = index as f64 * step;
        let before = mono[position as usize];
        let after = mono[(position as usize + 1).min(mono.len() - 1)];
        let sample = before + (after - before) * position.fract() as f32;
        if sample.is_finite() { sample } else { 0.0 }
    };
    Ok((0..(mono.len() as f64 / step) as usize).map(resample).collect())
}

/// Decoding stops here, which is the longest sound in stereo at 96 kHz.
const MAX_SAMPLES: usize = MAX_SECONDS as usize * 2 * 96_000 + 1;

struct Pcm {
    rate: u32,
    channels: usize,
    interleaved: Vec<f32>,
}

fn decode_wav(bytes: &[u8]) -> Result<Pcm, hound::Error> {
    let reader = hound::WavReader::new(bytes)?;
    let spec = reader.spec();
    let full_scale = 2_f32.powi(i32::from(spec.bits_per_sample) - 1);
    let scaled = |sample: hound::Result<i32>| sample.map(|sample| sample as f32 / full_scale);
    let samples: Result<_, _> = match spec.sample_format {
        SampleFormat::Float => reader.into_samples().take(MAX_SAMPLES).collect(),
        SampleFormat::Int => reader.into_samples::<i32>().take(MAX_SAMPLES).map(scaled).collect(),
    };
    Ok(Pcm { rate: spec.sample_rate, channels: spec.channels.into(), interleaved: samples? })
}

fn decode_ogg(bytes: &[u8]) -> Result<Pcm, lewton::VorbisError> {
    let mut reader = lewton::inside_ogg::OggStreamReader::new(Cursor::new(bytes))?;
    let mut samples = Vec::new();
    while samples.len() < MAX_SAMPLES
        && let Some(packet) = reader.read_dec_packet_itl()?
    {
        samples.extend(packet.into_iter().map(|sample| f32::from(sample) / 32_768.0));
    }
    let rate = reader.ident_hdr.audio_sample_rate;
    Ok(Pcm { rate, channels: reader.ident_hdr.audio_channels.into(), interleaved: samples })
}
