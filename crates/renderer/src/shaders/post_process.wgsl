// Fullscreen passes: screen-space ambient occlusion (SSAO) and camera motion blur,
// anti-aliasing, and conversion to NV12.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var picture_sampler: sampler;
@group(2) @binding(0) var depths: texture_2d<f32>;

const LUMA = vec3f(0.2126, 0.7152, 0.0722);

@vertex
fn fullscreen_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn color_at(pixel: vec2f) -> vec3f {
    return textureSampleLevel(picture, picture_sampler, pixel / frame.size, 0.0).rgb;
}

fn clip_at(pixel: vec2f) -> vec4f {
    let inside = floor(clamp(pixel, vec2f(0.0), frame.size - 1.0));
    return vec4f(((inside + 0.5) / frame.size - 0.5) * vec2f(2.0, -2.0), textureLoad(depths, vec2u(inside), 0).r, 1.0);
}

fn world_at(pixel: vec2f) -> vec3f {
    let world = frame.unproject * clip_at(pixel);
    return world.xyz / world.w;
}

const SSAO_RADIUS_METRES = 0.4;
const SSAO_PAIRS = 12;

// Opposite neighbours on a plane lean towards and away from the eye by the same amount, so their
// sum measures a crease without needing a normal. The pattern is fixed: noise would cost bitrate.
fn ssao(pixel: vec2f, here: vec3f) -> f32 {
    let to_eye = normalize(frame.eye - here);
    let radius = SSAO_RADIUS_METRES * frame.focal_pixels / distance(frame.eye, here);
    var occluded = 0.0;
    for (var pair = 0; pair < SSAO_PAIRS; pair++) {
        let angle = f32(pair) * 2.4;
        let offset = round(vec2f(cos(angle), sin(angle)) * max(radius * f32(pair + 1) / f32(SSAO_PAIRS), 1.5));
        let one = world_at(pixel + offset) - here;
        let other = world_at(pixel - offset) - here;
        let nearby = 1.0 - smoothstep(1.0, 2.2, max(length(one), length(other)) / SSAO_RADIUS_METRES);
        occluded += saturate(dot(normalize(one + 1e-5) + normalize(other + 1e-5), to_eye) - 0.2) * nearby;
    }
    return min(occluded / f32(SSAO_PAIRS) * 0.9, 0.35);
}

@fragment
fn ssao_motion_blur_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = position.xy;
    let clip = clip_at(pixel);
    let here = world_at(pixel);
    var color = color_at(pixel);
    if frame.motion_blur > 0.0 {
        let before = frame.reproject * clip;
        // The player moves with the camera, and so must not smear.
        let share = 0.5 * smoothstep(1.5, 4.0, distance(here, frame.subject + vec3f(0.0, 1.0, 0.0)));
        let velocity = (before.xy / before.w - clip.xy) * vec2f(0.5, -0.5) * frame.size * share;
        let smear = velocity * min(1.0, 0.03 * frame.size.x / max(length(velocity), 0.001));
        color = (color + color_at(pixel + smear * 0.25) + color_at(pixel - smear * 0.25)
            + color_at(pixel + smear * 0.5) + color_at(pixel - smear * 0.5)) / 5.0;
    }
    if frame.ssao > 0.0 && clip.z < 1.0 {
        // Far off, depth is too coarse to tell a crease from a slope, and fog must stay even.
        let strength = 1.0 - smoothstep(0.5, 1.5, distance(frame.eye, here) / frame.fog_start);
        color *= 1.0 - strength * ssao(pixel, here) * vec3f(1.0, 0.95, 0.8);
    }
    return vec4f(color, 1.0);
}

// As FXAA does, finds an edge's direction from the luma at the pixel's corners, and blurs along it.
@fragment
fn anti_aliasing_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = position.xy;
    let centre = color_at(pixel);
    let corners = vec4f(
        dot(color_at(pixel + vec2f(-0.5, -0.5)), LUMA),
        dot(color_at(pixel + vec2f(0.5, -0.5)), LUMA),
        dot(color_at(pixel + vec2f(-0.5, 0.5)), LUMA),
        dot(color_at(pixel + vec2f(0.5, 0.5)), LUMA),
    );
    let gradient = vec2f(dot(corners, vec4f(-1.0, 1.0, -1.0, 1.0)), dot(corners, vec4f(-1.0, -1.0, 1.0, 1.0)));
    if length(gradient) < 0.06 {
        return vec4f(centre, 1.0);
    }
    let along = normalize(vec2f(-gradient.y, gradient.x));
    // An edge that is nearly level or upright has long steps, and needs a longer blur.
    let long = min(0.6 / max(min(abs(along.x), abs(along.y)), 0.01), 2.0);
    let near = (centre + color_at(pixel + along * 0.5) + color_at(pixel - along * 0.5)) / 3.0;
    let far = (near * 2.0 + color_at(pixel + along * long) + color_at(pixel - along * long)) / 4.0;
    let strays = abs(dot(far - near, LUMA)) > length(gradient) * 0.5;
    return vec4f(select(far, near, strays), 1.0);
}

// BT.709 in the limited range.

@fragment
fn luma_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return vec4f((16.0 + 219.0 * dot(color_at(position.xy), LUMA)) / 255.0);
}

// Sampling at the corner that four pixels share averages them.
@fragment
fn chroma_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let color = color_at(position.xy * 2.0);
    let difference = (color.br - dot(color, LUMA)) / (2.0 - 2.0 * LUMA.br);
    return vec4f((128.0 + 224.0 * difference) / 255.0, 0.0, 1.0);
}
