// What needs no light: decals, particles and the sky.

// Metres by which a decal is moved towards the eye, so that the ground's facets do not cut it.
const DECAL_LIFT = 0.3;

struct Tinted {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn tinted_vertex(@location(0) world: vec3f, @location(1) color: vec4f) -> Tinted {
    let lifted = world + normalize(frame.eye - world) * DECAL_LIFT;
    return Tinted(frame.view_projection * vec4f(lifted, 1.0), vec4f(color.rgb, color.a * (1.0 - fog(world))));
}

fn clip_of(pixel: vec2f, depth: f32) -> vec4f {
    return vec4f((pixel / frame.size - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
}

@vertex
fn sky_vertex(@location(0) pixel: vec3f, @location(1) color: vec4f) -> Tinted {
    return Tinted(clip_of(pixel.xy, 1.0), color);
}

@fragment
fn unlit_fragment(in: Tinted) -> @location(0) vec4f {
    return in.color;
}

// Triangles that the CPU has transformed and lit already.

struct Pretransformed {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec3f,
}

@vertex
fn pretransformed_vertex(@location(0) clip: vec4f, @location(1) color: vec4f) -> Pretransformed {
    return Pretransformed(clip, color.rgb);
}

@fragment
fn pretransformed_fragment(in: Pretransformed) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}
