// FFmpeg, as a second opinion on the files that the program writes.

import { execFileSync } from "node:child_process";

function ffmpeg(args) {
  return execFileSync("ffmpeg", ["-v", "error", "-xerror", ...args, "-"], { maxBuffer: 1 << 28 });
}

/** Every frame of a picture or a video, scaled to a square, as arrays of `[red, green, blue]`. */
export function decodeFrames(path, side = 64) {
  const bytes = ffmpeg(["-i", path, "-s", `${side}x${side}`, "-pix_fmt", "rgb24", "-f", "rawvideo"]);
  const pixel = (index) => [...bytes.subarray(index * 3, index * 3 + 3)];
  return Array.from({ length: bytes.length / (side * side * 3) }, (_, frame) =>
    Array.from({ length: side * side }, (__, index) => pixel(frame * side * side + index)),
  );
}

/** The luma of every frame of a video, exactly as it was decoded, in one buffer. */
export function lumaPlanes(path) {
  return ffmpeg(["-i", path, "-vf", "extractplanes=y", "-f", "rawvideo"]);
}

/** The share of pixels that clearly differ between two frames. */
export function difference(one, other) {
  const differs = (pixel, index) => pixel.some((level, channel) => Math.abs(level - other[index][channel]) > 16);
  return one.filter(differs).length / one.length;
}

/** A PNG of one colour, such as "red". */
export function plainPng(colour, size = "4x4") {
  return ffmpeg(["-f", "lavfi", "-i", `color=${colour}:s=${size}`, "-frames:v", "1", "-c:v", "png", "-f", "image2pipe"]);
}

/** A short beep, as a 16-bit stereo WAV file at 44.1 kHz. */
export function writeBeep(path) {
  execFileSync("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", "sine=duration=0.2", "-ac", "2", path]);
}
