// What every pass knows about the frame. It mirrors `FrameUniform`. Colours are linear.

struct Light {
    position: vec3f,
    range: f32,
    intensity: vec3f,
    // Its place in the atlas of shadows. Negative without one.
    shadow_slot: f32,
    direction: vec3f,
    shadow_near: f32,
    // What turns the cosine from its direction into the share of its light.
    cone: vec4f,
}

struct Frame {
    view_projection: mat4x4f,
    last_view_projection: mat4x4f,
    // From the world into each shadow map's texture coordinates and depth.
    shadows: array<mat4x4f, 6>,
    eye: vec3f,
    near: f32,
    // The line of sight at the top left, for a metre of depth, and how it changes with each pixel.
    ray: vec3f,
    seconds: f32,
    ray_across: vec3f,
    focal_pixels: f32,
    ray_down: vec3f,
    water_level: f32,
    subject: vec3f,
    haze: f32,
    // The sun by day, and the moon by night.
    to_light: vec3f,
    light: vec3f,
    night: f32,
    zenith: vec3f,
    cloud_drift: f32,
    horizon: vec3f,
    history_weight: f32,
    glow: vec4f,
    sky_light: vec4f,
    ground_light: vec4f,
    water: array<vec4f, 2>,
    size: vec4f,
    // The picture is 32 by 32 tiles. Each has a bit for every light that may touch it: `xy` for its
    // column, and `zw` for its row.
    light_masks: array<vec4u, 32>,
    lights: array<Light, 64>,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var clamping: sampler;
@group(0) @binding(2) var repeating: sampler;
// Noise that tiles, its two slopes, and another noise.
@group(0) @binding(3) var noise: texture_2d<f32>;

const PI = 3.14159265;
const LUMA = vec3f(0.2126, 0.7152, 0.0722);

// Features are compiled in, and not read from the uniform. Mesa compiles a shader anew for each frame
// if a branch depends on uniforms alone.
override VARIANT = 1u;

const REFLECTIONS = 1u;
const SSAO = 2u;
const MOTION_BLUR = 4u;
const BLOOM = 8u;
// The scene is one model, against a plain backdrop.
const BACKDROP = 16u;
const HAS_WATER = 32u;
// A material has maps beyond its base colour. Those that it lacks are white.
const ALL_MAPS = 64u;

fn has(feature: u32) -> bool {
    return (VARIANT & feature) != 0u;
}

fn ray_through(pixel: vec2f) -> vec3f {
    return frame.ray + frame.ray_across * pixel.x + frame.ray_down * pixel.y;
}

// Depth is reversed, and has no far plane.
fn metres_deep(depth: f32) -> f32 {
    return frame.near / max(depth, 1e-9);
}

fn pixel_of(clip: vec4f) -> vec2f {
    return (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * frame.size.xy;
}

fn from_srgb(color: vec3f) -> vec3f {
    return color * (color * (color * 0.305306 + 0.682171) + 0.012523);
}

// What is nearer to the sun than its map's near plane is pressed onto that plane, and so still casts.
fn caster_clip(world: vec3f) -> vec4f {
    let clip = frame.view_projection * vec4f(world, 1.0);
    let is_parallel = all(transpose(frame.view_projection)[3].xyz == vec3f(0.0));
    return vec4f(clip.xy, select(clip.z, max(clip.z, 0.0), is_parallel), clip.w);
}
