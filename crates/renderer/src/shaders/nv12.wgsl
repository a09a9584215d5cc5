// Conversion to NV12: BT.709 in the limited range. A texel of the result holds four of its bytes.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var result: texture_storage_2d<rgba8unorm, write>;

const LUMA = vec3f(0.2126, 0.7152, 0.0722);

fn four_pixels(first: vec2u) -> mat4x3f {
    let last = textureDimensions(picture) - 1u;
    return mat4x3f(
        textureLoad(picture, first, 0).rgb,
        textureLoad(picture, first + vec2u(1u, 0u), 0).rgb,
        textureLoad(picture, min(first + vec2u(2u, 0u), last), 0).rgb,
        textureLoad(picture, min(first + vec2u(3u, 0u), last), 0).rgb,
    );
}

fn chroma(sum_of_four: vec3f) -> vec2f {
    let color = sum_of_four / 4.0;
    return (128.0 + 224.0 * (color.br - dot(color, LUMA)) / (2.0 - 2.0 * LUMA.br)) / 255.0;
}

// Each invocation takes four pixels of two rows.
@compute @workgroup_size(8, 8)
fn convert(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    let first = id.xy * vec2u(4u, 2u);
    if any(first >= size) {
        return;
    }
    let upper = four_pixels(first);
    let lower = four_pixels(first + vec2u(0u, 1u));
    textureStore(result, vec2u(id.x, first.y), (16.0 + 219.0 * (LUMA * upper)) / 255.0);
    textureStore(result, vec2u(id.x, first.y + 1u), (16.0 + 219.0 * (LUMA * lower)) / 255.0);
    let both = upper + lower;
    textureStore(result, vec2u(id.x, size.y + id.y), vec4f(chroma(both[0] + both[1]), chroma(both[2] + both[3])));
}
