// Models and ground. Colours are gamma-encoded, going in and coming out.

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    // The fourth channel is emission.
    @location(2) color: vec4f,
    // Its opacity, and that below which it is cut out.
    @location(3) alpha: vec4f,
    @location(4) uv: vec2f,
    // The instance's position and scale.
    @location(5) position_scale: vec4f,
    // A quaternion.
    @location(6) rotation: vec4f,
    // Its vertical scale, and its hit flash.
    @location(7) y_scale_flash: vec2f,
}

@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

fn rotated(vertex: Vertex, direction: vec3f) -> vec3f {
    let axis = vertex.rotation.xyz;
    return direction + 2.0 * cross(axis, cross(axis, direction) + vertex.rotation.w * direction);
}

fn world_position(vertex: Vertex) -> vec3f {
    return vertex.position_scale.xyz + rotated(vertex, vertex.position) * vec3f(1.0, vertex.y_scale_flash.x, 1.0) * vertex.position_scale.w;
}

fn texel(uv: vec2f, alpha: vec2f) -> vec4f {
    let sampled = textureSample(image, image_sampler, uv) * vec4f(1.0, 1.0, 1.0, alpha.x);
    if sampled.a < alpha.y {
        discard;
    }
    return sampled;
}

// Gouraud shading does no work for each pixel. `triangle_culling.rs`
// does the same on the CPU, and a test checks that the two agree.

struct Gouraud {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
}

struct GouraudTextured {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
    @location(1) uv: vec2f,
    @location(2) haze: vec3f,
    @location(3) @interpolate(flat) alpha: vec2f,
}

fn gouraud(vertex: Vertex) -> GouraudTextured {
    let world = world_position(vertex);
    let normal = rotated(vertex, vertex.normal.xyz);
    let light = frame.ambient + 0.1 * normal.y + frame.sun * max(dot(normal, frame.to_sun), 0.0);
    let fogged = fog(world);
    let color = vertex.color.rgb * mix(light, vec3f(1.0), vertex.color.a) * (1.0 - fogged) * (1.0 - vertex.y_scale_flash.y);
    return GouraudTextured(frame.view_projection * vec4f(world, 1.0), color, vertex.uv, frame.horizon * fogged + vertex.y_scale_flash.y, vertex.alpha.xy);
}

@vertex
fn gouraud_vertex(vertex: Vertex) -> Gouraud {
    let lit = gouraud(vertex);
    return Gouraud(lit.clip, lit.color + lit.haze);
}

@fragment
fn gouraud_fragment(in: Gouraud) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}

@vertex
fn gouraud_textured_vertex(vertex: Vertex) -> GouraudTextured {
    return gouraud(vertex);
}

@fragment
fn gouraud_textured_fragment(in: GouraudTextured) -> @location(0) vec4f {
    return vec4f(in.color * texel(in.uv, in.alpha).rgb + in.haze, 1.0);
}

@fragment
fn gouraud_blended_fragment(in: GouraudTextured) -> @location(0) vec4f {
    let sampled = texel(in.uv, in.alpha);
    return vec4f(in.color * sampled.rgb + in.haze, sampled.a);
}

// A translucent model is clearest in its middle and dense at its rim. What is fully emissive is opaque.

struct Translucent {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat) alpha: vec2f,
}

@vertex
fn translucent_vertex(vertex: Vertex) -> Translucent {
    let lit = gouraud(vertex);
    let facing = dot(rotated(vertex, vertex.normal.xyz), normalize(frame.eye - world_position(vertex)));
    let opacity = max(0.95 - 0.3 * saturate(facing), step(0.99, vertex.color.a));
    return Translucent(lit.clip, vec4f(lit.color + lit.haze, opacity), lit.uv, lit.alpha);
}

@fragment
fn translucent_fragment(in: Translucent) -> @location(0) vec4f {
    return in.color;
}

@fragment
fn translucent_textured_fragment(in: Translucent) -> @location(0) vec4f {
    return in.color * vec4f(texel(in.uv, in.alpha).rgb, 1.0);
}
