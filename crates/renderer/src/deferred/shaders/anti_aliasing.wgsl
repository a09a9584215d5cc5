// Anti-aliasing: edges are blurred along themselves, as in Lottes's FXAA, and then blended with the
// last frame, as in Karis's "High Quality Temporal Supersampling".
//
// The camera is never jittered. Its own motion gives new samples just when edges would crawl, and a
// still picture stays the same to the bit, which costs an encoder nothing.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var normals: texture_2d<f32>;
@group(1) @binding(2) var depths: texture_2d<f32>;
@group(1) @binding(3) var result: texture_storage_2d<rgba8unorm, write>;
@group(2) @binding(0) var history: texture_2d<f32>;
@group(2) @binding(1) var next_history: texture_storage_2d<rgba8unorm, write>;

// Metres that a character moves in a frame.
const STRIDE_METRES = 0.2;

fn color_at(pixel: vec2f) -> vec3f {
    return textureSampleLevel(picture, clamping, pixel / frame.size.xy, 0.0).rgb;
}

fn history_at(pixel: vec2f, weight: f32) -> vec4f {
    return vec4f(textureSampleLevel(history, clamping, pixel / frame.size.xy, 0.0).rgb, 1.0) * weight;
}

// Catmull-Rom in five taps, after Jimenez, "Filmic SMAA". Bilinear history would blur with each frame.
fn sharp_history(pixel: vec2f) -> vec3f {
    let centre = floor(pixel - 0.5) + 0.5;
    let t = pixel - centre;
    let before = t * (t * (1.0 - 0.5 * t) - 0.5);
    let after = t * t * (0.5 * t - 0.5);
    let inner = 1.0 - before - after;
    let middle = centre + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    let sum = history_at(middle, inner.x * inner.y)
        + history_at(vec2f(centre.x - 1.0, middle.y), before.x * inner.y)
        + history_at(vec2f(centre.x + 2.0, middle.y), after.x * inner.y)
        + history_at(vec2f(middle.x, centre.y - 1.0), inner.x * before.y)
        + history_at(vec2f(middle.x, centre.y + 2.0), inner.x * after.y);
    return sum.rgb / sum.a;
}

// The share of the last frame that a pixel keeps, and where it was then.
fn reprojected(texel: vec2u) -> vec3f {
    let pixel = vec2f(texel) + 0.5;
    let metres = min(metres_deep(textureLoad(depths, texel, 0).r), 1e4);
    let clip = frame.last_view_projection * vec4f(frame.eye + ray_through(pixel) * metres, 1.0);
    let is_moving = kind_of(textureLoad(normals, texel, 0)) == MOVING;
    // A character's own motion is not known, so only one that is far enough for it to be small keeps any.
    let trust = select(1.0, saturate(1.0 - STRIDE_METRES * frame.focal_pixels / metres / 4.0), is_moving);
    let was_inside = all(abs(clip.xy) < vec2f(clip.w));
    return vec3f(select(0.0, frame.history_weight * trust, was_inside), pixel_of(clip));
}

@compute @workgroup_size(8, 8)
fn anti_alias(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2f(id.xy) + 0.5;
    if any(pixel > frame.size.xy) {
        return;
    }
    let centre = textureLoad(picture, id.xy, 0).rgb;
    var low = centre;
    var high = centre;
    var corners = vec4f(0.0);
    for (var corner = 0u; corner < 4u; corner++) {
        let color = color_at(pixel + (vec2f(vec2u(corner & 1u, corner >> 1u)) - 0.5) * 1.3);
        low = min(low, color);
        high = max(high, color);
        corners = vec4f(corners.yzw, dot(color, LUMA));
    }
    var color = centre;
    if dot(high - low, LUMA) > 0.012 {
        let gradient = vec2f(dot(corners, vec4f(-1.0, 1.0, -1.0, 1.0)), dot(corners, vec4f(-1.0, -1.0, 1.0, 1.0)));
        if length(gradient) > 0.06 {
            let along = normalize(vec2f(-gradient.y, gradient.x));
            // An edge that is nearly level or upright has long steps, and needs a longer blur.
            let long = min(0.6 / max(min(abs(along.x), abs(along.y)), 0.01), 2.0);
            let near = (centre + color_at(pixel + along * 0.6) + color_at(pixel - along * 0.6)) / 3.0;
            let far = (near * 2.0 + color_at(pixel + along * long) + color_at(pixel - along * long)) / 4.0;
            color = select(far, near, abs(dot(far - near, LUMA)) > length(gradient) * 0.5);
        }
        let last = reprojected(id.xy);
        if last.x > 0.0 {
            color = mix(color, clamp(sharp_history(last.yz), low, high), last.x);
        }
    }
    textureStore(result, id.xy, vec4f(color, 1.0));
    textureStore(next_history, id.xy, vec4f(color, 1.0));
}
