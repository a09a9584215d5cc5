//! FFmpeg, as a second opinion on the files that the program writes.

use super::{
    arguments::{Arguments, args},
    files::{read_bytes, scratch_path},
    process::command,
};

/// Frames are scaled to a square of this many pixels a side.
const SIDE: usize = 64;

/// Two levels of a channel that are further apart than this clearly differ.
const CLEAR_DIFFERENCE: u8 = 16;

/// Red, green and blue.
pub(crate) type Pixel = [u8; 3];

pub(crate) struct DecodedFrame {
    pub(crate) pixels: Vec<Pixel>,
}

impl DecodedFrame {
    fn from_rgb(bytes: &[u8]) -> Self {
        let (pixels, _) = bytes.as_chunks::<3>();
        Self { pixels: pixels.to_vec() }
    }

    /// The share of pixels that clearly differ from those of `other`.
    pub(crate) fn difference(&self, other: &Self) -> f64 {
        let pairs = self.pixels.iter().zip(&other.pixels);
        let differing = pairs.filter(|(one, other)| clearly_differ(one, other)).count();
        differing as f64 / self.pixels.len() as f64
    }
}

fn clearly_differ(one: &Pixel, other: &Pixel) -> bool {
    one.iter().zip(other).any(|(one, other)| one.abs_diff(*other) > CLEAR_DIFFERENCE)
}

/// Every frame of a picture or a video.
#[track_caller]
pub(crate) fn decode_frames(path: &str) -> Vec<DecodedFrame> {
    let size = format!("{SIDE}x{SIDE}");
    let bytes = ffmpeg(args!["-i", path, "-s", size, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]);
    bytes.chunks(SIDE * SIDE * 3).map(DecodedFrame::from_rgb).collect()
}

/// The largest share of pixels in which a frame of a video differs from its first.
#[track_caller]
pub(crate) fn largest_change(path: &str) -> f64 {
    let frames = decode_frames(path);
    frames.iter().map(|frame| frames[0].difference(frame)).fold(0.0, f64::max)
}

/// The luma of every frame of a video, exactly as it was decoded.
#[track_caller]
pub(crate) fn luma_planes(path: &str) -> Vec<u8> {
    ffmpeg(["-i", path, "-vf", "extractplanes=y", "-f", "rawvideo", "-"])
}

/// A small PNG of one colour, such as `red`.
pub(crate) fn plain_png(colour: &str) -> Vec<u8> {
    plain_png_of_size(colour, "4x4")
}

pub(crate) fn plain_png_of_size(colour: &str, size: &str) -> Vec<u8> {
    let source = format!("color={colour}:s={size}");
    let one_png = ["-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-"];
    ffmpeg(args!["-f", "lavfi", "-i", source, one_png])
}

/// A short beep, as a 16-bit stereo WAV file at 44.1 kHz.
pub(crate) fn beep_wav() -> Vec<u8> {
    // Through a pipe, FFmpeg could not go back to write the length in the header.
    let path = scratch_path("beep.wav");
    ffmpeg(args!["-f", "lavfi", "-i", "sine=duration=0.2", "-ac", 2, path]);
    read_bytes(&path)
}

/// Gives its standard output, and fails at the first error in a file.
#[track_caller]
fn ffmpeg(arguments: impl Arguments) -> Vec<u8> {
    let output = command("ffmpeg", args!["-v", "error", "-xerror", arguments]).output().unwrap();
    assert!(output.status.success(), "ffmpeg failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
