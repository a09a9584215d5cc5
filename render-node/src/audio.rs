//! One player's audio: the zone's ambience and music, and each nearby event from where it happens.

use std::{f32::consts::FRAC_PI_4, time::Duration};

use content::{Pack, Ref, SAMPLE_RATE, SoundReader};
use glam::{Vec2, Vec3Swizzles};
use protocol::Tick;
use replica::{Avatar, ZoneReplica};

use crate::ModeView;

/// Those of [`AudioMixer::BLOCK`].
pub(crate) const BLOCK_SAMPLES: usize = SAMPLE_RATE as usize / 50;

/// Left and right.
pub(crate) type AudioBlock = [[f32; 2]; BLOCK_SAMPLES];

const EARSHOT_METRES: f32 = 28.0;

/// Sounds at once. A new one displaces the quietest, if it is louder.
const VOICES: usize = 12;

/// After a stall, events older than this are not worth playing.
const STALE_TICKS: i32 = 8;

struct Voice {
    sound: usize,
    /// From when it is first mixed.
    reader: Option<SoundReader>,
    played: usize,
    gains: [f32; 2],
}

/// A sound that plays over and over.
#[derive(Default)]
struct Track {
    sound: Option<usize>,
    /// Each with its gain in each ear.
    readers: Vec<(SoundReader, [f32; 2])>,
}

impl Track {
    fn set(&mut self, sound: Option<usize>) {
        if self.sound != sound {
            *self = Self { sound, readers: Vec::new() };
        }
    }

    /// With `spreads`, each ear hears another part of a short mono loop, which puts it all around.
    fn mix_into(&mut self, block: &mut AudioBlock, pack: &Pack, spreads: bool) {
        if let Some(sound) =
            self.sound.map(|sound| &pack.sounds[sound]).filter(|_| self.readers.is_empty())
        {
            self.readers = match sound.length().filter(|_| spreads && !sound.is_stereo) {
                Some(length) => {
                    let mut later = sound.reader();
                    _ = later.read(length / 2);
                    vec![(sound.reader(), [1.0, 0.0]), (later, [0.0, 1.0])]
                }
                None => vec![(sound.reader(), [1.0; 2])],
            };
        }
        for (reader, gains) in &mut self.readers {
            let mut filled = add(block, reader, *gains);
            while filled < BLOCK_SAMPLES {
                reader.rewind();
                match add(&mut block[filled..], reader, *gains) {
                    0 => break,
                    more => filled += more,
                }
            }
        }
    }
}

/// Mixes in as much as the sound has left, and says how much that was.
fn add(block: &mut [[f32; 2]], reader: &mut SoundReader, [left, right]: [f32; 2]) -> usize {
    let samples = reader.read(block.len());
    let count = samples.len();
    for (mixed, sample) in block.iter_mut().zip(samples) {
        *mixed = [mixed[0] + sample[0] * left, mixed[1] + sample[1] * right];
    }
    count
}

/// One view's voices.
#[derive(Default)]
pub struct AudioMixer {
    voices: Vec<Voice>,
    ambience: Track,
    music: Track,
    last_tick: Option<Tick>,
}

impl AudioMixer {
    /// How much sound each [`AudioMixer::mix`] gives, which is Opus's usual frame.
    pub const BLOCK: Duration = Duration::from_millis(20);

    /// Starts the sounds of a game mode's own.
    pub fn play_mode(&mut self, mode: &mut dyn ModeView, avatar: &Avatar) {
        mode.play_sounds(avatar, &mut |sound, offset| self.play(sound, gains(offset, 0.0)));
    }

    /// Starts the sounds of what has happened since the last call, up to the tick `now`.
    pub fn play_events(&mut self, avatar: &Avatar, zone: &ZoneReplica, now: Tick, yaw: f32) {
        let pack = avatar.layout.pack();
        self.ambience.set(avatar.layout.zone().ambience.as_ref().map(Ref::index));
        self.music.set(avatar.layout.zone().music.as_ref().map(Ref::index));

        let ticks =
            self.last_tick.replace(now).map_or(0, |before| now.since(before)).min(STALE_TICKS);
        if ticks <= 0 {
            return;
        }
        let is_new = |tick: Tick| (0..ticks).contains(&now.since(tick));
        for entity in zone.near(avatar.position(), EARSHOT_METRES) {
            let used = entity.last_skill.filter(|(tick, _)| is_new(*tick));
            let used = used.and_then(|(_, skill)| pack.skills[skill].look.sound.as_ref());
            let mut changes = entity.health_changes.iter().flatten();
            let is_hurt = changes.any(|health| health.change < 0 && is_new(health.tick));
            let hurt = pack.rules.hurt_sound.as_ref().filter(|_| is_hurt);
            let died = pack.rules.death_sound.as_ref().filter(|_| entity.died.is_some_and(is_new));
            for sound in [used, hurt, died].into_iter().flatten() {
                self.play(sound.index(), gains((entity.position() - avatar.position()).xz(), yaw));
            }
        }
    }

    pub fn mix(&mut self, pack: &Pack) -> AudioBlock {
        let mut block = [[0.0_f32; 2]; BLOCK_SAMPLES];
        self.ambience.mix_into(&mut block, pack, true);
        self.music.mix_into(&mut block, pack, false);
        self.voices.retain_mut(|voice| {
            let reader = voice.reader.get_or_insert_with(|| pack.sounds[voice.sound].reader());
            voice.played += BLOCK_SAMPLES;
            add(&mut block, reader, voice.gains) == BLOCK_SAMPLES
        });
        // A soft limit, so that a crowded fight gets dense and not harsh.
        block.map(|pair| pair.map(|sample| sample / (1.0 + sample * sample).sqrt()))
    }

    fn play(&mut self, sound: usize, gains: [f32; 2]) {
        self.voices.push(Voice { sound, reader: None, played: 0, gains });
        if self.voices.len() > VOICES {
            let loudness = |voice: &Voice| {
                (voice.gains[0] + voice.gains[1])
                    / (1.0 + voice.played as f32 / SAMPLE_RATE as f32 * 4.0)
            };
            self.voices.sort_by(|a, b| loudness(b).total_cmp(&loudness(a)));
            self.voices.pop();
        }
    }
}

/// How loud something at `offset` from the player is in each ear, for a camera turned by `yaw`.
fn gains(offset: Vec2, yaw: f32) -> [f32; 2] {
    let distance = offset.length();
    let loudness = (1.0 - distance / EARSHOT_METRES).max(0.0) / (1.0 + distance * 0.12);
    let rightwards = offset.dot(Vec2::from_angle(-yaw)) / (distance + 3.0);
    let (right, left) = ((rightwards + 1.0) * FRAC_PI_4).sin_cos();
    [left * loudness, right * loudness]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn energy_from(offset: Vec2, yaw: f32) -> [f32; 2] {
        let pack = Pack::bundled();
        let mut mixer = AudioMixer::default();
        mixer.play(pack.sounds.position("clang").unwrap(), gains(offset, yaw));
        let block = mixer.mix(&pack);
        [0, 1].map(|ear| block.iter().map(|pair| pair[ear].powi(2)).sum())
    }

    #[test]
    fn music_keeps_its_sides_and_loops_without_a_gap() {
        let frames = 1500_u32;
        let format = [1, 2, 48_000, 0, 0xEE00, 2, 4, 16].map(u16::to_le_bytes).concat();
        let samples = [8192_i16, 0].map(i16::to_le_bytes).concat().repeat(frames as usize);
        let sizes = [36 + frames * 4, 16, frames * 4].map(u32::to_le_bytes);
        let wav =
            [b"RIFF", &sizes[0][..], b"WAVEfmt ", &sizes[1], &format, b"data", &sizes[2], &samples];
        let mut files = content::PackFiles::bundled();
        let (_, sounds) = files.iter().find(|(path, _)| *path == "sounds.toml").unwrap();
        files.insert("sounds.toml", [sounds, b"\n[theme]\nfile = 'theme.wav'"].concat());
        files.insert("theme.wav", wav.concat());
        let pack = Pack::load(&files).unwrap();
        let mut mixer = AudioMixer::default();
        mixer.music.set(pack.sounds.position("theme"));

        let played: Vec<_> = (0..5).flat_map(|_| mixer.mix(&pack)).collect();

        assert!(played.iter().all(|[left, right]| *left > 0.1 && *right == 0.0));
    }

    #[test]
    fn a_sound_comes_from_its_side_of_the_picture_and_fades_with_distance() {
        let [left, right] = energy_from(Vec2::new(8.0, 0.0), 0.0);
        assert!(right > left * 4.0);

        let [left, right_when_turned] = energy_from(Vec2::new(8.0, 0.0), std::f32::consts::PI);
        assert!(left > right_when_turned * 4.0);

        assert!(energy_from(Vec2::new(20.0, 0.0), 0.0)[1] < right / 4.0);
    }
}
