// A point of a surface, and how the G-buffer holds it.

const STILL = 0u;
const MOVING = 1u;
const WATER = 2u;
const UNLIT = 3u;

struct Surface {
    albedo: vec3f,
    occlusion: f32,
    normal: vec3f,
    roughness: f32,
    emission: vec3f,
    metal: f32,
    kind: u32,
}

struct GBuffer {
    @location(0) albedo_occlusion: vec4f,
    @location(1) normal_roughness_kind: vec4f,
    @location(2) emission_metal: vec4f,
}

// Octahedral normals, after Cigolle and others, "A Survey of Efficient Representations for Independent Unit Vectors".
fn folded(point: vec2f) -> vec2f {
    return (1.0 - abs(point.yx)) * select(vec2f(-1.0), vec2f(1.0), point >= vec2f(0.0));
}

fn pack_surface(surface: Surface) -> GBuffer {
    let normal = surface.normal / dot(abs(surface.normal), vec3f(1.0));
    let point = select(normal.xz, folded(normal.xz), normal.y < 0.0);
    return GBuffer(
        vec4f(sqrt(surface.albedo), surface.occlusion),
        vec4f((point * 511.0 + 511.0) / 1023.0, surface.roughness, f32(surface.kind) / 3.0),
        vec4f(sqrt(surface.emission / (1.0 + surface.emission)), surface.metal),
    );
}

fn kind_of(normal_roughness_kind: vec4f) -> u32 {
    return u32(normal_roughness_kind.w * 3.0 + 0.5);
}

fn unpack_surface(texels: GBuffer) -> Surface {
    let point = texels.normal_roughness_kind.xy * 1023.0 / 511.0 - 1.0;
    let up = 1.0 - abs(point.x) - abs(point.y);
    let flat = select(point, folded(point), up < 0.0);
    let emission = min(texels.emission_metal.rgb * texels.emission_metal.rgb, vec3f(0.99));
    return Surface(
        texels.albedo_occlusion.rgb * texels.albedo_occlusion.rgb,
        texels.albedo_occlusion.a,
        normalize(vec3f(flat.x, up, flat.y)),
        texels.normal_roughness_kind.z,
        emission / (1.0 - emission),
        texels.emission_metal.a,
        kind_of(texels.normal_roughness_kind),
    );
}
