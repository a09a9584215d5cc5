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
    fog_start: f32,
    sun: vec3f,
    fog_end: f32,
    zenith: vec3f,
    focal_pixels: f32,
    horizon: vec3f,
    light_count: u32,
    size: vec2f,
    padding: vec2f,
    sun_shadows: f32,
    reflections: f32,
    ssao: f32,
    motion_blur: f32,
    lights: array<Light, 8>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// The share of a colour that fog replaces.
fn fog(world: vec3f) -> f32 {
    let depth = (frame.view_projection * vec4f(world, 1.0)).w;
    let share = saturate((depth - frame.fog_start) / (frame.fog_end - frame.fog_start));
    return share * share;
}
