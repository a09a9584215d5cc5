// Models and levels: their vertices, skinned or not, and their materials.

struct MorphDelta {
    position: vec3f,
    joint: u32,
    normal: vec3f,
}

@group(0) @binding(4) var<storage> palettes: array<mat3x4f>;
@group(0) @binding(5) var<storage> morphs: array<MorphDelta>;

struct Vertex {
    @location(0) position: vec3f,
    // The fourth part is negative on the back of a double-sided material.
    @location(1) normal: vec4f,
    @location(2) tangent: vec4f,
    // In sRGB, with the opacity.
    @location(3) color: vec4f,
    // Metal, roughness and glow.
    @location(4) finish: vec4f,
    @location(5) uvs: vec4f,
    // The instance's.
    @location(6) row_x: vec4f,
    @location(7) row_y: vec4f,
    @location(8) row_z: vec4f,
    @location(9) palette_flags: vec2u,
}

struct Skin {
    @location(10) joints: vec4u,
    @location(11) weights: vec4f,
    @location(12) morphs: vec2u,
}

const IS_MOVING = 1u;

// How far a vertex that is all glow outshines its colour.
const GLOW = 1.8;

struct Placed {
    world: vec3f,
    normal: vec3f,
    tangent: vec3f,
}

fn transformed(point: Placed, rows: mat3x4f) -> Placed {
    // Cofactors keep a normal upright on a surface that is squashed.
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let normal = point.normal * cofactors * sign(dot(rows[0].xyz, cofactors[0]));
    return Placed(vec4f(point.world, 1.0) * rows, normal * inverseSqrt(max(dot(normal, normal), 1e-36)), vec4f(point.tangent, 0.0) * rows);
}

fn rigid(vertex: Vertex) -> Placed {
    return transformed(Placed(vertex.position, vertex.normal.xyz, vertex.tangent.xyz), mat3x4f(vertex.row_x, vertex.row_y, vertex.row_z));
}

fn skinned(vertex: Vertex, skin: Skin) -> Placed {
    let palette = vertex.palette_flags.x;
    var point = Placed(vertex.position, vertex.normal.xyz, vertex.tangent.xyz);
    for (var index = skin.morphs.x; index < skin.morphs.y; index++) {
        let weight = palettes[palette + morphs[index].joint][0].w;
        point.world += morphs[index].position * weight;
        point.normal += morphs[index].normal * weight;
    }
    // The weights are in falling order, and most vertices have one.
    var rows = mat3x4f();
    var joints = skin.joints;
    for (var weights = skin.weights; weights.x > 0.0; weights = vec4f(weights.yzw, 0.0)) {
        rows += palettes[palette + joints.x] * weights.x;
        joints = joints.yzwx;
    }
    return transformed(transformed(point, rows), mat3x4f(vertex.row_x, vertex.row_y, vertex.row_z));
}

// What has no material beyond its vertices.

struct Plain {
    @builtin(position) clip: vec4f,
    // With the metal, and with the roughness.
    @location(0) normal: vec4f,
    @location(1) color: vec4f,
    // The glow, the hit flash and the kind of surface.
    @location(2) state: vec3f,
}

fn plain(vertex: Vertex, point: Placed) -> Plain {
    let flags = vertex.palette_flags.y;
    let state = vec3f(vertex.finish.z, f32(flags >> 24u) / 255.0, f32(flags & IS_MOVING));
    return Plain(frame.view_projection * vec4f(point.world, 1.0), vec4f(point.normal, vertex.finish.x), vec4f(from_srgb(vertex.color.rgb), vertex.finish.y), state);
}

fn plain_surface(normal: vec4f, color: vec4f, state: vec3f) -> Surface {
    let emission = color.rgb * state.x * mix(1.0, GLOW, state.x) + state.y * state.y * 1.5;
    return Surface(color.rgb * (1.0 - state.x), 1.0, normal.xyz, color.a, emission, normal.w, u32(state.z + 0.5));
}

@vertex
fn plain_rigid(vertex: Vertex) -> Plain {
    return plain(vertex, rigid(vertex));
}

@vertex
fn plain_skinned(vertex: Vertex, skin: Skin) -> Plain {
    return plain(vertex, skinned(vertex, skin));
}

@fragment
fn plain_fragment(in: Plain) -> GBuffer {
    return pack_surface(plain_surface(in.normal, in.color, in.state));
}

// What has one.

struct TextureMap {
    // Each has the weights of a vertex's four texture coordinates.
    u: vec4f,
    v: vec4f,
    offset: vec2f,
    strength: f32,
}

struct Material {
    maps: array<TextureMap, 5>,
    emission: vec3f,
    cutoff: f32,
    is_unlit: u32,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var base_color_map: texture_2d<f32>;
@group(1) @binding(2) var base_color_sampler: sampler;
@group(1) @binding(3) var metallic_roughness_map: texture_2d<f32>;
@group(1) @binding(4) var metallic_roughness_sampler: sampler;
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_map: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

struct Mapped {
    @builtin(position) clip: vec4f,
    @location(0) normal: vec4f,
    @location(1) color: vec4f,
    // With the opacity.
    @location(2) state: vec4f,
    @location(3) uvs: vec4f,
    @location(4) tangent: vec4f,
    // With the side.
    @location(5) from_eye: vec4f,
}

fn mapped(vertex: Vertex, point: Placed) -> Mapped {
    let base = plain(vertex, point);
    let tangent = vec4f(point.tangent, vertex.tangent.w);
    return Mapped(base.clip, base.normal, base.color, vec4f(base.state, vertex.color.a), vertex.uvs, tangent, vec4f(point.world - frame.eye, vertex.normal.w));
}

@vertex
fn mapped_rigid(vertex: Vertex) -> Mapped {
    return mapped(vertex, rigid(vertex));
}

@vertex
fn mapped_skinned(vertex: Vertex, skin: Skin) -> Mapped {
    return mapped(vertex, skinned(vertex, skin));
}

fn uv_of(map: TextureMap, uvs: vec4f) -> vec2f {
    return vec2f(dot(map.u, uvs), dot(map.v, uvs)) + map.offset;
}

fn base_color(uvs: vec4f) -> vec4f {
    return textureSample(base_color_map, base_color_sampler, uv_of(material.maps[0], uvs));
}

// Where a file has no tangents, they come from how position and texture coordinates change across the
// picture, after Schüler, "Normal Mapping without Precomputed Tangents".
fn mapped_normal(in: Mapped) -> vec3f {
    let uv = uv_of(material.maps[2], in.uvs);
    let normal = normalize(in.normal.xyz);
    let across = cross(dpdy(in.from_eye.xyz), normal);
    let down = cross(normal, dpdx(in.from_eye.xyz));
    let turn = sign(dot(dpdx(in.from_eye.xyz), across)) * in.from_eye.w;
    let has_tangent = abs(in.tangent.w) > 0.5;
    let tangent = select((across * dpdx(uv.x) + down * dpdy(uv.x)) * turn, in.tangent.xyz, has_tangent);
    let bitangent = select((across * dpdx(uv.y) + down * dpdy(uv.y)) * -turn, cross(normal, in.tangent.xyz) * in.tangent.w, has_tangent);
    let texel = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    let lengths = sqrt(max(vec2f(dot(tangent, tangent), dot(bitangent, bitangent)), vec2f(1e-36)));
    let tilt = texel.xy * material.maps[2].strength / lengths;
    return tangent * tilt.x + bitangent * tilt.y + normal * texel.z;
}

fn mapped_surface(in: Mapped, texel: vec3f) -> Surface {
    let color = in.color.rgb * texel;
    var surface = plain_surface(in.normal, vec4f(color, in.color.a), in.state.xyz);
    var emission = material.emission;
    if has(ALL_MAPS) {
        let finish = textureSample(metallic_roughness_map, metallic_roughness_sampler, uv_of(material.maps[1], in.uvs));
        let occlusion = textureSample(occlusion_map, occlusion_sampler, uv_of(material.maps[3], in.uvs)).r;
        surface.roughness *= finish.g;
        surface.metal *= finish.b;
        surface.normal = mapped_normal(in);
        surface.occlusion = mix(1.0, occlusion, material.maps[3].strength);
        emission *= textureSample(emissive_map, emissive_sampler, uv_of(material.maps[4], in.uvs)).rgb;
    }
    surface.emission += select(emission, color, material.is_unlit != 0u);
    surface.kind = select(surface.kind, UNLIT, material.is_unlit != 0u);
    return surface;
}

@fragment
fn opaque_fragment(in: Mapped) -> GBuffer {
    return pack_surface(mapped_surface(in, base_color(in.uvs).rgb));
}

@fragment
fn masked_fragment(in: Mapped) -> GBuffer {
    let texel = base_color(in.uvs);
    let surface = mapped_surface(in, texel.rgb);
    if texel.a * in.state.w < material.cutoff {
        discard;
    }
    return pack_surface(surface);
}

// Shadow maps.

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) opacity: f32,
}

@vertex
fn depth_rigid(vertex: Vertex) -> @builtin(position) vec4f {
    return caster_clip(rigid(vertex).world);
}

@vertex
fn depth_skinned(vertex: Vertex, skin: Skin) -> @builtin(position) vec4f {
    return caster_clip(skinned(vertex, skin).world);
}

@vertex
fn masked_depth_rigid(vertex: Vertex) -> Caster {
    return Caster(caster_clip(rigid(vertex).world), vertex.uvs, vertex.color.a);
}

@vertex
fn masked_depth_skinned(vertex: Vertex, skin: Skin) -> Caster {
    return Caster(caster_clip(skinned(vertex, skin).world), vertex.uvs, vertex.color.a);
}

@fragment
fn masked_depth_fragment(in: Caster) {
    if base_color(in.uvs).a * in.opacity < material.cutoff {
        discard;
    }
}

// Clears one light's part of the atlas.
@vertex
fn far_plane(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}
