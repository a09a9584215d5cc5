// Models and ground. Colours are gamma-encoded, going in and coming out.

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    // The fourth channel is glow.
    @location(2) color: vec4f,
    // Metal, roughness, and whether this is water.
    @location(3) finish: vec4f,
    @location(4) uv: vec2f,
    // The instance's position and scale.
    @location(5) place: vec4f,
    // A quaternion.
    @location(6) turn: vec4f,
    // The share of its height that it keeps, and its flash.
    @location(7) stance: vec2f,
}

@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

fn turned(vertex: Vertex, direction: vec3f) -> vec3f {
    let axis = vertex.turn.xyz;
    return direction + 2.0 * cross(axis, cross(axis, direction) + vertex.turn.w * direction);
}

fn placed(vertex: Vertex) -> vec3f {
    return vertex.place.xyz + turned(vertex, vertex.position) * vec3f(1.0, vertex.stance.x, 1.0) * vertex.place.w;
}

fn texel(uv: vec2f) -> vec3f {
    let sampled = textureSample(image, image_sampler, uv);
    if sampled.a < 0.5 {
        discard;
    }
    return sampled.rgb;
}

@vertex
fn depth_vertex(vertex: Vertex) -> @builtin(position) vec4f {
    return frame.view_projection * vec4f(placed(vertex), 1.0);
}

// The `low` preset does all its work for each vertex, and none for each pixel. `culler.rs` does the
// same on the processor, and a test holds the two together.

struct Simple {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
}

struct SimpleTextured {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
    @location(1) uv: vec2f,
    @location(2) haze: vec3f,
}

fn simple(vertex: Vertex) -> SimpleTextured {
    let world = placed(vertex);
    let normal = turned(vertex, vertex.normal.xyz);
    let light = vec3f(0.56, 0.59, 0.68) + 0.1 * normal.y + vec3f(0.52, 0.46, 0.33) * max(dot(normal, frame.sun), 0.0);
    let fogged = fog(world);
    let color = vertex.color.rgb * mix(light, vec3f(1.0), vertex.color.a) * (1.0 - fogged) * (1.0 - vertex.stance.y);
    return SimpleTextured(frame.view_projection * vec4f(bent(world), 1.0), color, vertex.uv, frame.horizon * fogged + vertex.stance.y);
}

@vertex
fn simple_vertex(vertex: Vertex) -> Simple {
    let lit = simple(vertex);
    return Simple(lit.clip, lit.color + lit.haze);
}

@fragment
fn simple_fragment(in: Simple) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}

@vertex
fn simple_textured_vertex(vertex: Vertex) -> SimpleTextured {
    return simple(vertex);
}

@fragment
fn simple_textured_fragment(in: SimpleTextured) -> @location(0) vec4f {
    return vec4f(in.color * texel(in.uv) + in.haze, 1.0);
}

// A ghost is clearest in its middle and dense at its rim, on every preset. What glows fully is solid.

struct Spectre {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
}

@vertex
fn spectre_vertex(vertex: Vertex) -> Spectre {
    let lit = simple(vertex);
    let facing = dot(turned(vertex, vertex.normal.xyz), normalize(frame.eye - placed(vertex)));
    let opacity = max(0.95 - 0.3 * saturate(facing), step(0.99, vertex.color.a));
    return Spectre(lit.clip, vec4f(lit.color + lit.haze, opacity), lit.uv);
}

@fragment
fn spectre_fragment(in: Spectre) -> @location(0) vec4f {
    return in.color;
}

@fragment
fn spectre_textured_fragment(in: Spectre) -> @location(0) vec4f {
    return in.color * vec4f(texel(in.uv), 1.0);
}
