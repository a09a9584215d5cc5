//! Sounds in the formats that people have them in.

use std::process::Command;

use realmcast_content::{SAMPLE_RATE, Sound};

use crate::test_pack::TestPack;

/// What FFmpeg writes to a pipe, for a tone on the left and silence on the right.
fn encoded(seconds: u32, options: &str) -> Vec<u8> {
    let source = format!("aevalsrc=0.5*sin(2*PI*440*t)|0:s=44100:d={seconds}");
    let mut ffmpeg = Command::new("ffmpeg");
    let output = ffmpeg
        .args(["-v", "error", "-f", "lavfi", "-i", &source])
        .args(options.split(' '))
        .arg("-")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn pack_with(file: Vec<u8>) -> TestPack {
    TestPack::new().with("sounds.toml", "tone = { file = 'tone' }").with("tone", file)
}

fn loaded(file: Vec<u8>) -> Sound {
    pack_with(file).load().sounds.items()[0].clone()
}

fn played(sound: &Sound) -> Vec<[f32; 2]> {
    let mut reader = sound.reader();
    let blocks = std::iter::repeat_with(|| Vec::from_iter(reader.read(960)));
    blocks.take_while(|block| !block.is_empty()).flatten().collect()
}

#[track_caller]
fn assert_tone(samples: &[[f32; 2]], seconds: f32, what: &str) {
    let length = samples.len() as f32 / SAMPLE_RATE as f32;
    let [left, right] = [0, 1].map(|ear| {
        (samples.iter().map(|it| it[ear].powi(2)).sum::<f32>() / samples.len() as f32).sqrt()
    });
    let rises = samples.array_windows().filter(|[a, b]| a[0] < 0.1 && b[0] >= 0.1).count() as f32;
    assert!((length - seconds).abs() < 0.1, "{what} lasts {length} s");
    assert!((left - 0.354).abs() < 0.03 && right < 0.03, "{what} has {left} and {right}");
    assert!((rises / seconds - 440.0).abs() < 15.0, "{what} rises {rises} times");
}

#[test]
fn each_format_keeps_its_length_pitch_and_sides() {
    for options in [
        "-f wav",
        "-c pcm_s24le -ar 96000 -f wav",
        "-c adpcm_ms -f wav",
        "-f flac",
        "-f mp3",
        "-c libvorbis -f ogg",
        "-c libopus -f ogg",
        "-f adts",
    ] {
        assert_tone(&played(&loaded(encoded(2, options))), 2.0, options);
    }
}

#[test]
fn mono_is_as_loud_in_each_ear() {
    let sound = loaded(encoded(1, "-af pan=mono|c0=c0 -f wav"));

    assert!(!sound.is_stereo);
    assert_tone(
        &Vec::from_iter(played(&sound).iter().map(|[_, right]| [*right, 0.0])),
        1.0,
        "mono",
    );
}

#[test]
fn music_of_any_length_is_decoded_as_it_plays() {
    let music = loaded(encoded(150, "-f flac"));

    assert_eq!(music.length(), None);
    assert_tone(&played(&music), 150.0, "music");
}

#[test]
fn a_playlist_cannot_reach_outside_the_pack() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("outside.mp3");
    std::fs::write(&outside, encoded(1, "-f mp3")).unwrap();
    let playlist = format!(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        outside.display()
    );

    for file in
        [playlist.into_bytes(), b"ffconcat version 1.0\nfile Cargo.toml\n".to_vec(), Vec::new()]
    {
        pack_with(file).assert_problems(&[(
            "sounds.toml",
            "tone",
            "is no sound that FFmpeg decodes",
        )]);
    }
}

#[test]
fn other_peoples_sounds_are_decoded() {
    let Some(folder) = std::env::var_os("REALMCAST_TEST_DATA").filter(|it| !it.is_empty()) else {
        return eprintln!("SKIPPED: REALMCAST_TEST_DATA is not set");
    };
    let samples_of =
        |name| played(&loaded(std::fs::read(std::path::Path::new(&folder).join(name)).unwrap()));

    for name in ["ordinary/piped-by-ffmpeg.wav", "ordinary/odd-chunk.wav"] {
        assert_eq!(samples_of(name).len(), samples_of("ordinary/plain.wav").len(), "{name}");
    }
    for name in ["sounds/house.mp3", "sounds/odd_header.wav", "sounds/tone_24bit.flac"] {
        assert!(samples_of(name).iter().any(|[left, _]| left.abs() > 0.05), "{name}");
    }
}
