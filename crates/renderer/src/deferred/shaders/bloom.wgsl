// Bloom: what is brighter than white, at a quarter of the size, and then blurred at an eighth.

@group(1) @binding(0) var source: texture_2d<f32>;
@group(1) @binding(1) var result: texture_storage_2d<rgba16float, write>;

fn tap(id: vec3u, offset: vec2f) -> vec3f {
    return textureSampleLevel(source, clamping, (vec2f(id.xy) + 0.5 + offset) / vec2f(textureDimensions(result)), 0.0).rgb;
}

@compute @workgroup_size(8, 8)
fn extract(@builtin(global_invocation_id) id: vec3u) {
    var sum = vec3f(0.0);
    for (var corner = 0u; corner < 4u; corner++) {
        let color = tap(id, vec2f(vec2u(corner & 1u, corner >> 1u)) * 0.5 - 0.25);
        let peak = max(color.r, max(color.g, color.b));
        // The limit keeps one glint from flashing over many pixels.
        sum += color * clamp(peak - 1.0, 0.0, 4.0) / max(peak, 1e-3);
    }
    if all(id.xy < textureDimensions(result)) {
        textureStore(result, id.xy, vec4f(sum / 4.0, 1.0));
    }
}

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    var sum = vec4f(0.0);
    for (var index = 0; index < 49; index++) {
        let offset = vec2f(vec2i(index % 7, index / 7) - 3);
        let squared = dot(offset, offset);
        sum += vec4f(tap(id, offset), 1.0) * (exp(-squared / 1.5) + 0.3 * exp(-squared / 5.0));
    }
    if all(id.xy < textureDimensions(result)) {
        textureStore(result, id.xy, sum / sum.a);
    }
}
