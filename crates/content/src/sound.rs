//! `sounds.toml`: sounds that are synthesised, or read from the pack's files.

use std::{f32::consts::TAU, sync::Arc};

use codec::{AudioDecoder, CodecError};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{PackFiles, check::Checker};

/// Samples a second in every loaded sound: Opus's own rate.
pub const SAMPLE_RATE: u32 = 48_000;

/// A synthesised sound is held whole, at 23 MB a minute.
const MAX_SECONDS: f32 = 120.0;

/// A longer file is decoded as it is played, unless layers are added to it.
const HELD_SECONDS: f32 = 10.0;

#[derive(Clone, Debug)]
pub struct Sound {
    source: SoundSource,
    volume: f32,
    /// Whether its two sides differ.
    pub is_stereo: bool,
}

#[derive(Clone, Debug)]
enum SoundSource {
    Samples(Arc<[[f32; 2]]>),
    File(Arc<[u8]>),
}

/// A sound that is being played.
pub struct SoundReader {
    sound: Sound,
    /// Samples that have been played, or for a file those of `decoded`.
    position: usize,
    decoder: Option<AudioDecoder>,
    decoded: Vec<[f32; 2]>,
}

impl Sound {
    pub fn reader(&self) -> SoundReader {
        SoundReader { sound: self.clone(), position: 0, decoder: None, decoded: Vec::new() }
    }

    /// Its samples, if they are held whole.
    pub fn length(&self) -> Option<usize> {
        match &self.source {
            SoundSource::Samples(samples) => Some(samples.len()),
            SoundSource::File(_) => None,
        }
    }
}

impl SoundReader {
    /// Up to `count` of the next samples, left and right. There are none at its end.
    pub fn read(&mut self, count: usize) -> impl ExactSizeIterator<Item = [f32; 2]> {
        let samples: &[[f32; 2]] = match &self.sound.source {
            SoundSource::Samples(samples) => samples,
            SoundSource::File(file) => {
                self.decoded.drain(..std::mem::take(&mut self.position));
                if self.decoder.is_none() {
                    self.decoder = AudioDecoder::open(file.clone(), SAMPLE_RATE).ok();
                }
                // A file that is damaged further on ends there.
                while self.decoded.len() < count
                    && let Some(Ok(true)) =
                        self.decoder.as_mut().map(|it| it.read(&mut self.decoded))
                {}
                &self.decoded
            }
        };
        let next = &samples[self.position..samples.len().min(self.position + count)];
        self.position += next.len();
        let volume = self.sound.volume;
        next.iter().map(move |ears| ears.map(|sample| sample * volume))
    }

    pub fn rewind(&mut self) {
        *self = self.sound.reader();
    }
}

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SoundFile {
    /// Anything that FFmpeg decodes.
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
        let volume = self.volume;
        let mut samples = Vec::new();
        if let Some(path) = &self.file {
            let file: Arc<[u8]> = check.file("file", path, files.get(path))?.into();
            let seconds = if self.layers.is_empty() { HELD_SECONDS } else { MAX_SECONDS };
            let decoded = decode(file.clone(), seconds, &mut samples)
                .map_err(|error| format!("is no sound that FFmpeg decodes: {error}"));
            match check.file("file", path, decoded)? {
                true => {}
                false if self.layers.is_empty() => {
                    return Some(Sound {
                        source: SoundSource::File(file),
                        volume,
                        is_stereo: true,
                    });
                }
                false => {
                    check.fail("layers", format!("adds layers to a file of over {seconds} seconds"))
                }
            }
        }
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
        let is_stereo = samples.iter().any(|[left, right]| left != right);
        Some(Sound { source: SoundSource::Samples(samples.into()), volume, is_stereo })
    }
}

impl SynthLayer {
    fn add_to(&self, samples: &mut Vec<[f32; 2]>, at_seconds: f32) {
        let rate = SAMPLE_RATE as f32;
        let start = (at_seconds * rate) as usize;
        let length = (self.seconds * rate) as usize;
        samples.resize(samples.len().max(start + length), [0.0; 2]);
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
            *sample = sample.map(|ear| ear + value * envelope * self.volume);
        }
    }
}

/// Decodes a file up to about so many seconds, and says whether that was all of it.
fn decode(file: Arc<[u8]>, seconds: f32, samples: &mut Vec<[f32; 2]>) -> Result<bool, CodecError> {
    let mut decoder = AudioDecoder::open(file, SAMPLE_RATE)?;
    while samples.len() as f32 <= seconds * SAMPLE_RATE as f32 {
        if !decoder.read(samples)? {
            return Ok(true);
        }
    }
    Ok(false)
}
