// What is drawn over the lit picture, with premultiplied alpha: blended materials, ghosts, marks and particles.

fn shaded_over(in: Mapped, plain: Surface, opacity: f32) -> vec4f {
    var surface = plain;
    surface.normal = normalize(surface.normal);
    let direction = normalize(in.from_eye.xyz);
    let color = shade(surface, frame.eye + in.from_eye.xyz, -direction, in.clip.xy).color;
    return vec4f(through_haze(color, direction, length(in.from_eye.xyz)), 1.0) * opacity;
}

// Where it is all but opaque, the G-buffer has it already.
@fragment
fn blended_fragment(in: Mapped) -> @location(0) vec4f {
    let texel = base_color(in.uvs);
    return shaded_over(in, mapped_surface(in, texel.rgb), texel.a * in.state.w);
}

// A ghost is clearest in its middle and dense at its rim. What is all glow is opaque.
@fragment
fn ghost_fragment(in: Mapped) -> @location(0) vec4f {
    let texel = base_color(in.uvs);
    let surface = mapped_surface(in, texel.rgb);
    if texel.a * in.state.w < material.cutoff {
        discard;
    }
    let facing = saturate(dot(normalize(in.normal.xyz), -normalize(in.from_eye.xyz)));
    return shaded_over(in, surface, max(0.95 - 0.3 * facing, step(0.99, in.state.x)));
}

// Metres by which a mark is moved towards the eye, so that the ground does not cut it.
const DECAL_LIFT = 0.3;

// How far a particle outshines its colour, and so blooms.
const PARTICLE_GLOW = 1.7;

struct Tinted {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

fn tinted(world: vec3f, color: vec4f, brightness: f32) -> Tinted {
    let lifted = world + normalize(frame.eye - world) * DECAL_LIFT;
    // Blending in linear light makes a faint tint look stronger than its author meant.
    let opacity = color.a * mix(0.45, 1.0, color.a) * (1.0 - haze(distance(world, frame.eye)));
    return Tinted(frame.view_projection * vec4f(lifted, 1.0), vec4f(from_srgb(color.rgb) * brightness, opacity));
}

@vertex
fn decal_vertex(@location(0) world: vec3f, @location(1) color: vec4f) -> Tinted {
    return tinted(world, color, 1.0 - 0.5 * frame.night);
}

@vertex
fn particle_vertex(@location(0) world: vec3f, @location(1) color: vec4f) -> Tinted {
    return tinted(world, color, PARTICLE_GLOW);
}

@fragment
fn tinted_fragment(in: Tinted) -> @location(0) vec4f {
    return vec4f(in.color.rgb, 1.0) * in.color.a;
}
