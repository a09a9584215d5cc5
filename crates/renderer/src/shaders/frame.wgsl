// What every shader knows about the frame. It mirrors `FrameUniform`.

struct Light {
    position_radius: vec4f,
    color: vec4f,
}

struct Frame {
    view_projection: mat4x4f,
    unproject: mat4x4f,
    reproject: mat4x4f,
    scenery_shadow: mat4x4f,
    actor_shadow: mat4x4f,
    eye: vec3f,
    seconds: f32,
    subject: vec3f,
    bend: f32,
    sun: vec3f,
    bend_start: f32,
    zenith: vec3f,
    focal_pixels: f32,
    horizon: vec3f,
    light_count: u32,
    forward: vec2f,
    size: vec2f,
    sun_shadows: f32,
    reflections: f32,
    ssao: f32,
    motion_blur: f32,
    lights: array<Light, 8>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// Metres past the start of the world's bend.
fn beyond(world: vec3f) -> f32 {
    return max(dot(world.xz - frame.subject.xz, frame.forward) - frame.bend_start, 0.0);
}

fn bent(world: vec3f) -> vec3f {
    let distance = beyond(world);
    return world - vec3f(0.0, frame.bend * distance * distance, 0.0);
}

// The share of a colour that fog replaces.
fn fog(world: vec3f) -> f32 {
    return min(beyond(world) * frame.bend * 1.9, 0.62);
}
