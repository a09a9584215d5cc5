// What every shader knows about the frame. It mirrors `FrameUniform`.

struct Frame {
    view_projection: mat4x4f,
    eye: vec3f,
    fog_start: f32,
    to_sun: vec3f,
    fog_end: f32,
    ambient: vec3f,
    sun: vec3f,
    horizon: vec3f,
    size: vec2f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// The share of a colour that fog replaces.
fn fog(world: vec3f) -> f32 {
    let depth = (frame.view_projection * vec4f(world, 1.0)).w;
    let share = saturate((depth - frame.fog_start) / (frame.fog_end - frame.fog_start));
    return share * share;
}
